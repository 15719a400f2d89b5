//! A workspace's files other than node files. The current layout has a directory for each category, and the legacy
//! layout a section of `data.yml`.

use std::collections::HashMap;
use std::path::Path;

use nodetype::{Diagnostic, Severity};

use super::SETTINGS_FILE;
use super::stored::{self, RawNode};
use crate::files;
use crate::jinja::JinjaFile;
use crate::report::Report;
use crate::select::Job;
use crate::template::{self, Definition};
use crate::yaml::Yaml;

/// Where `coa install` puts each package, under its alias.
const PACKAGE_CACHE: &str = ".coa/cache/packages";

#[derive(Debug, Default)]
pub struct Layout {
    pub packages: Vec<Package>,
    pub types: Vec<Definition>,
    /// The packages' variables, and then the workspace's macros, which may override them.
    pub macros: Vec<JinjaFile>,
    pub jobs: Vec<Job>,
    pub subgraphs: HashMap<String, Vec<String>>,
    pub inline_nodes: Vec<RawNode>,
    /// An invalid file here affects only the nodes and commands that use it.
    pub warnings: Vec<Diagnostic>,
}

/// An installed package.
#[derive(Debug, Default)]
pub struct Package {
    pub alias: String,
    /// The last part of its id, such as `base-node-types`.
    pub name: String,
    /// Its types and macros, if they are cached.
    pub types: Vec<Definition>,
    /// Its `packageVariables`.
    pub variables: Option<JinjaFile>,
    macros: JinjaFile,
}

/// Reads a category of definitions from both layouts.
pub struct Sections<'s, 'a> {
    pub root: &'s Path,
    pub data: &'s Yaml<'a>,
    pub line_errors: &'s mut Vec<Diagnostic>,
}

impl Sections<'_, '_> {
    /// Reads each member of `section` in `data.yml`, and each file in the directory of that name.
    pub fn each(&mut self, section: &str, mut read: impl FnMut(&Yaml<'_>, &mut Report)) {
        let mut report = Report::new(Path::new(SETTINGS_FILE));
        members(self.data.get(section)).for_each(|(_, member)| read(member, &mut report));
        self.line_errors.extend(report.finish(None));
        for path in files::list(self.root, section, files::YAML, self.line_errors) {
            let mut report = Report::new(path);
            report.document(self.root, &mut read);
            self.line_errors.extend(report.finish(None));
        }
    }
}

/// Returns the members of a map or a list, each with its key if it has one.
pub fn members<'y, 'a>(collection: &'y Yaml<'a>) -> impl Iterator<Item = (&'y str, &'y Yaml<'a>)> {
    let keyed = collection.entries().iter().map(|entry| (&*entry.key, &entry.value));
    keyed.chain(collection.items().iter().map(|item| ("", item)))
}

impl Layout {
    pub fn read(root: &Path) -> Self {
        let (mut layout, mut line_errors) = (Self::default(), Vec::new());
        let mut report = Report::new(Path::new(SETTINGS_FILE));
        report.document(root, |data, report| {
            layout
                .types
                .extend(members(data.get("stepTypes")).map(|(key, kind)| Definition::inline(key, kind, report)));
            layout.inline_nodes = stored::read_steps(data, &report.file_position(1));
            let mut sections = Sections { root, data, line_errors: &mut line_errors };
            sections.each("packages", |package, report| layout.add_package(package, report));
            sections
                .each("macros", |file, report| layout.macros.extend(JinjaFile::of(file.get("macroString"), report)));
            sections.each("jobs", |job, report| layout.add_job(job, report));
            sections.each("subgraphs", |subgraph, _| layout.add_subgraph(subgraph));
        });
        line_errors.extend(report.finish(None));
        layout.types.extend(Definition::read_all(root, template::DIRECTORY, &mut line_errors));
        layout.packages.iter_mut().for_each(|package| package.read_cache(root, &mut line_errors));
        layout.warnings = line_errors
            .into_iter()
            .map(|line_error| Diagnostic { severity: Severity::Warning, ..line_error })
            .collect();
        layout
    }

    /// Returns the templates of every type, whether local or cached.
    pub fn templates(&self) -> impl Iterator<Item = JinjaFile> {
        let cached = self.packages.iter().flat_map(|package| &package.types);
        self.types.iter().chain(cached).flat_map(Definition::templates).cloned()
    }

    /// Returns each package's macros under its alias, for `{% import "alias" %}`.
    pub fn package_macros(&self) -> Vec<(String, JinjaFile)> {
        self.packages.iter().map(|package| (package.alias.clone(), package.macros.clone())).collect()
    }

    fn add_package(&mut self, package: &Yaml<'_>, report: &Report) {
        let variables = JinjaFile::of(package.get("config").get("packageVariables"), report);
        self.macros.extend(variables.clone());
        let id = [package.get("packageID").text(), package.get("id").text()].into_iter().find(|id| !id.is_empty());
        let name = id.and_then(|id| id.rsplit('/').next()).unwrap_or_default().to_owned();
        self.packages.push(Package {
            alias: package.get("name").text().to_owned(),
            name,
            variables,
            ..Package::default()
        });
    }

    fn add_job(&mut self, stored: &Yaml<'_>, report: &mut Report) {
        let selector = |key| Some(stored.get(key).text().trim()).filter(|text| !text.is_empty()).map(str::to_owned);
        let select = Vec::from_iter(selector("includeSelector"));
        // Without a selector Coalesce includes nothing, so there is nothing to exclude from.
        let exclude = Vec::from_iter(selector("excludeSelector").filter(|_| !select.is_empty()));
        let job = Job { name: stored.get("name").text().to_owned(), select, exclude, tolerant: true };
        report.take(stored.get("includeSelector").line, job.validate());
        self.jobs.push(job);
    }

    fn add_subgraph(&mut self, subgraph: &Yaml<'_>) {
        for step in subgraph.get("steps").items() {
            self.subgraphs.entry(step.text().to_owned()).or_default().push(subgraph.get("name").text().to_owned());
        }
    }
}

impl Package {
    fn read_cache(&mut self, root: &Path, line_errors: &mut Vec<Diagnostic>) {
        // The alias is arbitrary text, and must not resolve to a path outside the cache.
        if Path::new(&self.alias).file_name().is_none_or(|name| *name != *self.alias) {
            return;
        }
        let cache = format!("{PACKAGE_CACHE}/{}", self.alias);
        self.types = Definition::read_all(root, &format!("{cache}/nodeTypes"), line_errors);
        let mut sections = Sections { root, data: Yaml::absent(), line_errors };
        sections.each(&format!("{cache}/macros"), |file, report| {
            if self.macros.text.is_empty() {
                self.macros.file_position = report.file_position(file.get("macroString").line);
            }
            self.macros.text.extend([file.get("macroString").text(), "\n"]);
        });
    }
}
