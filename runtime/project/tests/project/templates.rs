//! Node types that are Jinja templates.

use std::assert_matches;

use nodetype::Severity::{Error, Warning};
use nodetype::{Clock, CreateAs, Object, OnFailure, Step};
use serde_json::{Value, json};

use crate::workspace::{column, create_passthrough, id, node, transform, with, workspace};
use crate::{Checked, assert_patterns_match, shop};

pub const DEFINITION: &str = "\
id: 57
name: Audit Log
metadata:
  nodeMetadataSpec: |
    config:
    - items:
      - {type: toggleButton, attributeName: wipe, default: true}
      - {type: columnSelector, attributename: isKey}
      - {type: columnDropdownSelector, attributeName: sortBy}
      - {type: tabular, attributeName: extras}
    \t
    systemColumns:
    - {displayName: '{{NODE_NAME}}_ID', attributeName: isId, dataType: NUMBER, placement: beginning, transform: ''}
";

pub const CREATE: &str = "\
{{ stage('Drop') }} DROP TABLE IF EXISTS {{ this }}
{{ stage('Create') }}
CREATE OR REPLACE TRANSIENT TABLE {{ ref_no_link(node.location.name, node.name) }} (
{% for col in columns %}
  \"{{ col.name }}\" {{ col.dataType }} {% if col.isId %}IDENTITY{% elif not col.nullable %}NOT NULL{% endif %}
  {% if col.description | length > 0 %}COMMENT '{{ col.description | escape }}'{% endif %},
{% endfor %} NOTE VARCHAR(9))
{{ stage('Cluster') }} ALTER TABLE {{ this }} CLUSTER BY (NOTE)
";

pub const RUN: &str = "\
{% for test in node.tests %}{{ test_stage(test.name, test.continueOnFailure) }}{{ test.templateString }}{% endfor %}
{% if config.wipe %}{{ stage('Wipe') }} BEGIN; TRUNCATE TABLE {{ this }}; COMMIT{% endif %}
{% for source in sources %}{% set names = [] %}
{% for col in source.columns if not col.isId %}{% set _ = names.append(col.name) %}{% endfor %}
{{ stage('Insert ' + source.name | string) }}
INSERT INTO {{ this }} ({{ names | join(', ') }})
SELECT {% for col in source.columns | rejectattr('isId') %}{{ get_source_transform(col) }}{{ ', ' if not loop.last }}{% endfor %}
{{ source.join }}{% if config.sortBy %} ORDER BY {{ config.sortBy.name }}{% endif %}
{% endfor %}
{{ test_stage('Keys', false) }} SELECT 1 FROM {{ this }} WHERE {{ get_value_by_column_attribute('isKey') }} IS NULL
";

pub const AUDIT_LOG: [(&str, &str); 3] = [
    ("nodeTypes/AuditLog-57/definition.yml", DEFINITION),
    ("nodeTypes/AuditLog-57/create.sql.j2", CREATE),
    ("nodeTypes/AuditLog-57/run.sql.j2", RUN),
];

pub fn create_audit_node() -> Value {
    let columns = [
        with(column("SK", "NUMBER", &[]), json!({"isId": true})),
        with(
            column("ID", "NUMBER", &[create_passthrough("SRC", "ID")]),
            json!({"config": {"isKey": true}, "description": "Bob's"}),
        ),
    ];
    let test = json!({"name": "Own", "templateString": "SELECT 1 FROM {{ this }} WHERE FALSE"});
    let config = json!({"sortBy": id("T", "ID"), "testsEnabled": true, "stale": 1});
    node("T", "57", json!({"config": config, "metadata": {"columns": columns, "appliedNodeTests": [test]}}))
}

/// Returns a project with the node `T`, whose type has the templates `create` and `run`.
fn with_templates(create: &str, run: &str, operation: Value) -> Checked {
    let files = [AUDIT_LOG[0], (AUDIT_LOG[1].0, create), (AUDIT_LOG[2].0, run)];
    workspace(&[node("T", "57", operation)], &files)
}

fn collapse_whitespace(statements: Vec<String>) -> Vec<String> {
    statements.into_iter().map(|sql| sql.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

#[test]
fn the_create_template_becomes_the_nodes_table() {
    let project = workspace(&[create_audit_node()], &AUDIT_LOG).assert_valid();
    let Some(Object::Table(table)) = project.node("T").build_desired_object() else { panic!("not a table") };
    let columns: Vec<_> =
        table.columns.iter().map(|own| (own.name.as_str(), own.identity_start, &*own.comment)).collect();
    assert_eq!(columns, [("SK", Some(1), ""), ("ID", None, "Bob's"), ("NOTE", None, "")]);
    assert_eq!((project.node("T").settings.create_as, table.cluster_by.len()), (CreateAs::TransientTable, 1));
    assert_eq!(project.node("T").columns[1].id.as_deref(), Some("id"));
    assert_patterns_match(
        &collapse_whitespace(project.sql("T")),
        &[
            "CREATE TRANSIENT TABLE IF NOT EXISTS",
            "BEGIN",
            r#"INSERT INTO "DW"."T" (ID) SELECT "SRC"."ID" FROM "RAW"."SRC" "SRC" ORDER BY ID"#,
            "the test `Keys` failed…WHERE ID IS NULL",
            "COMMIT",
            "WHERE FALSE",
        ],
    );
}

#[test]
fn a_native_project_gets_the_definitions_defaults_and_system_columns() {
    let with_config = |config: &str| {
        let node = format!("type: audit log\nfrom: SRC\nconfig: {config}");
        shop(&[&AUDIT_LOG[..], &[("nodes/T.yml", &node)]].concat())
    };
    let project = with_config("{isKey: a, sortBy: id}").assert_valid();
    let (node, sql) = (project.node("T"), collapse_whitespace(project.sql("T")));
    assert!(node.columns[0].is_identity() && node.columns[0].name.as_str() == "T_ID" && node.settings.truncate);
    assert_patterns_match(&sql, &["CREATE", "BEGIN", "TRUNCATE", "(ID, A)…ORDER BY ID", "WHERE A IS NULL", "COMMIT"]);
    with_config("{wpie: false}").assert_diagnostics(Error, &["did you mean `wipe`?"]);
    with_config("{isKey: B}").assert_diagnostics(Error, &["`isKey` names `B`, which is not a column"]);
}

#[test]
fn an_option_may_name_a_column_that_the_table_omits() {
    let create = "CREATE TABLE {{ this }} ({% for c in columns if not c.isKey %}{{ c.name }} {{ c.dataType }}, {% endfor %}N INT)";
    let node = "type: audit log\nfrom: SRC\nconfig: {isKey: a}";
    let files = AUDIT_LOG.map(|(path, text)| (path, if path.contains("create") { create } else { text }));
    let project = shop(&[&files[..], &[("nodes/T.yml", node)]].concat()).assert_valid();
    assert!(project.node("T").columns.iter().all(|column| column.name.as_str() != "A"));
}

#[test]
fn templates_receive_the_full_context() {
    let hashed = json!({"hashDetails": {"hashAlgorithm": "MD5"}, "hashedColumns": [id("T", "K")]});
    let columns = [
        with(
            column("K", "NUMBER", &[create_passthrough("SRC", "ID")]),
            json!({"appliedColumnTests": {"hasNull": true}}),
        ),
        with(column("X", "TEXT", &[transform("'{{ node.name | lower }}'")]), json!({"defaultValue": "'?'"})),
        with(column("H", "TEXT", &[]), hashed),
    ];
    let config = json!({"extras": {"items": [{"of": id("T", "X"), "note": "{{ 1 + 1 }}"}]}});
    let operation =
        json!({"description": "d", "materializationType": "task", "config": config, "metadata": {"columns": columns}});
    for (expression, expected) in [
        ("[node.description, node.materializationType, node.isMultisource] | join", "dtaskFalse"),
        ("node.override.create.enabled ~ desiredState.node.name ~ (currentState is defined)", "FalseTFalse"),
        ("columns | map(attribute='transform') | list", r#"['', "'t'", '']"#),
        ("columns[1].defaultValue ~ columns[0].tests[0].name", "'?'K: Null"),
        ("columns | selectattr('hashDetails', 'defined') | map(attribute='name') | first", "H"),
        ("columns[2].hashDetails.algorithm ~ columns[2].hashDetails.columns[0].name", "MD5K"),
        ("hash(columns[:1], algo='MD5')", r#"CAST(MD5(NVL(CAST("SRC"."ID" AS VARCHAR), 'null')) AS VARCHAR)"#),
        ("sources[0].columns[0].sourceColumns[0].column.name ~ columns[0].sourceColumns[0].node.name", "IDSRC"),
        ("sources[0].dependencies[0].node.location.name ~ sources[0].dependencies[0].columns[1].name", "RAWA"),
        ("config.extras['items'][0].of.dataType ~ config.extras.get('items')[0].note", "TEXT2"),
        ("(storageLocations | selectattr('name', 'equalto', 'DW') | first).schema", "DW"),
        ("' Ab '.strip().lower().startswith('a') and '12'.isdigit() and 'a,b'.find(',') == 1", "True"),
        ("absent.deeply ~ (absent | default('-')) ~ config.unset", "-"),
    ] {
        let run = format!(
            "{{% set ns = namespace(at=0) %}}{{% set ns.at = 1 %}}CALL P{{{{ ns.at }}}}({{{{ {expression} }}}})"
        );
        let project = with_templates("", &run, operation.clone()).assert_valid();
        assert_eq!(project.sql("T"), [format!("CALL P1({expected})")], "{expression}");
    }
}

#[test]
fn a_create_template_never_removes_rows() {
    let create = "\
CREATE OR REPLACE TABLE {{ this }} (ID NUMBER WITH TAG (a = 'b'));
create or replace transient table {{ ref_no_link('DW', 'T_LOG') }} (N NUMBER);
CREATE OR REPLACE STREAM S ON TABLE {{ this }};
DROP TABLE OTHER; TRUNCATE {{ this }};
INSERT INTO {{ this }} (ID) VALUES (0);
{{ stage('Task') }} CREATE OR REPLACE TASK K AS BEGIN CALL A(); CALL B(); END;";
    let project = with_templates(create, "", json!({})).assert_valid();
    assert_patterns_match(
        &collapse_whitespace(project.sql("T")),
        &[
            r#"CREATE TABLE IF NOT EXISTS "DW"."T" (ID NUMBER WITH TAG"#,
            r#"CREATE TRANSIENT TABLE IF NOT EXISTS "DW"."T_LOG""#,
            "CREATE STREAM IF NOT EXISTS S",
            r#"(ID) SELECT * FROM ( VALUES (0) )…WHERE NOT EXISTS (SELECT 1 FROM "DW"."T")"#,
            "CALL A(); CALL B(); END",
        ],
    );
    project.assert_diagnostics(
        Warning,
        &["never altered or dropped: the statement has `TAG`", "skipped: DROP", "skipped: TRUNCATE"],
    );
    for hidden in [
        "EXECUTE IMMEDIATE 'create or replace table T (A INT)'",
        "BEGIN DROP TABLE T; END",
        "BEGIN IF (TRUE) THEN ALTER TABLE U DROP A; END IF; END",
        "BEGIN EXECUTE IMMEDIATE 'DROP TABLE ' || :name; END",
        "EXECUTE IMMEDIATE $$ MERGE INTO U USING V ON TRUE WHEN MATCHED THEN DELETE $$",
        "CREATE TABLE {{ this }} (A INT); ALTER TABLE U SWAP WITH {{ this }}",
    ] {
        with_templates(hidden, "", json!({})).assert_diagnostics(Error, &["could lose rows"]);
    }
    for harmless in ["CALL NOTIFY('delete old rows')", "ALTER TASK K SET COMMENT = 'truncate daily'"] {
        with_templates(harmless, "", json!({})).assert_valid();
    }
}

#[test]
fn a_table_created_from_a_query_is_populated_once() {
    let project =
        with_templates("CREATE OR REPLACE TABLE {{ this }} AS SELECT 1 AS ID, 'a' AS A", "", json!({})).assert_valid();
    assert_patterns_match(
        &collapse_whitespace(project.sql("T")),
        &["CREATE TABLE IF NOT EXISTS", "INSERT…SELECT 1 AS ID…WHERE NOT EXISTS"],
    );
}

#[test]
fn a_load_that_replaces_its_table_counts_as_truncating_and_is_not_atomic() {
    let run = "CREATE OR REPLACE TABLE {{ this }} AS SELECT 1 AS ID {{ test_stage('Soft') }} SELECT 1";
    let project = with_templates("CREATE TABLE {{ this }} (ID NUMBER)", run, json!({})).assert_valid();
    let script = project.node("T").load_script(Clock::Live);
    assert!(project.node("T").settings.truncate && script.transaction.is_empty());
    let steps: Vec<_> = script.into_stages().into_iter().flat_map(|stage| stage.steps).collect();
    assert_matches!(&steps[..], [Step::User(_), Step::Check(check)] if check.on_failure == OnFailure::Continue);
}

#[test]
fn a_view_is_created_by_the_templates_own_statement() {
    let create = "CREATE OR REPLACE SECURE VIEW {{ this }} AS SELECT ID {{ sources[0].join }}";
    let project = with_templates(create, "SELECT 1", json!({})).assert_valid();
    assert!(project.node("T").is_view());
    assert_patterns_match(&project.sql("T"), &["SECURE VIEW"]);
}

#[test]
fn an_error_names_the_templates_line() {
    with_templates("\n{{ parameters.warehouse }}", "", json!({})).assert_diagnostics(
        Error,
        &["DW.T: the parameter `warehouse` has no value (at nodeTypes/AuditLog-57/create.sql.j2:2)"],
    );
    with_templates("", "\n\n{% if %}", json!({})).assert_diagnostics(Error, &["not valid Jinja…run.sql.j2:3"]);
}

#[test]
fn edited_built_ins_and_cached_packages_run_their_own_templates() {
    let project = workspace(
        &[node("T", "Fact", json!({})), node("U", "P:::3", json!({}))],
        &[
            ("nodeTypes/Fact-Fact/definition.yml", "{id: Fact, name: Fact}"),
            ("nodeTypes/Fact-Fact/run.sql.j2", "CALL EDITED()"),
            ("packages/P.yml", "{name: P, packageID: '@someone/p'}"),
            (".coa/cache/packages/P/macros/m.yml", "macroString: '{% macro own() %}OWN{% endmacro %}'"),
            (".coa/cache/packages/P/nodeTypes/X-3/definition.yml", "{id: 3, name: X}"),
            (
                ".coa/cache/packages/P/nodeTypes/X-3/run.sql.j2",
                "{% import 'P' as p with context %}CALL {{ own() }}_{{ p.own() }}()",
            ),
        ],
    )
    .assert_valid();
    assert_eq!([project.sql("T"), project.sql("U")], [["CALL EDITED()"], ["CALL OWN_OWN()"]]);
    assert_eq!(project.node("T").kind.name(), "fact-1");
}
