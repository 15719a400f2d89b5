//! Orders steps so that an object exists before the SQL that names it runs.
//!
//! Dependency order already does this for `ref`. A view may also name a later node through `ref_no_link`, typically
//! the table that it feeds. That node's steps then move before the view's, and all other steps keep their order.

use std::collections::HashMap;

use nodetype::ddl::Ddl;
use nodetype::{Graph, Node, NodeKey, Sql};
use rayon::prelude::*;

use super::node_index::NodeIndex;
use crate::plan::{Action, Step};

/// Returns `steps`, which are grouped by node in dependency order, with each after the steps that it needs.
pub(super) fn order_steps(graph: &Graph, steps: Vec<Step>) -> Vec<Step> {
    let objects = DefinedObjects::new(graph, &steps);
    let prerequisites: Vec<Vec<usize>> =
        (0..steps.len()).into_par_iter().map(|index| objects.list_prerequisites(&steps, index)).collect();
    let mut steps: Vec<Option<Step>> = steps.into_iter().map(Some).collect();
    sort_topologically(&prerequisites).into_iter().filter_map(|index| steps[index].take()).collect()
}

/// The objects that the steps create or alter.
struct DefinedObjects<'a> {
    graph: &'a Graph,
    /// The index of the step after which each node's object is complete.
    last_steps: HashMap<&'a NodeKey, usize>,
    nodes: NodeIndex<'a>,
}

impl<'a> DefinedObjects<'a> {
    fn new(graph: &'a Graph, steps: &[Step]) -> Self {
        let mut objects = Self { graph, last_steps: HashMap::new(), nodes: NodeIndex::default() };
        let mut start = 0;
        for node_steps in steps.chunk_by(|step, next| step.node == next.node) {
            if let Some(node) = graph.get(&node_steps[0].node)
                && let Some(offset) = count_defining_steps(node, node_steps).checked_sub(1)
            {
                objects.last_steps.insert(&node.key, start + offset);
                objects.nodes.insert(node);
            }
            start += node_steps.len();
        }
        objects
    }

    /// Returns the indices of the steps that must precede the step at `index`.
    fn list_prerequisites(&self, steps: &[Step], index: usize) -> Vec<usize> {
        let step = &steps[index];
        let mut needed: Vec<&Node> = Vec::new();
        for statement in step.actions.iter().filter_map(get_user_sql) {
            needed.extend(self.nodes.find_named_nodes(statement));
            needed.extend(self.graph.get(&step.node).into_iter().flat_map(|node| &node.parents).map(AsRef::as_ref));
        }
        let others = needed.into_iter().filter(|node| node.key != step.node);
        let previous = index.checked_sub(1).filter(|previous| steps[*previous].node == step.node);
        previous.into_iter().chain(others.filter_map(|node| self.last_steps.get(&node.key).copied())).collect()
    }
}

/// Returns how many of `steps` define the object of `node`. Its type's deploy steps follow, and may read its parents.
fn count_defining_steps(node: &Node, steps: &[Step]) -> usize {
    let is_type_step = |step: &&Step| node.settings.deploy_steps.iter().any(|own| own.stage == step.stage);
    steps.iter().take_while(|step| node.settings.external || !is_type_step(step)).count()
}

/// Returns the SQL of `action` that may name other objects.
fn get_user_sql(action: &Action) -> Option<&Sql> {
    match action {
        Action::Define(Ddl::CreateView { view, .. }) => Some(&view.query),
        Action::Run(statement) => Some(statement),
        _ => None,
    }
}

/// Returns the indices in depth-first postorder. An edge that closes a cycle is ignored.
fn sort_topologically(prerequisites: &[Vec<usize>]) -> Vec<usize> {
    let (mut order, mut is_visited) = (Vec::with_capacity(prerequisites.len()), vec![false; prerequisites.len()]);
    let mut stack = Vec::new();
    for root in 0..prerequisites.len() {
        if !std::mem::replace(&mut is_visited[root], true) {
            stack.push((root, prerequisites[root].iter()));
        }
        while let Some((index, pending)) = stack.last_mut() {
            match pending.find(|next| !std::mem::replace(&mut is_visited[**next], true)) {
                Some(&next) => stack.push((next, prerequisites[next].iter())),
                None => {
                    order.push(*index);
                    stack.pop();
                }
            }
        }
    }
    order
}
