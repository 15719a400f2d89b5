//! Passes every statement that is sent to a warehouse through an [`Audit`].

use std::collections::HashMap;
use std::sync::Arc;

use nodetype::ddl::{Ddl, ObjectKind};
use nodetype::{ObjectName, Problem, SchemaName, Sql, sql};
use nodetype_warehouse::{Attachments, Catalog, Result, RowCounts, RowSink, Rows, Session, Stopped, Warehouse};
use parking_lot::Mutex;

use crate::audit::Audit;

/// A warehouse that rejects statements that violate a Snowflake rule.
pub struct Audited {
    real: Arc<dyn Warehouse>,
    audit_state: Arc<Mutex<AuditState>>,
}

/// The audit state that persists across connections.
#[derive(Default)]
pub(crate) struct AuditState {
    audit: Audit,
    /// The first violation. An error alone could be missed, as some failures are expected and some ignored.
    pub violation: Option<String>,
}

struct AuditedSession<'a> {
    real: Box<dyn Session + 'a>,
    audit_state: &'a Mutex<AuditState>,
    in_transaction: bool,
}

impl Audited {
    /// Wraps `real` with an empty audit state.
    pub fn new(real: Arc<dyn Warehouse>) -> Self {
        Self::with_audit_state(real, Arc::default())
    }

    pub(crate) fn with_audit_state(real: Arc<dyn Warehouse>, audit_state: Arc<Mutex<AuditState>>) -> Self {
        Self { real, audit_state }
    }

    /// Returns the first statement that violated a rule, with the rule.
    pub fn find_violation(&self) -> Option<String> {
        self.audit_state.lock().violation.clone()
    }
}

impl Warehouse for Audited {
    fn session(&self) -> Result<Box<dyn Session + '_>> {
        Ok(Box::new(AuditedSession {
            real: self.real.session()?,
            audit_state: &self.audit_state,
            in_transaction: false,
        }))
    }

    fn catalog(&self, schemas: &[SchemaName]) -> Result<Catalog> {
        self.real.catalog(schemas)
    }

    fn attachments(&self, objects: &[(ObjectKind, ObjectName)]) -> Result<HashMap<ObjectName, Attachments>> {
        self.real.attachments(objects)
    }

    fn is_snowflake(&self) -> bool {
        self.real.is_snowflake()
    }

    fn is_shared(&self) -> bool {
        self.real.is_shared()
    }

    fn cancel(&self) {
        self.real.cancel();
    }
}

impl AuditedSession<'_> {
    /// Sessions share the tables, but each has a transaction of its own.
    fn read(&mut self, statement: &Sql) -> Result<&mut dyn Session> {
        let mut audit_state = self.audit_state.lock();
        audit_state.audit.in_transaction = self.in_transaction;
        let result = audit_state.audit.read(statement.as_str());
        self.in_transaction = audit_state.audit.in_transaction;
        result
            .map_err(|violation| Problem::new(audit_state.violation.get_or_insert(format!("{violation:#}")).clone()))?;
        Ok(self.real.as_mut())
    }
}

impl Session for AuditedSession<'_> {
    fn define(&mut self, ddl: &Ddl) -> Result<()> {
        self.read(&sql!("{ddl}"))?.define(ddl)
    }

    fn define_all(&mut self, statements: &[Ddl]) -> std::result::Result<(), Stopped> {
        let outcome = self.real.define_all(statements);
        let taken = outcome.as_ref().err().map_or(statements.len(), |stopped| stopped.done);
        for (done, ddl) in statements.iter().enumerate().take(taken) {
            self.read(&sql!("{ddl}")).map_err(|error| Stopped { done, error })?;
        }
        outcome
    }

    fn write(&mut self, statement: &Sql) -> Result<RowCounts> {
        self.read(statement)?.write(statement)
    }

    fn write_uncounted(&mut self, statement: &Sql) -> Result<()> {
        self.read(statement)?.write_uncounted(statement)
    }

    fn query(&mut self, query: &Sql, limit: usize) -> Result<Rows> {
        self.read(query)?.query(query, limit)
    }

    /// Audits `statement` only inside a managed transaction. Outside one it may be a hook, which is user SQL.
    fn run_user(&mut self, statement: &Sql) -> Result<Rows> {
        if self.in_transaction { self.read(statement)? } else { self.real.as_mut() }.run_user(statement)
    }

    fn stream_user(&mut self, statement: &Sql, sink: RowSink<'_>) -> Result<()> {
        if self.in_transaction { self.read(statement)? } else { self.real.as_mut() }.stream_user(statement, sink)
    }

    fn begin(&mut self) -> Result<()> {
        self.read(&sql!("BEGIN"))?.begin()
    }

    fn commit(&mut self) -> Result<()> {
        self.read(&sql!("COMMIT"))?.commit()
    }

    fn rollback(&mut self) -> Result<()> {
        self.read(&sql!("ROLLBACK"))?.rollback()
    }

    fn tag(&mut self, tag: &str) -> Result<()> {
        self.real.tag(tag)
    }

    fn last_query_id(&self) -> Option<String> {
        self.real.last_query_id()
    }
}

#[cfg(test)]
mod tests {
    use nodetype::Name;
    use nodetype_warehouse::DuckDb;

    use super::*;

    #[test]
    fn ddl_is_a_violation_only_in_the_session_whose_transaction_is_open() -> anyhow::Result<()> {
        let directory = tempfile::tempdir()?;
        let warehouse = Audited::new(Arc::new(DuckDb::open(&directory.path().join("audit.duckdb"))?));
        let create = Ddl::CreateSchema(SchemaName { database: None, name: Name::exact("S") });
        let mut open = warehouse.session()?;
        open.begin()?;
        warehouse.session()?.define(&create)?;
        assert_eq!(warehouse.find_violation(), None);
        assert!(open.define(&create).is_err());
        assert!(
            warehouse.find_violation().is_some_and(|violation| violation.contains("DDL commits the open transaction"))
        );
        Ok(())
    }
}
