//! What a released version stored opens in this one. `tests/formats/1/generate.sh` writes the fixtures.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use flate2::read::GzDecoder;
use nodetype_testkit::{Result, Sandbox, json};

use crate::binary::copy_files;

fn locate_fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/formats/1").join(name)
}

fn copy_overlay(sandbox: &Sandbox, name: &str) -> Result<()> {
    copy_files(&locate_fixture(name), sandbox)
}

/// Opens the fixture project on its second day, with the DuckDB file named `database`.
fn open_fixture(database: &str) -> Result<Sandbox> {
    let sandbox = Sandbox::new(nodetype_cli::builtin())?;
    copy_overlay(&sandbox, "project")?;
    copy_overlay(&sandbox, "days/2")?;
    extract_database(&sandbox, database)?;
    Ok(sandbox)
}

fn extract_database(sandbox: &Sandbox, database: &str) -> Result<()> {
    let mut compressed = GzDecoder::new(File::open(locate_fixture(&format!("{database}.duckdb.gz")))?);
    io::copy(&mut compressed, &mut File::create(sandbox.path().join("archive.duckdb"))?)?;
    Ok(())
}

/// The tables of the `offsets` fixture. Each stores one row, whose key was computed without its UTC offset.
const OFFSET_TABLES: [&str; 4] = ["BY_HASH", "BY_KEY", "BY_VALUES", "BY_LDTS"];
const TYPED_HOUR_QUERY: &str = "SELECT HOUR(AT) FROM MAIN.TYPED";

/// Opens the `offsets` fixture, with only `tables` left of the `OFFSET_TABLES` in its project.
fn open_offsets_fixture(tables: &[&str]) -> Result<Sandbox> {
    let sandbox = Sandbox::new(nodetype_cli::builtin())?;
    copy_overlay(&sandbox, "offsets")?;
    extract_database(&sandbox, "offsets")?;
    OFFSET_TABLES.iter().filter(|table| !tables.contains(table)).try_for_each(|table| sandbox.remove_node(table))?;
    Ok(sandbox)
}

fn expect_empty_plan(sandbox: &Sandbox, arguments: &[&str]) -> Result<()> {
    let plan = sandbox.command(&[&["plan", "--format", "json"], arguments].concat()).exited(0)?.json()?;
    assert_eq!([&plan["steps"], &plan["refusals"], &plan["warnings"]], [&json!([]); 3]);
    Ok(())
}

#[test]
fn a_format_1_state_plans_nothing_before_and_after_a_deploy() -> Result<()> {
    let sandbox = open_fixture("loaded")?;
    expect_empty_plan(&sandbox, &[])?;
    sandbox.command(&["deploy"]).exited(0)?.says("No changes")?;
    expect_empty_plan(&sandbox, &[])
}

#[test]
fn a_format_1_plan_file_applies() -> Result<()> {
    let sandbox = open_fixture("loaded")?;
    copy_overlay(&sandbox, "planned")?;
    sandbox.command(&["deploy", "--plan", &locate_fixture("plan.json").to_string_lossy()]).exited(0)?;
    expect_empty_plan(&sandbox, &[])?;
    sandbox.expect("SELECT TOWN, TIER FROM DW.HISTORY WHERE ID = 1", &json!([["Oslo", null], ["Bergen", null]]))
}

#[test]
fn a_format_1_run_resumes_with_its_timestamp() -> Result<()> {
    let mut sandbox = open_fixture("loaded")?;
    let runs = sandbox.command(&["runs", "--format", "json"]).exited(0)?.json()?;
    assert_eq!([&runs["runs"][0]["succeeded"], &runs["runs"][1]["succeeded"]], [false, true]);

    copy_overlay(&sandbox, "days/3")?;
    sandbox.run(&["--resume"]).exited(0)?;
    let visits = "SELECT V.SYSTEM_CREATE_DATE, H.CITY FROM DW.VISITS V JOIN DW.HISTORY H USING (HISTORY_KEY)";
    sandbox.expect(visits, &json!([["2030-01-01T00:00:00", "Oslo"], ["2030-01-03T00:00:00", "Lyon"]]))?;
    // The committed loads are not repeated, so they have not seen the third day's customer.
    sandbox.expect("SELECT ID FROM DW.LATEST", &json!([[1], [2], [3]]))
}

#[test]
fn a_format_1_deploy_that_was_interrupted_finishes() -> Result<()> {
    let mut sandbox = open_fixture("interrupted")?;
    copy_overlay(&sandbox, "interrupted")?;
    let rate = ["--param", "rate=3"];
    sandbox.run(&rate).exited(1)?.says("did not finish")?;
    sandbox.command(&[&["deploy"], &rate[..]].concat()).exited(0)?.says("Drop Unfinished Copy")?;
    expect_empty_plan(&sandbox, &rate)?;
    sandbox.expect("SELECT TOWN FROM DW.HISTORY WHERE ID = 1", &json!([["Oslo"], ["Bergen"]]))?;
    sandbox.expect("SELECT MINUTES, RATE FROM DW.VISITS", &json!([[1, 3]]))
}

#[test]
fn format_1_tables_continue_their_history() -> Result<()> {
    for command in ["run", "build"] {
        let sandbox = open_fixture("loaded")?;
        copy_overlay(&sandbox, "days/3")?;
        sandbox.command(&[command, "--now", "2030-01-05"]).exited(0)?;
        for (query, expected) in [
            (
                "SELECT CITY, SYSTEM_VERSION, SYSTEM_CURRENT_FLAG FROM DW.HISTORY WHERE ID IN (1, 2, 4)",
                json!([["Oslo", 1, "N"], ["Bergen", 2, "Y"], ["Lyon", 1, "N"], ["Nice", 2, "Y"], ["Graz", 1, "Y"]]),
            ),
            ("SELECT ID, MIRROR_KEY > 3 FROM DW.MIRROR", json!([[1, false], [2, false], [4, true]])),
            ("SELECT ID, CITY FROM DW.LATEST", json!([[1, "Bergen"], [2, "Lyon"], [3, "Porto"], [4, "Graz"]])),
            ("SELECT CITY FROM DW.JOURNAL", json!([["Bergen"], ["Nice"], ["Porto"], ["Graz"]])),
            ("SELECT COUNT(*) FROM DW.RECENT WHERE ID = 4", json!([[1]])),
            ("SELECT ID FROM DW.HUB WHERE RSRC <> 'SYSTEM' AND ID > 0", json!([[1], [2], [3], [4]])),
            // The late row splits a version, which only the stored sighting of the third day can restore.
            (
                "SELECT S.CITY, DAY(S.LDTS) FROM DW.SAT S JOIN DW.HUB H USING (HK) WHERE H.ID = 2",
                json!([["Lyon", 1], ["Nice", 2], ["Lyon", 3]]),
            ),
            ("SELECT COUNT(*), COUNT(DISTINCT RSRC) FROM DW.SIGHTED", json!([[7, 1]])),
            // A call has sub-millisecond digits in its hash key, and two rows are ghosts.
            ("SELECT COUNT(*) FROM DW.CALL_LINK", json!([[4]])),
            ("SELECT KIND FROM DW.CALL_SAT WHERE LENGTH(KIND) < 4", json!([["in"], ["bad"], ["out"]])),
        ] {
            sandbox.expect(query, &expected).map_err(|error| error.context(format!("{command}: {query}")))?;
        }
    }
    Ok(())
}

#[test]
fn each_kind_of_format_1_key_retains_the_cast_that_drops_offsets() -> Result<()> {
    for table in OFFSET_TABLES {
        let mut sandbox = open_offsets_fixture(&[table])?;
        sandbox.run(&[]).exited(0)?.says("drop UTC offsets")?;
        sandbox.expect(&format!("SELECT COUNT(*) FROM MAIN.{table}"), &json!([[1]]))?;
    }
    Ok(())
}

#[test]
fn a_deploy_retains_the_cast_that_drops_offsets_and_a_new_database_does_not() -> Result<()> {
    let mut sandbox = open_offsets_fixture(&OFFSET_TABLES)?;
    expect_empty_plan(&sandbox, &[])?;
    for table in OFFSET_TABLES {
        let text = fs::read_to_string(sandbox.path().join(format!("nodes/{table}.yml")))?;
        sandbox.node(table, &text.replacen('{', "{description: Deployed in format 2, ", 1))?;
    }
    sandbox.deploy()?;
    expect_empty_plan(&sandbox, &[])?;
    sandbox.run(&[]).exited(0)?;
    sandbox.expect("SELECT COUNT(*) FROM MAIN.BY_HASH, MAIN.BY_KEY, MAIN.BY_VALUES, MAIN.BY_LDTS", &json!([[1]]))?;

    fs::remove_file(sandbox.path().join("archive.duckdb"))?;
    sandbox.command(&["build"]).exited(0)?;
    sandbox.run(&[]).exited(0)?;
    sandbox.expect(TYPED_HOUR_QUERY, &json!([[10]]))
}

#[test]
fn loads_convert_to_utc_once_the_cast_of_each_format_1_key_is_explicit() -> Result<()> {
    let mut sandbox = open_offsets_fixture(&["BY_VALUES"])?;
    let table = "{type: factless-fact, from: EVENTS, columns: [ID, {name: AT, expr: 'AT::TIMESTAMP_NTZ'}]}";
    sandbox.node("BY_VALUES", table)?;
    sandbox.try_deploy(&["--allow-data-loss"])?.exited(0)?;
    sandbox.run(&[]).exited(0)?;
    sandbox.expect("SELECT HOUR(AT) FROM MAIN.BY_VALUES", &json!([[12]]))?;
    sandbox.expect(TYPED_HOUR_QUERY, &json!([[10]]))
}
