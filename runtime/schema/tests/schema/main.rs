//! Tests the schemas against the real reader and parser.

mod agreement;
mod files;
mod random;

use std::fs;

use nodetype::{Diagnostic, Graph, Registry};
use nodetype_project::{Overrides, ProjectConfig};
use serde_json::Value;

/// Reads and checks a project with these settings and nodes.
#[cfg(test)]
fn check(registry: &Registry, settings: &Value, nodes: &[Value]) -> Result<Graph, Vec<Diagnostic>> {
    let root = tempfile::tempdir().unwrap();
    fs::create_dir(root.path().join("nodes")).unwrap();
    fs::write(root.path().join("nodetype.yml"), settings.to_string()).unwrap();
    fs::write(root.path().join("nodes/T.yml"), nodes.iter().map(|node| format!("---\n{node}\n")).collect::<String>())
        .unwrap();
    let project = ProjectConfig::open(root.path(), &Overrides::default())?.read(registry).project;
    Ok(nodetype_check::check(project))
}

#[test]
fn every_schema_is_valid_and_every_type_is_indexed() {
    let registry = nodetype_builtin::builtin();
    let documents = nodetype_schema::build_schemas(&registry);
    for (path, schema) in documents.iter().filter(|(path, _)| path.ends_with(".schema.json")) {
        jsonschema::draft7::meta::validate(schema).unwrap_or_else(|error| panic!("{path}: {error}"));
    }
    let index = documents["index.json"]["types"].as_array().unwrap();
    assert_eq!(index.len(), registry.kinds().len());
    for file in index.iter().flat_map(|entry| [&entry["schema"], &entry["ui"]]) {
        assert!(documents.contains_key(file.as_str().unwrap()), "{file}");
    }
}
