//! The stored form of a record. No other type determines it, so only a change in this file can change the format.
//!
//! Format 1 has no `format`, `file_load`, `view_depth` or `is_from_file` key. Format 2 adds them.

use std::num::NonZeroU32;
use std::ops::Not;
use std::path::PathBuf;

use nodetype::ddl::{ColumnDef, Lifetime, PrimaryKey, Table};
use nodetype::{DataType, Name, ObjectName, Problem, SchemaName, Sql};
use serde::{Deserialize, Serialize};

use crate::duckdb::object_metadata::{FileLoad, ObjectMetadata, StoredColumn};

const FIRST_FORMAT: u64 = 1;
const CURRENT_FORMAT: u64 = 2;

/// The only key that every format shares.
#[derive(Deserialize)]
struct FormatRecord {
    format: Option<u64>,
}

/// Every name in it is in the spelling of [`Name::to_written`].
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct ObjectRecord {
    format: Option<u64>,
    header: HeaderRecord,
    columns: Vec<ColumnRecord>,
    is_view: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    view_depth: Option<NonZeroU32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    file_load: Option<FileLoadRecord>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct HeaderRecord {
    name: ObjectNameRecord,
    lifetime: LifetimeRecord,
    /// Format 1 has an empty list here.
    #[serde(default, skip_serializing, rename = "columns")]
    _columns: [(); 0],
    primary_key: Option<PrimaryKeyRecord>,
    cluster_by: Vec<String>,
    comment: String,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct ObjectNameRecord {
    schema: Option<SchemaNameRecord>,
    name: String,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SchemaNameRecord {
    #[serde(skip_serializing_if = "Option::is_none")]
    database: Option<String>,
    name: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum LifetimeRecord {
    Permanent,
    Transient,
    Temporary,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct PrimaryKeyRecord {
    name: String,
    columns: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct ColumnRecord {
    definition: ColumnDefinitionRecord,
    duckdb_type: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    duckdb_default: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sequence: Option<u64>,
    #[serde(default, skip_serializing_if = "Not::not")]
    added_with_default: bool,
    #[serde(default, skip_serializing_if = "Not::not")]
    is_from_file: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct ColumnDefinitionRecord {
    name: String,
    /// `None` for an unknown type, which only a view's column has.
    data_type: Option<String>,
    #[serde(default, skip_serializing_if = "Not::not")]
    not_null: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    default: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    identity_start: Option<i64>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    comment: String,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct FileLoadRecord {
    project: String,
    declared_file: Option<PathBuf>,
}

/// Returns the record of `stored` in the current format.
pub fn encode_record(stored: &ObjectMetadata) -> Result<String, Problem> {
    let record = ObjectRecord {
        format: Some(CURRENT_FORMAT),
        header: HeaderRecord::from_table(&stored.header),
        columns: stored.columns.iter().map(ColumnRecord::from_column).collect(),
        is_view: stored.is_view,
        view_depth: NonZeroU32::new(stored.view_depth),
        file_load: stored
            .file_load
            .clone()
            .map(|FileLoad { project, declared_file }| FileLoadRecord { project, declared_file }),
    };
    serde_json::to_string(&record).map_err(|error| Problem::new(error.to_string()))
}

/// Parses a record of any format up to the current one.
pub fn decode_record(text: &str) -> Result<ObjectMetadata, Problem> {
    let record = serde_json::from_str::<ObjectRecord>(text);
    let format = match &record {
        Ok(record) => record.format,
        Err(_) => serde_json::from_str::<FormatRecord>(text).map_err(describe_invalid_record)?.format,
    };
    let format = format.unwrap_or(FIRST_FORMAT);
    if !(FIRST_FORMAT..=CURRENT_FORMAT).contains(&format) {
        let message = format!("unsupported format {format}, expected {FIRST_FORMAT} to {CURRENT_FORMAT}");
        return Err(Problem::new(message).help("upgrade nodetype"));
    }
    let ObjectRecord { header, mut columns, is_view, view_depth, file_load, .. } =
        record.map_err(describe_invalid_record)?;
    if format == FIRST_FORMAT {
        // Format 1 does not record file loads, so a file may have loaded any column except a generated one.
        columns.iter_mut().for_each(|column| column.is_from_file = !is_view && column.sequence.is_none());
    }
    Ok(ObjectMetadata {
        header: header.into_table(),
        columns: columns.into_iter().map(ColumnRecord::into_column).collect::<Result<_, _>>()?,
        is_view,
        view_depth: view_depth.map_or(0, NonZeroU32::get),
        file_load: file_load.map(|FileLoadRecord { project, declared_file }| FileLoad { project, declared_file }),
        ..ObjectMetadata::default()
    })
}

pub fn describe_invalid_record(cause: impl std::fmt::Display) -> Problem {
    Problem::new(format!("invalid definition: {cause}")).help(
        "restore the database file from a backup, or delete that row with a DuckDB client, \
         which loses the object's declared lengths and keys",
    )
}

fn encode_name(name: &Name) -> String {
    name.to_written().into_owned()
}

impl HeaderRecord {
    fn from_table(table: &Table) -> Self {
        let schema = table.name.schema.as_ref().map(|schema| SchemaNameRecord {
            database: schema.database.as_ref().map(encode_name),
            name: encode_name(&schema.name),
        });
        Self {
            name: ObjectNameRecord { schema, name: encode_name(&table.name.name) },
            lifetime: match table.lifetime {
                Lifetime::Permanent => LifetimeRecord::Permanent,
                Lifetime::Transient => LifetimeRecord::Transient,
                Lifetime::Temporary => LifetimeRecord::Temporary,
            },
            _columns: [],
            primary_key: table.primary_key.as_ref().map(|key| PrimaryKeyRecord {
                name: encode_name(&key.name),
                columns: key.columns.iter().map(encode_name).collect(),
            }),
            cluster_by: table.cluster_by.iter().map(Sql::to_string).collect(),
            comment: table.comment.clone(),
        }
    }

    fn into_table(self) -> Table {
        let schema = self.name.schema.map(|schema| SchemaName {
            database: schema.database.as_deref().map(Name::parse),
            name: Name::parse(&schema.name),
        });
        Table {
            name: ObjectName { schema, name: Name::parse(&self.name.name) },
            lifetime: match self.lifetime {
                LifetimeRecord::Permanent => Lifetime::Permanent,
                LifetimeRecord::Transient => Lifetime::Transient,
                LifetimeRecord::Temporary => Lifetime::Temporary,
            },
            columns: Vec::new(),
            primary_key: self.primary_key.map(|key| PrimaryKey {
                name: Name::parse(&key.name),
                columns: key.columns.iter().map(|column| Name::parse(column)).collect(),
            }),
            cluster_by: self.cluster_by.iter().map(|expression| Sql::from_user_text(expression)).collect(),
            comment: self.comment,
        }
    }
}

impl ColumnRecord {
    fn from_column(column: &StoredColumn) -> Self {
        let ColumnDef { name, data_type, not_null, default, identity_start, comment } = &column.definition;
        Self {
            definition: ColumnDefinitionRecord {
                name: encode_name(name),
                data_type: (*data_type != DataType::Unknown).then(|| data_type.to_string()),
                not_null: *not_null,
                default: default.as_ref().map(Sql::to_string),
                identity_start: *identity_start,
                comment: comment.clone(),
            },
            duckdb_type: column.duckdb_type.clone(),
            duckdb_default: column.duckdb_default.clone(),
            sequence: column.sequence,
            added_with_default: column.added_with_default,
            is_from_file: column.is_from_file,
        }
    }

    fn into_column(self) -> Result<StoredColumn, Problem> {
        let Self { definition, duckdb_type, duckdb_default, sequence, added_with_default, is_from_file } = self;
        let ColumnDefinitionRecord { name, data_type, not_null, default, identity_start, comment } = definition;
        let definition = ColumnDef {
            name: Name::parse(&name),
            data_type: data_type.map_or(Ok(DataType::Unknown), |text| text.parse()).map_err(describe_invalid_record)?,
            not_null,
            default: default.as_deref().map(Sql::from_user_text),
            identity_start,
            comment,
        };
        Ok(StoredColumn { definition, duckdb_type, duckdb_default, sequence, added_with_default, is_from_file })
    }
}
