//! Queries: common table expressions, set operations, VALUES, ordering and limits.

use std::sync::Arc;

use sqlparser::ast::{
    self, Expr, LimitClause, OrderBy, OrderByExpr, OrderByKind, OrderBySort, Query, SetExpr, SetOperator,
    SetQuantifier, TableAlias,
};

use super::convert;
use super::rows::Rows;
use super::scope::Column;
use super::translator::{Cte, Translator, name, reject, unsupported};
use super::types::Type;
use super::value::{Value, list, quoted};
use crate::{Error, Result};

impl Translator<'_> {
    #[recursive::recursive]
    pub fn query(&mut self, query: &Query) -> Result<Rows> {
        reject(&[
            (!query.locks.is_empty() || query.for_clause.is_some(), "SELECT ... FOR"),
            (query.settings.is_some() || query.format_clause.is_some(), "SETTINGS or FORMAT"),
            (!query.pipe_operators.is_empty(), "the pipe operator"),
        ])?;
        let outer_ctes = self.ctes.len();
        let with = query.with.as_ref().map(|with| self.with(&with.cte_tables)).transpose()?.unwrap_or_default();
        let mut rows = match (&*query.body, &query.order_by) {
            (SetExpr::Select(select), order_by) => self.nested(|this| this.select(select, order_by.as_ref()))?,
            (body, None) => self.set_expr(body)?,
            (body, Some(order_by)) => {
                let rows = self.set_expr(body)?;
                self.nested(|this| this.sort_rows(rows, order_by))?
            }
        };
        self.ctes.truncate(outer_ctes);
        rows.sql.insert_str(0, &with);
        rows.sql += &self.limit(query)?;
        Ok(rows)
    }

    fn with(&mut self, ctes: &[ast::Cte]) -> Result<String> {
        let mut is_recursive = false;
        let mut definitions = Vec::new();
        for cte in ctes {
            let recursive = self.recursive_cte(cte)?;
            is_recursive |= recursive.is_some();
            let hint = if self.is_plain_scan(&cte.query) { "NOT MATERIALIZED " } else { "" };
            let rows = recursive.map_or_else(|| self.query(&cte.query), Ok)?;
            let columns = self.declare_cte(&cte.alias, rows.columns)?;
            definitions.push(format!("{}{columns} AS {hint}({})", quoted(name(&cte.alias.name)), rows.sql));
        }
        Ok(format!("WITH {}{} ", if is_recursive { "RECURSIVE " } else { "" }, list(definitions)))
    }

    /// Adds a CTE to the scope and returns its column list.
    fn declare_cte(&mut self, alias: &TableAlias, mut columns: Vec<Column>) -> Result<String> {
        let renamed = rename(&mut columns, alias)?;
        self.ctes.push(Cte { name: name(&alias.name), columns: Arc::new(columns.into_iter().collect()) });
        Ok(renamed)
    }

    /// Translates `cte` if it references itself. Snowflake does not require the RECURSIVE keyword.
    fn recursive_cte(&mut self, cte: &ast::Cte) -> Result<Option<Rows>> {
        let SetExpr::SetOperation { left, op: SetOperator::Union, set_quantifier, right } = &*cte.query.body else {
            return Ok(None);
        };
        let own_name = name(&cte.alias.name);
        if !references_table(right, &own_name) {
            return Ok(None);
        }
        let query = &cte.query;
        reject(&[
            (query.with.is_some(), "WITH inside a recursive CTE"),
            (query.order_by.is_some() || query.limit_clause.is_some(), "ORDER BY or LIMIT on a recursive CTE"),
        ])?;
        // DuckDB keeps the anchor's types, so they must be wide enough for the recursive term's values.
        let anchor = self.set_expr(left)?;
        let types: Vec<_> = anchor.columns.iter().map(|column| column.ty.widest()).collect();
        let mut rows = anchor.convert(&types, convert::convert)?;
        rows.columns.iter_mut().zip(&types).for_each(|(column, ty)| column.ty = ty.clone());
        self.declare_cte(&cte.alias, rows.columns.clone())?;
        let step = self.set_expr(right)?.convert(&types, convert::assign)?;
        self.ctes.pop();
        rows.sql = format!("({}) UNION {set_quantifier} ({})", rows.sql, step.sql);
        Ok(Some(rows))
    }

    #[recursive::recursive]
    fn set_expr(&mut self, body: &SetExpr) -> Result<Rows> {
        match body {
            SetExpr::Select(select) => self.nested(|this| this.select(select, None)),
            SetExpr::Query(query) => self.query(query).map(|rows| Rows { sql: format!("({})", rows.sql), ..rows }),
            SetExpr::SetOperation { .. } => self.set_operation(body),
            SetExpr::Values(values) => self.values(values),
            _ => Err(unsupported(body)),
        }
    }

    /// Translates a chain of `UNION`, `EXCEPT` and `INTERSECT`, converting all branches to the same column types.
    fn set_operation(&mut self, mut body: &SetExpr) -> Result<Rows> {
        let mut steps = Vec::new();
        while let SetExpr::SetOperation { left, op, set_quantifier, right } = body {
            steps.push((*op, *set_quantifier, &**right));
            body = left;
        }
        steps.reverse();
        let mut branches = vec![self.set_expr(body)?];
        for (_, _, branch) in &steps {
            branches.push(self.set_expr(branch)?);
        }
        let by_name =
            |quantifier| !matches!(quantifier, SetQuantifier::All | SetQuantifier::Distinct | SetQuantifier::None);
        if steps.iter().any(|step| by_name(step.1)) {
            reject(&[(!steps.iter().all(|step| by_name(step.1)), "mixing UNION BY NAME with other set operators")])?;
            branches = Rows::align_by_name(branches)?;
        }
        let columns = Rows::common_columns(&branches)?;
        let types: Vec<_> = columns.iter().map(|column| column.ty.clone()).collect();
        let operators = steps.iter().map(|(op, quantifier, _)| {
            let op = if *op == SetOperator::Minus { SetOperator::Except } else { *op };
            let all = matches!(quantifier, SetQuantifier::All | SetQuantifier::AllByName);
            format!(" {op}{} ", if all { " ALL" } else { "" })
        });
        let is_concatenation = steps.iter().all(|(op, quantifier, _)| {
            *op == SetOperator::Union && matches!(quantifier, SetQuantifier::All | SetQuantifier::AllByName)
        });
        let conversion = if is_concatenation { convert::widen } else { convert::to_operand };
        let mut sql = String::new();
        for (operator, branch) in std::iter::once(String::new()).chain(operators).zip(branches) {
            sql += &format!("{operator}({})", branch.convert(&types, conversion)?.sql);
        }
        Ok(Rows { sql, columns })
    }

    fn values(&mut self, values: &ast::Values) -> Result<Rows> {
        let rows = values.rows.iter().map(|row| self.exprs(&row.content)).collect::<Result<Vec<_>>>()?;
        let width = rows.first().map_or(0, Vec::len);
        if rows.iter().any(|row| row.len() != width) {
            return Err(Error::invalid("the rows of VALUES differ in length"));
        }
        let column = |index: usize| {
            let ty = Type::common(rows.iter().filter_map(|row| Some(&row.get(index)?.ty)))?.detached();
            Ok(Column { name: format!("COLUMN{}", index + 1), ty })
        };
        let columns = (0..width).map(column).collect::<Result<Vec<_>>>()?;
        let row = |row: Vec<Value>| {
            let cells = row.into_iter().zip(&columns).map(|(cell, column)| convert::widen(cell, &column.ty));
            Ok(format!("({})", list(cells.collect::<Result<Vec<_>>>()?)))
        };
        let rows = list(rows.into_iter().map(row).collect::<Result<Vec<_>>>()?);
        let names = list(columns.iter().map(|column| &column.name));
        Ok(Rows { sql: format!("SELECT * FROM (VALUES {rows}) AS _({names})"), columns })
    }

    fn sort_rows(&mut self, rows: Rows, order_by: &OrderBy) -> Result<Rows> {
        let from = self.derived(rows.sql, rows.columns.clone(), None)?;
        Ok(Rows { sql: format!("SELECT * FROM {from}{}", self.order_by(order_by, &rows.columns)?), ..rows })
    }

    /// Translates `order_by`. An unqualified name resolves to a result column before a source column.
    pub fn order_by(&mut self, order_by: &OrderBy, columns: &[Column]) -> Result<String> {
        let items = match &order_by.kind {
            OrderByKind::Expressions(items) => items,
            OrderByKind::All(options) => return Ok(format!(" ORDER BY ALL{options}")),
        };
        let mut keys = Vec::new();
        for item in items {
            let key = match &item.expr {
                Expr::Identifier(ident) => self.scope.alias(&name(ident)).map(|(position, _)| *position),
                Expr::Value(number) => number.to_string().parse().ok(),
                _ => None,
            };
            let key = match key.and_then(|position| Some((position, columns.get(position.checked_sub(1)?)?))) {
                Some((position, Column { ty: Type::Variant, name })) => {
                    let aliased = self.scope.aliases.values().find(|(at, _)| *at == position);
                    aliased.map_or_else(|| Value::new(Type::Variant, quoted(name)), |(_, value)| value.clone())
                }
                Some((position, _)) => Value::new(Type::Other, position.to_string()),
                None => self.expr(&item.expr)?,
            };
            // DuckDB rejects a constant sort key.
            if key.as_text().is_none() && key.ty != Type::Null {
                keys.push(sort_item(key, item)?);
            }
        }
        Ok(if keys.is_empty() { String::new() } else { format!(" ORDER BY {}", list(keys)) })
    }

    fn limit(&mut self, query: &Query) -> Result<String> {
        let (mut limit, offset) = match &query.limit_clause {
            None => (None, None),
            Some(LimitClause::LimitOffset { limit, offset, limit_by }) if limit_by.is_empty() => {
                (limit.as_ref(), offset.as_ref().map(|offset| &offset.value))
            }
            Some(other) => return Err(unsupported(other)),
        };
        if let Some(fetch) = &query.fetch {
            limit = Some(
                fetch
                    .quantity
                    .as_ref()
                    .filter(|_| !fetch.percent && !fetch.with_ties)
                    .ok_or_else(|| unsupported(fetch))?,
            );
        }
        let mut sql = String::new();
        for (keyword, count) in [("LIMIT", limit), ("OFFSET", offset)] {
            if let Some(count) =
                count.map(|count| self.expr(count)).transpose()?.filter(|count| count.as_text() != Some(""))
            {
                sql += &format!(" {keyword} {count}");
            }
        }
        Ok(sql)
    }
}

fn sort_item(key: Value, item: &OrderByExpr) -> Result<String> {
    Ok(format!("{}{}", convert::sort_key(key), direction(item)?))
}

/// Returns the sort direction of `item`. NULL sorts highest; a descending key states this explicitly, so a view sorts
/// the same in any client.
pub fn direction(item: &OrderByExpr) -> Result<&'static str> {
    Ok(match (&item.options.sort, item.options.nulls_first) {
        (Some(OrderBySort::Using(_)), _) => return Err(unsupported(item)),
        (Some(OrderBySort::Desc), Some(false)) => " DESC NULLS LAST",
        (Some(OrderBySort::Desc), _) => " DESC NULLS FIRST",
        (_, Some(true)) => " NULLS FIRST",
        _ => "",
    })
}

/// Returns the opposite of a [`direction`].
pub fn reversed(direction: &str) -> &'static str {
    match direction {
        " DESC NULLS LAST" => " NULLS FIRST",
        " DESC NULLS FIRST" => "",
        " NULLS FIRST" => " DESC NULLS LAST",
        _ => " DESC NULLS FIRST",
    }
}

/// Renames `columns` to the column list of `alias`, and returns that list.
pub fn rename(columns: &mut [Column], alias: &TableAlias) -> Result<String> {
    if alias.columns.len() > columns.len() {
        let (listed, width) = (alias.columns.len(), columns.len());
        return Err(Error::invalid(format!("{} names {listed} columns but has {width}", alias.name)));
    }
    for (column, listed) in columns.iter_mut().zip(&alias.columns) {
        column.name = name(&listed.name);
    }
    let names = list(alias.columns.iter().map(|listed| quoted(name(&listed.name))));
    Ok(if names.is_empty() { names } else { format!("({names})") })
}

/// Returns whether `body` references the unqualified name `table`.
fn references_table(body: &SetExpr, table: &str) -> bool {
    let is_table = |relation: &ast::ObjectName| crate::names::path(relation).is_ok_and(|path| path == [table]);
    ast::visit_relations(body, |relation| match is_table(relation) {
        true => std::ops::ControlFlow::Break(()),
        false => std::ops::ControlFlow::Continue(()),
    })
    .is_break()
}
