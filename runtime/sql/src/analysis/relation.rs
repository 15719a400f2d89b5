//! The columns of a table or a subquery, found by name.

use std::collections::HashMap;
use std::ops::Range;

use nodetype::{Name, Node, Origin};

use super::value::Value;

/// Up to this many columns, a scan is faster than building a map.
const MAX_UNINDEXED_COLUMNS: usize = 64;

/// A list of columns. Those of a parent are borrowed from it.
#[derive(Default)]
pub(super) struct Relation<'a> {
    columns: Columns<'a>,
    /// For a wide relation: the index range from the first to the last column of each case-folded name.
    index: Option<HashMap<Name, Range<usize>>>,
    /// Whether the relation may have additional columns, at any position.
    pub is_open: bool,
    pub layout: Layout,
    /// Whether a column has no alias, so Snowflake names it after the text of its expression.
    has_unnamed: bool,
}

/// How the columns that `*` selects in the warehouse may differ from the declared ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Layout {
    #[default]
    Declared,
    /// A deploy appends a column, wherever it is declared.
    Reordered,
    /// An external table may also have undeclared columns.
    Extended,
}

enum Columns<'a> {
    Parent(u32, &'a Node),
    Selected(Vec<Value>),
}

impl Default for Columns<'_> {
    fn default() -> Self {
        Self::Selected(Vec::new())
    }
}

/// How a name is compared.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Case {
    Exact,
    Any,
}

impl<'a> Relation<'a> {
    /// Returns a relation with unknown columns.
    pub fn open() -> Self {
        Self { is_open: true, ..Self::default() }
    }

    pub fn with_capacity(columns: usize) -> Self {
        Self { columns: Columns::Selected(Vec::with_capacity(columns)), ..Self::default() }
    }

    pub fn from_parent(position: u32, node: &'a Node) -> Self {
        // A view with manually written SQL may have other columns than its node declares.
        let is_open = node.columns.is_empty() || node.settings.override_sql.is_some();
        let layout = match node.settings.external && !node.deferred {
            true => Layout::Extended,
            false if node.is_view() => Layout::Declared,
            false => Layout::Reordered,
        };
        let mut relation = Self { columns: Columns::Parent(position, node), is_open, layout, ..Self::default() };
        relation.index_from(0);
        relation
    }

    pub fn parent(&self) -> Option<&'a Node> {
        match self.columns {
            Columns::Parent(_, node) => Some(node),
            Columns::Selected(_) => None,
        }
    }

    /// Adds a column to a select list.
    pub fn push(&mut self, value: Value) {
        if let Columns::Selected(values) = &mut self.columns {
            self.has_unnamed |= value.name.is_none();
            values.push(value);
            self.index_from(if self.index.is_some() { self.len() - 1 } else { 0 });
        }
    }

    fn index_from(&mut self, start: usize) {
        if self.len() <= MAX_UNINDEXED_COLUMNS {
            return;
        }
        let mut index = self.index.take().unwrap_or_else(|| HashMap::with_capacity(self.len()));
        for position in start..self.len() {
            if let Some(name) = self.name(position) {
                index.entry(name.to_folded()).or_insert(position..position).end = position + 1;
            }
        }
        self.index = Some(index);
    }

    pub fn len(&self) -> usize {
        match &self.columns {
            Columns::Parent(_, node) => node.columns.len(),
            Columns::Selected(values) => values.len(),
        }
    }

    /// Returns whether all column names are known, so that a failed lookup is an error.
    pub fn knows_all_names(&self) -> bool {
        !self.is_open && !self.has_unnamed
    }

    fn name(&self, position: usize) -> Option<&Name> {
        match &self.columns {
            Columns::Parent(_, node) => node.columns.get(position).map(|column| &column.name),
            Columns::Selected(values) => values.get(position)?.name.as_ref(),
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &Name> {
        (0..self.len()).filter_map(|position| self.name(position))
    }

    fn value(&self, position: usize) -> Option<Value> {
        match &self.columns {
            Columns::Parent(parent, node) => {
                let column = node.columns.get(position)?;
                let origin = Origin { parent: *parent, column: u32::try_from(position).ok()? };
                let (name, copy_of) = (Some(column.name.clone()), Some(origin));
                Some(Value { name, copy_of, inputs: vec![origin], ..Value::of_type(column.data_type.clone()) })
            }
            Columns::Selected(values) => values.get(position).cloned(),
        }
    }

    pub fn values(&self) -> impl Iterator<Item = Value> {
        (0..self.len()).filter_map(|position| self.value(position))
    }

    pub fn into_values(self) -> Vec<Value> {
        match self.columns {
            Columns::Selected(values) => values,
            Columns::Parent(..) => self.values().collect(),
        }
    }

    /// Returns every column named `name`.
    pub fn find(&self, name: &Name, case: Case) -> impl Iterator<Item = Value> {
        let candidates = match &self.index {
            Some(index) => index.get(&name.to_folded()).cloned().unwrap_or_default(),
            None => 0..self.len(),
        };
        let is_named = move |found: &Name| if case == Case::Exact { found == name } else { found.matches(name) };
        candidates
            .filter(move |&position| self.name(position).is_some_and(is_named))
            .filter_map(|position| self.value(position))
    }

    pub fn has(&self, name: &Name) -> bool {
        self.find(name, Case::Exact).next().is_some()
    }
}

impl FromIterator<Value> for Relation<'_> {
    fn from_iter<I: IntoIterator<Item = Value>>(values: I) -> Self {
        let mut relation = Self::default();
        values.into_iter().for_each(|value| relation.push(value));
        relation
    }
}
