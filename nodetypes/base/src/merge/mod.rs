//! The keyed load: find the changed rows in one statement, check them, and write only those.
//!
//! That statement is a chain of steps, each in a file of its own:
//!
//! 1. `batch`: the source's rows, with identical ones collapsed and conflicting ones marked.
//! 2. `events`: the new or changed rows, joined to the stored row of their key.
//! 3. `versions`: a row for each version that the events start or change.
//! 4. `delta`: the changes to apply, including keys absent from the source. Stored in a scratch table.
//!
//! `guards` and `write` then read only the delta. Throughout, `S` is an incoming row and `T` a stored one. An empty
//! table usually skips these steps: see `first_load`.

mod batch;
pub(crate) mod compare;
mod delta;
mod events;
mod first_load;
mod guards;
mod tombstone;
mod versions;
mod write;

use std::collections::HashSet;

use nodetype::sql::{all, list};
use nodetype::{Column, Columns, DataType, Load, Node, Sql, sql};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::date_time_literal::DateTimeLiteral;
use crate::key::{find_columns, is_real};
use crate::role;

/// The effect of a delete on a key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Deletes {
    /// Nothing.
    #[default]
    NoDelete,
    /// The key's current row is closed, and its history is retained.
    SoftDelete,
    /// All rows of the key are removed.
    HardDelete,
}

impl Deletes {
    /// Returns `true` for a soft or hard delete.
    pub fn deletes_rows(self) -> bool {
        self != Self::NoDelete
    }
}

/// The statements that write the changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum UpdateStrategy {
    /// A `MERGE`.
    #[default]
    Merge,
    /// An `UPDATE` or `DELETE` for each kind of change, then an `INSERT`.
    InsertUpdate,
}

/// When a version starts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum VersionDates {
    /// At the timestamp of the run that loads the version.
    #[default]
    LoadTime,
    /// At its row's own `last_modified`.
    LastModified,
}

/// Which changes start a new version. All others overwrite the current one.
#[derive(Clone, Debug)]
pub enum Versioning<'a> {
    /// No change starts a version (type 1).
    None,
    /// Every newer row.
    EveryRow,
    /// A change to one of these columns.
    OnChangeOf(Vec<&'a Column>),
}

/// How a source row is marked as a delete.
#[derive(Clone, Debug)]
pub struct DeleteMarker<'a> {
    /// The marker column. A soft delete stores its value.
    pub column: &'a Column,
    /// The condition on the row `S`. NULL counts as false.
    pub is_delete: Sql,
    /// What the delete does.
    pub effect: Deletes,
}

/// A load that keeps at most one current row for each key.
#[derive(Clone, Debug)]
pub struct Merge<'a> {
    /// The node.
    pub node: &'a Node,
    /// The columns that identify a row.
    pub key: Vec<&'a Column>,
    /// The columns that are compared and overwritten.
    pub payload: Vec<&'a Column>,
    /// The columns that order a key's rows. If empty, a batch may contain only one row for each key.
    pub order: Vec<&'a Column>,
    /// Which changes start a version.
    pub versioning: Versioning<'a>,
    /// When a version starts.
    pub version_dates: VersionDates,
    /// Overrides the start date of each key's first version.
    pub first_valid_from: Option<DateTimeLiteral>,
    /// The effect on a key that is absent from the source. Mutually exclusive with `marker`.
    pub absent: Deletes,
    /// An empty source may delete every key.
    pub allow_empty_source: bool,
    /// How a source row deletes its key.
    pub marker: Option<DeleteMarker<'a>>,
    /// A delete whose `order` values equal the stored row's is applied too.
    pub deletes_on_tie: bool,
    /// A changed row whose `order` values equal the stored row's is always applied.
    pub overwrites_on_tie: bool,
    /// A changed row whose `order` values equal the stored row's is applied within this many days of the table's
    /// latest.
    pub lookback_days: Option<u16>,
    /// The current flag of a soft-deleted row.
    pub deleted_flag: &'static str,
    /// The surrogate key of the zero row, which the load ignores.
    pub zero_key: Option<i64>,
    /// The statements that write.
    pub strategy: UpdateStrategy,
}

impl<'a> Merge<'a> {
    /// Creates a merge that inserts new keys and overwrites changed ones.
    pub fn new(node: &'a Node, key: &Columns) -> Self {
        let merge = Self {
            node,
            key: find_columns(node, key),
            payload: node.data_columns().collect(),
            order: Vec::new(),
            versioning: Versioning::None,
            version_dates: VersionDates::LoadTime,
            first_valid_from: None,
            absent: Deletes::NoDelete,
            allow_empty_source: false,
            marker: None,
            deletes_on_tie: false,
            overwrites_on_tie: false,
            lookback_days: None,
            deleted_flag: "N",
            zero_key: None,
            strategy: UpdateStrategy::Merge,
        };
        merge.excluding(key)
    }

    /// Excludes `columns` from comparison and overwriting.
    #[must_use]
    pub fn excluding(mut self, columns: &Columns) -> Self {
        let excluded: HashSet<_> = columns.iter().map(AsRef::as_ref).collect();
        self.payload.retain(|column| !excluded.contains(&column.name));
        self
    }

    /// Adds the load's stages.
    pub fn emit(&self, load: &mut Load<'_>) {
        load.unless_first(
            |load| self.build_first_load(load),
            |load| {
                let delta = self.find_changes(load);
                self.add_guards(load, &delta);
                self.write_delta(load, &delta);
            },
        );
    }

    fn is_ordered(&self) -> bool {
        !self.order.is_empty()
    }

    fn is_versioned(&self) -> bool {
        !matches!(self.versioning, Versioning::None)
    }

    /// Returns the effect of a delete, whether signaled by `marker` or by absence.
    fn get_delete_effect(&self) -> Deletes {
        self.marker.as_ref().map_or(self.absent, |marker| marker.effect)
    }

    /// Returns `true` if a key's single row may combine an event's data with the audit columns of a later soft delete.
    fn folds_deletes(&self) -> bool {
        self.stores_tombstones() && !self.is_versioned()
    }

    /// Returns `true` if a soft delete of an unknown key inserts a closed row, so that an older insert cannot open the
    /// key later.
    fn stores_tombstones(&self) -> bool {
        self.is_ordered() && self.marker.is_some() && self.get_delete_effect() == Deletes::SoftDelete
    }

    /// Returns `true` if the load sets end dates, and so must keep each one at or after its start date.
    fn ends_versions(&self) -> bool {
        self.has_timeline() && (self.is_versioned() || self.get_delete_effect() == Deletes::SoftDelete)
    }

    /// Returns the value and type that identify the closed row `alias` within its key, or `None` if the load needs
    /// none.
    ///
    /// After a key is narrowed, its closed rows can be equal in version and dates. Without a surrogate key, they still
    /// differ in the former key's columns.
    fn build_closed_row_id(&self, alias: &Sql) -> Option<(Sql, DataType)> {
        let updates_closed_rows = self.has_timeline() && (!self.is_versioned() || self.marker.is_some());
        match self.find_system_column(role::SURROGATE_KEY) {
            _ if !updates_closed_rows => None,
            Some(column) => Some((sql!("{alias}.{column}"), column.data_type.clone())),
            None if self.get_delete_effect() == Deletes::SoftDelete => {
                let scalars = self.node.data_columns().filter(|column| !column.data_type.is_spatial());
                let values = list(scalars.map(|column| sql!("{alias}.{column}")));
                Some((sql!("MD5(TO_JSON(ARRAY_CONSTRUCT({values})))"), DataType::TEXT))
            }
            None => None,
        }
    }

    fn find_system_column(&self, role: &str) -> Option<&'a Column> {
        self.node.find_system_column(role)
    }

    /// Returns `true` if rows can be closed, and so the load tracks versions, flags and dates.
    fn has_timeline(&self) -> bool {
        self.find_system_column(role::CURRENT_FLAG).is_some()
    }

    /// Returns a condition that is true for a stored row `T` that has the key of `other` and is not the zero row.
    fn build_match_condition(&self, other: &Sql) -> Sql {
        all([compare::build_all_equal(&self.key, other, &sql!("T"))].into_iter().chain(self.is_real()))
    }

    fn is_real(&self) -> Option<Sql> {
        is_real(self.node, self.zero_key, &sql!("T."))
    }

    /// Returns a `PARTITION BY` clause over the key of the rows `S`.
    fn build_key_partition(&self) -> Sql {
        sql!("PARTITION BY {key}", key = list(self.key.iter().map(|column| column.build_comparable_value(sql!("S")))))
    }

    /// Returns the `last_modified` columns of the rows `S` as window sort keys in `direction`.
    fn build_sort_keys(&self, direction: &Sql) -> Sql {
        list(self.order.iter().map(|column| sql!("S.{column} {direction}")))
    }
}

/// Adds `milliseconds` to `time`. One millisecond separates a version's end from the next version's start.
fn add_milliseconds(time: impl nodetype::ToSql, milliseconds: impl nodetype::ToSql) -> Sql {
    sql!("DATEADD(millisecond, {milliseconds}, {time})")
}
