//! The project file and node files.

use std::assert_matches;

use nodetype::Severity::Error;
use nodetype::{CheckStatus, Name};
use nodetype_project::{Overrides, ProjectConfig, WarehouseConfig};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{Checked, SHOP, assert_patterns_match, create_directory, shop, write};

const DIMENSION: &str = "\
type: dimension
from: SRC
columns:
  - ID
  - name: CITY
    expr: |
      UPPER(
        A)
    type: VARCHAR(40)
    tests: [not_null]
config:
  business_key: [ID]
  truncate_before: true
";

#[test]
fn a_bare_from_is_the_object_under_the_nodes_name() {
    let project = shop(&[("nodes/a/b/stg.yaml", "type: work\nfrom: src")]).assert_valid();
    assert_eq!(project.node("STG").sources[0].from.sql.as_str(), r#""RAW"."SRC" AS "SRC""#);
    assert_eq!(project.get_parents("STG"), ["RAW.SRC"]);
}

#[test]
fn a_node_may_read_a_node_of_the_same_name_in_another_location() {
    let project = shop(&[("nodes/copy.yml", "name: SRC\ntype: work\nfrom: SRC\n---\nname: T\ntype: work\nfrom: SRC")]);
    project.assert_diagnostics(Error, &["copy.yml:7: DW.T: `SRC` could be …`RAW.SRC`…give its location"]);
}

#[test]
fn encoding_and_yaml_style_do_not_change_the_sql() {
    let clean = shop(&[("nodes/T.yml", DIMENSION)]).assert_valid().sql("T");
    let json = r#"{"type": "dimension", "from": "SRC", "config": {"business_key": "ID", "truncate_before": "true"},
        "columns": ["ID", {"name": "CITY", "expr": "UPPER(\n  A)", "type": "VARCHAR(40)", "tests": "not_null"}]}"#;
    let variants: [Vec<u8>; 6] = [
        format!("\u{feff}{}", DIMENSION.replace('\n', "\r\n")).into(),
        format!("\u{feff}{DIMENSION}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        format!("---\n# A comment\n{DIMENSION}\n---\n").into(),
        DIMENSION
            .replace("type: dimension", "Type: Dimension")
            .replace("true", "yes")
            .replace("- ID", "- id\n  -")
            .into(),
        format!("x-shared: &shared {{type: fact, from: SRC}}\n<<: *shared\n{}", DIMENSION.replace("from: SRC\n", ""))
            .into(),
        json.into(),
    ];
    for variant in variants {
        assert_eq!(shop(&[("nodes/T.yml", variant)]).assert_valid().sql("T"), clean);
    }
}

#[test]
fn every_error_is_found_in_one_pass() {
    let node = "\
type: dimension
from: SCR
descripton: x
deploy: maybe
columns:
  - {name: ID, type: NUMBR}
  - {nmae: A}
config: {busines_key: [ID]}
tests:
  - {name: t, sql: SELECT 1, when: befor}
";
    shop(&[("nodes/T.yml", node)]).assert_diagnostics(
        Error,
        &[
            "T.yml:2: DW.T: unknown node `SCR`; did you mean `SRC`?",
            "T.yml:3: …did you mean `description`?",
            "T.yml:4: …`deploy` must be a toggle, not `maybe`",
            "T.yml:6: …did you mean `NUMBER`?",
            "T.yml:7: …did you mean `name`?",
            "T.yml:7: …a column has no `name`",
            "T.yml:8: …did you mean `business_key`?",
            "T.yml:10: …did you mean `before`?",
        ],
    );
}

#[test]
fn common_errors_have_specific_messages() {
    for (node, expected) in [
        ("from: SRC", ":1: …has no `type`"),
        ("type: work\nlocation: WD\nfrom: SRC", ":2: …unknown location `WD`; did you mean `DW`?"),
        ("type: work\nfrom: {{ ref('SRC') }}", ":2: …double quotes"),
        ("type: work\nfrom: {{ ref('SRC') }} S", ":2: …double quotes"),
        ("type: work\nfrom: SRC WHERE ID > 1", ":2: …write `{{ ref('SRC') }}`"),
        ("type: work\nfrom: T", ":2: …cycle"),
        ("type: work\nfrom: SRC\nfrom: SRC", ":3: …given twice"),
        ("type: work\nfrom: SRC\nsources: [SRC]", ":3: …takes the place of `from`"),
        ("type: work\nfrom: SRC\ncolumns: ID, A", ":3: …write `[ID, A]`"),
        ("type: work\nfrom: SRC\nconfig:\n\tdistinct: true", ":4: …not tabs"),
        ("```yaml\ntype: work\n```", "belong to Markdown"),
        ("type: work\nfrom:\u{a0}SRC\ntags: a", "no-break space"),
        ("type: work\nfrom: SRC\ncast: false", "a table always casts"),
        ("- type: work", ":1: …must be a map, not a list"),
    ] {
        shop(&[("nodes/T.yml", node)]).assert_diagnostics(Error, &[expected]);
    }
}

#[test]
fn a_scalar_is_converted_to_the_expected_type() {
    let node = "\
type: persistent-stage
from: SRC
columns: [ID, A, {name: N, type: TEXT, expr: NULL}, {name: 2024, type: NUMBER, expr: 1.10}]
config: {business_key: ID, delete_strategy: Hard Delete, dml_column: A, delete_value: 010, cluster_by: ID}
";
    let project = shop(&[("nodes/T.yml", node)]).assert_valid();
    assert_eq!([project.get_exprs("T", "N"), project.get_exprs("T", "2024")], [["NULL"], ["1.10"]]);
    assert!(project.node("T").config.contains(&("delete_value", "010".into())));
    assert_eq!(project.node("T").settings.cluster_by.len(), 1);
}

#[test]
fn each_source_has_its_own_expressions() {
    let node = "type: work\nsources: [SRC, {from: SRC, exprs: {a: \"'store'\"}}]\ncolumns: [ID, A]";
    assert_eq!(shop(&[("nodes/T.yml", node)]).assert_valid().get_exprs("T", "A"), ["\"A\"", "'store'"]);
}

#[test]
fn system_columns_can_be_renamed_and_overridden() {
    let changes = "system_columns: {T_KEY: SK, system_end_date: {name: UNTIL, expr: \"'9999-01-01'\"}}";
    let project = shop(&[("nodes/T.yml", format!("{DIMENSION}{changes}"))]).assert_valid();
    assert!(project.node("T").find_column(&Name::exact("SK")).unwrap().is_identity());
    assert_eq!(project.get_exprs("T", "UNTIL"), ["'9999-01-01'"]);
}

#[test]
fn errors_in_a_query_file_report_its_line_numbers() {
    let with = |query| shop(&[("nodes/T.yml", "type: work\n"), ("nodes/T.sql", query)]);
    let project = with("SELECT ID FROM {{ ref('SRC') }};\r\n").assert_valid();
    assert_eq!(project.node("T").columns.len(), 1);
    shop(&[("nodes/U.sql", "SELECT 1")]).assert_diagnostics(Error, &["nodes/U.sql:1: …belongs to no node"]);
    with("\nSELECT ID\nFROM {{ ref('SCR') }}").assert_diagnostics(Error, &["nodes/T.sql:3: DW.T: unknown node"]);
}

#[test]
fn nodes_of_an_unreadable_file_are_invalid_but_resolvable() {
    let broken = "name: ONE\nlocation: RAW\ntype: [work\n---\nname: TWO\n";
    let project = shop(&[("nodes/two.yml", broken), ("nodes/T.yml", "type: work\nfrom: RAW.ONE")]);
    project.assert_diagnostics(Error, &["RAW.ONE: this is not valid YAML", "DW.TWO: this is not valid YAML"]);
    assert!(project.graph.incomplete);
    assert_matches!(project.node("T").check_status, CheckStatus::Blocked(_));
}

#[test]
fn input_past_a_limit_is_rejected() {
    let doubling = (1..40).map(|level| format!("x-{level}: &a{level} [*a{0}, *a{0}]\n", level - 1));
    let bomb = format!("x-0: &a0 [1]\n{}", doubling.collect::<String>());
    shop(&[("nodes/T.yml", bomb)]).assert_diagnostics(Error, &["aliases expand the file"]);
    shop(&[("nodes/T.yml", format!("tags: {}{}", "[".repeat(99), "]".repeat(99)))])
        .assert_diagnostics(Error, &["64 deep"]);
    shop(&[("nodes/T.yml", b"description: caf\xe9")]).assert_diagnostics(Error, &["save it as UTF-8"]);
}

const ENVIRONMENTS: &str = "\
locations: [DW, RAW]
parameters: {region: EU, limits: {low: 1, high: 9}}
environments:
  dev: {duckdb: dev.duckdb}
  prod:
    snowflake: analytics
    locations: {raw: {database: landing, schema: shop}}
    state_schema: OPS.STATE
    parameters: {limits: {high: 99}}
";

#[test]
fn an_environment_maps_locations_only_on_snowflake() {
    let rendered = |target: Option<WarehouseConfig>, keep_mappings| {
        let root = create_directory(&[SHOP[1], ("nodetype.yml", ENVIRONMENTS)]);
        let parameters = vec![("limits.low".to_owned(), "5".to_owned())];
        let project = Checked::of(
            root,
            &Overrides { environment: Some("PROD".into()), target, parameters, keep_mappings, ..Overrides::default() },
        );
        let sql = project.project_index.render("{{ ref('SRC') }} {{ parameters.limits.low + parameters.limits.high }}");
        format!("{} {}", sql.unwrap(), project.graph.state_schema)
    };
    let duckdb = || Some(WarehouseConfig::DuckDb("other.duckdb".into()));
    assert_eq!(rendered(None, false), r#""LANDING"."SHOP"."SRC" 104 OPS.STATE"#);
    assert_eq!(rendered(duckdb(), true), rendered(None, false));
    assert_eq!(rendered(duckdb(), false), r#""RAW"."SRC" 104 STATE"#);
}

#[test]
fn the_default_database_completes_every_name() {
    let root = create_directory(&SHOP);
    let mut opened = ProjectConfig::open(root.path(), &Overrides::default()).unwrap();
    assert_eq!(
        (&*opened.environment, &opened.target),
        ("dev", &WarehouseConfig::DuckDb(root.path().join("shop.duckdb")))
    );
    opened.set_default_database(Name::exact("DB"));
    let project = opened.read(&nodetype_builtin::builtin()).project;
    assert_eq!([project.nodes[0].object.to_string(), project.state_schema.to_string()], ["DB.RAW.SRC", "DB.NODETYPE"]);
}

#[test]
fn every_error_in_the_settings_is_found() {
    let settings = "locatons: [DW]\nenvironments:\n  dev: {duckdb: a, snowflake: b}\njobs: {nightly: '{'}";
    let root = create_directory(&[("nodetype.yml", settings)]);
    let overrides = Overrides { environment: Some("dve".into()), ..Overrides::default() };
    let found: Vec<_> =
        ProjectConfig::open(root.path(), &overrides).unwrap_err().iter().map(ToString::to_string).collect();
    assert_patterns_match(
        &found,
        &[":1: …`locations`?", ":4: …`nightly`", ":3: …one warehouse", "did you mean `dev`?"],
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_corrupted_file_is_valid_or_has_a_diagnostic(edits in prop::collection::vec((0..DIMENSION.len(), "[\\[\\]{}:&*!|'\"#%é\n\t -]{0,3}"), 1..4)) {
        let mut characters: Vec<String> = DIMENSION.chars().map(String::from).collect();
        edits.into_iter().for_each(|(at, text)| characters[at] = text);
        let root = create_directory(&SHOP);
        write(root.path(), &[("nodes/T.yml", characters.concat())]);
        let project = Checked::of(root, &Overrides::default());
        let has_diagnostic = project.graph.diagnostics.iter().any(|found| found.file_position.file.ends_with("T.yml"));
        prop_assert!(has_diagnostic || project.node("T").check_status == CheckStatus::Valid);
    }
}
