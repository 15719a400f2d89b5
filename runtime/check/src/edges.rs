//! The edges that hooks, tests, comments and templates add.

use std::collections::{HashMap, HashSet};

use nodetype::{Graph, NodeKey};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

use crate::spec::NodeSpec;

/// Makes each node depend on its soft links, except where that would close a cycle.
///
/// A test often reads a node downstream of its own.
pub fn add_unless_cyclic(nodes: &mut [NodeSpec], soft_links: Vec<Vec<NodeKey>>) {
    if soft_links.iter().all(Vec::is_empty) {
        return;
    }
    let mut graph = DiGraph::<(), ()>::new();
    let vertices: HashMap<NodeKey, _> = nodes.iter().map(|node| (node.key.clone(), graph.add_node(()))).collect();
    for (node, soft) in nodes.iter().zip(&soft_links) {
        let edge = |parent| Some((*vertices.get(&node.key)?, *vertices.get(parent)?));
        graph.extend_with_edges(node.dependencies.iter().chain(soft).filter_map(edge));
    }
    let mut cycles = vec![0; graph.node_count()];
    for (number, members) in kosaraju_scc(&graph).into_iter().enumerate() {
        members.into_iter().for_each(|member| cycles[member.index()] = number);
    }
    let cycle_of = |key: &NodeKey| vertices.get(key).map(|vertex| cycles[vertex.index()]);
    for (node, soft) in nodes.iter_mut().zip(soft_links) {
        let own = cycle_of(&node.key);
        node.dependencies.extend(soft.into_iter().filter(|parent| cycle_of(parent) != own));
    }
}

/// Makes each node depend on the nodes that its type's SQL reads. Returns `true` if that added an edge.
pub(crate) fn add_implied(nodes: &mut [NodeSpec], graph: &Graph) -> bool {
    let implied = |spec: &NodeSpec| {
        let mut known: HashSet<&NodeKey> = spec.dependencies.iter().chain([&spec.key]).collect();
        let reads = graph.get(&spec.key).into_iter().flat_map(|node| &node.settings.reads);
        let deployed = reads.filter(|key| graph.get(key).is_some_and(|read| !read.disabled));
        deployed.filter(|key| known.insert(key)).cloned().collect()
    };
    let (links, counts): (Vec<_>, Vec<_>) = nodes.iter().map(|spec| (implied(spec), spec.dependencies.len())).unzip();
    add_unless_cyclic(nodes, links);
    for (spec, count) in nodes.iter_mut().zip(counts) {
        spec.implied_dependencies = spec.dependencies[count..].to_vec();
    }
    nodes.iter().any(|spec| !spec.implied_dependencies.is_empty())
}
