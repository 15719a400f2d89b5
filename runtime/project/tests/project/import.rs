//! Import of a Coalesce workspace as a native project.

use nodetype::Severity::Error;
use nodetype_project::{Imported, Overrides, Selection, import_workspace};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::selection::select_names;
use crate::templates::{AUDIT_LOG, create_audit_node};
use crate::workspace::{column, create_passthrough, create_ref_mapping, id, mapping, node, transform, with, workspace};
use crate::{Checked, assert_patterns_match};

/// Imports the workspace, and asserts that each node in `same` generates the same SQL as before.
#[track_caller]
fn import_and_compare(before: &Checked, same: &[&str]) -> (Checked, Imported) {
    let out = TempDir::new().unwrap();
    let report =
        import_workspace(before.directory.path(), &Overrides::default(), &nodetype_builtin::builtin(), out.path())
            .unwrap();
    let after = Checked::of(out, &Overrides::default());
    same.iter().for_each(|name| assert_eq!(after.sql(name), before.sql(name)));
    assert_eq!(report.identical, same.len(), "{report:#?}");
    (after, report)
}

fn read_file(project: &Checked, path: &str) -> String {
    std::fs::read_to_string(project.directory.path().join(path)).unwrap()
}

fn format_notes(report: &Imported) -> Vec<String> {
    report.notes.iter().map(|note| note.problem.to_string()).collect()
}

fn create_flagged_column(name: &str, data_type: &str, flag: &str) -> Value {
    with(column(name, data_type, &[]), json!({flag: true}))
}

#[test]
fn a_node_is_written_without_ids_and_defaults() {
    let columns = [
        with(column("ID", "NUMBER(38,0)", &[create_passthrough("SRC", "ID")]), json!({"isBusinessKey": true})),
        column("name", "VARCHAR(9)", &[transform("UPPER(A)")]),
        create_flagged_column("SYSTEM_CREATE_DATE", "TIMESTAMP", "isSystemCreateDate"),
        create_flagged_column("CHANGED", "TIMESTAMP", "isSystemUpdateDate"),
    ];
    let fact =
        node("T", "Fact", json!({"config": {"testsEnabled": true, "preSQL": ""}, "metadata": {"columns": columns}}));
    let (after, report) = import_and_compare(&workspace(&[fact], &[]), &["T"]);
    let expected = r#"type: fact
location: DW
from: SRC
columns:
  - ID
  - {name: '"name"', type: VARCHAR(9), expr: UPPER(A)}
system_columns:
  SYSTEM_UPDATE_DATE: CHANGED
config:
  business_key: [ID]
"#;
    assert_eq!(
        (read_file(&after.assert_valid(), "nodes/DW/T.yml").as_str(), format_notes(&report)),
        (expected, vec![])
    );
}

#[test]
fn every_kind_of_node_keeps_its_sql() {
    let override_sql = with(
        create_ref_mapping("RAW", "SRC"),
        json!({"customSQL": {"customSQL": "{{ stage('V') }}CREATE VIEW {{ this }} AS SELECT 1 AS ID"}}),
    );
    let values = [column("A", "TEXT", &[create_passthrough("SRC", "A"), transform("'{{ word() }}'")])];
    let early_date = [
        create_flagged_column("AT", "TIMESTAMP", "isSystemCreateDate"),
        column("ID", "NUMBER", &[create_passthrough("SRC", "ID")]),
    ];
    let nodes = [
        create_audit_node(),
        node(
            "a/b",
            "View",
            json!({"description": "Two\nlines", "metadata": {"columns": [column("ID", "DATE", &[create_passthrough("SRC", "ID")])]}}),
        ),
        node("SCRIPTED", "View", json!({"overrideSQL": true, "metadata": {"sourceMapping": [override_sql]}})),
        node(
            "MULTI",
            "Stage",
            json!({"config": {"insertStrategy": "INSERT"}, "metadata": {"columns": values, "sourceMapping": [create_ref_mapping("RAW", "SRC"), mapping("")]}}),
        ),
        node("ODD", "Fact", json!({"metadata": {"columns": early_date}})),
    ];
    let macros = ("macros/macro-1.yml", "macroString: '{% macro word() %}w{% endmacro %}'");
    let before = workspace(&nodes, &[&AUDIT_LOG[..], &[macros]].concat()).assert_valid();
    let (after, report) = import_and_compare(&before, &["T", "a/b", "SCRIPTED", "MULTI", "ODD"]);
    assert_patterns_match(&format_notes(&report), &[]);
    assert_eq!(after.node("a/b").columns[0].data_type, before.node("a/b").columns[0].data_type);
    assert_eq!(after.get_parents("SCRIPTED"), ["RAW.SRC"]);
    assert!(read_file(&after.assert_valid(), "nodes/DW/MULTI.yml").contains("{{ word() }}"));
}

#[test]
fn import_differences_are_reported_and_invalid_nodes_stay_invalid() {
    let one = |name, only: Value| {
        node(name, "Stage", json!({"config": {"x": 5}, "metadata": {"columns": [column("K", "DATE", &[]), only]}}))
    };
    let hash = json!({"hashDetails": {"hashAlgorithm": "MD5"}, "hashedColumns": [id("HASHED", "K")]});
    let nodes = [
        one(
            "BAKED",
            column("X", "NUMBER", &[transform("{{ config.x }} + (SELECT MAX(ID) FROM {{ ref('RAW', 'SRC') }})")]),
        ),
        one("GONE", column("X", "NUMBER", &[create_passthrough("SRC", "gone")])),
        one("HASHED", with(column("X", "TEXT", &[]), hash)),
    ];
    let jobs = [
        ("jobs/1.yml", "{name: kept, includeSelector: '+{name: BAKED}'}"),
        ("jobs/2.yml", "{name: listed, includeSelector: '{nodeID: hashed}'}"),
        ("jobs/3.yml", "{name: lost, includeSelector: '{'}"),
    ];
    let (after, report) = import_and_compare(&workspace(&nodes, &jobs), &["BAKED", "HASHED"]);
    assert_patterns_match(
        &format_notes(&report),
        &["`listed` now lists", "`lost` cannot run", "replaced by what it gave", "no longer has", "hash"],
    );
    after.assert_diagnostics(Error, &["DW.GONE: the node is marked as broken: `X` is mapped to a column"]);
    assert!(after.node("HASHED").columns[1].unverified_hash);
    assert!(read_file(&after, "nodes/DW/BAKED.yml").contains("5 + (SELECT MAX(ID) FROM {{ ref("));
    let job =
        |name: &str| select_names(&after, &Selection { job: Some(name.to_owned()), ..Selection::default() }).unwrap();
    assert_eq!([job("kept"), job("listed")], ["BAKED SRC", "HASHED"]);
}

#[test]
fn environments_keep_their_mappings() {
    let environment = "{id: 1, name: Prod, mappingDefinitions: {RAW: {database: Db, schema: IN}}}";
    let before = workspace(&[], &[("environments/p.yml", environment)]);
    let (after, _) = import_and_compare(&before, &[]);
    let again = import_workspace(
        before.directory.path(),
        &Overrides::default(),
        &nodetype_builtin::builtin(),
        after.directory.path(),
    );
    assert!(again.unwrap_err().message.contains("is not empty"));
    let prod = Checked::of(after.directory, &Overrides { environment: Some("Prod".into()), ..Overrides::default() });
    assert_eq!(prod.node("SRC").object.to_string(), "Db.IN.SRC");
}

#[test]
fn a_condition_on_an_unset_parameter_is_kept() {
    let join = "FROM {{ ref('RAW', 'SRC') }} SRC {% if parameters.recent %}WHERE ID > 1{% endif %}";
    let metadata = json!({"columns": [column("ID", "NUMBER", &[create_passthrough("SRC", "ID")])], "sourceMapping": [mapping(join)]});
    let (after, report) =
        import_and_compare(&workspace(&[node("T", "Stage", json!({"metadata": metadata}))], &[]), &["T"]);
    assert!(
        read_file(&after, "nodes/DW/T.yml").contains("(parameters.recent | default(none)) %}WHERE ID > 1"),
        "{report:?}"
    );
}
