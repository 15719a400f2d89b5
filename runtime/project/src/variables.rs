//! `{{ env_var('NAME') }}`: the process's environment variables, in the project file and in SQL.

use std::collections::BTreeMap;
use std::sync::Arc;

use minijinja::{Environment, Error, ErrorKind, UndefinedBehavior};
use nodetype::Problem;
use parking_lot::Mutex;

use crate::jinja::has_jinja;
use crate::parameters;
use crate::report::Report;
use crate::secrets::{Placeholder, Secrets};
use crate::yaml::{Yaml, YamlKind};

/// The instruction limit, sufficient for any expression that names a schema or a file.
const MAX_STEPS: u64 = 10_000;

/// The variables that were read, with their values.
pub type Read = BTreeMap<String, String>;

/// Returns the value of the variable `name`. An empty value counts as unset, as it is usually an error in a script.
fn get_value(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// Registers the value of the variable `name`, if it is set. A default is in the project's files, and is no secret.
pub fn register_secret(name: &str, secrets: &Secrets) -> Option<Placeholder> {
    secrets.insert(&get_value(name)?, &format!("{{{{ env_var({}) }}}}", serde_json::Value::from(name)))
}

/// Returns the value of the variable `name`, or else `default`.
pub fn env_var(name: &str, default: Option<String>) -> Result<String, Problem> {
    get_value(name).or(default).ok_or_else(|| {
        Problem::new(format!("the environment variable `{name}` is not set"))
            .help(format!("set it, or give a default: `env_var('{name}', '...')`"))
    })
}

/// Returns a copy of the project file's `value` with its Jinja rendered, and the variables that were read.
pub fn expand(value: &Yaml<'_>, report: &mut Report) -> (Yaml<'static>, Read) {
    let read = Arc::new(Mutex::new(Read::new()));
    let mut engine = Environment::new();
    engine.set_undefined_behavior(UndefinedBehavior::Strict);
    engine.set_fuel(Some(MAX_STEPS));
    let recorded = read.clone();
    engine.add_function("env_var", move |name: &str, default: Option<String>| {
        let value =
            env_var(name, default).map_err(|problem| Error::new(ErrorKind::InvalidOperation, problem.to_string()))?;
        recorded.lock().insert(name.to_owned(), value.clone());
        Ok(value)
    });
    let mut expanded = value.to_static();
    render(&mut expanded, &engine, report);
    (expanded, std::mem::take(&mut read.lock()))
}

/// Like [`expand`] for a `parameters` map. Registers each parameter that reads a set variable in `secrets`.
pub fn expand_parameters(map: &Yaml<'_>, secrets: &Secrets, report: &mut Report) -> Yaml<'static> {
    let (expanded, read) = expand(map, report);
    let set_names: Vec<&String> = read.keys().filter(|name| get_value(name).is_some()).collect();
    let mut written_texts = Vec::new();
    parameters::visit_scalars(&mut map.to_json(), "", &mut |scalar, _| written_texts.push(parameters::to_text(scalar)));
    let mut written_texts = written_texts.into_iter();
    parameters::visit_scalars(&mut expanded.to_json(), "", &mut |scalar, template| {
        let written = written_texts.next().unwrap_or_default();
        if has_jinja(&written) && set_names.iter().any(|name| written.contains(*name)) {
            secrets.insert(&parameters::to_text(scalar), template);
        }
    });
    set_names.into_iter().for_each(|name| _ = register_secret(name, secrets));
    expanded
}

fn render(value: &mut Yaml<'static>, engine: &Environment<'_>, report: &mut Report) {
    match &mut value.kind {
        YamlKind::List(items) => items.iter_mut().for_each(|item| render(item, engine, report)),
        YamlKind::Map(entries) => entries.iter_mut().for_each(|entry| render(&mut entry.value, engine, report)),
        YamlKind::Plain(text) | YamlKind::Quoted(text) if has_jinja(text) && text.contains("env_var") => {
            let explain =
                |error: Error| Problem::new(error.detail().map_or_else(|| error.kind().to_string(), str::to_owned));
            *text = report.take(value.line, engine.render_str(text, ()).map_err(explain)).unwrap_or_default().into();
        }
        YamlKind::Plain(_) | YamlKind::Quoted(_) => {}
    }
}
