//! A translated query.

use super::scope::{Column, Columns};
use super::types::Type;
use super::value::{Value, list, quoted};
use crate::{Error, Result};

/// A DuckDB query, with the columns that Snowflake gives it.
pub struct Rows {
    pub sql: String,
    pub columns: Vec<Column>,
}

impl Rows {
    pub fn expect_width(&self, width: usize) -> Result<()> {
        match self.columns.len() {
            actual if actual == width => Ok(()),
            actual => Err(Error::invalid(format!("a query has {actual} columns where {width} are needed"))),
        }
    }

    pub fn into_scalar(self) -> Result<Value> {
        self.expect_width(1)?;
        let ty = self.columns.into_iter().next().map_or(Type::Other, |column| column.ty);
        Ok(Value::new(ty, format!("({})", self.sql)))
    }

    /// Converts each column to its type in `types`. The query is wrapped only if that changes something.
    pub fn convert(self, types: &[Type], convert: fn(Value, &Type) -> Result<Value>) -> Result<Self> {
        self.expect_width(types.len())?;
        let inner: Vec<_> = (0..types.len()).map(|index| format!("c{index}")).collect();
        let inputs = self.columns.iter().zip(&inner).map(|(column, name)| Value::new(column.ty.clone(), name));
        let outputs = inputs.zip(types).map(|(input, ty)| convert(input, ty)).collect::<Result<Vec<_>>>()?;
        if outputs.iter().map(|output| &output.sql).eq(&inner) {
            return Ok(self);
        }
        let items =
            outputs.iter().zip(&self.columns).map(|(value, column)| format!("{value} AS {}", quoted(&column.name)));
        let sql = format!("SELECT {} FROM ({}) AS _({})", list(items), self.sql, list(inner));
        let columns = self.columns.into_iter().zip(outputs).map(|(column, value)| Column { ty: value.ty, ..column });
        Ok(Self { sql, columns: columns.collect() })
    }

    /// Returns the columns of a union: the first branch's names, with the common type of all `branches`.
    pub fn common_columns(branches: &[Self]) -> Result<Vec<Column>> {
        let first = branches.iter().take(1).flat_map(|branch| &branch.columns);
        let common = |(index, column): (usize, &Column)| {
            let ty = Type::common(branches.iter().filter_map(|branch| Some(&branch.columns.get(index)?.ty)))?;
            Ok(Column { name: column.name.clone(), ty })
        };
        first.enumerate().map(common).collect()
    }

    /// Extends each branch to the columns of all `branches`, in order of first appearance.
    pub fn align_by_name(branches: Vec<Self>) -> Result<Vec<Self>> {
        let mut seen = std::collections::HashSet::new();
        let names = branches.iter().flat_map(|branch| &branch.columns).map(|column| column.name.clone());
        let names: Vec<_> = names.filter(|name| seen.insert(name.to_uppercase())).collect();
        let align = |branch: Self| {
            let own: Columns = branch.columns.into_iter().collect();
            let (mut items, mut columns) = (Vec::new(), Vec::new());
            for name in &names {
                let ty = own.get(name)?.map(|column| column.ty.clone());
                items.push(format!("{}{}", if ty.is_some() { "" } else { "NULL AS " }, quoted(name)));
                columns.push(Column { name: name.clone(), ty: ty.unwrap_or(Type::Null) });
            }
            Ok(Self { sql: format!("SELECT {} FROM ({})", list(items), branch.sql), columns })
        };
        branches.into_iter().map(align).collect()
    }
}
