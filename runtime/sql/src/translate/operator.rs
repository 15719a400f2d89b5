//! Unary and binary operators.
//!
//! A chain such as `a OR b OR ...` is read as a list, so its length costs neither stack nor repeated copying.

use sqlparser::ast::{BinaryOperator as Op, Expr, Interval, UnaryOperator};

use super::translator::{Translator, unsupported};
use super::types::Type;
use super::value::{Value, chain};
use super::{arithmetic, calendar, convert, expression, predicate};
use crate::Result;

impl Translator<'_> {
    pub fn operation(&mut self, expr: &Expr) -> Result<Value> {
        match expr {
            Expr::UnaryOp { op: UnaryOperator::Not, expr } => {
                Ok(self.condition(expr)?.apply(Type::Boolean, "(NOT $1)"))
            }
            Expr::UnaryOp { op: UnaryOperator::Minus, expr } => arithmetic::negate(self.expr(expr)?),
            Expr::UnaryOp { op: UnaryOperator::Plus, expr } => convert::numeric(self.expr(expr)?),
            Expr::BinaryOp { op: op @ (Op::And | Op::Or), .. } => {
                let operands = flatten(expr, |other| other == op).into_iter();
                let operands = operands.map(|(_, operand)| self.condition(operand)).collect::<Result<Vec<_>>>()?;
                Ok(chain(Type::Boolean, &op.to_string(), &operands))
            }
            Expr::BinaryOp { op, .. } if is_product(op) || is_sum(op) => self.arithmetic(expr),
            Expr::BinaryOp { left, op, right } => match (&**left, &**right) {
                (Expr::Tuple(left), Expr::Tuple(right)) if matches!(op, Op::Eq | Op::NotEq) => {
                    let equal = self.rows_equal(left, right)?;
                    Ok(if *op == Op::Eq { equal } else { equal.apply(Type::Boolean, "(NOT $1)") })
                }
                _ => predicate::compare(self.expr(left)?, predicate::comparison(op)?, self.expr(right)?),
            },
            _ => Err(unsupported(expr)),
        }
    }

    /// Translates an arithmetic chain. The parser gives `||` the precedence of `*` and Snowflake that of `+`, so the
    /// chain is regrouped.
    fn arithmetic(&mut self, expr: &Expr) -> Result<Value> {
        let mut operands = flatten(expr, |op| is_product(op) || is_sum(op));
        if let [(_, first @ Expr::Interval(_)), (Some(Op::Plus), second), ..] = operands.as_mut_slice() {
            std::mem::swap(first, second);
        }
        expression::check_depth(operands.iter().filter(|(op, _)| *op != Some(&Op::StringConcat)).count())?;
        // The total so far is the concatenation of these.
        let mut total = Vec::new();
        for term in operands.chunk_by(|_, (op, _)| op.is_some_and(is_product)) {
            let next = match term {
                [(Some(op @ (Op::Plus | Op::Minus)), Expr::Interval(interval))] => {
                    let date_time = concatenate(std::mem::take(&mut total))?;
                    calendar::add_interval(date_time, &interval_text(interval)?, **op == Op::Minus)?
                }
                [(Some(op @ (Op::Plus | Op::Minus)), _), ..] => {
                    let apply = if **op == Op::Plus { arithmetic::add } else { arithmetic::subtract };
                    apply(concatenate(std::mem::take(&mut total))?, self.product(term)?)?
                }
                _ => self.product(term)?,
            };
            total.push(next);
        }
        concatenate(total)
    }

    fn product(&mut self, factors: &[(Option<&Op>, &Expr)]) -> Result<Value> {
        factors.iter().try_fold(Value::null(), |product, (op, factor)| {
            let factor = self.expr(factor)?;
            match op {
                Some(Op::Multiply) => arithmetic::multiply(product, factor),
                Some(Op::Divide) => arithmetic::divide(product, factor),
                Some(Op::Modulo) => arithmetic::remainder(product, factor),
                _ => Ok(factor),
            }
        })
    }
}

fn is_product(op: &Op) -> bool {
    matches!(op, Op::Multiply | Op::Divide | Op::Modulo)
}

fn is_sum(op: &Op) -> bool {
    matches!(op, Op::Plus | Op::Minus | Op::StringConcat)
}

/// Returns the operands of a chain of operators that `belongs` accepts, in order, each with its preceding operator.
fn flatten(expr: &Expr, belongs: impl Fn(&Op) -> bool) -> Vec<(Option<&Op>, &Expr)> {
    let mut operands = Vec::new();
    let mut pending = vec![(None, expr)];
    while let Some((before, expr)) = pending.pop() {
        match expr {
            Expr::BinaryOp { left, op, right } if belongs(op) => pending.extend([(Some(op), &**right), (before, left)]),
            _ => operands.push((before, expr)),
        }
    }
    operands
}

/// Concatenates `parts` as text, or as binary if all are binary. Returns a single part unchanged.
pub fn concatenate(mut parts: Vec<Value>) -> Result<Value> {
    if parts.len() == 1 {
        return Ok(parts.swap_remove(0));
    }
    if parts.iter().all(|part| part.ty == Type::Binary) {
        return Ok(chain(Type::Binary, "||", &parts));
    }
    let parts = parts.into_iter().map(convert::text).collect::<Result<Vec<_>>>()?;
    let length = parts.iter().try_fold(0u32, |sum, part| match part.ty {
        Type::Text(length) => sum.checked_add(length?),
        _ => None,
    });
    Ok(chain(Type::Text(length), "||", &parts))
}

/// Formats `INTERVAL '2' DAY` as `2 DAY`.
pub fn interval_text(interval: &Interval) -> Result<String> {
    let (Expr::Value(amount), None) = (&*interval.value, &interval.last_field) else {
        return Err(unsupported(interval));
    };
    let amount = expression::literal(&amount.value)?;
    let unit = interval.leading_field.as_ref().map(ToString::to_string).unwrap_or_default();
    Ok(format!("{} {unit}", amount.as_text().unwrap_or(&amount.sql)).trim_end().to_owned())
}
