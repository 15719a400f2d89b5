//! `nodetype destroy`.

use std::collections::BTreeSet;

use nodetype::ddl::{Ddl, ObjectKind};
use nodetype::{Problem, SchemaName, Severity, format_count};
use nodetype_check::spec::Project;
use nodetype_warehouse::Environment;

use super::deploy::{DataLossArgs, print_step};
use super::plan::report;
use crate::app::App;
use crate::connection::{Access, Connection};
use crate::failure::CommandResult;
use crate::interrupt::{INTERRUPTED, run_cancellable};
use crate::source_files::authorize_isolated_drops;

#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  PR=412 nodetype destroy --env review --allow-data-loss")]
pub struct Args {
    #[command(flatten)]
    pub data_loss: DataLossArgs,
}

/// Deploys a project without nodes, which drops only the objects that the state records as managed.
pub fn run(args: &Args, app: &App<'_>) -> CommandResult {
    let mut project_config = app.read_project_config(&app.overrides())?;
    if project_config.is_protected {
        let problem = Problem::new(format!("the environment `{}` is protected", project_config.environment));
        return Err(problem.help("choose another with `--env`, or remove its `protected`").into());
    }
    let connection = Connection::open(app, &mut project_config, Access::Write)?;
    let graph = nodetype_check::check(Project { state_schema: project_config.state_schema(), ..Project::default() });
    let environment = Environment {
        warehouse: &*connection,
        project: &project_config.name,
        name: &project_config.environment,
        graph: &graph,
        interrupted: &INTERRUPTED,
    };
    let source_tables = authorize_isolated_drops(&project_config, &connection, &args.data_loss.given())?;
    let clean_up = || {
        for name in &source_tables {
            connection.session()?.define(&Ddl::Drop {
                kind: ObjectKind::Table,
                name: name.clone(),
                if_exists: true,
            })?;
            app.console.status("Dropped", format!("the source table {name}"));
        }
        drop_empty_schemas(app, &connection, &project_config.prefixed_schemas())
    };
    let destroy = |_: &_| {
        environment.destroy_objects(&args.data_loss.to_deploy_options(), &|step| print_step(app, step), &clean_up)
    };
    let plan = run_cancellable(app, &*connection, destroy)?;
    report(app, Severity::Warning, &plan.warnings);
    Ok(app.console.result(&plan, |out| {
        let nodes: BTreeSet<_> = plan.steps.iter().map(|step| &step.node).collect();
        writeln!(out, "Destroyed `{}`: {} removed.", project_config.environment, format_count(nodes.len(), "node"))
    })?)
}

/// Snowflake drops a schema with every stage, procedure and task in it, even those that the role cannot see, so its
/// schemas are kept.
fn drop_empty_schemas(
    app: &App<'_>,
    connection: &Connection,
    schemas: &[SchemaName],
) -> nodetype_warehouse::Result<()> {
    let existing = connection.catalog(schemas)?.schemas;
    for schema in schemas.iter().filter(|schema| existing.contains(schema)) {
        if !connection.duckdb().map_or(Ok(false), |database| database.drop_empty_schema(&schema.name))? {
            app.console
                .print_warning("Kept", format!("the schema {schema}, which may contain objects that no node manages"));
        }
    }
    Ok(())
}
