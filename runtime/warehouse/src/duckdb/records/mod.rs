//! Metadata that DuckDB's catalog cannot store, such as text lengths and clustering keys, kept in an internal schema.

mod format;

use std::collections::HashMap;

use duckdb::{Connection, Row};
use nodetype::{Name, format_list};
use rayon::prelude::*;

use self::format::{decode_record, describe_invalid_record, encode_record};
use super::object_metadata::{Key, ObjectMetadata};
use super::quote::{identifier, literal};
use crate::Result;

/// The schema that contains the records and the sequences of identity columns.
pub const SCHEMA: &str = "$NODETYPE";
const TABLE: &str = r#""$NODETYPE".DEFINITIONS"#;

pub fn sequence(number: u64) -> String {
    format!("{}.\"{number}\"", identifier(SCHEMA))
}

pub fn create_statements() -> [String; 2] {
    [
        format!("CREATE SCHEMA {}", identifier(SCHEMA)),
        format!("CREATE TABLE {TABLE} (SCHEMA_NAME VARCHAR, OBJECT_NAME VARCHAR, DEFINITION VARCHAR)"),
    ]
}

/// Returns every record. One that is invalid, duplicated or in a newer format is an error.
pub fn read(connection: &Connection) -> Result<HashMap<Key, ObjectMetadata>> {
    let mut statement = connection.prepare(&format!("SELECT SCHEMA_NAME, OBJECT_NAME, DEFINITION FROM {TABLE}"))?;
    let get_text = |row: &Row<'_>, index| row.get::<_, Option<String>>(index).map(Option::unwrap_or_default);
    let rows = statement.query_map([], |row| {
        let (schema, name) = (Name::exact(get_text(row, 0)?), Name::exact(get_text(row, 1)?));
        Ok((Key { temporary: false, schema, name }, get_text(row, 2)?))
    })?;
    let rows = rows.collect::<duckdb::Result<Vec<_>>>()?;
    let decoded: Vec<_> = rows.into_par_iter().map(|(key, text)| (key, decode_record(&text))).collect();
    let mut records = HashMap::with_capacity(decoded.len());
    for (key, record) in decoded {
        match record {
            Ok(record) if !records.contains_key(&key) => _ = records.insert(key, record),
            other => {
                let problem = other.err().unwrap_or_else(|| describe_invalid_record("the object has several rows"));
                return Err(problem
                    .with_context(format_args!("the row of {}.{} in {TABLE}", key.schema, key.name))
                    .into());
            }
        }
    }
    Ok(records)
}

/// Returns a number above that of every sequence, including those of tables that another client dropped.
pub fn find_unused_sequence(connection: &Connection) -> Result<u64> {
    let highest = "SELECT max(TRY_CAST(sequence_name AS UINTEGER)) FROM duckdb_sequences() WHERE schema_name = ?";
    Ok(connection.query_row(highest, [SCHEMA], |row| row.get::<_, Option<u64>>(0))?.map_or(1, |number| number + 1))
}

pub fn delete_statement(keys: &[&Key]) -> Option<String> {
    let keys = format_list(keys.iter().map(|key| format!("({})", key_values(key))));
    (!keys.is_empty()).then(|| format!("DELETE FROM {TABLE} WHERE (SCHEMA_NAME, OBJECT_NAME) IN (VALUES {keys})"))
}

pub fn insert_statement<'a>(objects: impl Iterator<Item = &'a ObjectMetadata>) -> Result<Option<String>> {
    let row = |stored: &ObjectMetadata| {
        let definition = encode_record(stored)?;
        Ok(format!("({}, {})", key_values(&stored.key()), literal(&definition)))
    };
    let rows = format_list(objects.map(row).collect::<Result<Vec<_>>>()?);
    Ok((!rows.is_empty()).then(|| format!("INSERT INTO {TABLE} VALUES {rows}")))
}

fn key_values(key: &Key) -> String {
    format_list([&key.schema, &key.name].map(Name::as_str).map(literal))
}

/// The position of an identity column's sequence.
pub struct Sequence {
    pub next_value: i64,
    pub is_used: bool,
}

/// Returns every sequence of an identity column, by its number.
pub fn read_sequences(connection: &Connection) -> Result<HashMap<u64, Sequence>> {
    let mut statement = connection.prepare(
        "SELECT TRY_CAST(sequence_name AS UBIGINT) AS n, coalesce(last_value + 1, start_value), last_value IS NOT NULL \
         FROM duckdb_sequences() WHERE schema_name = ? AND n IS NOT NULL",
    )?;
    let to_entry = |row: &Row<'_>| Ok((row.get(0)?, Sequence { next_value: row.get(1)?, is_used: row.get(2)? }));
    Ok(statement.query_map([SCHEMA], to_entry)?.collect::<duckdb::Result<_>>()?)
}
