//! Which tables store a node's surrogate keys.

use std::collections::{BTreeSet, HashSet};

use crate::column::{Column, Origin};
use crate::graph::Graph;
use crate::node::Node;

impl Graph {
    /// Returns the tables that keep their rows between runs and store the surrogate keys that `node` generates, in
    /// dependency order. The keys are followed through views and through other tables.
    pub fn find_key_referrers(&self, node: &Node) -> Vec<&Node> {
        let mut referrers: Vec<&Node> = self.find_key_columns(node).into_iter().map(|(referrer, _)| referrer).collect();
        referrers.dedup_by_key(|referrer| referrer.index);
        referrers
    }

    /// Returns the columns in which the [referrers](Self::find_key_referrers) of `node` store its keys.
    pub fn find_key_columns(&self, node: &Node) -> Vec<(&Node, &Column)> {
        let identities = node.columns.iter().filter(|column| column.is_identity());
        let mut key_columns: HashSet<_> = identities.map(|column| (node.index, &column.name)).collect();
        let (mut referrers, mut pending) = (Vec::new(), BTreeSet::new());
        if !key_columns.is_empty() {
            pending.extend(self.children(node).map(|child| child.index));
        }
        // A node's index is above its parents', so each node is visited once, after all of them.
        while let Some(index) = pending.pop_first() {
            let reader: &Node = &self.nodes()[index];
            let is_key = |origin: &Origin| {
                reader
                    .find_upstream_column(*origin)
                    .is_some_and(|(parent, input)| key_columns.contains(&(parent.index, &input.name)))
            };
            let stores_key = |column: &&Column| column.copy_of.iter().chain(&column.value_origins).any(is_key);
            let columns: Vec<&Column> = reader.columns.iter().filter(stores_key).collect();
            if !columns.is_empty() && !reader.disabled {
                key_columns.extend(columns.iter().map(|column| (index, &column.name)));
                pending.extend(self.children(reader).map(|child| child.index));
                referrers.extend(columns.into_iter().filter(|_| reader.keeps_rows()).map(|column| (reader, column)));
            }
        }
        referrers
    }
}

impl Node {
    /// Returns whether the node is a table that contains rows from earlier runs after its load.
    pub fn keeps_rows(&self) -> bool {
        self.is_loaded() && !self.settings.truncate && !self.settings.replaces_unmatched
    }
}
