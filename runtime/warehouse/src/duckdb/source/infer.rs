//! Infers the types of columns without a declared type. All rows are examined, and the fallback is text.

use duckdb::Connection;
use nodetype::ddl::ColumnDef;
use nodetype::{DataType, Zone, format_list};

use super::convert::convert;
use super::{Field, Reader};
use crate::Result;
use crate::duckdb::inventory::parse_unquoted_name;
use crate::duckdb::types::snowflake_type;

/// Each candidate type with the pattern that its values must match, so that `007`, `+49` and `Y` stay text.
const CANDIDATES: [(DataType, &str); 5] = [
    (DataType::Number { precision: 38, scale: 18 }, r"-?(0|[1-9]\d*)(\.\d+)?"),
    (DataType::Boolean, "(?i)true|false"),
    (DataType::Date, r"\d{4}-\d\d-\d\d"),
    (DataType::TIMESTAMP, r"\d{4}-\d\d-\d\d([T ][\d:.]+)?"),
    (DataType::Timestamp { zone: Zone::Offset, precision: 9 }, r"\d{4}-\d\d-\d\d[T ][\d:.]+ ?[Z+-].*"),
];

/// Returns the `declared` columns, each with a type; the file's columns if `declared` is empty.
pub fn complete(connection: &Connection, reader: &Reader, declared: &[ColumnDef]) -> Result<Vec<ColumnDef>> {
    let mut columns = declared.to_vec();
    if columns.is_empty() {
        let named = reader.fields.iter().filter(|field| !field.name.is_empty());
        columns.extend(named.map(|field| ColumnDef::new(parse_unquoted_name(&field.name), DataType::Unknown)));
    }
    let fields = reader.match_fields(&columns)?;
    let mut textual = Vec::new();
    for (column, field) in columns.iter_mut().zip(fields).filter(|(column, _)| column.data_type == DataType::Unknown) {
        match field {
            Some(field) if reader.layout.is_some() => textual.push((column, field)),
            Some(field) => column.data_type = map_field_type(field),
            None => column.data_type = DataType::TEXT,
        }
    }
    if !textual.is_empty() {
        let choices =
            format_list(textual.iter().map(|(_, field)| build_type_aggregate(field)).collect::<Result<Vec<_>>>()?);
        connection.query_row(&format!("SELECT {choices} FROM {}", reader.rows), [], |row| {
            for (index, (column, _)) in textual.iter_mut().enumerate() {
                column.data_type = row.get::<_, String>(index)?.parse().unwrap_or(DataType::TEXT);
            }
            Ok(())
        })?;
    }
    Ok(columns)
}

fn map_field_type(field: &Field) -> DataType {
    match snowflake_type(&field.duckdb_type) {
        DataType::Unknown if field.duckdb_type.ends_with(']') => DataType::Array,
        DataType::Unknown if field.duckdb_type.ends_with(')') => DataType::Object,
        DataType::Unknown => DataType::TEXT,
        known => known,
    }
}

/// Returns a SQL aggregate for the name of the first candidate type that accepts every value of `field`.
fn build_type_aggregate(field: &Field) -> Result<String> {
    let value = format!("nullif({}, '')", field.value);
    let mut cases = String::new();
    for (data_type, pattern) in &CANDIDATES {
        let converted = convert(field, data_type)?;
        let name = match data_type {
            DataType::Number { .. } => format!("'NUMBER(38,' || max(length(split_part({value}, '.', 2))) || ')'"),
            _ => format!("'{data_type}'"),
        };
        let fits =
            format!("CASE WHEN regexp_full_match({value}, '{pattern}') THEN ({converted}) IS NOT NULL ELSE false END");
        cases += &format!(" WHEN bool_and({fits}) FILTER ({value} IS NOT NULL) THEN {name}");
    }
    Ok(format!("CASE{cases} ELSE 'VARCHAR' END"))
}
