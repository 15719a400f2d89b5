//! Comparisons and other predicates.

use sqlparser::ast::{BinaryOperator as Op, Expr, InTarget, Query};

use super::convert::{self, comparable, sort_key};
use super::functions;
use super::translator::{Translator, unsupported};
use super::types::Type;
use super::value::{Value, build, chain, list, share};
use crate::{Error, Result};

pub const SAME: &str = "IS NOT DISTINCT FROM";

impl Translator<'_> {
    pub fn predicate(&mut self, expr: &Expr) -> Result<Value> {
        let (test, negated) = match expr {
            Expr::IsNull(operand) => (self.expr(operand)?.apply(Type::Boolean, "($1 IS NULL)"), false),
            Expr::IsNotNull(operand) => (self.expr(operand)?.apply(Type::Boolean, "($1 IS NOT NULL)"), false),
            Expr::IsTrue(operand) | Expr::IsNotTrue(operand) => {
                (self.condition(operand)?.apply(Type::Boolean, "($1 IS TRUE)"), matches!(expr, Expr::IsNotTrue(_)))
            }
            Expr::IsFalse(operand) | Expr::IsNotFalse(operand) => {
                (self.condition(operand)?.apply(Type::Boolean, "($1 IS FALSE)"), matches!(expr, Expr::IsNotFalse(_)))
            }
            Expr::IsDistinctFrom(a, b) => (compare(self.expr(a)?, "IS DISTINCT FROM", self.expr(b)?)?, false),
            Expr::IsNotDistinctFrom(a, b) => (compare(self.expr(a)?, SAME, self.expr(b)?)?, false),
            Expr::Between { expr, negated, low, high } => {
                let values = comparable(self.exprs([&**expr, low, high])?)?;
                let keys: Vec<_> = values.into_iter().map(sort_key).collect();
                (build(Type::Boolean, "($1 BETWEEN $2 AND $3)", &keys.iter().collect::<Vec<_>>()), *negated)
            }
            Expr::In { expr, target: InTarget::List(items), negated, .. } => (self.in_list(expr, items)?, *negated),
            Expr::In { expr, target: InTarget::Subquery(query), negated, .. } => {
                (self.compare_with_subquery(expr, "IN", query)?, *negated)
            }
            Expr::AnyOp { left, compare_op, right, .. } | Expr::AllOp { left, compare_op, right } => {
                let Expr::Subquery(query) = &**right else { return Err(unsupported(expr)) };
                let quantifier = if matches!(expr, Expr::AnyOp { .. }) { "ANY" } else { "ALL" };
                (self.compare_with_subquery(left, &format!("{} {quantifier}", comparison(compare_op)?), query)?, false)
            }
            Expr::Exists { subquery, negated } => {
                (Value::new(Type::Boolean, format!("(EXISTS ({}))", self.query(subquery)?.sql)), *negated)
            }
            Expr::Like { negated, any, expr, pattern, escape_char } => {
                (self.like("LIKE", *any, expr, pattern, escape_char.as_deref())?, *negated)
            }
            Expr::ILike { negated, any, expr, pattern, escape_char } => {
                (self.like("ILIKE", *any, expr, pattern, escape_char.as_deref())?, *negated)
            }
            Expr::RLike { negated, expr, pattern, .. } => {
                (functions::call("REGEXP_LIKE", self.exprs([&**expr, pattern])?)?, *negated)
            }
            Expr::Collate { .. } => return Err(Error::unsupported("COLLATE")),
            Expr::OuterJoin(_) => return Err(Error::unsupported("the outer join operator (+)")),
            _ => return Err(unsupported(expr)),
        };
        Ok(if negated { test.apply(Type::Boolean, "(NOT $1)") } else { test })
    }

    pub fn rows_equal(&mut self, left: &[Expr], right: &[Expr]) -> Result<Value> {
        compare_rows(&self.exprs(left)?, &self.exprs(right)?)
    }

    fn in_list(&mut self, needle: &Expr, items: &[Expr]) -> Result<Value> {
        if let Expr::Tuple(needle) = needle {
            let needle = self.exprs(needle)?;
            let rows = items.iter().map(|item| self.exprs(list_tuple_items(item))).collect::<Result<Vec<_>>>()?;
            return build_row_search(&needle, &rows);
        }
        let values = comparable(self.exprs(std::iter::once(needle).chain(items))?)?;
        let (needle, items) = values.split_first().ok_or_else(|| Error::invalid("IN has no operand"))?;
        share(needle, |needle| Ok(Value::new(Type::Boolean, format!("({needle} IN ({}))", list(items)))))
    }

    fn compare_with_subquery(&mut self, left: &Expr, operator: &str, query: &Query) -> Result<Value> {
        let (left, rows) = (self.exprs(list_tuple_items(left))?, self.query(query)?);
        rows.expect_width(left.len())?;
        let types = left.iter().zip(&rows.columns).map(|(value, column)| Type::compared([&value.ty, &column.ty]));
        let types = types.collect::<Result<Vec<_>>>()?;
        let left = left.into_iter().zip(&types).map(|(value, ty)| convert::to_operand(value, ty));
        let left = row(&left.collect::<Result<Vec<_>>>()?);
        Ok(Value::new(
            Type::Boolean,
            format!("({left} {operator} ({}))", rows.convert(&types, convert::to_operand)?.sql),
        ))
    }

    fn like(
        &mut self,
        operator: &str,
        any: bool,
        subject: &Expr,
        pattern: &Expr,
        escape: Option<&Expr>,
    ) -> Result<Value> {
        let subject = convert::text(self.expr(subject)?)?;
        let escape = escape.map(|escape| self.expr(escape)).transpose()?;
        let (connective, patterns) = match pattern {
            Expr::Function(all) if all.name.to_string().eq_ignore_ascii_case("ALL") => ("AND", self.arguments(all)?),
            _ if any => ("OR", self.exprs(list_tuple_items(pattern))?),
            _ => ("OR", vec![self.expr(pattern)?]),
        };
        let test_all = |subject: &Value| {
            let tests = patterns.iter().map(|pattern| like(operator, subject, pattern.clone(), escape.as_ref()));
            Ok(chain(Type::Boolean, connective, &tests.collect::<Result<Vec<_>>>()?))
        };
        if patterns.len() > 1 { share(&subject, test_all) } else { test_all(&subject) }
    }
}

fn compare_rows(left: &[Value], right: &[Value]) -> Result<Value> {
    if left.len() != right.len() {
        return Err(Error::invalid(format!("cannot compare {} values with {}", left.len(), right.len())));
    }
    let pairs = left.iter().zip(right).map(|(left, right)| compare(left.clone(), "=", right.clone()));
    Ok(chain(Type::Boolean, "AND", &pairs.collect::<Result<Vec<_>>>()?))
}

/// Builds a test that `needle` equals one of `rows`. Only its longest member can be costly at every nesting level.
fn build_row_search(needle: &[Value], rows: &[Vec<Value>]) -> Result<Value> {
    let longest = needle.iter().enumerate().max_by_key(|(_, member)| member.sql.len());
    let (index, longest) = longest.ok_or_else(|| Error::invalid("IN has no operand"))?;
    share(longest, |member| {
        let mut needle = needle.to_vec();
        needle[index] = member.clone();
        let tests = rows.iter().map(|row| compare_rows(&needle, row));
        Ok(chain(Type::Boolean, "OR", &tests.collect::<Result<Vec<_>>>()?))
    })
}

pub fn like(operator: &str, subject: &Value, pattern: Value, escape: Option<&Value>) -> Result<Value> {
    let escape = list(escape.map(|escape| format!(" ESCAPE {escape}")));
    Ok(Value::new(Type::Boolean, format!("({subject} {operator} {}{escape})", convert::text(pattern)?)))
}

pub fn comparison(op: &Op) -> Result<&'static str> {
    Ok(match op {
        Op::Eq => "=",
        Op::NotEq => "<>",
        Op::Lt => "<",
        Op::LtEq => "<=",
        Op::Gt => ">",
        Op::GtEq => ">=",
        _ => return Err(Error::unsupported(format!("the operator {op}"))),
    })
}

pub fn compare(left: Value, operator: &str, right: Value) -> Result<Value> {
    let is_ordering = matches!(operator, "<" | "<=" | ">" | ">=");
    let sides = comparable(vec![left, right])?.into_iter().map(|side| if is_ordering { sort_key(side) } else { side });
    Ok(chain(Type::Boolean, operator, &sides.collect::<Vec<_>>()))
}

pub fn row(values: &[Value]) -> Value {
    Value::new(Type::Other, format!("({})", list(values)))
}

/// Returns the items of a tuple `(a, b)`, or any other `expr` as a single item.
fn list_tuple_items(expr: &Expr) -> &[Expr] {
    match expr {
        Expr::Tuple(items) => items,
        _ => std::slice::from_ref(expr),
    }
}
