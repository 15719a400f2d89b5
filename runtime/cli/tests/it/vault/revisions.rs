//! A deployed stage keeps the hash formula, the record source and the load timestamp that it was deployed with.

use nodetype_testkit::{Result, Sandbox, Value, json};

const NODES: &str = "
{name: STG, type: vault-stage, from: SRC, config: {hash_keys: {HK: [AT, RSRC]}, load_timestamp: SEEN, ghost_records: false}}
---
{name: SEEN, type: record-tracking-satellite, from: STG, columns: [HK, LDTS, RSRC], config: {hash_key: HK}}
";
const NEW_STAGE: &str =
    "{type: vault-stage, from: SRC, config: {hash_keys: {HK: AT}, load_timestamp: SEEN, ghost_records: false}}";

fn configure_vault(sandbox: &Sandbox, settings: &Value) -> Result<()> {
    sandbox.write_settings(&json!({"settings": {"data_vault": settings}}))
}

/// Returns a loaded vault whose state has every superseded form, and whose project has no settings.
fn load_earlier_vault() -> Result<Sandbox> {
    let mut sandbox = Sandbox::new(nodetype_cli::builtin())?;
    sandbox.source("SRC", [("AT", "TIMESTAMP"), ("SEEN", "VARCHAR")])?;
    sandbox.node("vault", NODES)?;
    let earlier =
        json!({"hash_fractional_seconds": false, "quote_record_source": true, "convert_load_timestamp": false});
    configure_vault(&sandbox, &earlier)?;
    sandbox.deploy()?;
    sandbox.load("SRC", &json!([["2024-01-01 00:00:00.000001", "2024-01-01T12:00:00+02:00"]]))?;
    configure_vault(&sandbox, &json!({}))?;
    Ok(sandbox)
}

#[test]
fn a_deployed_stage_keeps_its_values_and_a_new_one_shares_only_its_hash_formula() -> Result<()> {
    let mut sandbox = load_earlier_vault()?;
    sandbox.command(&["plan"]).exited(0)?.says("No changes")?.says("hash_fractional_seconds")?.says("UTC offsets")?;
    sandbox.node("NEW", NEW_STAGE)?;
    sandbox.command(&["build", "--select", "state:modified"]).exited(0)?;
    sandbox.run(&[]).exited(0)?;
    sandbox.expect("SELECT HOUR(LDTS), RIGHT(RSRC, 1) FROM {{ ref('SEEN') }}", &json!([[12, "\""]]))?;
    let query = "SELECT HK = MD5('\"2024-01-01 00:00:00.000\"'), HOUR(LDTS), RIGHT(RSRC, 4) FROM {{ ref('NEW') }}";
    sandbox.expect(query, &json!([[true, 10, ".SRC"]]))
}

#[test]
fn the_new_hash_formula_needs_allowed_data_loss() -> Result<()> {
    let sandbox = load_earlier_vault()?;
    configure_vault(&sandbox, &json!({"hash_fractional_seconds": true}))?;
    sandbox.try_deploy(&[])?.exited(1)?.says("--allow-data-loss")?;
    sandbox.try_deploy(&["--allow-data-loss"])?.exited(0)?;
    configure_vault(&sandbox, &json!({}))?;
    sandbox.command(&["plan"]).exited(0)?.says("No changes")?;
    Ok(())
}

#[test]
fn record_tracking_takes_a_record_source_without_quotes_for_the_same() -> Result<()> {
    let mut sandbox = Sandbox::new(nodetype_cli::builtin())?;
    sandbox.source("SRC", [("AT", "TIMESTAMP"), ("SEEN", "TIMESTAMP")])?;
    sandbox.node("vault", &NODES.replace("[AT, RSRC]", "AT"))?;
    for is_quoted in [true, false] {
        configure_vault(&sandbox, &json!({"quote_record_source": is_quoted}))?;
        sandbox.deploy()?;
        sandbox.load("SRC", &json!([["2024-01-01", "2024-01-01"]]))?;
    }
    sandbox.expect("SELECT COUNT(*) FROM {{ ref('SEEN') }}", &json!([[1]]))
}

#[test]
fn a_deferred_stage_retains_the_revisions_of_its_own_environment() -> Result<()> {
    let sandbox = Sandbox::new(nodetype_cli::builtin())?;
    let environments = json!({"dev": {"duckdb": "dev.duckdb"}, "prod": {"duckdb": "prod.duckdb"}});
    let earlier = json!({"data_vault": {"convert_load_timestamp": false, "hash_fractional_seconds": false}});
    sandbox.write_settings(&json!({"environments": environments, "settings": earlier}))?;
    sandbox.write("rows.csv", "AT,SEEN\n2024-01-01 00:00:00.000001,2024-01-01T12:00:00+02:00\n")?;
    let source = "{type: source, file: rows.csv, columns: [{name: AT, type: TIMESTAMP}, {name: SEEN, type: VARCHAR}]}";
    sandbox.node("SRC", source)?;
    // The stage reads the clock, so a deferred load contains its query.
    sandbox.node("STG", &NEW_STAGE.replace("SRC,", "SRC, columns: [AT, {name: TODAY, expr: CURRENT_DATE}],"))?;
    sandbox.node("T", "{type: work, from: STG, columns: [HK, LDTS, TODAY]}")?;
    sandbox.command(&["build", "--env", "prod"]).exited(0)?;

    sandbox.write_settings(&json!({"environments": environments}))?;
    sandbox.command(&["build", "--env", "dev", "--select", "T", "--defer", "prod", "--now", "2040-01-01"]).exited(0)?;
    let query = "SELECT HK = MD5('\"2024-01-01 00:00:00.000\"'), HOUR(LDTS), YEAR(TODAY) FROM {{ ref('T') }}";
    sandbox.expect(query, &json!([[true, 12, 2040]]))
}
