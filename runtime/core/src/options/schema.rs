//! Reading an option's JSON Schema.

use serde_json::Value;

/// Returns the subschemas under `anyOf`, `oneOf` and `allOf`.
pub fn list_alternatives(schema: &Value) -> impl Iterator<Item = &Value> {
    ["anyOf", "oneOf", "allOf"].into_iter().filter_map(|key| schema[key].as_array()).flatten()
}

/// Returns the schema of one entry of a map.
pub fn get_entry<'s>(schema: &'s Value, key: &str) -> &'s Value {
    schema["properties"].get(key).unwrap_or(&schema["additionalProperties"])
}

/// Normalizes the choice `written` to its type's spelling, so that `Hard Delete` becomes `hard_delete`.
pub fn normalize_choice(written: &str) -> String {
    written.trim().to_lowercase().replace([' ', '-', '/'], "_")
}

pub(super) fn has_list_for_map(schema: &Value, value: &Value) -> bool {
    match value {
        Value::Array(items) => {
            schema["properties"].is_object() || items.iter().any(|item| has_list_for_map(&schema["items"], item))
        }
        Value::Object(entries) => entries.iter().any(|(key, value)| has_list_for_map(get_entry(schema, key), value)),
        _ => false,
    }
}

pub(super) fn choices(schema: &Value) -> Vec<&str> {
    let own = schema["enum"].as_array().into_iter().flatten().chain([&schema["const"]]).filter_map(Value::as_str);
    own.chain(list_alternatives(schema).flat_map(choices)).collect()
}

/// Pairs each part of a value with every part of the schema that may describe it.
pub(super) fn walk(schema: &Value, value: &mut Value, visit: &mut dyn FnMut(&Value, &mut Value)) {
    if !schema.is_object() {
        return;
    }
    for alternative in list_alternatives(schema) {
        walk(alternative, value, visit);
    }
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| walk(&schema["items"], item, visit)),
        Value::Object(entries) => {
            for (key, value) in entries {
                walk(get_entry(schema, key), value, visit);
            }
        }
        scalar => visit(schema, scalar),
    }
}
