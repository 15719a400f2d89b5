//! The `vault-stage` node type.

mod hashes;
mod query;
mod standard_columns;

use hashes::Hashes;
use nodetype::coalesce::Stored;
use nodetype::{Load, Node, NodeType, Problems, SqlText};
use nodetype_vault::{StageDefinition, ViewOptions, insert};

/// Prepares rows for a vault: it adds hash keys, hashdiffs, a load timestamp, a record source and the ghost records.
#[derive(Debug, NodeType)]
#[node(
    name = "vault-stage",
    create_as(view, table, transient_table),
    view = Self::build_query,
    configure = Self::add_columns,
    check = Self::check_standard_columns,
    coalesce = Self::read_coalesce_options
)]
#[system_column(
    name = "LDTS",
    sql_type = "TIMESTAMP",
    description = "The Load Date Timestamp (LDTS) describes when this data first arrived in the Data Warehouse.",
    value = "{now}",
    in_views,
    inherited,
    coalesce = "is_system_ldts"
)]
#[system_column(
    name = "RSRC",
    description = "The Record Source (RSRC) describes the source of this data.",
    inherited,
    coalesce = "is_system_rsrc",
    replaces = "{{record_source()}}"
)]
#[stage("Insert", emit = Self::insert)]
#[coalesce(package = "data-vault-by-scalefree", id = "4", name = "Datavault by Scalefree: Stage", view, hashes)]
pub struct VaultStage {
    #[option(flatten, group = "Hashes")]
    hashes: Hashes,
    /// SQL for the time in UTC at which a row arrived. Defaults to the run timestamp.
    #[option(group = "Data Vault")]
    load_timestamp: Option<SqlText>,
    /// SQL for where a row came from. Defaults to the name of the first table that is read.
    #[option(group = "Data Vault")]
    record_source: Option<SqlText>,
    /// Add one row for unknown keys and one for invalid ones, so that joins through the vault lose no row.
    #[option(group = "Data Vault", default = true)]
    ghost_records: bool,
    #[option(flatten)]
    view: ViewOptions,
}

impl VaultStage {
    fn add_columns(&self, node: &mut Node) {
        standard_columns::fill(node, self.load_timestamp.as_ref(), self.record_source.as_ref());
        self.hashes.add_columns(node);
        let hashes = self.hashes.list_definitions(node);
        node.settings.extensions.insert(StageDefinition { hashes, has_ghost_records: self.ghost_records });
        // A stage contains only its sources' current rows.
        node.settings.truncate = !node.is_view();
    }

    fn check_standard_columns(&self, node: &Node, problems: &mut Problems) {
        standard_columns::check(node, "load_timestamp", self.load_timestamp.as_ref(), problems);
        standard_columns::check(node, "record_source", self.record_source.as_ref(), problems);
    }

    fn insert(&self, load: &mut Load<'_>) {
        let rows = self.build_query(load);
        insert(load, &rows);
    }

    fn read_coalesce_options(&mut self, stored: &Stored<'_>) {
        self.ghost_records = stored.get_bool("generate_ghost_records");
    }
}
