//! `nodetype import`.

use std::path::PathBuf;

use nodetype::{Problem, format_count};
use nodetype_project::{Imported, Note};
use serde_json::json;

use crate::app::App;
use crate::failure::CommandResult;

#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  nodetype -C workspace import --out shop && nodetype -C shop check")]
pub struct Args {
    /// The output directory for the project, which must be empty or new
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

pub fn run(args: &Args, app: &App<'_>) -> CommandResult {
    let Imported { nodes, identical, different, notes } =
        nodetype_project::import_workspace(&app.globals.directory, &app.overrides(), &app.registry, &args.out)?;
    let subject = |note: &Note| note.node.as_ref().map(ToString::to_string);
    let listed: Vec<_> =
        notes.iter().map(|note| json!({ "node": subject(note), "message": note.problem.to_string() })).collect();
    let report =
        json!({ "folder": args.out, "nodes": nodes, "identical": identical, "different": different, "notes": listed });
    app.console.result(&report, |out| {
        for note in &notes {
            writeln!(out, "{}: {}", subject(note).as_deref().unwrap_or("project"), note.problem)?;
        }
        let (nodes, notes) = (format_count(nodes, "node"), format_count(notes.len(), "note"));
        writeln!(
            out,
            "Wrote {nodes} to {}, with {notes}. Built by the same SQL as before: {identical}.",
            args.out.display()
        )
    })?;
    if different > 0 {
        let problem = Problem::new(format!("the import changed the SQL of {}", format_count(different, "node")));
        return Err(problem
            .help("the project was written; fix the nodes that the notes name before you deploy it")
            .into());
    }
    Ok(())
}
