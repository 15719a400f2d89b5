//! `state:modified`: the nodes that a deploy would change.

use std::collections::HashSet;

use nodetype::CheckStatus;
use nodetype_plan::Scope;
use nodetype_project::Overrides;

use crate::app::{App, Project};
use crate::connection::{Access, Connection};
use crate::failure::CommandResult;

/// Returns, by node index, whether each node is modified in the environment `against`, or else in the current one. A
/// node with errors counts as modified.
pub fn modified(
    app: &App<'_>,
    project: &Project,
    connection: Option<&Connection>,
    against: Option<&str>,
) -> CommandResult<Vec<bool>> {
    let mut overrides = app.overrides();
    if let Some(name) = against {
        overrides = Overrides { environment: Some(name.to_owned()), parameters: Vec::new(), ..overrides };
    }
    let (mut project_config, opened) = (app.read_project_config(&overrides)?, &mut None);
    // A DuckDB file cannot be opened a second time.
    let connection = match connection.filter(|_| project_config.target == project.project_config.target) {
        Some(shared) => shared,
        None => opened.insert(Connection::open(app, &mut project_config, Access::Read)?),
    };
    connection.qualify(&mut project_config);
    let deployed = app.retain_deployed_revisions(app.check(project_config), connection)?;
    let is_valid: Vec<bool> =
        deployed.graph.nodes().iter().map(|node| node.check_status == CheckStatus::Valid).collect();
    let plan = deployed.environment(connection).build_plan(&Scope {
        selected: &is_valid,
        is_everything: false,
        create_sources: false,
    })?;
    let changed: HashSet<_> = plan
        .steps
        .iter()
        .map(|step| &step.node)
        .chain(plan.rejections.iter().map(|rejection| &rejection.node))
        .collect();
    Ok(project
        .graph
        .nodes()
        .iter()
        .map(|node| node.check_status == CheckStatus::Invalid || changed.contains(&node.key))
        .collect())
}
