//! Finds the past run that `--resume` or `runs` names.

use nodetype::Problem;
use nodetype_project::ProjectConfig;
use nodetype_warehouse::{RunLog, RunRecord};

use crate::connection::Connection;
use crate::failure::CommandResult;

pub fn open_log(project_config: &ProjectConfig) -> RunLog {
    RunLog::new(&project_config.state_schema(), &project_config.name, &project_config.environment)
}

/// Returns the run with this `id`, or else the last one.
pub fn find_run(log: &RunLog, connection: &Connection, id: Option<&str>) -> CommandResult<RunRecord> {
    log.read_runs(&**connection, id, 1)?.pop().ok_or_else(|| {
        let which = id.map_or_else(|| "earlier run".to_owned(), |id| format!("run `{id}`"));
        Problem::new(format!("this environment has no {which}")).help("`nodetype runs` lists those that it has").into()
    })
}

/// Like [`find_run`], and rejects a run that has nothing left to do.
pub fn find_unfinished_run(log: &RunLog, connection: &Connection, id: Option<&str>) -> CommandResult<RunRecord> {
    let run = find_run(log, connection, id)?;
    let cause = match (run.succeeded, run.selected.is_empty()) {
        (Some(true), _) => "succeeded",
        (_, true) => "selected no node",
        _ => return Ok(run),
    };
    let problem = Problem::new(format!("run {} {cause}, so there is nothing to resume", run.id));
    Err(problem.help("omit `--resume` to start a new run").into())
}
