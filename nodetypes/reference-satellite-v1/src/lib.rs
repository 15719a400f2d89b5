//! The `reference-satellite-v1` node type.

use nodetype::coalesce::Stored;
use nodetype::{Columns, Node, NodeType};
use nodetype_vault::{EndDates, Key, Role};

/// A view of a reference satellite that gives each version its end, and marks the current one.
#[derive(Debug, NodeType)]
#[node(name = "reference-satellite-v1", create_as(view), view = EndDates::build_query, configure = Self::configure_node, coalesce = Self::read_coalesce_options)]
#[coalesce(
    package = "data-vault-by-scalefree",
    id = "35",
    name = "Datavault by Scalefree: Reference Satellite v1",
    view
)]
pub struct ReferenceSatelliteV1 {
    /// The columns of the code, which is not hashed. NULL is a value like any other.
    #[option(group = "Data Vault", required)]
    reference_keys: Columns,
    #[option(flatten)]
    end_dates: EndDates,
}

impl ReferenceSatelliteV1 {
    fn configure_node(&self, node: &mut Node) {
        EndDates::configure_node(node, Role::Versions, Key::from_natural_key(&self.reference_keys));
    }

    fn read_coalesce_options(&mut self, stored: &Stored<'_>) {
        self.reference_keys = stored.get_flagged_columns("is_ref_key");
    }
}
