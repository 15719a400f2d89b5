//! `nodetype completions`.

use clap::CommandFactory;

use crate::app::App;
use crate::args::Cli;
use crate::failure::CommandResult;

#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  nodetype completions bash > ~/.local/share/bash-completion/completions/nodetype")]
pub struct Args {
    /// The shell to generate the script for
    shell: clap_complete::Shell,
}

pub fn run(args: &Args, app: &App<'_>) -> CommandResult {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "nodetype", &mut script);
    let document = serde_json::json!({ "script": String::from_utf8_lossy(&script) });
    Ok(app.console.result(&document, |out| out.write_all(&script))?)
}
