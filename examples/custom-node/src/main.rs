//! The whole command line, with one more type.

fn main() -> std::process::ExitCode {
    nodetype_cli::run(nodetype_cli::builtin().with::<nodetype_date_dimension::DateDimension>())
}
