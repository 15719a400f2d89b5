//! Runs the type on DuckDB.

use nodetype_date_dimension::DateDimension;
use nodetype_testkit::{Result, Sandbox, builtin, json};

fn built(config: &str) -> Result<Sandbox> {
    let sandbox = Sandbox::new(builtin().with::<DateDimension>())?;
    sandbox.node("T", &format!("{{type: date-dimension, config: {config}}}"))?;
    sandbox.command(&["build"]).exited(0)?;
    Ok(sandbox)
}

#[test]
fn a_week_can_span_two_years() -> Result<()> {
    let rows = json!([
        [20261231, "2026-12-31", 2026, 4, 12, 2026, 53, 4, false],
        [20270101, "2027-01-01", 2027, 1, 1, 2026, 53, 5, false],
        [20270102, "2027-01-02", 2027, 1, 1, 2026, 53, 6, true],
    ]);
    built("{first_day: 2026-12-31, last_day: 2027-01-02}")?.expect("SELECT * FROM {{ ref('T') }}", &rows)
}

#[test]
fn fiscal_columns_are_deployed_when_they_are_turned_on() -> Result<()> {
    let sandbox = built("{first_day: 2027-03-31, last_day: 2027-04-01}")?;
    sandbox.node("T", "{type: date-dimension, config: {first_day: 2027-03-31, last_day: 2027-04-01, fiscal: true}}")?;
    sandbox.command(&["plan"]).says("FISCAL_YEAR")?;
    sandbox.command(&["build"]).exited(0)?;
    let rows = json!([[20270331, 2027, 4], [20270401, 2028, 1]]);
    sandbox.expect("SELECT DATE_KEY, FISCAL_YEAR, FISCAL_QUARTER FROM {{ ref('T') }}", &rows)
}

#[test]
fn mistakes_are_found_without_a_warehouse() -> Result<()> {
    let sandbox = Sandbox::new(builtin().with::<DateDimension>())?;
    for (config, error) in [
        ("{first_fiscal_month: 7}", "applies only if `fiscal` is `true`"),
        ("{fiscal: true, first_fiscal_month: 14}", "no such month"),
        ("{last_day: 1999-12-31}", "lies before"),
    ] {
        sandbox.node("T", &format!("{{type: date-dimension, config: {config}}}"))?;
        sandbox.command(&["check"]).exited(1)?.says(error)?;
    }
    Ok(())
}

#[cfg(feature = "cli")]
#[test]
fn the_binary_builds_the_project_and_describes_the_type() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let run = |arguments: &[&str]| -> Result<String> {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_dates"));
        command.args(["-C", concat!(env!("CARGO_MANIFEST_DIR"), "/project"), "--duckdb", "dates.duckdb"]);
        let output = command.args(arguments).current_dir(&scratch).output()?;
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        Ok(String::from_utf8(output.stdout)?)
    };
    run(&["build"])?;
    assert!(run(&["query", "SELECT COUNT(*) FROM {{ ref('DIM_DATE') }}"])?.contains("3653"));
    run(&["schema", "--out", "schemas"])?;
    for file in ["types/date-dimension.ui.json", "node.schema.json", "reference/date-dimension.md"] {
        assert!(std::fs::read_to_string(scratch.path().join("schemas").join(file))?.contains("first_fiscal_month"));
    }
    Ok(())
}
