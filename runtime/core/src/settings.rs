//! The runtime settings that a node's type configures.

use std::collections::BTreeSet;

use crate::ddl::{ColumnDef, PrimaryKey};
use crate::deploy::{DeployStep, NativeObject};
use crate::emit::HookSchedule;
use crate::family::Extensions;
use crate::history::{Backfill, ReservedRowOption, Validity};
use crate::name::{Name, NodeKey};
use crate::options::{CreateAs, Incremental, MultiSource, OrderBy, RoleGrant};
use crate::revision::Revision;
use crate::sql::Sql;

/// What the runtime does for every node type. Options set these in their `configure` function.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// The kind of object.
    pub create_as: CreateAs,
    /// The object is external: a deploy never changes it.
    pub external: bool,
    /// A run writes nothing, and only tests.
    pub passive: bool,
    /// The user's script, in place of the generated `CREATE VIEW`.
    pub override_sql: Option<Sql>,
    /// The table's primary key.
    pub primary_key: Option<PrimaryKey>,
    /// The table's clustering key.
    pub cluster_by: Vec<Sql>,
    /// The columns for which the load keeps one current row per value. A deploy rejects adopting rows that violate
    /// this.
    pub unique_key: Vec<Name>,
    /// With `unique_key`, the condition that selects current rows; `None` if all are current.
    pub current_rows: Option<Sql>,
    /// The condition that selects loaded rows and not reserved ones, such as a zero row; `None` if none is reserved.
    /// It names columns in double quotes, so that nodes which copy them inherit it.
    pub real_rows: Option<Sql>,
    /// The option that selects the reserved row. When it changes, a deploy checks `unique_key` again.
    pub reserved_row_option: Option<ReservedRowOption>,
    /// The columns by which an as-of join finds a version.
    pub validity: Option<Validity>,
    /// How a deploy computes the columns that it adds. For each column, the first entry that applies is used.
    pub backfills: Vec<Backfill>,
    /// The columns by which a load without a key matches stored rows. Adding or redefining one is a destructive change,
    /// and their values must not vary between runs.
    pub matched_by: Vec<Name>,
    /// The columns that identify a stored row besides `unique_key`, `matched_by` and those with a recipe.
    pub identified_by: Vec<Name>,
    /// A stored row that matches no source row is replaced without data loss, so the key may gain columns.
    pub replaces_unmatched: bool,
    /// The load adds a version where a row changes. A deploy warns when a table with rows stops doing so.
    pub versioned: bool,
    /// The load fails if an earlier run loaded the node with a later run timestamp.
    pub requires_run_order: bool,
    /// On Snowflake, the object that replaces the table.
    pub native: Option<NativeObject>,
    /// Further statements of a deploy.
    pub deploy_steps: Vec<DeployStep>,
    /// Auxiliary tables that the load maintains.
    pub side_tables: Vec<SideTable>,
    /// The revisions of its type that change the node: see [`Node::apply_revision`](crate::Node::apply_revision).
    pub revisions: Vec<Revision>,
    /// The view's query uses [`Context::now`](crate::Context::now), so loads read it as of their run timestamp.
    /// Checking also sets it for a view that reads the clock in its SQL, in a system column or through another view.
    pub reads_clock: bool,
    /// Set by checking: a run's loads read the view's query in place of the deployed view.
    pub is_inlined: bool,
    /// Set by checking, after `configure`: the source query is part of a load, and of no deployed definition.
    pub loads_source: bool,
    /// Set by checking: the result of the source query depends on the number or order of a parent's columns.
    pub depends_on_column_order: bool,
    /// Set by checking: for each source that merges rows with a `UNION`, or reads a node that
    /// [forwards merged rows](crate::Node::forwards_merged_rows), the indexes into `parents` of those that supply them.
    pub union_parents: Vec<Vec<usize>>,
    /// Listed columns whose expressions `configure` sets, and that are not resolved upstream. Set it in `prepare`.
    pub computed_columns: Vec<Name>,
    /// Listed columns that `configure` omits from the object, but that options may still name.
    pub left_out_columns: Vec<Name>,
    /// The nodes that the type's own SQL reads. A template type's become parents, unless that would close a cycle.
    pub reads: Vec<NodeKey>,
    /// Data that the type passes to the types of downstream nodes.
    pub extensions: Extensions,
    /// How sources are combined.
    pub multi_source: MultiSource,
    /// Each source is selected with `DISTINCT`.
    pub distinct: bool,
    /// Each source is grouped by all that is not an aggregate.
    pub group_by_all: bool,
    /// The order in which rows are inserted.
    pub order_by: Vec<OrderBy>,
    /// Every run starts from an empty table.
    pub truncate: bool,
    /// Only the new part of the source is read.
    pub incremental: Option<Incremental>,
    /// The load treats rows that are missing from its source as deleted, so it must read the whole source.
    pub deletes_by_absence: bool,
    /// The Snowflake warehouse that runs its load, if not the connection's.
    pub warehouse: Option<Name>,
    /// The privileges on its object that Snowflake's roles get.
    pub grants: BTreeSet<RoleGrant>,
    /// Statements before the load.
    pub pre_sql: Vec<Sql>,
    /// Statements after the load.
    pub post_sql: Vec<Sql>,
    /// Set by checking: which statements of `pre_sql` run inside the load's transaction.
    pub pre_sql_schedule: HookSchedule,
    /// Set by checking: which statements of `post_sql` run inside the load's transaction.
    pub post_sql_schedule: HookSchedule,
    /// The node's tests are skipped.
    pub skip_tests: bool,
}

/// A table in the state schema that is created, renamed and dropped with its node.
#[derive(Clone, Debug, PartialEq)]
pub struct SideTable {
    /// The suffix of the table's name, unique among the node's side tables.
    pub purpose: &'static str,
    /// The table's columns. One named like a column of the node follows that column's renames.
    pub columns: Vec<ColumnDef>,
}
