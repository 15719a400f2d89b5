//! One connection to the file, which behaves as a Snowflake session does.

use std::collections::HashMap;
use std::sync::Arc;

use duckdb::Connection;
use nodetype::ddl::{Ddl, Lifetime};
use nodetype::{Problem, Sql};
use nodetype_sql::{StatementKind, Translated};

use super::DuckDb;
use super::batch::{Batch, Edits};
use super::cells::stream_rows;
use super::dml::{self, SourceKeys};
use super::object_metadata::{Key, ObjectMetadata};
use super::scope::Scope;
use crate::backend::{Stopped, define_each};
use crate::transaction::{Control, Transaction};
use crate::{Result, RowCounts, RowSink, Rows, Session};

pub struct DuckDbSession<'a> {
    database: &'a DuckDb,
    /// `None` only while the session is dropped.
    connection: Option<Connection>,
    temporary: HashMap<Key, Arc<ObjectMetadata>>,
    transaction: Transaction,
}

impl<'a> DuckDbSession<'a> {
    pub fn new(database: &'a DuckDb, connection: Connection) -> Self {
        Self { database, connection: Some(connection), temporary: HashMap::new(), transaction: Transaction::None }
    }

    pub fn scope(&self) -> Result<Scope<'_>> {
        let connection = self.connection.as_ref().ok_or_else(|| Problem::new("the session is closed"))?;
        Ok(Scope { database: self.database, connection, temporary: &self.temporary, edits: Edits::default() })
    }

    /// Commits all that `fill` adds to a batch, or none of it.
    pub fn in_batch<T>(&mut self, fill: impl FnOnce(&mut Batch<'_>) -> Result<T>) -> Result<T> {
        self.transaction.allow_ddl()?;
        let mut batch = Batch::new(self.scope()?);
        let result = fill(&mut batch)?;
        let mut edits = batch.commit()?;
        for (key, stored) in edits.objects.extract_if(|key, _| key.temporary) {
            match stored {
                Some(stored) => self.temporary.insert(key, stored),
                None => self.temporary.remove(&key),
            };
        }
        self.database.publish(edits);
        Ok(result)
    }

    fn define_together(&mut self, statements: &[Ddl]) -> Result<()> {
        let is_private = |ddl: &Ddl| match ddl {
            Ddl::CreateTable { table, .. } | Ddl::CreateTableAs { table, .. } | Ddl::CreateTableLike { table, .. } => {
                table.lifetime == Lifetime::Temporary
            }
            Ddl::Drop { name, .. } => self.temporary.contains_key(&Key::new(name, true)),
            _ => false,
        };
        if statements.iter().any(|ddl| matches!(ddl, Ddl::CreateTableAs { .. })) {
            self.database.expect_rows(u64::MAX)?;
        }
        let _guard = (!statements.iter().all(is_private)).then(|| self.database.lock_ddl());
        self.in_batch(|batch| statements.iter().try_for_each(|ddl| batch.define(ddl)))
    }

    /// Runs `operation`. If it fails, marks an open transaction as failed.
    fn run_operation<T>(&mut self, operation: impl FnOnce(&Scope<'_>) -> Result<T>) -> Result<T> {
        let outcome = operation(&self.scope()?);
        self.transaction.note(outcome)
    }

    fn change_rows(&mut self, translated: &Translated, keys: SourceKeys) -> Result<RowCounts> {
        if !dml::needs_transaction(translated) || self.transaction != Transaction::None {
            let counts = self.run_operation(|scope| dml::run(scope, translated, keys))?;
            return self.database.expect_rows(counts.inserted).map(|()| counts);
        }
        self.begin()?;
        let counts = self.change_rows(translated, keys);
        if counts.is_ok() { self.commit() } else { self.rollback() }?;
        counts
    }

    fn end(&mut self, statement: &str) -> Result<()> {
        if std::mem::replace(&mut self.transaction, Transaction::None) != Transaction::None {
            self.scope()?.connection.execute_batch(statement)?;
        }
        Ok(())
    }
}

impl Session for DuckDbSession<'_> {
    fn define(&mut self, ddl: &Ddl) -> Result<()> {
        self.define_together(std::slice::from_ref(ddl))
    }

    /// Runs `statements` in one transaction, which needs one disk write. On failure, reruns them individually to find
    /// the failing one.
    fn define_all(&mut self, statements: &[Ddl]) -> std::result::Result<(), Stopped> {
        match self.define_together(statements) {
            Ok(()) => Ok(()),
            Err(error @ crate::Error::Cancelled) => Err(Stopped { done: 0, error }),
            Err(_) => define_each(self, statements),
        }
    }

    fn write(&mut self, statement: &Sql) -> Result<RowCounts> {
        let translated = self.run_operation(|scope| scope.translate(statement))?;
        self.change_rows(&translated, SourceKeys::Unique)
    }

    fn write_uncounted(&mut self, statement: &Sql) -> Result<()> {
        let translated = self.run_operation(|scope| scope.translate(statement))?;
        match translated.statements.as_slice() {
            [only] => self.run_operation(|scope| Ok(scope.connection.execute_batch(only)?)),
            _ => self.change_rows(&translated, SourceKeys::Unique).map(drop),
        }
    }

    fn query(&mut self, query: &Sql, limit: usize) -> Result<Rows> {
        // DuckDB plans a query when it is prepared and again when it runs, but not one that comes as a parameter.
        self.run_operation(|scope| {
            let query = scope.translate_query(query)?;
            let mut statement = scope.connection.prepare_cached("FROM query(?) LIMIT ?")?;
            Rows::collect(|sink| stream_rows(&mut statement, (query, i64::try_from(limit).ok()), sink))
        })
    }

    fn run_user(&mut self, statement: &Sql) -> Result<Rows> {
        Rows::collect(|sink| self.stream_user(statement, sink))
    }

    fn stream_user(&mut self, statement: &Sql, sink: RowSink<'_>) -> Result<()> {
        if let Some(control) = Control::of(statement) {
            return control.run(self);
        }
        if let Some(statements) = nodetype_sql::parse_ddl(statement.as_str())? {
            self.commit()?;
            return self.define_together(&statements);
        }
        let translated = self.run_operation(|scope| scope.translate(statement))?;
        if let (StatementKind::Query, [query]) = (&translated.kind, translated.statements.as_slice()) {
            return self.run_operation(|scope| stream_rows(&mut scope.connection.prepare(query)?, [], sink));
        }
        // Generated loads check their keys themselves, so only users' statements need this check.
        if let Some(check) = &translated.check {
            self.run_operation(|scope| Ok(scope.connection.execute_batch(check)?))?;
        }
        _ = sink(self.change_rows(&translated, SourceKeys::MayRepeat)?.into());
        Ok(())
    }

    fn begin(&mut self) -> Result<()> {
        if self.transaction == Transaction::None {
            self.scope()?.connection.execute_batch("BEGIN")?;
            self.transaction = Transaction::Open;
        }
        Ok(())
    }

    fn commit(&mut self) -> Result<()> {
        self.transaction.allow_commit(self)?;
        self.end("COMMIT")
    }

    fn rollback(&mut self) -> Result<()> {
        self.end("ROLLBACK")
    }
}

impl Drop for DuckDbSession<'_> {
    fn drop(&mut self) {
        let is_reusable = self.rollback().is_ok() && self.temporary.is_empty();
        if let Some(connection) = self.connection.take().filter(|_| is_reusable) {
            self.database.keep_idle(connection);
        }
    }
}
