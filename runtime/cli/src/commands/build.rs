//! `nodetype build`.

use std::collections::HashSet;

use nodetype::Severity;
use serde_json::{Map, json};

use super::deploy::{DeployArgs, check_deploy_failures};
use super::plan::report;
use super::run::{LoadArgs, PreparedRun};
use crate::app::App;
use crate::failure::CommandResult;
use crate::selection::SelectArgs;

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  nodetype build\n  nodetype build --select +DIM_SUPPLIER --sources extracts/today")]
pub struct Args {
    #[command(flatten)]
    pub deploy: DeployArgs,
    #[command(flatten)]
    load: LoadArgs,
    #[command(flatten)]
    selection: SelectArgs,
}

pub fn run(args: &Args, app: &App<'_>) -> CommandResult {
    let mut prepared = PreparedRun::new(app, &args.load, &args.selection, &args.deploy.sources)?;
    let PreparedRun { project, connection, selected, sources, .. } = &mut prepared;
    let mut plan = args.deploy.apply(app, project, connection, selected, sources, args.selection.skip_broken)?;
    let graph = &*project.graph;
    let failed_sources: Vec<_> =
        plan.failures.extract_if(.., |failure| graph.get(&failure.node).is_some_and(|node| node.is_source())).collect();
    report(app, Severity::Error, &plan.failures);
    // The descendants of a failed source stay selected, so that the run logs them as skipped and can be resumed.
    let mut descendants = HashSet::new();
    failed_sources.iter().for_each(|failure| graph.add_with_descendants(&failure.node, &mut descendants));
    let rejected_nodes = plan.failures.iter().map(|failure| &failure.node);
    selected.exclude_with_descendants(app, graph, rejected_nodes.filter(|key| !descendants.contains(key)));
    let mut document = Map::new();
    if app.console.is_json() {
        document.insert("steps".to_owned(), json!(plan.steps));
        document.extend((!plan.failures.is_empty()).then(|| ("failures".to_owned(), json!(plan.failures))));
    }
    prepared.load(app, &args.deploy.data_loss, Some(failed_sources), document).and(check_deploy_failures(app, &plan))
}
