//! Migrates an existing table to its desired structure: in place if Snowflake supports that, otherwise by a rebuild.

mod alter;
mod backfill;
mod columns;
mod convert;
mod rebuild;
mod rows;

use columns::{OldColumn, Pair};
use nodetype::ddl::Table;
pub(super) use rows::{count_affected_rows, start_truncating};

use super::node::{ObjectContext, ObjectResult};
use super::plan_builder::PlanBuilder;
use crate::state::{Definition, MAIN, ObjectRecord, ObjectStructure, Ownership, Record};

/// An existing table, with its records in the state.
pub(super) struct ExistingTable<'a> {
    pub table: &'a Table,
    /// `None` if the table is being adopted, in which case `record` is `None` too.
    pub object_record: Option<&'a ObjectRecord>,
    pub record: Option<&'a Record>,
}

/// An existing table and its desired definition.
struct Comparison<'a> {
    object_context: ObjectContext<'a>,
    desired: &'a Table,
    desired_structure: &'a ObjectStructure,
    /// The table as the catalog reports it, with the name that probes use.
    found: &'a Table,
    /// In the spelling of the deployed DDL. The columns are in `pairs` and `dropped`.
    existing_structure: ObjectStructure,
    deployed: Option<&'a Definition>,
    pairs: Vec<Pair<'a>>,
    dropped: Vec<OldColumn<'a>>,
}

pub(super) fn migrate_table<'a>(
    plan_builder: &mut PlanBuilder<'a>,
    object_context: ObjectContext<'a>,
    table: &'a Table,
    stored: &ExistingTable<'a>,
) -> ObjectResult {
    let purpose = object_context.part.purpose;
    let mut existing_structure = ObjectStructure::from_table(stored.table);
    let seen = stored.object_record.and_then(|object_record| object_record.seen.as_ref());
    if let Some((seen, sent)) = seen.zip(stored.record.and_then(|record| record.get_deployed_structure(purpose))) {
        existing_structure.normalize_spelling(seen, sent);
    }
    let (pairs, dropped) = columns::pair(object_context, table, stored);
    let desired_structure = &object_context.target.definition.structures[purpose];
    let deployed = stored.deployed();
    let comparison = Comparison {
        object_context,
        desired: table,
        desired_structure,
        found: stored.table,
        existing_structure,
        deployed,
        pairs,
        dropped,
    };

    let findings = comparison.examine_rows(plan_builder);
    let reasons = comparison.list_rebuild_reasons(plan_builder, &findings);
    let outcome = match reasons.is_empty() {
        true => ObjectResult { object_record: comparison.alter(plan_builder, findings), is_new: false },
        false => {
            comparison.rebuild(plan_builder, findings, &reasons);
            ObjectResult { object_record: build_created_record(table), is_new: true }
        }
    };
    if purpose == MAIN {
        comparison.guard_recipes(plan_builder);
        comparison.guard_matching(plan_builder);
        comparison.guard_unverified_hashes(plan_builder);
        start_truncating(plan_builder, object_context, &stored.table.name, deployed);
    }
    outcome
}

/// Returns the record of `table` after `CREATE TABLE`.
pub(super) fn build_created_record(table: &Table) -> ObjectRecord {
    let with_default = table.columns.iter().filter(|column| column.default.is_some());
    ObjectRecord {
        droppable_defaults: with_default.map(|column| column.name.clone()).collect(),
        ..ObjectRecord::new(&table.name, Ownership::Owned)
    }
}

impl<'a> ExistingTable<'a> {
    fn deployed(&self) -> Option<&'a Definition> {
        self.record?.definition.as_ref()
    }
}

impl<'a> Comparison<'a> {
    /// Returns the desired columns that exist, each with its existing column.
    fn list_kept_columns(&self) -> impl Iterator<Item = (&Pair<'a>, &OldColumn<'a>)> + Clone {
        self.pairs.iter().filter_map(|pair| Some((pair, pair.old.as_ref()?)))
    }

    /// Returns the desired columns that do not exist yet.
    fn list_added_columns(&self) -> impl Iterator<Item = &Pair<'a>> {
        self.pairs.iter().filter(|pair| pair.old.is_none())
    }
}
