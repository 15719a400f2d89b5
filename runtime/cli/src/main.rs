//! The `nodetype` binary, with the built-in node types.

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    nodetype_cli::run(nodetype_cli::builtin())
}
