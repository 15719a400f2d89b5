//! The directory that `--sources` names.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use nodetype::{Graph, Node, NodeKey, Problem};
use nodetype_warehouse::DuckDb;

use crate::failure::{CommandResult, Failure};

pub struct SourceDirectory {
    path: PathBuf,
    /// The data files by subdirectory and stem, both in upper case.
    files: HashMap<(Option<String>, String), Vec<PathBuf>>,
    /// The number of sources with each case-folded key.
    source_counts: HashMap<(String, String), usize>,
}

impl SourceDirectory {
    /// Lists the data files in `path` and in its direct subdirectories.
    pub fn read(path: &Path, graph: &Graph) -> CommandResult<Self> {
        let mut directory = Self { path: path.to_owned(), files: HashMap::new(), source_counts: HashMap::new() };
        for source in graph.nodes().iter().filter(|node| node.is_source()) {
            *directory.source_counts.entry(fold_key(&source.key)).or_default() += 1;
        }
        directory.add_files(path, None)?;
        Ok(directory)
    }

    fn add_files(&mut self, directory: &Path, location: Option<&str>) -> CommandResult {
        let to_upper_case = |part: Option<&OsStr>| part.unwrap_or_default().to_string_lossy().to_ascii_uppercase();
        for entry in fs::read_dir(directory).map_err(Failure::file("read", directory))? {
            let path = entry.map_err(Failure::file("read", directory))?.path();
            if path.is_dir() && location.is_none() {
                self.add_files(&path, Some(&to_upper_case(path.file_name())))?;
            } else if DuckDb::can_read_file(&path) {
                let key = (location.map(str::to_owned), to_upper_case(path.file_stem()));
                self.files.entry(key).or_default().push(path);
            }
        }
        Ok(())
    }

    /// Returns the file of `source`. The match is case-insensitive unless two sources differ only in letter case.
    pub fn find_file(&self, source: &Node) -> Result<Option<PathBuf>, Problem> {
        let key = fold_key(&source.key);
        let is_case_sensitive = self.source_counts.get(&key).is_some_and(|count| *count > 1);
        let (location, name) = key;
        let files = self.files.get(&(Some(location), name.clone())).or_else(|| self.files.get(&(None, name)));
        let is_match = |file: &&PathBuf| {
            !is_case_sensitive || file.file_stem().is_some_and(|stem| stem == source.key.name.as_str())
        };
        match files.into_iter().flatten().filter(is_match).collect::<Vec<_>>().as_slice() {
            [first, second, ..] => {
                let message = format!("both `{}` and `{}` could be {}", first.display(), second.display(), source.key);
                Err(Problem::new(message).help("remove one of them"))
            }
            files => Ok(files.first().copied().cloned()),
        }
    }

    pub fn describe_missing_file(&self, source: &Node) -> Problem {
        let expected = self.path.join(format!("{}.csv", source.key.name));
        Problem::new(format!("`--sources {}` has no file for {}", self.path.display(), source.key)).help(format!(
            "add `{}` (or .tsv, .parquet), or pass `--exclude {}+` to skip the source and its descendants",
            expected.display(),
            source.key
        ))
    }
}

fn fold_key(key: &NodeKey) -> (String, String) {
    (key.location.to_folded().to_string(), key.name.to_folded().to_string())
}
