//! Queries: common table expressions, set operations and select lists.

use std::rc::Rc;

use nodetype::{DataType, Name};
use sqlparser::ast::{
    Expr, GroupByExpr, OrderBy, OrderByKind, Query, Select, SelectItem, SetExpr, SetOperator, SetQuantifier,
    TableAlias, Values,
};

use super::from::Tables;
use super::relation::{Case, Layout, Relation};
use super::scope::Scope;
use super::value::Value;
use super::{Resolver, name_of};

/// Where a query's first select list comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// The node's items replace the select list.
    Source,
    /// The select list is written in the query.
    Subquery,
}

impl<'a> Resolver<'a> {
    #[recursive::recursive]
    pub(super) fn query(&mut self, query: &Query, outer: Option<&Scope<'_>>, role: Role) -> Relation<'a> {
        let ctes = query.with.as_ref().map(|with| with.cte_tables.as_slice()).unwrap_or_default();
        // A recursive CTE's self-reference is an unknown table, so nothing is inferred from the anchor alone.
        for cte in ctes {
            let relation = Rc::new(self.query(&cte.query, outer, Role::Subquery));
            let relation = self.rename_columns(relation, &cte.alias);
            self.ctes.entry(name_of(&cte.alias.name)).or_default().push(relation);
        }
        let relation = match &*query.body {
            SetExpr::Select(select) => self.select(select, query.order_by.as_ref(), outer, role),
            body => self.body(body, outer, role),
        };
        for cte in ctes {
            self.ctes.get_mut(&name_of(&cte.alias.name)).and_then(Vec::pop);
        }
        relation
    }

    #[recursive::recursive]
    fn body(&mut self, body: &SetExpr, outer: Option<&Scope<'_>>, role: Role) -> Relation<'a> {
        match body {
            SetExpr::Select(select) => self.select(select, None, outer, role),
            SetExpr::Query(query) => self.query(query, outer, role),
            SetExpr::Values(values) => self.values(values, &Scope { outer, ..Scope::default() }),
            SetExpr::SetOperation { left, op, set_quantifier, right } => {
                let (left, right) = (self.body(left, outer, role), self.body(right, outer, Role::Subquery));
                self.depends_on_column_order |= left.layout.max(right.layout) != Layout::Declared;
                match set_quantifier {
                    SetQuantifier::ByName | SetQuantifier::AllByName | SetQuantifier::DistinctByName => {
                        combine_by_name(&left, &right)
                    }
                    _ => combine_by_position(left, right, *op),
                }
            }
            _ => Relation::open(),
        }
    }

    fn select(
        &mut self,
        select: &Select,
        order_by: Option<&OrderBy>,
        outer: Option<&Scope<'_>>,
        role: Role,
    ) -> Relation<'a> {
        let mut tables = self.tables(&select.from, outer);
        if !select.connect_by.is_empty() {
            // `CONNECT BY` adds pseudocolumns such as `LEVEL`.
            tables.allow_any_name();
        }
        let selected = match role {
            Role::Source => self.items(&tables),
            Role::Subquery => self.resolve_select_list(&select.projection, &tables, outer),
        };
        // Snowflake lets joins, too, use the aliases of the select list.
        let is_alias = |name: &Name| selected.has(name);
        self.findings
            .extend(tables.deferred_findings.drain(..).filter(|finding| !finding.name.as_ref().is_some_and(is_alias)));

        let scope = Scope { aliases: Some(&selected), ..tables.scope(outer) };
        let grouped: &[Expr] = match &select.group_by {
            GroupByExpr::Expressions(exprs, _) => exprs,
            GroupByExpr::All(_) => &[],
        };
        let ordered = match order_by.map(|order_by| &order_by.kind) {
            Some(OrderByKind::Expressions(keys)) => keys.as_slice(),
            _ => &[],
        };
        let is_grouped = select.distinct.is_some() || matches!(select.group_by, GroupByExpr::All(_));
        let has_ordinal =
            grouped.iter().chain(ordered.iter().map(|key| &key.expr)).any(|key| matches!(key, Expr::Value(_)));
        self.depends_on_column_order |=
            is_grouped && selected.layout == Layout::Extended || has_ordinal && selected.layout != Layout::Declared;
        let conditions = [&select.selection, &select.having, &select.qualify].into_iter().flatten();
        for expr in conditions.chain(grouped).chain(ordered.iter().map(|key| &key.expr)) {
            self.expression(expr, &scope);
        }
        selected
    }

    fn resolve_select_list(
        &mut self,
        items: &[SelectItem],
        tables: &Tables<'a>,
        outer: Option<&Scope<'_>>,
    ) -> Relation<'a> {
        let mut selected = Relation::with_capacity(items.len());
        for item in items {
            let scope = Scope { aliases: Some(&selected), ..tables.scope(outer) };
            let star = match item {
                SelectItem::UnnamedExpr(expr) => {
                    let value = self.expression(expr, &scope);
                    selected.push(value.named(get_implicit_name(expr)));
                    continue;
                }
                SelectItem::ExprWithAlias { expr, alias } => {
                    let value = self.expression(expr, &scope);
                    selected.push(value.named(Some(name_of(alias))));
                    continue;
                }
                SelectItem::Wildcard(options) => self.star(None, options, &scope),
                SelectItem::QualifiedWildcard(table, options) => self.star(Some(table), options, &scope),
                SelectItem::ExprWithAliases { .. } => Relation::open(),
            };
            selected.is_open |= star.is_open;
            selected.layout = selected.layout.max(star.layout);
            star.into_values().into_iter().for_each(|value| selected.push(value));
        }
        selected
    }

    /// Applies the column list of an alias such as `T(A, B)`.
    pub(super) fn rename_columns(&mut self, relation: Rc<Relation<'a>>, alias: &TableAlias) -> Rc<Relation<'a>> {
        if alias.columns.is_empty() {
            return relation;
        }
        self.depends_on_column_order |= relation.layout != Layout::Declared;
        let mut names = alias.columns.iter().map(|column| name_of(&column.name));
        let mut renamed: Relation<'a> = match relation.is_open {
            true => names.map(|name| Value::default().named(Some(name))).collect(),
            false => relation.values().map(|value| Value { name: names.next().or(value.name), ..value }).collect(),
        };
        renamed.is_open = relation.is_open;
        Rc::new(renamed)
    }

    fn values(&mut self, values: &Values, scope: &Scope<'_>) -> Relation<'a> {
        let rows = values.rows.iter().map(|row| row.content.iter().map(|expr| self.expression(expr, scope)).collect());
        let either = |one: Vec<Value>, other: Vec<Value>| one.into_iter().zip(other).map(|(a, b)| a.or(b)).collect();
        let columns = rows.reduce(either).unwrap_or_default().into_iter().zip(1..);
        columns.map(|(value, position)| value.named(Some(Name::exact(format!("COLUMN{position}"))))).collect()
    }
}

/// Returns the implicit select-list name of `expr` if it is a column reference, resolved or not.
fn get_implicit_name(mut expr: &Expr) -> Option<Name> {
    while let Expr::Nested(inner) = expr {
        expr = inner;
    }
    match expr {
        Expr::Identifier(ident) => Some(name_of(ident)),
        Expr::CompoundIdentifier(parts) => parts.last().map(name_of),
        _ => None,
    }
    .filter(|name| !name.as_str().starts_with('$'))
}

fn combine_by_position<'a>(left: Relation<'a>, right: Relation<'a>, operator: SetOperator) -> Relation<'a> {
    let is_open = left.is_open;
    let is_aligned = !is_open && !right.is_open && left.len() == right.len();
    let mut others = if is_aligned { right.into_values() } else { Vec::new() }.into_iter();
    let combine = |value: Value| {
        let other = others.next().unwrap_or_default();
        // Only a union takes values from its right side.
        let is_filter = operator != SetOperator::Union && other.data_type == value.data_type;
        if is_filter { value } else { either(value, other) }
    };
    let mut combined: Relation<'a> = left.into_values().into_iter().map(combine).collect();
    combined.is_open = is_open;
    combined
}

fn combine_by_name<'a>(left: &Relation<'a>, right: &Relation<'a>) -> Relation<'a> {
    let combine = |value: Value, other: &Relation<'a>| {
        let matching_column = value.name.as_ref().and_then(|name| other.find(name, Case::Exact).next());
        let absent = || if other.is_open { Value::of_type(DataType::Unknown) } else { Value::null() };
        either(value, matching_column.unwrap_or_else(absent))
    };
    let added = right.values().filter(|value| !value.name.as_ref().is_some_and(|name| left.has(name)));
    let mut combined: Relation<'a> =
        left.values().map(|value| combine(value, right)).chain(added.map(|value| combine(value, left))).collect();
    combined.is_open = left.is_open || right.is_open;
    combined
}

fn either(mut first: Value, second: Value) -> Value {
    let name = first.name.take();
    first.or(second).named(name)
}
