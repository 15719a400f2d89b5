//! The reader of the native format: `nodetype.yml`, `nodes/` and `macros/`.

mod columns;
mod config;
mod data_tests;
mod defaults;
mod edit;
mod file;
mod ignored_files;
mod node;
mod settings;
mod types;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use columns::LISTED;
pub use edit::{ListedColumn, with_columns};
use nodetype::{Diagnostic, Registry, Severity};
use rayon::prelude::*;
pub use settings::{SETTINGS_FILES, Settings, open};

use crate::families;
use crate::files;
use crate::jinja::{Dialect, Jinja, JinjaFile, Macros};
use crate::link::Linker;
use crate::names::{Locations, Names};
use crate::project_config::{ProjectConfig, ReadResult};
use crate::project_index::ProjectIndex;
use crate::report::Report;
use crate::template::LateJinja;

/// The directory of macro files that are not in scope until a template imports them by file stem.
pub const PACKAGE_DIRECTORY: &str = "packages";

/// The context needed to read a node file.
#[derive(Clone, Copy)]
struct Reader<'a> {
    root: &'a Path,
    locations: &'a Locations,
    registry: &'a Registry,
    defaults: &'a [defaults::DirectoryDefaults],
}

pub fn read(project_config: &ProjectConfig, settings: &Settings, registry: &Registry) -> (ReadResult, ProjectIndex) {
    let (root, late_jinja, mut diagnostics) = (&project_config.root, LateJinja::default(), Vec::new());
    let macro_files = read_jinja(root, "macros", &mut diagnostics);
    let (registry, templates) = types::read(root, registry, &macro_files, &late_jinja, &mut diagnostics);
    let packages = read_jinja(root, PACKAGE_DIRECTORY, &mut diagnostics)
        .into_iter()
        .map(|file| (files::stem(&file.file_position.file), file));
    let macros =
        Macros::new(families::with_macros(&registry, macro_files)).with_packages(packages).with_templates(templates);
    diagnostics.extend(macros.errors().cloned());

    let mut report = Report::new(&*settings.file);
    defaults::check(&settings.defaults, &registry, &mut report);
    diagnostics.extend(report.finish(None));

    let mut found = read_nodes(Reader {
        root,
        locations: &project_config.locations,
        registry: &registry,
        defaults: &settings.defaults,
    });
    found.diagnostics.append(&mut diagnostics);
    let families = families::read(&settings.families, &registry, &mut found.diagnostics);
    found.nodes.iter_mut().for_each(|spec| spec.families = families.clone());
    let names = Names::new(project_config.locations.of_nodes(&found.nodes), found.nodes.iter().map(|spec| &spec.key));
    let jinja = Arc::new(
        Jinja::new(Dialect::Native, names, &project_config.parameters, macros)
            .with_tracking(project_config)
            .with_families(&registry, &families),
    );
    _ = late_jinja.set(jinja.clone());
    let linked =
        found.nodes.par_iter_mut().map(|spec| Linker::new(&jinja, jinja.scope(Some(&spec.key))).link(spec)).collect();
    found.finish_links(linked);
    (found, ProjectIndex { jinja, jobs: settings.jobs.clone(), stored_types: HashMap::new() })
}

fn read_nodes(reader: Reader<'_>) -> ReadResult {
    let mut found = ReadResult::default();
    let mut other_files = files::list_all(reader.root, "nodes", &mut found.diagnostics);
    found.incomplete = !found.diagnostics.is_empty();
    let node_files: Vec<_> = other_files.extract_if(.., |path| files::has_extension(path, files::YAML)).collect();
    let queries: Vec<_> = other_files.extract_if(.., |path| files::has_extension(path, &["sql"])).collect();
    let by_stem: HashMap<PathBuf, &Path> = queries.iter().map(|path| (path.with_extension(""), &**path)).collect();
    let query_of = |path: &PathBuf| (!by_stem.is_empty()).then(|| by_stem.get(&path.with_extension("")).copied())?;

    let each: Vec<ReadResult> = node_files.par_iter().map(|path| file::read(reader, path, query_of(path))).collect();
    // An error in a node's file may be why it does not read its query.
    let may_read_query = |result: &ReadResult| {
        result.nodes.iter().any(|spec| spec.query_file.is_some())
            || result.diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error)
    };
    let readers = node_files.iter().zip(&each).filter(|(_, result)| may_read_query(result));
    let used_queries: HashSet<&Path> = readers.filter_map(|(path, _)| query_of(path)).collect();
    found.nodes.reserve(each.len());
    each.into_iter().for_each(|more| found.extend(more));

    let unused_queries = queries.iter().filter(|path| !used_queries.contains(path.as_path()));
    let mut ignored: Vec<Diagnostic> = unused_queries.map(|path| ignored_files::report_unused_query(path)).collect();
    let has_nodes = !found.nodes.is_empty();
    ignored
        .extend(other_files.iter().filter_map(|path| ignored_files::check_ignored_file(reader.root, path, has_nodes)));
    if !has_nodes {
        ignored.extend(ignored_files::find_misplaced_files(reader.root));
    }
    found.incomplete |= ignored.iter().any(|diagnostic| diagnostic.severity == Severity::Error);
    found.diagnostics.append(&mut ignored);
    found
}

fn read_jinja(root: &Path, directory: &str, diagnostics: &mut Vec<Diagnostic>) -> Vec<JinjaFile> {
    let paths = files::list(root, directory, &["sql", "j2", "jinja", "jinja2"], diagnostics);
    paths.into_iter().filter_map(|path| JinjaFile::read(root, path, diagnostics)).collect()
}
