//! What a node's statements do to stored rows, whichever option, hook, template or node type produced them.

mod row_origins;
mod varying_values;

use std::collections::{BTreeSet, HashMap};

use nodetype::{Fingerprint, Graph, Name, Node, ObjectName, Sql};
use nodetype_sql::{Removal, RemovalExtent, RemovalTarget, find_removals};

/// Resolves the effects of statements against the tables of one project.
pub(crate) struct Effects<'a> {
    graph: &'a Graph,
    /// The nodes that are tables, by the folded name of their object.
    tables: HashMap<Name, Vec<&'a Node>>,
    /// By node index: see [`row_origins::compute_all`].
    row_origins: Vec<BTreeSet<Fingerprint>>,
}

impl<'a> Effects<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        let mut tables: HashMap<Name, Vec<&Node>> = HashMap::new();
        for node in graph.nodes().iter().filter(|node| !node.is_view()) {
            tables.entry(node.object.name.to_folded()).or_default().push(node);
        }
        let effects = Self { graph, tables, row_origins: Vec::new() };
        Self { row_origins: row_origins::compute_all(&effects), ..effects }
    }

    /// Returns the node whose table is `table`.
    pub fn find_node(&self, table: &ObjectName) -> Option<&'a Node> {
        self.tables.get(&table.name.to_folded())?.iter().copied().find(|node| node.object == *table)
    }

    /// Returns each table from which `statement` may remove data. A node's table has the node's spelling.
    ///
    /// A statement that cannot be classified counts only for the tables that the project manages.
    pub fn find_removals(&self, statement: &Sql) -> Vec<(ObjectName, RemovalExtent)> {
        let mut found = Vec::new();
        for Removal { target, extent } in find_removals(statement) {
            let mut nodes: Vec<&Node> = match &target {
                RemovalTarget::Table(table) => self.tables.get(&table.name.to_folded()).cloned().unwrap_or_default(),
                _ => self.graph.nodes().iter().map(AsRef::as_ref).filter(|node| !node.is_view()).collect(),
            };
            let is_classified = extent != RemovalExtent::Unknown;
            nodes.retain(|node| target.may_include(&node.object) && (is_classified || !node.is_source()));
            match target {
                RemovalTarget::Table(table) if nodes.is_empty() && is_classified => found.push((table, extent)),
                _ => found.extend(nodes.iter().map(|node| (node.object.clone(), extent.clone()))),
            }
        }
        found
    }

    /// Returns a fingerprint of each path by which rows reach `node`, if rows that stop reaching it are lost.
    pub fn get_row_origins(&self, node: &Node) -> BTreeSet<Fingerprint> {
        self.row_origins.get(node.index).filter(|_| row_origins::are_tracked(node)).cloned().unwrap_or_default()
    }
}
