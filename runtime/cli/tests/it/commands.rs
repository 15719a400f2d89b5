//! The commands' own behaviour: arguments, output and exit status.

use std::process::{Command, Stdio};

use nodetype_testkit::{Result, Sandbox, json};

use crate::binary::{nodetype, stdout};

fn create_sandbox() -> Result<Sandbox> {
    let sandbox = Sandbox::new(nodetype_cli::builtin())?;
    sandbox.source("SRC", [("ID", "NUMBER"), ("A", "VARCHAR")])?;
    Ok(sandbox)
}

#[test]
fn a_new_project_builds_at_once_and_is_never_overwritten() -> Result<()> {
    let directory = tempfile::tempdir()?;
    stdout(nodetype(directory.path()).args(["init", "my: shop"]));
    let project = directory.path().join("my: shop");
    stdout(nodetype(&project).arg("build"));
    let cities =
        stdout(nodetype(&project).args(["query", "--csv", "SELECT CITY FROM {{ ref('DIM_CUSTOMER') }} ORDER BY 1"]));
    assert_eq!(cities, "CITY\nLYON\nOSLO\nPORTO\n");
    assert_eq!(nodetype(&project).arg("init").output()?.status.code(), Some(1));
    Ok(())
}

#[test]
fn json_is_one_document_for_every_failure() -> Result<()> {
    let sandbox = create_sandbox()?;
    sandbox.node("T", "type: work\nfrom: SRC\nconfig: {distinkt: true}")?;
    for command in ["check", "render", "plan", "deploy", "run", "build", "test"] {
        let document = sandbox.command(&[command, "--format", "json"]).exited(1)?.json()?;
        let error = &document["errors"][0];
        assert_eq!(
            (&error["file"], &error["line"], &error["node"]),
            (&json!("nodes/T.yml"), &json!(3), &json!("T")),
            "{command}"
        );
    }
    sandbox.command(&["query", "SELECT FROM WHERE", "--format", "json"]).exited(1)?.json()?;
    sandbox.write("nodetype.yml", "name: [")?;
    assert_eq!(sandbox.command(&["check", "--format", "json"]).exited(1)?.json()?["nodes"], 0);
    Ok(())
}

#[test]
fn wrong_usage_exits_with_2() -> Result<()> {
    let sandbox = create_sandbox()?;
    for arguments in
        [&["run", "--now", "soon"][..], &["frobnicate"], &["run", "--threads", "0"], &["check", "--param", "x"]]
    {
        sandbox.command(arguments).exited(2)?;
    }
    Ok(())
}

#[test]
fn rendered_sql_loads_and_guards_standalone() -> Result<()> {
    let sandbox = create_sandbox()?;
    sandbox.node("T", "{type: dimension, from: SRC, config: {business_key: ID, change_tracking: A}}")?;
    sandbox.deploy()?;
    let script = sandbox.rendered("T")?;
    for rows in [json!([[1, "a"]]), json!([[1, "b"]])] {
        sandbox.fill_table("SRC", &rows)?;
        sandbox.run_query(&script)?;
    }
    sandbox.fill_table("SRC", &json!([[1, "c"], [1, "d"]]))?;
    sandbox.command(&["query", &script]).exited(1)?.says("different rows for one key")?;
    sandbox.expect("SELECT A, SYSTEM_CURRENT_FLAG FROM {{ ref('T') }}", &json!([["a", "N"], ["b", "Y"]]))
}

#[test]
fn rendered_files_stay_in_their_directory() -> Result<()> {
    let sandbox = create_sandbox()?;
    sandbox.node("T", "{name: ../up, type: work, from: SRC}")?;
    sandbox.command(&["render", "--out", &sandbox.path().join("sql").to_string_lossy()]).exited(0)?;
    assert!(sandbox.path().join("sql/DW/%2E%2E%2Fup.sql").is_file());
    Ok(())
}

#[test]
fn a_resumed_run_loads_only_what_is_left_with_the_same_parameters_and_timestamp() -> Result<()> {
    let mut sandbox = create_sandbox()?;
    sandbox.write_settings(&json!({ "parameters": { "region": "EU" } }))?;
    sandbox.node("FIRST", "{type: fact, from: SRC}")?;
    let columns = json!([{ "name": "QTY", "type": "NUMBER", "expr": "A" }, { "name": "REGION", "expr": "'{{ parameters.region }}'" }]);
    sandbox.node("SECOND", &json!({ "type": "fact", "from": "SRC", "columns": columns }).to_string())?;
    sandbox.node("THIRD", "{type: fact, from: SECOND}")?;
    sandbox.deploy()?;
    sandbox.fill_table("SRC", &json!([[1, "five"]]))?;
    let failed = sandbox.run(&["--param", "region=US", "--format", "json"]).exited(1)?.json()?;

    sandbox.fill_table("SRC", &json!([[1, "5"]]))?;
    sandbox.run(&["--resume"]).exited(0)?;
    sandbox.expect("SELECT A FROM {{ ref('FIRST') }}", &json!([["five"]]))?;
    sandbox
        .expect("SELECT QTY, REGION, SYSTEM_CREATE_DATE FROM {{ ref('THIRD') }}", &json!([[5, "US", "2040-01-01"]]))?;

    let id = failed["run"].as_str().unwrap();
    sandbox.run(&["--resume", id]).exited(1)?.says("nothing to resume")?;
    let runs = sandbox.command(&["runs", "--format", "json"]).exited(0)?.json()?;
    assert_eq!(runs["runs"].as_array().unwrap().len(), 1);
    let inserted: Vec<_> =
        runs["runs"][0]["nodes"].as_array().unwrap().iter().map(|node| &node["rows"]["inserted"]).collect();
    assert_eq!(inserted, [1, 1, 1]);
    Ok(())
}

#[test]
fn a_closed_pipe_is_no_error() -> Result<()> {
    let sandbox = create_sandbox()?;
    (0..200).try_for_each(|index| {
        sandbox.node(&format!("T{index}"), "{type: dimension, from: SRC, config: {business_key: ID}}")
    })?;
    let mut child = nodetype(sandbox.path()).arg("render").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    drop(child.stdout.take());
    let output = child.wait_with_output()?;
    assert_eq!((output.status.code(), output.stderr.as_slice()), (Some(0), &b""[..]));
    Ok(())
}

#[cfg(unix)]
#[test]
fn ctrl_c_cancels_the_statement_and_undoes_its_load() -> Result<()> {
    use std::io::{BufRead, BufReader};

    let mut sandbox = create_sandbox()?;
    sandbox.write_settings(
        &json!({ "parameters": { "rows": 1 }, "environments": { "dev": { "duckdb": "dev.duckdb" } } }),
    )?;
    let endless = "SELECT MAX(MD5(SEQ8())) FROM TABLE(GENERATOR(ROWCOUNT => {{ parameters.rows }}))";
    sandbox.node("T", &json!({ "type": "work", "from": "SRC", "config": { "post_sql": endless } }).to_string())?;
    sandbox.deploy()?;
    sandbox.load("SRC", &json!([[1, "kept"]]))?;
    sandbox.fill_table("SRC", &json!([[2, "lost"]]))?;

    let mut run = nodetype(sandbox.path());
    let mut child =
        run.args(["run", "-v", "--param", "rows=100000000000"]).stdout(Stdio::null()).stderr(Stdio::piped()).spawn()?;
    let mut progress = BufReader::new(child.stderr.take().unwrap()).lines().map_while(Result::ok);
    assert!(progress.any(|line| line.contains("GENERATOR")));
    assert!(Command::new("kill").args(["-INT", &child.id().to_string()]).status()?.success());
    assert!(progress.collect::<String>().contains("cancelled"));
    assert_eq!(child.wait()?.code(), Some(1));
    sandbox.expect("SELECT A FROM {{ ref('T') }}", &json!([["kept"]]))
}

#[test]
fn a_sources_directory_accepts_every_source_file_format() -> Result<()> {
    let sandbox = Sandbox::new(nodetype_cli::builtin())?;
    sandbox.node("SRC", "{type: source, file: old.tsv, columns: [{name: ID, type: INT}, {name: A, type: VARCHAR}]}")?;
    sandbox.write("old.tsv", "ID\tA\n1\told\n")?;
    sandbox.write("today/src.TSV", "ID\tA\n2\tnew\n")?;
    sandbox.command(&["build", "--sources", &sandbox.path().join("today").to_string_lossy()]).exited(0)?;
    sandbox.expect("SELECT * FROM {{ ref('SRC') }}", &json!([[2, "new"]]))
}

#[test]
fn sources_keep_their_tables_and_files_among_names_that_differ_only_in_case() -> Result<()> {
    let sandbox = Sandbox::new(nodetype_cli::builtin())?;
    for (file, name) in [("lower", "a"), ("mixed", "Aa"), ("other", "aa")] {
        sandbox.node(file, &format!(r#"{{name: '"{name}"', type: source, columns: [{{name: N, type: VARCHAR}}]}}"#))?;
        sandbox.write(&format!("data/{name}.csv"), &format!("N\n{file}\n"))?;
    }
    sandbox.node("A", r#"{type: work, from: '"a"'}"#)?;
    sandbox.command(&["build", "--sources", &sandbox.path().join("data").to_string_lossy()]).exited(0)?;
    let tables = [r#"DW."a""#, "{{ ref('A') }}", r#"{{ ref('"Aa"') }}"#, r#"{{ ref('"aa"') }}"#];
    let mut expected = tables.into_iter().zip(["lower", "lower", "mixed", "other"]);
    expected.try_for_each(|(table, row)| sandbox.expect(&format!("SELECT N FROM {table}"), &json!([[row]])))
}

#[test]
fn a_file_from_excel_keeps_its_columns_and_its_empty_strings() -> Result<()> {
    let sandbox = Sandbox::new(nodetype_cli::builtin())?;
    sandbox.write("src.csv", "sep=;\r\nA;B\r\nx;y\r\n;\r\n;\"\"\r\n")?;
    sandbox.command(&["add", "source", "src.csv"]).exited(0)?;
    sandbox.command(&["build"]).exited(0)?;
    sandbox.expect("SELECT A, B FROM {{ ref('SRC') }}", &json!([["x", "y"], [null, ""]]))
}
