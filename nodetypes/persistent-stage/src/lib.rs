//! The `persistent-stage` node type.

use nodetype::coalesce::Stored;
use nodetype::{Columns, Load, LoadOptions, Node, NodeType, Problems};
use nodetype_base::{HistoryOptions, check_key, declare_append, declare_key, emit_append};

/// Keeps what its source delivers: every row if it has no key, and otherwise each key's latest state or its history.
#[derive(Debug, NodeType)]
#[node(name = "persistent-stage", create_as(table, transient_table))]
#[node(configure = Self::declare_key, check = Self::check_key, coalesce = Self::read_coalesce_options)]
#[stage("Insert Sources", when = business_key.is_empty(), emit = |_, load| emit_append(load))]
#[stage("Merge", when = !business_key.is_empty(), emit = Self::emit_merge)]
#[coalesce(package = "base-node-types-advanced-deploy", id = "391", name = "Persistent Stage Advanced Deploy")]
#[coalesce(package = "base-node-types-advanced-deploy", id = "180", name = "Persistent Stage Advanced Deploy")]
#[coalesce(package = "base-node-types", id = "173", name = "Persistent Stage")]
#[coalesce(
    id = "persistentStage",
    name = "Persistent Stage",
    create_template = "d22870a3b25e0a03b00ea7a9bb69b4124f96e0140089ebacd91ce85653e75495",
    run_template = "f91a62243e31872f5b95d7526158ae4060120b4be85aa389644288c2bc947084"
)]
pub struct PersistentStage {
    /// The columns that identify a row. Without any, each run appends all source rows.
    #[option(group = "History", title = "Business Keys")]
    business_key: Columns,
    #[option(flatten, visible_if = !business_key.is_empty())]
    history: HistoryOptions,
    #[option(flatten)]
    load: LoadOptions,
}

impl PersistentStage {
    fn emit_merge(&self, load: &mut Load<'_>) {
        self.history.build_merge(load.node, &self.business_key).emit(load);
    }

    fn declare_key(&self, node: &mut Node) {
        declare_key(node, &self.business_key, None);
        if self.business_key.is_empty() {
            declare_append(node, &self.load);
        }
    }

    fn check_key(&self, node: &Node, problems: &mut Problems) {
        check_key(node, &self.business_key, problems);
    }

    fn read_coalesce_options(&mut self, stored: &Stored<'_>) {
        self.business_key = stored.get_flagged_columns("isBusinessKey");
        if !self.business_key.is_empty() {
            self.history.read_coalesce_versioning(stored, stored.get_bool("lastModifiedComparison"));
            self.history.delete_strategy = stored.get_choice("deleteStrategy").unwrap_or_default();
            if self.history.delete_strategy.deletes_rows() {
                self.history.dml_column = stored.get_column("dmlCol");
                self.history.delete_value =
                    stored.get_text("dmlDelete").unwrap_or_else(|| self.history.delete_value.clone());
            }
        }
    }
}
