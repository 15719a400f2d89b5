//! The `factless-fact` node type.

use nodetype::coalesce::Stored;
use nodetype::{Columns, Load, LoadOptions, Node, NodeType, Problem, Problems};
use nodetype_base::{FactOptions, SourceDeletes, declare_key};

/// Events without measures. Each distinct row is stored once.
#[derive(Debug, NodeType)]
#[node(name = "factless-fact", noun = "Fact", create_as(table, transient_table))]
#[node(configure = Self::declare_key, check = Self::check_key, coalesce = Self::read_coalesce_options)]
#[stage("Merge", emit = Self::emit_merge)]
#[coalesce(package = "base-node-types-advanced-deploy", id = "390", name = "Factless Fact Advanced Deploy")]
#[coalesce(package = "base-node-types-advanced-deploy", id = "264", name = "Factless Fact Advanced Deploy")]
#[coalesce(package = "base-node-types", id = "248", name = "Factless Fact")]
pub struct FactlessFact {
    #[option(flatten)]
    changes: FactOptions,
    #[option(flatten)]
    load: LoadOptions,
}

impl FactlessFact {
    fn list_key_columns(&self, node: &Node) -> Columns {
        self.changes.identifying_columns(node).map(|column| column.name.clone().into()).collect()
    }

    fn emit_merge(&self, load: &mut Load<'_>) {
        self.changes.build_merge(load.node, &self.list_key_columns(load.node)).emit(load);
    }

    fn declare_key(&self, node: &mut Node) {
        declare_key(node, &self.list_key_columns(node), None);
        self.changes.declare_identifying_columns(node);
    }

    fn check_key(&self, node: &Node, problems: &mut Problems) {
        if self.list_key_columns(node).is_empty() {
            let problem = Problem::new("no column is left to identify an event");
            problems.node(problem.help("add one besides `last_modified` and `deleted_indicator`"));
        }
    }

    fn read_coalesce_options(&mut self, stored: &Stored<'_>) {
        let deletes = match stored.node.sources {
            _ if !stored.get_bool("softDeleteStrategy") => SourceDeletes::NoDeletes,
            0 | 1 => stored.get_choice("mergeDeleteStrategy").unwrap_or_default(),
            _ => SourceDeletes::SoftDeleted,
        };
        self.changes.read_coalesce_options(stored, deletes);
    }
}
