//! Opens warehouse connections for every command.

use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use nodetype::Name;
use nodetype_project::{ProjectConfig, WarehouseConfig};
use nodetype_warehouse::{DuckDb, Error, Snowflake, Warehouse};

use crate::app::{App, Project};
use crate::failure::{CommandResult, Failure};
use crate::interrupt::{INTERRUPTED, install_handler};

const LOCK_POLL_INTERVAL: Duration = Duration::from_millis(100);

/// Wraps each warehouse that a command opens.
pub type Proxy<'a> = &'a (dyn Fn(Arc<dyn Warehouse>) -> Arc<dyn Warehouse> + Sync);

pub struct Connection {
    warehouse: Arc<dyn Warehouse>,
    duckdb: Option<Arc<DuckDb>>,
    access: Access,
    /// The database of each schema that names none.
    database: Option<Name>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// A missing DuckDB file is not created, and other readers are not locked out.
    Read,
    Write,
}

impl Connection {
    /// Connects to the environment's warehouse. Call it before reading the nodes, because it qualifies their names.
    pub fn open(app: &App<'_>, project_config: &mut ProjectConfig, access: Access) -> CommandResult<Self> {
        Self::to(app, &project_config.target, access).inspect(|connection| connection.qualify(project_config))
    }

    /// Connects, and reads the project for that connection.
    pub fn with_project(app: &App<'_>, access: Access) -> CommandResult<(Self, Project)> {
        let mut project_config = app.read_project_config(&app.overrides())?;
        let target = project_config.target.clone();
        // Without a prefix, a DuckDB file qualifies no name. Opening a large one is as slow as reading the project, so
        // both run in parallel.
        let (connection, project) =
            match matches!(target, WarehouseConfig::Snowflake(_)) || !project_config.prefixed_schemas().is_empty() {
                true => (Ok(Self::open(app, &mut project_config, access)?), app.check(project_config)),
                false => rayon::join(|| Self::to(app, &target, access), || app.check(project_config)),
            };
        let connection = connection?;
        let project = app.retain_deployed_revisions(project, &connection)?;
        app.print_revision_warnings(&project);
        Ok((connection, project))
    }

    fn to(app: &App<'_>, target: &WarehouseConfig, access: Access) -> CommandResult<Self> {
        let (warehouse, duckdb, database): (Arc<dyn Warehouse>, _, _) = match target {
            WarehouseConfig::DuckDb(file) => {
                let open = if access == Access::Read { DuckDb::open_read_only } else { DuckDb::open };
                let duckdb = Arc::new(retry_while_locked(app, || Ok(open(file)?))?);
                (duckdb.clone(), Some(duckdb), None)
            }
            WarehouseConfig::Snowflake(name) => {
                let account = Arc::new(Snowflake::connect(name)?);
                (account.clone(), None, account.database())
            }
        };
        Ok(Self { warehouse: (app.proxy)(warehouse), duckdb, access, database })
    }

    /// Sets the default database of `project_config` to the connection's, and maps each source that `--sources` has
    /// loaded into a prefixed schema to that schema.
    pub fn qualify(&self, project_config: &mut ProjectConfig) {
        if let Some(database) = &self.database {
            project_config.set_default_database(database.clone());
        }
        if let Some(duckdb) = &self.duckdb {
            for schema in project_config.prefixed_schemas() {
                let loads = duckdb.list_file_loads(&project_config.name, &schema).into_iter();
                project_config
                    .isolate_sources(loads.filter(|(_, load)| load.declared_file.is_none()).map(|(table, _)| table));
            }
        }
    }

    /// Returns the embedded database, if the command may write to it.
    pub fn writable_duckdb(&self) -> Option<&DuckDb> {
        self.duckdb().filter(|_| self.access == Access::Write)
    }

    /// Returns the embedded database, which alone can read local files.
    pub fn duckdb(&self) -> Option<&DuckDb> {
        self.duckdb.as_deref()
    }
}

/// Calls `operation`. With `--wait`, repeats it until no other process locks its DuckDB file, or until Ctrl-C.
pub fn retry_while_locked<T>(app: &App<'_>, operation: impl Fn() -> CommandResult<T>) -> CommandResult<T> {
    let mut reported_message = None;
    loop {
        match operation() {
            Err(Failure::Problem(problem)) if app.waits_for_lock && DuckDb::is_lock_conflict(&problem) => {
                if reported_message.as_ref() != Some(&problem.message) {
                    install_handler(app);
                    app.console.status("Waiting", reported_message.insert(problem.message));
                }
            }
            result => return result,
        }
        std::thread::sleep(LOCK_POLL_INTERVAL);
        if INTERRUPTED.load(Ordering::Relaxed) {
            return Err(Error::Cancelled.into());
        }
    }
}

impl Deref for Connection {
    type Target = dyn Warehouse;

    fn deref(&self) -> &Self::Target {
        self.warehouse.as_ref()
    }
}
