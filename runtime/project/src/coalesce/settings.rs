//! A workspace's locations and environments.

use std::collections::HashMap;
use std::path::Path;

use nodetype::{Diagnostic, Name, Problem, SchemaName};

use super::layout::{Sections, members};
use crate::names::Locations;
use crate::parameters::{self, Parameters};
use crate::project_config::{Format, Overrides, ProjectConfig, WarehouseConfig, default_name, default_target, named};
use crate::report::Report;
use crate::yaml::Yaml;

/// The file that marks a workspace.
pub const SETTINGS_FILE: &str = "data.yml";

/// A developer's own mappings and parameters, which are not in git.
const LOCAL_FILE: &str = "workspace.yml";

/// The default environment.
const LOCAL_ENVIRONMENT: &str = "workspace";

/// One environment's schemas.
#[derive(Clone, Debug, Default)]
pub struct Environment {
    pub id: String,
    pub name: String,
    pub mappings: HashMap<Name, SchemaName>,
}

/// A workspace's settings, which are read before its nodes.
#[derive(Debug, Default)]
pub struct Settings {
    pub locations: Vec<Name>,
    /// The local environment comes first, whether or not it has a file.
    pub environments: Vec<Environment>,
    pub parameters: Parameters,
}

pub fn open(root: &Path, overrides: &Overrides) -> Result<ProjectConfig, Vec<Diagnostic>> {
    let mut report = Report::new(Path::new(SETTINGS_FILE));
    let mut side_errors = Vec::new();
    let settings = Settings::read(root, &mut side_errors)?;
    let requested = overrides.environment.as_deref().unwrap_or(LOCAL_ENVIRONMENT);
    let by_name = named("environment", requested, &settings.environments, |known| &known.name);
    let by_id = |problem| settings.environments.iter().find(|known| known.id == requested).ok_or(problem);
    let Some(chosen) = report.take(1, by_name.or_else(by_id)) else {
        return Err([side_errors, report.finish(None)].concat());
    };
    let is_local = chosen.name == LOCAL_ENVIRONMENT;
    if is_local && chosen.mappings.is_empty() && matches!(overrides.target, Some(WarehouseConfig::Snowflake(_))) {
        let problem = Problem::new("nothing maps the workspace's locations to Snowflake schemas");
        report.error(1, problem.help(format!("name an environment with `--env`, or write a {LOCAL_FILE}")));
        return Err(report.finish(None));
    }
    let name = default_name(root);
    Ok(ProjectConfig {
        root: root.to_owned(),
        environment: chosen.name.clone(),
        target: default_target(root, &name),
        name,
        is_mapped: !is_local || !chosen.mappings.is_empty(),
        locations: Locations { mappings: chosen.mappings.clone(), names: settings.locations, ..Locations::default() },
        is_protected: false,
        state_schema: None,
        parameters: settings.parameters,
        secrets: overrides.secrets.clone(),
        undeclared_parameters: None,
        format: Format::Coalesce,
    })
}

impl Settings {
    /// Fails only for files that every command needs. Errors in other settings files are added to `side_errors`.
    pub fn read(root: &Path, side_errors: &mut Vec<Diagnostic>) -> Result<Self, Vec<Diagnostic>> {
        let local = Environment { name: LOCAL_ENVIRONMENT.to_owned(), ..Environment::default() };
        let mut settings = Self { environments: vec![local], ..Self::default() };
        let mut report = Report::new(Path::new(SETTINGS_FILE));
        report.document(root, |data, report| {
            let platform = data.get("platformKind");
            if !["", "snowflake"].contains(&platform.text().to_ascii_lowercase().as_str()) {
                let problem = Problem::new(format!("the workspace is for {}", platform.text()));
                report.error(platform.line, problem.help("only workspaces for Snowflake are supported"));
            }
            settings.add_locations(data);
            let mut sections = Sections { root, data, line_errors: side_errors };
            sections.each("environments", |environment, _| settings.add_environment(environment));
            settings.add_inline_mappings(data.get("locations"));
        });
        let mut line_errors = report.finish(None);
        if root.join("locations.yml").is_file() {
            let mut report = Report::new(Path::new("locations.yml"));
            report.document(root, |file, _| settings.add_locations(file));
            side_errors.extend(report.finish(None));
        }
        if root.join(LOCAL_FILE).is_file() {
            let mut report = Report::new(Path::new(LOCAL_FILE));
            report.document(root, |file, _| {
                settings.environments[0].mappings = read_mappings(file.get("locations"));
                parameters::overlay(&mut settings.parameters, file.get("parameters").to_json());
            });
            line_errors.extend(report.finish(None));
        }
        if line_errors.is_empty() { Ok(settings) } else { Err(line_errors) }
    }

    fn add_locations(&mut self, file: &Yaml<'_>) {
        let listed = file.get("locations").items().iter().map(Yaml::text);
        let keyed = file.get("locations").entries().iter().map(|entry| &*entry.key);
        for name in [file.get("defaultStorageMapping").text()].into_iter().chain(listed).chain(keyed) {
            if !name.is_empty() && !self.locations.iter().any(|known| known.as_str() == name) {
                self.locations.push(Name::exact(name));
            }
        }
    }

    fn add_environment(&mut self, environment: &Yaml<'_>) {
        let (id, name) = (environment.get("id").text().to_owned(), environment.get("name").text().to_owned());
        self.environments.push(Environment {
            id,
            name,
            mappings: read_mappings(environment.get("mappingDefinitions")),
        });
    }

    /// Adds the legacy layout's mappings, which are keyed by environment id and often lack the environment's name.
    fn add_inline_mappings(&mut self, locations: &Yaml<'_>) {
        for location in locations.entries() {
            for (id, mapping) in members(location.value.get("mappingDefinitions")) {
                if !self.environments.iter().any(|known| known.id == id) {
                    self.environments.push(Environment { id: id.into(), name: id.into(), ..Environment::default() });
                }
                for environment in self.environments.iter_mut().filter(|known| known.id == id) {
                    environment
                        .mappings
                        .extend(read_schema(mapping).map(|schema| (Name::exact(&location.key), schema)));
                }
            }
        }
    }
}

fn read_mappings(map: &Yaml<'_>) -> HashMap<Name, SchemaName> {
    map.entries().iter().filter_map(|entry| Some((Name::exact(&entry.key), read_schema(&entry.value)?))).collect()
}

fn read_schema(mapping: &Yaml<'_>) -> Option<SchemaName> {
    let part = |key| Some(mapping.get(key).text()).filter(|text| !text.trim().is_empty()).map(Name::exact);
    Some(SchemaName { database: part("database"), name: part("schema")? })
}
