//! The diagnostics of one file, and YAML accessors that record each error and continue.

use std::path::Path;
use std::sync::Arc;

use nodetype::options::schema::normalize_choice;
use nodetype::{Diagnostic, FilePosition, Name, NodeKey, Problem, Severity};

use crate::files;
use crate::yaml::{self, Entry, Yaml, YamlKind};

/// A problem at a line of the current text.
#[derive(Clone, Debug)]
pub struct LineError {
    pub line: u32,
    pub problem: Problem,
}

impl LineError {
    pub fn new(line: u32, problem: Problem) -> Self {
        Self { line, problem }
    }
}

/// Collects the problems of one file, or of one node in it.
#[derive(Debug)]
pub struct Report {
    file: Arc<Path>,
    found: Vec<(Severity, LineError)>,
}

impl Report {
    pub fn new(file: impl Into<Arc<Path>>) -> Self {
        Self { file: file.into(), found: Vec::new() }
    }

    pub fn file_position(&self, line: u32) -> FilePosition {
        FilePosition { file: self.file.clone(), line }
    }

    pub fn error(&mut self, line: u32, problem: Problem) {
        self.found.push((Severity::Error, LineError { line, problem }));
    }

    pub fn warning(&mut self, line: u32, problem: Problem) {
        self.found.push((Severity::Warning, LineError { line, problem }));
    }

    /// Returns the value of `result`, or records its error at `line` and returns `None`.
    pub fn take<T>(&mut self, line: u32, result: Result<T, Problem>) -> Option<T> {
        result.map_err(|problem| self.error(line, problem)).ok()
    }

    pub fn has_errors(&self) -> bool {
        self.found.iter().any(|(severity, _)| *severity == Severity::Error)
    }

    /// Returns the diagnostics, attributed to `node` or else to the project.
    pub fn finish(self, node: Option<&NodeKey>) -> Vec<Diagnostic> {
        let diagnostic = |(severity, LineError { line, problem })| {
            let file_position = FilePosition { file: self.file.clone(), line };
            Diagnostic { severity, file_position, node: node.cloned(), problem }
        };
        self.found.into_iter().map(diagnostic).collect()
    }

    /// Parses the report's file, which must be one YAML document, and passes the document to `read`.
    pub fn document<T>(&mut self, root: &Path, read: impl FnOnce(&Yaml<'_>, &mut Self) -> T) -> Option<T> {
        let text = self.take(1, files::read_text(&root.join(&self.file)))?;
        let documents =
            yaml::documents(&text).map_err(|line_error| self.error(line_error.line, line_error.problem)).ok()?;
        if let Some(second) = documents.get(1) {
            self.error(second.line, Problem::new("the file contains several documents").help("remove the `---`"));
        }
        Some(read(documents.first().unwrap_or(Yaml::absent()), self))
    }

    /// Returns the values of `keys` in order, with null for a missing key. Any other key in `map` is an error.
    ///
    /// Keys that start with `x-` are ignored, so that users can define anchors under them.
    pub fn keys<'y, 'a, const N: usize>(
        &mut self,
        map: &'y Yaml<'a>,
        what: &str,
        keys: [&str; N],
    ) -> [&'y Yaml<'a>; N] {
        let mut values = [None; N];
        for Entry { key, line, value } in self.entries(map, what) {
            let is_key = |known: &&str| known.eq_ignore_ascii_case(key);
            match keys.iter().position(is_key) {
                Some(index) if values[index].replace(value).is_none() => {}
                Some(_) => self.error(*line, Problem::new(format!("`{key}` is given twice")).help("remove one")),
                None if key.starts_with("x-") => {}
                None => {
                    let problem = Problem::new(format!("{what} has no key `{key}`"));
                    self.error(
                        *line,
                        problem.with_suggestion(key, keys, format!("the valid keys are {}", keys.join(", "))),
                    );
                }
            }
        }
        values.map(|value| value.unwrap_or(Yaml::absent()))
    }

    /// Returns the entries of `map`. Records an error unless it is a map or null.
    pub fn entries<'y, 'a>(&mut self, map: &'y Yaml<'a>, what: &str) -> &'y [Entry<'a>] {
        if !matches!(map.kind, YamlKind::Map(_)) && !map.is_null() {
            self.report_wrong_kind(map, what, "a map", "write `key: value` lines, with a space after each colon");
        }
        map.entries()
    }

    /// Returns the non-empty items of `list`. A scalar is a one-item list; a map is an error.
    pub fn items<'y, 'a>(
        &mut self,
        list: &'y Yaml<'a>,
        what: &str,
    ) -> impl Iterator<Item = &'y Yaml<'a>> + use<'y, 'a> {
        if matches!(list.kind, YamlKind::Map(_)) {
            self.report_wrong_kind(list, what, "a list", "start each item with `- `");
        }
        let items = if list.text().is_empty() { list.items() } else { std::slice::from_ref(list) };
        items.iter().filter(|item| !matches!(item.scalar(), Some("" | "~")))
    }

    /// Returns `value` as text, or `None` if it is blank. Records an error for a non-scalar.
    pub fn text<'y>(&mut self, value: &'y Yaml<'_>, what: &str) -> Option<&'y str> {
        if value.scalar().is_none() {
            self.report_wrong_kind(value, what, "text", "put it in quotes");
        }
        Some(value.text()).filter(|text| !text.trim().is_empty())
    }

    /// Returns `value` as a name, or `None` if it is blank. Records an error for a non-scalar.
    pub fn name(&mut self, value: &Yaml<'_>, what: &str) -> Option<Name> {
        self.text(value, what).map(Name::parse)
    }

    /// Returns `value` as a Boolean, or `None` if it is null. Records an error for any other value.
    pub fn toggle(&mut self, value: &Yaml<'_>, what: &str) -> Option<bool> {
        if value.toggle().is_none() && !value.is_null() {
            self.report_wrong_kind(value, what, "a toggle", "write `true` or `false`");
        }
        value.toggle()
    }

    /// Returns the entry of `choices` that `value` names, or `None` if it is blank. Records an error for any other
    /// value.
    pub fn choice<T: Clone>(&mut self, value: &Yaml<'_>, what: &str, choices: &[(&str, T)]) -> Option<T> {
        let written = self.text(value, what)?;
        let expected = normalize_choice(written);
        let chosen = choices.iter().find(|(word, _)| word.eq_ignore_ascii_case(&expected)).ok_or_else(|| {
            let words: Vec<_> = choices.iter().map(|(word, _)| *word).collect();
            let problem = Problem::new(format!("{what} cannot be `{written}`"));
            problem.with_suggestion(written, &words, format!("choose one of {}", words.join(", ")))
        });
        self.take(value.line, chosen).map(|(_, meaning)| meaning.clone())
    }

    fn report_wrong_kind(&mut self, value: &Yaml<'_>, what: &str, expected: &str, help: &str) {
        let found = match &value.kind {
            YamlKind::List(_) => "a list".to_owned(),
            YamlKind::Map(_) => "a map".to_owned(),
            YamlKind::Plain(text) | YamlKind::Quoted(text) => format!("`{text:.40}`"),
        };
        self.error(value.line, Problem::new(format!("{what} must be {expected}, not {found}")).help(help));
    }
}
