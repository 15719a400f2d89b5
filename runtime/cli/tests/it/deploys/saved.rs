//! Plan files, and the values that they and the state may store.

use std::fs;

use nodetype_testkit::{Result, Sandbox, json};

use super::loaded;

const TRANSIENT: &str = "{type: dimension, from: SRC, config: {business_key: ID, create_as: transient_table}}";

fn save(sandbox: &Sandbox, arguments: &[&str]) -> Result<String> {
    let file = sandbox.path().join("plans/next.json").display().to_string();
    sandbox.command(&[&["plan", "--out", &file], arguments].concat()).exited(0)?;
    Ok(file)
}

#[test]
fn a_saved_plan_outlasts_loads_and_keeps_its_selection() -> Result<()> {
    let mut sandbox = loaded("{type: dimension, from: SRC, config: {business_key: ID}}")?;
    sandbox.node("T", TRANSIENT)?;
    sandbox.node("LATER", "{type: work, from: SRC}")?;
    let file = save(&sandbox, &["--select", "T"])?;
    sandbox.fill_table("SRC", &json!([[3, "c", "r"]]))?;
    sandbox.run(&["--select", "T"]).exited(0)?;

    sandbox.command(&["deploy", "--plan", &file]).exited(0)?;
    sandbox.command(&["plan"]).says("1 to create, 0 to change")?;
    sandbox.command(&["deploy", "--plan", &file]).exited(1)?.says("deployed to since")?;
    sandbox.deploy()?;
    sandbox.load("SRC", &json!([[4, "d", "s"]]))?;
    sandbox.expect("SELECT COUNT(*), COUNT(DISTINCT T_KEY) FROM DW.T", &json!([[4, 4]]))
}

#[test]
fn a_first_plan_stays_valid_when_a_source_file_creates_its_schema() -> Result<()> {
    let sandbox = super::sandbox(nodetype_cli::builtin())?;
    sandbox.write("towns.csv", "TOWN\nOslo\n")?;
    sandbox.node("TOWNS", "{type: source, file: towns.csv, columns: [{name: TOWN, type: VARCHAR}]}")?;
    sandbox.node("T", "{type: work, from: TOWNS}")?;
    sandbox.command(&["build", "--plan", &save(&sandbox, &[])?]).exited(0)?;
    sandbox.expect("SELECT TOWN FROM DW.T", &json!([["Oslo"]]))
}

#[test]
fn a_saved_plan_is_rejected_once_it_would_do_something_else() -> Result<()> {
    let sandbox = loaded("{type: fact, from: SRC}")?;
    sandbox.run_query("DELETE FROM DW.T")?;
    sandbox.node("T", "{type: fact, from: SRC, columns: [ID, A]}")?;
    let file = save(&sandbox, &[])?;
    let deploy = || sandbox.command(&["deploy", "--plan", &file, "--allow-data-loss"]);

    sandbox.node("T", "{type: fact, from: SRC, columns: [ID, B]}")?;
    deploy().exited(1)?.says("stale")?;
    sandbox.node("T", "{type: fact, from: SRC, columns: [ID, A]}")?;
    sandbox.run_query("INSERT INTO DW.T (ID, B) VALUES (1, 'new since')")?;
    deploy().exited(1)?.says("stale")?;
    sandbox.expect("SELECT B FROM DW.T", &json!([["new since"]]))?;

    fs::write(&file, fs::read_to_string(&file)?.replace(r#""selected": null,"#, ""))?;
    deploy().exited(1)?.says("missing field `selected`")?;
    fs::write(&file, r#"{"format": 99}"#)?;
    deploy().exited(1)?.says("format 99")?;
    fs::write(&file, "steps: []")?;
    deploy().exited(1)?.says("not a plan file").map(drop)
}

#[test]
fn a_parameters_value_reaches_neither_the_plan_file_nor_the_state() -> Result<()> {
    let sandbox = loaded("{type: fact, from: SRC}")?;
    let salted =
        r#"{name: A, type: VARCHAR, expr: "A || '{{ parameters.salt }}'", default: "'{{ parameters.salt }}'"}"#;
    let hook = r#""SELECT '{{ parameters.salt }}'""#;
    sandbox
        .node("T", &format!("{{type: fact, from: SRC, columns: [ID, {salted}, B], config: {{pre_sql: {hook}}}}}"))?;
    sandbox.node("V", &format!("{{type: work, from: SRC, columns: [{salted}], config: {{create_as: view}}}}"))?;
    let secret = ["--param", "salt=hunter2"];
    let file = save(&sandbox, &secret)?;
    sandbox.command(&["deploy", "--plan", &file, "--param", "salt=other"]).exited(1)?.says("stale")?;
    sandbox.command(&[&["deploy", "--plan", &file], &secret[..]].concat()).exited(0)?;

    let state = sandbox
        .command(&[&["query", "SELECT * FROM NODETYPE.NODES", "--format", "json"], &secret[..]].concat())
        .exited(0)?
        .out;
    for text in [fs::read_to_string(file)?, state] {
        assert!(text.contains("parameters.salt") && !text.contains("hunter2"), "{text}");
    }
    Ok(())
}
