//! Pairs the columns of an existing table with the desired columns.

use std::collections::{HashMap, HashSet};

use nodetype::ddl::{ColumnDef, Table};
use nodetype::{Column, Name, ObjectName};

use super::ExistingTable;
use crate::planner::node::ObjectContext;
use crate::planner::pairing::Pairs;
use crate::planner::renames::TEMPORARY_SUFFIX;
use crate::state::{ColumnNotes, ColumnStructure, MAIN};

/// A column that exists.
pub(super) struct OldColumn<'a> {
    /// The column with its current name, and otherwise in the spelling of the deployed DDL.
    pub structure: ColumnStructure,
    /// The column's name in the deployed definition, if any.
    pub defined: Option<&'a Name>,
    pub notes: Option<&'a ColumnNotes>,
    pub identity_start: Option<i64>,
    pub has_droppable_default: bool,
}

/// A desired column, with the existing column that stores its values.
pub(super) struct Pair<'a> {
    pub desired: &'a ColumnDef,
    pub structure: ColumnStructure,
    /// The node's column of this name.
    pub column: Option<&'a Column>,
    pub old: Option<OldColumn<'a>>,
}

/// Returns the pairs in the desired column order, and the unpaired existing columns.
pub(super) fn pair<'a>(
    object_context: ObjectContext<'a>,
    table: &'a Table,
    stored: &ExistingTable<'a>,
) -> (Vec<Pair<'a>>, Vec<OldColumn<'a>>) {
    let by_name: HashMap<&Name, &Column> =
        object_context.target.node.columns.iter().map(|column| (&column.name, column)).collect();
    let columns: Vec<Option<&Column>> = table.columns.iter().map(|column| by_name.get(&column.name).copied()).collect();
    let old = list_old_columns(object_context.part.purpose, stored);
    let present: HashSet<&Name> = old.iter().map(|old| &old.structure.name).collect();
    let name = |index: usize| &table.columns[index].name;
    let hint = |index: usize| columns[index]?.renamed_from.as_ref();

    // A hint that is recorded for a column of the same name is already applied, even if that column is now missing.
    let used_hint = |index: usize| stored.deployed()?.columns.get(name(index))?.renamed_from.as_ref();
    let fresh_hint = |index: usize| hint(index).filter(|hint| Some(*hint) != used_hint(index));

    let mut pairs = Pairs::new(columns.len(), old.len());
    pairs.pair_by_key(|index| columns[index]?.id.as_ref(), |index| old[index].notes?.id.as_ref());
    pairs.pair_by_key(|index| (hint(index) != fresh_hint(index)).then(|| name(index)), |index| old[index].defined);
    pairs.pair_by_key(fresh_hint, |index| old[index].defined);
    // For an unrecorded column, a hint is known to be unapplied only if the new name is missing.
    pairs.pair_by_key(
        |index| fresh_hint(index).filter(|_| !present.contains(name(index))),
        |index| Some(&old[index].structure.name),
    );
    pairs.pair_by_key(|index| columns[index]?.role(), |index| old[index].notes?.role.as_deref());
    pairs.pair_by_key(|index| Some(name(index)), |index| old[index].defined);
    pairs.pair_by_key(|index| Some(name(index)), |index| Some(&old[index].structure.name));
    pairs.pair_by_key(|index| Some(name(index).to_folded()), |index| Some(old[index].structure.name.to_folded()));
    pairs.pair_by_key(hint, |index| Some(&old[index].structure.name));
    pairs.pair_by_key(|index| Some(build_temporary_name(name(index))), |index| Some(old[index].structure.name.clone()));
    pairs.pair_by_unique_key(
        |index| table.columns[index].identity_start.map(drop),
        |index| old[index].structure.identity.then_some(()),
    );

    let mut old: Vec<Option<OldColumn<'a>>> = old.into_iter().map(Some).collect();
    let paired = (table.columns.iter().zip(columns).enumerate()).map(|(index, (desired, column))| Pair {
        desired,
        structure: ColumnStructure::of(desired),
        column: column.filter(|_| object_context.part.purpose == MAIN),
        old: pairs.get_stored_index(index).and_then(|stored| old[stored].take()),
    });
    (paired.collect(), old.into_iter().flatten().collect())
}

/// Returns the temporary name of a column until the name `desired` is available.
pub(super) fn build_temporary_name(desired: &Name) -> Name {
    ObjectName { schema: None, name: desired.clone() }.with_suffix(TEMPORARY_SUFFIX).name
}

fn list_old_columns<'a>(purpose: &str, stored: &ExistingTable<'a>) -> Vec<OldColumn<'a>> {
    let sent =
        stored.record.and_then(|record| record.get_deployed_structure(purpose)).filter(|sent| sent.query.is_none());
    let mut defined: HashMap<&Name, &ColumnStructure> = HashMap::new();
    if let Some((sent, object_record)) = sent.zip(stored.object_record) {
        defined
            .extend(sent.columns.iter().filter_map(|column| Some((object_record.column_name(&column.name)?, column))));
    }
    let old_column = |column: &ColumnDef| {
        let (mut structure, sent) = (ColumnStructure::of(column), defined.get(&column.name).copied());
        let defined = sent.map(|sent| &sent.name);
        let seen = stored.object_record.and_then(|object_record| object_record.seen.as_ref()?.column(defined?));
        if let Some((seen, sent)) = seen.zip(sent) {
            structure.normalize_spelling(seen, sent);
        }
        OldColumn {
            structure,
            defined,
            notes: stored.deployed().and_then(|deployed| deployed.columns.get(defined?)),
            identity_start: column.identity_start,
            has_droppable_default: stored
                .object_record
                .zip(defined)
                .is_some_and(|(object_record, name)| object_record.droppable_defaults.contains(name)),
        }
    };
    stored.table.columns.iter().map(old_column).collect()
}
