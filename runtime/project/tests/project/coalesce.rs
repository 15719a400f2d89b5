//! Coalesce workspaces, with the edge cases found in real ones.

use nodetype::Severity::{Error, Warning};
use nodetype::{CheckStatus, DataType};
use nodetype_project::{Overrides, ProjectConfig, Selection, WarehouseConfig};
use serde_json::{Value, json};

use crate::selection::{create_selection, select_names};
use crate::workspace::{
    column, create_passthrough, create_ref_mapping, files, id, mapping, node, source, transform, with, workspace,
};
use crate::{Checked, create_directory};

fn create_stage(columns: &[Value]) -> Value {
    node("T", "Stage", json!({"metadata": {"columns": columns}}))
}

#[test]
fn a_column_is_its_transform_or_its_upstream_column_by_id_or_null() {
    let project = workspace(
        &[create_stage(&[
            column("Renamed #", "NUMBER", &[create_passthrough("SRC", "ID"), create_passthrough("SRC", "surplus")]),
            column(
                "LOUD",
                "",
                &[with(create_passthrough("SRC", "gone"), json!({"transform": "UPPER(\"SRC\".\"A\") -- why"}))],
            ),
            column("NEVER", "DATE", &[create_passthrough("0", "0")]),
            column("SHORT", "DATE", &[]),
        ])],
        &[],
    )
    .assert_valid();
    let exprs = ["Renamed #", "LOUD", "NEVER", "SHORT"].map(|name| project.get_exprs("T", name)[0]);
    assert_eq!(exprs, [r#""SRC"."ID""#, "UPPER(\"SRC\".\"A\") -- why\n", "NULL", "NULL"]);
}

#[test]
fn a_mapping_to_a_deleted_column_is_an_error() {
    let columns = [
        column("X", "DATE", &[create_passthrough("SRC", "gone")]),
        column("Y", "DATE", &[create_passthrough("gone", "ID")]),
    ];
    workspace(&[create_stage(&columns)], &[]).assert_diagnostics(
        Error,
        &[
            "`X` is mapped to a column that `RAW.SRC` no longer has; map it again",
            "`Y` is mapped to a node that no longer",
        ],
    );
}

#[test]
fn types_are_found_by_package_not_by_alias() {
    let nodes =
        [node("V", "AdvancedDeploy:::188", json!({})), node("W", "7", json!({})), node("X", "Other:::188", json!({}))];
    let project = workspace(
        &nodes,
        &[
            ("packages/a.yml", "{name: AdvancedDeploy, packageID: '@coalesce/snowflake/base-node-types'}"),
            ("packages/b.yml", "{name: Other, packageID: '@someone/other'}"),
            ("nodeTypes/Work-Advanced-7/definition.yml", "{id: 7, name: Work  Advanced Deploy}"),
        ],
    )
    .assert_valid();
    assert_eq!(["V", "W", "X"].map(|name| project.node(name).kind.name()), ["work", "work", "source"]);
    assert!(project.node("V").is_view());
    project.assert_diagnostics(
        Warning,
        &["the built-in `work` replaces the local type", "DW.X: …`other`…read like a source"],
    );
}

#[test]
fn a_child_of_an_unsupported_node_still_builds() {
    let reader = |name: &str, upstream: &str, column_id: &str| {
        let reference =
            json!({"columnReferences": [{"stepCounter": upstream.to_lowercase(), "columnCounter": column_id}]});
        let metadata = json!({"columns": [column("ID", "NUMBER", &[reference])], "sourceMapping": [create_ref_mapping("DW", upstream)]});
        node(name, "Stage", json!({"metadata": metadata}))
    };
    let untyped =
        node("ODD", "99", json!({"metadata": {"columns": [column("ID", "", &[create_passthrough("SRC", "ID")])]}}));
    let nodes = [untyped, reader("T", "ODD", "id"), reader("U", "Q", "ID")];
    let project =
        workspace(&nodes, &[("nodes/DW-Q.sql", "@id(\"q\")\n@nodeType(\"5\")\nSELECT 1 AS ID")]).assert_valid();
    project.assert_diagnostics(Warning, &["DW.Q: nodes that are `.sql` files are not supported", "DW.ODD: "]);
    assert_eq!(project.node("ODD").columns[0].data_type, "NUMBER".parse::<DataType>().unwrap());
    assert_eq!(project.get_exprs("U", "ID"), [r#""ID""#]);
}

#[test]
fn flags_give_keys_and_system_columns() {
    let flagged = |column: Value, flag: &str| with(column, json!({flag: true}));
    let mut columns = vec![
        flagged(column("SK", "NUMBER", &[create_passthrough("SRC", "gone")]), "isSurrogateKey"),
        flagged(column("ID", "NUMBER", &[create_passthrough("SRC", "ID")]), "isBusinessKey"),
        flagged(column("A", "VARCHAR", &[create_passthrough("SRC", "A")]), "isChangeTracking"),
        flagged(column("V", "NUMBER", &[transform("")]), "isSystemVersion"),
        flagged(column("F", "VARCHAR", &[]), "isSystemCurrentFlag"),
        flagged(
            column("UNTIL", "TIMESTAMP", &[transform("CAST('2999-12-31 00:00:00' AS TIMESTAMP)")]),
            "isSystemEndDate",
        ),
    ];
    let now = [transform("CAST(CURRENT_TIMESTAMP AS TIMESTAMP)")];
    let dates = ["isSystemStartDate", "isSystemCreateDate", "isSystemUpdateDate"];
    columns.extend(dates.map(|flag| flagged(column(flag, "TIMESTAMP", &now), flag)));
    let project = workspace(&[node("T", "Dimension", json!({"metadata": {"columns": columns}}))], &[]).assert_valid();
    let node = project.node("T");
    assert_eq!(node.selected_columns().map(|column| column.name.as_str()).collect::<Vec<_>>(), ["ID", "A"]);
    assert!(node.columns[0].is_identity() && node.settings.versioned);
}

#[test]
fn each_mapping_has_its_own_values() {
    let columns = [
        column("A", "VARCHAR", &[create_passthrough("SRC", "A"), transform("'x'")]),
        column("B", "DATE", &[transform("CURRENT_DATE")]),
    ];
    let metadata = json!({"columns": columns, "sourceMapping": [create_ref_mapping("RAW", "SRC"), mapping("")]});
    let project = workspace(&[node("T", "Stage", json!({"metadata": metadata}))], &[]).assert_valid();
    assert_eq!(
        [project.get_exprs("T", "A"), project.get_exprs("T", "B")],
        [[r#""SRC"."A""#, "'x'"], ["CURRENT_DATE", "NULL"]]
    );
    project.assert_diagnostics(Warning, &["no `insertStrategy`"]);
}

#[test]
fn a_join_may_have_a_leading_comment_and_a_trailing_semicolon() {
    let join = "-- {{ ref('DW', 'OTHER') }}\nfrom {{ ref('RAW', 'SRC') }} s;";
    let stale = json!({"aliases": {"S": "src"}, "dependencies": [{"locationName": "DW", "nodeName": "STALE"}]});
    let columns =
        [column("ID", "NUMBER", &[transform("DISTINCT s.ID")]), column("A", "TEXT", &[create_passthrough("SRC", "A")])];
    let odd =
        node("T", "Stage", json!({"metadata": {"columns": columns, "sourceMapping": [with(mapping(join), stale)]}}));
    let project =
        workspace(&[odd, node("OTHER", "Stage", json!({})), node("STALE", "Stage", json!({}))], &[]).assert_valid();
    assert_eq!(project.node("T").sources[0].from.sql.as_str(), r#""RAW"."SRC" s"#);
    assert_eq!(project.get_parents("T"), ["RAW.SRC", "DW.STALE", "DW.OTHER"]);
    assert_eq!([project.get_exprs("T", "ID"), project.get_exprs("T", "A")], [["s.ID"], [r#""S"."A""#]]);
    assert!(project.node("T").settings.distinct);
    project.assert_diagnostics(Warning, &["the join calls `RAW.SRC` `S`", "`dependencies` lists `DW.STALE`"]);
}

#[test]
fn a_comment_may_reference_a_descendant_or_a_deleted_node() {
    let noted = |name, other| {
        let join = format!("FROM {{{{ ref('RAW', 'SRC') }}}} \"SRC\" -- JOIN {{{{ ref('DW', '{other}') }}}}");
        node(name, "Stage", json!({"metadata": {"sourceMapping": [mapping(&join)]}}))
    };
    let project = workspace(&[noted("A", "B"), noted("B", "A"), noted("C", "GONE")], &[]).assert_valid();
    assert!(["A", "B", "C"].iter().all(|name| project.get_parents(name) == ["RAW.SRC"]));
}

#[test]
fn only_a_parameter_must_be_defined() {
    let with_transform = |sql| workspace(&[create_stage(&[column("X", "TEXT", &[transform(sql)])])], &[]);
    let lenient = "'{% if parameters.full or n == 2 %}a{% endif %}{{ config.absent.name }}'";
    assert_eq!(with_transform(lenient).assert_valid().get_exprs("T", "X"), ["''"]);
    for strict in [
        "'{{ parameters.day | upper }}'",
        "'{{ absent }}{{ parameters.day }}'",
        "'{{ absent }}{{ parameters.day | upper }}'",
        "'{{ absent }}{{ 'a' ~ parameters['day'] }}'",
        "'{{ parameters.day.upper() }}'",
        "{% set d = parameters.day %}{{ 'a' ~ d }}",
    ] {
        with_transform(strict).assert_diagnostics(Error, &["the parameter `day` has no value…--param day="]);
    }
}

#[test]
fn a_missing_parameter_is_an_error_at_any_depth() {
    let with_transform = |sql| {
        let parameters = ("workspace.yml", "parameters: {a: {c: 1, list: [{x: 2}]}}");
        workspace(&[create_stage(&[column("X", "TEXT", &[transform(sql)])])], &[parameters])
    };
    let valid = "'{{ parameters.a.list[-1].x }}{{ parameters.a.b | default(3) }}{{ parameters.a | tojson }}'";
    assert_eq!(with_transform(valid).assert_valid().get_exprs("T", "X"), [r#"'23{"c": 1, "list": [{"x": 2}]}'"#]);
    for (sql, name) in [
        ("'{{ parameters.a.b }}'", "`a.b`"),
        ("'{{ parameters['a']['b'] | upper }}'", "`a.b`"),
        ("{% set p = parameters.a %}'{{ p.b | upper }}'", "`a.b`"),
        ("'{% for row in parameters.a.list %}{{ row.y }}{% endfor %}'", "`a.list.0.y`"),
    ] {
        with_transform(sql).assert_diagnostics(Error, &[&format!("the parameter {name} has no value")]);
    }
}

#[test]
fn an_override_replaces_only_a_views_script() {
    let script = "{{ stage('Own') }}CREATE OR REPLACE VIEW {{ ref('DW', node.name) }} AS SELECT 1 AS X FROM {{ ref('RAW', 'SRC') }}";
    let overriding = |name, sql_type, is_on| {
        let mapping = with(create_ref_mapping("RAW", "SRC"), json!({"customSQL": {"customSQL": script}}));
        node(name, sql_type, json!({"overrideSQL": is_on, "metadata": {"sourceMapping": [mapping]}}))
    };
    let nodes = [overriding("V", "View", true), overriding("OFF", "View", false), overriding("T", "Stage", true)];
    let project = workspace(&nodes, &[]).assert_valid();
    assert_eq!(project.sql("V"), [r#"CREATE OR REPLACE VIEW "DW"."V" AS SELECT 1 AS X FROM "RAW"."SRC""#]);
    assert_eq!(project.get_parents("V"), ["RAW.SRC"]);
    assert!(["OFF", "T"].iter().all(|name| project.node(name).settings.override_sql.is_none()));
}

#[test]
fn tests_create_no_cycle_and_an_invalid_optional_test_is_skipped() {
    let test =
        |sql: &str| json!({"name": "Test", "templateString": sql, "runOrder": "Before", "continueOnFailure": true});
    let tests =
        [test(""), test("{{ absent.check() }}"), test("SELECT 1 FROM {{ ref('DW', 'U') }}, {{ ref('DW', 'SIDE') }}")];
    let tested = node("T", "Stage", json!({"config": {"testsEnabled": true}, "metadata": {"appliedNodeTests": tests}}));
    let child = node(
        "U",
        "Stage",
        json!({"metadata": {"columns": [column("X", "DATE", &[])], "sourceMapping": [create_ref_mapping("DW", "T")]}}),
    );
    let project = workspace(&[tested, child, node("SIDE", "Stage", json!({}))], &[]).assert_valid();
    assert_eq!(
        (project.node("T").tests.len(), project.get_parents("T")),
        (1, vec!["RAW.SRC".into(), "DW.SIDE".into()])
    );
    project.assert_diagnostics(Warning, &["the test `Test` is skipped"]);
}

#[test]
fn a_hash_covers_its_inputs_expressions_in_order() {
    let hash = |inputs: &[&str]| {
        let inputs: Vec<_> = inputs.iter().map(|name| id("T", name)).collect();
        with(column("H", "STRING", &[]), json!({"hashDetails": {"hashAlgorithm": "MD5"}, "hashedColumns": inputs}))
    };
    let plain = with(column("X", "NUMBER", &[create_passthrough("SRC", "ID")]), json!({"hashDetails": null}));
    let project =
        workspace(&[create_stage(&[hash(&["Y", "X"]), plain, column("Y", "TEXT", &[transform("'y'")])])], &[])
            .assert_valid();
    let expected = r#"MD5(NVL(CAST('y' AS VARCHAR), 'null') || '||' || NVL(CAST("SRC"."ID" AS VARCHAR), 'null'))"#;
    assert_eq!(project.get_exprs("T", "H"), [expected]);
    assert_eq!(workspace(&[create_stage(&[hash(&["H", "H"])])], &[]).node("T").check_status, CheckStatus::Invalid);
}

#[test]
fn macros_variables_and_parameters_are_in_scope() {
    let sql = "{{ quoted(package.word ~ parameters.a.b ~ config.suffix ~ get_value_by_column_attribute('is_hk')) }}";
    let columns = [with(column("K", "TEXT", &[transform(sql)]), json!({"config": {"is_hk": true}}))];
    let project = workspace(
        &[node("T", "Stage", json!({"config": {"suffix": "{{ 1 + 2 }}"}, "metadata": {"columns": columns}}))],
        &[
            (
                "macros/macro-1.yml",
                "macroString: \"{% import 'P' as p with context %}{% macro quoted(x) %}'{{ x }}'{% endmacro %}\"",
            ),
            ("packages/P.yml", "{name: P, config: {packageVariables: \"{% set package = {'word': 1} %}\"}}"),
            ("workspace.yml", "parameters: {a: {b: 2}}"),
        ],
    );
    assert_eq!(project.assert_valid().get_exprs("T", "K"), ["'123K'"]);
}

#[test]
fn an_invalid_file_or_job_does_not_affect_others() {
    let child = node(
        "U",
        "Stage",
        json!({"metadata": {"columns": [column("X", "DATE", &[create_passthrough("BAD", "X")])], "sourceMapping": [create_ref_mapping("DW", "BAD")]}}),
    );
    let project = workspace(
        &[node("T", "Stage", json!({})), child],
        &[
            ("nodes/DW-BAD.yml", "id: bad\noperation: [\n"),
            ("jobs/bad.yml", "{name: bad, includeSelector: '+{name:}'}"),
            ("jobs/good.yml", "{name: good, includeSelector: '{subgraph: \"My Graph\"} OR {name: DELETED}'}"),
            ("subgraphs/g.yml", "{name: My Graph, steps: [t, deleted]}"),
            ("macros/macro-1.yml", "macroString: '{% macro'"),
            ("environments/bad.yml", "["),
            ("nodeTypes/Stage-Stage/definition.yml", "["),
        ],
    );
    project.assert_diagnostics(Error, &["DW.BAD: this is not valid YAML"]);
    assert!(project.graph.incomplete && matches!(project.node("U").check_status, CheckStatus::Blocked(_)));
    let job = |name: &str| select_names(&project, &Selection { job: Some(name.to_owned()), ..Selection::default() });
    assert_eq!(job("good").unwrap(), "T");
    assert!(job("bad").unwrap_err().contains("the job `bad` cannot run"));
    assert_eq!(select_names(&project, &create_selection("{nodeType: Stage} AND {nodeID: t}")).unwrap(), "T");
}

#[test]
fn two_nodes_cannot_share_an_id() {
    let duplicate = with(node("U", "Stage", json!({})), json!({"id": "t"}));
    workspace(&[node("T", "Stage", json!({})), duplicate], &[])
        .assert_diagnostics(Error, &["DW.T: …same id", "DW.U: …same id"]);
}

#[test]
fn snowflake_needs_mappings() {
    let environment = "{id: 4, name: Prod, mappingDefinitions: {RAW: {database: Db, schema: in}}}";
    let root = files(&[node("T", "Stage", json!({}))], &[("environments/Prod-4.yml", environment)]);
    let mut overrides = Overrides { target: Some(WarehouseConfig::Snowflake("c".into())), ..Overrides::default() };
    assert!(ProjectConfig::open(root.path(), &overrides).unwrap_err()[0].to_string().contains("--env"));
    overrides.environment = Some("prod".into());
    let project = Checked::of(root, &overrides);
    assert_eq!(project.node("SRC").object.to_string(), "Db.in.SRC");
    project.assert_diagnostics(Warning, &["`Prod` does not map the location `DW`"]);
}

#[test]
fn the_legacy_layout_is_read_with_its_integer_ids() {
    let data = "\
version: 2
locations:
  RAW: {mappingDefinitions: {1: {database: D, schema: S}}}
macros: {1: {macroString: '{% macro one() %}1{% endmacro %}'}}
subgraphs: {3: {name: G, steps: [12]}}
jobs: {5: {name: J, includeSelector: '{subgraph: G}'}}
stepTypes: {Work-9: {id: '9', name: Work Advanced Deploy}}
";
    let columns = [
        column("X", "NUMBER", &[json!({"columnReferences": [{"stepCounter": "11", "columnCounter": 7}]})]),
        column("Y", "NUMBER", &[transform("{{ one() }}")]),
    ];
    let stage = node("T", "", json!({"sqlType": 9, "metadata": {"columns": columns}}));
    let mut source = source();
    source["operation"]["metadata"]["columns"][0]["columnReference"]["columnCounter"] = "7".into();
    let step = |node: &Value, id: u32| {
        json!({"steps": {"N-1": {"operation": node["operation"], "stepCounter": id}}}).to_string()
    };
    let root = create_directory(&[
        ("data.yml", data.to_owned()),
        ("nodes/S.yml", step(&source, 11)),
        ("nodes/T.yml", step(&stage, 12)),
    ]);
    let project =
        Checked::of(root, &Overrides { environment: Some("1".into()), keep_mappings: true, ..Overrides::default() })
            .assert_valid();
    assert_eq!([project.get_exprs("T", "X"), project.get_exprs("T", "Y")], [[r#""SRC"."ID""#], ["1"]]);
    assert_eq!(project.node("SRC").object.to_string(), "D.S.SRC");
    assert_eq!(select_names(&project, &Selection { job: Some("J".into()), ..Selection::default() }).unwrap(), "T");
}

#[test]
fn a_transform_with_an_editor_token_or_blank_output_is_an_error() {
    for (written, cause) in [("UPPER({{SRC}})", "only in Coalesce's editor"), ("{{ nothing }}", "gives no SQL")] {
        let metadata = json!({"columns": [column("A", "VARCHAR", &[transform(written)])]});
        let project = workspace(&[node("T", "Stage", json!({"metadata": metadata}))], &[]);
        assert!(project.graph.errors().any(|error| error.problem.message.contains(cause)), "{written}");
    }
}
