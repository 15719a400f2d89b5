//! `nodetype render`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use nodetype::{Node, Sql, Stage, Step, format_count};
use rayon::prelude::*;
use serde::Serialize;

use crate::app::App;
use crate::failure::CommandResult;
use crate::files::{file_stem, write_file};
use crate::selection::SelectArgs;

/// The number of nodes that are rendered and written together, so that memory does not grow with the project.
const BATCH_SIZE: usize = 256;

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  nodetype render --select DIM_CUSTOMER\n  nodetype render --env prod --out sql")]
pub struct Args {
    /// Write each node's SQL to DIR/LOCATION/NAME.sql
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    selection: SelectArgs,
}

#[derive(Serialize)]
struct Rendered<'a> {
    location: &'a str,
    name: &'a str,
    #[serde(rename = "type")]
    kind: &'a str,
    create: Vec<RenderedStage>,
    load: Vec<RenderedStage>,
}

#[derive(Serialize)]
struct RenderedStage {
    stage: String,
    sql: Vec<Sql>,
}

pub fn run(args: &Args, app: &App<'_>) -> CommandResult {
    let (project, selected) = args.selection.resolve(app, app.read_offline_project()?, None)?;
    let nodes: Vec<&Node> =
        selected.enabled(&project.graph).filter(|node| !node.is_source()).map(AsRef::as_ref).collect();
    if let Some(directory) = &args.out {
        nodes
            .par_iter()
            .try_for_each(|node| write_file(&locate_sql_file(directory, node), &Rendered::of(node).text()?))?;
        app.console.status("Rendered", format!("{} into {}", format_count(nodes.len(), "node"), directory.display()));
    }
    let mut out = app.console.out();
    if app.console.is_json() {
        out.write_all(b"{\"nodes\":[\n")?;
        stream(&nodes, &mut *out, b",\n", |node| Ok(serde_json::to_vec(node)?))?;
        out.write_all(b"\n]}\n")?;
    } else if args.out.is_none() {
        #[expect(
            clippy::redundant_closure_for_method_calls,
            reason = "the method is not general over the node's lifetime"
        )]
        stream(&nodes, &mut *out, b"\n", |node| node.text())?;
    }
    Ok(())
}

fn stream(
    nodes: &[&Node],
    out: &mut dyn Write,
    separator: &[u8],
    form: fn(&Rendered<'_>) -> io::Result<Vec<u8>>,
) -> io::Result<()> {
    let mut before: &[u8] = &[];
    for batch in nodes.chunks(BATCH_SIZE) {
        for text in batch.par_iter().map(|node| form(&Rendered::of(node))).collect::<Vec<_>>() {
            out.write_all(std::mem::replace(&mut before, separator))?;
            out.write_all(&text?)?;
        }
    }
    Ok(())
}

fn locate_sql_file(directory: &Path, node: &Node) -> PathBuf {
    directory.join(file_stem(&node.key.location)).join(file_stem(&node.key.name) + ".sql")
}

impl<'a> Rendered<'a> {
    fn of(node: &'a Node) -> Self {
        let rendered = |stages: Vec<Stage>| {
            let stage = |Stage { name, steps }| RenderedStage {
                stage: name,
                sql: Vec::into_iter(steps).map(Step::to_standalone_sql).collect(),
            };
            stages.into_iter().map(stage).collect()
        };
        Self {
            location: node.key.location.as_str(),
            name: node.key.name.as_str(),
            kind: node.kind.name(),
            create: rendered(node.create_stages()),
            load: rendered(node.load_stages()),
        }
    }

    fn text(&self) -> io::Result<Vec<u8>> {
        let mut text = Vec::new();
        for RenderedStage { stage, sql } in self.create.iter().chain(&self.load) {
            write!(text, "{}", Sql::from_comment(&format!("{}.{}: {stage}", self.location, self.name)))?;
            sql.iter().try_for_each(|statement| writeln!(text, "{statement};"))?;
            writeln!(text)?;
        }
        Ok(text)
    }
}
