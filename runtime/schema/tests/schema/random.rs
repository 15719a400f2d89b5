//! Generates seeded random configs, most of them valid or nearly valid for a schema.
#![cfg(test)]

use nodetype::Kind;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::{Union, ValueTree};
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

/// The only generated free-form strings. Each names an existing column and node.
pub const NAMES: [&str; 2] = ["A", "B"];

/// Returns scalars of the wrong type or range. Coerced to a string, each also names a column and a node.
pub fn invalid_scalars() -> Vec<Value> {
    vec![json!(true), json!(7), json!(-1), json!(1e-7), json!(70_000), json!(5_000_000_000_u64)]
}

pub fn generate_configs(kind: &Kind, count: usize) -> Vec<Value> {
    let option = |field: &nodetype::options::Field| {
        let value = prop_oneof![5 => generate_near_schema(&field.schema), 1 => Just(field.default.clone())];
        (field.name.to_owned(), if field.required { 0.9 } else { 0.2 }, value.boxed())
    };
    sample(&generate_map(kind.fields().iter().map(option).collect()), count)
}

pub fn sample(strategy: &BoxedStrategy<Value>, count: usize) -> Vec<Value> {
    let mut runner = TestRunner::deterministic();
    (0..count).map(|_| strategy.new_tree(&mut runner).unwrap().current()).collect()
}

/// Returns a strategy that usually generates a value of `schema`, and otherwise an arbitrary value.
pub fn generate_near_schema(schema: &Value) -> BoxedStrategy<Value> {
    let invalid_structures =
        [json!(null), json!("A"), json!([]), json!(["A"]), json!([["A"]]), json!({}), json!({ "A": "B" })];
    let arbitrary = select([invalid_scalars(), invalid_structures.into()].concat());
    let alternatives = ["anyOf", "oneOf"].into_iter().filter_map(|keyword| schema[keyword].as_array()).flatten();
    let types = schema["type"].as_array().into_iter().flatten().chain([&schema["type"]]).filter_map(Value::as_str);
    let valid_strategies: Vec<_> = match (schema.get("const"), schema["enum"].as_array()) {
        (Some(only), _) => return Just(only.clone()).boxed(),
        (_, Some(choices)) => vec![select(choices.clone()).boxed()],
        _ => {
            alternatives.map(generate_near_schema).chain(types.map(|name| generate_typed_value(name, schema))).collect()
        }
    };
    if valid_strategies.is_empty() {
        arbitrary.boxed()
    } else {
        prop_oneof![9 => Union::new(valid_strategies), 1 => arbitrary].boxed()
    }
}

fn generate_typed_value(name: &str, schema: &Value) -> BoxedStrategy<Value> {
    match name {
        "boolean" => any::<bool>().prop_map(Value::from).boxed(),
        "integer" | "number" => (0..20).prop_map(Value::from).boxed(),
        "string" => {
            select(schema["examples"].as_array().cloned().unwrap_or_else(|| NAMES.map(Value::from).into())).boxed()
        }
        "array" => prop::collection::vec(generate_near_schema(&schema["items"]), 0..3).prop_map(Value::from).boxed(),
        "object" => generate_map(match schema["properties"].as_object() {
            Some(keys) => keys.iter().map(|(key, schema)| (key.clone(), 0.7, generate_near_schema(schema))).collect(),
            None => {
                NAMES.map(|key| (key.to_owned(), 0.5, generate_near_schema(&schema["additionalProperties"]))).into()
            }
        }),
        _ => Just(Value::Null).boxed(),
    }
}

/// Returns a strategy for a map that has each key with the given probability, and occasionally an unknown key.
fn generate_map(mut keys: Vec<(String, f64, BoxedStrategy<Value>)>) -> BoxedStrategy<Value> {
    keys.push(("stranger".to_owned(), 0.03, Just(json!("A")).boxed()));
    let entry = |(key, probability, value): (String, f64, BoxedStrategy<Value>)| {
        prop::option::weighted(probability, (Just(key), value))
    };
    let entries: Vec<_> = keys.into_iter().map(entry).collect();
    entries.prop_map(|entries| entries.into_iter().flatten().collect()).boxed()
}
