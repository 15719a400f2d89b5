//! The files of a template type.

use std::path::Path;

use nodetype::{Diagnostic, FilePosition};

use crate::files;
use crate::jinja::JinjaFile;
use crate::report::Report;
use crate::yaml::Yaml;

pub const DIRECTORY: &str = "nodeTypes";
pub const DEFINITION_FILE: &str = "definition.yml";
pub const CREATE_FILE: &str = "create.sql.j2";
pub const RUN_FILE: &str = "run.sql.j2";

/// A type's directory under `nodeTypes/`, or its entry in a legacy `data.yml`.
#[derive(Clone, Debug, Default)]
pub struct Definition {
    /// The directory name or the entry's key, which ends in the id.
    key: String,
    id: String,
    pub name: String,
    pub file_position: FilePosition,
    /// The YAML that lists its options. It is often not valid, and so is parsed only if the type is used.
    pub options: String,
    /// In a native project, the package whose macros its templates can call.
    pub package: String,
    pub create: Option<JinjaFile>,
    pub run: Option<JinjaFile>,
}

impl Definition {
    /// Reads each type definition under `directory`.
    pub fn read_all(root: &Path, directory: &str, line_errors: &mut Vec<Diagnostic>) -> Vec<Self> {
        let paths = files::list(root, directory, files::YAML, line_errors);
        let definitions = paths.iter().filter(|path| path.ends_with(DEFINITION_FILE));
        definitions.map(|path| Self::read(root, path, line_errors)).collect()
    }

    fn read(root: &Path, path: &Path, line_errors: &mut Vec<Diagnostic>) -> Self {
        let key = path.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy();
        let mut report = Report::new(path);
        let read = report.document(root, |definition, report| Self::inline(&key, definition, report));
        let mut definition = read.unwrap_or_else(|| Self::inline(&key, Yaml::absent(), &report));
        line_errors.extend(report.finish(None));
        for (template, name) in [(&mut definition.create, CREATE_FILE), (&mut definition.run, RUN_FILE)] {
            let path = path.with_file_name(name);
            if root.join(&path).exists() {
                *template = JinjaFile::read(root, path, line_errors);
            }
        }
        definition
    }

    /// Reads a type from the map `definition`.
    pub fn inline(key: &str, definition: &Yaml<'_>, report: &Report) -> Self {
        let metadata = definition.get("metadata");
        let template = |name| JinjaFile::of(metadata.get("templates").get(name).get("templateString"), report);
        let name = Some(definition.get("name").text()).filter(|name| !name.is_empty());
        Self {
            key: key.to_owned(),
            id: definition.get("id").text().to_owned(),
            name: name.unwrap_or(key).to_owned(),
            file_position: report.file_position(definition.get("name").line),
            options: metadata.get("nodeMetadataSpec").text().to_owned(),
            package: definition.get("package").text().to_owned(),
            create: template("create"),
            run: template("run"),
        }
    }

    pub fn templates(&self) -> impl Iterator<Item = &JinjaFile> {
        self.create.iter().chain(&self.run)
    }

    /// Returns the name that users write after `type:`, such as `date-table`.
    pub fn type_name(&self) -> String {
        let words = self.name.split(|next: char| !next.is_alphanumeric()).filter(|word| !word.is_empty());
        words.collect::<Vec<_>>().join("-").to_lowercase()
    }

    /// Returns `true` if nodes reference the type by `id`. Falls back to `key` if the file specifies no id.
    pub fn has_id(&self, id: &str) -> bool {
        match self.id.as_str() {
            "" => self.key.strip_suffix(id).is_some_and(|rest| rest.is_empty() || rest.ends_with('-')),
            // A package's cached definition has the id `alias:::id`.
            own => own.rsplit(":::").next() == Some(id),
        }
    }
}
