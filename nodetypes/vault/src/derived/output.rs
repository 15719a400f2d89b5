//! The columns that a derived table takes from its inputs.

use std::collections::HashSet;

use nodetype::{Column, DataType, Name, Node, Origin, Snippet, Source, Sql, sql};

use crate::ghost_conversion::GhostConversion;
use crate::grain::Grain;
use crate::standards::Standards;

/// Builds a node's columns and source. A node with a `from` lists its columns; for any other they are generated.
#[derive(Debug)]
pub struct Output<'a> {
    node: &'a mut Node,
    /// The columns that [`require_column`](Self::require_column) has added or matched.
    claimed: HashSet<Name>,
}

impl<'a> Output<'a> {
    /// Creates a builder for `node`.
    pub fn from_node(node: &'a mut Node) -> Self {
        Self { node, claimed: HashSet::new() }
    }

    /// Returns `true` if the node has only the columns that it lists.
    pub fn is_listed(&self) -> bool {
        !self.node.sources.is_empty()
    }

    /// Ensures that the node has a column for `column` of `input`, named `name` unless the node lists a copy of it.
    pub fn require_column(&mut self, name: &Name, input: &Node, column: &Column, value: &Sql) -> Name {
        let (origin, is_listed) = (self.find_origin(input, column), self.is_listed());
        let columns = &mut self.node.columns;
        let copy = columns.iter().position(|own| is_listed && own.copy_of == origin);
        let is_free = |own: &Column| if is_listed { !self.claimed.contains(&own.name) } else { !own.is_selected() };
        let find_same_named = || columns.iter().position(|own| own.name.matches(name) && is_free(own));
        let position = copy.or_else(find_same_named);
        let listed = position.map(|position| columns.remove(position));
        let mut own =
            listed.unwrap_or(Column { name: name.clone(), line: self.node.file_position.line, ..Column::default() });
        if own.data_type == DataType::Unknown {
            own.data_type = column.data_type.clone();
        }
        own.inputs = origin.into_iter().collect();
        own.copy_of = origin.filter(|_| *value == sql!("{input.key.name}.{column}"));
        let mut expr = Snippet::from_sql(value.clone(), own.line);
        if let Some(Grain { loaded, .. }) =
            Grain::from_declared_node(input).filter(|_| own.copy_of.is_some() && !self.node.is_view())
            && let Some(conversion) = GhostConversion::new((input, column), &own, &[&column.data_type], loaded)
        {
            expr = conversion.apply(&expr, &sql!("{input.key.name}.{loaded}"));
        }
        own.exprs = vec![expr];
        let name = own.name.clone();
        self.node.columns.insert(position.unwrap_or(self.claimed.len()), own);
        self.claimed.insert(name.clone());
        name
    }

    /// Ensures that the node has the key columns of `hub`, and returns their names.
    pub fn require_key(&mut self, hub: &Grain<'_>) -> Vec<Name> {
        let mut require =
            |key: &Column| self.require_column(&key.name, hub.node, key, &sql!("{hub.node.key.name}.{key}"));
        let names: Vec<Name> = hub.key_columns().map(&mut require).collect();
        self.declare_real_rows(&names, hub.key.is_natural);
        names
    }

    /// Sets `real_rows` from the hub's key, which is in the columns `key_names`. A derived table has no ghost dates.
    pub fn declare_real_rows(&mut self, key_names: &[Name], is_natural: bool) {
        let standards = Standards::from_node(self.node);
        let is_real = |column| match is_natural {
            true => standards.is_real_natural_key(column),
            false => Some(standards.is_real_hash_key(column)),
        };
        self.node.settings.real_rows =
            key_names.iter().filter_map(|name| self.node.find_column(name)).find_map(is_real);
    }

    /// Like [`require_column`](Self::require_column), but a node that lists its columns may omit the column.
    pub fn offer_column(&mut self, name: &Name, input: &Node, column: &Column, value: &Sql) {
        let origin = self.find_origin(input, column);
        if !self.is_listed() || self.node.columns.iter().any(|own| own.copy_of == origin) {
            self.require_column(name, input, column, value);
        }
    }

    /// Adds `column` of `input` unchanged, as an optional column. On a name collision, prefixes the name of `input`.
    pub fn pass_through_columns(&mut self, input: &Node, column: &Column) {
        let is_taken = self.node.find_column(&column.name).is_some_and(Column::is_selected);
        let name =
            if is_taken { Name::exact(format!("{}_{}", input.key.name, column.name)) } else { column.name.clone() };
        self.offer_column(&name, input, column, &sql!("{input.key.name}.{column}"));
    }

    /// Sets the node's source to `from`, and its unique key to `grain`.
    pub fn finish(self, from: Sql, grain: Vec<Name>) {
        let node = self.node;
        for column in &mut node.columns {
            column.needs_cast = true;
            // The table is recomputed, so an upstream change loses no data here.
            column.recipes.clear();
        }
        match node.sources.first_mut() {
            Some(source) => source.from.sql = from,
            None => {
                node.sources
                    .push(Source { name: "Inputs".to_owned(), from: Snippet::from_sql(from, node.file_position.line) });
            }
        }
        node.settings.unique_key = grain;
        node.settings.deletes_by_absence = true;
        node.settings.replaces_unmatched = true;
    }

    fn find_origin(&self, input: &Node, column: &Column) -> Option<Origin> {
        let parent = self.node.parents.iter().position(|parent| parent.index == input.index)?;
        let column = input.columns.iter().position(|own| own.name == column.name)?;
        Some(Origin { parent: parent as u32, column: column as u32 })
    }
}
