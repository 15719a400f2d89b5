//! The records that a deploy changes, and which of them are unsaved.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use nodetype::{Name, NodeKey, ObjectName, SchemaName};

use super::record::{Intent, ObjectRecord, Ownership, Record};
use super::{MAIN, StoredRecord};
use crate::catalog::Catalog;

/// A journal entry that the next deploy needs if this one is interrupted.
#[derive(Clone, Debug)]
pub struct Note {
    pub(crate) slot: u64,
    pub(crate) purpose: String,
    pub(crate) entry: Entry,
}

#[derive(Clone, Debug)]
pub(crate) enum Entry {
    /// The node is about to change.
    Begin,
    /// The node claims a name for an object that it did not own before.
    Claim(ObjectName, Ownership),
    /// The node's object no longer exists, and its name is available.
    Release,
    /// A rebuild is about to populate this table; `None` once the table is dropped.
    Copy(Option<ObjectName>),
    /// This column of the definition is dropped, and its name is available.
    ColumnGone(Name),
    /// The next statement executes this intent.
    Intend(Intent),
    /// The statement of the pending intent has run.
    Fulfil,
}

/// The part of the state that a plan changes.
#[derive(Clone, Debug, Default)]
pub struct Journal {
    current: BTreeMap<u64, Record>,
    /// The records after a successful deploy; `None` for a record that is deleted.
    outcomes: BTreeMap<u64, Option<Record>>,
    /// The records as they were when their nodes were about to change.
    unclaimed: BTreeMap<u64, Record>,
    unsaved: BTreeSet<u64>,
}

impl Journal {
    /// Adds a record that the plan changes from `before` to `after`.
    pub(crate) fn open(&mut self, slot: u64, before: Record, after: Option<Record>) {
        self.current.insert(slot, before);
        self.outcomes.insert(slot, after);
    }

    /// Adds a record whose intent was resolved. It is saved first, as the names that showed the outcome may be reused.
    pub(crate) fn keep(&mut self, slot: u64, record: Record) {
        self.current.insert(slot, record);
        self.unsaved.insert(slot);
    }

    /// Returns `true` if the plan does not change the state.
    pub fn is_empty(&self) -> bool {
        self.current.is_empty()
    }

    /// Returns `true` if a record changed since [`take_unsaved`](Self::take_unsaved).
    pub fn has_unsaved(&self) -> bool {
        !self.unsaved.is_empty()
    }

    /// Applies `note` to its record.
    pub fn add(&mut self, note: &Note) {
        let Some(record) = self.current.get_mut(&note.slot) else { return };
        if matches!(note.entry, Entry::Begin | Entry::Claim(..)) {
            self.unclaimed.entry(note.slot).or_insert_with(|| record.clone());
        }
        record.unfinished = true;
        self.unsaved.insert(note.slot);
        match (&note.entry, record.objects.get_mut(&note.purpose)) {
            (Entry::Claim(name, ownership), _) => {
                record.objects.insert(note.purpose.clone(), ObjectRecord::new(name, ownership.clone()));
                // The previous definition does not describe this object, and must not mark its rows as disposable.
                if note.purpose == MAIN {
                    record.definition = None;
                }
            }
            (Entry::Release, _) => _ = record.objects.remove(&note.purpose),
            (Entry::Copy(copy), Some(object_record)) => object_record.copy.clone_from(copy),
            (Entry::ColumnGone(column), Some(object_record)) => {
                object_record.moved_columns.insert(column.clone(), None);
            }
            (Entry::Intend(intent), Some(object_record)) => object_record.intent = Some(intent.clone()),
            (Entry::Fulfil, Some(object_record)) => object_record.apply_intent(),
            (Entry::Begin, _) | (_, None) => {}
        }
    }

    /// Discards the outcomes of the nodes in `left_out`. Those that are not in `failed` release their claims.
    pub fn abandon_nodes(&mut self, left_out: &HashSet<&NodeKey>, failed: &HashSet<&NodeKey>) {
        let keyed = self
            .outcomes
            .iter()
            .filter_map(|(slot, after)| Some((*slot, &after.as_ref().or(self.current.get(slot))?.key)));
        let abandoned: Vec<_> =
            keyed.filter(|(_, key)| left_out.contains(key)).map(|(slot, key)| (slot, failed.contains(key))).collect();
        for (slot, has_failed) in abandoned {
            self.outcomes.remove(&slot);
            if let Some(record) = self.unclaimed.remove(&slot).filter(|_| !has_failed) {
                self.unsaved.insert(slot);
                self.current.remove(&slot);
                self.current.extend((!record.objects.is_empty()).then_some((slot, record)));
            }
        }
    }

    /// Returns the schemas of the objects that exist after the plan.
    pub fn schemas(&self) -> Vec<SchemaName> {
        let objects = self.outcomes.values().flatten().flat_map(|record| record.objects.values());
        objects
            .filter_map(|object_record| object_record.name.schema.clone())
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect()
    }

    /// Ends the deploy. `catalog` is a new read of its [schemas](Self::schemas), if any statement ran.
    pub fn finish(&mut self, catalog: Option<&Catalog>) {
        for (slot, outcome) in std::mem::take(&mut self.outcomes) {
            self.unsaved.insert(slot);
            self.current.remove(&slot);
            if let Some(mut record) = outcome {
                catalog.inspect(|catalog| record.observe(catalog));
                self.current.insert(slot, record);
            }
        }
    }

    /// Returns the slots that changed since the last call, and their current records. Save them in one transaction.
    pub fn take_unsaved(&mut self) -> serde_json::Result<(Vec<u64>, Vec<StoredRecord>)> {
        let slots: Vec<u64> = std::mem::take(&mut self.unsaved).into_iter().collect();
        let records = slots.iter().filter_map(|slot| Some(StoredRecord::new(*slot, self.current.get(slot)?)));
        let records = records.collect::<Result<_, _>>()?;
        Ok((slots, records))
    }
}
