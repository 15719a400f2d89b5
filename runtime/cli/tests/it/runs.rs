//! Resumed and deferred runs, and the scope of a load's transaction.

use nodetype_testkit::{Result, Sandbox, json};

fn create_sandbox() -> Result<Sandbox> {
    let sandbox = Sandbox::new(nodetype_cli::builtin())?;
    sandbox.source("SRC", [("ID", "NUMBER"), ("A", "VARCHAR")])?;
    Ok(sandbox)
}

/// A node whose load fails while `A` is not numeric.
const NUMERIC_FACT: &str = "{type: fact, from: SRC, columns: [{name: QTY, type: NUMBER, expr: A}]}";

#[test]
fn a_resumed_full_refresh_empties_only_what_it_had_allowed_data_loss_for() -> Result<()> {
    let mut sandbox = create_sandbox()?;
    sandbox.node("PICKY", NUMERIC_FACT)?;
    sandbox.node("KEPT", "{type: fact, from: SRC}")?;
    sandbox.write_settings(&json!({ "jobs": { "repair": { "select": ["PICKY"] } } }))?;
    sandbox.deploy()?;
    sandbox.load("SRC", &json!([[1, "1"]]))?;
    sandbox.fill_table("SRC", &json!([[2, "two"]]))?;
    sandbox.run(&["--job", "repair", "--full-refresh", "--allow-data-loss=PICKY"]).exited(1)?;

    sandbox.write_settings(&json!({ "jobs": { "repair": { "select": ["PICKY", "KEPT"] } } }))?;
    sandbox.fill_table("SRC", &json!([[2, "2"]]))?;
    sandbox.run(&["--resume"]).exited(0)?;
    sandbox.expect("SELECT QTY FROM {{ ref('PICKY') }}", &json!([[2]]))?;
    sandbox.expect("SELECT ID FROM {{ ref('KEPT') }}", &json!([[1]]))
}

#[test]
fn a_resumed_build_loads_what_was_modified_when_it_began() -> Result<()> {
    let mut sandbox = create_sandbox()?;
    sandbox.node("OLD", "{type: fact, from: SRC}")?;
    sandbox.deploy()?;
    sandbox.node("PICKY", NUMERIC_FACT)?;
    sandbox.fill_table("SRC", &json!([[1, "one"]]))?;
    sandbox.command(&["build", "--select", "state:modified"]).exited(1)?;

    sandbox.fill_table("SRC", &json!([[1, "1"]]))?;
    sandbox.run(&["--resume", "--skip-broken"]).exited(2)?;
    sandbox.run(&["--resume", "--defer", "prod"]).exited(2)?;
    sandbox.run(&["--resume"]).exited(0)?;
    sandbox.expect("SELECT QTY FROM {{ ref('PICKY') }}", &json!([[1]]))?;
    sandbox.expect("SELECT ID FROM {{ ref('OLD') }}", &json!([]))
}

#[test]
fn a_resumed_run_does_not_repeat_a_load_with_ddl() -> Result<()> {
    let mut sandbox = create_sandbox()?;
    sandbox.write("nodeTypes/noting/definition.yml", "name: Noting")?;
    sandbox.write("nodeTypes/noting/create.sql.j2", "CREATE OR REPLACE TABLE {{ this }} (ID NUMBER, A VARCHAR)")?;
    let load = "INSERT INTO {{ this }} VALUES (1, 'a'); CREATE TABLE IF NOT EXISTS DW.NOTE (ID NUMBER)";
    sandbox.write("nodeTypes/noting/run.sql.j2", &format!("{{{{ stage('Load') }}}}\n{load}"))?;
    let test = json!({ "name": "no source rows", "sql": "SELECT * FROM {{ ref('SRC') }}" });
    sandbox.node("T", &json!({ "type": "noting", "from": "SRC", "tests": [test] }).to_string())?;
    sandbox.deploy()?;
    sandbox.fill_table("SRC", &json!([[1, "a"]]))?;
    sandbox.run(&[]).exited(1)?.says("no source rows")?;

    sandbox.fill_table("SRC", &json!([]))?;
    sandbox.run(&["--resume"]).exited(0)?;
    sandbox.expect("SELECT ID, A FROM {{ ref('T') }}", &json!([[1, "a"]]))
}

#[test]
fn a_resumed_run_does_not_repeat_a_hook_that_ran_after_the_commit() -> Result<()> {
    let mut sandbox = create_sandbox()?;
    let config = json!({ "post_sql": "CREATE TABLE DW.ONCE (ID NUMBER)" });
    let columns = json!([{ "name": "A", "tests": ["not_null"] }]);
    sandbox.node("T", &json!({ "type": "fact", "from": "SRC", "config": config, "columns": columns }).to_string())?;
    sandbox.deploy()?;
    sandbox.fill_table("SRC", &json!([[1, null]]))?;
    sandbox.run(&[]).exited(1)?.says("A: Null")?;
    sandbox.run(&["--resume"]).exited(1)?.says("A: Null")?;

    sandbox.run_query("UPDATE {{ ref('T') }} SET A = 'mended'")?;
    sandbox.run(&["--resume"]).exited(0)?;
    sandbox.expect("SELECT A FROM {{ ref('T') }}", &json!([["mended"]]))
}

#[test]
fn a_hook_that_sets_a_variable_stays_in_the_transaction() -> Result<()> {
    let sandbox = create_sandbox()?;
    let config = json!({ "pre_sql": "SET oldest = 5; DELETE FROM {{ this }} WHERE ID < $oldest" });
    sandbox.node("T", &json!({ "type": "fact", "from": "SRC", "config": config }).to_string())?;
    let script = sandbox.rendered("T")?;
    let offsets = ["BEGIN", "SET oldest", "DELETE FROM", "COMMIT"].map(|text| script.find(text).unwrap());
    assert!(offsets.is_sorted(), "{script}");
    Ok(())
}

#[test]
fn a_warning_test_that_cannot_run_only_warns() -> Result<()> {
    let mut sandbox = create_sandbox()?;
    let test =
        json!({ "name": "positive", "severity": "warn", "sql": "SELECT 1 FROM {{ this }} WHERE TO_NUMBER(A) < 0" });
    sandbox.node("T", &json!({ "type": "work", "from": "SRC", "tests": [test] }).to_string())?;
    sandbox.node("CHILD", "{type: work, from: T}")?;
    sandbox.deploy()?;
    sandbox.fill_table("SRC", &json!([[1, "one"]]))?;
    sandbox.run(&[]).exited(0)?.says("positive")?;
    sandbox.expect("SELECT ID FROM {{ ref('CHILD') }}", &json!([[1]]))
}

#[test]
fn a_deferred_parent_may_be_read_but_not_changed() -> Result<()> {
    let sandbox = create_sandbox()?;
    let dev = json!({ "duckdb": "shop.duckdb", "schema_prefix": "DEV_" });
    sandbox.write_settings(&json!({ "environments": { "dev": dev, "prod": { "duckdb": "shop.duckdb" } } }))?;
    sandbox.node("P", "{type: work, from: SRC}")?;
    for (hook, is_rejected) in [
        ("INSERT INTO audit.log SELECT ID FROM {{ ref('P') }}", false),
        ("DELETE FROM {{ ref('P') }}", true),
        ("DELETE FROM dw.p", true),
        ("ALTER TABLE {{ this }} SWAP WITH {{ ref('P') }}", true),
    ] {
        sandbox.node("T", &json!({ "type": "work", "from": "P", "config": { "post_sql": hook } }).to_string())?;
        let output = sandbox.command(&["render", "--env", "dev", "--select", "T", "--defer", "prod"]);
        assert_eq!(output.err.contains("may change DW.P"), is_rejected, "{hook}: {output:?}");
        output.exited(u8::from(is_rejected))?;
    }
    Ok(())
}

#[test]
fn a_warehouse_error_points_at_the_users_own_line() -> Result<()> {
    let mut sandbox = create_sandbox()?;
    let nodes = [
        ("BY_EXPR", "type: work\nfrom: SRC\ncolumns:\n  - A\n  - name: QTY\n    expr: TO_NUMBER(A)\n", 6),
        ("BY_TYPE", "type: work\nfrom: SRC\ncolumns:\n  - ID\n  - {name: A, type: NUMBER}\n", 5),
        ("BY_FROM", "type: work\ncolumns: [A]\nfrom: \"{{ ref('SRC') }} WHERE A::NUMBER > 0\"\n", 3),
        ("BY_HOOK", "type: work\nfrom: SRC\nconfig:\n  post_sql: DELETE FROM DW.NOWHERE\n", 4),
    ];
    nodes.iter().try_for_each(|(name, text, _)| sandbox.node(name, text))?;
    sandbox.deploy()?;
    sandbox.fill_table("SRC", &json!([[1, "one"]]))?;
    let output = sandbox.run(&[]).exited(1)?;
    nodes.iter().try_fold(output, |output, (name, _, line)| output.says(&format!("{name}.yml:{line}:"))).map(drop)
}

#[test]
fn a_run_is_not_resumed_after_a_later_run_has_loaded_its_nodes() -> Result<()> {
    let mut sandbox = create_sandbox()?;
    sandbox.node("PICKY", NUMERIC_FACT)?;
    sandbox.node("OTHER", "{type: fact, from: SRC}")?;
    sandbox.deploy()?;
    let fail_run = |sandbox: &mut Sandbox| -> Result<String> {
        sandbox.fill_table("SRC", &json!([[1, "one"]]))?;
        let report = sandbox.run(&["--select", "PICKY", "--format", "json"]).exited(1)?.json()?;
        sandbox.fill_table("SRC", &json!([[1, "1"]]))?;
        Ok(report["run"].as_str().unwrap().to_owned())
    };
    let run_id = fail_run(&mut sandbox)?;
    sandbox.run(&["--select", "OTHER"]).exited(0)?;
    sandbox.run(&["--resume", &run_id]).exited(0)?;

    let run_id = fail_run(&mut sandbox)?;
    sandbox.run(&[]).exited(0)?;
    sandbox.run(&["--resume", &run_id]).exited(1)?.says("has loaded DW.PICKY")?;
    sandbox.expect("SELECT QTY FROM {{ ref('PICKY') }}", &json!([[1], [1]]))
}

#[test]
fn a_resumed_full_refresh_needs_allowed_data_loss_for_rows_that_arrived_since() -> Result<()> {
    let mut sandbox = create_sandbox()?;
    sandbox.node("PICKY", NUMERIC_FACT)?;
    sandbox.deploy()?;
    sandbox.fill_table("SRC", &json!([[1, "one"]]))?;
    sandbox.run(&["--full-refresh"]).exited(1)?;

    sandbox.run_query("INSERT INTO {{ ref('PICKY') }} (QTY) VALUES (7)")?;
    sandbox.fill_table("SRC", &json!([[1, "1"]]))?;
    sandbox.run(&["--resume"]).exited(1)?.says("--allow-data-loss")?;
    sandbox.run(&["--resume", "--allow-data-loss"]).exited(0)?;
    sandbox.expect("SELECT QTY FROM {{ ref('PICKY') }}", &json!([[1]]))
}

#[test]
fn a_resumed_run_has_its_parameters_but_the_log_does_not() -> Result<()> {
    let mut sandbox = create_sandbox()?;
    sandbox.write_settings(&json!({ "parameters": { "factor": 1 } }))?;
    sandbox.node(
        "T",
        r#"{type: fact, from: SRC, columns: [{name: QTY, type: NUMBER, expr: "A * {{ parameters.factor }}"}]}"#,
    )?;
    sandbox.deploy()?;
    sandbox.fill_table("SRC", &json!([[1, "one"]]))?;
    sandbox.run(&["--param", "factor=7654321987"]).exited(1)?;
    sandbox.expect("SELECT COUNT(*) FROM NODETYPE.RUN_LOG WHERE ENTRY LIKE '%7654321987%'", &json!([[0]]))?;

    // Under another id, the run is one whose values this machine has not saved.
    sandbox.run_query("UPDATE NODETYPE.RUN_LOG SET RUN_ID = RUN_ID || '-elsewhere'")?;
    sandbox.run(&["--resume"]).exited(1)?.says("--param factor=VALUE")?;
    sandbox.run_query("UPDATE NODETYPE.RUN_LOG SET RUN_ID = REPLACE(RUN_ID, '-elsewhere')")?;
    sandbox.fill_table("SRC", &json!([[1, "1"]]))?;
    sandbox.run(&["--resume"]).exited(0)?;
    sandbox.expect("SELECT QTY FROM {{ ref('T') }}", &json!([[7_654_321_987_u64]]))
}
