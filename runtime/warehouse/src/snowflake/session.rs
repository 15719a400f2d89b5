//! One Snowflake session, which retries a request only if that cannot duplicate an effect.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use nodetype::ddl::{Ddl, Lifetime};
use nodetype::{ObjectName, Sql, sql};
use snowflake_connector_rs::ResultCursor;

use super::Snowflake;
use super::cells::parse_row_counts;
use super::failure::{Failure, Repeat};
use crate::transaction::{Control, Transaction};
use crate::{Result, RowCounts, RowSink, Rows, Session};

pub const DEFAULT_TAG: &str = "nodetype";
const MAX_TAG_LENGTH: usize = 2000;

/// The maximum age of a login when work starts. A token is valid for one hour and cannot be renewed.
const MAX_LOGIN_AGE: Duration = Duration::from_mins(5);

/// A server-side Snowflake session.
pub struct Login {
    session: snowflake_connector_rs::Session,
    started: Instant,
    tag: String,
}

impl Login {
    pub fn new(session: snowflake_connector_rs::Session) -> Self {
        Self { session, started: Instant::now(), tag: DEFAULT_TAG.to_owned() }
    }

    pub fn is_fresh(&self) -> bool {
        self.started.elapsed() < MAX_LOGIN_AGE
    }
}

pub struct SnowflakeSession<'a> {
    warehouse: &'a Snowflake,
    /// `None` until a statement needs one.
    login: Option<Login>,
    transaction: Transaction,
    temporary_tables: HashSet<ObjectName>,
    /// A user's statement may have set a variable, a parameter or the current schema.
    has_user_state: bool,
    tag: String,
    last_query_id: Option<String>,
}

impl<'a> SnowflakeSession<'a> {
    pub fn new(warehouse: &'a Snowflake) -> Self {
        Self {
            warehouse,
            login: None,
            transaction: Transaction::None,
            temporary_tables: HashSet::new(),
            has_user_state: false,
            tag: DEFAULT_TAG.to_owned(),
            last_query_id: None,
        }
    }

    /// Returns `true` if the login has no session state, so that another login can replace it.
    fn is_replaceable(&self) -> bool {
        self.transaction == Transaction::None && self.temporary_tables.is_empty() && !self.has_user_state
    }

    fn run(&mut self, statement: &Sql, repeat: Repeat, limit: usize) -> Result<Rows> {
        self.run_with_cursor(statement, repeat, limit).map(|(_, rows)| rows)
    }

    fn run_with_cursor(&mut self, statement: &Sql, repeat: Repeat, limit: usize) -> Result<(ResultCursor, Rows)> {
        if self.is_replaceable() {
            self.login.take_if(|login| !login.is_fresh());
        }
        let outcome = self.send(statement, repeat, limit);
        self.transaction.note(outcome)
    }

    fn login(&mut self) -> Result<&mut Login> {
        let login = self.login.take().map_or_else(|| self.warehouse.acquire_login(), Ok)?;
        Ok(self.login.insert(login))
    }

    /// Sends a statement, after the query tag if the login does not have it yet.
    fn send(&mut self, statement: &Sql, repeat: Repeat, limit: usize) -> Result<(ResultCursor, Rows)> {
        let (warehouse, tag) = (self.warehouse, self.tag.clone());
        let set_tag = sql!("ALTER SESSION SET QUERY_TAG = {tag}");
        let mut retries = warehouse.retries();
        loop {
            let login = self.login()?;
            let is_tagged = login.tag == tag;
            let (statement, repeat) = if is_tagged { (statement, repeat) } else { (&set_tag, Repeat::Safe) };
            let error = match warehouse.request(&login.session, statement, repeat, limit) {
                Ok(_) if !is_tagged => {
                    login.tag.clone_from(&tag);
                    continue;
                }
                Ok((cursor, rows)) => {
                    self.last_query_id = Some(cursor.query_id().to_owned());
                    return Ok((cursor, rows));
                }
                Err(error) => error,
            };
            self.last_query_id = error.query_id().map(str::to_owned);
            let failure = Failure::of(&error);
            let is_expired = matches!(failure, Failure::Expired { .. });
            let can_continue = !is_expired || self.is_replaceable();
            if is_expired && can_continue {
                self.login = None;
                warehouse.clear_idle_logins();
            }
            if !(can_continue && failure.allows_retry(repeat) && retries.wait()?) {
                return Err(failure.report(&error, repeat));
            }
        }
    }
}

impl Session for SnowflakeSession<'_> {
    fn define(&mut self, ddl: &Ddl) -> Result<()> {
        self.transaction.allow_ddl()?;
        self.run(&sql!("{ddl}"), Repeat::of(ddl), 0)?;
        match ddl {
            Ddl::CreateTable { table, .. } | Ddl::CreateTableAs { table, .. } | Ddl::CreateTableLike { table, .. }
                if table.lifetime == Lifetime::Temporary =>
            {
                self.temporary_tables.insert(table.name.clone());
            }
            Ddl::Drop { name, .. } => _ = self.temporary_tables.remove(name),
            // `CREATE SCHEMA` sets the session's current schema, in which users' unqualified names would then resolve.
            Ddl::CreateSchema(_) if self.is_replaceable() => self.login = None,
            _ => {}
        }
        Ok(())
    }

    fn write(&mut self, statement: &Sql) -> Result<RowCounts> {
        self.run(statement, Repeat::Unsafe, 1).map(|answer| parse_row_counts(&answer))
    }

    fn query(&mut self, query: &Sql, limit: usize) -> Result<Rows> {
        self.run(query, Repeat::Safe, limit)
    }

    fn run_user(&mut self, statement: &Sql) -> Result<Rows> {
        Rows::collect(|sink| self.stream_user(statement, sink))
    }

    /// The download is outside the retries, as a repeated statement would pass its rows to `sink` again.
    fn stream_user(&mut self, statement: &Sql, sink: RowSink<'_>) -> Result<()> {
        if let Some(control) = Control::of(statement) {
            return control.run(self);
        }
        let outcome = self.run_with_cursor(statement, Repeat::Unsafe, 0);
        self.has_user_state |= !statement.is_query_or_dml();
        let streamed = self.warehouse.stream_rows(outcome?.0, sink);
        self.transaction.note(streamed)
    }

    fn begin(&mut self) -> Result<()> {
        let outcome = self.run(&sql!("BEGIN"), Repeat::Safe, 0);
        match (&outcome, self.transaction) {
            (Ok(_), Transaction::None) => self.transaction = Transaction::Open,
            // The transaction may have started despite the error, so the login must not be reused.
            (Err(_), _) => self.has_user_state = true,
            _ => {}
        }
        outcome.map(drop)
    }

    /// Commits without retrying, as a second `COMMIT` would succeed regardless of the result of the first.
    fn commit(&mut self) -> Result<()> {
        self.transaction.allow_commit(self)?;
        self.run(&sql!("COMMIT"), Repeat::Unsafe, 0)?;
        self.transaction = Transaction::None;
        Ok(())
    }

    fn rollback(&mut self) -> Result<()> {
        if self.is_replaceable() {
            return Ok(());
        }
        let outcome = self.send(&sql!("ROLLBACK"), Repeat::Safe, 0);
        self.transaction = Transaction::None;
        if outcome.is_err() {
            // No later statement may join that transaction. Snowflake rolls it back when it ends the abandoned session.
            (self.login, self.has_user_state) = (None, false);
            self.temporary_tables.clear();
        }
        outcome.map(drop)
    }

    fn tag(&mut self, tag: &str) -> Result<()> {
        self.tag = tag.chars().take(MAX_TAG_LENGTH).collect();
        Ok(())
    }

    fn last_query_id(&self) -> Option<String> {
        self.last_query_id.clone()
    }
}

impl Drop for SnowflakeSession<'_> {
    fn drop(&mut self) {
        let is_reusable = self.rollback().is_ok() && self.is_replaceable();
        if let Some(login) = self.login.take().filter(|_| is_reusable) {
            self.warehouse.keep_idle(login);
        }
    }
}
