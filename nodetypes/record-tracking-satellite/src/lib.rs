//! The `record-tracking-satellite` node type.

use nodetype::coalesce::Stored;
use nodetype::ddl::ColumnDef;
use nodetype::sql::{all, list};
use nodetype::{Column, ColumnRef, DataType, Load, Node, NodeType, Snippet, Sql, sql};
use nodetype_vault::{
    Entity, Grain, Key, LoaderOptions, Role, StandardColumn, find_source_node, insert, read_stored_column,
};

/// Every appearance of a hub or link key: one row for each key, load timestamp and record source.
#[derive(Debug, NodeType)]
#[node(
    name = "record-tracking-satellite",
    title = "Record-Tracking Satellite",
    create_as(table, transient_table),
    configure = Self::configure_node,
    coalesce = Self::read_coalesce_options
)]
#[system_column(
    name = "STG",
    description = "The Stage (STG) references the exact source of this data, specific for record tracking.",
    inherited,
    coalesce = "is_stg",
    replaces = "*dependencies*"
)]
#[stage("Load", emit = Self::emit_load)]
#[coalesce(package = "data-vault-by-scalefree", id = "27", name = "Datavault by Scalefree: Record-Tracking Satellite")]
#[coalesce(package = "data-vault-by-scalefree", id = "27", name = "Datavault by Scalefree: Record Tracking Satellite")]
pub struct RecordTrackingSatellite {
    /// The hash key of the hub or link to track.
    #[option(group = "Data Vault", required)]
    hash_key: ColumnRef,
    #[option(flatten)]
    options: LoaderOptions,
}

impl RecordTrackingSatellite {
    fn configure_node(&self, node: &mut Node) {
        let name_of = |source: usize| {
            let name = find_source_node(node, source).map(|stage| stage.key.to_string());
            Snippet::from_sql(sql!("{name}"), node.file_position.line)
        };
        let names = (0..node.sources.len()).map(name_of).collect();
        if let Some(stage) =
            node.columns.iter_mut().find(|column| StandardColumn::Stage.is(column) && !column.is_selected())
        {
            stage.exprs = names;
        }
        // Two record sources can deliver a key at the same timestamp.
        Entity::configure_node(node, Role::Groups, Key::from_hash_key(&self.hash_key));
    }

    fn emit_load(&self, load: &mut Load<'_>) {
        let Some(grain) = Grain::from_declared_node(load.node) else { return };
        let (Grain { node, key, loaded, source }, this) = (&grain, load.this());
        let rows = grain.select_unread(load, &self.options);
        let appearances = sql!("SELECT * FROM (\n{rows}\n) AS S WHERE {is_real}", is_real = grain.is_real());
        let batch = grain.stage_source(load, ColumnDef::holding(&node.columns), &appearances, None);

        let (staged, stored) = (sql!("S"), sql!("T"));
        let same = [key.build_equality(&stored, &staged), sql!("T.{loaded} = S.{loaded}")];
        let new_rows = sql!(
            "SELECT {columns} FROM {batch} AS S\n\
             WHERE NOT EXISTS (SELECT 1 FROM {this} AS T WHERE {is_stored})\n\
             QUALIFY ROW_NUMBER() OVER (PARTITION BY {key}, {seen} ORDER BY {tie_break}) = 1",
            columns = list(&node.columns),
            is_stored = all(same.into_iter().chain(source.map(is_same_record_source))),
            seen = list([*loaded].into_iter().chain(*source)),
            tie_break = grain.build_tie_breaker(&staged),
        );
        insert(load.stage("Insert New Appearances"), &new_rows);
    }

    fn read_coalesce_options(&mut self, stored: &Stored<'_>) {
        self.hash_key = stored.get_column("is_hk").unwrap_or_else(|| read_stored_column(stored, "is_hk"));
    }
}

/// Compares the rows `T` and `S`. A stage's default record source is the same with and without quoted identifiers.
fn is_same_record_source(column: &Column) -> Sql {
    match column.data_type {
        DataType::Text { .. } => {
            sql!("REPLACE(T.{column}, '\"', '') IS NOT DISTINCT FROM REPLACE(S.{column}, '\"', '')")
        }
        _ => column.build_equality(sql!("T"), sql!("S")),
    }
}
