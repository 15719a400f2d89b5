//! `nodetype docs`.

use std::path::PathBuf;

use nodetype::{Graph, format_count};
use nodetype_docs::Site;
use nodetype_project::{Overrides, ProjectConfig};
use serde_json::json;

use crate::app::{App, Project};
use crate::failure::{CommandResult, Failure};

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  nodetype docs\n  nodetype docs --env prod --out public")]
pub struct Args {
    /// The output directory [default: target/docs in the project; a temporary directory for a Coalesce workspace]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub fn run(args: &Args, app: &App<'_>) -> CommandResult {
    let project = app.read_offline_project()?;
    project.project_index.check_parameters()?;
    warn_about_errors(app, &project.graph);
    let output_directory = args.out.clone().map_or_else(|| resolve_default_directory(&project.project_config), Ok)?;
    let marked = read_with_markers(app, &project)?;
    let graph = &marked.as_ref().unwrap_or(&project).graph;
    let index =
        Site { title: &project.project_config.name, graph, secrets: app.console.secrets() }.write(&output_directory)?;
    let nodes = project.graph.nodes().len();
    app.console.status("Documented", format_count(nodes, "node"));
    let document = json!({"index": index.to_string_lossy(), "nodes": nodes});
    Ok(app.console.unredacted_result(&document, |out| writeln!(out, "{}", index.display()))?)
}

/// Reads the project again with a marker after each secret in its SQL, so that the site redacts even a short value.
///
/// Returns `None` if there is no secret, or if a marker makes an option invalid.
fn read_with_markers(app: &App<'_>, project: &Project) -> CommandResult<Option<Project>> {
    let secrets = app.console.secrets();
    if secrets.is_empty() {
        return Ok(None);
    }
    let marked = app.check(
        app.read_project_config(&Overrides { secrets: secrets.with_markers(), ..app.build_offline_overrides() })?,
    );
    Ok((marked.graph.errors().count() == project.graph.errors().count()).then_some(marked))
}

/// Returns the default output directory. A Coalesce workspace is read-only, so it gets a temporary directory.
fn resolve_default_directory(project: &ProjectConfig) -> CommandResult<PathBuf> {
    if !project.is_coalesce() {
        return Ok(project.root.join("target").join("docs"));
    }
    let directory = tempfile::TempDir::with_prefix("nodetype-docs-");
    directory.map(tempfile::TempDir::keep).map_err(Failure::file("create a directory in", &std::env::temp_dir()))
}

/// Prints a warning if `graph` has errors. They are not fatal, because lineage helps to debug them.
pub(super) fn warn_about_errors(app: &App<'_>, graph: &Graph) {
    let errors = graph.errors().count();
    if errors > 0 {
        let errors = format_count(errors, "error");
        app.console.print_warning("Incomplete", format!("the project has {errors}, which `nodetype check` shows"));
    }
}
