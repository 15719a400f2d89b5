//! The database metadata that a translation needs.

use std::sync::Arc;

use nodetype::ObjectName;

use super::scope::{Column, Columns};
use super::types::Type;

/// Finds the tables and views that a statement names.
///
/// The DuckDB SQL depends on the column types (a timestamp and a number convert to text differently), so a statement is
/// translated just before it runs, when all its input tables exist.
pub trait Catalog {
    /// Returns the table or view `name`, `None` if it does not exist, or the database's error.
    fn table(&self, name: &ObjectName) -> Result<Option<Table>, String>;
}

/// A table or view in DuckDB. It is cheap to clone, so a [`Catalog`] can keep it until the next DDL.
#[derive(Clone, Debug)]
pub struct Table {
    pub(super) sql: Arc<str>,
    pub(super) columns: Arc<Columns>,
    pub(super) is_stored: bool,
}

impl Table {
    /// Creates a table from its DuckDB name `sql` and the names and types of its `columns`, as `DESCRIBE` returns them.
    pub fn new(sql: &str, columns: impl IntoIterator<Item = (String, String)>) -> Self {
        let columns = columns.into_iter().map(|(name, ty)| Column { name, ty: Type::from_duckdb(&ty) });
        Self { sql: sql.into(), columns: Arc::new(columns.collect()), is_stored: false }
    }

    /// Sets whether the table stores its rows, unlike a view, and so is cheap to read twice.
    #[must_use]
    pub fn with_stored(self, is_stored: bool) -> Self {
        Self { is_stored, ..self }
    }
}

/// A database without tables.
pub struct Empty;

impl Catalog for Empty {
    fn table(&self, _: &ObjectName) -> Result<Option<Table>, String> {
        Ok(None)
    }
}
