//! `nodetype unlock`.

use serde_json::json;

use crate::app::App;
use crate::connection::{Access, Connection};
use crate::failure::CommandResult;

#[derive(Debug, clap::Args)]
#[command(after_help = "Use it for a deploy or a run that has died. One that is still alive stops within a minute.")]
pub struct Args {}

pub fn run(_: &Args, app: &App<'_>) -> CommandResult {
    let mut project_config = app.read_project_config(&app.overrides())?;
    // Only a shared warehouse has leases, and `Access::Read` does not prevent writes there.
    let connection = Connection::open(app, &mut project_config, Access::Read)?;
    let holders = app.check(project_config).environment(&connection).release_leases()?;
    Ok(app.console.result(&json!({ "released": holders }), |out| match holders.as_slice() {
        [] => writeln!(out, "This environment has no active lease."),
        holders => holders.iter().try_for_each(|holder| writeln!(out, "Ended the leases of {holder}.")),
    })?)
}
