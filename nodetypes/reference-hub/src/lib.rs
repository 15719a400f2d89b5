//! The `reference-hub` node type.

use nodetype::coalesce::Stored;
use nodetype::{Columns, Node, NodeType};
use nodetype_vault::{FirstSighting, Key, LoaderOptions, Role};

/// Every code of one code list, with when and where it was first seen.
#[derive(Debug, NodeType)]
#[node(name = "reference-hub", create_as(table, transient_table), configure = Self::configure_node, coalesce = Self::read_coalesce_options)]
#[stage("Load", emit = |own, load| own.build_loader().emit_load(load))]
#[coalesce(package = "data-vault-by-scalefree", id = "33", name = "Datavault by Scalefree: Reference Hub")]
pub struct ReferenceHub {
    /// The columns of the code, which is not hashed. NULL is a value like any other.
    #[option(group = "Data Vault", required)]
    reference_keys: Columns,
    #[option(flatten)]
    options: LoaderOptions,
}

impl ReferenceHub {
    fn build_loader(&self) -> FirstSighting<'_> {
        FirstSighting::new(Key::from_natural_key(&self.reference_keys), &self.options)
    }

    fn configure_node(&self, node: &mut Node) {
        self.build_loader().configure_node(node, Role::Keys);
    }

    fn read_coalesce_options(&mut self, stored: &Stored<'_>) {
        self.reference_keys = stored.get_flagged_columns("is_ref_key");
    }
}
