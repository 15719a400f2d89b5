//! Decodes query results from Snowflake's text encoding of values.

use jiff::tz::Offset;
use snowflake_connector_rs::error::{PlanBuildResult, RowDecodeResult};
use snowflake_connector_rs::{ColumnType, FromRow, ResultCursor, RowPlanContext, RowRef};

use crate::{Cell, RowCounts, Rows};

const NANOSECONDS_A_DAY: i128 = 86_400_000_000_000;

/// Downloads parts of the result until `row_count` rows are read, and returns the rows of those parts.
pub async fn fetch(cursor: &mut ResultCursor, row_count: usize) -> snowflake_connector_rs::Result<Rows> {
    let columns = cursor.schema().columns().iter().map(|column| column.name().to_owned()).collect();
    let mut rows = Vec::new();
    while rows.len() < row_count
        && let Some(part) = cursor.next_table().await?
    {
        for row in part.rows::<Row>()? {
            rows.push(row?.0);
        }
    }
    Ok(Rows { columns, rows })
}

/// Parses a DML result, in which Snowflake has a column for each kind of change that the statement can make.
pub fn parse_row_counts(result: &Rows) -> RowCounts {
    let count = |column| result.records().next().and_then(|row| row.text(column)?.parse().ok()).unwrap_or(0);
    RowCounts {
        inserted: count("number of rows inserted"),
        updated: count("number of rows updated"),
        deleted: count("number of rows deleted"),
    }
}

struct Row(Vec<Cell>);

impl FromRow for Row {
    type Plan = ();

    fn build_plan(_: RowPlanContext<'_>) -> PlanBuildResult<()> {
        Ok(())
    }

    fn from_row_with_plan(row: RowRef<'_>, (): &()) -> RowDecodeResult<Self> {
        let values = (0..row.schema().len()).filter_map(|index| row.cell_at(index).ok());
        let cell = |text, column_type| decode(text, column_type).unwrap_or_else(|| Cell::Text(text.to_owned()));
        Ok(Self(values.map(|value| value.raw().map_or(Cell::Null, |text| cell(text, value.column().ty()))).collect()))
    }
}

/// Decodes `text` as `column_type`. Returns `None` for text types, and for a malformed value.
fn decode(text: &str, column_type: &ColumnType) -> Option<Cell> {
    Some(match column_type {
        ColumnType::Fixed { .. } => Cell::Number(text.to_owned()),
        ColumnType::Real => Cell::float(text.parse().ok()?),
        ColumnType::Boolean => Cell::Boolean(text == "1" || text.eq_ignore_ascii_case("true")),
        ColumnType::Date => {
            let midnight = Cell::timestamp(i128::from(text.parse::<i32>().ok()?) * NANOSECONDS_A_DAY, None);
            Cell::Text(midnight.as_text()?.trim_end_matches("T00:00:00").to_owned())
        }
        ColumnType::Time { .. } => Cell::time(parse_nanoseconds(text)?),
        ColumnType::TimestampNtz { .. } => Cell::timestamp(parse_nanoseconds(text)?, None),
        ColumnType::TimestampLtz { .. } => Cell::timestamp(parse_nanoseconds(text)?, Some(Offset::UTC)),
        ColumnType::TimestampTz { .. } => {
            // The offset is in minutes, plus 1440 so that it is never negative.
            let (seconds, offset) = text.split_once(' ')?;
            let offset = Offset::from_seconds((i32::from(offset.parse::<u16>().ok()?) - 1440) * 60).ok()?;
            Cell::timestamp(parse_nanoseconds(seconds)?, Some(offset))
        }
        ColumnType::Variant | ColumnType::Object | ColumnType::Array | ColumnType::Vector => {
            Cell::json(text.to_owned())
        }
        _ => return None,
    })
}

/// Parses `seconds`, with up to nine decimals, into nanoseconds.
fn parse_nanoseconds(seconds: &str) -> Option<i128> {
    let (whole, fraction) = seconds.split_once('.').unwrap_or((seconds, ""));
    whole.parse::<i64>().ok()?;
    format!("{whole}{fraction:0<9.9}").parse().ok()
}
