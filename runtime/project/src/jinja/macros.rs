//! A project's macros, which all its SQL can call without an import.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::OnceLock;

use indexmap::IndexSet;
use minijinja::Environment;
use nodetype::{Diagnostic, FilePosition, Problem, Severity};

use super::{JinjaFile, stack, top_level};
use crate::families::is_built_in;

/// The template that concatenates every valid macro file, so that macros can call each other across files.
const ALL: &str = "<macros>";
/// Defines the macros in a template, without producing output or changing line numbers.
pub(super) const INCLUDE_ALL: &str = "{% set _ %}{% include '<macros>' %}{% endset %}";

/// Macro files, compiled only when SQL first uses one of their names.
#[derive(Debug, Default)]
pub struct Macros {
    files: Vec<JinjaFile>,
    /// The file that may define each name. Local variables are among them, which costs only time.
    defined: BTreeMap<String, usize>,
    /// The other includable templates: each package's macros under its alias, and the templates of node types.
    library: HashMap<String, JinjaFile>,
    /// The keys of `library` that are packages.
    packages: BTreeSet<String>,
    line_errors: OnceLock<Vec<Option<Diagnostic>>>,
    /// The source of the top-level statements that define or change each name.
    definitions: OnceLock<HashMap<String, Vec<String>>>,
}

impl Macros {
    pub fn new(files: Vec<JinjaFile>) -> Self {
        let in_file = |(index, file): (usize, &JinjaFile)| {
            find_defined_names(&file.text).map(|name| (name.to_owned(), index)).collect::<Vec<_>>()
        };
        Self { defined: files.iter().enumerate().flat_map(in_file).collect(), files, ..Self::default() }
    }

    pub fn with_packages(mut self, packages: impl IntoIterator<Item = (String, JinjaFile)>) -> Self {
        for (alias, file) in packages {
            self.packages.insert(alias.clone());
            self.library.insert(alias, file);
        }
        self
    }

    pub fn with_templates(mut self, templates: impl IntoIterator<Item = JinjaFile>) -> Self {
        self.library.extend(templates.into_iter().map(|template| (template.file_position.to_string(), template)));
        self
    }

    /// Returns the syntax error of each file that has one.
    pub fn errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.line_errors().iter().flatten()
    }

    /// Returns the file that sets a variable, which may be followed by its attributes.
    pub fn find_defining_file(&self, variable: &str) -> Option<&JinjaFile> {
        self.files.get(*self.defined.get(words(variable).next()?)?)
    }

    /// Returns the text of every includable template.
    pub(super) fn texts(&self) -> impl Iterator<Item = &str> {
        self.files.iter().chain(self.library.values()).map(|file| &*file.text)
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.defined.keys().map(String::as_str)
    }

    /// Returns `text`, prefixed with the macro definitions if it may use one.
    pub(super) fn prepend_macros<'t>(&self, text: &'t str) -> Result<Cow<'t, str>, Problem> {
        let mut source = Cow::Borrowed(text);
        if self.defined.is_empty() {
            return Ok(source);
        }
        for (name, &file) in tags(text).flat_map(words).filter_map(|word| self.defined.get_key_value(word)) {
            match self.line_errors().get(file) {
                Some(Some(line_error)) if text.contains(&format!("{name}(")) => {
                    let message = format!("`{name}` is in a file with an error, at {}", line_error.file_position);
                    return Err(Problem::new(message).help(line_error.problem.message.clone()));
                }
                _ if matches!(source, Cow::Borrowed(_)) => source = Cow::Owned(format!("{INCLUDE_ALL}{text}")),
                _ => {}
            }
        }
        Ok(source)
    }

    /// Returns the source of each definition that `template` names, directly or through another definition.
    pub(super) fn find_definitions(&self, template: &str) -> Vec<String> {
        let definitions = self.definitions.get_or_init(|| self.index_definitions());
        let (mut sources, mut visited_count) = (IndexSet::from([template]), 0);
        while let Some(&source) = sources.get_index(visited_count) {
            let source_tags = super::tags::tags(source);
            let names = source_tags.iter().flat_map(|tag| (0..tag.code.len()).filter_map(|index| tag.word(index)));
            sources.extend(names.filter_map(|name| definitions.get(name)).flatten().map(String::as_str));
            visited_count += 1;
        }
        sources.into_iter().skip(1).map(str::to_owned).collect()
    }

    /// Omits the macros of node type families, whose source changes with the release and not with the project.
    fn index_definitions(&self) -> HashMap<String, Vec<String>> {
        let packages = self.packages.iter().filter_map(|alias| self.library.get(alias));
        let mut definitions = HashMap::<String, Vec<String>>::new();
        for file in self.files.iter().filter(|file| !is_built_in(file)).chain(packages) {
            for (name, source) in top_level::list_definitions(&file.text) {
                definitions.entry(name.to_owned()).or_default().push(source.to_owned());
            }
        }
        definitions
    }

    /// Returns the text of a template that may be included.
    pub(super) fn source(&self, name: &str) -> Option<String> {
        match name {
            ALL => Some(top_level::guard_statements(
                &self.valid_files().flat_map(|file| [&file.text, "\n"]).collect::<String>(),
            )),
            alias if self.packages.contains(alias) => {
                self.library.get(alias).map(|file| top_level::guard_statements(&file.text))
            }
            template => self.library.get(template).map(|file| file.text.clone()),
        }
    }

    /// Returns the file position of `line` in the includable template `name`.
    pub(super) fn file_position(&self, name: &str, mut line: usize) -> Option<FilePosition> {
        if let Some(file) = self.library.get(name) {
            return Some(file.file_position_of(line));
        }
        self.valid_files().filter(|_| name == ALL).find_map(|file| {
            let length = file.text.split('\n').count();
            let file_position = (line <= length).then(|| file.file_position_of(line));
            line = line.saturating_sub(length);
            file_position
        })
    }

    fn valid_files(&self) -> impl Iterator<Item = &JinjaFile> {
        self.files.iter().zip(self.line_errors()).filter(|(_, line_error)| line_error.is_none()).map(|(file, _)| file)
    }

    fn line_errors(&self) -> &[Option<Diagnostic>] {
        let line_error = |file: &JinjaFile| {
            let compile = || Environment::empty().template_from_str(&file.text).map(drop);
            let error = stack::longest_tag(&file.text).and_then(|tag| stack::run_with_stack(tag, compile)).err()?;
            let file_position = file.file_position_of(error.line().unwrap_or(1));
            Some(Diagnostic {
                severity: Severity::Error,
                file_position,
                node: None,
                problem: super::syntax_error(&error),
            })
        };
        self.line_errors.get_or_init(|| self.files.iter().map(line_error).collect())
    }
}

/// Returns the text from each `{` that opens a tag to the next one: all the code, and some of the text around it.
fn tags(text: &str) -> impl Iterator<Item = &str> {
    text.split("{{").flat_map(|part| part.split("{%")).skip(1)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|next: char| !next.is_alphanumeric() && next != '_').filter(|word| !word.is_empty())
}

fn find_defined_names(text: &str) -> impl Iterator<Item = &str> {
    text.split("{%").skip(1).flat_map(|tag| {
        let mut words = words(tag.split("%}").next().unwrap_or_default());
        let count = match words.next() {
            Some("macro" | "set") => 1,
            Some("import" | "from") => usize::MAX,
            _ => 0,
        };
        words.take(count)
    })
}
