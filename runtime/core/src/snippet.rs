//! A fragment of the user's SQL, with its template and line.

use crate::fingerprint::Fingerprint;
use crate::sql::Sql;

/// SQL that a user wrote.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Snippet {
    /// With its template rendered.
    pub sql: Sql,
    /// The user's text, if it differs from `sql`. State and plans store only this, as rendering may insert secrets.
    pub template: Option<String>,
    /// The snippet's template reads a parameter or an environment variable, so `sql` may differ from run to run.
    pub varies: bool,
    /// The line on which it starts.
    pub line: u32,
}

impl Snippet {
    /// Creates a snippet without a template.
    pub fn from_sql(sql: Sql, line: u32) -> Self {
        Self { sql, template: None, varies: false, line }
    }

    /// Returns the text as the user wrote it.
    pub fn written(&self) -> &str {
        self.template.as_deref().unwrap_or(self.sql.as_str()).trim()
    }

    /// Returns the text that is the same on every run: with its macros expanded, unless it [varies](Self::varies).
    pub fn stable_text(&self) -> &str {
        if self.varies { self.written() } else { self.sql.as_str() }
    }
}

/// Fingerprints of a node's Jinja, by which a plan distinguishes an edit from a changed parameter value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TemplateUse {
    /// The fingerprint of the output of every template that reads a parameter or an environment variable.
    pub varying_output: Option<Fingerprint>,
    /// The fingerprint of the macros that those templates can call, and of the run template of the node's type.
    pub source: Option<Fingerprint>,
}

impl TemplateUse {
    /// Adds the output of a template that reads a parameter or an environment variable.
    pub fn add_varying_output(&mut self, output: &str) {
        self.varying_output = Some(self.varying_output.unwrap_or(Fingerprint::EMPTY).and(output));
    }

    /// Adds the `text` of a macro or a template, ignoring line endings.
    pub fn add_source(&mut self, text: &str) {
        self.source = Some(text.lines().fold(self.source.unwrap_or(Fingerprint::EMPTY), Fingerprint::and));
    }
}
