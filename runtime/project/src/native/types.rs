//! The node types that a project defines with templates, under `nodeTypes/`.

use std::path::Path;

use nodetype::{Diagnostic, Problem, Registry, Severity};

use crate::jinja::JinjaFile;
use crate::template::{self, Definition, LateJinja, TemplateType};

/// Returns the registry with the project's own types, and their templates.
pub(super) fn read(
    root: &Path,
    registry: &Registry,
    macros: &[JinjaFile],
    jinja: &LateJinja,
    diagnostics: &mut Vec<Diagnostic>,
) -> (Registry, Vec<JinjaFile>) {
    let (mut registry, mut templates) = (registry.clone(), Vec::new());
    for definition in Definition::read_all(root, template::DIRECTORY, diagnostics) {
        let name = definition.type_name();
        let problem = if registry.find(&name).is_ok() {
            Problem::new(format!("there is a node type `{name}` already")).help("give this one another `name`")
        } else if definition.templates().next().is_none() {
            let problem = Problem::new(format!("the type `{name}` has no template"));
            problem.help(format!("put a {} and a {} beside it", template::CREATE_FILE, template::RUN_FILE))
        } else {
            templates.extend(definition.templates().cloned());
            let package = Some(&*definition.package).filter(|alias| !alias.is_empty());
            registry = registry.with_kind(TemplateType::new(&definition, package, macros, jinja).kind(name));
            continue;
        };
        diagnostics.push(Diagnostic {
            severity: Severity::Error,
            file_position: definition.file_position,
            node: None,
            problem,
        });
    }
    (registry, templates)
}
