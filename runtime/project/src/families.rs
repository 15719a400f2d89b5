//! The settings and macros of the registered families of node types.

use std::path::Path;

use nodetype::{Diagnostic, Extensions, FilePosition, Registry};

use crate::jinja::JinjaFile;
use crate::project_config::named;
use crate::report::Report;

/// One entry of the project file's `settings`.
#[derive(Debug)]
pub struct Written {
    pub family: String,
    pub value: serde_json::Value,
    pub file_position: FilePosition,
}

/// Reads each family's settings. A family with invalid settings gets none, so that no node runs on defaults instead.
pub fn read(written: &[Written], registry: &Registry, diagnostics: &mut Vec<Diagnostic>) -> Extensions {
    let (mut extensions, mut unwritten) = (Extensions::default(), registry.families().iter().collect::<Vec<_>>());
    for Written { family, value, file_position } in written {
        let found = named("group of settings", family, registry.families(), |known| known.field.name);
        let mut report = Report::new(file_position.file.clone());
        if let Some(family) = report.take(file_position.line, found) {
            report.take(file_position.line, family.read(value.clone(), &mut extensions));
            unwritten.retain(|other| other.field.name != family.field.name);
        } else {
            // The unknown name may be a typo for any family.
            unwritten.clear();
        }
        diagnostics.extend(report.finish(None));
    }
    for family in unwritten {
        _ = family.read(serde_json::Value::Null, &mut extensions);
    }
    extensions
}

/// Returns the families' macros, followed by the project's macros, which may shadow them.
pub fn with_macros(registry: &Registry, own: Vec<JinjaFile>) -> Vec<JinjaFile> {
    let file = |family: &nodetype::FamilyKind| JinjaFile {
        file_position: FilePosition { file: Path::new(&format!("<{}>", family.field.name)).into(), line: 1 },
        text: family.macros.to_owned(),
    };
    registry.families().iter().map(file).chain(own).collect()
}

/// Returns `true` for a file that [`with_macros`] added.
pub fn is_built_in(file: &JinjaFile) -> bool {
    file.file_position.file.to_string_lossy().starts_with('<')
}
