//! Rows as JSON: writing them into SQL, and comparing them in any order.

use anyhow::{Context, Result, ensure};
use jiff::civil::DateTime;
use nodetype::{Sql, sql};
use serde_json::Value;

/// The maximum number of rows that a mismatch shows.
const MAX_ROWS_SHOWN: usize = 12;

/// Formats `rows` as the body of `VALUES`. Returns `None` if `rows` is empty.
pub fn values(rows: &Value) -> Result<Option<Sql>> {
    let literal = |value: &Value| match value {
        Value::String(text) => sql!("{text}"),
        Value::Array(_) | Value::Object(_) => sql!("{text}", text = value.to_string()),
        scalar => Sql::from_user_text(&scalar.to_string()),
    };
    let rows: Vec<Sql> =
        parse_rows(rows)?.into_iter().map(|row| sql!("({row})", row = sql::list(row.iter().map(literal)))).collect();
    Ok((!rows.is_empty()).then(|| sql::list(rows)))
}

/// Fails unless `actual` and `expected` contain the same rows, equally often.
pub fn expect_same(actual: &Value, expected: &Value) -> Result<()> {
    let (mut unexpected, mut missing) = (normalize_rows(actual)?, normalize_rows(expected)?);
    missing
        .retain(|row| unexpected.iter().position(|other| other == row).map(|index| unexpected.remove(index)).is_none());
    let shown =
        |rows: &[String]| rows.iter().take(MAX_ROWS_SHOWN).map(|row| format!("\n    {row}")).collect::<String>();
    ensure!(
        missing.is_empty() && unexpected.is_empty(),
        "rows differ\n  missing:{}\n  unexpected:{}",
        shown(&missing),
        shown(&unexpected)
    );
    Ok(())
}

fn parse_rows(rows: &Value) -> Result<Vec<&Vec<Value>>> {
    rows.as_array().and_then(|rows| rows.iter().map(Value::as_array).collect()).context("rows are a list of lists")
}

/// Formats `rows` with normalized numbers and timestamps. 1 still differs from `true` and from `'1'`.
fn normalize_rows(rows: &Value) -> Result<Vec<String>> {
    let normalize_value = |value: &Value| match value {
        Value::Number(number) if number.is_f64() => number.as_f64().unwrap_or_default().to_string(),
        Value::String(text)
            if text.get(4..5) == Some("-")
                && let Ok(time) = text.trim_end_matches('Z').parse::<DateTime>() =>
        {
            time.to_string()
        }
        other => other.to_string(),
    };
    Ok(parse_rows(rows)?
        .into_iter()
        .map(|row| row.iter().map(normalize_value).collect::<Vec<_>>().join(", "))
        .collect())
}
