//! Leases provide mutual exclusion between writers on a shared warehouse.
//!
//! A lease is a row that expires unless its holder renews it. A deploy excludes every other writer of its environment,
//! and a load every other load of its table. All times come from the warehouse, so client clocks need not be
//! synchronized.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use nodetype::ddl::{Ddl, IfExists, Table};
use nodetype::{Name, Node, ObjectName, Problem, Sql, sql};
use parking_lot::Mutex;

use crate::{Cell, Environment, Error, Result, Session};

/// The time after its last renewal at which a lease expires.
const TTL_SECONDS: u32 = 180;
const HEARTBEAT: Duration = Duration::from_secs(30);
const INITIAL_DELAY: Duration = Duration::from_millis(50);
const MAX_DELAY: Duration = Duration::from_secs(5);

const DEPLOY: &str = "deploy";
const RUN: &str = "run";
/// The scope of the lock row, which is not a lease. Updating this row serializes lease acquisitions.
const LOCK_SCOPE: &str = "gate";

/// The leases of one command, released on drop. A no-op on a warehouse that is not shared.
pub struct Leases<'a> {
    environment: Environment<'a>,
    /// Describes and uniquely identifies the holder.
    holder: String,
    wait: bool,
    is_lost: AtomicBool,
    /// Serializes this process's threads locally instead of in the warehouse.
    local_lock: Mutex<()>,
}

/// The lease for loading one table, released on drop.
pub struct NodeLease<'a> {
    leases: &'a Leases<'a>,
    scope: Option<String>,
}

impl<'a> Environment<'a> {
    /// Acquires the lease that excludes deploys during a run. Execute the run inside [`Leases::keep_alive`].
    pub fn acquire_leases(&self, wait: bool) -> Result<Leases<'a>> {
        Leases::new(*self, RUN, wait)
    }

    /// Releases every lease on the environment, and returns their holders.
    pub fn release_leases(&self) -> Result<Vec<String>> {
        let (table, ownership_filter) = (self.lease_table(), self.build_ownership_filter());
        if !self.warehouse.catalog(table.schema.as_slice())?.objects.contains_key(&table) {
            return Ok(Vec::new());
        }
        let mut session = self.warehouse.session()?;
        let holders = self.read_holders(session.as_mut(), &ownership_filter)?;
        session.write(&sql!("DELETE FROM {table} WHERE {ownership_filter}"))?;
        Ok(holders)
    }

    fn lease_table(&self) -> ObjectName {
        self.graph.state_schema.qualify_object(Name::exact("LEASES"))
    }

    fn read_holders(&self, session: &mut dyn Session, condition: &Sql) -> Result<Vec<String>> {
        let table = self.lease_table();
        let query = sql!("SELECT DISTINCT HOLDER FROM {table} WHERE {condition} AND EXPIRES > SYSDATE() ORDER BY 1");
        Ok(session.query(&query, usize::MAX)?.rows.iter().flatten().map(Cell::to_string).collect())
    }

    /// Creates the table together with its lock row, as separate concurrent inserts could duplicate that row.
    fn create_lease_table(&self) -> Result<()> {
        let query = sql!(
            "SELECT CAST(NULL AS VARCHAR) AS PROJECT, CAST(NULL AS VARCHAR) AS ENVIRONMENT, CAST({LOCK_SCOPE} AS VARCHAR) AS SCOPE, \
             CAST(NULL AS VARCHAR) AS HOLDER, CAST(NULL AS TIMESTAMP_NTZ) AS EXPIRES"
        );
        let table = Table { name: self.lease_table(), ..Table::default() };
        let mut session = self.warehouse.session()?;
        session.define(&Ddl::CreateSchema(self.graph.state_schema.clone()))?;
        session.define(&Ddl::CreateTableAs { table, query, if_exists: IfExists::Keep })
    }
}

impl<'a> Leases<'a> {
    pub(crate) fn for_deploy(environment: Environment<'a>, wait: bool) -> Result<Self> {
        Self::new(environment, DEPLOY, wait)
    }

    fn new(environment: Environment<'a>, scope: &str, wait: bool) -> Result<Self> {
        let leases = Self {
            environment,
            holder: describe_holder(scope),
            wait,
            is_lost: AtomicBool::new(false),
            local_lock: Mutex::new(()),
        };
        if environment.warehouse.is_shared() {
            let ownership_filter = environment.build_ownership_filter();
            let conflict_filter =
                if scope == DEPLOY { ownership_filter } else { sql!("{ownership_filter} AND SCOPE = {DEPLOY}") };
            leases.acquire(scope, &conflict_filter, &format!("the environment `{}`", environment.name))?;
        }
        Ok(leases)
    }

    /// Acquires the lease for loading the table of `node`. A node that writes nothing needs none.
    pub fn acquire_node_lease(&self, node: &Node) -> Result<NodeLease<'_>> {
        let scope =
            (node.is_loaded() && self.environment.warehouse.is_shared()).then(|| format!("load {}", node.object));
        if let Some(scope) = &scope {
            // A node lease must not be acquired after the run's lease is lost.
            self.renew().and_then(|()| self.check())?;
            self.acquire(scope, &sql!("SCOPE = {scope}"), &node.object.to_string())?;
        }
        Ok(NodeLease { leases: self, scope })
    }

    /// Runs `operation` while another thread renews the leases. If they are lost, running statements are cancelled.
    pub fn keep_alive<T>(&self, operation: impl FnOnce() -> T) -> T {
        if !self.environment.warehouse.is_shared() {
            return operation();
        }
        std::thread::scope(|threads| {
            let (_alive, ended) = mpsc::channel::<()>();
            threads.spawn(move || {
                while ended.recv_timeout(HEARTBEAT) == Err(RecvTimeoutError::Timeout) {
                    // A failed heartbeat does not lose the lease: later heartbeats still occur before it expires.
                    if self.renew().is_ok() && self.check().is_err() {
                        return self.environment.warehouse.cancel();
                    }
                }
            });
            operation()
        })
    }

    /// Extends the leases' expiry, or marks them as lost.
    pub fn renew(&self) -> Result<()> {
        let _guard = self.local_lock.lock();
        let renewed = self.environment.warehouse.session()?.write(&sql!(
            "UPDATE {table} SET EXPIRES = {expiry} WHERE HOLDER = {holder} AND EXPIRES > SYSDATE()",
            table = self.environment.lease_table(),
            holder = self.holder,
            expiry = build_expiry(),
        ))?;
        self.is_lost.fetch_or(renewed.updated == 0, Ordering::Relaxed);
        Ok(())
    }

    /// Fails if a renewal has found that the leases are lost.
    pub fn check(&self) -> Result<()> {
        if !self.is_lost.load(Ordering::Relaxed) {
            return Ok(());
        }
        Err(Problem::new("the lease has expired, or was ended by `nodetype unlock`")
            .help("run the command again")
            .into())
    }

    fn acquire(&self, scope: &str, conflict_filter: &Sql, resource: &str) -> Result<()> {
        let mut delay = INITIAL_DELAY;
        loop {
            let holders = self.try_acquire(scope, conflict_filter).or_else(|error| match error {
                Error::Failed(_) => {
                    self.environment.create_lease_table().and_then(|()| self.try_acquire(scope, conflict_filter))
                }
                Error::Cancelled => Err(error),
            })?;
            if holders.is_empty() {
                return Ok(());
            } else if !self.wait {
                let help = format!(
                    "wait for it with `--wait`; if it is dead, its lease ends within {TTL_SECONDS} seconds, or now with `nodetype unlock`"
                );
                return Err(Problem::new(format!("{resource} is held by {}", holders.join(" and "))).help(help).into());
            }
            std::thread::sleep(delay);
            self.environment.check_interrupt()?;
            delay = MAX_DELAY.min(2 * delay);
        }
    }

    /// Acquires the lease, or returns the holders of the conflicting leases.
    fn try_acquire(&self, scope: &str, conflict_filter: &Sql) -> Result<Vec<String>> {
        let (environment, holder, table) = (&self.environment, &self.holder, self.environment.lease_table());
        let _guard = self.local_lock.lock();
        let mut session = environment.warehouse.session()?;
        session.begin()?;
        if session.write(&sql!("UPDATE {table} SET HOLDER = {holder} WHERE SCOPE = {LOCK_SCOPE}"))?.updated == 0 {
            return Err(Problem::new(format!("{table} has lost its `{LOCK_SCOPE}` row"))
                .help("drop it, and it is created again")
                .into());
        }
        let holders = environment.read_holders(session.as_mut(), &sql!("{conflict_filter} AND HOLDER <> {holder}"))?;
        if holders.is_empty() {
            // The holder of an expired lease must not be able to renew it after it is reassigned.
            session.write(&sql!("DELETE FROM {table} WHERE EXPIRES <= SYSDATE()"))?;
            session.write(&sql!(
                "INSERT INTO {table} SELECT {environment.project}, {environment.name}, {scope}, {holder}, {expiry}",
                expiry = build_expiry(),
            ))?;
        }
        session.commit()?;
        Ok(holders)
    }

    /// Releases the leases that match `condition`. Errors are ignored, as an unreleased lease expires.
    fn release(&self, condition: &Sql) {
        let (table, holder) = (self.environment.lease_table(), &self.holder);
        let statement = sql!("DELETE FROM {table} WHERE HOLDER = {holder} AND {condition}");
        let _guard = self.local_lock.lock();
        _ = self.environment.warehouse.session().and_then(|mut session| session.write(&statement));
    }
}

impl Drop for Leases<'_> {
    fn drop(&mut self) {
        if self.environment.warehouse.is_shared() {
            self.release(&sql!("SCOPE <> {LOCK_SCOPE}"));
        }
    }
}

impl Drop for NodeLease<'_> {
    fn drop(&mut self) {
        if let Some(scope) = &self.scope {
            self.leases.release(&sql!("SCOPE = {scope}"));
        }
    }
}

fn build_expiry() -> Sql {
    sql!("DATEADD(second, {TTL_SECONDS}, SYSDATE())")
}

fn describe_holder(command: &str) -> String {
    let variable = |names: [&str; 2]| names.iter().find_map(|name| std::env::var(name).ok());
    let user = variable(["USER", "USERNAME"]).map(|user| format!(" of {user}")).unwrap_or_default();
    let host = variable(["HOSTNAME", "COMPUTERNAME"]).map(|host| format!(" on {host}")).unwrap_or_default();
    format!("a {command}{user}{host} (process {}, started {})", std::process::id(), jiff::Timestamp::now())
}
