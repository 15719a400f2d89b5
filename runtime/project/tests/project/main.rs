//! Projects as files, read and checked.

// Clippy's exemption for tests does not apply to helper functions.
#![allow(clippy::unwrap_used, clippy::panic)]

mod coalesce;
mod import;
mod jinja;
mod native;
mod selection;
mod templates;
mod workspace;

use std::path::Path;

use nodetype::{Clock, Graph, Node, Severity};
use nodetype_project::{Overrides, ProjectConfig, ProjectIndex};
use tempfile::TempDir;

/// The base project with one source, `RAW.SRC`, to which a test adds its files.
const SHOP: [(&str, &str); 2] = [
    ("nodetype.yml", "name: shop\nlocations: [DW, RAW]\nparameters: {region: EU, limits: {low: 1, high: 9}}"),
    ("nodes/SRC.yml", "type: source\nlocation: RAW\ncolumns: [{name: ID, type: NUMBER}, {name: A, type: TEXT}]"),
];

struct Checked {
    directory: TempDir,
    graph: Graph,
    project_index: ProjectIndex,
}

fn write<T: AsRef<[u8]>>(root: &Path, files: &[(&str, T)]) {
    for (path, text) in files {
        std::fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
        std::fs::write(root.join(path), text).unwrap();
    }
}

fn create_directory<T: AsRef<[u8]>>(files: &[(&str, T)]) -> TempDir {
    let directory = TempDir::new().unwrap();
    write(directory.path(), files);
    directory
}

fn shop<T: AsRef<[u8]>>(files: &[(&str, T)]) -> Checked {
    let directory = create_directory(&SHOP);
    write(directory.path(), files);
    Checked::of(directory, &Overrides::default())
}

impl Checked {
    fn of(directory: TempDir, overrides: &Overrides) -> Self {
        let loaded = ProjectConfig::open(directory.path(), overrides).unwrap().read(&nodetype_builtin::builtin());
        Self { directory, graph: nodetype_check::check(loaded.project), project_index: loaded.catalog }
    }

    fn node(&self, name: &str) -> &Node {
        let found = self.graph.nodes().iter().find(|node| node.key.name.as_str() == name);
        found.unwrap_or_else(|| panic!("no node {name} in {:?}", self.graph.nodes()))
    }

    fn get_parents(&self, name: &str) -> Vec<String> {
        self.node(name).parents.iter().map(|parent| parent.key.to_string()).collect()
    }

    /// Returns the column's expression for each source.
    fn get_exprs(&self, node: &str, column: &str) -> Vec<&str> {
        let column = self.node(node).find_column(&nodetype::Name::exact(column)).unwrap();
        column.exprs.iter().map(|expr| expr.sql.as_str()).collect()
    }

    /// Returns every statement that creates and loads the node.
    fn sql(&self, name: &str) -> Vec<String> {
        let node = self.node(name);
        let stages = node.create_stages().into_iter().chain(node.load_script(Clock::Live).into_stages());
        stages.flat_map(|stage| stage.steps).map(|step| step.to_standalone_sql().to_string()).collect()
    }

    #[track_caller]
    fn assert_valid(self) -> Self {
        self.assert_diagnostics(Severity::Error, &[]);
        self
    }

    /// Asserts that there is one diagnostic for each pattern, in order. `…` in a pattern matches any text.
    #[track_caller]
    fn assert_diagnostics(&self, severity: Severity, patterns: &[&str]) {
        let found = self.graph.diagnostics.iter().filter(|diagnostic| diagnostic.severity == severity);
        assert_patterns_match(&found.map(ToString::to_string).collect::<Vec<_>>(), patterns);
    }
}

#[track_caller]
fn assert_patterns_match(found: &[String], patterns: &[&str]) {
    let fits = |(text, pattern): (&String, &&str)| {
        pattern.split('…').try_fold(text.as_str(), |rest, part| Some(rest.split_once(part)?.1)).is_some()
    };
    assert!(found.len() == patterns.len() && found.iter().zip(patterns).all(fits), "{found:#?} is not {patterns:#?}");
}
