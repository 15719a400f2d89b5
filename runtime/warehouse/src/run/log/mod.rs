//! The run log, in the state schema. It is append-only: the last entry about a run or node takes precedence.

mod record;
mod wire;

use std::sync::atomic::{AtomicI64, Ordering};

use jiff::Timestamp;
use jiff::civil::DateTime;
use nodetype::ddl::{ColumnDef, Ddl, IfExists, Table};
use nodetype::{DataType, Graph, Name, Node, NodeKey, ObjectName, SchemaName, Sql, sql};
use nodetype_plan::KeyLog;

pub use self::record::{NodeRunRecord, RunRecord, RunRequest, RunSelection, RunSources};
use self::wire::{Entry, FORMAT, TIMESTAMP_PREFIX};
use super::{NodeReport, Status};
use crate::insert::insert_rows;
use crate::{Result, Session, Warehouse};

/// Keeps one entry well under Snowflake's limit on the size of a statement.
const KEYS_PER_ENTRY: usize = 500;

/// The log of one run.
#[derive(Debug)]
pub struct RunLog {
    state_schema: SchemaName,
    table: ObjectName,
    project: String,
    environment: String,
    id: String,
    /// Orders the entries. Starts at the current time in microseconds, so a resumed run sorts after its last attempt.
    position: AtomicI64,
}

impl RunLog {
    /// Creates the log of a run that has not started yet.
    pub fn new(state_schema: &SchemaName, project: &str, environment: &str) -> Self {
        let now = Timestamp::now();
        Self {
            state_schema: state_schema.clone(),
            table: state_schema.qualify_object(Name::exact("RUN_LOG")),
            project: project.to_owned(),
            environment: environment.to_owned(),
            id: format!("{}-{:06}", now.strftime("%Y%m%d-%H%M%S"), now.subsec_microsecond()),
            position: AtomicI64::new(now.as_microsecond()),
        }
    }

    /// Returns a log that appends to the entries of `run`.
    #[must_use]
    pub fn with_resumed_run(self, run: &RunRecord) -> Self {
        Self { id: run.id.clone(), ..self }
    }

    /// Returns the run's id.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Records that the run starts, and with which arguments and nodes.
    pub fn record_start(&self, warehouse: &dyn Warehouse, request: &RunRequest, nodes: &[NodeKey]) -> Result<()> {
        let column = |name, data_type| ColumnDef::new(Name::exact(name), data_type);
        let texts = ["PROJECT", "ENVIRONMENT", "RUN_ID", "ENTRY"].map(|name| column(name, DataType::TEXT));
        let numbers = ["FORMAT", "ENTRY_NO"].map(|name| column(name, DataType::Number { precision: 18, scale: 0 }));
        let table = Table { name: self.table.clone(), columns: [&texts[..], &numbers].concat(), ..Table::default() };
        let selected = nodes.chunks(KEYS_PER_ENTRY).map(|keys| Entry::Selected(keys.iter().map(Into::into).collect()));
        let entries: Vec<_> = std::iter::once(Entry::Started { at: Timestamp::now(), arguments: request.into() })
            .chain(selected)
            .collect();
        // The entries are written atomically, so that a resumed run never reads a partial selection.
        let append_whole = || {
            let mut session = warehouse.session()?;
            session.begin()?;
            self.append(session.as_mut(), &entries)?;
            session.commit()
        };
        append_whole().or_else(|_| {
            let mut session = warehouse.session()?;
            self.table.schema.iter().try_for_each(|schema| session.define(&Ddl::CreateSchema(schema.clone())))?;
            session.define(&Ddl::CreateTable { table, if_exists: IfExists::Keep })?;
            drop(session);
            append_whole()
        })
    }

    /// Logs the highest surrogate key of a node whose load has inserted rows.
    pub(super) fn record_keys(&self, session: &mut dyn Session, node: &Node) -> Result<()> {
        let statement = KeyLog::new(&self.state_schema, &self.project, &self.environment).record_keys([node]);
        statement.map_or(Ok(()), |statement| session.write_uncounted(&statement))
    }

    pub(super) fn record_load(
        &self,
        session: &mut dyn Session,
        node: &Node,
        status: Status,
        report: &NodeReport,
    ) -> Result<()> {
        self.append(session, &[to_entry(node, status, report)])
    }

    /// Records how each node and the whole run ended.
    pub fn record_finish(&self, warehouse: &dyn Warehouse, graph: &Graph, reports: &[NodeReport]) -> Result<()> {
        let entry = |report: &NodeReport| {
            let status =
                if report.status == Status::Ok && !report.is_success() { Status::Failed } else { report.status };
            Some(to_entry(graph.nodes().get(report.node).filter(|node| !node.is_source())?, status, report))
        };
        let finished = Entry::Finished { succeeded: reports.iter().all(NodeReport::is_success) };
        let entries: Vec<Entry> = reports.iter().filter_map(entry).chain([finished]).collect();
        self.append(warehouse.session()?.as_mut(), &entries)
    }

    /// Returns the environment's latest `max_count` runs, newest first; with `id`, only that run.
    pub fn read_runs(&self, warehouse: &dyn Warehouse, id: Option<&str>, max_count: usize) -> Result<Vec<RunRecord>> {
        let latest =
            sql!("RUN_ID = COALESCE({id}, RUN_ID) QUALIFY DENSE_RANK() OVER (ORDER BY RUN_ID DESC) <= {max_count}");
        if self.exists(warehouse)? { self.query_runs(warehouse, &latest) } else { Ok(Vec::new()) }
    }

    /// Returns the other runs that wrote to the log after the last attempt of `run` started.
    pub fn read_later_runs(&self, warehouse: &dyn Warehouse, run: &RunRecord) -> Result<Vec<RunRecord>> {
        let position = run.started.as_microsecond().unsigned_abs();
        let later = self.select_runs_after(&sql!("{position}"));
        self.query_runs(warehouse, &sql!("RUN_ID <> {run.id} AND RUN_ID IN ({later})"))
    }

    /// Returns the first run whose timestamp is later than `timestamp`, and all runs since. The log must exist.
    pub(super) fn read_runs_from_later_timestamp(
        &self,
        warehouse: &dyn Warehouse,
        timestamp: DateTime,
    ) -> Result<Vec<RunRecord>> {
        let (table, is_own, timestamp) = (&self.table, self.match_environment(), timestamp.to_string());
        let first = sql!(
            "(SELECT MIN(ENTRY_NO) FROM {table} \
             WHERE {is_own} AND SPLIT_PART(SPLIT_PART(ENTRY, {TIMESTAMP_PREFIX}, 2), '\"', 1) > {timestamp})"
        );
        self.query_runs(warehouse, &sql!("RUN_ID IN ({later})", later = self.select_runs_after(&first)))
    }

    fn select_runs_after(&self, position: &Sql) -> Sql {
        let (table, is_own) = (&self.table, self.match_environment());
        sql!("SELECT RUN_ID FROM {table} WHERE {is_own} AND ENTRY_NO >= {position}")
    }

    /// Returns the runs that match `condition`, newest first.
    fn query_runs(&self, warehouse: &dyn Warehouse, condition: &Sql) -> Result<Vec<RunRecord>> {
        let (table, is_own) = (&self.table, self.match_environment());
        let query = sql!(
            "SELECT RUN_ID, FORMAT, ENTRY FROM {table} WHERE {is_own} AND {condition} ORDER BY RUN_ID DESC, ENTRY_NO"
        );
        let rows = warehouse.session()?.query(&query, usize::MAX)?.rows;
        rows.chunk_by(|one, next| one.first() == next.first()).map(RunRecord::from_rows).collect()
    }

    fn match_environment(&self) -> Sql {
        let Self { project, environment, .. } = self;
        sql!("PROJECT = {project} AND ENVIRONMENT = {environment}")
    }

    /// Removes every run of the environment.
    pub fn delete_runs(&self, warehouse: &dyn Warehouse) -> Result<()> {
        let (table, is_own) = (&self.table, self.match_environment());
        if self.exists(warehouse)? {
            warehouse.session()?.write(&sql!("DELETE FROM {table} WHERE {is_own}"))?;
        }
        Ok(())
    }

    fn exists(&self, warehouse: &dyn Warehouse) -> Result<bool> {
        Ok(warehouse.catalog(self.table.schema.as_slice())?.objects.contains_key(&self.table))
    }

    pub(super) fn tag(&self, node: &Node) -> String {
        let Self { project, environment, id, .. } = self;
        let node = node.key.to_string();
        serde_json::json!({ "tool": "nodetype", "project": project, "environment": environment, "run": id, "node": node })
            .to_string()
    }

    fn append(&self, session: &mut dyn Session, entries: &[Entry]) -> Result<()> {
        let Self { table, project, environment, id, position, .. } = self;
        let row = |entry: &Entry| {
            let (entry, position) = (serde_json::to_string(entry).ok(), position.fetch_add(1, Ordering::Relaxed));
            sql!("({project}, {environment}, {id}, {entry}, {FORMAT}, {position})")
        };
        insert_rows(session, table, entries.iter().map(row))
    }
}

fn to_entry(node: &Node, status: Status, report: &NodeReport) -> Entry {
    Entry::Node(
        NodeRunRecord { key: node.key.clone(), status, rows: report.rows, query_ids: report.query_ids.clone() }.into(),
    )
}
