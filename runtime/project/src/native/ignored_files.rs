//! Reports files that were probably meant to define a node, and that the reader ignores.

use std::path::Path;

use nodetype::{Diagnostic, Problem, Severity};
use walkdir::{DirEntry, WalkDir};

use crate::{files, yaml};

/// The maximum directory depth searched for misplaced node files in a project without nodes.
const MAX_SEARCH_DEPTH: usize = 3;
/// A larger file is data, and is not parsed.
const MAX_FILE_BYTES: u64 = 1 << 20;
/// The extensions of documentation, and of backup files from editors and merge tools.
const IGNORED_EXTENSIONS: &[&str] = &["bak", "orig", "rej", "old", "tmp", "swp", "md", "yml~", "yaml~"];
/// A node's document has `type` and at least one of these keys.
const NODE_KEYS: [&str; 5] = ["from", "sources", "sql", "columns", "file"];

/// Returns the error for a `.sql` file under `nodes/` that no node reads.
pub(super) fn report_unused_query(path: &Path) -> Diagnostic {
    let stem = files::stem(path);
    let problem = Problem::new(format!("the SQL file `{}` belongs to no node", path.display()))
        .help(format!("define the node `{stem}` in a `{stem}.yml` beside it, or move the file out of `nodes/`"));
    create_diagnostic(path, Severity::Error, problem)
}

/// Returns a diagnostic if `path` contains a node. It is an error unless the project `has_nodes` in other files.
pub(super) fn check_ignored_file(root: &Path, path: &Path, has_nodes: bool) -> Option<Diagnostic> {
    let is_small = root.join(path).metadata().is_ok_and(|metadata| metadata.len() <= MAX_FILE_BYTES);
    if !is_small || files::has_extension(path, IGNORED_EXTENSIONS) {
        return None;
    }
    let text = files::read_text(&root.join(path)).ok()?;
    let documents = yaml::documents(&text).ok()?;
    let has_key = |key: &str| documents.first().is_some_and(|document| !document.get(key).is_null());
    let problem = Problem::new(format!("`{}` appears to define a node, and is not read", path.display()))
        .help("a node's file must be under `nodes/`, with the extension `.yml` or `.yaml`");
    let severity = if has_nodes { Severity::Warning } else { Severity::Error };
    (has_key("type") && NODE_KEYS.into_iter().any(has_key)).then(|| create_diagnostic(path, severity, problem))
}

/// Returns an error for each node file outside `nodes/`, for a project that has no node.
pub(super) fn find_misplaced_files(root: &Path) -> Vec<Diagnostic> {
    let is_searched = |entry: &DirEntry| {
        let is_nested_project = || super::SETTINGS_FILES.iter().any(|file| entry.path().join(file).is_file());
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".") && !is_nested_project()
    };
    let entries = WalkDir::new(root).max_depth(MAX_SEARCH_DEPTH).sort_by_file_name().into_iter();
    let check_entry = |entry: DirEntry| {
        let path = entry.path().strip_prefix(root).ok().filter(|path| files::has_extension(path, files::YAML))?;
        entry.file_type().is_file().then(|| check_ignored_file(root, path, false))?
    };
    entries.filter_entry(is_searched).flatten().filter_map(check_entry).collect()
}

fn create_diagnostic(path: &Path, severity: Severity, problem: Problem) -> Diagnostic {
    Diagnostic { severity, file_position: nodetype::FilePosition { file: path.into(), line: 1 }, node: None, problem }
}
