//! Builds, tests and demonstrates nodetype without compiling DuckDB. Run it as `cargo xtask`.

mod bench;
mod cargo;
mod demo;
mod duckdb;
mod new_type;
mod python;
mod snowflake;

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use clap::Parser;

use crate::cargo::Cargo;

#[derive(Parser)]
#[command(name = "cargo xtask", about)]
enum Task {
    /// Write a release build at target/release/nodetype
    Build,
    /// Build the example project on DuckDB, and show a dimension with history
    Demo,
    /// Run the tests
    Test {
        /// Run the scenarios on the Snowflake emulator, which is installed under target/
        #[arg(long)]
        snowflake: bool,
        /// Run the scenarios on this connection of Snowflake's connections.toml
        #[arg(long, value_name = "NAME", conflicts_with = "snowflake")]
        connection: Option<String>,
        /// Passed on to `cargo test`
        #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
        arguments: Vec<String>,
    },
    /// Run a command while the Snowflake emulator serves the connection `emulator`
    Emulator {
        program: String,
        #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
        arguments: Vec<String>,
    },
    /// Run clippy on all code, with warnings denied
    Lint,
    /// Write schemas/ and docs/reference/ from the node types
    Codegen {
        /// Write nothing, and fail if a file is stale
        #[arg(long)]
        check: bool,
    },
    /// Start a crate for a node type, with a test that passes
    NewType {
        /// What users write after `type:`, such as `date-dimension`
        name: String,
        /// Write the crate to this directory, outside the workspace [default: nodetypes/NAME]
        #[arg(long, value_name = "DIR")]
        path: Option<PathBuf>,
    },
    /// Run a cargo subcommand on a node type's crate, with the workspace's DuckDB, versions and target directory
    Plugin {
        /// The crate's directory
        #[arg(value_name = "FOLDER")]
        directory: PathBuf,
        /// Such as `test` or `run`
        subcommand: String,
        /// Passed on to the subcommand
        #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
        arguments: Vec<String>,
    },
    /// Run the library's benchmarks, and then time the binary against dbt, which is installed under target/
    Bench {
        /// Run only the comparison with dbt
        #[arg(long)]
        compare: bool,
        /// Passed on to criterion, which then runs alone
        #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
        arguments: Vec<String>,
    },
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Build => Cargo::new()?.binary(true).map(|binary| println!("{}", binary.display())),
        Task::Demo => demo::show(&Cargo::new()?.binary(false)?),
        Task::Test { snowflake, connection, arguments } => {
            let mut test = Cargo::new()?.on_workspace("test");
            if snowflake || connection.is_some() {
                test.args(["--test", "scenarios"]);
            }
            test.args(arguments).envs(connection.map(|name| (snowflake::CONNECTION_VARIABLE, name)));
            if snowflake { snowflake::with_emulator(&mut test) } else { cargo::run(&mut test) }
        }
        Task::Emulator { program, arguments } => snowflake::with_emulator(Command::new(program).args(arguments)),
        Task::Lint => {
            cargo::run(Cargo::new()?.on_workspace("clippy").args(["--all-targets", "--", "--deny", "warnings"]))
        }
        Task::Codegen { check } => cargo::run(
            cargo::create_cargo_command("run")
                .args(["--quiet", "--package", "xtask-codegen", "--"])
                .args(check.then_some("--check")),
        ),
        Task::NewType { name, path } => new_type::create(&name, path.as_deref()),
        Task::Plugin { directory, subcommand, arguments } => {
            cargo::run(Cargo::new()?.on_plugin(&directory, &subcommand)?.args(arguments))
        }
        Task::Bench { compare: true, .. } => bench::compare_with_dbt(&Cargo::new()?),
        Task::Bench { arguments, .. } if !arguments.is_empty() => bench::library(&Cargo::new()?, &arguments),
        Task::Bench { .. } => {
            bench::library(&Cargo::new()?, &[]).and_then(|()| bench::compare_with_dbt(&Cargo::new()?))
        }
    }
}
