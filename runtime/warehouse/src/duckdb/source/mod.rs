//! CSV and Parquet files as source tables.

mod convert;
mod csv;
mod infer;

use std::collections::HashMap;
use std::path::Path;

use duckdb::{Connection, OptionalExt};
use nodetype::ddl::{ColumnDef, IfExists, ObjectKind, Table};
use nodetype::{DataType, Name, ObjectName, Problem, SchemaName, format_list};

use self::csv::Layout;
pub use self::csv::register_csv_scan;
use super::object_metadata::{FileLoad, length_limit, schema_of};
use super::quote::{self, identifier, literal};
use super::{DuckDb, errors, types};
use crate::{Error, Result};

/// The maximum number of characters of an invalid value that an error quotes.
const QUOTED_LENGTH: usize = 60;
/// The alias of a second attached file. A plain identifier would make the schema of that name ambiguous.
const OTHER_FILE: &str = r#""$other""#;

enum Format {
    Csv,
    Parquet,
}

impl Format {
    fn of(file: &Path) -> Option<Self> {
        match file.extension()?.to_ascii_lowercase().to_str()? {
            "csv" | "tsv" => Some(Self::Csv),
            "parquet" => Some(Self::Parquet),
            _ => None,
        }
    }
}

impl DuckDb {
    /// Returns `true` if the extension of `file` is that of a supported source format.
    pub fn can_read_file(file: &Path) -> bool {
        Format::of(file).is_some()
    }

    /// Atomically replaces the rows of `table` with those of `file`. Returns the row count.
    ///
    /// A column that `file` lacks is NULL, unless it is `required`. A column without a type gets the type in `file`.
    pub fn replace_rows(
        &self,
        table: &Table,
        file: &Path,
        load: &FileLoad,
        required: &dyn Fn(&Name) -> bool,
    ) -> Result<u64> {
        self.with_file(file, &table.columns, |reader| self.fill(table, reader, load, required))
    }

    /// Returns the tables in `schema` that files of `project` have loaded, sorted by name.
    pub fn list_file_loads(&self, project: &str, schema: &SchemaName) -> Vec<(ObjectName, FileLoad)> {
        let (inventory, schema_name) = (self.inventory(), schema.name.to_folded());
        let tables = inventory.objects.iter().filter(|(key, _)| key.schema == schema_name);
        let mut loads: Vec<_> = tables
            .filter_map(|(_, stored)| Some((stored, stored.file_load.as_ref()?)))
            .filter(|(_, load)| load.project == project)
            .map(|(stored, load)| (schema.qualify_object(stored.name().name.clone()), load.clone()))
            .collect();
        loads.sort_by(|(left, _), (right, _)| left.cmp(right));
        loads
    }

    /// Makes each table a copy of an object in another DuckDB file, which is only read.
    pub fn copy_tables(&self, file: &Path, project: &str, copies: &[(ObjectName, Table)]) -> Result<()> {
        let load = FileLoad { project: project.to_owned(), declared_file: Some(file.to_owned()) };
        let execute = |statement: &str| Result::Ok(self.connect()?.scope()?.connection.execute_batch(statement)?);
        let copy = |(original, table): &(ObjectName, Table)| {
            let rows = format!("{OTHER_FILE}.{}.{}", identifier(schema_of(original)), identifier(&original.name));
            self.fill(table, &Reader::from_relation(self, rows)?, &load, &|_| true).map(drop)
        };
        let attach = format!("ATTACH {} AS {OTHER_FILE} (TYPE duckdb, READ_ONLY)", literal(&quote::absolute(file)?));
        execute(&attach).map_err(|error| errors::describe_open_error(file, error))?;
        let copied = copies.iter().try_for_each(copy).and(execute(&format!("DETACH {OTHER_FILE}")));
        copied.map_err(|error| error.within(file.display()))
    }

    fn fill(&self, table: &Table, reader: &Reader, load: &FileLoad, required: &dyn Fn(&Name) -> bool) -> Result<u64> {
        let mut session = self.connect()?;
        let columns = infer::complete(session.scope()?.connection, reader, &table.columns)?;
        let feeds = reader.build_feeds(&columns, required)?;
        let _guard = self.lock_ddl();
        let loaded = session.in_batch(|batch| {
            batch.create_schema(&schema_of(&table.name));
            batch.create_table(&Table { columns: columns.clone(), ..table.clone() }, IfExists::Replace)?;
            let stored = batch.scope.require(&table.name, ObjectKind::Table)?;
            batch.put(stored.with_file_load(load));
            let (scope, target) = (batch.flush()?, stored.path());
            let (names, values) = (feeds.iter().map(|it| identifier(&it.column.name)), feeds.iter().map(Feed::value));
            let insert = format!(
                "INSERT INTO {target} ({}) SELECT {} FROM {}",
                format_list(names),
                format_list(values),
                reader.rows
            );
            Ok(scope.connection.execute(&insert, [])? as u64)
        });
        match loaded {
            Err(error @ Error::Failed(_)) => {
                Err(reader.find_invalid_value(session.scope()?.connection, &feeds)?.map_or(error, Error::from))
            }
            done => done,
        }
    }

    /// Returns the columns of `file`, with types that keep every value unchanged. `declared` locates a CSV header.
    pub fn describe_file(&self, file: &Path, declared: &[ColumnDef]) -> Result<Vec<ColumnDef>> {
        self.with_file(file, declared, |reader| infer::complete(self.connect()?.scope()?.connection, reader, &[]))
    }

    fn with_file<T>(&self, file: &Path, declared: &[ColumnDef], read: impl FnOnce(&Reader) -> Result<T>) -> Result<T> {
        let result = self.open_reader(file, declared).and_then(|reader| read(&reader));
        result.map_err(|error| error.within(file.display()))
    }

    fn open_reader(&self, file: &Path, declared: &[ColumnDef]) -> Result<Reader> {
        // The file size is an upper bound of the row count, except for highly compressed files, which are fast to read.
        self.expect_rows(std::fs::metadata(file).map_err(describe_read_error)?.len())?;
        match Format::of(file) {
            Some(Format::Csv) => Ok(csv::open_reader(file, declared)?),
            Some(Format::Parquet) => {
                Reader::from_relation(self, format!("read_parquet({}, hive_partitioning = false)", escape_glob(file)?))
            }
            None => Err(Problem::new("a source file must be a .csv, .tsv or .parquet file").into()),
        }
    }
}

/// How DuckDB reads one file.
struct Reader {
    /// What follows `FROM`.
    rows: String,
    fields: Vec<Field>,
    /// Set for a CSV file.
    layout: Option<Layout>,
}

/// A column of a file.
struct Field {
    name: String,
    /// The SQL for the field's value.
    value: String,
    duckdb_type: String,
}

/// How a column gets its values from a field.
struct Feed<'a> {
    column: &'a ColumnDef,
    field: &'a Field,
    /// The SQL for the converted value, which is also NULL if the conversion fails.
    converted: String,
    is_present: String,
}

impl Reader {
    /// Creates a reader for the relation `rows`, which has its own column names and types.
    fn from_relation(database: &DuckDb, rows: String) -> Result<Self> {
        let columns = types::describe(database.connect()?.scope()?.connection, &format!("FROM {rows}"))?;
        let fields =
            columns.into_iter().map(|(name, duckdb_type)| Field { value: identifier(&name), name, duckdb_type });
        Ok(Self { fields: fields.collect(), rows, layout: None })
    }

    /// Returns the field for each of `columns`, if any. A case-sensitive match takes precedence.
    fn match_fields(&self, columns: &[ColumnDef]) -> Result<Vec<Option<&Field>>> {
        let mut by_name = HashMap::<_, Vec<_>>::new();
        for field in &self.fields {
            by_name.entry(field.name.to_uppercase()).or_default().push(field);
        }
        let find = |ColumnDef { name, .. }: &ColumnDef| {
            let mut found = by_name.get(&name.as_str().to_uppercase()).cloned().unwrap_or_default();
            if found.iter().any(|field| field.name == name.as_str()) {
                found.retain(|field| field.name == name.as_str());
            }
            match found.as_slice() {
                [_, _, ..] => Err(Problem::new(format!("several columns are named {name}")).help("rename all but one")),
                _ => Ok(found.pop()),
            }
        };
        Ok(columns.iter().map(find).collect::<std::result::Result<_, _>>()?)
    }

    fn build_feeds<'a>(&'a self, columns: &'a [ColumnDef], required: &dyn Fn(&Name) -> bool) -> Result<Vec<Feed<'a>>> {
        let fields = self.match_fields(columns)?;
        let has_none = fields.iter().all(Option::is_none);
        let mut feeds = Vec::new();
        for (column, field) in columns.iter().zip(fields) {
            if let Some(field) = field {
                let converted = convert::convert(field, &column.data_type)?;
                feeds.push(Feed {
                    column,
                    field,
                    converted,
                    is_present: convert::is_present(field, &column.data_type),
                });
            } else if has_none || required(&column.name) {
                let names = format_list(self.fields.iter().take(30).map(|field| truncate_text(&field.name)));
                let problem = Problem::new(format!("column {} not found among these: {names}", column.name));
                return Err(problem.help("name it in the file's header, or remove it from the source").into());
            }
        }
        Ok(feeds)
    }

    /// Reads the file again to locate the first invalid value.
    fn find_invalid_value(&self, connection: &Connection, feeds: &[Feed<'_>]) -> Result<Option<Problem>> {
        let case = |(index, feed): (usize, &Feed<'_>)| {
            format!(
                " WHEN {} THEN {{feed: {index}, text: CAST({} AS VARCHAR)}}",
                feed.build_invalid_condition(),
                feed.field.value
            )
        };
        let cases: String = feeds.iter().enumerate().map(case).collect();
        let query = format!(
            "SELECT number, bad.feed, bad.text FROM (SELECT row_number() OVER () AS number, CASE{cases} END AS bad \
             FROM {}) WHERE bad IS NOT NULL LIMIT 1",
            self.rows
        );
        let found =
            connection.query_row(&query, [], |row| <(usize, usize, Option<String>)>::try_from(row)).optional()?;
        Ok(found.and_then(|(number, index, text)| {
            let row = self.layout.as_ref().and_then(|layout| layout.find_line(number));
            let row_label = row.map_or_else(|| format!("row {number}"), |line| format!("row {number} (line {line})"));
            Some(feeds.get(index)?.problem(&row_label, text.as_deref()))
        }))
    }
}

impl Feed<'_> {
    fn value(&self) -> String {
        let Self { converted, is_present, field, .. } = self;
        if *converted == field.value {
            return converted.clone();
        }
        format!("coalesce({converted}, CASE WHEN {is_present} THEN error('a value does not convert') END)")
    }

    fn build_invalid_condition(&self) -> String {
        let Self { converted, is_present, column, .. } = self;
        let needs_value = if column.not_null { "true" } else { is_present };
        let too_long = length_limit(&column.data_type).map(|limit| format!(" OR length({converted}) > {limit}"));
        format!("({needs_value} AND ({converted}) IS NULL){}", too_long.unwrap_or_default())
    }

    fn problem(&self, row_label: &str, text: Option<&str>) -> Problem {
        let ColumnDef { name, data_type, .. } = self.column;
        let is_text = matches!(data_type, DataType::Text { .. });
        match text.filter(|text| is_text || !text.trim().is_empty()) {
            Some(text) => Problem::new(format!(
                "{row_label}, column {name}: `{}` is not a valid {data_type}",
                truncate_text(text)
            ))
            .help(format!("{}, or declare another type", convert::describe_expected_value(data_type))),
            None => Problem::new(format!("{row_label}, column {name}: the value is empty, but the column is NOT NULL"))
                .help("fill it in, or make the column nullable"),
        }
    }
}

fn truncate_text(text: &str) -> String {
    let start: String = text.chars().take(QUOTED_LENGTH).collect();
    if start.len() < text.len() { start + "..." } else { start }
}

/// Returns a glob that matches only `file`, as DuckDB interprets every path as a glob.
fn escape_glob(file: &Path) -> Result<String> {
    Ok(literal(&quote::absolute(file)?.replace('[', "[[]").replace('*', "[*]").replace('?', "[?]")))
}

fn describe_read_error(error: impl std::error::Error) -> Problem {
    Problem::new(format!("cannot read the file: {error}"))
}
