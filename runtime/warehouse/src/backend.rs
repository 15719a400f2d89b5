//! The warehouse interface of deploys and runs. Every statement passed to it is Snowflake SQL or typed DDL.

use std::collections::HashMap;
use std::ops::ControlFlow;

use nodetype::ddl::{Ddl, ObjectKind};
use nodetype::{ObjectName, Problem, SchemaName, Sql};
use nodetype_plan::{Attachments, Catalog};

use crate::rows::Rows;

/// A warehouse error. The message never contains a secret.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The statement or the connection was rejected.
    #[error(transparent)]
    Failed(#[from] Problem),
    /// The user interrupted the command.
    #[error("cancelled")]
    Cancelled,
}

impl Error {
    /// Adds `subject` as the error's context.
    pub(crate) fn within(self, subject: impl std::fmt::Display) -> Self {
        match self {
            Self::Failed(problem) => problem.with_context(subject).into(),
            Self::Cancelled => self,
        }
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        match error {
            Error::Failed(problem) => problem,
            Error::Cancelled => Self::new(error.to_string()),
        }
    }
}

/// The result of a warehouse operation.
pub type Result<T> = std::result::Result<T, Error>;

/// Receives a result in batches, each with the column names. `Break` discards the remaining rows.
pub type RowSink<'a> = &'a mut dyn FnMut(Rows) -> ControlFlow<()>;

/// One database that contains an environment.
pub trait Warehouse: Send + Sync {
    /// Opens a separate session in UTC. This is cheap, as back ends pool idle sessions.
    fn session(&self) -> Result<Box<dyn Session + '_>>;

    /// Reads the objects in `schemas`, with a query count that is independent of the number of objects.
    fn catalog(&self, schemas: &[SchemaName]) -> Result<Catalog>;

    /// Reads the attachments of the given tables and views, which all exist. Callers pass only objects that a deploy
    /// would replace or drop. An object without attachments may be omitted from the result.
    fn attachments(&self, _objects: &[(ObjectKind, ObjectName)]) -> Result<HashMap<ObjectName, Attachments>> {
        Ok(HashMap::new())
    }

    /// Returns `true` for Snowflake, which has objects and statements that no other back end translates.
    fn is_snowflake(&self) -> bool {
        false
    }

    /// Returns `true` if other processes can write concurrently, so that writers need leases.
    fn is_shared(&self) -> bool;

    /// Stops the statements that are running. Each then fails with [`Error::Cancelled`]; later ones run as usual.
    fn cancel(&self);
}

/// A connection with its own transaction and temporary tables. Dropping it rolls back an open transaction.
pub trait Session: Send {
    /// Runs DDL. No transaction may be open, as Snowflake would commit it.
    fn define(&mut self, ddl: &Ddl) -> Result<()>;

    /// Runs `statements` in order until one fails. On DuckDB this is much faster than one call for each.
    fn define_all(&mut self, statements: &[Ddl]) -> std::result::Result<(), Stopped> {
        define_each(self, statements)
    }

    /// Runs generated DML.
    fn write(&mut self, statement: &Sql) -> Result<RowCounts>;

    /// Runs generated DML without counting rows. To count them, DuckDB plans a statement twice.
    fn write_uncounted(&mut self, statement: &Sql) -> Result<()> {
        self.write(statement).map(drop)
    }

    /// Runs `query`, and returns at most `limit` rows.
    fn query(&mut self, query: &Sql, limit: usize) -> Result<Rows>;

    /// Runs one user-written statement of any kind, and returns its rows.
    fn run_user(&mut self, statement: &Sql) -> Result<Rows>;

    /// Like [`run_user`](Self::run_user), and passes the rows to `sink`. The back ends keep one batch in memory.
    fn stream_user(&mut self, statement: &Sql, sink: RowSink<'_>) -> Result<()> {
        _ = sink(self.run_user(statement)?);
        Ok(())
    }

    /// Starts a transaction.
    fn begin(&mut self) -> Result<()>;

    /// Commits the transaction.
    fn commit(&mut self) -> Result<()>;

    /// Rolls back the transaction.
    fn rollback(&mut self) -> Result<()>;

    /// Labels the statements that follow in the warehouse's query history, if it has one.
    fn tag(&mut self, _tag: &str) -> Result<()> {
        Ok(())
    }

    /// Returns the warehouse's id for the last statement, if it has one.
    fn last_query_id(&self) -> Option<String> {
        None
    }
}

/// The failure of one statement in a list.
#[derive(Clone, Debug)]
pub struct Stopped {
    /// The number of statements that took effect, which is also the index of the failed statement.
    pub done: usize,
    /// The error of the failed statement.
    pub error: Error,
}

pub(crate) fn define_each<S: Session + ?Sized>(
    session: &mut S,
    statements: &[Ddl],
) -> std::result::Result<(), Stopped> {
    statements
        .iter()
        .enumerate()
        .try_for_each(|(done, ddl)| session.define(ddl).map_err(|error| Stopped { done, error }))
}

/// How many rows a statement changed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct RowCounts {
    /// Rows inserted.
    pub inserted: u64,
    /// Rows updated.
    pub updated: u64,
    /// Rows deleted.
    pub deleted: u64,
}

impl std::ops::AddAssign for RowCounts {
    fn add_assign(&mut self, other: Self) {
        self.inserted += other.inserted;
        self.updated += other.updated;
        self.deleted += other.deleted;
    }
}
