//! Resolves names to columns.

use std::rc::Rc;

use nodetype::{Name, Problem};

use super::errors;
use super::relation::{Case, Relation};
use super::value::Value;

/// One entry of a `FROM` clause.
pub(super) struct Table<'a> {
    /// The qualifier of the table's columns.
    pub alias: Option<Name>,
    pub relation: Rc<Relation<'a>>,
}

impl Table<'_> {
    pub fn unknown(alias: Option<Name>) -> Self {
        Self { alias, relation: Rc::new(Relation::open()) }
    }

    fn is_in(&self, schema: &Name) -> bool {
        self.relation.parent().and_then(|node| node.object.schema.as_ref()).is_none_or(|own| own.name == *schema)
    }
}

/// The names visible to an expression. The lookup order is columns, aliases, then the enclosing query.
#[derive(Clone, Copy, Default)]
pub(super) struct Scope<'s> {
    pub tables: &'s [Table<'s>],
    /// The columns merged by `USING` and `NATURAL` joins, if there is such a join.
    pub merged: Option<&'s [Value]>,
    /// The select list so far, or a lambda's parameters.
    pub aliases: Option<&'s Relation<'s>>,
    pub outer: Option<&'s Scope<'s>>,
}

/// The result of a name lookup in one scope level.
enum Match {
    None,
    One(Value),
    /// An ambiguous match, with a value that represents any of the candidates.
    Several(Value),
}

impl Match {
    fn from_candidates(mut found: impl Iterator<Item = Value>) -> Self {
        match (found.next(), found.next()) {
            (None, _) => Self::None,
            (Some(only), None) => Self::One(only),
            (Some(first), Some(second)) => Self::Several(found.fold(first.or(second), Value::or)),
        }
    }
}

impl<'s> Scope<'s> {
    /// Resolves a column reference such as `CITY`, `C.CITY` or `DW.CUSTOMER.CITY`.
    pub fn column(&self, parts: &[Name]) -> Result<Value, Problem> {
        match parts {
            [] => Ok(Value::default()),
            [name] => self.resolve_unqualified(name),
            [qualifier @ .., name] => self.resolve_qualified(qualifier, name),
        }
    }

    /// Resolves a node's column without an expression by case-insensitive lookup of `name` in the scope's tables.
    pub fn resolve_source_column(&self, name: &Name) -> Result<Value, Problem> {
        let found = match self.find_in_tables(name, Case::Exact) {
            Match::None => self.find_in_tables(name, Case::Any),
            exact => exact,
        };
        match found {
            Match::One(value) => Ok(value),
            Match::Several(_) => Err(errors::describe_ambiguous_column(name, self.tables, true)),
            Match::None if self.may_have_any_column() => Ok(Value::default()),
            Match::None => Err(errors::describe_missing_source_column(name, self.tables)),
        }
    }

    pub fn levels(&self) -> impl Iterator<Item = &Scope<'s>> {
        std::iter::successors(Some(self), |scope| scope.outer)
    }

    pub fn may_have_any_column(&self) -> bool {
        self.tables.iter().any(|table| !table.relation.knows_all_names())
    }

    fn find_in_tables(&self, name: &Name, case: Case) -> Match {
        let is_named = |value: &&Value| value.name.as_ref() == Some(name);
        if let Some(merged) = self.merged.unwrap_or_default().iter().find(is_named) {
            return Match::One(merged.clone());
        }
        match Match::from_candidates(self.tables.iter().flat_map(|table| table.relation.find(name, case))) {
            // Snowflake reportedly picks one side of a join with `USING`.
            Match::Several(either) if self.merged.is_some() => Match::One(either),
            found => found,
        }
    }

    fn resolve_unqualified(&self, name: &Name) -> Result<Value, Problem> {
        for level in self.levels() {
            let alias = || {
                Match::from_candidates(level.aliases.into_iter().flat_map(|aliases| aliases.find(name, Case::Exact)))
            };
            return match level.find_in_tables(name, Case::Exact) {
                Match::One(value) => Ok(value),
                Match::Several(either) => match alias() {
                    Match::One(alias) => Ok(either.or(alias)),
                    _ => Err(errors::describe_ambiguous_column(name, level.tables, false)),
                },
                Match::None if level.may_have_any_column() => Ok(Value::default()),
                Match::None => match alias() {
                    Match::One(value) | Match::Several(value) => Ok(value),
                    Match::None => continue,
                },
            };
        }
        Err(errors::describe_unknown_column(name, self))
    }

    fn resolve_qualified(&self, qualifier: &[Name], name: &Name) -> Result<Value, Problem> {
        let mut searched = None;
        // An inner table that lacks the column does not shadow an outer table with the same alias.
        for level in self.levels() {
            let Some(table) = level.table(qualifier) else { continue };
            return match Match::from_candidates(table.relation.find(name, Case::Exact)) {
                Match::One(value) => Ok(value),
                Match::Several(either) if either.copy_of.is_some() => Ok(either),
                Match::Several(_) => Err(errors::describe_ambiguous_column(name, std::slice::from_ref(table), false)),
                Match::None if !table.relation.knows_all_names() => Ok(Value::default()),
                Match::None => {
                    searched = searched.or(Some(table));
                    continue;
                }
            };
        }
        match searched {
            Some(table) => Err(errors::describe_missing_table_column(name, table, self)),
            None => self.describe_unknown_table(qualifier).map_or(Ok(Value::default()), Err),
        }
    }

    /// Returns the table at this level that `qualifier` names.
    pub fn table(&self, qualifier: &[Name]) -> Option<&'s Table<'s>> {
        let (alias, rest) = qualifier.split_last()?;
        let mut named = self.tables.iter().filter(|table| table.alias.as_ref() == Some(alias));
        match rest.last() {
            Some(schema) => named.clone().find(|table| table.is_in(schema)).or_else(|| named.next()),
            None => named.next(),
        }
    }

    /// Returns the error for a `qualifier` that names no known table, or `None` if it may resolve to something else.
    pub fn describe_unknown_table(&self, qualifier: &[Name]) -> Option<Problem> {
        let is_nameless = |table: &Table<'_>| table.alias.is_none() && table.relation.is_open;
        let may_be_hidden = self.levels().any(|level| level.tables.iter().any(is_nameless));
        let is_parameter = |name| self.levels().any(|level| level.tables.is_empty() && level.has_alias(name));
        let (first, alias) = (qualifier.first()?, qualifier.last()?);
        (!may_be_hidden && !is_parameter(first)).then(|| errors::describe_unknown_table(alias, self))
    }

    fn has_alias(&self, name: &Name) -> bool {
        self.aliases.is_some_and(|aliases| aliases.has(name))
    }
}
