//! A checked project.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::diagnostic::{Diagnostic, Severity};
use crate::name::{NodeKey, SchemaName};
use crate::node::Node;

/// Every node of a project, valid or not, in topological order.
#[derive(Debug)]
pub struct Graph {
    nodes: Vec<Arc<Node>>,
    children: Vec<Vec<usize>>,
    positions: HashMap<NodeKey, usize>,
    /// The schema that contains the state.
    pub state_schema: SchemaName,
    /// Every error and warning, by file and line.
    pub diagnostics: Vec<Diagnostic>,
    /// A file could not be read, so nodes may be missing from the graph.
    pub incomplete: bool,
}

impl Graph {
    /// Creates the graph. Each node's `index` must be its position in `nodes`.
    pub fn new(
        nodes: Vec<Arc<Node>>,
        state_schema: SchemaName,
        mut diagnostics: Vec<Diagnostic>,
        incomplete: bool,
    ) -> Self {
        let mut children = vec![Vec::new(); nodes.len()];
        for node in &nodes {
            for parent in &node.parents {
                children[parent.index].push(node.index);
            }
        }
        let positions = nodes.iter().map(|node| (node.key.clone(), node.index)).collect();
        diagnostics.sort_by(|left, right| left.file_position.cmp(&right.file_position));
        Self { nodes, children, positions, state_schema, diagnostics, incomplete }
    }

    /// Returns the nodes in dependency order. Each one's `index` is its position here.
    pub fn nodes(&self) -> &[Arc<Node>] {
        &self.nodes
    }

    /// Returns the node with exactly this key.
    pub fn get(&self, key: &NodeKey) -> Option<&Arc<Node>> {
        self.positions.get(key).map(|&index| &self.nodes[index])
    }

    /// Returns the nodes that depend directly on this one.
    pub fn children(&self, node: &Node) -> impl Iterator<Item = &Arc<Node>> {
        self.children.get(node.index).into_iter().flatten().map(|&index| &self.nodes[index])
    }

    /// Adds `key` and its descendants to `keys`, which must already contain the descendants of its members.
    pub fn add_with_descendants<'a>(&'a self, key: &'a NodeKey, keys: &mut HashSet<&'a NodeKey>) {
        let mut pending = vec![key];
        while let Some(key) = pending.pop() {
            let node = keys.insert(key).then(|| self.get(key)).flatten();
            pending.extend(node.into_iter().flat_map(|node| self.children(node)).map(|child| &child.key));
        }
    }

    /// Returns the diagnostics that are errors.
    pub fn errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error)
    }
}

impl Drop for Graph {
    /// Drops children first. Otherwise the last node of a long chain would free all the others recursively.
    fn drop(&mut self) {
        while self.nodes.pop().is_some() {}
    }
}
