//! The `reference-table` node type.

use nodetype::coalesce::Stored;
use nodetype::sql::join;
use nodetype::{Column, CreateAs, Name, Node, NodeType, Problem, Problems, Sql, sql};
use nodetype_vault::{
    AsOf, EmptySourceOptions, Entity, Grain, InputOptions, Inputs, Output, Role, Standards, TableOptions,
    synchronize_table,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A code list for lookups: each code of a reference hub, with its satellites' values at each date.
#[derive(Debug, NodeType)]
#[node(name = "reference-table", configure = Self::configure_node, check = Self::check_inputs, coalesce = Self::read_coalesce_options)]
#[stage("Load", emit = |own, load| synchronize_table(load, true, &own.empty_source))]
#[coalesce(package = "data-vault-by-scalefree", id = "43", name = "Datavault by Scalefree: Reference Table")]
pub struct ReferenceTable {
    #[option(flatten)]
    inputs: InputOptions,
    /// The dates that the table has rows for.
    #[option(group = "Data Vault")]
    historized: Historized,
    #[option(flatten, visible_if = common.load.create_as != CreateAs::View)]
    empty_source: EmptySourceOptions,
    #[option(flatten)]
    common: TableOptions,
}

/// Which dates a reference table has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Historized {
    /// Each load timestamp of any satellite.
    #[default]
    Full,
    /// The latest load timestamp of any satellite.
    Latest,
    /// The active snapshots.
    SnapshotBased,
}

impl ReferenceTable {
    fn configure_node(&self, node: &mut Node) {
        let Ok(inputs) = self.inputs.find(node) else { return };
        let (hub, standards) = (&inputs.hub, Standards::from_node(node));
        let Some((codes, mut rows)) = Grain::from_declared_node(hub).zip(self.join_dates(&inputs, standards)) else {
            return;
        };
        for satellite in &inputs.satellites {
            rows.join_satellite(satellite, &satellite.key.name, &hub.key.name, &codes.key);
        }
        if !standards.codes_before_appearance {
            rows.from.push(&sql!("\nWHERE {hub.key.name}.{codes.loaded} <= {rows.timestamp}"));
        }
        let mut output = Output::from_node(node);
        let mut grain = output.require_key(&codes);
        grain.push(output.require_column(&rows.column.name, rows.origin, rows.column, &rows.timestamp));
        for satellite in inputs.satellites.iter().filter_map(|satellite| Grain::from_declared_node(satellite)) {
            list_payload_columns(&satellite).for_each(|column| output.pass_through_columns(satellite.node, column));
        }
        output.finish(rows.from, grain);
    }

    fn join_dates<'a>(&self, inputs: &'a Inputs, standards: &Standards) -> Option<AsOf<'a>> {
        if self.historized == Historized::SnapshotBased {
            return AsOf::from_snapshots(&inputs.hub, inputs.snapshots.as_ref()?, None);
        }
        let date = Grain::from_declared_node(&inputs.hub)?.loaded;
        let dates_of = |Grain { node, loaded, .. }: Grain<'_>| {
            sql!("SELECT DISTINCT {loaded} AS {date} FROM {node.object} WHERE {loaded} <> {standards.end_of_time}")
        };
        let all: Sql =
            join("\nUNION\n", inputs.satellites.iter().filter_map(|own| Grain::from_declared_node(own)).map(dates_of));
        let dates = match self.historized {
            Historized::Latest => sql!("SELECT MAX({date}) AS {date} FROM (\n{all}\n) AS D HAVING COUNT(*) > 0"),
            _ => all,
        };
        Some(AsOf::new(&inputs.hub, &dates, &Name::exact("$DATES"), (&inputs.hub, date)))
    }

    fn check_inputs(&self, node: &Node, problems: &mut Problems) {
        let Some(inputs) = self.inputs.require_inputs(node, problems) else { return };
        if inputs.satellites.iter().filter_map(|own| Entity::from_node(own)).any(|own| own.role == Role::Groups) {
            let problem = Problem::new("a multi-active satellite has no one row for a code and a date");
            problems.option("satellites", problem.help("name reference satellites"));
        }
        if inputs.satellites.is_empty() {
            problems.option("satellites", Problem::new("the table has no satellite").help("name one in `satellites`"));
        }
        if self.historized == Historized::SnapshotBased {
            inputs.require_snapshots(problems);
        } else if inputs.snapshots.is_some() && !node.from_coalesce {
            let problem =
                Problem::new("`snapshots` has no effect here: it applies only if `historized` is `snapshot_based`");
            problems.option("snapshots", problem.help("remove it, or set `historized`"));
        }
    }

    fn read_coalesce_options(&mut self, stored: &Stored<'_>) {
        self.historized = stored.get_choice("historized").unwrap_or_default();
    }
}

/// Returns the columns of `satellite` that describe a code.
fn list_payload_columns<'a>(satellite: &Grain<'a>) -> impl Iterator<Item = &'a Column> {
    let hashdiff = Entity::from_node(satellite.node).and_then(|entity| entity.hashdiff.as_ref());
    let is_hashdiff = move |column: &Column| Some(&column.name) == hashdiff;
    satellite.node.data_columns().filter(move |column| !satellite.includes_column(column) && !is_hashdiff(column))
}
