//! The options of the two fact types.

use nodetype::coalesce::Stored;
use nodetype::{Column, ColumnRef, Columns, DataType, Load, LoadOptions, Node, Options, Problem, Problems, sql};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::append::declare_all_matched;
use crate::history::read_last_modified;
use crate::key::{check_last_modified, find_columns};
use crate::keyless::Keyless;
use crate::merge::{DeleteMarker, Deletes, Merge};
use crate::role::AuditColumns;

/// How a source signals a deleted fact. A deleted fact is always removed from the table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SourceDeletes {
    /// The source never deletes facts.
    #[default]
    NoDeletes,
    /// The source no longer contains the fact.
    HardDeleted,
    /// The source sets the fact's `deleted_indicator`.
    SoftDeleted,
}

/// How changed and deleted facts are detected. Adds the two system date columns.
#[derive(Debug, Options)]
#[options(configure = Self::declare_deletes, check = Self::check_options)]
pub struct FactOptions {
    /// The timestamp, date or rising id that orders rows; further columns break ties. An older row never overwrites a
    /// newer one.
    #[option(group = "Changes")]
    pub last_modified: Columns,
    /// How many days before the table's latest `last_modified` a late or corrected row is still loaded. If omitted,
    /// there is no limit.
    #[option(group = "Changes", visible_if = node.is_time(last_modified))]
    pub lookback_days: Option<u16>,
    /// How the source signals a deleted fact.
    #[option(group = "Deletes")]
    pub source_delete_strategy: SourceDeletes,
    /// The BOOLEAN column that is true for a deleted fact.
    #[option(group = "Deletes", visible_if = source_delete_strategy == SourceDeletes::SoftDeleted)]
    pub deleted_indicator: Option<ColumnRef>,
    /// Let an empty source delete every fact. Otherwise the load treats it as a failed extract, and fails.
    #[option(group = "Deletes", visible_if = source_delete_strategy == SourceDeletes::HardDeleted)]
    pub allow_empty_source: bool,
    #[option(flatten)]
    audit_columns: AuditColumns,
}

impl FactOptions {
    /// Returns the merge that loads facts identified by `key`.
    pub fn build_merge<'a>(&self, node: &'a Node, key: &Columns) -> Merge<'a> {
        let is_hard = self.source_delete_strategy == SourceDeletes::HardDeleted;
        let marker = |column| DeleteMarker { column, is_delete: sql!("S.{column}"), effect: Deletes::HardDelete };
        Merge {
            order: find_columns(node, &self.last_modified),
            absent: if is_hard { Deletes::HardDelete } else { Deletes::NoDelete },
            allow_empty_source: self.allow_empty_source,
            marker: self.find_indicator(node).map(marker),
            deletes_on_tie: true,
            overwrites_on_tie: self.get_lookback_days(node).is_none(),
            lookback_days: self.get_lookback_days(node),
            ..Merge::new(node, key)
        }
    }

    /// Loads facts that have no key.
    pub fn emit_append(&self, load: &mut Load<'_>) {
        let node = load.node;
        let keyless = Keyless {
            order: find_columns(node, &self.last_modified),
            lookback_days: self.get_lookback_days(node),
            indicator: self.find_indicator(node),
            identity: self.identifying_columns(node).collect(),
        };
        keyless.emit_load(load);
    }

    /// Declares the columns by which [`emit_append`](Self::emit_append) matches stored rows, for deploys and checks.
    pub fn declare_keyless(&self, node: &mut Node, options: &LoadOptions) {
        if !self.last_modified.is_empty() || options.incremental.is_some() {
            declare_all_matched(node);
        } else if self.deleted_indicator.is_some() {
            self.declare_identifying_columns(node);
        }
    }

    /// Declares that the load matches stored rows by their identifying columns, for deploys and checks.
    pub fn declare_identifying_columns(&self, node: &mut Node) {
        node.settings.replaces_unmatched = self.source_delete_strategy == SourceDeletes::HardDeleted;
        if !node.settings.replaces_unmatched {
            node.settings.matched_by = self.identifying_columns(node).map(|column| column.name.clone()).collect();
        }
    }

    /// Returns the columns that identify an event: all data columns except `last_modified` and `deleted_indicator`.
    pub fn identifying_columns<'a>(&self, node: &'a Node) -> impl Iterator<Item = &'a Column> {
        node.data_columns().filter(|Column { name, .. }| {
            !self.last_modified.includes(name) && self.deleted_indicator.as_deref() != Some(name)
        })
    }

    /// Reads the Coalesce options from `stored`. The caller derives `deletes`, as the rule differs by node type.
    pub fn read_coalesce_options(&mut self, stored: &Stored<'_>, deletes: SourceDeletes) {
        if stored.get_bool("lastModifiedComparison") {
            self.last_modified = read_last_modified(stored);
            self.lookback_days = stored.get_number("lookbackdays");
        }
        self.source_delete_strategy = deletes;
        if deletes == SourceDeletes::SoftDeleted {
            self.deleted_indicator = stored.get_column("softdelcolumn");
        }
    }

    fn find_indicator<'a>(&self, node: &'a Node) -> Option<&'a Column> {
        node.find_column(self.deleted_indicator.as_ref()?)
    }

    fn get_lookback_days(&self, node: &Node) -> Option<u16> {
        self.lookback_days.filter(|_| node.is_time(&self.last_modified))
    }

    fn declare_deletes(&self, node: &mut Node) {
        node.settings.deletes_by_absence = self.source_delete_strategy == SourceDeletes::HardDeleted;
    }

    fn check_options(&self, node: &Node, problems: &mut Problems) {
        check_last_modified(node, &self.last_modified, problems);
        match self.find_indicator(node) {
            Some(Column { name, data_type, .. }) if *data_type != DataType::Boolean => problems.option(
                "deleted_indicator",
                Problem::new(format!("the indicator `{name}` is {data_type}, and must be BOOLEAN"))
                    .help("give it that type and an `expr` that is true for a deleted fact"),
            ),
            None if self.source_delete_strategy == SourceDeletes::SoftDeleted => problems.option(
                "source_delete_strategy",
                Problem::new("`soft_deleted` needs a `deleted_indicator`").help("name a BOOLEAN column"),
            ),
            _ => {}
        }
    }
}
