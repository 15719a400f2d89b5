//! `nodetype check`.

use nodetype::{CheckStatus, Diagnostic, Severity, format_count};

use crate::app::App;
use crate::failure::{CommandResult, Failure};
use crate::output::JsonDiagnostic;
use crate::selection::{SelectArgs, describe_blocked_node};
use crate::source_files::check_file;

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  nodetype check\n  nodetype check --select +FCT_SALES --format json")]
pub struct Args {
    #[command(flatten)]
    selection: SelectArgs,
}

pub fn run(args: &Args, app: &App<'_>) -> CommandResult {
    let (nodes, diagnostics) = match collect_diagnostics(args, app) {
        Err(Failure::Diagnostics(in_settings)) => (0, in_settings),
        other => other?,
    };
    let of = |severity| diagnostics.iter().filter(move |found| found.severity == severity).map(JsonDiagnostic::from);
    let (errors, warnings): (Vec<_>, Vec<_>) = (of(Severity::Error).collect(), of(Severity::Warning).collect());
    if !app.console.is_json() {
        app.console.diagnostics(&diagnostics);
    }
    let written =
        app.console.result(&serde_json::json!({ "nodes": nodes, "errors": errors, "warnings": warnings }), |out| {
            let counts = [(nodes, "node"), (errors.len(), "error"), (warnings.len(), "warning")];
            let [nodes, errors, warnings] = counts.map(|(count, noun)| format_count(count, noun));
            writeln!(out, "Checked {nodes}: {errors}, {warnings}")
        });
    if errors.is_empty() { Ok(written?) } else { Err(Failure::Reported) }
}

/// Returns the number of selected nodes, and the diagnostics of those nodes and of the project.
fn collect_diagnostics(args: &Args, app: &App<'_>) -> CommandResult<(usize, Vec<Diagnostic>)> {
    let project = app.read_offline_project()?;
    let (graph, selected) = (&project.graph, args.selection.matches(app, &project, None)?);
    let concerns = |found: &&Diagnostic| {
        found.node.as_ref().and_then(|key| graph.get(key)).is_none_or(|node| selected.nodes[node.index])
    };
    let mut diagnostics: Vec<Diagnostic> = graph.diagnostics.iter().filter(concerns).cloned().collect();
    for node in selected.enabled(graph) {
        diagnostics.extend(check_file(&project.project_config, node));
        if let CheckStatus::Blocked(invalid_ancestor) = &node.check_status {
            diagnostics.push(describe_blocked_node(node, invalid_ancestor, Severity::Warning));
        }
    }
    if args.selection.skip_broken {
        diagnostics
            .iter_mut()
            .filter(|found| found.node.is_some())
            .for_each(|found| found.severity = Severity::Warning);
    }
    Ok((selected.nodes.iter().filter(|is_selected| **is_selected).count(), diagnostics))
}
