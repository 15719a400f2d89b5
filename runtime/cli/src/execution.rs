//! Runs nodes, and prints their progress, their failures and a summary.

use std::num::NonZeroUsize;
use std::time::Instant;

use jiff::civil::DateTime;
use nodetype::{Clock, Diagnostic, Node, OnFailure, Severity, format_count};
use nodetype_warehouse::{Event, NodeReport, RowCounts, Run, RunMode, Status};
use serde_json::{Map, Value, json};

use crate::app::{App, Project};
use crate::connection::Connection;
use crate::error_line::find_error_line;
use crate::failure::{CommandResult, Failure};
use crate::interrupt::run_cancellable;
use crate::selection::Selected;

/// The default thread count on Snowflake, where the number of local cores is irrelevant.
const REMOTE_THREADS: usize = 8;

pub struct Execution<'a, 'streams> {
    app: &'a App<'streams>,
    project: &'a Project,
    connection: &'a Connection,
    selected: &'a Selected,
    threads: usize,
    started: Instant,
}

impl<'a, 'streams> Execution<'a, 'streams> {
    pub fn new(
        app: &'a App<'streams>,
        project: &'a Project,
        connection: &'a Connection,
        selected: &'a Selected,
        threads: Option<NonZeroUsize>,
    ) -> Self {
        let default_threads = if connection.duckdb().is_some() { rayon::current_num_threads() } else { REMOTE_THREADS };
        let threads = threads.map_or(default_threads, NonZeroUsize::get).min(selected.nodes.len());
        Self { app, project, connection, selected, threads, started: Instant::now() }
    }

    pub fn execute(&self, run_mode: RunMode<'_>, run_timestamp: DateTime) -> Vec<NodeReport> {
        let (console, graph, warehouse) = (&self.app.console, &*self.project.graph, &**self.connection);
        let is_load = !matches!(run_mode, RunMode::Test);
        console.with_progress(self.selected.enabled(graph).count(), |bar| {
            let observer = |node: &Node, event: Event<'_>| match event {
                Event::Started => bar.set_message(node.key.to_string()),
                Event::Statement(stage, statement) => console.statement(&node.key, stage, statement),
                Event::Finished(report) => {
                    bar.inc(1);
                    self.print_node_report(node, report, is_load);
                }
            };
            run_cancellable(self.app, warehouse, |interrupted| {
                let (selected, threads) = (&self.selected.nodes, self.threads);
                Run {
                    warehouse,
                    graph,
                    selected,
                    run_mode,
                    clock: Clock::Fixed(run_timestamp),
                    threads,
                    interrupted,
                    observer: &observer,
                }
                .execute()
            })
        })
    }

    fn print_node_report(&self, node: &Node, report: &NodeReport, is_load: bool) {
        let (console, key, seconds) = (&self.app.console, &node.key, report.seconds);
        let has_tests = !node.tests.is_empty() || node.columns.iter().any(|column| !column.tests.is_empty());
        match report.status {
            Status::Skipped => console.print_warning("Skipped", format!("{key}: {}", report.format_message())),
            // A source has no load of its own to report, so only its diagnostics are printed.
            Status::Failed if node.is_source() => {}
            Status::Failed => console.print_error("Failed", key),
            _ if is_load && node.is_loaded() => {
                console.status("Loaded", format!("{key}: {} in {seconds:.2}s", format_row_counts(report.rows)));
            }
            _ if has_tests => console.status("Tested", key),
            _ => {}
        }
        for failure in &report.failures {
            let severity = if failure.effect == OnFailure::Warn { Severity::Warning } else { Severity::Error };
            let line = find_error_line(node, &failure.stage, &failure.problem.message);
            let file_position = node.file_position.resolve_line(line, node.query_file.as_ref());
            let examples: String = failure.format_examples().map(|example| format!("\n{example}")).collect();
            let such_as = if examples.is_empty() { "" } else { ", for example:" };
            let diagnostic =
                Diagnostic { severity, file_position, node: Some(key.clone()), problem: failure.problem.clone() };
            console.diagnostic_with_note(&diagnostic, &format!("in the stage `{}`{such_as}{examples}", failure.stage));
        }
    }

    /// Writes the result, with the additional keys in `document`, and fails unless every node succeeded.
    pub fn report_results(&self, reports: &[NodeReport], mut document: Map<String, Value>) -> CommandResult {
        let nodes = self.project.graph.nodes();
        let listed: Vec<&NodeReport> =
            reports.iter().filter(|report| !nodes[report.node].is_source() || !report.failures.is_empty()).collect();
        let entry = |report: &&NodeReport| {
            let Node { key, kind, .. } = &*nodes[report.node];
            json!({
                "location": key.location.as_str(),
                "name": key.name.as_str(),
                "type": kind.name(),
                "status": report.status,
                "seconds": report.seconds,
                "message": report.format_message(),
                "inserted": report.rows.inserted,
                "updated": report.rows.updated,
                "deleted": report.rows.deleted,
                "query_ids": report.query_ids,
            })
        };
        document.insert("nodes".to_owned(), listed.iter().map(entry).collect());
        let written = self.app.console.result(&document, |out| writeln!(out, "{}", self.summary(&listed)));
        if reports.iter().all(NodeReport::is_success) { Ok(written?) } else { Err(Failure::Reported) }
    }

    fn summary(&self, reports: &[&NodeReport]) -> String {
        let with = |status| reports.iter().filter(|report| report.status == status).count();
        let mut summary = format!(
            "{} in {:.2}s: {} ok, {} failed, {} skipped",
            format_count(reports.len(), "node"),
            self.started.elapsed().as_secs_f64(),
            with(Status::Ok),
            with(Status::Failed),
            with(Status::Skipped),
        );
        let failures = reports.iter().flat_map(|report| &report.failures);
        let failed_tests = failures.filter(|failure| failure.effect == OnFailure::Continue).count();
        if failed_tests > 0 {
            summary += &format!("; {} failed", format_count(failed_tests, "test"));
        }
        summary
    }
}

fn format_row_counts(RowCounts { inserted, updated, deleted }: RowCounts) -> String {
    let counts = [(inserted, "inserted"), (updated, "updated"), (deleted, "deleted")];
    let parts: Vec<String> =
        counts.iter().filter(|(count, _)| *count > 0).map(|(count, verb)| format!("{count} {verb}")).collect();
    if parts.is_empty() { "no change".to_owned() } else { parts.join(", ") }
}
