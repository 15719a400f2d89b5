//! The `non-historized-satellite` node type.

use nodetype::coalesce::Stored;
use nodetype::{ColumnRef, Node, NodeType};
use nodetype_vault::{FirstSighting, Key, NonHistorizedOptions, Role, read_stored_column};

/// Attributes that never change: the earliest row of each key is kept, and later ones are ignored.
#[derive(Debug, NodeType)]
#[node(name = "non-historized-satellite", title = "Non-Historized Satellite", create_as(table, transient_table), configure = Self::configure_node, coalesce = Self::read_coalesce_options)]
#[stage("Load", emit = |own, load| own.build_loader().emit_load(load))]
#[coalesce(package = "data-vault-by-scalefree", id = "24", name = "Datavault by Scalefree: Non-Historized Satellite")]
pub struct NonHistorizedSatellite {
    /// The hash key of the hub or link that the satellite describes.
    #[option(group = "Data Vault", required)]
    hash_key: ColumnRef,
    #[option(flatten)]
    options: NonHistorizedOptions,
}

impl NonHistorizedSatellite {
    fn build_loader(&self) -> FirstSighting<'_> {
        self.options.to_loader(Key::from_hash_key(&self.hash_key))
    }

    fn configure_node(&self, node: &mut Node) {
        self.build_loader().configure_node(node, Role::Versions);
    }

    fn read_coalesce_options(&mut self, stored: &Stored<'_>) {
        self.hash_key = read_stored_column(stored, "is_hk");
    }
}
