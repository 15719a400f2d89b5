//! `nodetype lineage`.

use std::num::NonZeroUsize;

use nodetype_docs::{Direction, Lineage, Point};
use serde_json::json;

use crate::app::App;
use crate::failure::CommandResult;

const EXAMPLES: &str = "\
Examples:
  nodetype lineage DIM_CUSTOMER
  nodetype lineage RAW.ORDERS.AMOUNT --downstream
  nodetype lineage FCT_SALES --upstream --depth 2 --mermaid";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A node, or one of its columns. Start with LOCATION. where the node's name is ambiguous
    #[arg(value_name = "NODE[.COLUMN]")]
    target: String,
    /// Show only upstream lineage
    #[arg(long)]
    upstream: bool,
    /// Show only downstream lineage
    #[arg(long)]
    downstream: bool,
    /// Follow at most this many steps
    #[arg(long, value_name = "N")]
    depth: Option<NonZeroUsize>,
    /// Write a Mermaid flowchart
    #[arg(long)]
    mermaid: bool,
}

pub fn run(args: &Args, app: &App<'_>) -> CommandResult {
    let project = app.read_offline_project()?;
    project.project_index.check_parameters()?;
    super::docs::warn_about_errors(app, &project.graph);
    let directions: &[Direction] = match (args.upstream, args.downstream) {
        (true, false) => &[Direction::Upstream],
        (false, true) => &[Direction::Downstream],
        _ => &[Direction::Upstream, Direction::Downstream],
    };
    let start = Point::find(&project.graph, &args.target)?;
    let trace = Lineage::new(&project.graph).trace_point(start, directions, args.depth.map(NonZeroUsize::get));
    if !args.mermaid {
        return Ok(app.console.result(&trace, |out| trace.write_tree(out))?);
    }
    let mut chart = Vec::new();
    trace.write_mermaid(&mut chart)?;
    Ok(app.console.result(&json!({"mermaid": String::from_utf8_lossy(&chart)}), |out| out.write_all(&chart))?)
}
