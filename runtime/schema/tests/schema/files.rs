//! Tests that both file schemas declare the same keys as the reader, in every map.
#![cfg(test)]

use std::collections::BTreeSet;

use nodetype_builtin::builtin;
use nodetype_schema::{build_node_schema, build_project_schema};
use serde_json::{Value, json};

/// Dissimilar to every valid key, so the reader lists all keys instead of suggesting one.
const UNKNOWN_KEY: &str = "zzzzzzzzzzzz";

/// Returns, for each map with fixed keys, a document with `UNKNOWN_KEY` in that map, and the map's keys.
fn build_probes(root: &Value, schema: &Value) -> Vec<(Value, BTreeSet<String>)> {
    if let Some(pointer) = schema["$ref"].as_str() {
        return build_probes(root, root.pointer(pointer.trim_start_matches('#')).unwrap());
    }
    let mut found = Vec::new();
    let mut descend = |inner: &Value, wrap: &dyn Fn(Value) -> Value| {
        let within = if inner.is_object() { build_probes(root, inner) } else { Vec::new() };
        found.extend(within.into_iter().map(|(document, keys)| (wrap(document), keys)));
    };
    schema["anyOf"].as_array().into_iter().flatten().for_each(|alternative| descend(alternative, &|same| same));
    descend(&schema["items"], &|item| json!([item]));
    descend(&schema["additionalProperties"], &|entry| json!({ "MAIN": entry }));
    let keys = schema["properties"].as_object().cloned().unwrap_or_default();
    keys.iter().for_each(|(key, inner)| descend(inner, &|value| json!({ key: value })));
    // Only the reader's own maps take `x-` keys. Those of node types are tested with random values.
    if schema["patternProperties"].get("^x-").is_some() {
        found.push((json!({ UNKNOWN_KEY: 1 }), keys.keys().cloned().collect()));
    }
    found
}

fn assert_same_keys(schema: &Value, read: impl Fn(&Value) -> Vec<nodetype::Diagnostic>) {
    let probes = build_probes(schema, schema);
    assert!(probes.len() > 3, "the probes reach nested maps");
    for (document, in_schema) in probes {
        let diagnostics = read(&document);
        let rejection =
            diagnostics.iter().find(|found| found.problem.message.contains(&format!("no key `{UNKNOWN_KEY}`")));
        let listing =
            rejection.and_then(|rejection| rejection.problem.help.as_deref()?.strip_prefix("the valid keys are "));
        let listing =
            listing.unwrap_or_else(|| panic!("the reader has no map with fixed keys at {document}: {diagnostics:?}"));
        let in_reader: BTreeSet<String> = listing.split(", ").map(str::to_owned).collect();
        let differing: Vec<_> = in_schema.symmetric_difference(&in_reader).collect();
        assert!(differing.is_empty(), "at {document} only one knows {differing:?}: update runtime/schema/src/*.json");
    }
}

fn collect_diagnostics(settings: &Value, nodes: &[Value]) -> Vec<nodetype::Diagnostic> {
    crate::check(&builtin(), settings, nodes).map_or_else(|errors| errors, |graph| graph.diagnostics.clone())
}

#[test]
fn the_node_schema_has_the_readers_keys() {
    assert_same_keys(&build_node_schema(&builtin()), |node| {
        collect_diagnostics(&json!({}), std::slice::from_ref(node))
    });
}

#[test]
fn the_project_schema_has_the_readers_keys() {
    assert_same_keys(&build_project_schema(&builtin()), |settings| collect_diagnostics(settings, &[]));
}

#[test]
fn the_node_schema_accepts_short_forms_and_rejects_typos() {
    let schema = jsonschema::draft7::new(&build_node_schema(&builtin())).unwrap();
    let source = json!({ "name": "S", "type": "source", "columns": [{ "name": "ID", "type": "INT" }] });
    for (is_valid, keys) in [
        (true, json!({ "columns": "ID", "tags": "daily", "description": null, "x-own": [1] })),
        (true, json!({ "columns": [{ "name": "ID", "default": 0, "tests": "unique" }], "config": null })),
        (true, json!({ "config": { "cluster_by": "ID", "order_by": { "column": "ID" } } })),
        (true, json!({ "tests": [{ "sql": "SELECT 1", "when": "before" }] })),
        (true, json!({ "columns": [{ "name": "ID", "tests": [{ "accepted_values": [1] }, { "unique": null }] }] })),
        (false, json!({ "type": "wrok" })),
        (false, json!({ "type": "dimension" })),
        (false, json!({ "columns": [{ "name": "ID", "tests": ["uniqe"] }] })),
        (false, json!({ "tests": [{ "name": "empty" }] })),
        (false, json!({ "config": { "create_as": "view", "pre_sql": "SELECT 1" } })),
    ] {
        let mut node = json!({ "type": "work", "from": "S" });
        node.as_object_mut().unwrap().extend(keys.as_object().cloned().unwrap());
        assert_eq!(schema.is_valid(&node), is_valid, "{node}");
        assert_eq!(collect_diagnostics(&json!({}), &[source.clone(), node.clone()]).is_empty(), is_valid, "{node}");
    }
}
