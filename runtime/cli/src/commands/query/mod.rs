//! `nodetype query`.

mod text_table;
mod writer;

use std::io;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};

use nodetype::{Problem, Sql, sql};
use nodetype_check::spec::Project;
use nodetype_warehouse::Error;

use self::text_table::TextTable;
use self::writer::{RowFormat, RowWriter};
use crate::app::App;
use crate::connection::{Access, Connection};
use crate::failure::{CommandResult, Failure};
use crate::interrupt::run_cancellable;

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  nodetype query \"SELECT * FROM {{ ref('DIM_CUSTOMER') }}\"
  nodetype query --csv - < report.sql > report.csv")]
pub struct Args {
    /// One or more statements, or - to read them from standard input
    #[arg(allow_hyphen_values = true)]
    sql: String,
    /// Write the rows as CSV
    #[arg(long)]
    csv: bool,
}

pub fn run(args: &Args, app: &App<'_>) -> CommandResult {
    let template = match args.sql.as_str() {
        "-" => io::read_to_string(io::stdin()).map_err(Failure::file("read", "standard input".as_ref()))?,
        given => given.to_owned(),
    };
    let mut project_config = app.read_project_config(&app.overrides())?;
    let only_reads = sql::split_statements(&template).iter().all(Sql::is_query);
    let connection = Connection::open(app, &mut project_config, if only_reads { Access::Read } else { Access::Write })?;
    let loaded = project_config.read(&app.registry);
    let mut statements = sql::split_statements(&loaded.catalog.render(&template)?);
    complete_statements(app, loaded.project, &mut statements);
    if statements.is_empty() {
        return Err(Problem::new("the query contains no statement to run")
            .help("give one, such as \"SELECT 1\"")
            .into());
    }
    let format = match (app.console.is_json(), args.csv) {
        (true, _) => RowFormat::Json,
        (false, true) => RowFormat::Csv,
        (false, false) => RowFormat::Table(TextTable::default()),
    };
    let mut writer = RowWriter::new(&app.console, format);
    let execute = |interrupted: &_| execute_statements(app, &connection, &statements, &mut writer, interrupted);
    match run_cancellable(app, &*connection, execute) {
        Ok(()) => Ok(writer.finish()?),
        Err(failure) => {
            // The query's failure is the one to report.
            _ = writer.abort();
            Err(failure)
        }
    }
}

/// Completes the output of macros such as `as_of_join`. The project is checked only if a statement has any.
fn complete_statements(app: &App<'_>, project: Project, statements: &mut [Sql]) {
    let families = app.registry.families();
    if !statements.iter().any(|statement| families.iter().any(|family| family.needs_completion(statement))) {
        return;
    }
    let graph = nodetype_check::check(project);
    if let Some(node) = graph.nodes().first() {
        statements.iter_mut().for_each(|statement| node.families.complete_sql(statement, graph.nodes()));
    }
}

/// Runs `statements` in one session, and passes the rows of the last to `writer`.
fn execute_statements(
    app: &App<'_>,
    connection: &Connection,
    statements: &[Sql],
    writer: &mut RowWriter<'_, '_>,
    interrupted: &AtomicBool,
) -> CommandResult {
    let mut session = connection.session()?;
    for (statement, number) in statements.iter().zip(1..) {
        app.console.statement("query", "Statement", statement);
        let mut result: CommandResult = Ok(());
        session.stream_user(statement, &mut |batch| {
            if interrupted.load(Ordering::Relaxed) {
                result = Err(Error::Cancelled.into());
            } else if number == statements.len() {
                result = writer.write_batch(batch).map_err(Failure::from);
            }
            if result.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        result?;
    }
    Ok(())
}
