//! The `non-historized-link` node type.

use nodetype::coalesce::Stored;
use nodetype::{ColumnRef, Node, NodeType};
use nodetype_vault::{FirstSighting, Key, NonHistorizedOptions, Role, read_stored_column};

/// Events or transactions that never change, each with the hub keys that it relates and its own values.
#[derive(Debug, NodeType)]
#[node(name = "non-historized-link", title = "Non-Historized Link", create_as(table, transient_table), configure = Self::configure_node, coalesce = Self::read_coalesce_options)]
#[stage("Load", emit = |own, load| own.build_loader().emit_load(load))]
#[coalesce(package = "data-vault-by-scalefree", id = "23", name = "Datavault by Scalefree: Non-Historized Link")]
pub struct NonHistorizedLink {
    /// The hash of all columns that identify an event.
    #[option(group = "Data Vault", required)]
    hash_key: ColumnRef,
    #[option(flatten)]
    options: NonHistorizedOptions,
}

impl NonHistorizedLink {
    fn build_loader(&self) -> FirstSighting<'_> {
        self.options.to_loader(Key::from_hash_key(&self.hash_key))
    }

    fn configure_node(&self, node: &mut Node) {
        self.build_loader().configure_node(node, Role::Keys);
    }

    fn read_coalesce_options(&mut self, stored: &Stored<'_>) {
        self.hash_key = read_stored_column(stored, "is_Link_hk");
    }
}
