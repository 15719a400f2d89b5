//! The layout of one type's form, in the format of [JSON Forms](https://jsonforms.io).

use nodetype::Kind;
use nodetype::options::{Field, Rule, TextKind};
use serde_json::{Value, json};

use crate::condition::{build_possible_visibility_rule, condition};
use crate::group_options;
use crate::value::{Widget, to_portable_schema};

/// Builds the UI schema for a type's [`build_config_schema`](crate::build_config_schema). A group is hidden when all
/// its options are hidden.
pub fn build_ui_schema(kind: &Kind) -> Value {
    let group = |(label, fields): (&str, Vec<&Field>)| {
        let controls: Value = fields
            .iter()
            .map(|field| add_visibility_rule(kind, &build_possible_visibility_rule(field), build_control(field)))
            .collect();
        let any_shown = fields.into_iter().map(build_possible_visibility_rule).fold(Rule::NEVER, Rule::or);
        add_visibility_rule(kind, &any_shown, json!({ "type": "Group", "label": label, "elements": controls }))
    };
    json!({ "type": "VerticalLayout", "elements": group_options(kind).into_iter().map(group).collect::<Value>() })
}

fn build_control(field: &Field) -> Value {
    let pointer = field.name.replace('~', "~0").replace('/', "~1");
    let mut control = json!({ "type": "Control", "scope": format!("#/properties/{pointer}"), "label": field.title });
    control["options"] = match Widget::of(&to_portable_schema(field.schema.clone())) {
        Widget::Toggle => json!({ "toggle": true }),
        Widget::Special(TextKind::Sql) => json!({ "multi": true }),
        Widget::Columns | Widget::Nodes | Widget::List => json!({ "showSortButtons": true }),
        _ => return control,
    };
    control
}

fn add_visibility_rule(kind: &Kind, rule: &Rule, mut element: Value) -> Value {
    if *rule != Rule::ALWAYS {
        element["rule"] = json!({ "effect": "SHOW", "condition": { "scope": "#", "schema": condition(kind, rule) } });
    }
    element
}
