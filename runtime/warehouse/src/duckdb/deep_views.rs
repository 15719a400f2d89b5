//! Keeps the cost of a long chain of views in proportion to its length.
//!
//! To create a view, DuckDB binds every view below it. So within a batch, a deep view is replaced by a stub with the
//! same columns while the views above it are created, and is restored afterwards.

use duckdb::Connection;
use nodetype::format_list;

use super::batch::Batch;
use super::object_metadata::{Key, ObjectMetadata};
use super::quote::identifier;
use super::types::describe;
use crate::Result;

/// The [depth](ObjectMetadata::view_depth) from which a view counts as deep.
const MIN_DEPTH: u32 = 24;

/// A view that is currently replaced by its stub.
pub struct StubbedView {
    key: Key,
    path: String,
    /// The statements that create the view and set its comments.
    statements: Vec<String>,
}

/// Turns off DuckDB's search for common subplans, whose time is cubic in the depth of a plan, if `view_depth` is deep.
///
/// The setting applies to all connections, so call this only while the database is opened or altered.
pub fn adapt_optimizer(connection: &Connection, view_depth: u32) -> Result<()> {
    if view_depth >= MIN_DEPTH {
        let query = "SELECT current_setting('disabled_optimizers') = ''";
        if connection.query_row(query, [], |row| row.get(0))? {
            connection.execute_batch("SET disabled_optimizers = 'common_subplan'")?;
        }
    }
    Ok(())
}

impl Batch<'_> {
    /// Replaces `view`, which `create_statement` has just created, with a stub if it is deep.
    pub fn stub_deep_view(&mut self, view: &ObjectMetadata, create_statement: String) -> Result<()> {
        if view.view_depth < MIN_DEPTH {
            return Ok(());
        }
        let (connection, path) = (self.flush()?.connection, view.path());
        adapt_optimizer(connection, view.view_depth)?;
        let columns = describe(connection, &path)?;
        let nulls =
            columns.iter().map(|(name, data_type)| format!("CAST(NULL AS {data_type}) AS {}", identifier(name)));
        self.push(format!("CREATE OR REPLACE VIEW {path} AS SELECT {}", format_list(nulls)));
        let statements = std::iter::once(create_statement).chain(view.comment_statements()).collect();
        self.stubbed_views.push(StubbedView { key: view.key(), path, statements });
        Ok(())
    }

    pub fn is_stubbed(&self, key: &Key) -> bool {
        self.stubbed_views.iter().any(|view| view.key == *key)
    }

    /// Restores the views in reverse order, so that each still reads stubs. Fails if the chain is too deep to read.
    pub fn restore_stubbed_views(&mut self) -> Result<()> {
        let Some(last_path) = self.stubbed_views.last().map(|view| view.path.clone()) else { return Ok(()) };
        while let Some(view) = self.stubbed_views.pop() {
            view.statements.into_iter().for_each(|statement| self.push(statement));
        }
        describe(self.flush()?.connection, &last_path).map(drop)
    }
}
