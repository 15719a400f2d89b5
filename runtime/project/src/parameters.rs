//! The values of `{{ parameters.x }}`.

use serde_json::{Map, Value};

use crate::secrets::Secrets;
use crate::yaml::{self, Yaml, YamlKind};

/// Parameters by name. A value may be a list or a map.
pub type Parameters = Map<String, Value>;

/// Merges the map `over` into `parameters` recursively, so an environment need only specify what differs.
pub fn overlay(parameters: &mut Parameters, over: Value) {
    let Value::Object(over) = over else { return };
    for (name, value) in over {
        match parameters.get_mut(&name) {
            Some(Value::Object(nested)) if value.is_object() => overlay(nested, value),
            _ => _ = parameters.insert(name, value),
        }
    }
}

/// Applies `--param NAME=VALUE`. Dots in `name` address nested maps. The value is registered in `secrets`.
pub fn set(parameters: &mut Parameters, name: &str, written: &str, secrets: &Secrets) {
    let nest = |value, key: &str| Value::from_iter([(key.trim(), value)]);
    let mut nested = name.rsplit('.').fold(parse_value(written), nest);
    visit_scalars(&mut nested, "", &mut |scalar, template| _ = secrets.insert(&to_text(scalar), template));
    overlay(parameters, nested);
}

/// Calls `visit` with each scalar in `value` and the template that prints it. `path` is empty for the top-level map.
pub fn visit_scalars(value: &mut Value, path: &str, visit: &mut impl FnMut(&mut Value, &str)) {
    match value {
        Value::Object(map) => {
            map.iter_mut().for_each(|(key, entry)| visit_scalars(entry, &format!("{path}.{key}"), visit));
        }
        Value::Array(items) => {
            items.iter_mut().zip(0..).for_each(|(item, index)| visit_scalars(item, &format!("{path}[{index}]"), visit));
        }
        scalar => visit(scalar, &format!("{{{{ parameters{path} }}}}")),
    }
}

/// Returns `scalar` as text, without quotes.
pub fn to_text(scalar: &Value) -> String {
    scalar.as_str().map_or_else(|| scalar.to_string(), str::to_owned)
}

/// Parses `written` as a number, a Boolean, or a flow-style list or map. Other text is kept verbatim, with its quotes.
fn parse_value(written: &str) -> Value {
    let structured = written.starts_with(['[', '{']).then(|| yaml::documents(written).ok()).flatten();
    match structured.as_deref() {
        Some([value]) => value.to_json(),
        _ => match (Yaml { line: 1, kind: YamlKind::Plain(written.into()) }).to_json() {
            Value::Null => Value::from(written),
            scalar => scalar,
        },
    }
}
