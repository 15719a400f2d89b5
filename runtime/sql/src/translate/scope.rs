//! Resolves the names in a query.

use std::collections::HashMap;
use std::sync::Arc;

use super::types::Type;
use super::value::{Value, quoted};
use crate::{Error, Result};

#[derive(Clone, Debug)]
pub struct Column {
    pub name: String,
    pub ty: Type,
}

/// The columns of a table or query. Names are case-insensitive, as in DuckDB.
#[derive(Debug, Default)]
pub struct Columns {
    list: Vec<Column>,
    /// Column indexes by upper-case name; `None` for an ambiguous name.
    positions: HashMap<String, Option<usize>>,
}

impl Columns {
    pub fn all(&self) -> &[Column] {
        &self.list
    }

    pub fn get(&self, name: &str) -> Result<Option<&Column>> {
        match self.positions.get(name).or_else(|| self.positions.get(&name.to_uppercase())) {
            Some(Some(position)) => Ok(self.list.get(*position)),
            Some(None) => Err(Error::invalid(format!("ambiguous column name {name}"))),
            None => Ok(None),
        }
    }

    /// Returns the column for a positional reference such as `$1`.
    fn numbered(&self, name: &str) -> Option<&Column> {
        let position = name.strip_prefix('$').filter(|_| !self.positions.contains_key(name))?.parse::<usize>().ok()?;
        self.list.get(position.checked_sub(1)?)
    }

    pub fn require(&self, name: &str) -> Result<&Column> {
        self.get(name)?.ok_or_else(|| unknown_column(name, &self.list))
    }
}

impl FromIterator<Column> for Columns {
    fn from_iter<I: IntoIterator<Item = Column>>(columns: I) -> Self {
        let list: Vec<_> = columns.into_iter().collect();
        let mut positions = HashMap::with_capacity(list.len());
        for (position, column) in list.iter().enumerate() {
            positions.entry(column.name.to_uppercase()).and_modify(|shared| *shared = None).or_insert(Some(position));
        }
        Self { list, positions }
    }
}

/// An item of a FROM clause.
#[derive(Clone, Debug)]
pub struct Relation {
    /// The column qualifier in the Snowflake SQL: an alias, or the parts of a table name.
    pub path: Vec<String>,
    /// The column qualifier in the DuckDB SQL.
    pub alias: String,
    pub columns: Arc<Columns>,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Rows,
    Generator,
    /// A `FLATTEN` of another relation's values, which lacks the `SEQ` column.
    LateralFlatten,
}

impl Relation {
    pub fn is_named(&self, qualifier: &[String]) -> bool {
        !self.path.is_empty()
            && self.path.iter().rev().zip(qualifier.iter().rev()).all(|(a, b)| a.eq_ignore_ascii_case(b))
    }

    pub fn value(&self, column: &Column) -> Value {
        Value::new(column.ty.clone(), format!("{}.{}", self.alias, quoted(&column.name)))
    }

    pub fn reject_missing_seq(&self) -> Result<()> {
        match self.origin {
            Origin::LateralFlatten => {
                Err(Error::unsupported("the SEQ column of a lateral FLATTEN (also as part of *)"))
            }
            _ => Ok(()),
        }
    }
}

/// The names that one SELECT or DML statement declares.
#[derive(Debug, Default)]
pub struct Scope {
    pub relations: Vec<Relation>,
    /// The columns merged by USING or NATURAL joins, each with the index range of its source relations.
    pub merged: Vec<(Column, std::ops::Range<usize>)>,
    /// The select list so far, by upper-case alias, with each item's position from 1.
    pub aliases: HashMap<String, (usize, Value)>,
    /// Set when an aggregate or a window function is translated, or the alias of one.
    pub saw_aggregate: std::cell::Cell<bool>,
    /// The positions of the select items that have neither, in order: the keys of `GROUP BY ALL`.
    pub plain_items: Vec<usize>,
}

impl Scope {
    pub fn column(&self, qualifier: &[String], name: &str) -> Result<Option<Value>> {
        let merged = self.merged.iter().rev().find(|(column, _)| column.name.eq_ignore_ascii_case(name));
        if let Some((column, _)) = merged.filter(|_| qualifier.is_empty()) {
            return Ok(Some(Value::new(column.ty.clone(), quoted(&column.name))));
        }
        for relation in self.relations.iter().filter(|relation| qualifier.is_empty() || relation.is_named(qualifier)) {
            if let Some(column) = relation.columns.numbered(name) {
                return Ok(Some(relation.value(relation.columns.require(&column.name)?)));
            }
            match relation.columns.get(name)? {
                // DuckDB reports a name that several relations have.
                Some(column) if qualifier.is_empty() => return Ok(Some(Value::new(column.ty.clone(), quoted(name)))),
                Some(column) => return Ok(Some(relation.value(column))),
                None if name == "SEQ" && !qualifier.is_empty() => relation.reject_missing_seq()?,
                None => {}
            }
        }
        Ok(None)
    }

    pub fn alias(&self, name: &str) -> Option<&(usize, Value)> {
        let found = self.aliases.get(&name.to_uppercase())?;
        self.saw_aggregate.update(|saw| saw || self.plain_items.binary_search(&found.0).is_err());
        Some(found)
    }
}

pub fn unknown_column<'a>(name: &str, known: impl IntoIterator<Item = &'a Column>) -> Error {
    let requested = name.rsplit('.').next().unwrap_or(name).to_uppercase();
    let closest = nodetype::suggest_name(&requested, known.into_iter().map(|column| column.name.as_str()));
    let hint = closest.map(|hint| format!("; {hint}")).unwrap_or_default();
    Error::invalid(format!("column {name} does not exist{hint}"))
}
