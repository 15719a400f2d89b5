//! A table's or a view's structure, in the form that is stored and compared.

use nodetype::ddl::{ColumnDef, Lifetime, PrimaryKey, Table, View};
use nodetype::{DataType, Name};

use crate::catalog::Existing;
use crate::digest::Digest;

/// The properties of an object that a deploy can change, except its name.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct ObjectStructure {
    /// Sorted by name, as reordering columns is not a change.
    pub columns: Vec<ColumnStructure>,
    pub transient: bool,
    pub primary_key: Option<PrimaryKey>,
    pub cluster_by: Option<Digest>,
    pub comment: String,
    /// Set only for an object that computes its rows, such as a view.
    pub query: Option<Digest>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct ColumnStructure {
    pub name: Name,
    pub data_type: DataType,
    pub not_null: bool,
    pub default: Option<Digest>,
    pub identity: bool,
    pub comment: String,
}

impl ObjectStructure {
    pub fn from_table(table: &Table) -> Self {
        Self {
            columns: sort_columns(&table.columns),
            transient: table.lifetime == Lifetime::Transient,
            primary_key: table.primary_key.clone(),
            cluster_by: (!table.cluster_by.is_empty()).then(|| Digest::from_expressions(&table.cluster_by)),
            comment: table.comment.clone(),
            query: None,
        }
    }

    pub fn from_view(view: &View) -> Self {
        let query = Some(Digest::from_statements([&view.query]));
        Self { columns: sort_columns(&view.columns), comment: view.comment.clone(), query, ..Self::default() }
    }

    /// Returns the structure of `existing`. A view's columns are omitted, as they depend on its inputs.
    pub fn from_existing(existing: &Existing) -> Self {
        match existing {
            Existing::Table(table) => Self::from_table(table),
            Existing::View(view) => Self { columns: Vec::new(), ..Self::from_view(view) },
        }
    }

    pub fn column(&self, name: &Name) -> Option<&ColumnStructure> {
        self.columns.binary_search_by(|column| column.name.cmp(name)).ok().map(|index| &self.columns[index])
    }

    /// Returns `true` if `self` and `other` accept and return the same rows, ignoring comments and keys.
    pub fn is_load_compatible(&self, other: &Self) -> bool {
        let bare = |column: &ColumnStructure| ColumnStructure { comment: String::new(), ..column.clone() };
        self.query == other.query && self.columns.iter().map(bare).eq(other.columns.iter().map(bare))
    }

    /// Converts a catalog read to the spelling of `sent`. `seen` is the catalog read just after `sent` was deployed.
    pub fn normalize_spelling(&mut self, seen: &Self, sent: &Self) {
        restore(&mut self.transient, &seen.transient, &sent.transient);
        restore(&mut self.primary_key, &seen.primary_key, &sent.primary_key);
        restore(&mut self.cluster_by, &seen.cluster_by, &sent.cluster_by);
        restore(&mut self.comment, &seen.comment, &sent.comment);
    }
}

impl ColumnStructure {
    pub fn of(column: &ColumnDef) -> Self {
        let default = column.default.as_ref().filter(|_| column.identity_start.is_none());
        Self {
            name: column.name.clone(),
            data_type: column.data_type.clone(),
            not_null: column.not_null,
            default: default.map(|default| Digest::from_expressions([default])),
            identity: column.identity_start.is_some(),
            comment: column.comment.clone(),
        }
    }

    /// See [`ObjectStructure::normalize_spelling`].
    pub fn normalize_spelling(&mut self, seen: &Self, sent: &Self) {
        restore(&mut self.data_type, &seen.data_type, &sent.data_type);
        restore(&mut self.not_null, &seen.not_null, &sent.not_null);
        restore(&mut self.default, &seen.default, &sent.default);
        restore(&mut self.identity, &seen.identity, &sent.identity);
        restore(&mut self.comment, &seen.comment, &sent.comment);
    }
}

fn restore<T: PartialEq + Clone>(read: &mut T, seen: &T, sent: &T) {
    if read == seen {
        read.clone_from(sent);
    }
}

fn sort_columns(columns: &[ColumnDef]) -> Vec<ColumnStructure> {
    let mut structures: Vec<ColumnStructure> = columns.iter().map(ColumnStructure::of).collect();
    structures.sort_unstable_by(|left, right| left.name.cmp(&right.name));
    structures
}
