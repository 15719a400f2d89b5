//! Topological ordering and cycle detection.

use std::collections::HashMap;

use nodetype::{Diagnostic, Problem};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use crate::error;
use crate::spec::NodeSpec;

/// The maximum number of nodes that a cycle error names.
const NAMED_IN_CYCLE: usize = 8;

/// A node with its final index, and the indexes of its parents.
pub(crate) struct Ordered {
    pub spec: NodeSpec,
    pub index: usize,
    pub parents: Vec<usize>,
}

/// Returns the nodes in layers that depend only on earlier layers. Reports each cycle and removes its edges.
pub(crate) fn layers(specs: Vec<NodeSpec>, diagnostics: &mut Vec<Diagnostic>) -> Vec<Vec<Ordered>> {
    let mut parents = parents(&specs);
    let mut depths = vec![0; specs.len()];
    for component in find_components(&parents) {
        if component.len() > 1 {
            let problem = build_cycle_problem(component.iter().map(|&member| &specs[member]));
            for &member in &component {
                parents[member].retain(|parent| component.binary_search(parent).is_err());
                diagnostics.push(error(&specs[member], problem.clone()));
            }
        }
        for member in component {
            depths[member] = parents[member].iter().map(|&parent| depths[parent] + 1).max().unwrap_or(0);
        }
    }

    let mut by_depth: Vec<usize> = (0..specs.len()).collect();
    by_depth.sort_by_key(|&node| depths[node]);
    let mut positions = vec![0; specs.len()];
    for (position, &node) in by_depth.iter().enumerate() {
        positions[node] = position;
    }
    let mut layers: Vec<Vec<Ordered>> = Vec::new();
    layers.resize_with(depths.iter().max().map_or(0, |deepest| deepest + 1), Vec::new);
    for (node, spec) in specs.into_iter().enumerate() {
        let parents = parents[node].iter().map(|&parent| positions[parent]).collect();
        layers[depths[node]].push(Ordered { spec, index: positions[node], parents });
    }
    layers
}

/// Returns each node's distinct parents, in the order of their first mention. A node may name itself, as in a hook.
fn parents(specs: &[NodeSpec]) -> Vec<Vec<usize>> {
    let indices: HashMap<_, _> = specs.iter().enumerate().map(|(index, spec)| (&spec.key, index)).collect();
    let of = |spec: &NodeSpec| {
        let others = spec.dependencies.iter().filter(|key| **key != spec.key);
        others.filter_map(|key| indices.get(key).copied()).collect::<indexmap::IndexSet<_>>().into_iter().collect()
    };
    specs.iter().map(of).collect()
}

/// Returns the strongly connected components, each sorted, and each after those that it depends on.
fn find_components(parents: &[Vec<usize>]) -> impl Iterator<Item = Vec<usize>> + use<> {
    let mut graph = DiGraph::<(), ()>::with_capacity(parents.len(), parents.len());
    let nodes: Vec<NodeIndex> = parents.iter().map(|_| graph.add_node(())).collect();
    for (child, parents) in parents.iter().enumerate() {
        graph.extend_with_edges(parents.iter().map(|&parent| (nodes[child], nodes[parent])));
    }
    kosaraju_scc(&graph).into_iter().map(|component| {
        let mut members: Vec<usize> = component.into_iter().map(NodeIndex::index).collect();
        members.sort_unstable();
        members
    })
}

fn build_cycle_problem<'a>(members: impl ExactSizeIterator<Item = &'a NodeSpec>) -> Problem {
    let more = match members.len().saturating_sub(NAMED_IN_CYCLE) {
        0 => String::new(),
        count => format!(" and {count} more"),
    };
    let names: Vec<String> = members.take(NAMED_IN_CYCLE).map(|spec| spec.key.to_string()).collect();
    Problem::new(format!("these nodes form a cycle: {}{more}", names.join(", ")))
        .help("remove one of the references, or make it a `ref_no_link`")
}
