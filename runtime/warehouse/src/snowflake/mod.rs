//! The Snowflake back end: a pool of sessions over the protocol of Snowflake's drivers.

mod attachments;
mod catalog;
mod cells;
mod connections;
mod failure;
mod login;
mod session;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use nodetype::ddl::ObjectKind;
use nodetype::{Name, ObjectName, Problem, SchemaName, Sql, sql};
use nodetype_plan::{Attachments, Catalog};
use parking_lot::Mutex;
use snowflake_connector_rs::{Client, QueryCanceller, ResultCursor};
use tokio::runtime::Runtime;

use self::connections::{Environment, Settings};
use self::failure::{Failure, Repeat, describe};
use self::session::{Login, SnowflakeSession};
use crate::{Error, Result, RowSink, Rows, Session, Warehouse};

/// The maximum number of retries of a request. The delay doubles with each retry.
const RETRIES: u32 = 5;
const INITIAL_DELAY: Duration = Duration::from_millis(250);

/// A Snowflake account, accessed through one configured connection.
pub struct Snowflake {
    settings: Settings,
    client: Client,
    database: Option<Name>,
    idle: Mutex<Vec<Login>>,
    running: Mutex<HashMap<String, QueryCanceller>>,
    cancellations: AtomicU64,
    initial_delay: Duration,
    runtime: Runtime,
}

impl Snowflake {
    /// Logs in with a connection from Snowflake's own `connections.toml`, `config.toml` or environment variables.
    pub fn connect(connection_name: &str) -> Result<Self> {
        Self::connect_in(connection_name, &|name| std::env::var(name).ok(), INITIAL_DELAY)
    }

    /// Returns the default database for unqualified names.
    pub fn database(&self) -> Option<Name> {
        self.database.clone()
    }

    fn connect_in(name: &str, environment: Environment<'_>, initial_delay: Duration) -> Result<Self> {
        let connect = || {
            let settings = Settings::find(name, environment)?;
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
            let mut snowflake = Self {
                client: login::client(&settings)?,
                settings,
                database: None,
                idle: Mutex::default(),
                running: Mutex::default(),
                cancellations: AtomicU64::new(0),
                initial_delay,
                runtime: runtime.map_err(|error| Problem::new(error.to_string()))?,
            };
            snowflake.database = snowflake.current_database()?;
            Ok(snowflake)
        };
        connect().map_err(|error: Error| error.within(format_args!("Snowflake connection `{name}`")))
    }

    /// Queries the current database, as a login succeeds even if the role cannot use the connection's database.
    fn current_database(&self) -> Result<Option<Name>> {
        let answer = self.session()?.query(&sql!("SELECT CURRENT_DATABASE() AS NAME"), 1)?;
        match (answer.records().next().and_then(|row| row.text("NAME")), self.settings.get("database")) {
            (None, Some(requested)) => {
                Err(Problem::new(format!("database {requested} does not exist, or the role may not use it")).into())
            }
            (current, _) => Ok(current.map(Name::exact)),
        }
    }

    fn acquire_login(&self) -> Result<Login> {
        if let Some(login) = std::iter::from_fn(|| self.idle.lock().pop()).find(Login::is_fresh) {
            return Ok(login);
        }
        // The token file is read again, as it is rotated before the token expires.
        let client = match self.settings.get("token_file_path") {
            Some(_) => login::client(&self.settings)?,
            None => self.client.clone(),
        };
        let mut retries = self.retries();
        loop {
            match self.runtime.block_on(client.create_session()) {
                Ok(session) => return Ok(Login::new(session)),
                Err(error) if Failure::of(&error).is_transient() && retries.wait()? => {}
                Err(error) => return Err(Problem::new(format!("cannot sign in: {}", describe(&error))).into()),
            }
        }
    }

    fn keep_idle(&self, login: Login) {
        self.idle.lock().push(login);
    }

    /// Discards the idle logins. If one session has expired, the others probably have too.
    fn clear_idle_logins(&self) {
        self.idle.lock().clear();
    }

    /// Sends `statement` once, and returns its cursor and its first `limit` rows. [`Warehouse::cancel`] can abort it.
    fn request(
        &self,
        session: &snowflake_connector_rs::Session,
        statement: &Sql,
        repeat: Repeat,
        limit: usize,
    ) -> snowflake_connector_rs::Result<(ResultCursor, Rows)> {
        let request = session.query_handle(statement.as_str().to_owned())?;
        let canceller = request.canceller();
        self.running.lock().insert(canceller.request_id().to_owned(), canceller.clone());
        let outcome = self.runtime.block_on(async {
            let mut cursor = request.execute().await?;
            let mut result = cells::fetch(&mut cursor, limit).await?;
            result.rows.truncate(limit);
            Ok((cursor, result))
        });
        self.running.lock().remove(canceller.request_id());
        // A write whose response was lost must not keep running on the server.
        if repeat == Repeat::Unsafe && outcome.as_ref().is_err_and(|error| Failure::of(error) == Failure::Lost) {
            self.abort(&canceller);
        }
        outcome
    }

    /// Passes the rows of `cursor` to `sink`, one downloaded part at a time.
    fn stream_rows(&self, mut cursor: ResultCursor, sink: RowSink<'_>) -> Result<()> {
        loop {
            let batch = self.runtime.block_on(cells::fetch(&mut cursor, 1));
            let batch =
                batch.map_err(|error| Problem::new(format!("cannot download the result: {}", describe(&error))))?;
            let is_last = batch.rows.is_empty();
            if sink(batch).is_break() || is_last {
                return Ok(());
            }
        }
    }

    /// Cancels a request. If that fails, `ABORT_DETACHED_QUERY` stops the statement within minutes.
    fn abort(&self, canceller: &QueryCanceller) {
        _ = self.runtime.block_on(canceller.cancel());
    }

    fn retries(&self) -> Retries<'_> {
        Retries { warehouse: self, used: 0, cancellations: self.cancellations.load(Ordering::SeqCst) }
    }
}

/// The retry state of one request.
struct Retries<'a> {
    warehouse: &'a Snowflake,
    used: u32,
    /// The warehouse's cancellation count when the request started.
    cancellations: u64,
}

impl Retries<'_> {
    /// Sleeps before the next retry. Returns `false` if no retry remains.
    fn wait(&mut self) -> Result<bool> {
        if self.used == RETRIES {
            return Ok(false);
        }
        std::thread::sleep(self.warehouse.initial_delay * (1 << self.used));
        self.used += 1;
        let is_cancelled = self.warehouse.cancellations.load(Ordering::SeqCst) != self.cancellations;
        if is_cancelled { Err(Error::Cancelled) } else { Ok(true) }
    }
}

impl Warehouse for Snowflake {
    fn session(&self) -> Result<Box<dyn Session + '_>> {
        Ok(Box::new(SnowflakeSession::new(self)))
    }

    fn catalog(&self, schemas: &[SchemaName]) -> Result<Catalog> {
        catalog::read(&mut *self.session()?, self.database.as_ref(), schemas)
    }

    fn attachments(&self, objects: &[(ObjectKind, ObjectName)]) -> Result<HashMap<ObjectName, Attachments>> {
        attachments::read(&mut *self.session()?, self.database.as_ref(), objects)
    }

    fn is_snowflake(&self) -> bool {
        true
    }

    fn is_shared(&self) -> bool {
        true
    }

    fn cancel(&self) {
        self.cancellations.fetch_add(1, Ordering::SeqCst);
        let running: Vec<_> = self.running.lock().values().cloned().collect();
        running.iter().for_each(|canceller| self.abort(canceller));
    }
}
