//! One SELECT: its list, wildcards and grouping.

use sqlparser::ast::{
    Distinct, ExcludeSelectItem, Expr, GroupByExpr, OrderBy, RenameSelectItem, Select, SelectItem,
    SelectItemQualifiedWildcardKind, Top, TopQuantity, WildcardAdditionalOptions,
};

use super::json;
use super::rows::Rows;
use super::scope::{Column, Relation};
use super::translator::{Translator, last_name, name, reject, unsupported};
use super::types::Type;
use super::value::{Value, list, quoted};
use crate::{Error, Result};

/// A result column's name and expression.
type Output = (String, Value);

impl Translator<'_> {
    pub fn select(&mut self, select: &Select, order_by: Option<&OrderBy>) -> Result<Rows> {
        reject(&[
            (!select.connect_by.is_empty(), "CONNECT BY"),
            (select.into.is_some(), "SELECT INTO"),
            (matches!(select.distinct, Some(Distinct::On(_))), "DISTINCT ON"),
            (!select.named_window.is_empty(), "the WINDOW clause"),
            (!select.lateral_views.is_empty(), "LATERAL VIEW"),
            (select.exclude.is_some(), "EXCLUDE after a select list"),
            (select.prewhere.is_some(), "PREWHERE"),
            (
                select.cluster_by.len() + select.distribute_by.len() + select.sort_by.len() > 0,
                "CLUSTER, DISTRIBUTE or SORT BY",
            ),
        ])?;
        let from = self.from("FROM", &select.from, &select.projection)?;
        let is_distinct = select.distinct == Some(Distinct::Distinct);
        let (mut items, mut columns) = (Vec::new(), Vec::new());
        for item in &select.projection {
            self.scope.saw_aggregate.set(false);
            let (mut sql, outputs) = self.select_item(item)?;
            if is_distinct && outputs.iter().any(|(_, value)| value.ty == Type::Variant) {
                sql = list(
                    outputs
                        .iter()
                        .map(|(name, value)| format!("{} AS {}", json::to_canonical(value.clone()), quoted(name))),
                );
            }
            items.push(sql);
            for (name, value) in outputs {
                columns.push(Column { name: name.clone(), ty: value.ty.clone().detached() });
                self.scope.plain_items.extend((!self.scope.saw_aggregate.get()).then_some(columns.len()));
                if matches!(item, SelectItem::ExprWithAlias { .. } | SelectItem::UnnamedExpr(_)) {
                    self.scope.aliases.entry(name.to_uppercase()).or_insert((columns.len(), value));
                }
            }
        }
        let distinct = if is_distinct { "DISTINCT " } else { "" };
        let sql = [
            format!("SELECT {distinct}{}", list(items)),
            from,
            self.clause("WHERE", select.selection.as_ref())?,
            self.group_by(&select.group_by)?,
            self.clause("HAVING", select.having.as_ref())?,
            self.clause("QUALIFY", select.qualify.as_ref())?,
            order_by.map(|order_by| self.order_by(order_by, &columns)).transpose()?.unwrap_or_default(),
            select.top.as_ref().map(|top| self.top(top)).transpose()?.unwrap_or_default(),
        ];
        Ok(Rows { sql: sql.concat(), columns })
    }

    fn top(&mut self, top: &Top) -> Result<String> {
        match top.quantity.as_ref().filter(|_| !top.percent && !top.with_ties) {
            Some(TopQuantity::Constant(count)) => Ok(format!(" LIMIT {count}")),
            Some(TopQuantity::Expr(count)) => Ok(format!(" LIMIT {}", self.expr(count)?)),
            None => Err(unsupported(top)),
        }
    }

    fn select_item(&mut self, item: &SelectItem) -> Result<(String, Vec<Output>)> {
        let (expr, name) = match item {
            SelectItem::ExprWithAlias { expr, alias } => (expr, name(alias)),
            SelectItem::UnnamedExpr(expr) => (expr, get_implicit_name(expr)),
            SelectItem::Wildcard(options) => return self.wildcard(None, options),
            SelectItem::QualifiedWildcard(SelectItemQualifiedWildcardKind::ObjectName(qualifier), options) => {
                return self.wildcard(Some(&crate::names::path(qualifier)?), options);
            }
            _ => return Err(unsupported(item)),
        };
        let value = self.expr(expr)?;
        Ok((format!("{value} AS {}", quoted(&name)), vec![(name, value)]))
    }

    pub fn wildcard(
        &mut self,
        qualifier: Option<&[String]>,
        options: &WildcardAdditionalOptions,
    ) -> Result<(String, Vec<Output>)> {
        reject(&[(options.opt_except.is_some(), "* EXCEPT"), (options.opt_alias.is_some(), "an alias on *")])?;
        let relation = qualifier.map(|qualifier| {
            let found = self.scope.relations.iter().find(|relation| relation.is_named(qualifier));
            found.ok_or_else(|| Error::invalid(format!("nothing in FROM is named {}", qualifier.join("."))))
        });
        let (star, mut outputs) = match relation.transpose()? {
            Some(relation) => (format!("{}.*", relation.alias), list_outputs(relation)?),
            None => ("*".to_owned(), self.expand_wildcard()?),
        };
        let is_plain = options.to_string().is_empty() && (qualifier.is_some() || self.scope.merged.is_empty());
        if is_plain {
            return Ok((star, outputs));
        }
        self.apply_options(&mut outputs, options)?;
        Ok((list(outputs.iter().map(|(name, value)| format!("{value} AS {}", quoted(name)))), outputs))
    }

    /// Expands `*`: first the columns that joins merged, then the others.
    fn expand_wildcard(&self) -> Result<Vec<Output>> {
        let merged = &self.scope.merged;
        let shared =
            merged.iter().map(|(column, _)| (column.name.clone(), Value::new(column.ty.clone(), quoted(&column.name))));
        let mut outputs: Vec<_> = shared.collect();
        for (index, relation) in self.scope.relations.iter().enumerate() {
            let is_merged = |name: &str| {
                merged
                    .iter()
                    .any(|(column, relations)| relations.contains(&index) && column.name.eq_ignore_ascii_case(name))
            };
            outputs.extend(list_outputs(relation)?.into_iter().filter(|(name, _)| !is_merged(name)));
        }
        Ok(outputs)
    }

    fn apply_options(&mut self, outputs: &mut Vec<Output>, options: &WildcardAdditionalOptions) -> Result<()> {
        reject(&[(options.opt_ilike.is_some(), "* ILIKE")])?;
        // In an explicit select list, two columns with the same name in one relation would be ambiguous.
        let mut seen = std::collections::HashSet::new();
        if let Some((name, _)) = outputs.iter().find(|(_, value)| !seen.insert(value.sql.to_uppercase())) {
            return Err(Error::invalid(format!("ambiguous column name {name}")));
        }
        let position = |outputs: &[Output], requested: &str| {
            let found = outputs.iter().position(|(name, _)| name.eq_ignore_ascii_case(requested));
            found.ok_or_else(|| Error::invalid(format!("column {requested} does not exist")))
        };
        let excluded = match &options.opt_exclude {
            Some(ExcludeSelectItem::Single(column)) => std::slice::from_ref(column),
            Some(ExcludeSelectItem::Multiple(columns)) => columns,
            None => &[],
        };
        for column in excluded {
            outputs.remove(position(outputs, &last_name(column)?)?);
        }
        for replacement in options.opt_replace.iter().flat_map(|replace| &replace.items) {
            let at = position(outputs, &name(&replacement.column_name))?;
            outputs[at].1 = self.expr(&replacement.expr)?;
        }
        let renamed = match &options.opt_rename {
            Some(RenameSelectItem::Single(column)) => std::slice::from_ref(column),
            Some(RenameSelectItem::Multiple(columns)) => columns,
            None => &[],
        };
        let positions =
            renamed.iter().map(|column| position(outputs, &name(&column.ident))).collect::<Result<Vec<_>>>()?;
        for (at, column) in positions.into_iter().zip(renamed) {
            outputs[at].0 = name(&column.alias);
        }
        Ok(())
    }

    fn group_by(&mut self, group_by: &GroupByExpr) -> Result<String> {
        match group_by {
            // DuckDB's `GROUP BY ALL` rejects an item that combines a key with an aggregate.
            GroupByExpr::All(modifiers) if modifiers.is_empty() => match self.scope.plain_items.as_slice() {
                [] => Ok(" GROUP BY ALL".into()),
                positions => Ok(format!(" GROUP BY {}", list(positions))),
            },
            GroupByExpr::Expressions(keys, modifiers) if modifiers.is_empty() => match keys.as_slice() {
                [] => Ok(String::new()),
                keys => Ok(format!(" GROUP BY {}", self.group_keys(keys)?)),
            },
            _ => Err(unsupported(group_by)),
        }
    }

    fn group_keys(&mut self, keys: &[Expr]) -> Result<String> {
        Ok(list(keys.iter().map(|key| self.group_key(key)).collect::<Result<Vec<_>>>()?))
    }

    fn group_key(&mut self, key: &Expr) -> Result<String> {
        let (keyword, sets) = match key {
            Expr::Rollup(sets) => ("ROLLUP", sets),
            Expr::Cube(sets) => ("CUBE", sets),
            Expr::GroupingSets(sets) => ("GROUPING SETS", sets),
            Expr::Identifier(ident) if self.scope.column(&[], &name(ident))?.is_none() => {
                let position = self.scope.alias(&name(ident)).map(|(position, _)| position.to_string());
                return position.map_or_else(|| Ok(self.expr(key)?.sql), Ok);
            }
            _ => {
                let value = self.expr(key)?;
                // DuckDB rejects a string literal as a grouping key.
                return Ok(if value.as_text().is_some() { format!("CAST({value} AS VARCHAR)") } else { value.sql });
            }
        };
        let sets = sets.iter().map(|set| Ok(format!("({})", self.group_keys(set)?))).collect::<Result<Vec<_>>>()?;
        Ok(format!("{keyword} ({})", list(sets)))
    }
}

fn list_outputs(relation: &Relation) -> Result<Vec<Output>> {
    relation.reject_missing_seq()?;
    Ok(relation.columns.all().iter().map(|column| (column.name.clone(), relation.value(column))).collect())
}

/// Snowflake names a column without an alias by its expression, in upper case.
fn get_implicit_name(expr: &Expr) -> String {
    match expr {
        Expr::Identifier(ident) => name(ident),
        Expr::CompoundIdentifier(parts) => parts.last().map(name).unwrap_or_default(),
        Expr::Nested(inner) if matches!(**inner, Expr::Identifier(_) | Expr::CompoundIdentifier(_)) => {
            get_implicit_name(inner)
        }
        _ => expr.to_string().to_uppercase(),
    }
}
