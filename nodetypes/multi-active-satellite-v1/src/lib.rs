//! The `multi-active-satellite-v1` node type.

use nodetype::coalesce::Stored;
use nodetype::{ColumnRef, Node, NodeType};
use nodetype_vault::{EndDates, Key, Role, read_stored_column};

/// A view of a multi-active satellite in which all rows of a group end together, just before the next group.
#[derive(Debug, NodeType)]
#[node(name = "multi-active-satellite-v1", title = "Multi-Active Satellite V1", create_as(view), view = EndDates::build_query, configure = Self::configure_node, coalesce = Self::read_coalesce_options)]
#[coalesce(
    package = "data-vault-by-scalefree",
    id = "21",
    name = "Datavault by Scalefree: Multi-active Satellite v1",
    view
)]
pub struct MultiActiveSatelliteV1 {
    /// The hash key of the hub or link that the satellite describes.
    #[option(group = "Data Vault", required)]
    hash_key: ColumnRef,
    #[option(flatten)]
    end_dates: EndDates,
}

impl MultiActiveSatelliteV1 {
    fn configure_node(&self, node: &mut Node) {
        EndDates::configure_node(node, Role::Groups, Key::from_hash_key(&self.hash_key));
    }

    fn read_coalesce_options(&mut self, stored: &Stored<'_>) {
        self.hash_key = read_stored_column(stored, "is_hk");
    }
}
