//! Aliases from the select list in a join's condition, which is translated before that list.

use std::collections::HashSet;
use std::ops::ControlFlow;

use sqlparser::ast::{Expr, InTarget, SelectItem, visit_expressions};

use super::translator::{Translator, name};
use super::value::Value;
use crate::Result;

impl Translator<'_> {
    /// Translates a condition that may use the aliases of those `items` that read only the tables joined so far.
    pub fn join_condition(&mut self, on: &Expr, items: &[SelectItem]) -> Result<Value> {
        let mut requested = self.find_unknown_names(on);
        let mut needed = Vec::new();
        for item in items.iter().rev() {
            if let SelectItem::ExprWithAlias { expr, alias } = item
                && requested.contains(&name(alias).to_uppercase())
                && !has_subquery(expr)
            {
                requested.extend(self.find_unknown_names(expr));
                needed.push((name(alias).to_uppercase(), expr));
            }
        }
        for (alias, expr) in needed.into_iter().rev() {
            // A requested name may be just a date part. A real error is reported when the select list is translated.
            if let Ok(value) = self.expr(expr) {
                self.scope.aliases.entry(alias).or_insert((0, value));
            }
        }
        let condition = self.condition(on);
        self.scope.aliases.clear();
        condition
    }

    fn find_unknown_names(&self, expr: &Expr) -> HashSet<String> {
        let mut names = HashSet::new();
        _ = visit_expressions(expr, |expr| {
            if let Expr::Identifier(ident) = expr
                && self.reference(std::slice::from_ref(ident)).is_err()
            {
                names.insert(name(ident).to_uppercase());
            }
            ControlFlow::<()>::Continue(())
        });
        names
    }
}

/// Returns whether `expr` has a subquery. Such an item is skipped: translating it twice would double the work at each
/// nesting level.
fn has_subquery(expr: &Expr) -> bool {
    visit_expressions(expr, |expr| match expr {
        Expr::Subquery(_) | Expr::Exists { .. } | Expr::In { target: InTarget::Subquery(_), .. } => {
            ControlFlow::Break(())
        }
        _ => ControlFlow::Continue(()),
    })
    .is_break()
}
