//! Jinja that belongs to no node: macros and node type templates.

use std::path::{Path, PathBuf};

use nodetype::{Diagnostic, FilePosition};

use crate::files;
use crate::report::Report;
use crate::yaml::Yaml;

#[derive(Clone, Debug, Default)]
pub struct JinjaFile {
    /// Where the text starts.
    pub file_position: FilePosition,
    pub text: String,
}

impl JinjaFile {
    pub fn read(root: &Path, path: PathBuf, line_errors: &mut Vec<Diagnostic>) -> Option<Self> {
        let text = files::read_text(&root.join(&path));
        let mut report = Report::new(path);
        let file = report.take(1, text).map(|text| Self { file_position: report.file_position(1), text });
        line_errors.extend(report.finish(None));
        file
    }

    /// Returns the Jinja in `value`, a value of the report's file, or `None` if `value` is null.
    pub fn of(value: &Yaml<'_>, report: &Report) -> Option<Self> {
        (!value.is_null())
            .then(|| Self { file_position: report.file_position(value.line), text: value.text().to_owned() })
    }

    /// Returns the file position of the text's 1-based `line`.
    pub fn file_position_of(&self, line: usize) -> FilePosition {
        self.file_position.with_line(self.file_position.line + line.saturating_sub(1) as u32)
    }
}
