//! A table or view as Snowflake would describe it, together with how DuckDB stores it.

use std::path::PathBuf;

use nodetype::ddl::{ColumnDef, Lifetime, Table};
use nodetype::{DataType, Name, ObjectName, Problem, format_list};
use nodetype_plan::RowOrigin;

use super::quote::{self, identifier};
use crate::Result;

/// An object's lookup key. DuckDB's names are case-insensitive, so both names are case-folded.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Key {
    pub temporary: bool,
    pub schema: Name,
    pub name: Name,
}

impl Key {
    /// Creates the key of `name`. The database part is ignored, as the file is the only database.
    pub fn new(name: &ObjectName, temporary: bool) -> Self {
        Self { temporary, schema: schema_of(name).to_folded(), name: name.name.to_folded() }
    }
}

pub fn schema_of(name: &ObjectName) -> Name {
    name.schema.as_ref().map_or_else(|| Name::exact("MAIN"), |schema| schema.name.clone())
}

#[derive(Clone, Debug, Default)]
pub struct ObjectMetadata {
    /// The table definition without its columns.
    pub header: Table,
    pub columns: Vec<StoredColumn>,
    pub is_view: bool,
    /// The length of the longest chain of views below a view, when it was created.
    pub view_depth: u32,
    /// The load that created the table, if a file did.
    pub file_load: Option<FileLoad>,
    /// Another DuckDB client created the object, so its names are case-insensitive.
    pub is_foreign: bool,
    /// DuckDB cannot alter a table with an index, which only other clients create.
    pub is_indexed: bool,
    /// DuckDB's row count estimate when the file was opened.
    pub rows_at_start: u64,
}

#[derive(Clone, Debug, Default)]
pub struct StoredColumn {
    pub definition: ColumnDef,
    pub duckdb_type: String,
    pub duckdb_default: Option<String>,
    /// The sequence of an identity column. Its name is a number, so renames do not affect it.
    pub sequence: Option<u64>,
    /// Snowflake cannot drop a default that came with `ADD COLUMN`.
    pub added_with_default: bool,
    /// A file load created the column, or may have according to a record that predates [`FileLoad`].
    pub is_from_file: bool,
}

/// Identifies the source that a file load belongs to. It is recorded with the table.
#[derive(Clone, Debug, Default)]
pub struct FileLoad {
    /// The name of the source's project.
    pub project: String,
    /// The source's `file`, even if the load reads another file instead.
    pub declared_file: Option<PathBuf>,
}

impl ObjectMetadata {
    pub fn name(&self) -> &ObjectName {
        &self.header.name
    }

    pub fn is_temporary(&self) -> bool {
        self.header.lifetime == Lifetime::Temporary
    }

    pub fn key(&self) -> Key {
        Key::new(self.name(), self.is_temporary())
    }

    pub fn kind_name(&self) -> &'static str {
        if self.is_view { "view" } else { "table" }
    }

    pub fn matches_name(&self, name: &Name) -> bool {
        self.is_foreign || self.name().name == *name
    }

    /// Returns the object's unqualified name in DuckDB, whose temporary catalog has no schemas.
    pub fn bare_name(&self) -> String {
        match self.is_temporary() {
            true => identifier(format!("{}.{}", schema_of(self.name()).to_written(), self.name().name)),
            false => identifier(&self.name().name),
        }
    }

    /// Returns the object's qualified name in DuckDB.
    pub fn path(&self) -> String {
        let schema = if self.is_temporary() { "temp.main".to_owned() } else { quote::schema(&schema_of(self.name())) };
        format!("{schema}.{}", self.bare_name())
    }

    pub fn definitions(&self) -> Vec<ColumnDef> {
        self.columns.iter().map(|column| column.definition.clone()).collect()
    }

    pub fn table(&self) -> Table {
        Table { columns: self.definitions(), ..self.header.clone() }
    }

    pub fn get_row_origin(&self) -> RowOrigin {
        match &self.file_load {
            _ if !self.columns.iter().all(|column| column.is_from_file) => RowOrigin::Statements,
            Some(load) => RowOrigin::File(load.declared_file.clone()),
            None => RowOrigin::Unrecorded(self.columns.iter().map(|column| column.definition.name.clone()).collect()),
        }
    }

    pub fn with_file_load(&self, load: &FileLoad) -> Self {
        let mut stored = Self { file_load: Some(load.clone()), ..self.clone() };
        stored.columns.iter_mut().for_each(|column| column.is_from_file = true);
        stored
    }

    pub fn renamed(&self, name: ObjectName) -> Self {
        Self { header: Table { name, ..self.header.clone() }, ..self.clone() }
    }

    pub fn column_mut(&mut self, name: &Name) -> Result<&mut StoredColumn> {
        let (table, is_foreign) = (&self.header.name, self.is_foreign);
        let is_it = |own: &Name| if is_foreign { own.matches(name) } else { own == name };
        let found = self.columns.iter_mut().find(|column| is_it(&column.definition.name));
        found.ok_or_else(|| Problem::new(format!("{table} has no column {name}")).into())
    }

    pub fn sequences(&self) -> impl Iterator<Item = u64> {
        self.columns.iter().filter_map(|column| column.sequence)
    }

    /// Returns the `CREATE TABLE` statement without comments. The primary key is omitted, as DuckDB would enforce it.
    pub fn create_statement(&self) -> String {
        let lengths = self.columns.iter().filter_map(StoredColumn::length_check);
        let items = format_list(self.columns.iter().map(StoredColumn::declaration).chain(lengths));
        match self.is_temporary() {
            true => format!("CREATE TEMP TABLE {} ({items})", self.bare_name()),
            false => format!("CREATE TABLE {} ({items})", self.path()),
        }
    }

    pub fn comment_statement(&self) -> String {
        format!("COMMENT ON {} {} IS {}", self.kind_name(), self.path(), comment(&self.header.comment))
    }

    pub fn column_comment_statement(&self, column: &Name, text: &str) -> String {
        format!("COMMENT ON COLUMN {}.{} IS {}", self.path(), identifier(column), comment(text))
    }

    /// Returns the statements that set a new object's comments.
    pub fn comment_statements(&self) -> impl Iterator<Item = String> {
        let described = self.columns.iter().map(|column| &column.definition).filter(|it| !it.comment.is_empty());
        let of_columns = described.map(|column| self.column_comment_statement(&column.name, &column.comment));
        (!self.header.comment.is_empty()).then(|| self.comment_statement()).into_iter().chain(of_columns)
    }
}

impl StoredColumn {
    pub fn declaration(&self) -> String {
        let default = self.duckdb_default.as_ref().map(|value| format!(" DEFAULT ({value})")).unwrap_or_default();
        let not_null = if self.definition.not_null { " NOT NULL" } else { "" };
        format!("{} {}{default}{not_null}", identifier(&self.definition.name), self.duckdb_type)
    }

    /// Returns the constraint that enforces the declared length, which DuckDB otherwise ignores.
    pub fn length_check(&self) -> Option<String> {
        let limit = length_limit(&self.definition.data_type)?;
        Some(format!("CHECK (length({}) <= {limit})", identifier(&self.definition.name)))
    }
}

/// Returns the maximum length of `data_type`, if it is a text type shorter than a plain `VARCHAR`.
pub fn length_limit(data_type: &DataType) -> Option<u32> {
    match (data_type, DataType::TEXT) {
        (DataType::Text { length }, DataType::Text { length: default }) => Some(*length).filter(|it| *it < default),
        _ => None,
    }
}

fn comment(text: &str) -> String {
    if text.is_empty() { "NULL".to_owned() } else { quote::literal(text) }
}
