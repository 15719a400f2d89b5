//! The `dimension` node type.

mod as_of_join;
mod macros;
mod zero_key;

pub use macros::DimensionMacros;
use nodetype::coalesce::Stored;
use nodetype::{Columns, CreateAs, Load, LoadOptions, Node, NodeType, Problems};
use nodetype_base::{Deletes, HistoryOptions, Merge, PrimaryKeyOptions, UpdateStrategy, check_key, declare_key};
use zero_key::ZeroKey;

/// The entities that facts refer to, each under a surrogate key. Type 1 keeps the latest state, and type 2 every
/// version.
#[derive(Debug, NodeType)]
#[node(name = "dimension", configure = Self::declare_key, check = Self::check_keys, coalesce = Self::read_coalesce_options)]
#[stage("Insert Zero Record", emit = Self::insert_zero_record)]
#[stage("Merge", emit = Self::emit_merge)]
#[coalesce(package = "base-node-types-advanced-deploy", id = "388", name = "Dimension Advanced Deploy")]
#[coalesce(package = "base-node-types-advanced-deploy", id = "183", name = "Dimension Advanced Deploy")]
#[coalesce(package = "base-node-types", id = "194", name = "Dimension")]
#[coalesce(
    id = "Dimension",
    name = "Dimension",
    create_template = "f3c1f9e4d13299cca2a14eba7ca647dece2e0b89fa1d2e1619447f4076bbca2f",
    run_template = "b06c99472569ba6db859fddc5802386c08582cbee7535c2610fcced34a4fc497"
)]
pub struct Dimension {
    /// The columns that identify a member in the source.
    #[option(group = "History", title = "Business Keys", required)]
    business_key: Columns,
    #[option(flatten, visible_if = load.create_as != CreateAs::View)]
    history: HistoryOptions,
    /// What happens to a key that is absent from all sources.
    #[option(
        group = "Deletes",
        visible_if = load.create_as != CreateAs::View && history.delete_strategy == Deletes::NoDelete
    )]
    unmatched_records: Deletes,
    /// Let an empty source delete every key. Otherwise the load treats it as a failed extract, and fails.
    #[option(group = "Deletes", visible_if = unmatched_records != Deletes::NoDelete)]
    allow_empty_source: bool,
    /// Keep a row for facts whose member is unknown.
    #[option(group = "Zero Key", visible_if = load.create_as != CreateAs::View)]
    zero_key: ZeroKey,
    /// The statements that write the changes. The rows are the same either way.
    #[option(group = "Load", visible_if = load.create_as != CreateAs::View)]
    update_strategy: UpdateStrategy,
    #[option(flatten)]
    load: LoadOptions,
    #[option(flatten, visible_if = load.create_as != CreateAs::View)]
    primary_key: PrimaryKeyOptions,
}

impl Dimension {
    fn insert_zero_record(&self, load: &mut Load<'_>) {
        if let Some(row) = self.zero_key.row() {
            row.emit(load, &self.business_key, self.history.first_valid_from);
        }
    }

    fn emit_merge(&self, load: &mut Load<'_>) {
        let merge = Merge {
            absent: self.unmatched_records,
            allow_empty_source: self.allow_empty_source,
            deleted_flag: "0",
            zero_key: self.get_zero_surrogate_key(),
            strategy: self.update_strategy,
            ..self.history.build_merge(load.node, &self.business_key)
        };
        merge.emit(load);
    }

    fn get_zero_surrogate_key(&self) -> Option<i64> {
        self.zero_key.row().map(|row| row.surrogate_key)
    }

    fn declare_key(&self, node: &mut Node) {
        declare_key(node, &self.business_key, self.get_zero_surrogate_key());
        node.settings.reserved_row_option = self.zero_key.row().and_then(|row| row.describe_option(node));
        node.settings.deletes_by_absence = self.unmatched_records.deletes_rows();
    }

    fn check_keys(&self, node: &Node, problems: &mut Problems) {
        check_key(node, &self.business_key, problems);
        if let Some(row) = self.zero_key.row() {
            row.check(node, problems);
        }
        if self.unmatched_records == Deletes::SoftDelete {
            HistoryOptions::require_current_flag(node, "unmatched_records", problems);
        }
    }

    fn read_coalesce_options(&mut self, stored: &Stored<'_>) {
        self.business_key = stored.get_flagged_columns("isBusinessKey");
        if self.load.create_as == CreateAs::View {
            return;
        }
        self.update_strategy = stored.get_choice("updateStrategy").unwrap_or_default();
        let merges = self.update_strategy == UpdateStrategy::Merge;
        self.history.read_coalesce_versioning(stored, merges && stored.get_bool("lastModifiedComparison"));
        if merges && stored.node.sources <= 1 {
            self.unmatched_records = stored.get_choice("deleteStrategy").unwrap_or_default();
        }
        let compares_all = self.history.last_modified.is_empty() && self.history.change_tracking.is_empty();
        if merges && compares_all && stored.get_bool("excludeMergeToggle") {
            self.history.exclude_from_merge = stored.get_listed_columns("excludeMergeList", "excludeColName");
        }
        self.zero_key = ZeroKey::from_stored(stored);
        self.primary_key.read_coalesce_options(stored);
    }
}
