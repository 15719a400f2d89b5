//! Results go to standard output, and progress and errors to standard error.

mod diagnostics;
mod table;

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use annotate_snippets::renderer::{AnsiColor, Style};
pub use diagnostics::JsonDiagnostic;
use indicatif::{ProgressBar, ProgressStyle};
use nodetype_project::{Secrets, TextKind};
use parking_lot::{Mutex, MutexGuard};
use serde::Serialize;
pub use table::table;

use crate::args::{Format, Globals};

/// The keys of JSON results whose values may quote SQL or data. Other keys have names, paths and ids.
const MESSAGE_KEYS: [&str; 9] = ["message", "help", "hint", "what", "change", "stage", "sql", "expressions", "mermaid"];

type Stream<'a> = &'a mut (dyn Write + Send);

/// The capabilities of the terminal on standard error.
#[derive(Clone, Copy)]
pub struct Terminal {
    redraws: bool,
    colors: bool,
}

impl Terminal {
    pub const NONE: Self = Self { redraws: false, colors: false };

    pub fn detect() -> Self {
        let is_set = |variable| std::env::var_os(variable).is_some_and(|value| !value.is_empty());
        let is_terminal = io::stderr().is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb");
        Self { redraws: is_terminal && !is_set("CI"), colors: is_terminal && !is_set("NO_COLOR") }
    }
}

/// The two streams. Any thread may write to them. Secrets are redacted, except where a method says otherwise.
pub struct Console<'a> {
    out: Mutex<Stream<'a>>,
    err: Mutex<Stream<'a>>,
    format: Format,
    verbose: bool,
    terminal: Terminal,
    /// Diagnostics name files relative to this.
    project_directory: PathBuf,
    has_result: AtomicBool,
    bar: Mutex<ProgressBar>,
    secrets: Secrets,
}

impl<'a> Console<'a> {
    pub fn new(out: Stream<'a>, err: Stream<'a>, globals: &Globals, terminal: Terminal) -> Self {
        Self {
            out: Mutex::new(out),
            err: Mutex::new(err),
            format: globals.format,
            verbose: globals.verbose,
            terminal,
            project_directory: globals.directory.clone(),
            has_result: AtomicBool::new(false),
            bar: Mutex::new(ProgressBar::hidden()),
            secrets: Secrets::default(),
        }
    }

    /// Returns the values to redact. Reading a project registers them.
    pub fn secrets(&self) -> &Secrets {
        &self.secrets
    }

    pub fn is_json(&self) -> bool {
        self.format == Format::Json
    }

    /// Locks standard output, for a command that writes its result itself. Nothing is redacted.
    pub fn out(&self) -> MutexGuard<'_, Stream<'a>> {
        self.has_result.store(true, Ordering::Relaxed);
        self.out.lock()
    }

    /// Writes the command's result: the document, or what `text` writes.
    pub fn result(
        &self,
        document: &impl Serialize,
        text: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<()> {
        if self.secrets.is_empty() {
            return self.unredacted_result(document, text);
        }
        let mut redacted_document = serde_json::Value::Null;
        if self.is_json() {
            redacted_document = serde_json::to_value(document)?;
            let get_kind =
                |key: &str| if MESSAGE_KEYS.contains(&key) { TextKind::Message } else { TextKind::Structured };
            self.secrets.redact_json(&mut redacted_document, get_kind);
        }
        self.unredacted_result(&redacted_document, |out| {
            let mut buffer = Vec::new();
            text(&mut buffer)?;
            out.write_all(self.secrets.redact_text(&String::from_utf8_lossy(&buffer), TextKind::Message).as_bytes())
        })
    }

    /// Like [`result`](Self::result), where the user has asked for rendered SQL or for rows.
    pub fn unredacted_result(
        &self,
        document: &impl Serialize,
        text: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut out = self.out();
        if !self.is_json() {
            return text(&mut *out);
        }
        serde_json::to_writer_pretty(&mut *out, document)?;
        writeln!(out)
    }

    pub fn flush(&self) -> io::Result<()> {
        self.out.lock().flush()
    }

    /// Prints a progress line in Cargo's style.
    pub fn status(&self, verb: &str, subject: impl Display) {
        self.print_labelled(AnsiColor::Green, verb, &subject);
    }

    /// Prints a progress line in the warning color.
    pub fn print_warning(&self, verb: &str, subject: impl Display) {
        self.print_labelled(AnsiColor::Yellow, verb, &subject);
    }

    /// Prints a progress line in the error color.
    pub fn print_error(&self, verb: &str, subject: impl Display) {
        self.print_labelled(AnsiColor::Red, verb, &subject);
    }

    /// Shows a statement, if `--verbose` asks for it. Nothing is redacted.
    pub fn statement(&self, owner: impl Display, stage: &str, statement: impl Display) {
        if self.verbose {
            self.line(&format!("-- {owner}: {stage}\n{statement};"));
        }
    }

    /// Calls `operation` under a progress bar of `length` steps, which only a terminal shows.
    pub fn with_progress<T>(&self, length: usize, operation: impl FnOnce(&ProgressBar) -> T) -> T {
        let bar = if self.terminal.redraws { ProgressBar::new(length as u64) } else { ProgressBar::hidden() };
        if let Ok(style) = ProgressStyle::with_template("{elapsed:>10} [{bar:30}] {pos}/{len} {wide_msg}") {
            bar.set_style(style.progress_chars("=> "));
        }
        *self.bar.lock() = bar.clone();
        let result = operation(&bar);
        bar.finish_and_clear();
        result
    }

    fn print_labelled(&self, color: AnsiColor, verb: &str, subject: &dyn Display) {
        let style = if self.terminal.colors { color.on_default().bold() } else { Style::new() };
        let subject = subject.to_string();
        self.line(&format!("{style}{verb:>10}{style:#} {}", self.secrets.redact_text(&subject, TextKind::Message)));
    }

    /// Writes a line to standard error. A write error is ignored, because it cannot be reported.
    fn line(&self, text: &str) {
        self.bar.lock().suspend(|| _ = self.err.lock().write_all(format!("{text}\n").as_bytes()));
    }
}
