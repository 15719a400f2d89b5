//! The nodes and columns that read what a plan changes.

use std::collections::HashSet;

use nodetype::{Column, Graph, NodeKey};

use super::change_detection::{ChangeKind, NodeChange};
use super::logic::find_expression_change;
use crate::plan::{Affected, Step};
use crate::state::{Definition, MAIN};

pub(super) fn find_affected_nodes(graph: &Graph, node_changes: &[NodeChange<'_>], steps: &[Step]) -> Vec<Affected> {
    let acted_on: HashSet<&NodeKey> = steps.iter().map(|step| &step.node).collect();
    // For each changed or downstream node, a flag for each column that is affected.
    let mut changed: Vec<Option<Vec<bool>>> = vec![None; graph.nodes().len()];
    for node_change in node_changes.iter().filter(|node_change| acted_on.contains(node_change.key)) {
        if let (ChangeKind::Deployed(target), Some(old)) =
            (&node_change.change_kind, node_change.record.and_then(|record| record.definition.as_ref()))
        {
            let columns = target.node.columns.iter().map(|column| has_column_changed(column, old, &target.definition));
            changed[target.node.index] = Some(columns.collect());
        }
    }

    let mut affected = Vec::new();
    for node in graph.nodes().iter().filter(|node| !node.disabled) {
        if node.parents.iter().all(|parent| changed[parent.index].is_none()) {
            continue;
        }
        let reads_change = |column: &Column| {
            column.inputs.iter().any(|origin| {
                let columns =
                    node.parents.get(origin.parent as usize).and_then(|parent| changed[parent.index].as_ref());
                columns.is_some_and(|columns| columns.get(origin.column as usize) == Some(&true))
            })
        };
        let reached: Vec<bool> = node.columns.iter().map(reads_change).collect();
        let columns = node.columns.iter().zip(&reached).filter(|(_, reached)| **reached);
        affected.push(Affected {
            node: node.key.clone(),
            columns: columns.map(|(column, _)| column.name.clone()).collect(),
        });
        let own = changed[node.index].get_or_insert_with(|| vec![false; reached.len()]);
        own.iter_mut().zip(reached).for_each(|(own, reached)| *own |= reached);
    }
    affected
}

fn has_column_changed(column: &Column, old: &Definition, new: &Definition) -> bool {
    let is_retyped = old.structures.get(MAIN).is_some_and(|structure| {
        !structure.columns.is_empty()
            && structure.column(&column.name).is_none_or(|stored| stored.data_type != column.data_type)
    });
    let recipes = |definition: &Definition| {
        definition.columns.get(&column.name).map(|notes| notes.recipes.clone()).unwrap_or_default()
    };
    is_retyped || recipes(old) != recipes(new) || find_expression_change(column, old, new).is_some()
}
