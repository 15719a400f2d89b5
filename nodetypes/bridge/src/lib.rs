//! The `bridge` node type.

mod walk;

use nodetype::{CreateAs, Node, NodeRef, NodeType, Problem, Problems};
use nodetype_vault::{EmptySourceOptions, TableOptions, synchronize_table};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The paths from a hub along a chain of links: one row for each active snapshot and path whose links were all in
/// effect then.
#[derive(Debug, NodeType)]
#[node(name = "bridge", configure = Self::configure_node, check = Self::check_path)]
#[stage("Load", emit = |own, load| synchronize_table(load, true, &own.empty_source))]
pub struct Bridge {
    /// The hub where every path starts.
    #[option(group = "Inputs", required)]
    hub: NodeRef,
    /// The links to follow, in order.
    #[option(group = "Inputs", required)]
    path: Vec<Step>,
    /// The node that lists the snapshots. If it has `IS_ACTIVE`, only active snapshots are used.
    #[option(group = "Inputs", required)]
    snapshots: NodeRef,
    #[option(flatten, visible_if = common.load.create_as != CreateAs::View)]
    empty_source: EmptySourceOptions,
    #[option(flatten)]
    common: TableOptions,
}

/// One link of a path.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Step {
    /// The link.
    link: NodeRef,
    /// The link's effectivity satellite. Without one, a link is in effect from its load timestamp on.
    #[serde(skip_serializing_if = "Option::is_none")]
    effectivity: Option<NodeRef>,
    /// The link's column that contains the previous step's key, if the link names it differently.
    #[serde(skip_serializing_if = "Option::is_none")]
    from: Option<String>,
    /// The link's column that contains the next key, if the link has more than one other key.
    #[serde(skip_serializing_if = "Option::is_none")]
    to: Option<String>,
}

impl Bridge {
    fn configure_node(&self, node: &mut Node) {
        let parents = node.parents.clone();
        if let Ok(walk) = self.traverse_path(&parents)
            && node.sources.is_empty()
        {
            walk.apply(node);
        }
    }

    fn check_path(&self, node: &Node, problems: &mut Problems) {
        if let Err((option, problem)) = self.traverse_path(&node.parents) {
            problems.option(option, problem);
        } else if node.settings.unique_key.is_empty() {
            problems.node(Problem::new("a `bridge` node writes its own joins").help("remove `from`"));
        }
    }
}
