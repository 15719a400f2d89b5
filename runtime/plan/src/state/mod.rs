//! The stored state of an environment's deploys, and its format.

mod conversion;
mod definition;
mod journal;
mod logic;
mod object_structure;
mod record;
mod wire;

use std::collections::{BTreeSet, HashMap};

pub(crate) use definition::{ColumnNotes, Definition};
pub(crate) use journal::Entry;
pub use journal::{Journal, Note};
pub(crate) use logic::{LoadRemoval, Logic};
use nodetype::{ObjectName, Problem, SchemaName};
pub(crate) use object_structure::{ColumnStructure, ObjectStructure};
use rayon::prelude::*;
pub(crate) use record::{Intent, MovedColumns, ObjectRecord, Ownership, Record};
use wire::FORMAT;
pub(crate) use wire::is_changed_default;

use crate::catalog::Catalog;
use crate::digest::Digest;

/// The purpose of a node's own object, as opposed to its side tables.
pub(crate) const MAIN: &str = "";

/// One row of the state table.
#[derive(Clone, Debug)]
pub struct StoredRecord {
    /// Identifies the row within its environment, and is stable across renames of its node.
    pub slot: u64,
    /// The version of the format of `json`.
    pub format: u32,
    /// The node's key, for display.
    pub node: String,
    /// The object that the node owns, which no other environment may claim. Empty for none.
    pub object: String,
    /// The serialized record.
    pub json: String,
}

/// The records of one environment.
#[derive(Debug, Default)]
pub struct State {
    /// The records with their slots, oldest first.
    pub(crate) records: Vec<(u64, Record)>,
    /// The indices of the records that differ from the stored rows because their intents were resolved.
    pub(crate) settled: Vec<usize>,
    pub(crate) digest: Digest,
    foreign: HashMap<String, String>,
}

impl StoredRecord {
    fn new(slot: u64, record: &Record) -> serde_json::Result<Self> {
        let owned = record.main().filter(|object_record| object_record.ownership != Ownership::External);
        let object = owned.map(|object_record| object_record.name.to_string()).unwrap_or_default();
        Ok(Self {
            slot,
            format: FORMAT,
            node: record.key.to_string(),
            object,
            json: serde_json::to_string(&wire::Record::from(record.clone()))?,
        })
    }

    fn read(&self) -> Result<(u64, Record), Problem> {
        let Self { slot, format, node, json, .. } = self;
        if !(1..=FORMAT).contains(format) {
            let problem = format!("unsupported format {format} in the state of {node}, expected 1 to {FORMAT}");
            return Err(Problem::new(problem).help("upgrade nodetype"));
        }
        serde_json::from_str::<wire::Record>(json).map(|record| (*slot, record.into())).map_err(|cause| {
            Problem::new(format!("the state of {node} cannot be read: {cause}"))
                .help("delete its row from the state table, and the next deploy adopts its object")
        })
    }
}

impl State {
    /// Reads an environment's rows.
    pub fn read(mut rows: Vec<StoredRecord>) -> Result<Self, Problem> {
        rows.sort_unstable_by(|left, right| (left.slot, &left.json).cmp(&(right.slot, &right.json)));
        // Identical rows do not conflict, and the next write of their slot replaces them all.
        rows.dedup_by(|left, right| (left.slot, &left.json) == (right.slot, &right.json));
        let records: Vec<_> = rows.par_iter().map(StoredRecord::read).collect::<Result<_, _>>()?;
        reject_conflicts(&records)?;
        let digest = Digest::of(rows.par_iter().map(|row| Digest::of([&row.json])).collect::<Vec<_>>());
        Ok(Self { records, digest, ..Self::default() })
    }

    /// Adds an object that belongs to another project or environment, which `owner` describes.
    pub fn add_foreign(&mut self, object: &str, owner: String) {
        self.foreign.insert(object.to_owned(), owner);
    }

    pub(crate) fn find_foreign_owner(&self, object: &ObjectName) -> Option<&String> {
        (!self.foreign.is_empty()).then(|| self.foreign.get(&object.to_string()))?
    }

    /// Returns `true` if any record has the format that includes tests.
    pub(crate) fn records_tests(&self) -> bool {
        self.records
            .iter()
            .any(|(_, record)| record.definition.as_ref().is_some_and(|deployed| deployed.logic.is_some()))
    }

    /// Returns the schemas that may contain the records' objects.
    pub fn schemas(&self) -> BTreeSet<&SchemaName> {
        let objects = self.records.iter().flat_map(|(_, record)| record.objects.values());
        objects.flat_map(ObjectRecord::names).filter_map(|name| name.schema.as_ref()).collect()
    }

    /// Determines from `catalog` which renames of an interrupted deploy took effect.
    pub fn resolve_intents(&mut self, catalog: &Catalog) {
        let records = self.records.iter_mut().enumerate();
        self.settled =
            records.filter_map(|(position, (_, record))| record.resolve_intents(catalog).then_some(position)).collect();
    }
}

/// Rejects two records with one slot or one managed object. The second would look like that of a deleted node.
fn reject_conflicts(records: &[(u64, Record)]) -> Result<(), Problem> {
    let same_slot = records.array_windows().find(|[one, next]| one.0 == next.0).map(|[one, next]| (one, next));
    let mut owners = HashMap::with_capacity(records.len());
    let same_object = || {
        records.iter().find_map(|entry| {
            let object_record =
                entry.1.main().filter(|object_record| object_record.is_owned() && object_record.intent.is_none())?;
            Some((owners.insert(&object_record.name, entry)?, entry))
        })
    };
    let Some(((first_slot, first), (second_slot, second))) = same_slot.or_else(same_object) else { return Ok(()) };
    let message = format!(
        "the state is inconsistent: the rows of {} (slot {first_slot}) and {} (slot {second_slot}) have one slot or one object",
        first.key, second.key
    );
    Err(Problem::new(message)
        .help("delete the outdated row from the state table, or both, and the next deploy adopts the object"))
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
