//! The satellites whose state is a hashdiff.

use nodetype::coalesce::Stored;
use nodetype::ddl::ColumnDef;
use nodetype::sql::list;
use nodetype::{
    Column, ColumnRef, Load, Name, Node, ObjectName, Options, Problem, Problems, Revision, SideTable, Sql, Superseded,
    format_list, sql,
};

use super::{LOADS, SIGHTINGS, State, Timeline, VERSION};
use crate::conflict::StateOptions;
use crate::entity::{Entity, Role};
use crate::grain::{Grain, Key};
use crate::lineage::trace_ancestry;
use crate::options::read_stored_column;
use crate::payload::{Payload, find_untracked_columns};
use crate::standard_column::StandardColumn;

/// All options of such a satellite except its key.
#[derive(Debug, Options)]
#[options(coalesce = Self::read_coalesce_options)]
pub struct SatelliteOptions {
    /// The hash of the descriptive columns. A version is stored where it changes.
    #[option(group = "Data Vault", required)]
    hashdiff: ColumnRef,
    /// Record the deliveries that changed nothing, so that late rows can be loaded. Without them, a change dated before
    /// the latest load fails. None are kept where the load timestamp is the run timestamp.
    #[option(group = "History", default = true)]
    sightings: bool,
    /// The options of every table with a timeline.
    #[option(flatten)]
    pub timeline: StateOptions,
}

impl SatelliteOptions {
    /// Declares the satellite's entity and side tables for deploys and downstream nodes.
    pub fn configure_node(&self, node: &mut Node, role: Role, key: Key) {
        let hashdiff = Name::clone(&self.hashdiff);
        // A changed hashdiff recipe adds a version for each key, and loses no data.
        node.columns.iter_mut().filter(|column| column.name == hashdiff).for_each(|column| column.recipes.clear());
        node.settings.versioned = true;
        node.settings.extensions.insert(Entity { role, key, hashdiff: Some(hashdiff) });
        let Some(grain) = Grain::from_declared_node(node) else { return };
        if is_run_timestamp(&grain) {
            node.settings.requires_run_order = true;
        } else if self.sightings {
            let mut columns = ColumnDef::holding(grain.key_columns().chain([grain.loaded]).chain(grain.source));
            columns.push(ColumnDef::new(Name::exact(VERSION), grain.loaded.data_type.clone()));
            node.settings.side_tables.push(SideTable { purpose: SIGHTINGS, columns });
        } else {
            let columns = ColumnDef::holding([grain.loaded]);
            if node.apply_revision(Revision::new("load log", vec![Superseded::NoSideTables])) {
                node.settings.side_tables.push(SideTable { purpose: LOADS, columns });
            }
        }
    }

    /// Adds the stages that load a satellite with one row for each version.
    pub fn emit_load(&self, load: &mut Load<'_>) {
        if let Some((grain, hashdiff, batch)) = self.stage_source(load) {
            Timeline { grain, state: State::Hashdiff(hashdiff), options: &self.timeline }.emit_load(load, &batch);
        }
    }

    /// Reads the source into a scratch table and checks it. Returns the grain, the hashdiff column and that table.
    pub fn stage_source<'a>(&self, load: &mut Load<'a>) -> Option<(Grain<'a>, &'a Column, ObjectName)> {
        let (grain, hashdiff) = Grain::from_declared_node(load.node).zip(load.node.find_column(&self.hashdiff))?;
        let rows = grain.select_unread(load, &self.timeline.loader);
        let rows = unify_json_hashdiffs(&grain, hashdiff, rows);
        let batch = grain.stage_source(load, ColumnDef::holding(&grain.node.columns), &rows, Some(hashdiff));
        Some((grain, hashdiff, batch))
    }

    /// Checks that the hashdiff covers every descriptive column except `member_columns`, which the load compares
    /// itself.
    pub fn check_hashdiff(&self, node: &Node, member_columns: &[Name], problems: &mut Problems) {
        let Some((grain, hashdiff)) = Grain::from_declared_node(node).zip(node.find_column(&self.hashdiff)) else {
            return;
        };
        let name = &hashdiff.name;
        if grain.includes_column(hashdiff) {
            let problem = Problem::new(format!("`{name}` does not tell one state of a key from another"));
            return problems.option("hashdiff", problem.help("name a hash of the descriptive columns"));
        }
        let untracked = find_untracked_columns(&grain, hashdiff, member_columns);
        if !untracked.is_empty() {
            let problem = Problem::new(format!(
                "the hashdiff `{name}` does not cover {}, so a change there alone is not stored",
                format_list(untracked.iter().map(|column| format!("`{}`", column.name)))
            ));
            problems.option_warning(
                "hashdiff",
                problem.help("add each to the hashdiff's inputs, or remove it from `columns`"),
            );
        }
    }

    fn read_coalesce_options(&mut self, stored: &Stored<'_>) {
        self.hashdiff = read_stored_column(stored, "is_hd");
    }
}

/// Returns `rows` with one hashdiff for each key and payload, as equal JSON values can serialize differently.
fn unify_json_hashdiffs<'a>(grain: &Grain<'a>, hashdiff: &'a Column, rows: Sql) -> Sql {
    let Grain { node, key, .. } = grain;
    if !node.columns.iter().any(|column| column.data_type.is_semi_structured()) {
        return rows;
    }
    let Payload { columns, rehash, .. } = Payload::from_hashdiff(grain, hashdiff);
    if !rehash.is_some_and(|rehash| rehash.has_all_inputs && !rehash.is_group) {
        return rows;
    }
    let partition =
        list([sql!("{key}")].into_iter().chain(columns.iter().map(|column| column.build_comparable_value(sql!("S")))));
    let to_item = |column: &Column| match column.name == hashdiff.name {
        true => sql!("MIN(S.{column}) OVER (PARTITION BY {partition}) AS {column}"),
        false => sql!("{column}"),
    };
    sql!("SELECT {items} FROM (\n{rows}\n) AS S", items = list(node.columns.iter().map(to_item)))
}

/// Returns `true` if every row's load timestamp is the run timestamp, so that no row can be late.
fn is_run_timestamp(Grain { node, loaded, .. }: &Grain<'_>) -> bool {
    let contains_one_run =
        |parent: &Node| parent.settings.reads_clock || parent.is_loaded() && parent.settings.truncate;
    let mut upstream = trace_ancestry(node, loaded).take_while(|(parent, _)| contains_one_run(parent));
    let is_clock = |(_, column): &(&Node, &Column)| StandardColumn::LoadTimestamp.is(column) && !column.is_selected();
    let decisive = upstream.find(|found| is_clock(found) || found.0.has_several_sources());
    !node.has_several_sources() && decisive.as_ref().is_some_and(is_clock)
}
