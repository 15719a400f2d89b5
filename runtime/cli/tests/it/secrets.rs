//! A secret in any position of a project appears only in the output of commands that show rendered SQL.

use std::path::Path;

use nodetype_testkit::{Result, Sandbox, json};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::binary::nodetype;

/// The number of consecutive characters of a secret that count as a leak.
const LEAK_LENGTH: usize = 6;

/// Jinja expressions that read the secret.
const READS: [&str; 4] =
    ["env_var('TOKEN')", "parameters.from_variable", "parameters.given", "parameters.nested.given"];
/// Tags that print `VALUE`.
const PRINTS: [&str; 8] = [
    "{{ VALUE }}",
    "{{ VALUE | upper }}",
    "{{ VALUE | escape }}",
    "{{ VALUE | reverse }}",
    "{{ VALUE[2:] }}",
    "{{ prefixed(VALUE) }}",
    "{% set copy = VALUE | lower %}{{ copy }}",
    "{% if VALUE | length > 3 %}{{ VALUE }}{% else %}none{% endif %}",
];
/// Nodes that put `SECRET` in their SQL. Most fail in `check`, in the deploy or in the load.
const NODES: [&str; 14] = [
    r#"type: work, from: SRC, columns: [{name: X, expr: "SHA2(A || 'SECRET')", default: "'SECRET'"}]"#,
    r#"type: work, from: SRC, columns: [{name: X, expr: "TO_NUMBER('SECRET')"}]"#,
    r#"type: work, from: SRC, columns: [{name: X, expr: "SECRET"}]"#,
    r#"type: work, from: SRC, columns: [{name: X, expr: "'SECRET' 'a' +"}]"#,
    r#"type: work, from: SRC, columns: [{name: X, expr: "'SECRET'", tests: [{accepted_values: [a]}]}]"#,
    r#"type: work, from: SRC, tests: [{name: t, sql: "SELECT 'SECRET' AS FOUND"}]"#,
    r#"type: work, from: SRC, config: {pre_sql: "CALL NOTIFY('SECRET')"}"#,
    r#"type: work, from: SRC, config: {post_sql: "CALL A_PROCEDURE_WITH_A_LONG_NAME('and a long argument', 'SECRET')"}"#,
    r#"type: work, sql: "SELECT 1 AS X FROM MISSING_SECRET", config: {create_as: view}"#,
    r#"type: work, sql: "SELECT 'SECRET' AS X", config: {create_as: view}"#,
    r#"type: dimension, sql: "SELECT 'SECRET' AS K, A FROM {{ ref('SRC') }}", config: {business_key: K}"#,
    r#"type: vault-stage, from: SRC, config: {record_source: "'SECRET'", hash_keys: {HK: ID}}"#,
    r#"type: custom, config: {text: "SECRET"}"#,
    r#"type: custom, config: {text: "1"}"#,
];

fn write_project(sandbox: &Sandbox, tags: &[String]) -> Result<()> {
    let parameters = json!({"from_variable": "{{ env_var('TOKEN') }}", "given": "", "nested": {"given": ""}});
    sandbox.write("nodetype.yml", &json!({"name": "shop", "parameters": parameters}).to_string())?;
    sandbox.write("macros/m.sql", "{% macro prefixed(text) %}x_{{ text }}{% endmacro %}")?;
    sandbox.write("rows.csv", "id,a\n1,x\n2,y\n")?;
    sandbox.node("SRC", "{type: source, file: rows.csv, columns: [{name: ID, type: INT}, {name: A, type: TEXT}]}")?;
    sandbox.write("nodeTypes/custom/definition.yml", "name: Custom")?;
    let create = format!("CREATE TABLE {{{{ this }}}} (N NUMBER, A VARCHAR DEFAULT '{}')", tags[0]);
    let run =
        format!("{{{{ stage('Load') }}}} INSERT INTO {{{{ this }}}} SELECT '{{{{ config.text }}}}', '{}'", tags[1]);
    sandbox.write("nodeTypes/custom/create.sql.j2", &create)?;
    sandbox.write("nodeTypes/custom/run.sql.j2", &run)?;
    let mut nodes = NODES.iter().zip(tags).enumerate();
    nodes.try_for_each(|(index, (node, tag))| {
        sandbox.node(&format!("N{index}"), &format!("{{{}}}", node.replace("SECRET", tag)))
    })
}

/// Returns both output streams of a command that receives `secret` in each possible way.
fn run_command(sandbox: &Sandbox, secret: &str, arguments: &[&str]) -> String {
    let parameters = ["given", "nested.given"].map(|name| format!("--param={name}={secret}"));
    let output = nodetype(sandbox.path()).env("TOKEN", secret).args(arguments).args(parameters).output().unwrap();
    assert!(matches!(output.status.code(), Some(0 | 1)), "{arguments:?}: {output:?}");
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

fn read_files(directory: &Path) -> String {
    let read_entry = |entry: std::io::Result<std::fs::DirEntry>| match entry.unwrap().path() {
        path if path.ends_with("vendor") => String::new(),
        path if path.is_dir() => read_files(&path),
        path => std::fs::read_to_string(path).unwrap(),
    };
    directory.read_dir().unwrap().map(read_entry).collect()
}

/// Returns the first line of `text` that contains a part of `secret`, forwards or backwards and case-insensitive.
fn find_leak<'t>(text: &'t str, secret: &str) -> Option<&'t str> {
    let forms = [secret.to_lowercase(), secret.to_lowercase().chars().rev().collect()];
    let parts = forms.iter().flat_map(|form| (LEAK_LENGTH..=form.len()).map(|end| &form[end - LEAK_LENGTH..end]));
    let parts: Vec<&str> = parts.collect();
    text.lines().find(|line| {
        let line = line.to_lowercase();
        parts.iter().any(|part| line.contains(part))
    })
}

fn assert_no_leak(secret: &str, tags: &[String]) -> Result<()> {
    let sandbox = Sandbox::new(nodetype_cli::builtin())?;
    write_project(&sandbox, tags)?;
    let run = |command: &str| run_command(&sandbox, secret, &command.split(' ').collect::<Vec<_>>());
    for command in ["render --skip-broken", "plan --skip-broken --sql", "plan --skip-broken --format json"] {
        assert!(find_leak(&run(command), secret).is_some(), "`{command}` must show the value");
    }
    let commands = [
        "check",
        "check --format json",
        "plan --skip-broken --out target/plan.json",
        "deploy --skip-broken --format json",
        "build --skip-broken",
        "run --skip-broken --format json",
        "test --skip-broken",
        "runs --format json",
        "lineage N0.X",
        "lineage N11.RSRC --format json",
        "docs",
    ];
    let mut outputs = Vec::from(commands.map(|command| (command, run(command))));
    assert!(outputs[4].1.contains("Failed") && outputs[4].1.contains("2 inserted"), "{}", outputs[4].1);
    outputs.push(("written files", read_files(&sandbox.path().join("target"))));
    for (origin, query) in [
        ("state", "SELECT * FROM NODETYPE.NODES"),
        ("run log", "SELECT * FROM NODETYPE.RUN_LOG"),
        ("query error", &format!("SELECT TO_NUMBER('{}')", tags[2])),
    ] {
        let output = run_command(&sandbox, secret, &["query", "--csv", query]);
        assert_eq!(output.contains("error:"), origin == "query error", "{output}");
        outputs.push((origin, output));
    }
    let leaks: Vec<_> =
        outputs.iter().filter_map(|(origin, output)| Some((origin, find_leak(output, secret)?))).collect();
    assert!(leaks.is_empty(), "{leaks:#?}");
    Ok(())
}

fn generate_tag() -> impl Strategy<Value = String> {
    (select(&PRINTS), select(&READS)).prop_map(|(print, read)| print.replace("VALUE", read))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2, rng_seed: RngSeed::Fixed(1), max_shrink_iters: 0, failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn a_secret_appears_only_in_rendered_sql(
        secret in "[a-z][A-Za-z0-9]{11,40}",
        tags in proptest::collection::vec(generate_tag(), NODES.len()),
    ) {
        assert_no_leak(&secret, &tags).unwrap();
    }
}
