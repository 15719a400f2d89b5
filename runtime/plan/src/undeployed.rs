//! Finds the nodes that a run must not load before they are deployed.

use nodetype::{Graph, Node, Problem};
use rayon::prelude::*;

use crate::effects::Effects;
use crate::plan::Step;
use crate::planner::{DesiredObject, pair_nodes};
use crate::state::{Definition, Record, State};

const DEPLOY_FIRST: &str = "run `nodetype deploy` first";

/// How a node that a run uses differs from its deployed definition.
#[derive(Debug)]
pub enum Undeployed {
    /// The node cannot be loaded until it is deployed.
    Incompatible(Problem),
    /// The node's plan may have a step that needs consent, or in a protected environment any step.
    NeedsPlan,
}

/// Compares the selected nodes, and the views in their loads, with the state. Returns those that differ, by index.
///
/// A change of load logic alone does not count, unless it may remove rows or the environment `is_protected`.
pub fn find_undeployed(
    graph: &Graph,
    state: &State,
    selected: &[bool],
    is_snowflake: bool,
    is_protected: bool,
) -> Vec<(usize, Undeployed)> {
    let (pairs, used, effects) = (pair_nodes(graph, state), graph.with_inlined_views(selected), Effects::new(graph));
    let loaded = graph.nodes().par_iter().zip(used).filter(|(node, is_used)| *is_used && !node.disabled);
    let compare = |node: &Node| {
        let record = pairs.get_stored_index(node.index).map(|position| &state.records[position].1);
        let deployed = record.and_then(|record| record.definition.as_ref());
        let definition = Definition::of(node, &DesiredObject::all(node, is_snowflake), &effects);
        if let Some(reason) = find_incompatibility(node, &definition, record) {
            return Some((node.index, Undeployed::Incompatible(Problem::new(reason).help(DEPLOY_FIRST))));
        }
        let needs_plan = match is_protected {
            true => deployed.map_or(!node.is_source() || node.has_tests(), |deployed| *deployed != definition),
            false => {
                !definition.list_new_removals(deployed, Clone::clone).is_empty()
                    || definition.narrows_rows(deployed)
                    || deployed.is_some_and(|deployed| deployed.steps != definition.steps)
            }
        };
        needs_plan.then_some((node.index, Undeployed::NeedsPlan))
    };
    loaded.filter_map(|(node, _)| compare(node)).collect()
}

impl Step {
    /// Returns why a run must not load the node of this undeployed step, if it must not.
    pub fn reject_run(&self, is_protected: bool) -> Option<Problem> {
        match self.losses.first() {
            Some(loss) => Some(
                Problem::new(format!("an undeployed change may lose data: {loss}"))
                    .help(format!("revert it, or run `nodetype deploy --allow-data-loss={}` first", self.node)),
            ),
            None => is_protected.then(|| {
                let message = format!("the environment is protected, and the step `{}` is not deployed", self.stage);
                Problem::new(message).help(DEPLOY_FIRST)
            }),
        }
    }
}

fn find_incompatibility(node: &Node, definition: &Definition, record: Option<&Record>) -> Option<String> {
    let truncates = node.settings.truncate && !node.settings.passive;
    let is_disposable = record.and_then(|record| record.definition.as_ref()).is_some_and(|deployed| deployed.truncates);
    if node.is_source() || node.settings.external && !truncates && !is_disposable {
        return None;
    }
    let Some(record) = record else { return Some("the node is not deployed".to_owned()) };
    let Some(deployed) = record.definition.as_ref().filter(|_| !record.unfinished) else {
        return Some("the node's last deploy did not finish".to_owned());
    };
    if record.main().is_none_or(|object_record| object_record.name != node.object) {
        return Some(format!("the node is not deployed as {}", node.object));
    }
    let what = definition.needs_deploy(deployed)?;
    Some(format!("{what} has changed since it was deployed"))
}
