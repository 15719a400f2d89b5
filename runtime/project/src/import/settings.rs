//! The new project's `nodetype.yml`.

use nodetype::{Extensions, Graph, NodeKey, Problem, Registry};
use serde_json::{Map, Value, json};

use super::{Checked, Note, get_first_problem};
use crate::coalesce::Settings;
use crate::names::Names;
use crate::project_config::ProjectConfig;
use crate::select::Selection;

/// Returns all settings except the jobs. Project and environment names are kept, which preserves deployed state.
pub(super) fn build_settings(
    project_config: &ProjectConfig,
    names: &Names,
    notes: &mut Vec<Note>,
) -> Result<Value, Problem> {
    let Settings { environments, parameters, .. } =
        Settings::read(&project_config.root, &mut Vec::new()).map_err(|line_errors| get_first_problem(&line_errors))?;
    let locations = &names.locations.names;
    let mut settings = json!({"name": project_config.name, "locations": locations});
    if !parameters.is_empty() {
        settings["parameters"] = parameters.into();
        let problem = Problem::new("the parameters of workspace.yml, which is not in git, are now in nodetype.yml");
        notes.push(Note { node: None, problem: problem.help("take out any secret before you commit it") });
    }
    if environments.len() > 1 {
        let problem = Problem::new("each environment names a Snowflake connection of its own name");
        notes.push(Note { node: None, problem: problem.help("add those to connections.toml, or name yours") });
    }
    for (index, environment) in environments.iter().enumerate() {
        let mut entry = match index {
            0 => json!({"duckdb": format!("{}.duckdb", project_config.name)}),
            _ => json!({"snowflake": environment.name}),
        };
        for (location, schema) in locations.iter().filter_map(|name| environment.mappings.get_key_value(name)) {
            let database = schema.database.iter().map(|database| ("database", json!(database)));
            entry["locations"][&*location.to_written()] = database.chain([("schema", json!(schema.name))]).collect();
        }
        settings["environments"][&environment.name] = entry;
    }
    Ok(settings)
}

/// Adds each family's non-default settings.
pub(super) fn add_families(settings: &mut Value, registry: &Registry, extensions: &Extensions) {
    for family in registry.families() {
        let Some(Value::Object(written)) = family.to_json(extensions) else { continue };
        for (key, value) in written.into_iter().filter(|(key, value)| family.field.default[key] != *value) {
            settings["settings"][family.field.name][key] = value;
        }
    }
}

/// Adds the jobs. A job keeps its selectors if they match the same nodes, and otherwise lists its nodes.
pub(super) fn add_jobs(settings: &mut Value, before: &Checked, after: &Checked, notes: &mut Vec<Note>) {
    let mut jobs = Map::new();
    for job in &before.project_index.jobs {
        let mut note = |problem| notes.push(Note { node: None, problem });
        let requested = match select_keys(before, &Selection { job: Some(job.name.clone()), ..Selection::default() }) {
            Ok(requested) => requested,
            Err(problem) => {
                note(Problem::new(problem.message).help("the job was omitted"));
                continue;
            }
        };
        let own = Selection { select: job.select.clone(), exclude: job.exclude.clone(), ..Selection::default() };
        let written = match select_keys(after, &own) {
            Ok(same) if same == requested && own.exclude.is_empty() => own.select.join(" ").into(),
            Ok(same) if same == requested => json!({"select": own.select, "exclude": own.exclude}),
            _ => {
                let problem = Problem::new(format!(
                    "the job `{}` now lists its nodes, as its selector would not match the same nodes",
                    job.name
                ));
                note(problem.help("write a new selector, so that it finds new nodes too"));
                requested.iter().map(|key| format_selector(key)).collect()
            }
        };
        jobs.insert(job.name.clone(), written);
    }
    if !jobs.is_empty() {
        settings["jobs"] = jobs.into();
    }
}

fn select_keys<'c>(project: &'c Checked, selection: &Selection) -> Result<Vec<&'c NodeKey>, Problem> {
    let graph: &Graph = &project.graph;
    let chosen = project.project_index.select_nodes(graph, selection)?;
    let mut keys: Vec<_> =
        graph.nodes().iter().zip(chosen).filter(|(_, is_in)| *is_in).map(|(node, _)| &node.key).collect();
    keys.sort_unstable();
    Ok(keys)
}

fn format_selector(key: &NodeKey) -> String {
    let text = key.to_string();
    let is_plain = text.chars().all(|next| next.is_alphanumeric() || matches!(next, '_' | '.'));
    if is_plain { text } else { format!("\"{text}\"") }
}
