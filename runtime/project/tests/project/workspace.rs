//! Builds small Coalesce workspaces. A node's id is its name in lower case, and so is a column's.

use nodetype_project::Overrides;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{Checked, create_directory, write};

/// Merges `more` into `value` recursively.
pub fn with(mut value: Value, more: Value) -> Value {
    match (value.as_object_mut(), more) {
        (Some(own), Value::Object(more)) => {
            for (key, new) in more {
                let old = own.entry(key).or_insert(Value::Null);
                *old = with(old.take(), new);
            }
            value
        }
        (_, more) => more,
    }
}

pub fn id(node: &str, column: &str) -> Value {
    json!({"stepCounter": node.to_lowercase(), "columnCounter": column.to_lowercase()})
}

pub fn create_passthrough(node: &str, column: &str) -> Value {
    json!({"columnReferences": [id(node, column)], "transform": ""})
}

pub fn transform(sql: &str) -> Value {
    json!({"columnReferences": [], "transform": sql})
}

/// Returns a column with its value for each source.
pub fn column(name: &str, data_type: &str, values: &[Value]) -> Value {
    json!({"name": name, "dataType": data_type, "columnReference": id("", name), "sourceColumnReferences": values})
}

pub fn mapping(join: &str) -> Value {
    json!({"name": "Source", "join": {"joinCondition": join}})
}

pub fn create_ref_mapping(location: &str, name: &str) -> Value {
    mapping(&format!("FROM {{{{ ref('{location}', '{name}') }}}} \"{name}\""))
}

/// Returns a node in `DW` that copies `RAW.SRC`, with the overrides in `operation`.
pub fn node(name: &str, sql_type: &str, operation: Value) -> Value {
    let columns = [
        column("ID", "NUMBER", &[create_passthrough("SRC", "ID")]),
        column("A", "VARCHAR", &[create_passthrough("SRC", "A")]),
    ];
    let defaults = json!({
        "name": name, "locationName": "DW", "sqlType": sql_type, "materializationType": "table", "config": {},
        "metadata": {"columns": columns, "sourceMapping": [create_ref_mapping("RAW", "SRC")]},
    });
    json!({"id": name.to_lowercase(), "name": name, "operation": with(defaults, operation)})
}

pub fn source() -> Value {
    let columns = [column("ID", "NUMBER", &[]), column("A", "VARCHAR", &[])];
    node("SRC", "Source", json!({"locationName": "RAW", "type": "sourceInput", "metadata": {"columns": columns}}))
}

/// Writes a workspace with `RAW.SRC`, `nodes` and the files in `others`.
pub fn files(nodes: &[Value], others: &[(&str, &str)]) -> TempDir {
    let root = create_directory(&[("data.yml", "fileVersion: 3")]);
    for node in nodes.iter().chain([&source()]) {
        let path = format!("nodes/{}.yml", node["name"].as_str().unwrap().replace('/', "_"));
        write(root.path(), &[(&path, format!("{node:#}"))]);
    }
    write(root.path(), others);
    root
}

pub fn workspace(nodes: &[Value], others: &[(&str, &str)]) -> Checked {
    Checked::of(files(nodes, others), &Overrides::default())
}
