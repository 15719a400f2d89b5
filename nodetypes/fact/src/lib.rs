//! The `fact` node type.

use nodetype::coalesce::Stored;
use nodetype::{Columns, CreateAs, Load, LoadOptions, Node, NodeType, Problem, Problems};
use nodetype_base::{FactOptions, PrimaryKeyOptions, SourceDeletes, check_key, declare_key};

/// Measured events. With a key a newer row overwrites the stored one; without a key rows are appended.
#[derive(Debug, NodeType)]
#[node(name = "fact", configure = Self::declare_key, check = Self::check_key, coalesce = Self::read_coalesce_options)]
#[stage("Insert Sources", when = business_key.is_empty(), emit = Self::emit_append)]
#[stage("Merge", when = !business_key.is_empty(), emit = Self::emit_merge)]
#[coalesce(package = "base-node-types-advanced-deploy", id = "389", name = "Fact Advanced Deploy")]
#[coalesce(package = "base-node-types-advanced-deploy", id = "162", name = "Fact Advanced Deploy")]
#[coalesce(package = "base-node-types", id = "205", name = "Fact")]
#[coalesce(
    id = "Fact",
    name = "Fact",
    create_template = "fff9d32e000a24d898f4f1ac521f3c72349fff743dcd934f9830e83530fd96b8",
    run_template = "71c6c3b917b1ba5dc05741a77ea3aaf447a04919c6dab82fcf8b33a06e3d4774"
)]
pub struct Fact {
    /// The columns that identify a fact. Without any, rows are appended.
    #[option(group = "Changes", title = "Business Keys")]
    business_key: Columns,
    /// Columns that keep their first value, and are never compared.
    #[option(
        group = "Changes",
        visible_if = load.create_as != CreateAs::View && !business_key.is_empty() && changes.last_modified.is_empty()
    )]
    exclude_from_merge: Columns,
    #[option(flatten, visible_if = load.create_as != CreateAs::View)]
    changes: FactOptions,
    #[option(flatten)]
    load: LoadOptions,
    #[option(flatten, visible_if = load.create_as != CreateAs::View)]
    primary_key: PrimaryKeyOptions,
}

impl Fact {
    fn emit_append(&self, load: &mut Load<'_>) {
        self.changes.emit_append(load);
    }

    fn emit_merge(&self, load: &mut Load<'_>) {
        self.changes.build_merge(load.node, &self.business_key).excluding(&self.exclude_from_merge).emit(load);
    }

    fn declare_key(&self, node: &mut Node) {
        declare_key(node, &self.business_key, None);
        if self.business_key.is_empty() {
            self.changes.declare_keyless(node, &self.load);
        }
    }

    fn check_key(&self, node: &Node, problems: &mut Problems) {
        check_key(node, &self.business_key, problems);
        if self.business_key.is_empty() && self.changes.source_delete_strategy == SourceDeletes::HardDeleted {
            let problem =
                Problem::new("`hard_deleted` needs a `business_key` to tell which facts have left the source");
            problems.option("source_delete_strategy", problem.help("set one, or use `soft_deleted` with an indicator"));
        }
    }

    fn read_coalesce_options(&mut self, stored: &Stored<'_>) {
        self.business_key = stored.get_flagged_columns("isBusinessKey");
        if self.load.create_as == CreateAs::View {
            return;
        }
        let is_keyed = !self.business_key.is_empty();
        let deletes = if is_keyed && stored.node.sources <= 1 {
            stored.get_choice("mergeDeleteStrategy").unwrap_or_default()
        } else if stored.get_bool("softDeleteStrategy") {
            SourceDeletes::SoftDeleted
        } else {
            SourceDeletes::NoDeletes
        };
        self.changes.read_coalesce_options(stored, deletes);
        self.primary_key.read_coalesce_options(stored);
        if is_keyed && self.changes.last_modified.is_empty() && stored.get_bool("excludeMergeToggle") {
            self.exclude_from_merge = stored.get_listed_columns("excludeMergeList", "excludeColName");
        }
    }
}
