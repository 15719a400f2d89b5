//! Atomic DDL: one DuckDB transaction, and then the same changes to the inventory.

use std::collections::HashMap;
use std::sync::Arc;

use nodetype::Name;

use super::deep_views::StubbedView;
use super::object_metadata::{Key, ObjectMetadata};
use super::records;
use super::scope::Scope;
use crate::Result;

/// Changes that are not committed yet.
#[derive(Default)]
pub struct Edits {
    /// Whether each schema now exists, by case-folded name.
    pub schemas: HashMap<Name, bool>,
    pub objects: HashMap<Key, Option<Arc<ObjectMetadata>>>,
}

pub struct Batch<'a> {
    pub scope: Scope<'a>,
    /// Statements are buffered until the next read, so that a single statement needs no `BEGIN` and `COMMIT`.
    pending: Vec<String>,
    in_transaction: bool,
    free_sequence: Option<u64>,
    /// In the order of their creation.
    pub stubbed_views: Vec<StubbedView>,
}

impl<'a> Batch<'a> {
    pub fn new(scope: Scope<'a>) -> Self {
        Self { scope, pending: Vec::new(), in_transaction: false, free_sequence: None, stubbed_views: Vec::new() }
    }

    pub fn push(&mut self, statement: String) {
        self.pending.push(statement);
    }

    /// Runs the pending statements, so that a query sees their effect.
    pub fn flush(&mut self) -> Result<&Scope<'a>> {
        if !self.pending.is_empty() && !std::mem::replace(&mut self.in_transaction, true) {
            self.pending.insert(0, "BEGIN".to_owned());
        }
        self.run_pending()?;
        Ok(&self.scope)
    }

    /// Records the new or changed object `stored`, and marks it as managed.
    pub fn put(&mut self, stored: ObjectMetadata) {
        self.scope.edits.objects.insert(stored.key(), Some(Arc::new(ObjectMetadata { is_foreign: false, ..stored })));
    }

    pub fn forget(&mut self, stored: &ObjectMetadata) {
        self.scope.edits.objects.insert(stored.key(), None);
    }

    /// Creates a sequence for an identity column, and returns its number.
    pub fn create_sequence(&mut self, start: i64) -> Result<u64> {
        self.create_own_schema();
        let number = self.free_sequence.map_or_else(|| records::find_unused_sequence(self.scope.connection), Ok)?;
        self.free_sequence = Some(number + 1);
        self.push(format!("CREATE SEQUENCE {} MINVALUE {} START {start}", records::sequence(number), start.min(1)));
        Ok(number)
    }

    pub fn drop_sequences(&mut self, numbers: impl IntoIterator<Item = u64>) {
        self.pending.extend(numbers.into_iter().map(|number| format!("DROP SEQUENCE {}", records::sequence(number))));
    }

    pub fn commit(mut self) -> Result<Edits> {
        self.restore_stubbed_views()?;
        self.write_records()?;
        if self.in_transaction || self.pending.len() > 1 {
            self.flush()?;
            self.push("COMMIT".to_owned());
        }
        self.run_pending()?;
        self.in_transaction = false;
        Ok(std::mem::take(&mut self.scope.edits))
    }

    fn write_records(&mut self) -> Result<()> {
        let persistent = || self.scope.edits.objects.iter().filter(|(key, _)| !key.temporary);
        let inventory = self.scope.database.inventory();
        let outdated: Vec<_> =
            persistent().map(|(key, _)| key).filter(|key| inventory.recorded.contains(key)).collect();
        drop(inventory);
        let delete = records::delete_statement(&outdated);
        let insert = records::insert_statement(persistent().filter_map(|(_, stored)| stored.as_deref()))?;
        if insert.is_some() {
            self.create_own_schema();
        }
        self.pending.extend(delete.into_iter().chain(insert));
        Ok(())
    }

    fn create_own_schema(&mut self) {
        let name = Name::exact(records::SCHEMA);
        if !self.scope.has_schema(&name) {
            self.pending.extend(records::create_statements());
            self.scope.edits.schemas.insert(name, true);
        }
    }

    fn run_pending(&mut self) -> Result<()> {
        self.pending.drain(..).try_for_each(|statement| Ok(self.scope.connection.execute_batch(&statement)?))
    }
}

impl Drop for Batch<'_> {
    fn drop(&mut self) {
        if self.in_transaction {
            // The error that ended the batch is the one to report.
            _ = self.scope.connection.execute_batch("ROLLBACK");
        }
    }
}
