//! `nodetype schema`.

use std::path::PathBuf;

use nodetype::Registry;
use nodetype_schema::{build_config_schema, build_schemas, build_ui_schema, format_schema_file, render_reference};
use serde_json::{Value, json};

use crate::app::App;
use crate::failure::CommandResult;
use crate::files::write_file;

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  nodetype schema dimension\n  nodetype schema --out schemas")]
pub struct Args {
    /// The type whose JSON Schema to show [default: every document, under its file's name]
    name: Option<String>,
    /// Show the type's JSON Forms layout instead
    #[arg(long, requires = "name")]
    ui: bool,
    /// Write every schema, and the option reference, into this directory
    #[arg(long, value_name = "DIR", conflicts_with = "name")]
    out: Option<PathBuf>,
}

pub fn run(args: &Args, app: &App<'_>) -> CommandResult {
    let registry = with_project_types(app);
    let Some(directory) = &args.out else {
        let document: Value = match &args.name {
            Some(name) if args.ui => build_ui_schema(registry.find(name)?),
            Some(name) => build_config_schema(registry.find(name)?),
            None => build_schemas(&registry).into_iter().collect(),
        };
        return Ok(app.console.result(&document, |out| out.write_all(format_schema_file(&document).as_bytes()))?);
    };
    let documents = build_schemas(&registry).into_iter().map(|(file, document)| (file, format_schema_file(&document)));
    let pages = render_reference(&registry).into_iter().map(|(file, page)| (format!("reference/{file}"), page));
    let mut written = Vec::new();
    for (file, text) in documents.chain(pages) {
        write_file(&directory.join(&file), text.as_bytes())?;
        written.push(file);
    }
    Ok(app.console.result(&json!({ "folder": directory, "files": written }), |out| {
        writeln!(out, "Wrote the schemas of {} node types to {}.", registry.kinds().len(), directory.display())
    })?)
}

/// Returns the registry, extended with the template types that the project's nodes use, if there is a project.
fn with_project_types(app: &App<'_>) -> Registry {
    let nodes = app
        .read_project_config(&app.overrides())
        .map(|project_config| project_config.read(&app.registry).project.nodes)
        .unwrap_or_default();
    nodes.into_iter().filter_map(|node| node.kind).fold(app.registry.clone(), |registry, kind| {
        if registry.kinds().iter().any(|known| known.name() == kind.name()) {
            registry
        } else {
            registry.with_kind(kind)
        }
    })
}
