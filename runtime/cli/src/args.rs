//! The options that every command takes.

use std::path::PathBuf;

use clap::{Args, Parser, ValueEnum};

use crate::commands::Command;

/// Checks, deploys and loads warehouse tables that are described in YAML, on DuckDB or Snowflake.
#[derive(Debug, Parser)]
#[command(name = "nodetype", version, after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub globals: Globals,
}

const EXAMPLES: &str = "\
Examples:
  nodetype init shop                    Start a project
  nodetype -C shop build                Create its tables and load them
  nodetype plan --env prod              See what a deploy to `prod` would do
  nodetype run --select +DIM_CUSTOMER   Load one node and all that it reads";

#[derive(Clone, Debug, Args)]
#[command(next_help_heading = "Global options")]
pub struct Globals {
    /// The project directory
    #[arg(short = 'C', global = true, value_name = "DIR", default_value = ".")]
    pub directory: PathBuf,
    /// The environment, if not the project's first
    #[arg(long, global = true, value_name = "NAME")]
    pub env: Option<String>,
    /// Run the environment on this DuckDB file
    #[arg(long, global = true, value_name = "FILE", conflicts_with = "snowflake")]
    pub duckdb: Option<PathBuf>,
    /// Run the environment on this connection of Snowflake's connections.toml
    #[arg(long, global = true, value_name = "CONNECTION")]
    pub snowflake: Option<String>,
    /// Set a parameter; may be repeated
    #[arg(long = "param", global = true, value_name = "KEY=VALUE", value_parser = parse_key_value)]
    pub parameters: Vec<(String, String)>,
    /// The format of standard output
    #[arg(long, global = true, value_enum, default_value_t)]
    pub format: Format,
    /// Show each statement as it runs
    #[arg(short, long, global = true)]
    pub verbose: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// Human-readable text
    #[default]
    Text,
    /// One JSON document, also when the command fails
    Json,
}

pub fn parse_key_value(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').filter(|(key, _)| !key.trim().is_empty()).ok_or("expected KEY=VALUE")?;
    Ok((key.trim().to_owned(), value.to_owned()))
}
