//! `defaults` in the project file: the default settings for the nodes in a directory.

use std::path::{Path, PathBuf};

use nodetype::{Kind, Problem, Registry};
use nodetype_check::spec::OptionSpec;

use super::config;
use crate::report::Report;
use crate::yaml::{Entry, Yaml};

/// The defaults of one directory under `nodes/`.
#[derive(Clone, Debug)]
pub struct DirectoryDefaults {
    directory: PathBuf,
    line: u32,
    kind: Yaml<'static>,
    location: Yaml<'static>,
    tags: Vec<String>,
    config: Yaml<'static>,
}

/// Reads the entries of `map`, outer directories first.
pub(super) fn read(root: &Path, map: &Yaml<'_>, report: &mut Report) -> Vec<DirectoryDefaults> {
    let mut all = Vec::new();
    for Entry { key, line, value } in report.entries(map, "`defaults`") {
        let directory = Path::new("nodes").join(key.trim_matches('/')).components().collect::<PathBuf>();
        if !root.join(&directory).is_dir() {
            let problem = Problem::new(format!("directory `{}` not found", directory.display()));
            report.error(*line, problem.help("name a directory under `nodes/`, or `.` for all nodes"));
        }
        let [kind, location, tags, config] =
            report.keys(value, "a directory's defaults", ["type", "location", "tags", "config"]);
        report.entries(config, "`config`");
        let tags = report.items(tags, "`tags`").map(|tag| tag.text().to_owned()).collect();
        all.push(DirectoryDefaults {
            directory,
            line: *line,
            kind: kind.to_static(),
            location: location.to_static(),
            tags,
            config: config.to_static(),
        });
    }
    all.sort_by_key(|defaults| defaults.directory.components().count());
    all
}

/// Reports unknown types and options. A directory may mix node types, so an option is invalid only if no type has it.
pub(super) fn check(all: &[DirectoryDefaults], registry: &Registry, report: &mut Report) {
    for Entry { key, line, .. } in all.iter().flat_map(|defaults| defaults.config.entries()) {
        if registry.kinds().iter().all(|kind| kind.field(key).is_none()) {
            let known = registry.kinds().iter().flat_map(Kind::fields).map(|field| field.name);
            let problem = Problem::new(format!("no node type has an option `{key}`"));
            report.error(*line, problem.with_suggestion(key, known, "`nodetype types NAME` lists a type's options"));
        }
    }
    for defaults in all.iter().filter(|defaults| !defaults.kind.is_null()) {
        report.take(defaults.line, registry.find(defaults.kind.text()));
    }
}

/// The defaults that apply to one file. An inner directory's take precedence.
pub(super) struct Inherited<'a>(Vec<&'a DirectoryDefaults>);

impl<'a> Inherited<'a> {
    pub fn by(file: &Path, all: &'a [DirectoryDefaults]) -> Self {
        Self(all.iter().rev().filter(|defaults| file.starts_with(&defaults.directory)).collect())
    }

    /// Returns the node's own `type`, or else its directory's default, positioned at `line`.
    pub fn kind<'y>(&self, own: &'y Yaml<'y>, line: u32) -> Yaml<'y> {
        self.resolve_value(own, line, |defaults| &defaults.kind)
    }

    /// Returns the node's own `location`, or else its directory's default, positioned at `line`.
    pub fn location<'y>(&self, own: &'y Yaml<'y>, line: u32) -> Yaml<'y> {
        self.resolve_value(own, line, |defaults| &defaults.location)
    }

    fn resolve_value<'y>(
        &self,
        own: &'y Yaml<'y>,
        line: u32,
        key: fn(&DirectoryDefaults) -> &Yaml<'static>,
    ) -> Yaml<'y> {
        match self.0.iter().map(|defaults| key(defaults)).find(|value| own.is_null() && !value.is_null()) {
            Some(inherited) => Yaml { line, ..inherited.clone() },
            None => own.clone(),
        }
    }

    pub fn tags(&self) -> impl Iterator<Item = String> {
        self.0.iter().flat_map(|defaults| defaults.tags.iter().cloned())
    }

    /// Adds each default option that `kind` has and `options` lacks.
    pub fn complete(&self, options: &mut Vec<OptionSpec>, kind: &Kind, line: u32, report: &mut Report) {
        for option in self.0.iter().flat_map(|defaults| config::read(&defaults.config, Some(kind), report)) {
            if kind.field(&option.name).is_some()
                && options.iter().all(|own| !own.name.eq_ignore_ascii_case(&option.name))
            {
                options.push(OptionSpec { line, is_inherited: true, ..option });
            }
        }
    }
}
