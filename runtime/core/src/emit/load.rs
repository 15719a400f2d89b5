//! The builder with which a node type defines its load.

use std::cell::RefCell;
use std::ops::{Deref, Range};

use super::{Check, Context, OnFailure, Refresh, Stage, Step};
use crate::data_type::DataType;
use crate::ddl::{ColumnDef, Lifetime, Table};
use crate::diagnostic::Problem;
use crate::name::ObjectName;
use crate::sql::Sql;

/// The stages of one node's load. They all run in one transaction, between the node's hooks.
///
/// ```
/// use nodetype::{ColumnRef, Load, NodeType, Problem, sql};
///
/// /// Appends rows, unless one lacks its key.
/// #[derive(NodeType)]
/// #[node(name = "strict-append")]
/// #[stage("Insert", emit = Self::insert)]
/// struct StrictAppend {
///     /// The column that must have a value.
///     #[option(required)]
///     key: ColumnRef,
/// }
///
/// impl StrictAppend {
///     fn insert(&self, load: &mut Load<'_>) {
///         let (this, key, targets) = (load.this(), &self.key, load.targets());
///         load.write(sql!("INSERT INTO {this} ({targets}) SELECT * FROM ({rows})", rows = load.source()));
///         // A guard that fails undoes the insert.
///         load.add_guard(sql!("SELECT * FROM {this} WHERE {key} IS NULL"), Problem::new("a row has no key"));
///     }
/// }
/// # nodetype::Registry::default().with::<StrictAppend>().validate().unwrap();
/// ```
#[derive(Debug)]
pub struct Load<'a> {
    context: Context<'a>,
    /// How much stored data this run recomputes. The runtime handles [`Refresh::Full`].
    pub refresh: Refresh,
    /// The tables that the load creates: scratch tables, and permanent ones where they are missing.
    pub(super) tables: Vec<Table>,
    /// The sources' rows are in a scratch table, which the stages read in place of the sources.
    pub(super) has_snapshot: bool,
    /// The source queries that the node's type has requested.
    source_queries: RefCell<Vec<Sql>>,
    stages: Vec<Stage>,
    pub(super) truncates_itself: bool,
    /// Set for a run, which unlike a rendered script can choose statements during execution.
    pub(super) is_run: bool,
    pub(super) first_load: Option<(FirstLoad, Range<usize>)>,
}

/// A fast path for loading an empty table.
#[derive(Clone, Debug, PartialEq)]
pub struct FirstLoad {
    /// A query that returns a row unless the fast path applies.
    pub stored: Sql,
    /// A statement that either has the full effect of the usual stages, or inserts no row so that they run.
    pub insert: Sql,
}

impl<'a> Load<'a> {
    pub(super) fn new(context: Context<'a>, refresh: Refresh) -> Self {
        Self {
            context,
            refresh,
            tables: Vec::new(),
            has_snapshot: false,
            source_queries: RefCell::default(),
            stages: vec![Stage::new("Load", [])],
            truncates_itself: false,
            is_run: false,
            first_load: None,
        }
    }

    /// Adds the stages of the node's type, after a snapshot of the sources where they could see different rows.
    pub(super) fn add_type_stages(&mut self) {
        let node = self.context.node;
        if node.settings.incremental.is_none() {
            node.options.load(self);
            let is_typed = || node.selected_columns().all(|column| column.data_type != DataType::Unknown);
            if !(self.rereads_source() && is_typed()) {
                return;
            }
            *self = Self { is_run: self.is_run, ..Self::new(self.context, self.refresh) };
        }
        self.take_snapshot();
        node.options.load(self);
    }

    /// Returns whether more than one statement evaluates the same source query.
    fn rereads_source(&self) -> bool {
        let statements = || {
            self.stages.iter().flat_map(|stage| &stage.steps).filter_map(|step| match step {
                Step::Write(sql) | Step::Prepare(sql) | Step::User(sql) | Step::Check(Check { query: sql, .. }) => {
                    Some(sql.as_str())
                }
                Step::Ddl(_) => None,
            })
        };
        let is_reread = |query: &Sql| statements().filter(|sql| sql.contains(query.as_str())).nth(1).is_some();
        statements().nth(1).is_some() && self.source_queries.borrow().iter().any(is_reread)
    }

    /// Like [`Context::source`]. Every statement of the load gets the same rows from it.
    pub fn source(&self) -> Sql {
        if self.has_snapshot { self.select_snapshot(None) } else { self.record_query(self.context.source()) }
    }

    /// Like [`source`](Self::source), for the source at `index`.
    pub fn select_one_source(&self, index: usize) -> Sql {
        if self.has_snapshot {
            self.select_snapshot(Some(index))
        } else {
            self.record_query(self.context.select_one_source(index))
        }
    }

    fn record_query(&self, query: Sql) -> Sql {
        self.source_queries.borrow_mut().push(query.clone());
        query
    }

    /// Starts the stage `name`, which contains the statements that follow. An empty stage is omitted.
    pub fn stage(&mut self, name: impl Into<String>) -> &mut Self {
        self.stages.push(Stage::new(name, []));
        self
    }

    /// Adds a statement that changes the node's table.
    pub fn write(&mut self, statement: Sql) {
        self.add(Step::Write(statement));
    }

    /// Adds a statement that changes a scratch or side table.
    pub fn prepare(&mut self, statement: Sql) {
        self.add(Step::Prepare(statement));
    }

    /// Fails the load if the query returns a row. The error shows some of the rows.
    pub fn add_guard(&mut self, violation_query: Sql, problem: Problem) {
        self.add(Step::Check(Check { query: violation_query, problem, on_failure: OnFailure::Halt }));
    }

    /// Warns if the query returns a row.
    pub fn add_warning(&mut self, violation_query: Sql, problem: Problem) {
        self.add(Step::Check(Check { query: violation_query, problem, on_failure: OnFailure::Warn }));
    }

    /// Declares an empty table that lasts for this load, and returns its name.
    pub fn create_scratch_table(&mut self, purpose: &str, columns: impl IntoIterator<Item = ColumnDef>) -> ObjectName {
        let name = self.this().with_suffix(purpose);
        let columns = columns.into_iter().collect();
        self.tables.push(Table { name: name.clone(), lifetime: Lifetime::Temporary, columns, ..Table::default() });
        name
    }

    /// Adds the stages of `usual`, which a run skips where the first load has done their work.
    pub fn unless_first(&mut self, first: impl FnOnce(&Self) -> Option<FirstLoad>, usual: impl FnOnce(&mut Self)) {
        let first = self.is_run.then(|| first(self)).flatten();
        let start = self.end_stage();
        usual(self);
        let usual_stages = start..self.end_stage();
        self.first_load = first.map(|first| (first, usual_stages));
    }

    /// Ends the current stage, and returns the number of stages so far.
    fn end_stage(&mut self) -> usize {
        self.stages.retain(|stage| !stage.steps.is_empty());
        self.stage("Load").stages.len() - 1
    }

    /// Declares that the load's own statements truncate the table when `settings.truncate` is set.
    pub fn truncates_itself(&mut self) {
        self.truncates_itself = true;
    }

    /// Adds any step. With one that is neither a query nor DML, the load is no longer one transaction.
    pub fn add(&mut self, step: Step) {
        if let Some(stage) = self.stages.last_mut() {
            stage.steps.push(step);
        }
    }

    pub(super) fn finish(mut self) -> (Vec<Table>, Vec<Stage>) {
        self.stages.retain(|stage| !stage.steps.is_empty());
        (self.tables, self.stages)
    }
}

impl<'a> Deref for Load<'a> {
    type Target = Context<'a>;

    fn deref(&self) -> &Context<'a> {
        &self.context
    }
}
