//! The project file.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use nodetype::{Diagnostic, Name, Problem, SchemaName};

use super::defaults::{self, DirectoryDefaults};
use crate::families::Written;
use crate::names::{Locations, Reference};
use crate::parameters::{self, Parameters};
use crate::project_config::{Format, Overrides, ProjectConfig, WarehouseConfig, default_name, default_target, named};
use crate::report::Report;
use crate::secrets::Secrets;
use crate::select::Job;
use crate::variables;
use crate::yaml::{Entry, Yaml, YamlKind};

/// The names of the project file, the default one first.
pub const SETTINGS_FILES: [&str; 2] = ["nodetype.yml", "nodetype.yaml"];

const DEFAULT_LOCATION: &str = "MAIN";
const DEFAULT_ENVIRONMENT: &str = "dev";

/// The settings specific to a native project.
#[derive(Debug)]
pub struct Settings {
    pub(super) file: Arc<Path>,
    pub(super) jobs: Vec<Job>,
    pub(super) families: Vec<Written>,
    pub(super) defaults: Vec<DirectoryDefaults>,
}

#[derive(Default)]
struct Environment {
    /// Includes the values of the variables that determine the schemas, as each combination has separate state.
    name: String,
    schema_prefix: String,
    is_protected: bool,
    target: Option<WarehouseConfig>,
    mappings: HashMap<Name, SchemaName>,
    state_schema: Option<SchemaName>,
    parameters: serde_json::Value,
}

pub fn open(root: &Path, file: &Path, overrides: &Overrides) -> Result<ProjectConfig, Vec<Diagnostic>> {
    let mut report = Report::new(file);
    match report.document(root, |settings, report| read(root, settings, overrides, report)).flatten() {
        Some(project_config) if !report.has_errors() => Ok(project_config),
        _ => Err(report.finish(None)),
    }
}

fn read(root: &Path, settings: &Yaml<'_>, overrides: &Overrides, report: &mut Report) -> Option<ProjectConfig> {
    let [name, locations, shared, environments, jobs, family_settings, directory_defaults] = report.keys(
        settings,
        "the project",
        ["name", "locations", "parameters", "environments", "jobs", "settings", "defaults"],
    );
    let name = report.text(name, "`name`").map_or_else(|| default_name(root), |name| name.trim().to_owned());
    let locations = read_locations(locations, report);
    let jobs = report.entries(jobs, "`jobs`").iter().map(|job| read_job(job, report)).collect();
    let family_settings = report.entries(family_settings, "`settings`").iter();
    let family_settings = family_settings.map(|entry| read_family(entry, report)).collect();
    let mut parameters = Parameters::new();
    let shared = variables::expand_parameters(shared, &overrides.secrets, report);
    parameters::overlay(&mut parameters, read_parameters(&shared, report));
    let defaults = defaults::read(root, directory_defaults, report);

    let unlisted = [Entry { key: DEFAULT_ENVIRONMENT.into(), line: 1, value: Yaml::absent().clone() }];
    let listed = report.entries(environments, "`environments`");
    let all = if listed.is_empty() { &unlisted } else { listed };
    let entry = match &overrides.environment {
        Some(requested) => named("environment", requested, all, |known| &known.key),
        None => Ok(all.first()?),
    };
    // Other environments are only validated, as their variables need not be set.
    for other in listed.iter().filter(|other| !entry.as_ref().is_ok_and(|entry| entry.key == other.key)) {
        read_environment(root, other, &locations, report);
    }
    let entry = report.take(environments.line, entry)?;
    let chosen = match listed.is_empty() {
        true => Environment { name: DEFAULT_ENVIRONMENT.to_owned(), ..Environment::default() },
        false => resolve_environment(root, entry, &locations, &overrides.secrets, report),
    };
    parameters::overlay(&mut parameters, chosen.parameters.clone());
    Some(ProjectConfig {
        root: root.to_owned(),
        environment: chosen.name.clone(),
        target: chosen.target.clone().unwrap_or_else(|| default_target(root, &name)),
        name,
        locations: Locations { mappings: chosen.mappings.clone(), prefix: chosen.schema_prefix, ..locations },
        is_protected: chosen.is_protected,
        is_mapped: false,
        state_schema: chosen.state_schema.clone(),
        parameters,
        secrets: overrides.secrets.clone(),
        undeclared_parameters: None,
        format: Format::Native(Settings {
            file: report.file_position(1).file,
            jobs,
            families: family_settings,
            defaults,
        }),
    })
}

fn read_locations(list: &Yaml<'_>, report: &mut Report) -> Locations {
    let mut locations = Locations::default();
    for item in report.items(list, "`locations`") {
        match report.name(item, "a location") {
            Some(name) if name.as_str().contains(',') && list.items().is_empty() => {
                let problem = Problem::new("`locations` must be a list");
                report.error(item.line, problem.help(format!("write `[{name}]`")));
            }
            Some(name) if locations.names.iter().any(|known| known.matches(&name)) => {
                let problem = Problem::new(format!("the location `{name}` is listed twice"));
                report.error(item.line, problem.help("remove one"));
            }
            name => locations.names.extend(name),
        }
    }
    if locations.names.is_empty() {
        locations.names.push(Name::exact(DEFAULT_LOCATION));
    }
    locations
}

fn read_family(Entry { key, line, value }: &Entry<'_>, report: &Report) -> Written {
    Written { family: key.to_string(), value: value.to_json(), file_position: report.file_position(*line) }
}

fn read_parameters(map: &Yaml<'_>, report: &mut Report) -> serde_json::Value {
    report.entries(map, "`parameters`");
    map.to_json()
}

fn resolve_environment(
    root: &Path,
    entry: &Entry<'_>,
    locations: &Locations,
    secrets: &Secrets,
    report: &mut Report,
) -> Environment {
    let (mut expanded, mut schema_variables) = (Vec::new(), variables::Read::new());
    for Entry { key, line, value } in report.entries(&entry.value, "an environment") {
        let (value, read) = match key.eq_ignore_ascii_case("parameters") {
            true => (variables::expand_parameters(value, secrets, report), variables::Read::new()),
            false => variables::expand(value, report),
        };
        if ["locations", "schema_prefix"].iter().any(|schema_key| schema_key.eq_ignore_ascii_case(key)) {
            schema_variables.extend(read);
        }
        expanded.push(Entry { key: key.clone(), line: *line, value });
    }
    let value = Yaml { line: entry.value.line, kind: YamlKind::Map(expanded) };
    let mut environment = read_environment(root, &Entry { value, ..entry.clone() }, locations, report);
    if !schema_variables.is_empty() {
        let values: Vec<String> =
            schema_variables.iter().map(|(name, value)| format!("{name}={}", value.to_uppercase())).collect();
        environment.name = format!("{} ({})", environment.name, values.join(", "));
    }
    environment
}

fn read_environment(root: &Path, entry: &Entry<'_>, locations: &Locations, report: &mut Report) -> Environment {
    let keys = ["duckdb", "snowflake", "locations", "state_schema", "parameters", "schema_prefix", "protected"];
    let [duckdb, snowflake, mapped, state_schema, parameters, schema_prefix, protected] =
        report.keys(&entry.value, "an environment", keys);
    let file = report.text(duckdb, "`duckdb`").map(|file| WarehouseConfig::DuckDb(root.join(file.trim())));
    let connection =
        report.text(snowflake, "`snowflake`").map(|name| WarehouseConfig::Snowflake(name.trim().to_owned()));
    if file.is_some() == connection.is_some() {
        let problem = Problem::new(format!("the environment `{}` must name one warehouse", entry.key));
        report.error(entry.line, problem.help("give it either `duckdb: FILE` or `snowflake: CONNECTION`"));
    }
    let mut mappings = HashMap::new();
    for Entry { key, line, value } in report.entries(mapped, "an environment's `locations`") {
        if let Some(location) = report.take(*line, locations.find(&Name::parse(key))) {
            mappings.insert(location.clone(), read_schema(value, location, report));
        }
    }
    let default_state_schema = Name::exact(crate::project_config::STATE_SCHEMA);
    Environment {
        name: entry.key.to_string(),
        schema_prefix: report.text(schema_prefix, "`schema_prefix`").unwrap_or_default().trim().to_uppercase(),
        is_protected: report.toggle(protected, "`protected`").unwrap_or_default(),
        target: file.or(connection),
        mappings,
        state_schema: (!state_schema.is_null()).then(|| read_schema(state_schema, &default_state_schema, report)),
        parameters: read_parameters(parameters, report),
    }
}

/// Reads `SCHEMA`, `DATABASE.SCHEMA`, or a map with either part.
fn read_schema(value: &Yaml<'_>, default_schema: &Name, report: &mut Report) -> SchemaName {
    if !value.text().is_empty() {
        let Reference { location: database, name } = Reference::of(value.text());
        return SchemaName { database, name };
    }
    let [database, schema] = report.keys(value, "a mapping", ["database", "schema"]);
    let name = report.name(schema, "`schema`").unwrap_or_else(|| default_schema.clone());
    SchemaName { database: report.name(database, "`database`"), name }
}

/// Reads a job: one selector, a list of selectors, or a map of `select` and `exclude`.
fn read_job(Entry { key, line, value }: &Entry<'_>, report: &mut Report) -> Job {
    let [select, exclude] = match value.entries() {
        [] => [value, Yaml::absent()],
        _ => report.keys(value, "a job", ["select", "exclude"]),
    };
    let mut selectors = |list: &Yaml<'_>| -> Vec<String> {
        report.items(list, "a job").filter_map(|item| Some(report.text(item, "a selector")?.to_owned())).collect()
    };
    let (select, exclude) = (selectors(select), selectors(exclude));
    let job = Job { name: key.to_string(), select, exclude, tolerant: false };
    report.take(*line, job.validate());
    job
}
