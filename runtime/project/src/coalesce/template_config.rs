//! The `config` of a stored node whose type runs its own templates.

use std::collections::HashMap;

use nodetype::Name;
use nodetype_check::spec::OptionSpec;
use serde_json::{Map, Value, json};

use super::stored::{ColumnValue, RawColumn, RawNode};
use crate::context::MAPPING_ERROR;
use crate::jinja::has_jinja;
use crate::names::Reference;
use crate::template::{
    COLUMN_ATTRIBUTES, ENABLE_TESTS, MATERIALIZATION, OVERRIDE_SQL, OptionList, RAW_CONFIG, TRANSFORM_IN, Widget,
};

/// The error message for each column that has no expression.
pub(super) type LineErrors<'a> = HashMap<&'a Name, String>;

/// Returns the `config` of the equivalent native node.
pub(super) fn build_config(node: &RawNode, options: &OptionList, line_errors: &LineErrors<'_>) -> Vec<OptionSpec> {
    let mut config = Vec::new();
    for (field, (widget, _)) in options.fields.iter().zip(&options.widgets) {
        let value = match (field.name, widget) {
            (MATERIALIZATION, _) => Some(&*node.materialization).filter(|kind| !kind.is_empty()).into(),
            (OVERRIDE_SQL, _) => node.script().filter(|_| node.overrides_sql).into(),
            (RAW_CONFIG, _) => build_raw_config(node, options),
            (ENABLE_TESTS, _) => node.config.get(ENABLE_TESTS).is_some_and(|on| *on == true || *on == "true").into(),
            (COLUMN_ATTRIBUTES, _) => build_column_attributes(node, options, line_errors),
            (flag, Widget::Flag) => {
                let flagged = node.columns.iter().filter(|column| column.flags().any(|own| own == flag));
                let names: Vec<_> = flagged.map(|column| column.name.to_written()).collect();
                Some(names).filter(|names| !names.is_empty()).into()
            }
            (name, _) => match node.config.get(name).filter(|value| widget.takes(value)) {
                Some(value) if *widget == Widget::Column => with_names(node, value)["column"].take(),
                Some(value) => with_names(node, value),
                None => Value::Null,
            },
        };
        if !value.is_null() {
            config.push(OptionSpec {
                name: field.name.to_owned(),
                value,
                line: node.config_line,
                ..OptionSpec::default()
            });
        }
    }
    config
}

/// Returns the entries that must be present in or absent from `config`, and that the options cannot express.
fn build_raw_config(node: &RawNode, options: &OptionList) -> Value {
    let mut raw = Map::new();
    // Coalesce applies a definition's defaults only when a node is created.
    for (name, _, default) in options.shown().filter(|(name, ..)| *name != ENABLE_TESTS) {
        if !default.is_null() && node.config.get(name).is_none_or(Value::is_null) {
            raw.insert(name.to_owned(), Value::Null);
        }
    }
    let widgets: HashMap<&str, Widget> = options.shown().map(|(name, widget, _)| (name, widget)).collect();
    for (name, value) in node.config.iter().filter(|(_, value)| !value.is_null()) {
        let is_needed = match widgets.get(name.as_str()) {
            Some(widget) => !widget.takes(value),
            None => options.reads_any_name || options.position(name).is_some(),
        };
        raw.extend(is_needed.then(|| (name.clone(), with_names(node, value))));
    }
    Some(raw).filter(|raw| !raw.is_empty()).into()
}

/// Returns `value` with each column id replaced by `{column: NAME}`.
fn with_names(node: &RawNode, value: &Value) -> Value {
    node.with_columns(value, &|column| json!({"column": column.name}))
}

/// Returns each column's attributes, except the flags that a column-list option represents.
fn build_column_attributes(node: &RawNode, options: &OptionList, line_errors: &LineErrors<'_>) -> Value {
    let is_listed = |name: &str| {
        options
            .fields
            .iter()
            .zip(&options.widgets)
            .any(|(field, (widget, _))| field.name == name && *widget == Widget::Flag)
    };
    let of_column = |column: &RawColumn| {
        let own = column.attributes.iter().filter(|(name, _)| !is_listed(name));
        let mut attributes: Map<_, _> = own.map(|(name, value)| (name.clone(), value.clone())).collect();
        if let Some(hash) = &column.hash {
            let inputs: Vec<_> = hash.inputs.iter().filter_map(|id| Some(&node.column(id)?.name)).collect();
            attributes.insert("hashDetails".to_owned(), json!({"algorithm": hash.algorithm, "columns": inputs}));
        }
        let transformed = column.values.iter().enumerate().filter(|(_, value)| may_equal_passthrough(value));
        let transformed: Vec<usize> = transformed.map(|(source, _)| source).collect();
        attributes.extend((!transformed.is_empty()).then(|| (TRANSFORM_IN.to_owned(), transformed.into())));
        attributes.extend(
            line_errors.get(&column.name).map(|line_error| (MAPPING_ERROR.to_owned(), line_error.as_str().into())),
        );
        (!attributes.is_empty()).then(|| (column.name.to_written().into_owned(), attributes.into()))
    };
    let all: Map<String, Value> = node.columns.iter().filter_map(of_column).collect();
    Some(all).filter(|all| !all.is_empty()).into()
}

/// Returns `true` if the transform of `value` may render to the same expression as an untransformed column.
fn may_equal_passthrough(value: &ColumnValue) -> bool {
    has_jinja(&value.transform) || Reference::parse(&value.transform).is_some()
}
