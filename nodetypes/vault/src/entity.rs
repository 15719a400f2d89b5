//! The metadata that a vault node exposes to downstream nodes.

use nodetype::{Name, Node};

use crate::grain::Key;

/// A node's role, key and hashdiff, independent of its node type.
#[derive(Clone, Debug)]
pub struct Entity {
    /// The node's role in the vault.
    pub role: Role,
    /// The columns that identify the entity that a row describes.
    pub key: Key,
    /// The column that distinguishes a key's states, if any.
    pub hashdiff: Option<Name>,
}

/// A node's role in a vault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// One row for each key, as in a hub or a link.
    Keys,
    /// One row for each key and load timestamp.
    Versions,
    /// A group of rows for each key and load timestamp.
    Groups,
    /// One row for each snapshot.
    Snapshots,
}

impl Entity {
    /// Returns the entity that `node` has declared.
    pub fn from_node(node: &Node) -> Option<&Self> {
        node.settings.extensions.get()
    }

    /// Declares `role` and `key` of `node` for downstream nodes.
    pub fn configure_node(node: &mut Node, role: Role, key: Key) {
        node.settings.extensions.insert(Self { role, key, hashdiff: None });
    }
}

/// Returns the first node that the source at index `source` of `node` reads.
pub fn find_source_node(node: &Node, source: usize) -> Option<&Node> {
    let from = node.sources.get(source)?.from.sql.as_str();
    node.find_parents_in(from).first().map(|(_, parent)| *parent)
}
