//! The `effectivity-satellite` node type.

mod deliveries;

use deliveries::Deliveries;
use nodetype::coalesce::Stored;
use nodetype::ddl::ColumnDef;
use nodetype::{ColumnRef, Columns, Load, Node, NodeType, Problem, Problems, sql};
use nodetype_vault::{
    EmptySourceOptions, Entity, Grain, Key, Role, StandardColumn, State, StateOptions, Timeline, read_stored_column,
};

/// When each key of a hub or link was in effect: a row whenever one appears, disappears or returns.
///
/// Each load timestamp is a full extract. With a driving key, it is one only for the driving keys that it contains.
#[derive(Debug, NodeType)]
#[node(
    name = "effectivity-satellite",
    create_as(table, transient_table),
    configure = Self::configure_node,
    check = Self::check_columns,
    coalesce = Self::read_coalesce_options
)]
#[system_column(
    name = "IS_ACTIVE",
    sql_type = "BOOLEAN",
    description = "Whether the key is in effect from this load timestamp on.",
    inherited,
    coalesce = "is_active",
    replaces = "*"
)]
#[stage("Load", emit = Self::emit_load)]
#[coalesce(package = "data-vault-by-scalefree", id = "44", name = "Datavault by Scalefree: Effectivity Satellite V0")]
pub struct EffectivitySatellite {
    /// The hash key of the hub or link to track.
    #[option(group = "Data Vault", required)]
    hash_key: ColumnRef,
    /// The part of a link that has one partner at a time. A new partner ends the previous link, and absence ends none.
    #[option(group = "Data Vault")]
    driving_key: Columns,
    /// Fail if the source has more than one new load timestamp, as happens when rows are timestamped individually.
    #[option(group = "Data Vault", visible_if = driving_key.is_empty())]
    source_is_single_batch: bool,
    #[option(flatten, visible_if = driving_key.is_empty())]
    empty_source: EmptySourceOptions,
    #[option(flatten)]
    timeline: StateOptions,
}

impl EffectivitySatellite {
    fn configure_node(&self, node: &mut Node) {
        Entity::configure_node(node, Role::Versions, Key::from_hash_key(&self.hash_key));
        node.settings.versioned = true;
        if self.driving_key.is_empty() {
            Grain::declare_whole_deliveries(node);
        }
        let deliveries = self.find_deliveries(node).map(|deliveries| deliveries.build_side_table());
        node.settings.side_tables.extend(deliveries);
    }

    fn find_deliveries<'a>(&self, node: &'a Node) -> Option<Deliveries<'a>> {
        let is_active = node.columns.iter().find(|column| StandardColumn::IsActive.is(column))?;
        Some(Deliveries {
            grain: Grain::from_declared_node(node)?,
            scope: Key::from_natural_key(&self.driving_key),
            is_active,
        })
    }

    fn emit_load(&self, load: &mut Load<'_>) {
        let Some(deliveries) = self.find_deliveries(load.node) else { return };
        let grain = &deliveries.grain;
        let rows = grain.select_unread(load, &self.timeline.loader);
        let present = sql!("SELECT * FROM (\n{rows}\n) AS S WHERE {is_real}", is_real = grain.is_real());
        let batch = grain.stage_source(load, ColumnDef::holding(load.node.selected_columns()), &present, None);
        deliveries.clear_history_if_empty(load);
        if self.source_is_single_batch {
            deliveries.require_single_delivery(load, &batch);
        }
        let states = deliveries.compute_states(load, &batch);
        let timeline =
            Timeline { grain: grain.clone(), state: State::Flag(deliveries.is_active), options: &self.timeline };
        let new_versions = timeline.emit_load(load, &states);
        if let Some(query) = deliveries.select_ended_by_empty_source(load, &states, &new_versions) {
            let message = format!("one of the sources is empty at this {}, so its keys would end", grain.loaded.name);
            self.empty_source.emit_guard(load, query, message);
        }
        deliveries.record_deliveries(load, &batch);
    }

    fn check_columns(&self, node: &Node, problems: &mut Problems) {
        if node.columns.iter().all(|column| !StandardColumn::IsActive.is(column) || column.is_selected()) {
            let problem = Problem::new("the node needs its system column `IS_ACTIVE`, which the load computes");
            problems.node(problem.help("keep that column, and give it no expression"));
        }
        Grain::check(node, &Key::from_natural_key(&self.driving_key), problems);
        if self.driving_key.includes(&self.hash_key) {
            let problem = Problem::new("the driving key is the link's own hash key, so no link would ever end");
            problems.option("driving_key", problem.help("name the hash key of the hub that has one partner at a time"));
        }
    }

    fn read_coalesce_options(&mut self, stored: &Stored<'_>) {
        self.hash_key = read_stored_column(stored, "tracked_hashkey");
        self.source_is_single_batch = stored.get_bool("source_is_single_batch");
    }
}
