//! `nodetype runs`.

use nodetype::options::OptionValue;
use nodetype_warehouse::{NodeRunRecord, RowCounts, RunRecord};

use crate::app::App;
use crate::connection::{Access, Connection};
use crate::failure::CommandResult;
use crate::output::table;
use crate::run_records::{find_run, open_log};

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  nodetype runs\n  nodetype runs 20270102-031500-482113")]
pub struct Args {
    /// The run whose nodes to list
    id: Option<String>,
    /// How many of the latest runs to list
    #[arg(long, value_name = "N", default_value_t = 20)]
    limit: usize,
}

pub fn run(args: &Args, app: &App<'_>) -> CommandResult {
    let mut project_config = app.read_project_config(&app.overrides())?;
    let connection = Connection::open(app, &mut project_config, Access::Read)?;
    let log = open_log(&project_config);
    let runs = match &args.id {
        Some(id) => vec![find_run(&log, &connection, Some(id))?],
        None => log.read_runs(&*connection, None, args.limit)?,
    };
    Ok(app.console.result(&serde_json::json!({ "runs": runs }), |out| match (&args.id, runs.first()) {
        (Some(_), Some(run)) => {
            let headings = ["Node", "Status", "Inserted", "Updated", "Deleted", "Query ids"];
            writeln!(out, "{}", table(headings, run.nodes.iter().map(format_node_row)))
        }
        _ => {
            let headings = ["Run", "Outcome", "Nodes", "Inserted", "Updated", "Deleted"];
            writeln!(out, "{}", table(headings, runs.iter().map(format_run_row)))
        }
    })?)
}

fn format_row_counts(rows: RowCounts) -> [String; 3] {
    [rows.inserted, rows.updated, rows.deleted].map(|count| count.to_string())
}

fn format_node_row(node: &NodeRunRecord) -> Vec<String> {
    let status = node.status.to_json().as_str().unwrap_or_default().to_owned();
    [node.key.to_string(), status]
        .into_iter()
        .chain(format_row_counts(node.rows))
        .chain([node.query_ids.join("\n")])
        .collect()
}

fn format_run_row(run: &RunRecord) -> Vec<String> {
    let mut total = RowCounts::default();
    run.nodes.iter().for_each(|node| total += node.rows);
    let outcome = run.succeeded.map_or("unfinished", |succeeded| if succeeded { "ok" } else { "failed" });
    [run.id.clone(), outcome.to_owned(), run.nodes.len().to_string()]
        .into_iter()
        .chain(format_row_counts(total))
        .collect()
}
