//! The JSON Schema of one type's `config`.

use nodetype::Kind;
use nodetype::options::{Field, Rule};
use serde_json::{Value, json};

use crate::condition::{
    build_default_schema, build_definite_visibility_rule, build_possible_visibility_rule, condition,
};
use crate::value::{self, Widget};
use crate::{DRAFT, GENERATED, get_group_title};

/// Builds the self-contained JSON Schema of a type's `config`. A hidden option must be absent, null or at its default.
pub fn build_config_schema(kind: &Kind) -> Value {
    value::merge_schemas(json!({ "$schema": DRAFT, "$comment": GENERATED }), body(kind))
}

/// Builds the `config` schema of `kind` for embedding in a larger schema.
pub fn body(kind: &Kind) -> Value {
    let (mut required, mut conditions) = (Vec::new(), Vec::new());
    for field in kind.fields() {
        let only = |schema: Value| json!({ "properties": { field.name: schema } });
        let shown = build_possible_visibility_rule(field);
        if shown != Rule::ALWAYS {
            conditions
                .push(json!({ "if": condition(kind, &shown), "else": only(build_default_schema(&field.default)) }));
        }
        if is_always_required(field) {
            required.push(field.name);
        } else if field.required {
            let set = value::merge_schemas(only(is_set(field)), json!({ "required": [field.name] }));
            conditions.push(json!({ "if": condition(kind, &build_definite_visibility_rule(field)), "then": set }));
        }
    }
    let mut schema = json!({
        "title": kind.info().title,
        "description": kind.info().description,
        "type": "object",
        "properties": kind.fields().iter().map(|field| (field.name, build_property_schema(field))).collect::<Value>(),
        "additionalProperties": false,
    });
    if !required.is_empty() {
        schema["required"] = required.into();
    }
    if !conditions.is_empty() {
        schema["allOf"] = conditions.into();
    }
    schema
}

pub fn is_always_required(field: &Field) -> bool {
    field.required && build_definite_visibility_rule(field) == Rule::ALWAYS
}

fn is_set(field: &Field) -> Value {
    json!({ "not": build_default_schema(&field.default) })
}

fn build_property_schema(field: &Field) -> Value {
    let mut about =
        json!({ "title": field.title, "description": field.description, "x-group": get_group_title(field) });
    let values = value::to_portable_schema(field.schema.clone());
    about["x-widget"] = Widget::of(&values).name().into();
    if !field.required && !field.default.is_null() {
        about["default"] = field.default.clone();
    }
    if let Some(rule) = &field.visible_if {
        about["x-visible-if"] = rule.to_string().into();
    }
    value::merge_schemas(
        about,
        if is_always_required(field) { value::merge_schemas(values, is_set(field)) } else { value::allow_null(values) },
    )
}
