//! The Snowflake type of a DuckDB column whose declared type is not recorded.

use duckdb::Connection;
use nodetype::{DataType, Zone};

use crate::Result;

/// Returns the narrowest Snowflake type that can represent every value of `duckdb_type`.
pub fn snowflake_type(duckdb_type: &str) -> DataType {
    let integer = |precision| DataType::Number { precision, scale: 0 };
    let named = |text: &str| text.parse().unwrap_or_default();
    match duckdb_type {
        "TINYINT" | "UTINYINT" => integer(3),
        "SMALLINT" | "USMALLINT" => integer(5),
        "INTEGER" | "UINTEGER" => integer(10),
        "BIGINT" => integer(19),
        "UBIGINT" => integer(20),
        "HUGEINT" | "UHUGEINT" => DataType::INTEGER,
        "BLOB" => DataType::BINARY,
        "JSON" => DataType::Variant,
        "TIMESTAMP_S" | "TIMESTAMP_MS" | "TIMESTAMP_NS" => DataType::TIMESTAMP,
        "TIMESTAMPTZ" | "TIMESTAMP WITH TIME ZONE" => DataType::Timestamp { zone: Zone::Offset, precision: 9 },
        "UUID" => DataType::TEXT,
        nested if nested.ends_with(']') || nested.starts_with("MAP(") => DataType::Unknown,
        labels if labels.starts_with("ENUM(") => DataType::TEXT,
        same_in_both => named(same_in_both),
    }
}

/// Returns the current name and DuckDB type of each column of `subject`, a query or a table.
pub fn describe(connection: &Connection, subject: &str) -> Result<Vec<(String, String)>> {
    let mut statement = connection.prepare(&format!("DESCRIBE {subject}"))?;
    let columns = statement.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?;
    Ok(columns.collect::<duckdb::Result<_>>()?)
}
