//! Creates and drops schemas, tables and views.

use std::collections::HashSet;

use nodetype::ddl::{ColumnDef, Ddl, IfExists, Lifetime, ObjectKind, Table, View};
use nodetype::{DataType, Name, ObjectName, Problem, Sql, format_list, sql};

use super::batch::Batch;
use super::object_metadata::{Key, ObjectMetadata, StoredColumn, schema_of};
use super::quote::{self, DATABASE, identifier, literal};
use super::records;
use super::rules::check;
use crate::Result;

/// The name suffix of a staging table, which is populated and then renamed to its target.
pub const STAGING_TABLE: &str = "$DRAFT";

impl Batch<'_> {
    pub fn define(&mut self, ddl: &Ddl) -> Result<()> {
        let needs_only_view_columns = match ddl {
            Ddl::CreateView { view, .. } => !self.is_stubbed(&Key::new(&view.name, false)),
            Ddl::CreateTable { if_exists, .. } => *if_exists != IfExists::Replace,
            _ => matches!(ddl, Ddl::CreateSchema(_)),
        };
        if !needs_only_view_columns {
            self.restore_stubbed_views()?;
        }
        match ddl {
            Ddl::CreateSchema(schema) => {
                self.create_schema(&schema.name);
                Ok(())
            }
            Ddl::DropSchema { name, if_exists } => self.drop_schema(&name.name, *if_exists),
            Ddl::CreateTable { table, if_exists } => self.create_table(table, *if_exists),
            Ddl::CreateTableAs { table, query, if_exists } => self.create_table_as(table, query, *if_exists),
            Ddl::CreateTableLike { table, source, with_rows, if_exists } => {
                self.create_table_like(table, source, *with_rows, *if_exists)
            }
            Ddl::CreateView { view, if_exists } => self.create_view(view, *if_exists),
            Ddl::AlterTable { name, change } => self.alter(name, change),
            Ddl::Drop { kind, name, if_exists } => match self.scope.find_exactly(name) {
                None if *if_exists => Ok(()),
                _ => self.scope.require(name, *kind).map(|stored| self.drop_object(&stored)),
            },
        }
    }

    pub fn create_schema(&mut self, name: &Name) {
        if !self.scope.has_schema(name) {
            self.push(format!("CREATE SCHEMA {DATABASE}.{}", identifier(name)));
            self.scope.edits.schemas.insert(name.to_folded(), true);
        }
    }

    fn drop_schema(&mut self, name: &Name, if_exists: bool) -> Result<()> {
        if !self.scope.has_schema(name) {
            return check(if_exists, || format!("schema {name} does not exist"));
        }
        for stored in self.scope.objects_in(name) {
            self.drop_object(&stored);
        }
        // DuckDB's default schema can be emptied but not dropped.
        if name.to_folded().as_str() != "MAIN" {
            self.push(format!("DROP SCHEMA {} CASCADE", quote::schema(name)));
            self.scope.edits.schemas.insert(name.to_folded(), false);
        }
        Ok(())
    }

    pub fn create_table(&mut self, table: &Table, if_exists: IfExists) -> Result<()> {
        let key = Key::new(&table.name, table.lifetime == Lifetime::Temporary);
        if self.should_create(&table.name, &key, ObjectKind::Table, if_exists)? {
            self.clear(&key);
            let stored = self.new_table(table)?;
            self.push(stored.create_statement());
            self.finish(stored);
        }
        Ok(())
    }

    /// Creates `table` through a staging table, as `query` may read the table that is replaced.
    fn create_table_as(&mut self, table: &Table, query: &Sql, if_exists: IfExists) -> Result<()> {
        let key = Key::new(&table.name, table.lifetime == Lifetime::Temporary);
        if !self.should_create(&table.name, &key, ObjectKind::Table, if_exists)? {
            return Ok(());
        }
        let columns = self.resolve_columns(&table.columns, query)?;
        let stored = self.new_table(&Table { columns, ..table.clone() })?;
        let staging_table = self.create_staging_table(&stored);
        self.put(staging_table.clone());
        let insert = self.flush()?.translate(&sql!("INSERT INTO {name}\n{query}", name = staging_table.name()))?;
        insert.statements.into_iter().for_each(|statement| self.push(statement));
        self.forget(&staging_table);
        self.clear(&key);
        self.promote(&staging_table, stored);
        Ok(())
    }

    fn create_table_like(
        &mut self,
        table: &Table,
        source: &ObjectName,
        with_rows: bool,
        if_exists: IfExists,
    ) -> Result<()> {
        let original = self.scope.require(source, ObjectKind::Table)?;
        let columns = original.definitions();
        // A new sequence would repeat the copied keys.
        check(!with_rows || columns.iter().all(|column| column.identity_start.is_none()), || {
            format!("cloning {source}, which has an IDENTITY column, is not supported on DuckDB")
        })?;
        let table = Table { columns, primary_key: original.header.primary_key.clone(), ..table.clone() };
        if with_rows {
            self.create_table_as(&table, &sql!("SELECT * FROM {source}"), if_exists)
        } else {
            self.create_table(&table, if_exists)
        }
    }

    /// Returns the `declared` columns, with missing columns or types taken from `query`.
    fn resolve_columns(&mut self, declared: &[ColumnDef], query: &Sql) -> Result<Vec<ColumnDef>> {
        if !declared.is_empty() && declared.iter().all(|column| column.data_type != DataType::Unknown) {
            return Ok(declared.to_vec());
        }
        let mut columns = self.flush()?.describe(query)?;
        check(declared.is_empty() || declared.len() == columns.len(), || {
            format!("{} columns are listed, but the query gives {}", declared.len(), columns.len())
        })?;
        for (column, declared) in columns.iter_mut().zip(declared) {
            let data_type =
                if declared.data_type == DataType::Unknown { &column.data_type } else { &declared.data_type };
            *column = ColumnDef { data_type: data_type.clone(), ..declared.clone() };
        }
        Ok(columns)
    }

    fn create_view(&mut self, view: &View, if_exists: IfExists) -> Result<()> {
        if !self.should_create(&view.name, &Key::new(&view.name, false), ObjectKind::View, if_exists)? {
            return Ok(());
        }
        let column = |definition: &ColumnDef| StoredColumn { definition: definition.clone(), ..Default::default() };
        let (query, view_depth) = self.flush()?.translate_view(view)?;
        let stored = ObjectMetadata {
            header: Table { name: view.name.clone(), comment: view.comment.clone(), ..Table::default() },
            columns: view.columns.iter().map(column).collect(),
            is_view: true,
            view_depth,
            ..ObjectMetadata::default()
        };
        let names = format_list(view.columns.iter().map(|column| identifier(&column.name)));
        let names = if names.is_empty() { names } else { format!(" ({names})") };
        let statement = format!("CREATE OR REPLACE VIEW {}{names} AS {query}", stored.path());
        self.push(statement.clone());
        self.finish(stored.clone());
        self.stub_deep_view(&stored, statement)
    }

    /// Returns whether to create an object at `key`, replacing any existing one.
    pub fn should_create(&self, name: &ObjectName, key: &Key, kind: ObjectKind, if_exists: IfExists) -> Result<bool> {
        check(self.scope.has_schema(&key.schema), || format!("schema {} does not exist", schema_of(name)))?;
        let Some(old) = self.scope.get(key) else { return Ok(true) };
        check(old.matches_name(&name.name), || {
            format!("DuckDB cannot store {name} beside {}, which differs only in letter case", old.name())
        })?;
        check(if_exists != IfExists::Fail && old.is_view == (kind == ObjectKind::View), || {
            format!("{} {name} already exists", old.kind_name())
        })?;
        Ok(if_exists == IfExists::Replace)
    }

    fn new_table(&mut self, table: &Table) -> Result<ObjectMetadata> {
        let mut names = HashSet::new();
        for ColumnDef { name, .. } in &table.columns {
            check(names.insert(name.to_folded()), || format!("{} has two columns named {name}", table.name))?;
        }
        check(!names.is_empty(), || format!("{} needs at least one column", table.name))?;
        let columns = table.columns.iter().map(|column| self.new_column(column)).collect::<Result<_>>()?;
        Ok(ObjectMetadata {
            header: Table { columns: Vec::new(), ..table.clone() },
            columns,
            ..ObjectMetadata::default()
        })
    }

    pub fn new_column(&mut self, column: &ColumnDef) -> Result<StoredColumn> {
        let in_column = |error| Problem::new(format!("column {}: {error}", column.name));
        check(column.data_type != DataType::Unknown, || format!("column {} has no type", column.name))?;
        let duckdb_type = nodetype_sql::to_duckdb_type(&column.data_type).map_err(in_column)?;
        let sequence = column.identity_start.map(|start| self.create_sequence(start)).transpose()?;
        let duckdb_default = match (sequence, &column.default) {
            (Some(number), _) => Some(format!("nextval({})", literal(&records::sequence(number)))),
            (None, Some(value)) => Some(
                nodetype_sql::translate_expression(sql::cast(value, &column.data_type).as_str()).map_err(in_column)?,
            ),
            (None, None) => None,
        };
        let definition = column.clone();
        Ok(StoredColumn { definition, duckdb_type, duckdb_default, sequence, ..StoredColumn::default() })
    }

    /// Creates an empty staging table like `stored` in the same schema. No other session ever sees it.
    pub fn create_staging_table(&mut self, stored: &ObjectMetadata) -> ObjectMetadata {
        let staging_table = stored.renamed(stored.name().with_suffix(STAGING_TABLE));
        self.push(staging_table.create_statement());
        staging_table
    }

    /// Renames `staging_table` to the name of `stored`, which must be unused.
    pub fn promote(&mut self, staging_table: &ObjectMetadata, stored: ObjectMetadata) {
        self.push(format!("ALTER TABLE {} RENAME TO {}", staging_table.path(), stored.bare_name()));
        self.finish(ObjectMetadata { is_indexed: false, ..stored });
    }

    fn finish(&mut self, stored: ObjectMetadata) {
        for statement in stored.comment_statements() {
            self.push(statement);
        }
        self.put(stored);
    }

    fn clear(&mut self, key: &Key) {
        if let Some(old) = self.scope.get(key) {
            self.drop_object(&old);
        }
    }

    fn drop_object(&mut self, stored: &ObjectMetadata) {
        self.push(format!("DROP {} {}", stored.kind_name(), stored.path()));
        self.drop_sequences(stored.sequences());
        self.forget(stored);
    }
}
