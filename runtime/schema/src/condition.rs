//! Converts visibility rules to JSON Schemas that a `config` satisfies when the rule is true.

use nodetype::Kind;
use nodetype::options::{Field, Rule};
use serde_json::{Value, json};

use crate::value::has_type;

/// Returns the rule under which `field` may be visible. Node facts, which a `config` lacks, are assumed to permit it.
pub fn build_possible_visibility_rule(field: &Field) -> Rule {
    assume_facts(field, true)
}

/// Returns the rule under which `field` is visible regardless of node facts.
pub fn build_definite_visibility_rule(field: &Field) -> Rule {
    assume_facts(field, false)
}

fn assume_facts(field: &Field, assume_visible: bool) -> Rule {
    let fact = |test: &Rule, is_negated: bool| matches!(test, Rule::Fact(_)).then_some(assume_visible != is_negated);
    field.visible_if.as_ref().map_or(Rule::ALWAYS, |rule| rule.given(&fact))
}

pub fn condition(kind: &Kind, rule: &Rule) -> Value {
    let each = |rules: &[Rule]| rules.iter().map(|rule| condition(kind, rule)).collect::<Value>();
    match rule {
        Rule::Is(name, value) => build_equality_schema(kind, name, value),
        Rule::IsSet(name) => {
            not(build_equality_schema(kind, name, &kind.field(name).map(get_unset_value).unwrap_or_default()))
        }
        Rule::Not(rule) => not(condition(kind, rule)),
        Rule::All(rules) if !rules.is_empty() => json!({ "allOf": each(rules) }),
        Rule::Any(rules) if !rules.is_empty() => json!({ "anyOf": each(rules) }),
        Rule::All(_) | Rule::Fact(_) => json!({}),
        Rule::Any(_) => not(json!({})),
    }
}

/// Returns the schema of the values that leave an option at `default`.
pub fn build_default_schema(default: &Value) -> Value {
    if default.is_null() { json!({ "type": "null" }) } else { json!({ "enum": [default, null] }) }
}

fn build_equality_schema(kind: &Kind, name: &str, value: &Value) -> Value {
    match kind.field(name).map_or(&Value::Null, |field| &field.default) {
        default if default == value => json!({ "properties": { name: build_default_schema(default) } }),
        // Null selects the default, so no user input produces a null value.
        _ if value.is_null() => not(json!({})),
        _ => json!({ "properties": { name: { "const": value } }, "required": [name] }),
    }
}

/// Returns the only value for which `field` counts as unset.
fn get_unset_value(field: &Field) -> Value {
    let empties = [("null", Value::Null), ("array", json!([])), ("object", json!({})), ("string", json!(""))];
    empties.into_iter().find(|(name, _)| has_type(&field.schema, name)).map(|(_, empty)| empty).unwrap_or_default()
}

fn not(mut condition: Value) -> Value {
    condition.get_mut("not").map(Value::take).unwrap_or_else(|| json!({ "not": condition }))
}
