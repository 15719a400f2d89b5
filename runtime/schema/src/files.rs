//! The schemas of whole YAML files, for editors.
//!
//! `node.json` and `project.json` declare each file's keys in canonical form. This module adds the registry's types and
//! settings, and the lenient forms that the reader accepts everywhere.

use nodetype::{Kind, Registry};
use serde_json::{Value, json};

use crate::value::{
    allow_null, allow_types, is_choice, list_types, merge_schemas, normalize_schema, rewrite_schema, to_portable_schema,
};
use crate::{DRAFT, GENERATED, config};

/// Builds the self-contained JSON Schema of a node file, which validates `config` according to the node's `type`.
pub fn build_node_schema(registry: &Registry) -> Value {
    let mut schema = parse_base_schema(include_str!("node.json"));
    schema["properties"]["type"] = build_type_name_schema(registry);
    let configs =
        registry.kinds().iter().map(|kind| build_config_condition(kind, &mut schema["definitions"])).collect();
    schema["allOf"] = configs;
    schema
}

/// Builds the self-contained JSON Schema of `nodetype.yml`.
pub fn build_project_schema(registry: &Registry) -> Value {
    let mut schema = parse_base_schema(include_str!("project.json"));
    let families = registry.families().iter().map(|family| {
        let about = json!({ "description": family.field.description });
        (family.field.name, merge_schemas(about, allow_null(normalize_schema(family.field.schema.clone()))))
    });
    schema["properties"]["settings"]["properties"] = families.collect();
    schema["properties"]["settings"]["additionalProperties"] = false.into();
    schema["properties"]["defaults"]["additionalProperties"]["properties"]["type"] = build_type_name_schema(registry);
    schema
}

fn build_type_name_schema(registry: &Registry) -> Value {
    let choice = |kind: &Kind| json!({ "const": kind.name(), "description": kind.info().description });
    json!({ "description": "The node type.", "oneOf": registry.kinds().iter().map(choice).collect::<Value>() })
}

fn parse_base_schema(plain: &str) -> Value {
    let lenient = rewrite_schema(to_portable_schema(plain.parse().unwrap_or_default()), &allow_extension_keys);
    merge_schemas(json!({ "$schema": DRAFT, "$comment": GENERATED }), rewrite_schema(lenient, &allow_unquoted_scalars))
}

/// Builds the `config` condition for `kind`. Many types share options, so each is stored once in `definitions`.
fn build_config_condition(kind: &Kind, definitions: &mut Value) -> Value {
    let mut config = rewrite_schema(config::body(kind), &allow_unquoted_scalars);
    for (name, option) in config["properties"].as_object_mut().into_iter().flatten() {
        let stem = name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
        let mut keys = (1..).map(|number| format!("option.{stem}.{number}"));
        let key = keys.find(|key| definitions.get(key).is_none_or(|known| known == option)).unwrap_or_default();
        definitions[&key] = std::mem::replace(option, json!({ "$ref": format!("#/definitions/{key}") }));
    }
    let then = match kind.fields().iter().any(config::is_always_required) {
        true => json!({ "properties": { "config": config }, "required": ["config"] }),
        false => json!({ "properties": { "config": allow_null(config) } }),
    };
    json!({ "if": { "properties": { "type": { "const": kind.name() } }, "required": ["type"] }, "then": then })
}

/// Accepts null for optional keys, which counts as omitted, and user-defined keys that start with `x-`.
fn allow_extension_keys(mut schema: Value) -> Value {
    let required = schema["required"].as_array().cloned().unwrap_or_default();
    let Some(properties) = schema.get_mut("properties").and_then(Value::as_object_mut) else { return schema };
    for (_, property) in properties.iter_mut().filter(|(key, _)| !required.iter().any(|required| required == *key)) {
        *property = allow_null(property.take());
    }
    merge_schemas(schema, json!({ "patternProperties": { "^x-": true }, "additionalProperties": false }))
}

/// Accepts numbers and booleans where a string is expected, because YAML strings need no quotes.
fn allow_unquoted_scalars(mut schema: Value) -> Value {
    let is_free = |text: &Value| !is_choice(text) && text.get("const").is_none() && text.get("pattern").is_none();
    if list_types(&schema).contains(&"string") && is_free(&schema) {
        allow_types(&mut schema, &["number", "boolean"]);
    }
    schema
}
