//! Detects queries that are cheaper to re-execute than to materialize.

use sqlparser::ast::{
    Expr, FunctionArg, FunctionArgExpr, GroupByExpr, Query, Select, SelectItem, SetExpr, TableFactor,
};

use super::call::argument_list;
use super::translator::Translator;

impl Translator<'_> {
    /// Returns whether `query` only reads and casts columns of one stored table. Such a query returns the same rows
    /// each time, and each consumer scans only the columns that it needs.
    #[recursive::recursive]
    pub fn is_plain_scan(&self, query: &Query) -> bool {
        let SetExpr::Select(select) = &*query.body else { return false };
        let [from] = select.from.as_slice() else { return false };
        let is_whole = query.with.is_none() && query.order_by.is_none() && query.limit_clause.is_none();
        if !(is_whole && query.fetch.is_none() && from.joins.is_empty() && only_projects(select)) {
            return false;
        }
        match &from.relation {
            TableFactor::Derived { subquery, sample: None, .. } => self.is_plain_scan(subquery),
            // A name without a schema may be a CTE's.
            TableFactor::Table { name, args: None, sample: None, .. } if name.0.len() > 1 => {
                crate::names::path(name).and_then(|path| self.table(&path)).is_ok_and(|table| table.is_stored)
            }
            _ => false,
        }
    }
}

fn only_projects(select: &Select) -> bool {
    let is_plain = |item: &SelectItem| match item {
        SelectItem::UnnamedExpr(expr) | SelectItem::ExprWithAlias { expr, .. } => is_column(expr),
        _ => false,
    };
    matches!(&select.group_by, GroupByExpr::Expressions(keys, _) if keys.is_empty())
        && [&select.selection, &select.having, &select.qualify].iter().all(|clause| clause.is_none())
        && select.distinct.is_none()
        && select.top.is_none()
        && select.projection.iter().all(is_plain)
}

fn is_column(expr: &Expr) -> bool {
    let innermost = std::iter::successors(Some(expr), |expr| find_converted_operand(expr)).last();
    matches!(innermost, Some(Expr::Identifier(_) | Expr::CompoundIdentifier(_)))
}

/// Returns the operand of parentheses, a cast or `COLLATE`.
fn find_converted_operand(expr: &Expr) -> Option<&Expr> {
    match expr {
        Expr::Cast { expr: operand, .. } | Expr::Nested(operand) => Some(operand),
        Expr::Function(function) if function.name.to_string() == "COLLATE" => match argument_list(function) {
            [FunctionArg::Unnamed(FunctionArgExpr::Expr(operand)), _] => Some(operand),
            _ => None,
        },
        _ => None,
    }
}
