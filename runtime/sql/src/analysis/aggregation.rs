//! Finds the result columns whose value in one row changes when other rows arrive.

use std::collections::HashSet;
use std::ops::ControlFlow;

use nodetype::Name;
use sqlparser::ast::{
    Cte, Expr, Function, OrderBySort, Query, Select, SelectItem, SetExpr, TableFactor, Visit, Visitor,
    WindowFrameBound, WindowType,
};

use super::functions::get_builtin_name;
use super::name_of;
use crate::parse;
use crate::translate::is_aggregate;

/// Window functions that depend on later rows whatever their frame.
const FORWARD_FUNCTIONS: [&str; 7] =
    ["CUME_DIST", "LAST_VALUE", "LEAD", "NTILE", "PERCENT_RANK", "RATIO_TO_REPORT", parse::NTH_FROM_LAST];

/// Returns the name of an aggregate, or of a window function that reads later rows, behind a column of `query`.
///
/// The search follows the first table of each `FROM`, which supplies the rows. A joined table or a scalar subquery is a
/// lookup. Returns `None` if `query` does not parse.
pub fn find_aggregate(query: &str) -> Option<Name> {
    parse::query(query, |query| find_in_query(query, &[], &Usage::default())).ok().flatten()
}

/// How the enclosing queries use the columns of a subquery.
#[derive(Clone, Default)]
struct Usage {
    /// The names that reach the result; `None` for all.
    selected: Option<HashSet<Name>>,
    /// The names in filters. A rank that is filtered on, as in `RN = 1`, is the same in every row.
    filtered: HashSet<Name>,
}

#[recursive::recursive]
fn find_in_query(query: &Query, outer_ctes: &[&Cte], usage: &Usage) -> Option<Name> {
    let own_ctes = query.with.iter().flat_map(|with| &with.cte_tables);
    let ctes: Vec<&Cte> = outer_ctes.iter().copied().chain(own_ctes).collect();
    find_in_body(&query.body, &ctes, usage)
}

#[recursive::recursive]
fn find_in_body(body: &SetExpr, ctes: &[&Cte], usage: &Usage) -> Option<Name> {
    match body {
        SetExpr::Select(select) => find_in_select(select, ctes, usage),
        SetExpr::Query(query) => find_in_query(query, ctes, usage),
        SetExpr::SetOperation { left, right, .. } => find_in_body(left, ctes, usage).or_else(|| {
            // The right operand's columns are matched by position, so its names are irrelevant.
            find_in_body(right, ctes, &Usage { selected: None, ..usage.clone() })
        }),
        _ => None,
    }
}

fn find_in_select(select: &Select, ctes: &[&Cte], usage: &Usage) -> Option<Name> {
    let mut filtered = usage.filtered.clone();
    filtered.extend(select.selection.iter().chain(&select.qualify).flat_map(|filter| scan_expression(filter).names));
    let (mut selected, mut has_star) = (HashSet::new(), false);
    for item in &select.projection {
        let (expr, alias) = match item {
            SelectItem::UnnamedExpr(expr) => (expr, None),
            SelectItem::ExprWithAlias { expr, alias } => (expr, Some(name_of(alias).to_folded())),
            _ => {
                has_star = true;
                continue;
            }
        };
        let scan = scan_expression(expr);
        let is_used = |names: &HashSet<Name>| match &alias {
            Some(alias) => names.contains(alias),
            None => scan.aggregate.is_some() || !names.is_disjoint(&scan.names),
        };
        if usage.selected.as_ref().is_none_or(is_used) {
            let is_filtered = alias.is_some_and(|alias| filtered.contains(&alias));
            if let Some(function) = scan.aggregate.or(scan.window.filter(|_| !is_filtered)) {
                return Some(function);
            }
            selected.extend(scan.names);
        }
    }
    let selected = match has_star {
        true => usage.selected.as_ref().map(|outer| outer | &selected),
        false => Some(selected),
    };
    find_in_table(&select.from.first()?.relation, ctes, &Usage { selected, filtered })
}

fn find_in_table(table: &TableFactor, ctes: &[&Cte], usage: &Usage) -> Option<Name> {
    match table {
        TableFactor::Derived { subquery, .. } => find_in_query(subquery, ctes, usage),
        TableFactor::Pivot { .. } => Some(Name::exact("PIVOT")),
        TableFactor::Table { name, .. } => {
            let name = get_builtin_name(name)?;
            // Only earlier CTEs are in a CTE's scope, which also terminates the search in a recursive CTE.
            let index = ctes.iter().rposition(|cte| name_of(&cte.alias.name) == name)?;
            find_in_query(&ctes[index].query, &ctes[..index], usage)
        }
        _ => None,
    }
}

/// The names and functions that an expression uses outside its subqueries.
#[derive(Default)]
struct ExpressionScan {
    subquery_depth: usize,
    names: HashSet<Name>,
    aggregate: Option<Name>,
    window: Option<Name>,
}

fn scan_expression(expr: &Expr) -> ExpressionScan {
    let mut scan = ExpressionScan::default();
    _ = expr.visit(&mut scan);
    scan
}

impl Visitor for ExpressionScan {
    type Break = ();

    fn pre_visit_query(&mut self, _: &Query) -> ControlFlow<()> {
        self.subquery_depth += 1;
        ControlFlow::Continue(())
    }

    fn post_visit_query(&mut self, _: &Query) -> ControlFlow<()> {
        self.subquery_depth -= 1;
        ControlFlow::Continue(())
    }

    fn pre_visit_expr(&mut self, expr: &Expr) -> ControlFlow<()> {
        match expr {
            _ if self.subquery_depth > 0 => {}
            Expr::Identifier(ident) => self.names.extend([name_of(ident).to_folded()]),
            Expr::CompoundIdentifier(parts) => self.names.extend(parts.last().map(|part| name_of(part).to_folded())),
            Expr::Function(function) => match get_builtin_name(&function.name) {
                Some(name) if function.over.is_none() && is_aggregate(name.as_str()) => self.aggregate = Some(name),
                Some(name) if reads_later_rows(&name, function) => self.window = Some(name),
                _ => {}
            },
            _ => {}
        }
        ControlFlow::Continue(())
    }
}

/// Returns `false` for a scalar function, and for a running value such as `SUM(X) OVER (ORDER BY AT)`.
fn reads_later_rows(name: &Name, function: &Function) -> bool {
    let Some(WindowType::WindowSpec(window)) = &function.over else { return false };
    let is_ascending = window.order_by.first().is_some_and(|key| key.options.sort != Some(OrderBySort::Desc));
    let frame_end = window.window_frame.as_ref().and_then(|frame| frame.end_bound.as_ref());
    !is_ascending
        || matches!(frame_end, Some(WindowFrameBound::Following(_)))
        || FORWARD_FUNCTIONS.contains(&name.as_str())
}
