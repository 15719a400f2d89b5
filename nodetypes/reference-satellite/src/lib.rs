//! The `reference-satellite` node type.

use nodetype::coalesce::Stored;
use nodetype::{Columns, Node, NodeType, Problems};
use nodetype_vault::{Key, Role, SatelliteOptions};

/// The history of a code's attributes: one row for each change, in whatever order the rows arrive.
#[derive(Debug, NodeType)]
#[node(
    name = "reference-satellite",
    create_as(table, transient_table),
    configure = Self::configure_node,
    check = Self::check_hashdiff,
    coalesce = Self::read_coalesce_options
)]
#[stage("Load", emit = |own, load| own.satellite.emit_load(load))]
#[coalesce(package = "data-vault-by-scalefree", id = "34", name = "Datavault by Scalefree: Reference Satellite v0")]
pub struct ReferenceSatellite {
    /// The columns of the code, which is not hashed. NULL is a value like any other.
    #[option(group = "Data Vault", required)]
    reference_keys: Columns,
    #[option(flatten)]
    satellite: SatelliteOptions,
}

impl ReferenceSatellite {
    fn configure_node(&self, node: &mut Node) {
        self.satellite.configure_node(node, Role::Versions, Key::from_natural_key(&self.reference_keys));
    }

    fn check_hashdiff(&self, node: &Node, problems: &mut Problems) {
        self.satellite.check_hashdiff(node, &[], problems);
    }

    fn read_coalesce_options(&mut self, stored: &Stored<'_>) {
        self.reference_keys = stored.get_flagged_columns("is_ref_key");
    }
}
