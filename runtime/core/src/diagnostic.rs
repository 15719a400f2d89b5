//! Errors and warnings about a project, with their file positions.

use std::cmp::Reverse;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use crate::name::{Name, NodeKey};
use crate::node::Node;

/// A line of a project file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FilePosition {
    /// The file, relative to the project directory.
    pub file: Arc<Path>,
    /// Counted from 1.
    pub line: u32,
}

impl FilePosition {
    /// Returns another line of the same file.
    pub fn with_line(&self, line: u32) -> Self {
        Self { file: self.file.clone(), line }
    }

    /// Returns the position of a node's `line`. The lines from `query_file.line` on are those of its `.sql` file.
    pub fn resolve_line(&self, line: u32, query_file: Option<&Self>) -> Self {
        match query_file {
            Some(start) if line >= start.line => start.with_line(line - start.line + 1),
            _ => self.with_line(line),
        }
    }
}

impl Default for FilePosition {
    fn default() -> Self {
        Self { file: Path::new("").into(), line: 1 }
    }
}

impl fmt::Display for FilePosition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file.display(), self.line)
    }
}

/// Whether a problem stops its node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// The node cannot be deployed or loaded.
    Error,
    /// The node works, but perhaps not as intended.
    Warning,
}

/// A cause and its fix, without a file position.
///
/// ```
/// # use nodetype::Problem;
/// let problem = Problem::new("unknown column `CTIY`").with_suggestion("CTIY", ["ID", "CITY"], "add it");
/// assert_eq!(problem.to_string(), "unknown column `CTIY`; did you mean `CITY`?");
/// ```
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}{}", help.as_ref().map(|help| format!("; {help}")).unwrap_or_default())]
pub struct Problem {
    /// What is wrong.
    pub message: String,
    /// How to fix it.
    pub help: Option<String>,
}

impl Problem {
    /// Returns a problem with this cause.
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), help: None }
    }

    /// Adds the fix.
    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Prefixes the message with `subject`.
    pub fn with_context(self, subject: impl fmt::Display) -> Self {
        Self { message: format!("{subject}: {}", self.message), ..self }
    }

    /// Sets the help to the candidate closest to `written`, or to `otherwise` if none is close.
    pub fn with_suggestion<S: AsRef<str>>(
        self,
        written: &str,
        candidates: impl IntoIterator<Item = S>,
        otherwise: impl Into<String>,
    ) -> Self {
        self.help(suggest_name(written, candidates).unwrap_or_else(|| otherwise.into()))
    }
}

/// A problem with its file position.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// Whether the problem is an error or a warning.
    pub severity: Severity,
    /// The position of the problem.
    pub file_position: FilePosition,
    /// The affected node; `None` for a problem of the whole project.
    pub node: Option<NodeKey>,
    /// The cause and the fix.
    pub problem: Problem,
}

impl Diagnostic {
    /// Returns a problem of a node as a whole.
    pub fn from_node(node: &Node, severity: Severity, problem: Problem) -> Self {
        Self { severity, file_position: node.file_position.clone(), node: Some(node.key.clone()), problem }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", self.file_position)?;
        if let Some(node) = &self.node {
            write!(f, "{node}: ")?;
        }
        write!(f, "{}", self.problem)
    }
}

/// Collects the problems of one node, and finds the line of each.
///
/// ```
/// use nodetype::{ColumnRef, Node, NodeType, Problem, Problems};
///
/// /// Loads what is new since the last run.
/// #[derive(NodeType)]
/// #[node(name = "recent", check = Self::check)]
/// struct Recent {
///     /// When a row last changed.
///     #[option(required)]
///     changed_at: ColumnRef,
/// }
///
/// impl Recent {
///     fn check(&self, node: &Node, problems: &mut Problems) {
///         if !node.is_time([&self.changed_at]) {
///             problems.option("changed_at", Problem::new("it is no timestamp").help("name another column"));
///         }
///     }
/// }
/// # nodetype::Registry::default().with::<Recent>().validate().unwrap();
/// ```
#[derive(Debug)]
pub struct Problems {
    node: NodeKey,
    file_position: FilePosition,
    option_lines: Vec<(String, u32)>,
    found: Vec<Diagnostic>,
}

impl Problems {
    /// Creates an empty collector. `option_lines` contains the line of each option that `node` sets.
    pub fn new(node: NodeKey, file_position: FilePosition, option_lines: Vec<(String, u32)>) -> Self {
        Self { node, file_position, option_lines, found: Vec::new() }
    }

    /// Reports an error at the line of `option`, or at the node's line if the option is omitted.
    pub fn option(&mut self, option: &str, problem: Problem) {
        self.report(Severity::Error, self.line_of(option), problem);
    }

    /// Reports a warning about an option.
    pub fn option_warning(&mut self, option: &str, problem: Problem) {
        self.report(Severity::Warning, self.line_of(option), problem);
    }

    /// Reports an error at a line of the node's file.
    pub fn report_error_at(&mut self, line: u32, problem: Problem) {
        self.report(Severity::Error, line, problem);
    }

    /// Reports an error in the node as a whole.
    pub fn node(&mut self, problem: Problem) {
        self.report_error_at(self.file_position.line, problem);
    }

    /// Reports a problem of either severity.
    pub fn report(&mut self, severity: Severity, line: u32, problem: Problem) {
        self.found.push(Diagnostic {
            severity,
            file_position: self.file_position.with_line(line),
            node: Some(self.node.clone()),
            problem,
        });
    }

    pub(crate) fn line_of(&self, option: &str) -> u32 {
        let given = self.option_lines.iter().find(|(name, _)| name.eq_ignore_ascii_case(option));
        given.map_or(self.file_position.line, |(_, line)| *line)
    }

    /// Returns whether any error has been reported.
    pub fn has_errors(&self) -> bool {
        self.found.iter().any(|found| found.severity == Severity::Error)
    }

    /// Returns all reported diagnostics.
    pub fn into_diagnostics(self) -> Vec<Diagnostic> {
        self.found
    }
}

/// Formats `count` with the singular or plural of `noun`.
///
/// ```
/// assert_eq!([1, 2].map(|count| nodetype::format_count(count, "row")), ["1 row", "2 rows"]);
/// ```
pub fn format_count(count: impl fmt::Display, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

/// Joins `items` with commas.
pub fn format_list<T: fmt::Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// Edit distance is slow, so it is computed for at most this many candidates, by longest common prefix and suffix.
const MAX_COMPARED: usize = 64;

fn count_common_affix_bytes(one: &str, other: &str) -> usize {
    let is_same = |(left, right): &(u8, u8)| left.eq_ignore_ascii_case(right);
    let start = one.bytes().zip(other.bytes()).take_while(is_same).count();
    start + one.bytes().rev().zip(other.bytes().rev()).take_while(is_same).count()
}

/// Returns "did you mean ...?" with the candidate closest to `written`, if `written` is a likely typo of it.
///
/// ```
/// let columns = (0..5000).map(|number| format!("AMOUNT_{number}"));
/// assert_eq!(nodetype::suggest_name("amuont_4321", columns).unwrap(), "did you mean `AMOUNT_4321`?");
/// ```
pub fn suggest_name<S: AsRef<str>>(written: &str, candidates: impl IntoIterator<Item = S>) -> Option<String> {
    if written.len() > Name::MAX_LENGTH {
        return None;
    }
    let written = written.to_lowercase();
    let max_distance = written.len().div_ceil(3);
    let fits = |candidate: &S| candidate.as_ref().len().abs_diff(written.len()) <= max_distance;
    let mut candidates: Vec<S> = candidates.into_iter().filter(fits).collect();
    if candidates.len() > MAX_COMPARED {
        candidates.sort_by_cached_key(|candidate| Reverse(count_common_affix_bytes(&written, candidate.as_ref())));
    }
    let (_, nearest) = candidates
        .into_iter()
        .take(MAX_COMPARED)
        .map(|candidate| (strsim::osa_distance(&written, &candidate.as_ref().to_lowercase()), candidate))
        .filter(|(distance, _)| *distance <= max_distance)
        .min_by_key(|(distance, _)| *distance)?;
    Some(format!("did you mean `{}`?", nearest.as_ref()))
}
