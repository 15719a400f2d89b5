//! The schemas and objects in the file. They are read once, as the file lock prevents changes by other processes.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use duckdb::{Connection, Row};
use nodetype::ddl::{ColumnDef, PrimaryKey, Table};
use nodetype::{DataType, Name, SchemaName, Sql};
use rayon::prelude::*;

use super::batch::Edits;
use super::object_metadata::{Key, ObjectMetadata, StoredColumn, length_limit};
use super::records;
use super::types::snowflake_type;
use crate::Result;

#[derive(Default)]
pub struct Inventory {
    /// Case-folded schema names.
    pub schemas: HashSet<Name>,
    pub objects: HashMap<Key, Arc<ObjectMetadata>>,
    /// The keys that have a record, even if the object no longer exists.
    pub recorded: HashSet<Key>,
}

/// An object as DuckDB's own catalog shows it.
struct CatalogObject {
    stored: ObjectMetadata,
    checks: usize,
}

impl Inventory {
    /// Returns the inventory of a new file.
    pub fn empty() -> Self {
        Self { schemas: [Name::exact("MAIN")].into(), ..Self::default() }
    }

    pub fn read(connection: &Connection) -> Result<Self> {
        let mut schemas = HashSet::new();
        for_each(connection, "schema_name", "duckdb_schemas()", |row| {
            schemas.insert(Name::exact(row.get::<_, String>(0)?).to_folded());
            Ok(())
        })?;
        let has_records = schemas.contains(&Name::exact(records::SCHEMA));
        let mut records = if has_records { records::read(connection)? } else { HashMap::new() };
        let recorded = records.keys().cloned().collect();
        let found: Vec<_> =
            read_objects(connection)?.into_iter().map(|(key, found)| (records.remove(&key), key, found)).collect();
        let objects = found.into_par_iter().map(|(record, key, found)| {
            let stored = match record.filter(|record| record.is_view == found.stored.is_view) {
                Some(record) => reconcile(found, record),
                None => found.stored,
            };
            (key, Arc::new(stored))
        });
        Ok(Self { schemas, objects: objects.collect(), recorded })
    }

    pub fn apply(&mut self, edits: Edits) {
        for (name, exists) in edits.schemas {
            _ = if exists { self.schemas.insert(name) } else { self.schemas.remove(&name) };
        }
        for (key, stored) in edits.objects {
            if let Some(stored) = stored {
                self.recorded.insert(key.clone());
                self.objects.insert(key, stored);
            } else {
                self.recorded.remove(&key);
                self.objects.remove(&key);
            }
        }
    }
}

/// Returns the SQL text of each view.
pub fn read_view_texts(connection: &Connection) -> Result<HashMap<Key, Sql>> {
    let mut texts = HashMap::new();
    for_each(connection, "schema_name, view_name, sql", "duckdb_views()", |row| {
        texts.insert(read_key(row)?, Sql::from_user_text(&row.get::<_, String>(2)?));
        Ok(())
    })?;
    Ok(texts)
}

fn read_objects(connection: &Connection) -> Result<HashMap<Key, CatalogObject>> {
    let mut objects = HashMap::new();
    let listings = [
        (
            "schema_name, table_name, comment, FALSE, index_count > 0, check_constraint_count, estimated_size",
            "duckdb_tables()",
        ),
        ("schema_name, view_name, comment, TRUE, FALSE, 0, NULL", "duckdb_views()"),
    ];
    for (columns, function) in listings {
        for_each(connection, columns, function, |row| {
            let name = SchemaName { database: None, name: read_name(row, 0)? }.qualify_object(read_name(row, 1)?);
            let header = Table { name, comment: read_comment(row, 2)?, ..Table::default() };
            let (is_view, is_indexed) = (row.get(3)?, row.get(4)?);
            let rows_at_start = row.get::<_, Option<u64>>(6)?.unwrap_or(0);
            let stored = ObjectMetadata {
                header,
                is_view,
                is_foreign: true,
                is_indexed,
                rows_at_start,
                ..ObjectMetadata::default()
            };
            objects.insert(stored.key(), CatalogObject { stored, checks: row.get(5)? });
            Ok(())
        })?;
    }
    let columns = "schema_name, table_name, column_name, data_type, is_nullable, column_default, comment";
    for_each(connection, columns, "duckdb_columns()", |row| {
        if let Some(found) = objects.get_mut(&read_key(row)?) {
            found.stored.columns.extend(read_column(row)?);
        }
        Ok(())
    })?;
    if objects.values().any(|found| found.stored.is_indexed) {
        read_primary_keys(connection, &mut objects)?;
    }
    Ok(objects)
}

/// Returns the column in `row`, or `None` for the placeholder that DuckDB lists for an unbound view.
fn read_column(row: &Row<'_>) -> duckdb::Result<Option<StoredColumn>> {
    let Some(duckdb_type) = row.get::<_, Option<String>>(3)? else { return Ok(None) };
    let duckdb_default = row.get::<_, Option<String>>(5)?;
    let is_identity = duckdb_default.as_ref().is_some_and(|default| default.starts_with("nextval("));
    let definition = ColumnDef {
        name: read_name(row, 2)?,
        data_type: snowflake_type(&duckdb_type),
        not_null: row.get::<_, Option<bool>>(4)? == Some(false),
        default: duckdb_default.as_deref().filter(|_| !is_identity).map(Sql::from_user_text),
        identity_start: is_identity.then_some(1),
        comment: read_comment(row, 6)?,
    };
    Ok(Some(StoredColumn { definition, duckdb_type, duckdb_default, ..StoredColumn::default() }))
}

fn read_primary_keys(connection: &Connection, objects: &mut HashMap<Key, CatalogObject>) -> Result<()> {
    let columns = "schema_name, table_name, constraint_name, unnest(constraint_column_names)";
    for_each(connection, columns, "(FROM duckdb_constraints() WHERE constraint_type = 'PRIMARY KEY')", |row| {
        if let Some(found) = objects.get_mut(&read_key(row)?) {
            let key = PrimaryKey { name: read_name(row, 2)?, columns: Vec::new() };
            found.stored.header.primary_key.get_or_insert(key).columns.push(read_name(row, 3)?);
        }
        Ok(())
    })
}

/// Merges `record` into the catalog object where they are consistent, as another client may have changed the object.
fn reconcile(CatalogObject { mut stored, checks }: CatalogObject, record: ObjectMetadata) -> ObjectMetadata {
    let mut recorded: HashMap<_, _> =
        record.columns.into_iter().map(|it| (it.definition.name.to_folded(), it)).collect();
    for column in &mut stored.columns {
        let Some(known) = recorded.remove(&column.definition.name.to_folded()) else { continue };
        column.definition.name = known.definition.name;
        if snowflake_type(&known.duckdb_type) == column.definition.data_type && !stored.is_view {
            column.definition.data_type = known.definition.data_type;
            column.is_from_file = known.is_from_file;
        }
        if known.duckdb_default.is_some() && column.duckdb_default.is_some() {
            column.definition.default = known.definition.default;
            column.definition.identity_start = known.definition.identity_start;
            (column.sequence, column.added_with_default) = (known.sequence, known.added_with_default);
        }
    }
    let types = stored.columns.iter_mut().map(|column| &mut column.definition.data_type);
    let limited: Vec<_> = types.filter(|data_type| length_limit(data_type).is_some()).collect();
    if checks < limited.len() {
        limited.into_iter().for_each(|data_type| *data_type = DataType::TEXT);
    }
    let is_whole = |key: &PrimaryKey| !key.columns.iter().any(|column| recorded.contains_key(&column.to_folded()));
    let primary_key = stored.header.primary_key.or(record.header.primary_key.filter(is_whole));
    let header = Table { comment: stored.header.comment, primary_key, ..record.header };
    ObjectMetadata { header, view_depth: record.view_depth, file_load: record.file_load, is_foreign: false, ..stored }
}

fn for_each(
    connection: &Connection,
    columns: &str,
    listing: &str,
    mut visit: impl FnMut(&Row<'_>) -> duckdb::Result<()>,
) -> Result<()> {
    let query = format!("SELECT {columns} FROM {listing} WHERE database_name = current_database()");
    let mut statement = connection.prepare(&query)?;
    let mut rows = statement.query([])?;
    while let Some(row) = rows.next()? {
        visit(row)?;
    }
    Ok(())
}

fn read_key(row: &Row<'_>) -> duckdb::Result<Key> {
    Ok(Key { temporary: false, schema: read_name(row, 0)?.to_folded(), name: read_name(row, 1)?.to_folded() })
}

fn read_name(row: &Row<'_>, index: usize) -> duckdb::Result<Name> {
    Ok(parse_unquoted_name(row.get_ref(index)?.as_str()?))
}

/// Converts a non-Snowflake name to a Snowflake name, treating `text` as an unquoted identifier if it is valid as one.
pub fn parse_unquoted_name(text: &str) -> Name {
    Some(Name::parse(text)).filter(|name| name.as_str().len() == text.len()).unwrap_or_else(|| Name::exact(text))
}

fn read_comment(row: &Row<'_>, index: usize) -> duckdb::Result<String> {
    row.get::<_, Option<String>>(index).map(Option::unwrap_or_default)
}
