//! The nodetype command line, for any registry of node types.
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     nodetype_cli::run(nodetype_cli::builtin())
//! }
//! ```

mod app;
mod args;
mod clock;
mod commands;
mod connection;
mod defer;
mod error_line;
mod execution;
mod failure;
mod files;
mod interrupt;
mod modified;
mod output;
mod run_records;
mod saved_parameters;
mod selection;
mod source_files;

use std::ffi::OsString;
use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use clap::Parser;
use nodetype::Registry;
pub use nodetype_builtin::builtin;

use crate::app::App;
use crate::args::Cli;
pub use crate::connection::Proxy;
use crate::failure::Failure;
use crate::output::{Console, Terminal};

/// The exit status of a usage error.
const USAGE: u8 = 2;

/// Runs the command that the process's arguments name.
pub fn run(registry: Registry) -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(usage) if usage.use_stderr() => usage.exit(),
        Err(help) => return print_help(&help),
    };
    let (mut out, mut err) = (BufWriter::with_capacity(1 << 16, io::stdout()), io::stderr());
    let console = Console::new(&mut out, &mut err, &cli.globals, Terminal::detect());
    let (globals, waits_for_lock) = (cli.globals, cli.command.has_wait_flag());
    let app = App { registry, globals, console, owns_process: true, waits_for_lock, proxy: &|warehouse| warehouse };
    ExitCode::from(app.execute(&cli.command))
}

/// Prints the output of `--help` or `--version`. Unlike clap's own `exit`, it reports a failed write.
fn print_help(help: &clap::Error) -> ExitCode {
    match help.print().and_then(|()| io::stdout().flush()).map_err(Failure::from) {
        Err(Failure::Output(problem)) => {
            _ = writeln!(io::stderr(), "error: {problem}");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

/// Runs a command in this process, for tests, and returns its exit status. `arguments` omits the program name.
pub fn execute(
    registry: Registry,
    proxy: Proxy<'_>,
    arguments: impl IntoIterator<Item = OsString>,
    out: &mut (dyn Write + Send),
    err: &mut (dyn Write + Send),
) -> u8 {
    match Cli::try_parse_from(std::iter::once("nodetype".into()).chain(arguments)) {
        Ok(cli) => {
            let console = Console::new(out, err, &cli.globals, Terminal::NONE);
            let (globals, waits_for_lock) = (cli.globals, cli.command.has_wait_flag());
            App { registry, globals, console, owns_process: false, waits_for_lock, proxy }.execute(&cli.command)
        }
        Err(usage) if usage.use_stderr() => write!(err, "{usage}").map_or(USAGE, |()| USAGE),
        Err(help) => u8::from(write!(out, "{help}").is_err()),
    }
}
