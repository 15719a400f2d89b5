//! Coalesce workspaces and template types, on a warehouse.

mod stored;
mod templates;

use nodetype_testkit::{Result, Sandbox, json};
use serde_json::Value;

const FROM_SRC: &str = "FROM {{ ref('RAW', 'SRC') }} SRC";

/// Creates a workspace with the source `RAW.SRC (ID, A)`. Ids are names in lower case.
fn workspace() -> Result<Sandbox> {
    let sandbox = Sandbox::new(nodetype_cli::builtin())?;
    std::fs::remove_file(sandbox.path().join("nodetype.yml"))?;
    sandbox.write("data.yml", "{fileVersion: 3, defaultStorageMapping: DW}")?;
    let columns = [column("ID", "NUMBER", "", ""), column("A", "VARCHAR", "", "")];
    write_node(&sandbox, ("RAW", "SRC"), "Source", ("", ""), &columns)?;
    Ok(sandbox)
}

fn column(name: &str, data_type: &str, transform: &str, flag: &str) -> Value {
    json!({
        "name": name, "dataType": data_type, "columnReference": {"columnCounter": name.to_lowercase()},
        "sourceColumnReferences": [{"transform": transform}], flag: !flag.is_empty(),
    })
}

/// Returns a pass-through of the upstream column with the ids `node` and `upstream`.
fn create_passthrough_column(name: &str, data_type: &str, node: &str, upstream: &str) -> Value {
    let mut column = column(name, data_type, "", "");
    column["sourceColumnReferences"][0]["columnReferences"] = json!([{"stepCounter": node, "columnCounter": upstream}]);
    column
}

/// Edits a node's `operation`.
fn change(sandbox: &Sandbox, name: &str, edit: impl FnOnce(&mut Value)) -> Result<()> {
    let mut node: Value = serde_json::from_slice(&std::fs::read(sandbox.path().join(format!("nodes/{name}.yml")))?)?;
    edit(&mut node["operation"]);
    sandbox.node(name, &node.to_string())
}

fn set_join(sandbox: &Sandbox, name: &str, join: &str) -> Result<()> {
    change(sandbox, name, |node| node["metadata"]["sourceMapping"][0]["join"]["joinCondition"] = join.into())
}

/// Deploys the workspace and loads two rows, after asserting that an import of it gives the same SQL.
fn build_workspace(sandbox: &mut Sandbox) -> Result<()> {
    let out = tempfile::tempdir()?;
    sandbox.command(&["import", "--out", &out.path().to_string_lossy()]).exited(0)?;
    let render = ["--format", "json", "render"];
    assert_eq!(
        sandbox.command(&render).exited(0)?.json()?,
        sandbox.run_command_in(out.path(), &render).exited(0)?.json()?
    );
    sandbox.deploy()?;
    sandbox.load("SRC", &json!([[1, "a"], [2, "b"]]))
}

fn write_node(
    sandbox: &Sandbox,
    (location, name): (&str, &str),
    sql_type: &str,
    from: (&str, &str),
    columns: &[Value],
) -> Result<()> {
    let join = format!("FROM {{{{ ref('{}', '{}') }}}} S", from.0, from.1);
    let operation = json!({
        "name": name, "locationName": location, "sqlType": sql_type, "config": {"truncateBefore": sql_type == "Stage"},
        "metadata": {"columns": columns, "sourceMapping": [{"name": name, "join": {"joinCondition": join}}]},
    });
    sandbox.node(name, &json!({"id": name.to_lowercase(), "operation": operation}).to_string())
}

/// Creates a workspace whose `DW.DIM` has two keys and a history that Coalesce loaded.
fn create_history_workspace() -> Result<Sandbox> {
    let sandbox = workspace()?;
    let now = "CAST(CURRENT_TIMESTAMP AS TIMESTAMP)";
    let columns = [
        column("DIM_KEY", "NUMBER", "", "isSurrogateKey"),
        column("ID", "NUMBER", "S.ID", "isBusinessKey"),
        column("A", "VARCHAR", "S.A", "isChangeTracking"),
        column("V", "NUMBER", "", "isSystemVersion"),
        column("F", "VARCHAR", "", "isSystemCurrentFlag"),
        column("SINCE", "TIMESTAMP", now, "isSystemStartDate"),
        column("UNTIL", "TIMESTAMP", "CAST('2999-12-31 00:00:00' AS TIMESTAMP)", "isSystemEndDate"),
    ];
    write_node(&sandbox, ("DW", "DIM"), "Dimension", ("RAW", "SRC"), &columns)?;
    sandbox.run_query(
        "CREATE SCHEMA DW; \
         CREATE TABLE DW.DIM (DIM_KEY NUMBER IDENTITY, ID NUMBER, A VARCHAR, V NUMBER, F VARCHAR, SINCE TIMESTAMP, UNTIL TIMESTAMP); \
         INSERT INTO DW.DIM (ID, A, V, F, SINCE, UNTIL) VALUES \
           (1, 'old', 1, 'N', '2020-01-01', '2020-12-31 23:59:59.999'), \
           (1, 'new', 2, 'Y', '2021-01-01', '2999-12-31'), \
           (2, 'same', 1, 'Y', '2020-01-01', '2999-12-31')",
    )?;
    Ok(sandbox)
}

#[test]
fn a_table_that_coalesce_loaded_is_adopted_and_continued() -> Result<()> {
    let mut sandbox = create_history_workspace()?;
    let stored = sandbox.run_query("SELECT * FROM DW.DIM")?;
    sandbox.deploy()?;
    sandbox.expect("SELECT * FROM DW.DIM", &stored)?;
    sandbox.load("SRC", &json!([[1, "newer"], [2, "same"]]))?;
    let versions = json!([
        [1, 1, "old", 1, "N", "2020-12-31T23:59:59.999"],
        [2, 1, "new", 2, "N", "2039-12-31T23:59:59.999"],
        [3, 2, "same", 1, "Y", "2999-12-31"],
        [4, 1, "newer", 3, "Y", "2999-12-31"],
    ]);
    sandbox.expect("SELECT DIM_KEY, ID, A, V, F, UNTIL FROM DW.DIM", &versions)
}

#[test]
fn an_imported_project_finds_its_deployment_up_to_date() -> Result<()> {
    let (sandbox, out) = (create_history_workspace()?, tempfile::tempdir()?);
    let database = sandbox.path().join("shared.duckdb").to_string_lossy().into_owned();
    sandbox.command(&["--duckdb", &database, "deploy", "--create-sources"]).exited(0)?;
    let report =
        sandbox.command(&["--format", "json", "import", "--out", &out.path().to_string_lossy()]).exited(0)?.json()?;
    assert_eq!((&report["identical"], &report["notes"]), (&json!(1), &json!([])));

    let plan = sandbox.run_command_in(out.path(), &["--duckdb", &database, "--format", "json", "plan"]).exited(0)?;
    assert_eq!(plan.json()?["steps"], json!([]));
    Ok(())
}

#[test]
fn nothing_is_added_to_rows_that_store_coalesces_hash() -> Result<()> {
    let mut sandbox = workspace()?;
    let mut hash = column("H", "VARCHAR", "", "");
    (hash["hashDetails"], hash["hashedColumns"]) = (json!({"hashAlgorithm": "MD5"}), json!([{"columnCounter": "id"}]));
    write_node(&sandbox, ("DW", "STG"), "Stage", ("RAW", "SRC"), &[column("ID", "NUMBER", "S.ID", ""), hash])?;
    write_node(
        &sandbox,
        ("DW", "FCT"),
        "Fact",
        ("DW", "STG"),
        &[column("K", "VARCHAR", "UPPER(S.H)", "isBusinessKey")],
    )?;
    sandbox.run_query("CREATE SCHEMA DW; CREATE TABLE DW.FCT (K VARCHAR); INSERT INTO DW.FCT VALUES ('theirs')")?;
    sandbox.command(&["deploy", "--create-sources", "--allow-data-loss"]).exited(1)?.says("Coalesce's hash in K")?;
    sandbox.run(&[]).exited(1)?;

    sandbox.run_query("DELETE FROM DW.FCT")?;
    sandbox.deploy()?;
    sandbox.load("SRC", &json!([[1, "a"]]))?;
    sandbox.deploy()?;
    sandbox.expect("SELECT K FROM DW.FCT", &json!([["C4CA4238A0B923820DCC509A6F75849B"]]))
}

#[test]
fn a_template_type_loads_and_never_replaces_its_table() -> Result<()> {
    let mut sandbox = workspace()?;
    let create = "CREATE OR REPLACE TABLE {{ this }} (N NUMBER IDENTITY{% for c in columns %}, {{ c.name }} {{ c.dataType }}{% endfor %})";
    let run = "{% for source in sources %}{{ stage('Append') }} INSERT INTO {{ this }} ({{ columns | map(attribute='name') | join(', ') }}) \
               SELECT {% for c in source.columns %}{{ get_source_transform(c) }}{{ ', ' if not loop.last }}{% endfor %} {{ source.join }}{% endfor %} \
               {{ test_stage('No zero', false) }} SELECT 1 FROM {{ this }} WHERE ID = 0";
    sandbox.write("nodeTypes/Log-7/definition.yml", "{id: 7, name: Log}")?;
    sandbox.write("nodeTypes/Log-7/create.sql.j2", create)?;
    sandbox.write("nodeTypes/Log-7/run.sql.j2", run)?;
    let define = |sandbox: &Sandbox, columns: &[Value]| write_node(sandbox, ("DW", "T"), "7", ("RAW", "SRC"), columns);
    let (id, a) = (column("ID", "NUMBER", "S.ID", ""), column("A", "VARCHAR", "S.A", ""));
    define(&sandbox, std::slice::from_ref(&id))?;
    sandbox.deploy()?;
    sandbox.load("SRC", &json!([[7, "a"]]))?;

    define(&sandbox, &[id.clone(), a])?;
    sandbox.deploy()?;
    sandbox.run(&[]).exited(0)?;
    sandbox.fill_table("SRC", &json!([[0, "undone"]]))?;
    sandbox.run(&[]).exited(1)?.says("No zero")?;
    define(&sandbox, &[id])?;
    sandbox.command(&["deploy"]).exited(1)?.says("--allow-data-loss")?;
    sandbox.expect("SELECT * FROM DW.T", &json!([[1, 7, null], [2, 7, "a"]]))
}

#[test]
fn an_optional_test_that_cannot_run_stops_no_descendant() -> Result<()> {
    let mut sandbox = Sandbox::new(nodetype_cli::builtin())?;
    sandbox.source("SRC", [("ID", "NUMBER")])?;
    sandbox.node("T", "{type: work, from: SRC, tests: [{sql: SELECT * FROM GONE.AWAY, continue_on_failure: true}]}")?;
    sandbox.node("U", "{type: work, from: T, columns: [ID, {name: N, type: NUMBER, expr: 'ID + COUNT(*)'}], config: {group_by_all: true}}")?;
    sandbox.deploy()?;
    sandbox.fill_table("SRC", &json!([[5], [5]]))?;
    sandbox.run(&[]).exited(1)?.says("AWAY")?;
    sandbox.expect("SELECT * FROM {{ ref('U') }}", &json!([[5, 7]]))
}

#[test]
fn a_delete_strategy_that_coalesce_hides_has_no_effect() -> Result<()> {
    let mut sandbox = workspace()?;
    sandbox.write("packages/adv.yml", "{name: adv, packageID: '@coalesce/base-node-types-advanced-deploy'}")?;
    for (name, is_on) in [("HIDDEN", false), ("SHOWN", true)] {
        write_node(&sandbox, ("DW", name), "adv:::390", ("RAW", "SRC"), &[column("ID", "NUMBER", "S.ID", "")])?;
        let config = json!({"softDeleteStrategy": is_on, "mergeDeleteStrategy": "HARD DELETED"});
        change(&sandbox, name, |node| node["config"] = config)?;
    }
    sandbox.deploy()?;
    sandbox.load("SRC", &json!([[1, "a"], [2, "b"]]))?;
    sandbox.load("SRC", &json!([[2, "b"]]))?;
    sandbox.expect("SELECT ID FROM {{ ref('HIDDEN') }}", &json!([[1], [2]]))?;
    sandbox.expect("SELECT ID FROM {{ ref('SHOWN') }}", &json!([[2]]))
}

#[test]
fn nodes_that_differ_only_in_letter_case_keep_their_own_rows() -> Result<()> {
    let mut sandbox = workspace()?;
    for (file, name, value) in [("ONE", "T", "'upper'"), ("TWO", "t", "'lower'")] {
        write_node(&sandbox, ("DW", file), "Stage", ("RAW", "SRC"), &[column("A", "VARCHAR", value, "")])?;
        let text = std::fs::read_to_string(sandbox.path().join(format!("nodes/{file}.yml")))?;
        sandbox.node(file, &text.replace(file, name))?;
    }
    sandbox.deploy()?;
    sandbox.load("SRC", &json!([[1, "a"]]))?;
    sandbox
        .expect("SELECT U.A, L.A FROM {{ ref('DW', 'T') }} U, {{ ref('DW', 't') }} L", &json!([["upper", "lower"]]))?;
    sandbox.command(&["render"]).exited(0)?.says("\"DW\".\"t\" (").map(drop)
}

#[test]
fn a_merge_keeps_the_sort_keys_that_its_source_supplies() -> Result<()> {
    let mut sandbox = workspace()?;
    let columns = [column("DIM_KEY", "NUMBER", "", "isSurrogateKey"), column("ID", "NUMBER", "S.ID", "isBusinessKey")];
    write_node(&sandbox, ("DW", "DIM"), "Dimension", ("RAW", "SRC"), &columns)?;
    let keys = ["dim_key", "id"].map(|id| json!({"sortColName": {"columnCounter": id}, "sortOrder": "desc"}));
    change(&sandbox, "DIM", |node| node["config"] = json!({"orderby": true, "orderbycolumn": {"items": keys}}))?;
    sandbox.deploy()?;
    sandbox.load("SRC", &json!([[1, "a"], [3, "a"], [2, "a"]]))?;
    sandbox.expect("SELECT DIM_KEY, ID FROM DW.DIM", &json!([[1, 3], [2, 2], [3, 1]]))
}
