//! Names the tables that store a node's surrogate keys, for a step that would orphan their rows.

use std::collections::{HashMap, HashSet};

use nodetype::sql::tokenize_code;
use nodetype::{Name, Node, NodeKey, format_list};

use super::Planner;
use super::plan_builder::PlanBuilder;
use super::removed_data::find_stored_name;
use crate::state::{Definition, MAIN};

/// Names the existing tables that store the keys which `node` generates.
pub(super) fn describe_referrers(plan_builder: &PlanBuilder<'_>, node: &Node) -> Option<String> {
    describe_tables(plan_builder, plan_builder.planner.request.graph.find_key_referrers(node))
}

/// Names the existing tables that store the keys which the `deployed` definition of the node `key` generated.
///
/// The project no longer has the lineage of those keys, so the state is searched for the name of their column.
pub(super) fn describe_former_referrers(
    plan_builder: &PlanBuilder<'_>,
    key: &NodeKey,
    deployed: &Definition,
) -> Option<String> {
    let planner = plan_builder.planner;
    let key_column = deployed.structures.get(MAIN)?.columns.iter().find(|column| column.identity)?;
    let copies = planner.column_copies.get_or_init(|| index_column_copies(planner)).get(&key_column.name)?;
    let referrers = copies.iter().map(|index| &*planner.request.graph.nodes()[*index]);
    describe_tables(plan_builder, referrers.filter(|node| node.key != *key).collect())
}

fn describe_tables(plan_builder: &PlanBuilder<'_>, mut referrers: Vec<&Node>) -> Option<String> {
    referrers.retain(|referrer| find_stored_name(plan_builder, referrer).is_some());
    let keys = format_list(referrers.iter().map(|referrer| &referrer.key));
    (!referrers.is_empty()).then(|| format!("the surrogate keys that {keys} stores may match no row"))
}

/// Indexes the tables that keep their rows by each name that their deployed columns have or read.
fn index_column_copies(planner: &Planner<'_>) -> HashMap<Name, Vec<usize>> {
    let mut index: HashMap<Name, Vec<usize>> = HashMap::new();
    for node in planner.request.graph.nodes().iter().filter(|node| node.keeps_rows() && !node.disabled) {
        let Some(deployed) = planner.find_record(node).and_then(|record| record.definition.as_ref()) else { continue };
        let columns = deployed.structures.get(MAIN).into_iter().flat_map(|structure| &structure.columns);
        let own_names = columns.filter(|column| !column.identity).map(|column| column.name.clone());
        let expressions = deployed.columns.values().flat_map(|notes| &notes.exprs);
        let read_names = expressions.flat_map(|expression| tokenize_code(expression)).filter_map(|token| token.name());
        for name in own_names.chain(read_names).collect::<HashSet<_>>() {
            index.entry(name).or_default().push(node.index);
        }
    }
    index
}
