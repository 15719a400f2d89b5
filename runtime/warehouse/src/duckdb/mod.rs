//! The DuckDB back end: one file that runs Snowflake's SQL by Snowflake's rules.

mod alter;
mod batch;
mod cells;
mod deep_views;
mod define;
mod dml;
mod errors;
mod inventory;
mod object_metadata;
mod quote;
mod records;
mod rules;
mod scope;
mod session;
mod source;
#[cfg(test)]
mod tests;
mod types;

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Weak};

use duckdb::{Config, Connection, InterruptHandle};
use nodetype::ddl::{Table, View};
use nodetype::{Problem, SchemaName};
use nodetype_plan::{Catalog, Existing};
use parking_lot::{Mutex, MutexGuard, RwLock, RwLockReadGuard};

use self::batch::Edits;
use self::inventory::Inventory;
pub use self::object_metadata::FileLoad;
use self::object_metadata::{Key, ObjectMetadata};
use self::quote::{DATABASE, literal};
use self::session::DuckDbSession;
use crate::{Result, Session, Warehouse};

/// DuckDB distributes work among its threads in groups of this many rows.
const ROWS_PER_GROUP: u64 = 122_880;
const IN_MEMORY_NAME: &str = ":memory:";

/// A DuckDB file, locked until this is dropped.
pub struct DuckDb {
    pool: Mutex<Pool>,
    inventory: RwLock<Inventory>,
    /// Locked during DDL that is visible to other sessions, as concurrent DDL would conflict.
    defining: Mutex<()>,
}

struct Pool {
    idle: Vec<Connection>,
    interrupts: Vec<Weak<InterruptHandle>>,
    has_workers: bool,
    root: Connection,
}

impl DuckDb {
    /// Opens the file for writing, and creates it if it is missing.
    ///
    /// The file name `:memory:` opens an empty database that is never stored.
    pub fn open(path: &Path) -> Result<Self> {
        if is_in_memory(path) {
            return Self::open_in_memory();
        }
        if let Some(directory) = path.parent() {
            std::fs::create_dir_all(directory)
                .map_err(|error| Problem::new(format!("cannot create {}: {error}", directory.display())))?;
        }
        Self::attach(path, "").map_err(|error| errors::describe_open_error(path, error))
    }

    /// Opens the file with a shared lock. A missing file opens as an empty database.
    pub fn open_read_only(path: &Path) -> Result<Self> {
        if is_in_memory(path) || !path.exists() {
            return Self::open_in_memory();
        }
        Self::attach(path, ", READ_ONLY").map_err(|error| errors::describe_open_error(path, error))
    }

    /// Opens an empty database that is never stored.
    pub fn open_in_memory() -> Result<Self> {
        let spill_directory = std::env::temp_dir().join(format!("nodetype-{}.tmp", std::process::id()));
        let config = Config::default().with("temp_directory", quote::absolute(&spill_directory)?)?;
        Self::start(&format!("ATTACH '{IN_MEMORY_NAME}' AS {DATABASE}"), config, true)
    }

    /// Returns `true` if `problem` reports that another process has locked a database file.
    pub fn is_lock_conflict(problem: &Problem) -> bool {
        problem.help.as_deref() == Some(errors::LOCK_CONFLICT_HELP)
    }

    fn attach(path: &Path, options: &str) -> Result<Self> {
        let file = quote::absolute(path)?;
        let config = Config::default().with("temp_directory", format!("{file}.tmp"))?;
        Self::start(&format!("ATTACH {} AS {DATABASE} (TYPE duckdb{options})", literal(&file)), config, !path.exists())
    }

    fn start(attach: &str, config: Config, is_new: bool) -> Result<Self> {
        let root = Connection::open_in_memory_with_flags(config.enable_autoload_extension(false)?.threads(1)?)?;
        // As the only database left, the file is every later connection's default.
        root.execute_batch(&format!("{attach}; USE {DATABASE}; DETACH memory"))?;
        source::register_csv_scan(&root)?;
        let inventory = if is_new { Inventory::empty() } else { Inventory::read(&root)? };
        // Another client's view may read a file of any size.
        let rows = |stored: &Arc<ObjectMetadata>| {
            if stored.is_view && stored.is_foreign { u64::MAX } else { stored.rows_at_start }
        };
        let max_rows = inventory.objects.values().map(rows).max().unwrap_or(0);
        deep_views::adapt_optimizer(
            &root,
            inventory.objects.values().map(|stored| stored.view_depth).max().unwrap_or(0),
        )?;
        let pool = Pool { idle: Vec::new(), interrupts: Vec::new(), has_workers: false, root };
        let database = Self { pool: Mutex::new(pool), inventory: RwLock::new(inventory), defining: Mutex::new(()) };
        database.expect_rows(max_rows).map(|()| database)
    }

    /// Starts DuckDB's worker threads if `rows` exceeds one row group. For smaller tables they only add overhead.
    fn expect_rows(&self, rows: u64) -> Result<()> {
        if rows > ROWS_PER_GROUP {
            let mut pool = self.pool.lock();
            if !std::mem::replace(&mut pool.has_workers, true) {
                pool.root.execute_batch("RESET threads")?;
            }
        }
        Ok(())
    }

    /// Drops the schema `name` unless it contains any object, and returns whether it did.
    pub fn drop_empty_schema(&self, name: &nodetype::Name) -> Result<bool> {
        let _guard = self.lock_ddl();
        // Without `CASCADE`, DuckDB rejects the statement if anything depends on the schema.
        let is_dropped =
            self.connect()?.scope()?.connection.execute_batch(&format!("DROP SCHEMA {}", quote::schema(name))).is_ok();
        if is_dropped {
            self.publish(Edits { schemas: [(name.to_folded(), false)].into(), objects: HashMap::new() });
        }
        Ok(is_dropped)
    }

    fn has_large_table(&self) -> bool {
        self.pool.lock().has_workers
    }

    fn connect(&self) -> Result<DuckDbSession<'_>> {
        let mut pool = self.pool.lock();
        if let Some(connection) = pool.idle.pop() {
            return Ok(DuckDbSession::new(self, connection));
        }
        let connection = pool.root.try_clone()?;
        pool.interrupts.retain(|handle| handle.strong_count() > 0);
        pool.interrupts.push(Arc::downgrade(&connection.interrupt_handle()));
        drop(pool);
        connection.execute_batch(nodetype_sql::SESSION_SETTINGS)?;
        Ok(DuckDbSession::new(self, connection))
    }

    fn keep_idle(&self, connection: Connection) {
        self.pool.lock().idle.push(connection);
    }

    fn lock_ddl(&self) -> MutexGuard<'_, ()> {
        self.defining.lock()
    }

    fn inventory(&self) -> RwLockReadGuard<'_, Inventory> {
        self.inventory.read()
    }

    fn publish(&self, edits: Edits) {
        self.inventory.write().apply(edits);
    }
}

/// Only the file name is compared, as the project's directory is prepended to an environment's path.
fn is_in_memory(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(IN_MEMORY_NAME.as_bytes()))
}

impl Warehouse for DuckDb {
    fn session(&self) -> Result<Box<dyn Session + '_>> {
        Ok(Box::new(self.connect()?))
    }

    fn catalog(&self, schemas: &[SchemaName]) -> Result<Catalog> {
        let has_views = self.inventory().objects.values().any(|stored| stored.is_view);
        let texts =
            if has_views { inventory::read_view_texts(self.connect()?.scope()?.connection)? } else { HashMap::new() };
        let is_requested = |key: &Key| schemas.iter().any(|schema| schema.name.matches(&key.schema));
        let has_sequences = self
            .inventory()
            .objects
            .iter()
            .any(|(key, stored)| stored.sequences().next().is_some() && is_requested(key));
        let sequences =
            if has_sequences { records::read_sequences(self.connect()?.scope()?.connection)? } else { HashMap::new() };
        let inventory = self.inventory();
        let mut asked = HashMap::<_, Vec<_>>::new();
        for schema in schemas.iter().filter(|schema| inventory.schemas.contains(&schema.name.to_folded())) {
            asked.entry(schema.name.to_folded()).or_default().push(schema);
        }
        let (mut objects, mut row_origins, mut next_keys) = (HashMap::new(), HashMap::new(), HashMap::new());
        for (key, stored) in &inventory.objects {
            for schema in asked.get(&key.schema).into_iter().flatten() {
                let table = Table { name: schema.qualify_object(stored.name().name.clone()), ..stored.table() };
                let name = table.name.clone();
                let existing = match texts.get(key).cloned() {
                    Some(query) => {
                        Existing::View(View { name: table.name, columns: table.columns, query, comment: table.comment })
                    }
                    None => Existing::Table(table),
                };
                let sequence = stored.sequences().next().and_then(|number| sequences.get(&number));
                let used_sequence = sequence.filter(|sequence| sequence.is_used || stored.rows_at_start > 0);
                next_keys.extend(used_sequence.map(|sequence| (name.clone(), sequence.next_value)));
                objects.insert(name, existing);
                row_origins.extend(
                    (!stored.is_view).then(|| (schema.qualify_object(key.name.clone()), stored.get_row_origin())),
                );
            }
        }
        Ok(Catalog { schemas: asked.into_values().flatten().cloned().collect(), objects, row_origins, next_keys })
    }

    fn is_shared(&self) -> bool {
        false
    }

    fn cancel(&self) {
        self.pool.lock().interrupts.iter().filter_map(Weak::upgrade).for_each(|handle| handle.interrupt());
    }
}
