//! PIVOT and UNPIVOT.

use sqlparser::ast::{Expr, ExprWithAlias, Ident, NullInclusion, PivotValueSource, TableFactor};

use super::call::Filter;
use super::rows::Rows;
use super::scope::Column;
use super::translator::{Translator, name, unsupported};
use super::types::Type;
use super::value::{Value, list, quoted};
use super::{convert, functions, predicate};
use crate::{Error, Result};

impl Translator<'_> {
    pub fn pivot(&mut self, factor: &TableFactor) -> Result<Rows> {
        match factor {
            TableFactor::Pivot { table, aggregate_functions, value_column, value_source, default_on_null, .. } => {
                let PivotValueSource::List(values) = value_source else {
                    return Err(Error::unsupported("PIVOT without a list of values"));
                };
                let ([aggregate], [key]) = (aggregate_functions.as_slice(), value_column.as_slice()) else {
                    return Err(unsupported(factor));
                };
                let from = self.table_factor(table)?;
                self.translate_pivot(&from, aggregate, key, values, default_on_null.as_ref())
            }
            TableFactor::Unpivot { table, value: Expr::Identifier(value), name, columns, null_inclusion, .. } => {
                let from = self.table_factor(table)?;
                self.translate_unpivot(
                    &from,
                    name,
                    value,
                    columns,
                    *null_inclusion == Some(NullInclusion::IncludeNulls),
                )
            }
            _ => Err(unsupported(factor)),
        }
    }

    /// Translates PIVOT: a column for each of `values`, grouped by the columns that the pivot does not read.
    fn translate_pivot(
        &mut self,
        from: &str,
        aggregate: &ExprWithAlias,
        key: &Expr,
        values: &[ExprWithAlias],
        default: Option<&Expr>,
    ) -> Result<Rows> {
        let Expr::Function(function) = &aggregate.expr else { return Err(unsupported(&aggregate.expr)) };
        let key = self.expr(key)?;
        let mut read = self.arguments(function)?;
        read.push(key.clone());
        let mut outputs = self.list_columns_except(&read);
        let suffix = list(aggregate.alias.as_ref().map(|alias| format!("_{}", name(alias))));
        for value in values {
            let filter = Filter(predicate::compare(key.clone(), predicate::SAME, self.expr(&value.expr)?)?);
            let mut cell = vec![self.filtered_function(function, Some(filter))?];
            cell.extend(self.exprs(default)?);
            let title = value.alias.as_ref().map_or_else(|| value.expr.to_string(), name);
            outputs.push((title + &suffix, functions::call("COALESCE", cell)?));
        }
        Ok(build_select(outputs, &format!("{from} GROUP BY ALL")))
    }

    /// Translates UNPIVOT: a row for each of `columns`.
    fn translate_unpivot(
        &mut self,
        from: &str,
        key: &Ident,
        value: &Ident,
        columns: &[ExprWithAlias],
        nulls: bool,
    ) -> Result<Rows> {
        let cells = self.exprs(columns.iter().map(|column| &column.expr))?;
        let mut outputs = self.list_columns_except(&cells);
        let title = |column: &ExprWithAlias| match (&column.alias, &column.expr) {
            (Some(ident), _) | (None, Expr::Identifier(ident)) => Ok(Value::text(&name(ident))),
            (None, other) => Err(unsupported(other)),
        };
        let titles = columns.iter().map(title).collect::<Result<Vec<_>>>()?;
        let (cells, ty) = convert::unify(cells)?;
        outputs.push((name(key), Value::new(Type::TEXT, format!("unnest([{}])", list(titles)))));
        outputs.push((name(value), Value::new(ty, format!("unnest([{}])", list(cells)))));
        let mut rows = build_select(outputs, from);
        if !nulls {
            rows.sql = format!("SELECT * FROM ({}) WHERE {} IS NOT NULL", rows.sql, quoted(name(value)));
        }
        Ok(rows)
    }

    fn list_columns_except(&self, read: &[Value]) -> Vec<(String, Value)> {
        let is_read = |column: &Column| {
            read.iter().any(|value| value.sql.to_uppercase().ends_with(&quoted(&column.name).to_uppercase()))
        };
        let relations = self.scope.relations.iter();
        let columns =
            relations.flat_map(|relation| relation.columns.all().iter().map(move |column| (relation, column)));
        columns
            .filter(|(_, column)| !is_read(column))
            .map(|(relation, column)| (column.name.clone(), relation.value(column)))
            .collect()
    }
}

fn build_select(outputs: Vec<(String, Value)>, from: &str) -> Rows {
    let items = list(outputs.iter().map(|(name, value)| format!("{value} AS {}", quoted(name))));
    let columns = outputs.into_iter().map(|(name, value)| Column { name, ty: value.ty.detached() });
    Rows { sql: format!("SELECT {items} FROM {from}"), columns: columns.collect() }
}
