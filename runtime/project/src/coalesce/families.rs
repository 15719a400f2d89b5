//! The settings of each family of node types, which a workspace keeps in Jinja variables.

use std::collections::HashMap;

use nodetype::{Diagnostic, Extensions, Problem, Registry, Severity};

use super::layout::Layout;
use crate::jinja::{Dialect, Jinja, JinjaFile, Macros};
use crate::names::{Locations, Names};
use crate::parameters::Parameters;

/// A package that is installed twice can have two sets of variables.
#[derive(Debug)]
pub struct Families {
    /// The settings for the workspace's local types and its SQL.
    pub shared: Extensions,
    by_package: HashMap<String, Extensions>,
}

impl Families {
    pub fn read(layout: &mut Layout, parameters: &Parameters, registry: &Registry) -> Self {
        let mut warnings = Vec::new();
        let mut read = |own: Option<&JinjaFile>| {
            let mut extensions = Extensions::default();
            for family in registry.families() {
                let variable = family.coalesce_variable;
                let own = own.filter(|own| Macros::new(vec![(*own).clone()]).find_defining_file(variable).is_some());
                let macros = Macros::new(own.map_or_else(|| layout.macros.clone(), |own| vec![own.clone()]));
                let file_position =
                    macros.find_defining_file(variable).map(|file| file.file_position.clone()).unwrap_or_default();
                let value = evaluate(variable, macros, parameters);
                if let Err(problem) = value.and_then(|value| family.read_coalesce(&value, parameters, &mut extensions))
                {
                    warnings.push(Diagnostic { severity: Severity::Warning, file_position, node: None, problem });
                }
            }
            extensions
        };
        let configured = layout
            .packages
            .iter()
            .filter(|package| package.variables.as_ref().is_some_and(|file| !file.text.trim().is_empty()));
        let by_package = configured.map(|package| (package.alias.clone(), read(package.variables.as_ref()))).collect();
        let shared = read(None);
        warnings.sort_by(|left, right| left.file_position.cmp(&right.file_position));
        warnings.dedup();
        layout.warnings.append(&mut warnings);
        Self { shared, by_package }
    }

    /// Returns the workspace-wide settings: those of the first of `sql_types` whose package has its own.
    pub fn in_use<'t>(&self, mut sql_types: impl Iterator<Item = &'t str>) -> &Extensions {
        sql_types.find_map(|sql_type| self.of_package(sql_type)).unwrap_or(&self.shared)
    }

    fn of_package(&self, sql_type: &str) -> Option<&Extensions> {
        self.by_package.get(sql_type.split_once(":::")?.0)
    }

    /// Returns the settings for nodes of a `sqlType`.
    pub fn of(&self, sql_type: &str) -> &Extensions {
        self.of_package(sql_type).unwrap_or(&self.shared)
    }
}

/// Returns the variable's value; null if no macro file sets it.
fn evaluate(variable: &str, macros: Macros, parameters: &Parameters) -> Result<serde_json::Value, Problem> {
    let Some(home) = macros.find_defining_file(variable).cloned() else { return Ok(serde_json::Value::Null) };
    let unreadable = |cause: String| Problem::new(format!("`{variable}` cannot be read: {cause}"));
    if let Some(line_error) = Macros::new(vec![home]).errors().next() {
        return Err(unreadable(line_error.problem.message.clone()));
    }
    let jinja = Jinja::new(Dialect::Native, Names::new(Locations::default(), [].iter()), parameters, macros);
    let json = jinja.render(&format!("{{{{ {variable} | tojson }}}}"), &jinja.scope(None).into());
    serde_json::from_str(&json.map_err(|line_error| unreadable(line_error.problem.message))?)
        .map_err(|cause| unreadable(cause.to_string()))
}
