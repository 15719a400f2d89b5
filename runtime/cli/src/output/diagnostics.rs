//! Errors and warnings: in rustc's style as text, and as JSON.

use std::ops::Range;
use std::path::Path;
use std::sync::atomic::Ordering;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use nodetype::{Diagnostic, Problem, Severity};
use nodetype_project::TextKind;
use serde::Serialize;

use super::Console;
use crate::failure::Failure;

/// A longer line, as of a generated file, is not shown: each of its many errors would lay it out again.
const MAX_LINE_LENGTH: usize = 2_000;

/// A diagnostic as `--format json` gives it.
#[derive(Serialize)]
pub struct JsonDiagnostic {
    file: Option<String>,
    line: Option<u32>,
    location: Option<String>,
    node: Option<String>,
    message: String,
}

impl From<&Diagnostic> for JsonDiagnostic {
    fn from(Diagnostic { file_position, node, problem, .. }: &Diagnostic) -> Self {
        Self {
            file: Some(file_position.file.display().to_string()),
            line: Some(file_position.line),
            location: node.as_ref().map(|key| key.location.to_string()),
            node: node.as_ref().map(|key| key.name.to_string()),
            message: problem.to_string(),
        }
    }
}

impl Console<'_> {
    /// Prints `failure`. With `--format json`, also writes it as the result, unless the command has written one.
    pub fn report_failure(&self, failure: &Failure) {
        let errors: Vec<JsonDiagnostic> = match failure {
            Failure::Diagnostics(diagnostics) => {
                self.diagnostics(diagnostics);
                diagnostics.iter().map(JsonDiagnostic::from).collect()
            }
            Failure::Problem(problem) | Failure::Output(problem) => {
                self.problem(Severity::Error, problem);
                vec![JsonDiagnostic {
                    file: None,
                    line: None,
                    location: None,
                    node: None,
                    message: problem.to_string(),
                }]
            }
            Failure::Reported | Failure::ClosedPipe => Vec::new(),
        };
        if !self.has_result.load(Ordering::Relaxed) {
            _ = self.result(&serde_json::json!({ "errors": errors }), |_| Ok(()));
        }
    }

    /// Prints a problem that has no file position.
    pub fn problem(&self, severity: Severity, problem: &Problem) {
        let problem = &self.redact_problem(problem);
        self.show(create_group(severity, problem), problem, None);
    }

    /// Shows each diagnostic with the line that it is about.
    pub fn diagnostics(&self, diagnostics: &[Diagnostic]) {
        for of_one_file in diagnostics.chunk_by(|one, next| one.file_position.file == next.file_position.file) {
            let text =
                of_one_file.first().map(|first| self.read_source_text(&first.file_position.file)).unwrap_or_default();
            let lines: Vec<&str> = text.lines().collect();
            of_one_file.iter().for_each(|diagnostic| self.show_at(diagnostic, &lines, None));
        }
    }

    /// Shows a diagnostic with a note below it.
    pub fn diagnostic_with_note(&self, diagnostic: &Diagnostic, note: &str) {
        let text = self.read_source_text(&diagnostic.file_position.file);
        self.show_at(diagnostic, &text.lines().collect::<Vec<_>>(), Some(note));
    }

    fn read_source_text(&self, file: &Path) -> String {
        std::fs::read_to_string(self.project_directory.join(file)).unwrap_or_default()
    }

    fn show_at(
        &self,
        Diagnostic { severity, file_position, node, problem }: &Diagnostic,
        lines: &[&str],
        note: Option<&str>,
    ) {
        let (problem, note) =
            (&self.redact_problem(problem), note.map(|note| self.secrets.redact_text(note, TextKind::Message)));
        let (path, number) = (file_position.file.display().to_string(), file_position.line as usize);
        let group = create_group(*severity, problem);
        let line = lines.get(number.saturating_sub(1)).filter(|line| line.len() <= MAX_LINE_LENGTH);
        let group = match line.map(|line| line.trim_start_matches('\u{feff}')) {
            Some(line) => {
                let label = node.as_ref().map(|key| format!("in {key}"));
                let annotation = AnnotationKind::Primary.span(find_quoted_range(line, &problem.message)).label(label);
                group.element(Snippet::source(line).line_start(number).path(path).annotation(annotation))
            }
            None => group.element(Origin::path(path).line(number)),
        };
        self.show(group, problem, note.as_deref());
    }

    fn redact_problem(&self, problem: &Problem) -> Problem {
        let redact = |text: &String| self.secrets.redact_text(text, TextKind::Message).into_owned();
        Problem { message: redact(&problem.message), help: problem.help.as_ref().map(redact) }
    }

    fn show<'g>(&self, group: Group<'g>, problem: &'g Problem, note: Option<&'g str>) {
        let group = group.elements(note.map(|note| Level::NOTE.message(note)));
        let group = group.elements(problem.help.as_ref().map(|help| Level::HELP.message(help)));
        let renderer = if self.terminal.colors { Renderer::styled() } else { Renderer::plain() };
        self.line(&format!("{}\n", renderer.render(&[group])));
    }
}

fn create_group(severity: Severity, problem: &Problem) -> Group<'_> {
    let level = if severity == Severity::Error { Level::ERROR } else { Level::WARNING };
    Group::with_title(level.primary_title(&problem.message))
}

/// Returns the range of `line` that `message` quotes last, or else the whole line without its indentation.
fn find_quoted_range(line: &str, message: &str) -> Range<usize> {
    let lower = line.to_ascii_lowercase();
    let quoted = message.split('`').skip(1).step_by(2).filter(|quoted| !quoted.is_empty());
    let found =
        quoted.filter_map(|quoted| lower.rfind(&quoted.to_ascii_lowercase()).map(|start| start..start + quoted.len()));
    found.last().unwrap_or_else(|| line.len() - line.trim_start().len()..line.len())
}
