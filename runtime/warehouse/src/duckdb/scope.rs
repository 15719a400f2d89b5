//! The objects visible to one session: those of the file, shadowed by its temporary tables and uncommitted DDL.

use std::cell::Cell;
use std::collections::HashMap;
use std::sync::Arc;

use duckdb::Connection;
use nodetype::ddl::{ColumnDef, ObjectKind, View};
use nodetype::{Name, ObjectName, Problem, SchemaName, Sql};
use nodetype_sql::{StatementKind, Translated};

use super::DuckDb;
use super::batch::Edits;
use super::object_metadata::{Key, ObjectMetadata};
use super::rules::check;
use super::types;
use crate::Result;

pub struct Scope<'a> {
    pub database: &'a DuckDb,
    pub connection: &'a Connection,
    pub temporary: &'a HashMap<Key, Arc<ObjectMetadata>>,
    pub edits: Edits,
}

impl Scope<'_> {
    pub fn has_schema(&self, name: &Name) -> bool {
        let name = name.to_folded();
        self.edits.schemas.get(&name).copied().unwrap_or_else(|| self.database.inventory().schemas.contains(&name))
    }

    pub fn get(&self, key: &Key) -> Option<Arc<ObjectMetadata>> {
        match self.edits.objects.get(key) {
            Some(edited) => edited.clone(),
            None if key.temporary => self.temporary.get(key).cloned(),
            None => self.database.inventory().objects.get(key).cloned(),
        }
    }

    /// Finds the object `name` case-insensitively. A temporary table shadows a permanent one.
    pub fn find(&self, name: &ObjectName) -> Option<Arc<ObjectMetadata>> {
        self.get(&Key::new(name, true)).or_else(|| self.get(&Key::new(name, false)))
    }

    /// Finds the object `name` case-sensitively, as Snowflake does: DDL that names `"t"` must never affect `T`.
    pub fn find_exactly(&self, name: &ObjectName) -> Option<Arc<ObjectMetadata>> {
        self.find(name).filter(|stored| stored.matches_name(&name.name))
    }

    pub fn require(&self, name: &ObjectName, kind: ObjectKind) -> Result<Arc<ObjectMetadata>> {
        let stored = self.find_exactly(name).ok_or_else(|| Problem::new(format!("{name} does not exist")))?;
        check(stored.is_view == (kind == ObjectKind::View), || format!("{name} is a {}", stored.kind_name()))?;
        Ok(stored)
    }

    pub fn objects_in(&self, schema: &Name) -> Vec<Arc<ObjectMetadata>> {
        let (schema, inventory) = (schema.to_folded(), self.database.inventory());
        let committed = inventory.objects.iter().chain(self.temporary);
        let unedited = committed.filter(|(key, _)| !self.edits.objects.contains_key(key)).map(|(_, stored)| stored);
        let all = unedited.chain(self.edits.objects.values().flatten());
        all.filter(|stored| stored.key().schema == schema).cloned().collect()
    }

    pub fn translate(&self, statement: &Sql) -> Result<Translated> {
        Ok(nodetype_sql::translate_statement(statement.as_str(), &Resolver::new(self, None))?)
    }

    /// Translates `query` to DuckDB's SQL.
    pub fn translate_query(&self, query: &Sql) -> Result<String> {
        Resolver::new(self, None).translate_query(query)
    }

    /// Returns the query of `view` in DuckDB's SQL, and the view's [depth](ObjectMetadata::view_depth). Unqualified
    /// names resolve in the view's schema.
    pub fn translate_view(&self, view: &View) -> Result<(String, u32)> {
        let resolver = Resolver::new(self, view.name.schema.as_ref());
        Ok((resolver.translate_query(&view.query)?, resolver.view_depth.get()))
    }

    /// Returns the result columns of `query`.
    pub fn describe(&self, query: &Sql) -> Result<Vec<ColumnDef>> {
        let columns = types::describe(self.connection, &self.translate_query(query)?)?;
        Ok(columns.iter().map(|(name, it)| ColumnDef::new(Name::exact(name), types::snowflake_type(it))).collect())
    }
}

struct Resolver<'a> {
    scope: &'a Scope<'a>,
    schema: Option<&'a SchemaName>,
    /// The length of the longest chain of views among the names resolved so far.
    view_depth: Cell<u32>,
}

impl<'a> Resolver<'a> {
    fn new(scope: &'a Scope<'a>, schema: Option<&'a SchemaName>) -> Self {
        Self { scope, schema, view_depth: Cell::new(0) }
    }

    fn translate_query(&self, query: &Sql) -> Result<String> {
        let mut translated = nodetype_sql::translate_statement(query.as_str(), self)?;
        let text = translated.statements.pop().filter(|_| translated.kind == StatementKind::Query);
        text.ok_or_else(|| Problem::new("expected a query, but this statement changes rows").into())
    }
}

impl nodetype_sql::Catalog for Resolver<'_> {
    fn table(&self, name: &ObjectName) -> std::result::Result<Option<nodetype_sql::Table>, String> {
        let name = ObjectName { schema: name.schema.as_ref().or(self.schema).cloned(), name: name.name.clone() };
        let Some(stored) = self.scope.find(&name) else { return Ok(None) };
        let path = stored.path();
        let columns = if stored.is_view {
            self.view_depth.update(|depth| depth.max(stored.view_depth.saturating_add(1)));
            // A view's types depend on its tables, so they are read from DuckDB.
            let described = types::describe(self.scope.connection, &path);
            let columns = described.map_err(|error| format!("view {name} is broken: {error}"))?;
            let spelled = |text: String| {
                if stored.is_foreign { super::inventory::parse_unquoted_name(&text).to_string() } else { text }
            };
            columns.into_iter().map(|(name, duckdb_type)| (spelled(name), duckdb_type)).collect()
        } else {
            stored.columns.iter().map(|it| (it.definition.name.to_string(), it.duckdb_type.clone())).collect::<Vec<_>>()
        };
        Ok(Some(nodetype_sql::Table::new(&path, columns).with_stored(!stored.is_view)))
    }
}
