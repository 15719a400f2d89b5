//! `--sources`, the DuckDB file, the output of `query`, and the files that `resync` writes.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use nodetype_testkit::{Output, Result, Sandbox, json};

use crate::binary::nodetype;

const SOURCE_ROWS: &str = "SELECT * FROM {{ ref('SRC') }}";
const FACT_ROWS: &str = "SELECT ID FROM {{ ref('T') }}";

/// Returns a project with the source `SRC(ID)`, which has no `file`, and the fact `T`, which appends its rows.
fn create_project() -> Result<Sandbox> {
    let sandbox = Sandbox::new(nodetype_cli::builtin())?;
    sandbox.source("SRC", [("ID", "NUMBER")])?;
    sandbox.node("T", "{type: fact, from: SRC}")?;
    sandbox.write("monday/SRC.csv", "ID\n1\n")?;
    sandbox.write("tuesday/SRC (1).csv", "ID\n2\n")?;
    Ok(sandbox)
}

fn build_from(sandbox: &Sandbox, directory: &str, arguments: &[&str]) -> Output {
    let directory = sandbox.path().join(directory);
    sandbox.command(&[&["build", "--sources", &directory.to_string_lossy()], arguments].concat())
}

#[test]
fn a_missing_file_in_the_sources_directory_fails_and_resume_reads_that_directory() -> Result<()> {
    let sandbox = create_project()?;
    build_from(&sandbox, "monday", &[]).exited(0)?;
    build_from(&sandbox, "tuesday", &["--create-sources"]).exited(1)?.says("no file for RAW.SRC")?;
    sandbox.command(&["run", "--resume"]).exited(1)?.says("no file for RAW.SRC")?;
    sandbox.write("tuesday/SRC.csv", "ID\n2\n")?;
    sandbox.command(&["run", "--resume"]).exited(0)?;
    sandbox.expect(FACT_ROWS, &json!([[1], [2]]))
}

#[test]
fn the_sources_directory_may_omit_created_and_external_tables_and_replaces_them_only_with_allowed_data_loss()
-> Result<()> {
    let sandbox = create_project()?;
    build_from(&sandbox, "tuesday", &[]).exited(1)?.says("no file for RAW.SRC")?;
    build_from(&sandbox, "tuesday", &["--create-sources"]).exited(0)?;
    sandbox.fill_table("SRC", &json!([[7]]))?;
    build_from(&sandbox, "tuesday", &[]).exited(0)?;
    build_from(&sandbox, "monday", &[]).exited(1)?.says("--allow-data-loss=RAW.SRC")?;
    sandbox.expect(SOURCE_ROWS, &json!([[7]]))?;
    build_from(&sandbox, "monday", &["--allow-data-loss=SRC"]).exited(0)?;
    sandbox.expect(FACT_ROWS, &json!([[7], [1]]))
}

#[test]
fn the_sources_directory_fills_the_prefixed_schema_for_every_later_command() -> Result<()> {
    let sandbox = create_project()?;
    let review = json!({ "duckdb": "shop.duckdb", "schema_prefix": "PR_" });
    sandbox.write_settings(&json!({ "environments": { "review": review, "prod": { "duckdb": "shop.duckdb" } } }))?;
    sandbox.write("review/SRC.csv", "ID\n9\n")?;
    build_from(&sandbox, "monday", &["--env", "prod"]).exited(0)?;
    build_from(&sandbox, "review", &[]).exited(0)?;
    sandbox.command(&["run"]).exited(0)?;
    sandbox.expect(FACT_ROWS, &json!([[9], [9]]))?;
    sandbox.expect(SOURCE_ROWS, &json!([[9]]))?;
    sandbox.command(&["destroy", "--allow-data-loss=T"]).exited(1)?.says("--allow-data-loss=RAW.SRC")?;
    sandbox.command(&["destroy", "--allow-data-loss"]).exited(0)?;
    sandbox.expect(SOURCE_ROWS, &json!([[1]]))
}

#[test]
fn csv_output_loads_as_a_source_with_the_same_values() -> Result<()> {
    let values =
        "SELECT COLUMN1 AS A FROM VALUES (NULL), (''), (' '), ('\\\\N'), ('a,\"b\"\\r\\n'), (' \"c'), ('d;e'), ('A')";
    for query in [values.to_owned(), format!("SELECT L.A, R.A AS B FROM ({values}) L, ({values}) R")] {
        let sandbox = Sandbox::new(nodetype_cli::builtin())?;
        sandbox.write("src.csv", &sandbox.command(&["query", "--csv", &query]).exited(0)?.out)?;
        sandbox.command(&["add", "source", "src.csv"]).exited(0)?;
        sandbox.command(&["build"]).exited(0)?;
        sandbox.expect(SOURCE_ROWS, &sandbox.run_query(&query)?)?;
    }
    Ok(())
}

#[test]
fn a_result_of_several_pages_is_complete_in_every_format() -> Result<()> {
    let sandbox = create_project()?;
    let query = "SELECT SEQ8() AS N FROM TABLE(GENERATOR(ROWCOUNT => 12000))";
    assert_eq!(sandbox.run_query(query)?, (0..12_000).map(|number| json!([number])).collect::<serde_json::Value>());
    assert_eq!(sandbox.command(&["query", "--csv", query]).exited(0)?.out.lines().count(), 12_001);
    assert_eq!(sandbox.command(&["query", query]).exited(0)?.out.lines().count(), 12_004);
    let table = sandbox.command(&["query", "SELECT 1 AS ID, '日本\\nx' AS A"]).exited(0)?.out;
    assert_eq!(table, "┌────┬──────┐\n│ ID ┆ A    │\n╞════╪══════╡\n│  1 ┆ 日本 │\n│    ┆ x    │\n└────┴──────┘\n");
    Ok(())
}

#[test]
fn json_is_one_document_wherever_a_query_fails() -> Result<()> {
    let sandbox = create_project()?;
    let run_failing_query = |failing_row: u32| {
        // DuckDB computes several megabytes of rows before it returns the first.
        let value = format!("REPEAT('a', 200) || N AS PADDING, TO_NUMBER(IFF(N = {failing_row}, 'x', '1'))");
        let query = format!("SELECT {value} AS N FROM (SELECT SEQ8() AS N FROM TABLE(GENERATOR(ROWCOUNT => 60000)))");
        sandbox.command(&["query", "--format", "json", &query]).exited(1)?.json()
    };
    assert!(run_failing_query(5)?["errors"].is_array());
    assert!(run_failing_query(50_000)?.is_array());
    Ok(())
}

#[test]
fn an_in_memory_database_creates_no_file() -> Result<()> {
    let sandbox = create_project()?;
    sandbox.write_settings(&json!({ "environments": { "dev": { "duckdb": ":memory:" } } }))?;
    build_from(&sandbox, "monday", &[]).exited(0)?;
    crate::binary::stdout(nodetype(sandbox.path()).args(["build", "--create-sources", "--duckdb", ":memory:"]));
    assert!(!sandbox.path().join(":memory:").exists());
    Ok(())
}

#[test]
fn resync_finds_the_header_that_loading_does_and_preserves_the_encoding_and_line_ends() -> Result<()> {
    let sandbox = Sandbox::new(nodetype_cli::builtin())?;
    sandbox.write("src.csv", "Exported,today,\nID,A,B\n1,a,b\n")?;
    let original = "\u{feff}# note\ntype: source\r\ncolumns:\r\n  - {name: ID, type: INT}\r\nfile: src.csv\r\n";
    let added = "  - {name: A, type: VARCHAR}\r\n  - {name: B, type: VARCHAR}\r\nfile:";
    let encoders: [fn(&str) -> Vec<u8>; 2] =
        [|text| text.into(), |text| text.encode_utf16().flat_map(u16::to_be_bytes).collect()];
    let path = sandbox.path().join("nodes/SRC.yml");
    sandbox.node("SRC", "")?;
    for encode in encoders {
        fs::write(&path, encode(original))?;
        sandbox.command(&["resync"]).exited(0)?;
        assert_eq!(fs::read(&path)?, encode(&original.replace("file:", added)));
    }
    Ok(())
}

#[cfg(target_os = "linux")]
#[test]
fn a_failed_write_to_standard_output_is_reported_once() -> Result<()> {
    let sandbox = create_project()?;
    let large_query = "SELECT SEQ8() FROM TABLE(GENERATOR(ROWCOUNT => 20000))";
    for arguments in [&["check"][..], &["--help"], &["query", "--csv", large_query]] {
        let output = nodetype(sandbox.path()).args(arguments).stdout(fs::File::create("/dev/full")?).output()?;
        assert_eq!(output.status.code(), Some(1));
        assert_eq!(String::from_utf8(output.stderr)?.matches("cannot write the output").count(), 1, "{arguments:?}");
    }
    Ok(())
}

#[cfg(unix)]
#[test]
fn wait_blocks_on_the_file_lock_until_it_is_released_or_the_command_is_interrupted() -> Result<()> {
    let sandbox = create_project()?;
    sandbox.write_settings(&json!({ "environments": { "dev": { "duckdb": "shop.duckdb" } } }))?;
    build_from(&sandbox, "monday", &[]).exited(0)?;
    let lock_holder = nodetype_warehouse::DuckDb::open(&sandbox.path().join("shop.duckdb"))?;
    let rejected = nodetype(sandbox.path()).arg("run").output()?;
    assert!(String::from_utf8(rejected.stderr)?.contains(&format!("PID {}", std::process::id())));

    let spawn_waiting = |command: &str| -> Result<Child> {
        let mut child =
            nodetype(sandbox.path()).args([command, "--wait"]).stdout(Stdio::null()).stderr(Stdio::piped()).spawn()?;
        let mut first_line = String::new();
        BufReader::new(child.stderr.as_mut().unwrap()).read_line(&mut first_line)?;
        assert!(first_line.contains("Waiting"), "{first_line}");
        Ok(child)
    };
    let mut interrupted = spawn_waiting("destroy")?;
    assert!(Command::new("kill").args(["-INT", &interrupted.id().to_string()]).status()?.success());
    assert_eq!(interrupted.wait()?.code(), Some(1));
    let mut waiting = spawn_waiting("run")?;
    drop(lock_holder);
    assert!(waiting.wait()?.success());
    sandbox.expect(FACT_ROWS, &json!([[1], [1]]))
}
