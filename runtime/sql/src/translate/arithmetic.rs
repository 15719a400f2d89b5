//! Arithmetic, with the precision and scale that Snowflake gives each result.

use super::calendar::{self, Unit};
use super::convert::{self, convert, numeric};
use super::exact::{self, Digits};
use super::types::Type;
use super::value::{Value, build};
use crate::{Error, Result};

/// The scale up to which Snowflake adds fractional digits to a product or quotient.
const MAX_GAINED_SCALE: u8 = 12;

pub fn add(left: Value, right: Value) -> Result<Value> {
    match (&left.ty, &right.ty) {
        (Type::Date, _) => calendar::add(left, right, Unit::Day),
        (_, Type::Date) => calendar::add(right, left, Unit::Day),
        _ => sum(left, "+", right),
    }
}

pub fn subtract(left: Value, right: Value) -> Result<Value> {
    let is_date = |value: &Value| value.ty == Type::Date || value.as_text().is_some_and(|t| Value::number(t).is_none());
    match (&left.ty, &right.ty) {
        (Type::Date, _) | (_, Type::Date) if is_date(&left) && is_date(&right) => {
            Ok(build(Type::integer(9), "($1 - $2)", &[&convert(left, &Type::Date)?, &convert(right, &Type::Date)?]))
        }
        (Type::Date, _) => calendar::add(left, negate(right)?, Unit::Day),
        _ => sum(left, "-", right),
    }
}

pub fn negate(value: Value) -> Result<Value> {
    let value = numeric(value)?;
    let literal = value.is_literal().then(|| Value::number(&format!("-{value}"))).flatten();
    Ok(literal.unwrap_or_else(|| value.apply(value.ty.clone(), "(-$1)")))
}

fn sum(left: Value, operator: &str, right: Value) -> Result<Value> {
    apply_exact_operator(left, operator, right, |(left_whole, left_scale), (right_whole, right_scale)| {
        Type::number(left_whole.max(right_whole) + 1, left_scale.max(right_scale))
    })
}

pub fn multiply(left: Value, right: Value) -> Result<Value> {
    let (left, right) = (numeric(left)?, numeric(right)?);
    if let Some((one, two)) = left.ty.digits().zip(right.ty.digits()) {
        let scale = MAX_GAINED_SCALE.max(one.1).max(two.1);
        if one.1 + two.1 > scale {
            return Ok(build(Type::number(38, scale), &exact::product(one, two, scale), &[&left, &right]));
        }
    }
    apply_exact_operator(left, "*", right, |left, right| Type::number(left.0 + right.0, left.1 + right.1))
}

/// Applies an operator whose `result` type follows from each side's whole digits and scale.
fn apply_exact_operator(
    left: Value,
    operator: &str,
    right: Value,
    result: impl Fn(Digits, Digits) -> Type,
) -> Result<Value> {
    let (mut left, right) = (numeric(left)?, numeric(right)?);
    let mut ty = Type::Float;
    if let Some((left_digits, right_digits)) = left.ty.digits().zip(right.ty.digits()) {
        ty = result(left_digits, right_digits);
        // DuckDB computes in the operands' machine type, and fails if the result overflows it.
        let width = |(whole, scale): Digits| whole + scale;
        let (operand_precision, result_precision) =
            (width(left_digits).max(width(right_digits)), ty.digits().map_or(0, width));
        if result_precision > 9 && operand_precision <= 19 {
            let wider = Type::number(result_precision - left_digits.1, left_digits.1);
            left = convert(left, &wider)?;
        }
    }
    Ok(Value::new(ty, format!("({left} {operator} {right})")))
}

pub fn remainder(left: Value, right: Value) -> Result<Value> {
    let (operands, ty) = convert::unify(vec![numeric(left)?, numeric(right)?])?;
    Ok(build(ty, "($1 % $2)", &operands.iter().collect::<Vec<_>>()))
}

/// Divides. An exact quotient has six more decimals than the dividend, and rounds half away from zero.
pub fn divide(left: Value, right: Value) -> Result<Value> {
    let (left, right) = (numeric(left)?, numeric(right)?);
    let Some(((whole, left_scale), (_, right_scale))) = left.ty.digits().zip(right.ty.digits()) else {
        return Ok(build(Type::Float, "($1 / $2)", &[&left, &right]));
    };
    let scale = left_scale.max((left_scale + 6).min(MAX_GAINED_SCALE));
    if scale > 36 {
        return Err(Error::unsupported("dividing a number with more than 36 decimals"));
    }
    let ty = Type::number(whole + right_scale, scale);
    // DuckDB fails on a constant condition that divides by zero, even in a branch that is not taken.
    let by_zero = if right.as_integer().is_some_and(|divisor| divisor != 0) { "" } else { "$2 = 0 OR " };
    // A double is thirty times as fast as 128-bit integers, and as good unless its error could change the rounding.
    let template = format!(
        "CASE WHEN {by_zero}abs(abs($1 / $2 * 1e{scale}) % 1 - 0.5) > abs($1 / $2 * 1e{error}) \
         THEN CAST($1 / $2 AS {decimal}) ELSE CAST({quotient} AS {decimal}) END",
        error = i16::from(scale) - 14,
        decimal = ty.duckdb(),
        quotient = exact::quotient((whole, left_scale), right_scale, scale),
    );
    Ok(build(ty, &template, &[&left, &right]))
}
