//! Runs DML, and counts the rows that it changes.

use duckdb::Connection;
use duckdb::arrow::array::AsArray;
use nodetype::Problem;
use nodetype_sql::{StatementKind, Translated};

use super::object_metadata::{ObjectMetadata, StoredColumn};
use super::scope::Scope;
use crate::{Result, RowCounts};

/// Whether several rows of a `MERGE`'s source can match one stored row.
#[derive(Clone, Copy, PartialEq)]
pub enum SourceKeys {
    Unique,
    MayRepeat,
}

/// Returns `true` if `translated` runs as several statements, which must be atomic.
pub fn needs_transaction(translated: &Translated) -> bool {
    translated.statements.len() > 1 || matches!(translated.kind, StatementKind::Insert(_) | StatementKind::Merge { .. })
}

pub fn run(scope: &Scope<'_>, translated: &Translated, keys: SourceKeys) -> Result<RowCounts> {
    let (connection, mut counts) = (scope.connection, RowCounts::default());
    let Some((last, earlier)) = translated.statements.split_last() else { return Ok(counts) };
    earlier.iter().try_for_each(|statement| connection.execute_batch(statement))?;
    let count = match &translated.kind {
        StatementKind::Insert(target) => match scope.find(target).filter(|_| !scope.database.has_large_table()) {
            Some(table) => return insert_by_sizes(connection, last, &table.path()),
            None => &mut counts.inserted,
        },
        StatementKind::Update => &mut counts.updated,
        StatementKind::Delete => &mut counts.deleted,
        // DuckDB's total counts a deleted row once for each source row that matches it.
        StatementKind::Merge { deletes: true, .. } if keys == SourceKeys::MayRepeat => {
            return merge_by_actions(connection, last);
        }
        StatementKind::Merge { target, .. } => {
            return match scope.find(target).filter(|table| scope.database.has_large_table() && keeps_row_ids(table)) {
                Some(table) => merge_by_row_ids(connection, last, &table.path()),
                None => merge_by_actions(connection, last),
            };
        }
        StatementKind::Query => return Ok(connection.execute_batch(last).map(|()| counts)?),
        StatementKind::Begin | StatementKind::Commit | StatementKind::Rollback => {
            return Err(Problem::new("only a plain BEGIN, COMMIT or ROLLBACK is supported on DuckDB").into());
        }
    };
    *count = connection.execute(last, [])? as u64;
    Ok(counts)
}

/// Counts inserted rows from the table's size before and after. For a small table this is cheaper than DuckDB's own
/// count, which plans the statement twice.
fn insert_by_sizes(connection: &Connection, insert: &str, table: &str) -> Result<RowCounts> {
    let count_query = format!("SELECT count(*) FROM {table}");
    let size = || connection.prepare_cached("FROM query(?)")?.query_row([&count_query], |row| row.get::<_, u64>(0));
    let before = size()?;
    connection.execute_batch(insert)?;
    Ok(RowCounts { inserted: size()?.saturating_sub(before), ..RowCounts::default() })
}

/// Counts rows by their merge action, as DuckDB reports only a total. This is always correct, but slow for many rows.
fn merge_by_actions(connection: &Connection, merge: &str) -> Result<RowCounts> {
    let mut counts = RowCounts::default();
    let mut statement = connection.prepare(&format!("{merge} RETURNING merge_action"))?;
    for batch in statement.stream_arrow([])? {
        let batch = batch?;
        for action in batch.columns().iter().filter_map(AsArray::as_string_opt::<i32>).flatten().flatten() {
            *match action {
                "INSERT" => &mut counts.inserted,
                "UPDATE" => &mut counts.updated,
                _ => &mut counts.deleted,
            } += 1;
        }
    }
    Ok(counts)
}

/// Counts inserted rows by row id, as new rows get the highest ids. The deleted count follows from the table's size,
/// and the updated count from the total.
fn merge_by_row_ids(connection: &Connection, merge: &str, table: &str) -> Result<RowCounts> {
    let count_query = format!("SELECT count(*), coalesce(max(rowid), -1) FROM {table}");
    let (before, last_id): (u64, i64) = connection.query_row(&count_query, [], |row| row.try_into())?;
    let total = connection.execute(merge, [])? as u64;
    let count_query = format!("SELECT count(*), count(*) FILTER (rowid > {last_id}) FROM {table}");
    let (after, inserted): (u64, u64) = connection.query_row(&count_query, [], |row| row.try_into())?;
    let deleted = (before + inserted).saturating_sub(after);
    Ok(RowCounts { inserted, updated: total.saturating_sub(inserted + deleted), deleted })
}

/// Returns `true` if row ids are usable for counting. DuckDB updates an indexed, nested or spatial column by
/// reinserting the row, and a column can shadow `rowid`.
fn keeps_row_ids(table: &ObjectMetadata) -> bool {
    let is_plain = |StoredColumn { definition, duckdb_type, .. }: &StoredColumn| {
        let is_nested = duckdb_type.ends_with([']', ')']) && !duckdb_type.starts_with("DECIMAL");
        let is_special = ["GEOMETRY", "VARIANT"].contains(&duckdb_type.as_str());
        !is_nested && !is_special && definition.name.to_folded().as_str() != "ROWID"
    };
    !table.is_indexed && table.columns.iter().all(is_plain)
}
