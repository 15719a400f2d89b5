//! The state of one node: its identity, its deployed definition, and the objects that store its rows.

use std::collections::{BTreeMap, BTreeSet};

use nodetype::{Name, NodeKey, ObjectName};

use super::MAIN;
use super::definition::Definition;
use super::object_structure::ObjectStructure;
use crate::catalog::{Catalog, Existing};

/// One node's row of the state. Only `objects` and `unfinished` change before a deploy has ended.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Record {
    pub key: NodeKey,
    pub id: Option<String>,
    /// A hint that is already applied.
    pub renamed_from: Option<NodeKey>,
    /// `None` until the first deploy of its object has ended.
    pub definition: Option<Definition>,
    /// Keyed by purpose.
    pub objects: BTreeMap<String, ObjectRecord>,
    /// A deploy started to change the node, and did not finish.
    pub unfinished: bool,
}

/// The record of one of a node's objects.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct ObjectRecord {
    pub name: ObjectName,
    pub ownership: Ownership,
    /// The structure in the catalog just after the deploy, if it differs from the definition.
    pub seen: Option<ObjectStructure>,
    /// The columns whose default came from `CREATE TABLE`. Snowflake cannot drop other defaults.
    pub droppable_defaults: BTreeSet<Name>,
    /// The columns of the definition that an unfinished deploy has renamed or dropped.
    pub moved_columns: MovedColumns,
    /// The table that an unfinished rebuild was populating.
    pub copy: Option<ObjectName>,
    /// A statement that may or may not have run.
    pub intent: Option<Intent>,
}

pub(crate) type MovedColumns = BTreeMap<Name, Option<Name>>;

/// Whether and how a node manages an object.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Ownership {
    /// A managed table or view.
    #[default]
    Owned,
    /// A managed object of this Snowflake-specific kind.
    Native(String),
    /// An external object.
    External,
}

/// A rename from an existing name to an unused one, so the catalog shows whether it took effect.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Intent {
    Move(ObjectName),
    /// The table is dropped and replaced by its complete copy, whose columns have these names.
    Replace(MovedColumns),
    /// `column` is the column's name in the definition, if any.
    RenameColumn {
        column: Option<Name>,
        from: Name,
        to: Name,
    },
}

impl Record {
    pub fn main(&self) -> Option<&ObjectRecord> {
        self.objects.get(MAIN)
    }

    /// Returns the structure that was deployed for `purpose`.
    pub fn get_deployed_structure(&self, purpose: &str) -> Option<&ObjectStructure> {
        self.definition.as_ref()?.structures.get(purpose)
    }

    /// Returns `true` if the object for `purpose` has changed since the last deploy.
    pub fn has_drifted(&self, purpose: &str, catalog: &Catalog) -> bool {
        let Some((object_record, sent)) = self.objects.get(purpose).zip(self.get_deployed_structure(purpose)) else {
            return false;
        };
        catalog.structure(&object_record.name) != *object_record.seen.as_ref().unwrap_or(sent)
    }

    /// Records the structure that `catalog` reports for the objects that have just been deployed.
    pub fn observe(&mut self, catalog: &Catalog) {
        for (purpose, object_record) in &mut self.objects {
            let sent = self.definition.as_ref().and_then(|definition| definition.structures.get(purpose));
            object_record.seen =
                sent.and_then(|sent| Some(catalog.structure(&object_record.name)).filter(|seen| seen != sent));
        }
    }

    /// Resolves each intent against `catalog`. Returns `false` if there was none.
    pub fn resolve_intents(&mut self, catalog: &Catalog) -> bool {
        let mut had_intent = false;
        for object_record in self.objects.values_mut().filter(|object_record| object_record.intent.is_some()) {
            had_intent = true;
            if object_record.intent_has_happened(catalog) {
                object_record.apply_intent();
            }
            object_record.intent = None;
        }
        had_intent
    }
}

impl ObjectRecord {
    pub fn new(name: &ObjectName, ownership: Ownership) -> Self {
        Self { name: name.clone(), ownership, ..Self::default() }
    }

    /// Returns `true` if the node manages the object.
    pub fn is_owned(&self) -> bool {
        self.ownership != Ownership::External
    }

    /// Returns every name that the object may currently have.
    pub fn names(&self) -> impl Iterator<Item = &ObjectName> {
        let destination = if let Some(Intent::Move(to)) = &self.intent { Some(to) } else { None };
        [Some(&self.name), self.copy.as_ref(), destination].into_iter().flatten()
    }

    /// Returns the current name of the column `defined`, or `None` if it was dropped.
    pub fn column_name<'a>(&'a self, defined: &'a Name) -> Option<&'a Name> {
        self.moved_columns.get(defined).map_or(Some(defined), Option::as_ref)
    }

    fn intent_has_happened(&self, catalog: &Catalog) -> bool {
        let found = catalog.objects.get(&self.name);
        let is_now_at = |name: &ObjectName| found.is_none() && catalog.objects.contains_key(name);
        match (&self.intent, found) {
            (Some(Intent::Move(to)), _) => is_now_at(to),
            (Some(Intent::Replace(_)), _) => self.copy.as_ref().is_some_and(is_now_at),
            (Some(Intent::RenameColumn { from, to, .. }), Some(Existing::Table(table))) => {
                let has = |name: &Name| table.columns.iter().any(|column| column.name == *name);
                has(to) && !has(from)
            }
            _ => false,
        }
    }

    /// Applies the pending intent to this record.
    pub fn apply_intent(&mut self) {
        match self.intent.take() {
            Some(Intent::Move(to)) => self.name = to,
            Some(Intent::Replace(columns)) => {
                self.name = self.copy.take().unwrap_or_default();
                self.moved_columns = columns;
            }
            Some(Intent::RenameColumn { column: Some(column), to, .. }) => {
                self.moved_columns.insert(column, Some(to));
            }
            Some(Intent::RenameColumn { .. }) | None => {}
        }
    }
}

impl Catalog {
    /// Returns the structure of the object `name`, which is empty if the object does not exist.
    fn structure(&self, name: &ObjectName) -> ObjectStructure {
        self.objects.get(name).map(ObjectStructure::from_existing).unwrap_or_default()
    }
}
