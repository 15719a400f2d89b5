//! Runs every scenario in `scenarios/`. `nodetype_testkit::Scenario` describes their form.

use std::path::Path;
use std::process::ExitCode;

fn main() -> nodetype_testkit::Result<ExitCode> {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/scenarios");
    nodetype_testkit::run_scenarios(&nodetype_cli::builtin(), &directory)
}
