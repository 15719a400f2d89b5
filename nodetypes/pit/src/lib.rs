//! The `pit` node type.

use nodetype::coalesce::Stored;
use nodetype::{CreateAs, Name, Node, NodeType, Problem, Problems, sql};
use nodetype_vault::{
    AsOf, EmptySourceOptions, Ghost, Grain, InputOptions, Output, StandardColumn, Standards, TableOptions,
    synchronize_table,
};

/// A point-in-time table: for each key and active snapshot, the version of each satellite that was valid then.
///
/// Where a satellite had none, the row references its unknown ghost record, so that plain equi-joins lose no rows.
#[derive(Debug, NodeType)]
#[node(name = "pit", title = "PIT", configure = Self::configure_node, check = Self::check_inputs, coalesce = Self::read_coalesce_options)]
#[stage("Load", emit = |own, load| synchronize_table(load, own.cleanup, &own.empty_source))]
#[coalesce(package = "data-vault-by-scalefree", id = "12", name = "Datavault by Scalefree: PIT")]
pub struct Pit {
    #[option(flatten)]
    inputs: InputOptions,
    /// Delete the rows of snapshots that are no longer active.
    #[option(group = "Data Vault", default = true, visible_if = common.load.create_as != CreateAs::View)]
    cleanup: bool,
    #[option(flatten, visible_if = common.load.create_as != CreateAs::View)]
    empty_source: EmptySourceOptions,
    #[option(flatten)]
    common: TableOptions,
}

impl Pit {
    fn configure_node(&self, node: &mut Node) {
        let Ok(inputs) = self.inputs.find(node) else { return };
        let (hub, standards) = (&inputs.hub, Standards::from_node(node).clone());
        let Some((keys, snapshots)) = Grain::from_declared_node(hub).zip(inputs.snapshots.as_ref()) else { return };
        let Some(snapshot) = StandardColumn::Snapshot.find(snapshots) else { return };
        let this = node.object.clone();
        let mut output = Output::from_node(node);
        let mut grain = output.require_key(&keys);
        let timestamp =
            output.require_column(&snapshot.name, snapshots, snapshot, &sql!("{snapshots.key.name}.{snapshot}"));
        // Retained rows must reflect late data too.
        let kept = (!self.cleanup).then(|| sql!("SELECT DISTINCT {timestamp} AS \"$KEPT\" FROM {this}"));
        grain.push(timestamp);
        let Some(mut rows) = AsOf::from_snapshots(hub, snapshots, kept) else { return };
        for satellite in inputs.satellites.iter().filter_map(|satellite| Grain::from_declared_node(satellite)) {
            let (Grain { node: input, loaded, .. }, alias) = (&satellite, &satellite.node.key.name);
            rows.join_satellite(input, alias, &hub.key.name, &keys.key);
            let pointers = satellite
                .key_columns()
                .map(|key| ("HK", key, standards.build_ghost_key(Ghost::Unknown, &key.data_type)));
            let beginning = standards.build_ghost_value(Ghost::Unknown, &loaded.data_type);
            for (prefix, column, ghost) in pointers.chain([(loaded.name.as_str(), *loaded, beginning)]) {
                let name = Name::exact(format!("{prefix}_{alias}"));
                output.offer_column(&name, input, column, &sql!("COALESCE({alias}.{column}, {ghost})"));
            }
        }
        output.finish(rows.from, grain);
    }

    fn check_inputs(&self, node: &Node, problems: &mut Problems) {
        let Some(inputs) = self.inputs.require_inputs(node, problems) else { return };
        inputs.require_snapshots(problems);
        if Grain::from_declared_node(&inputs.hub).is_some_and(|hub| hub.key.is_natural) {
            let problem = Problem::new(format!("`{}` has no hash key", inputs.hub.key));
            problems.option("hub", problem.help("use a `reference-table` for a reference hub"));
        }
    }

    fn read_coalesce_options(&mut self, stored: &Stored<'_>) {
        self.cleanup = stored.get_bool("cleanup_pit");
    }
}
