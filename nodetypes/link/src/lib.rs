//! The `link` node type.

use nodetype::coalesce::Stored;
use nodetype::{ColumnRef, Node, NodeType};
use nodetype_vault::{FirstSighting, Key, LoaderOptions, Role, read_stored_column};

/// Every combination of hub keys that has been related, with when and where it was first seen.
#[derive(Debug, NodeType)]
#[node(name = "link", create_as(table, transient_table), configure = Self::configure_node, coalesce = Self::read_coalesce_options)]
#[stage("Load", emit = |own, load| own.build_loader().emit_load(load))]
#[coalesce(package = "data-vault-by-scalefree", id = "7", name = "Datavault by Scalefree: Link")]
pub struct Link {
    /// The hash of all the business keys that are related.
    #[option(group = "Data Vault", required)]
    hash_key: ColumnRef,
    #[option(flatten)]
    options: LoaderOptions,
}

impl Link {
    fn build_loader(&self) -> FirstSighting<'_> {
        FirstSighting::new(Key::from_hash_key(&self.hash_key), &self.options)
    }

    fn configure_node(&self, node: &mut Node) {
        self.build_loader().configure_node(node, Role::Keys);
    }

    fn read_coalesce_options(&mut self, stored: &Stored<'_>) {
        self.hash_key = read_stored_column(stored, "is_Link_hk");
    }
}
