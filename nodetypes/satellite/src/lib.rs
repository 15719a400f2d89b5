//! The `satellite` node type.

use nodetype::coalesce::Stored;
use nodetype::{ColumnRef, Node, NodeType, Problems};
use nodetype_vault::{Key, Role, SatelliteOptions, read_stored_column};

/// The history of a key's attributes: one row for each change, in whatever order the rows arrive.
#[derive(Debug, NodeType)]
#[node(
    name = "satellite",
    create_as(table, transient_table),
    configure = Self::configure_node,
    check = Self::check_hashdiff,
    coalesce = Self::read_coalesce_options
)]
#[stage("Load", emit = |own, load| own.satellite.emit_load(load))]
#[coalesce(package = "data-vault-by-scalefree", id = "8", name = "Datavault by Scalefree: Satellite v0")]
pub struct Satellite {
    /// The hash key of the hub or link that the satellite describes.
    #[option(group = "Data Vault", required)]
    hash_key: ColumnRef,
    #[option(flatten)]
    satellite: SatelliteOptions,
}

impl Satellite {
    fn configure_node(&self, node: &mut Node) {
        self.satellite.configure_node(node, Role::Versions, Key::from_hash_key(&self.hash_key));
    }

    fn check_hashdiff(&self, node: &Node, problems: &mut Problems) {
        self.satellite.check_hashdiff(node, &[], problems);
    }

    fn read_coalesce_options(&mut self, stored: &Stored<'_>) {
        self.hash_key = read_stored_column(stored, "is_hk");
    }
}
