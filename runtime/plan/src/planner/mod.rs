//! Computes the steps from the deployed state to the desired state.

mod attachments;
mod change_detection;
mod creation_order;
mod derived;
mod desired_object;
mod downstream;
mod load_tables;
mod logic;
mod node;
mod node_index;
mod orphans;
mod pairing;
mod plan_builder;
mod removal;
mod removed_data;
mod renames;
mod sources;
mod stale_views;
mod surrogate_keys;
mod table;

use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;

use change_detection::{ChangeKind, NodeChange};
pub(crate) use desired_object::DesiredObject;
use nodetype::{Graph, Name, Node, NodeKey, ObjectName, Problem};
pub(crate) use pairing::pair_nodes;
use pairing::{Pairs, fold_object_name};
use plan_builder::PlanBuilder;
pub use sources::find_needed_nodes;

use crate::catalog::Catalog;
use crate::digest::Digest;
use crate::effects::Effects;
use crate::plan::Plan;
use crate::probe_results::{ProbeRequests, ProbeResults};
use crate::saved::PlanMetadata;
use crate::state::{Definition, Ownership, Record, State};

/// The part of a project that a deploy acts on.
#[derive(Clone, Copy, Debug)]
pub struct Scope<'a> {
    /// Selection flags by node index. Must be false for invalid and blocked nodes.
    pub selected: &'a [bool],
    /// No selector was given, so a node that is not in the project has been deleted.
    pub is_everything: bool,
    /// Missing sources are created empty.
    pub create_sources: bool,
}

impl Scope<'_> {
    /// Returns `true` if `node` is selected.
    pub fn includes(&self, node: &Node) -> bool {
        self.selected.get(node.index) == Some(&true)
    }
}

/// All inputs of a plan except [`ProbeResults`].
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    /// The project's name.
    pub project: &'a str,
    /// The environment's name.
    pub environment: &'a str,
    /// The desired nodes.
    pub graph: &'a Graph,
    /// The part of `graph` to deploy.
    pub scope: &'a Scope<'a>,
    /// The deployed state, with its intents [resolved](State::resolve_intents) against `catalog`.
    pub state: &'a State,
    /// What exists in the state schema, and in the schemas of the state and of the selected nodes and their parents.
    pub catalog: &'a Catalog,
    /// Whether the warehouse has the objects and statements that only Snowflake has.
    pub is_snowflake: bool,
}

/// Detects the changed nodes and plans their steps.
pub struct Planner<'a> {
    request: Request<'a>,
    pairs: Pairs,
    effects: Effects<'a>,
    node_changes: Vec<NodeChange<'a>>,
    left_stale: Vec<&'a Node>,
    /// The record that owns each object, and whether this deploy acts on it.
    holders: HashMap<&'a ObjectName, (&'a Record, bool)>,
    /// The case-folded names of the desired objects of `node_changes`.
    desired_names: HashSet<ObjectName>,
    /// A new node for each digest of data column names.
    new_nodes: OnceLock<HashMap<Digest, NodeKey>>,
    /// For each column name, the node indices of the deployed tables that store a column of that name.
    column_copies: OnceLock<HashMap<Name, Vec<usize>>>,
}

impl<'a> Planner<'a> {
    /// Compares every selected node with its record and its objects.
    pub fn new(request: Request<'a>) -> Self {
        let (pairs, effects) = (pair_nodes(request.graph, request.state), Effects::new(request.graph));
        let (node_changes, left_stale) = change_detection::find_node_changes(&request, &pairs, &effects);
        let slots: HashSet<u64> = node_changes.iter().map(|node_change| node_change.slot).collect();
        let mut holders = HashMap::new();
        for (slot, record) in request.state.records.iter().filter(|_| !node_changes.is_empty()) {
            let owned = record.objects.values().filter(|object_record| object_record.ownership != Ownership::External);
            holders.extend(owned.map(|object_record| (&object_record.name, (record, slots.contains(slot)))));
        }
        let mut desired_names = HashSet::new();
        for node_change in &node_changes {
            if let ChangeKind::Deployed(target) = &node_change.change_kind {
                desired_names
                    .extend(target.objects.iter().map(|(_, desired)| fold_object_name(desired.name(target.node))));
            }
        }
        let (new_nodes, column_copies) = Default::default();
        Self { request, pairs, effects, node_changes, left_stale, holders, desired_names, new_nodes, column_copies }
    }

    fn find_record(&self, node: &Node) -> Option<&'a Record> {
        self.pairs.get_stored_index(node.index).map(|index| &self.request.state.records[index].1)
    }

    /// Returns a new node with the data columns of the `deleted` one, which may be that node under another name.
    fn find_successor(&self, deleted: &Definition) -> Option<&NodeKey> {
        let digest_columns =
            |definition: &Definition| Digest::of(definition.list_data_columns().into_iter().map(Name::as_str));
        let new_nodes = self.new_nodes.get_or_init(|| {
            let to_entry = |node_change: &NodeChange<'a>| match &node_change.change_kind {
                ChangeKind::Deployed(target) if !target.node.is_view() => {
                    Some((digest_columns(&target.definition), node_change.key.clone()))
                }
                _ => None,
            };
            self.node_changes
                .iter()
                .rev()
                .filter(|node_change| node_change.record.is_none())
                .filter_map(to_entry)
                .collect()
        });
        new_nodes.get(&digest_columns(deleted))
    }

    /// Returns the plan, or the probes that it depends on. Add their results to `probe_results` and call again.
    pub fn build_plan(&self, probe_results: &ProbeResults) -> Result<Plan, ProbeRequests> {
        let Request { project, environment, graph, scope, state, .. } = self.request;
        let mut plan_builder = PlanBuilder::new(self, probe_results);
        sources::create_missing(&mut plan_builder);
        sources::plan_file_changes(&mut plan_builder);
        for node_change in &self.node_changes {
            node::plan(&mut plan_builder, node_change);
        }
        load_tables::follow_objects(&mut plan_builder, &self.node_changes);
        for view in &self.left_stale {
            let problem = Problem::new("this view is not selected, and a change to what it reads may break it");
            plan_builder.warn(&view.key, problem.help("select it too"));
        }
        let mut plan = plan_builder.finish()?;
        for (slot, record) in state.settled.iter().map(|&position| &state.records[position]) {
            plan.journal.keep(*slot, record.clone());
        }
        plan.downstream = downstream::find_affected_nodes(graph, &self.node_changes, &plan.steps);
        plan.metadata = PlanMetadata::new(project, environment, graph, scope, state.digest.clone());
        Ok(plan)
    }
}
