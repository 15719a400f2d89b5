//! Converts DuckDB's Arrow batches to query results.

use duckdb::arrow::array::{Array, ArrayRef, AsArray};
use duckdb::arrow::compute::cast;
use duckdb::arrow::datatypes::{DataType as Arrow, Float64Type, Int64Type, TimeUnit};
use duckdb::arrow::error::ArrowError;
use duckdb::arrow::util::display::{ArrayFormatter, FormatOptions};
use duckdb::{Params, Statement};
use jiff::tz::Offset;
use nodetype::Problem;

use crate::{Cell, RowSink, Rows};

/// Runs a query and passes its rows to `sink`. After a `Break`, `statement` blocks its connection until it is dropped.
pub fn stream_rows(statement: &mut Statement<'_>, parameters: impl Params, sink: RowSink<'_>) -> crate::Result<()> {
    _ = statement.stream_arrow(parameters)?;
    let columns = statement.column_names();
    let is_json = |index| statement.column_logical_type(index).get_alias().is_some_and(|alias| alias == "JSON");
    let json_flags: Vec<bool> = (0..columns.len()).map(is_json).collect();
    let mut flow = sink(Rows { columns: columns.clone(), rows: Vec::new() });
    while flow.is_continue()
        && let Some(batch) = statement.step()?
    {
        let mut rows: Vec<_> = (0..batch.len()).map(|_| Vec::with_capacity(columns.len())).collect();
        for (array, is_json) in batch.columns().iter().zip(&json_flags) {
            let cells = convert_array(array, *is_json).map_err(|error| Problem::new(error.to_string()))?;
            cells.into_iter().zip(&mut rows).for_each(|(cell, row)| row.push(cell));
        }
        flow = sink(Rows { columns: columns.clone(), rows });
    }
    Ok(())
}

fn convert_array(array: &ArrayRef, is_json: bool) -> Result<Vec<Cell>, ArrowError> {
    fn map_cells<T>(values: impl Iterator<Item = Option<T>>, cell: impl Fn(T) -> Cell) -> Vec<Cell> {
        values.map(|value| value.map_or(Cell::Null, &cell)).collect()
    }
    let timestamps = |unit: &TimeUnit, cell: &dyn Fn(i128) -> Cell| {
        let ticks = cast(array, &Arrow::Int64)?;
        Ok(map_cells(ticks.as_primitive::<Int64Type>().iter(), |ticks| cell(i128::from(ticks) * nanoseconds_in(*unit))))
    };
    let cell: fn(String) -> Cell = match array.data_type() {
        Arrow::Boolean => return Ok(map_cells(array.as_boolean().iter(), Cell::Boolean)),
        Arrow::Float32 | Arrow::Float64 => {
            return Ok(map_cells(cast(array, &Arrow::Float64)?.as_primitive::<Float64Type>().iter(), Cell::float));
        }
        Arrow::Timestamp(unit, zone) => {
            return timestamps(unit, &|nanoseconds| Cell::timestamp(nanoseconds, zone.as_ref().map(|_| Offset::UTC)));
        }
        Arrow::Time64(unit) => return timestamps(unit, &Cell::time),
        Arrow::Binary | Arrow::LargeBinary => |hex| Cell::Text(hex.to_ascii_uppercase()),
        Arrow::FixedSizeList(item, _) if item.data_type().is_numeric() => Cell::json,
        number if number.is_numeric() => Cell::Number,
        _ if is_json => Cell::json,
        _ => Cell::Text,
    };
    let (formatter, nulls) = (ArrayFormatter::try_new(array, &FormatOptions::new())?, array.logical_nulls());
    let is_present = |row: &usize| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(*row));
    Ok(map_cells((0..array.len()).map(|row| Some(row).filter(is_present)), |row| {
        cell(formatter.value(row).to_string())
    }))
}

fn nanoseconds_in(unit: TimeUnit) -> i128 {
    match unit {
        TimeUnit::Second => 1_000_000_000,
        TimeUnit::Millisecond => 1_000_000,
        TimeUnit::Microsecond => 1_000,
        TimeUnit::Nanosecond => 1,
    }
}
