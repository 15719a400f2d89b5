//! Finding a project's files, and reading them as text.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use nodetype::{Diagnostic, Problem};
use walkdir::{DirEntry, WalkDir};

use crate::report::Report;

/// The maximum file size in bytes.
const MAX_BYTES: u64 = 64 << 20;

/// The extensions of YAML files.
pub const YAML: &[&str] = &["yml", "yaml"];

/// Reads `path` as text, removes any byte-order mark and normalizes line endings to `\n`.
pub fn read_text(path: &Path) -> Result<String, Problem> {
    let unreadable = |cause| Problem::new(format!("the file cannot be read: {cause}"));
    let file = File::open(path).map_err(unreadable)?;
    let size = file.metadata().map_err(unreadable)?.len();
    if size > MAX_BYTES {
        return Err(Problem::new(format!("the file is larger than {} MB", MAX_BYTES >> 20)).help("split it"));
    }
    let mut bytes = Vec::with_capacity(size as usize + 1);
    file.take(MAX_BYTES).read_to_end(&mut bytes).map_err(unreadable)?;
    match encoding_rs::UTF_8.decode(&bytes) {
        (_, _, true) => Err(Problem::new("the file is not UTF-8 text").help("save it as UTF-8")),
        (text, ..) if text.contains('\r') => Ok(text.replace("\r\n", "\n").replace('\r', "\n")),
        (text, ..) => Ok(text.into_owned()),
    }
}

/// Returns `true` if `path` has one of `extensions`, compared case-insensitively.
pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension)))
}

/// Returns the file's name without its extension.
pub fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// Lists the files under `directory` recursively, sorted and relative to `root`.
///
/// Skips hidden files, such as editor backups. A missing directory is treated as empty.
pub fn list(root: &Path, directory: &str, extensions: &[&str], diagnostics: &mut Vec<Diagnostic>) -> Vec<PathBuf> {
    let mut paths = list_all(root, directory, diagnostics);
    paths.retain(|path| has_extension(path, extensions));
    paths
}

/// Like [`list`], for any extension.
pub fn list_all(root: &Path, directory: &str, diagnostics: &mut Vec<Diagnostic>) -> Vec<PathBuf> {
    let start = root.join(directory);
    if start.symlink_metadata().is_err() {
        return Vec::new();
    }
    let relative = |path: &Path| path.strip_prefix(root).unwrap_or(path).to_owned();
    let is_hidden = |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    let is_shown = |entry: &DirEntry| entry.depth() == 0 || !is_hidden(entry.path());
    let mut found = Vec::new();
    for entry in WalkDir::new(&start).follow_links(true).into_iter().filter_entry(is_shown) {
        match entry {
            Ok(entry) if entry.file_type().is_file() => found.push(relative(entry.path())),
            Err(cause) if !cause.path().is_some_and(is_hidden) => {
                let mut report = Report::new(relative(cause.path().unwrap_or(&start)));
                report.error(1, Problem::new(format!("the path cannot be read: {cause}")));
                diagnostics.extend(report.finish(None));
            }
            _ => {}
        }
    }
    found.sort_unstable_by(|left, right| left.as_os_str().cmp(right.as_os_str()));
    found
}
