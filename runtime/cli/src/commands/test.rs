//! `nodetype test`.

use jiff::civil::DateTime;
use nodetype_warehouse::RunMode;

use crate::app::App;
use crate::clock::{parse_timestamp, read_clock};
use crate::connection::{Access, Connection};
use crate::execution::Execution;
use crate::failure::CommandResult;
use crate::selection::SelectArgs;

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  nodetype test\n  nodetype test --select DIM_CUSTOMER+")]
pub struct Args {
    /// The timestamp for freshness tests, in UTC [default: the time now]
    #[arg(long, value_name = "TIME", value_parser = parse_timestamp)]
    now: Option<DateTime>,
    #[command(flatten)]
    selection: SelectArgs,
}

pub fn run(args: &Args, app: &App<'_>) -> CommandResult {
    let (connection, project) = Connection::with_project(app, Access::Read)?;
    let (project, selected) = args.selection.resolve(app, project, Some(&connection))?;
    let execution = Execution::new(app, &project, &connection, &selected, args.selection.threads);
    execution
        .report_results(&execution.execute(RunMode::Test, args.now.unwrap_or_else(read_clock)), serde_json::Map::new())
}
