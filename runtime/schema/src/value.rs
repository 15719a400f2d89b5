//! Rewrites the schema that `schemars` derives for a value to match what readers accept and forms can render.

use nodetype::options::TextKind;
pub use nodetype::options::schema::list_alternatives;
use schemars::Schema;
use schemars::transform::transform_subschemas;
use serde_json::{Value, json};

const ALTERNATIVES: [&str; 2] = ["anyOf", "oneOf"];
const ANNOTATIONS: [&str; 5] = ["type", "title", "description", "default", "x-widget"];
const TEXT_KINDS: [TextKind; 3] = [TextKind::Column, TextKind::Node, TextKind::Sql];

/// The form control for a value.
#[derive(Clone, Copy, PartialEq)]
pub enum Widget {
    Toggle,
    Select,
    Number,
    Text,
    Special(TextKind),
    Columns,
    Nodes,
    List,
    Map,
    Object,
    /// A union of types, or any type.
    Any,
}

impl Widget {
    /// Returns the widget for `schema`, which must be a result of [`to_portable_schema`].
    pub fn of(schema: &Value) -> Self {
        let is = |name| list_types(schema).contains(&name);
        match TEXT_KINDS.into_iter().find(|kind| schema["x-widget"] == kind.format()) {
            _ if is("array") => match Self::of(&schema["items"]) {
                Self::Special(TextKind::Column) => Self::Columns,
                Self::Special(TextKind::Node) => Self::Nodes,
                _ => Self::List,
            },
            Some(kind) => Self::Special(kind),
            None if is_choice(schema) => Self::Select,
            None if is("boolean") => Self::Toggle,
            None if is("integer") || is("number") => Self::Number,
            None if is("string") => Self::Text,
            None if is("object") && schema["properties"].is_object() => Self::Object,
            None if is("object") => Self::Map,
            None => Self::Any,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Toggle => "toggle",
            Self::Select => "select",
            Self::Number => "number",
            Self::Text => "text",
            Self::Special(kind) => kind.format(),
            Self::Columns => "columns",
            Self::Nodes => "nodes",
            Self::List => "list",
            Self::Map => "map",
            Self::Object => "object",
            Self::Any => "any",
        }
    }
}

/// Merges the keywords of `first` and `second`. On a conflict, `first` takes precedence.
pub fn merge_schemas(mut first: Value, second: Value) -> Value {
    if let (Some(keywords), Value::Object(more)) = (first.as_object_mut(), second) {
        more.into_iter().for_each(|(keyword, value)| _ = keywords.entry(keyword).or_insert(value));
    }
    first
}

/// Returns the type names in the top-level `type` of `schema`.
pub fn list_types(schema: &Value) -> Vec<&str> {
    schema["type"].as_array().into_iter().flatten().chain([&schema["type"]]).filter_map(Value::as_str).collect()
}

/// Returns whether `schema` or one of its alternatives has the type `name`.
pub fn has_type(schema: &Value, name: &str) -> bool {
    list_types(schema).contains(&name) || list_alternatives(schema).any(|alternative| has_type(alternative, name))
}

pub fn is_choice(schema: &Value) -> bool {
    let variants = schema["oneOf"].as_array();
    schema["enum"].is_array() || variants.is_some_and(|all| all.iter().all(|variant| variant.get("const").is_some()))
}

pub fn allow_types(schema: &mut Value, more: &[&str]) {
    let own = list_types(schema);
    let all = own.iter().chain(more.iter().filter(|name| !own.contains(name))).copied().collect();
    schema["type"] = all;
}

/// Applies `rewrite` to each subschema of `schema`, and then to the result.
pub fn rewrite_schema(schema: Value, rewrite: &dyn Fn(Value) -> Value) -> Value {
    let Ok(mut schema) = Schema::try_from(schema) else { return Value::Bool(true) };
    let mut descend = |inner: &mut Schema| {
        *inner = rewrite_schema(std::mem::take(inner).to_value(), rewrite).try_into().unwrap_or_default();
    };
    transform_subschemas(&mut descend, &mut schema);
    if schema.as_object().is_some() { rewrite(schema.to_value()) } else { schema.to_value() }
}

/// Normalizes `schema`: only standard formats, a title for each choice, and the fewest possible alternatives.
pub fn normalize_schema(schema: Value) -> Value {
    rewrite_schema(schema, &|schema| add_titles(collapse_alternatives(remove_nonstandard_format(schema))))
}

/// Applies [`normalize_schema`] and accepts a single item for any list, as the node readers do.
pub fn to_portable_schema(schema: Value) -> Value {
    rewrite_schema(normalize_schema(schema), &allow_single_item)
}

/// Extends `schema` to accept null.
pub fn allow_null(mut schema: Value) -> Value {
    if let Some(choices) =
        schema.get_mut("enum").and_then(Value::as_array_mut).filter(|all| !all.contains(&Value::Null))
    {
        choices.push(Value::Null);
    }
    let is_choice = is_choice(&schema);
    for keyword in ALTERNATIVES {
        match schema.get_mut(keyword).and_then(Value::as_array_mut) {
            Some(all) if all.iter().any(|one| one.get("const") == Some(&Value::Null)) => {}
            Some(all) if is_choice => all.push(json!({ "const": null, "title": "(default)" })),
            // A separate null alternative would be rendered as a tab of the form.
            Some(all) => all.iter_mut().take(1).for_each(|first| *first = allow_null(first.take())),
            None => {}
        }
    }
    match schema.as_object_mut().and_then(|keywords| keywords.shift_remove("const")) {
        Some(only) => allow_null(merge_schemas(json!({ "enum": [only] }), schema)),
        None if list_types(&schema).is_empty() => schema,
        None => {
            allow_types(&mut schema, &["null"]);
            schema
        }
    }
}

/// Replaces a nonstandard `format`, for which validators warn or reject the schema.
fn remove_nonstandard_format(mut schema: Value) -> Value {
    let replacement = match schema["format"].as_str() {
        Some(format) if TEXT_KINDS.iter().any(|kind| kind.format() == format) => json!({ "x-widget": format }),
        Some("uint32") => json!({ "maximum": u32::MAX }),
        Some("int32") => json!({ "minimum": i32::MIN, "maximum": i32::MAX }),
        Some(_) if has_type(&schema, "integer") || has_type(&schema, "number") => json!({}),
        _ => return schema,
    };
    schema.as_object_mut().map(|keywords| keywords.shift_remove("format"));
    merge_schemas(schema, replacement)
}

/// Collapses an `anyOf` of "T or null" or "T or a list of T" into one schema.
fn collapse_alternatives(mut schema: Value) -> Value {
    let is_list_of = |list: &Value, item: &Value| {
        list["items"].is_object() && list_types(&list["items"]) == list_types(item) && !list_types(item).is_empty()
    };
    let single = match schema["anyOf"].as_array().map(Vec::as_slice) {
        Some([own, null]) if null["type"] == "null" => allow_null(own.clone()),
        Some([list, item] | [item, list]) if is_list_of(list, item) => allow_single_item(list.clone()),
        _ => return schema,
    };
    schema.as_object_mut().map(|keywords| keywords.shift_remove("anyOf"));
    merge_schemas(schema, single)
}

fn add_titles(mut schema: Value) -> Value {
    let is_choice = is_choice(&schema);
    for keyword in ALTERNATIVES {
        for alternative in schema.get_mut(keyword).and_then(Value::as_array_mut).into_iter().flatten() {
            let title = match (alternative["const"].as_str(), Widget::of(alternative)) {
                (Some(choice), _) => choice.replace('_', " "),
                (None, Widget::Toggle) => "on or off".to_owned(),
                (None, Widget::Object) => "in detail".to_owned(),
                (None, widget) => widget.name().to_owned(),
            };
            let title: String =
                title.chars().take(1).flat_map(char::to_uppercase).chain(title.chars().skip(1)).collect();
            *alternative = merge_schemas(alternative.take(), json!({ "title": title }));
        }
    }
    let is_text = list_alternatives(&schema).all(|variant| variant["const"].is_string());
    if is_choice && is_text && schema["oneOf"].is_array() {
        merge_schemas(json!({ "type": "string" }), schema)
    } else {
        schema
    }
}

fn allow_single_item(mut schema: Value) -> Value {
    let item = schema["items"].clone();
    let item_types: Vec<&str> =
        list_types(&item).into_iter().filter(|name| !["array", "null"].contains(name)).collect();
    if item_types.is_empty() || schema.get("if").is_some() || schema["minItems"].as_u64() > Some(1) {
        return schema;
    }
    allow_types(&mut schema, &item_types);
    let is_bare =
        item.as_object().is_some_and(|keywords| keywords.keys().all(|key| ANNOTATIONS.contains(&key.as_str())));
    if is_bare { schema } else { merge_schemas(schema, json!({ "if": { "type": ["array", "null"] }, "else": item })) }
}
