//! Snowflake's type rules for literals and operators. A computed number has the maximum precision.

use nodetype::{DataType, Zone};
use sqlparser::ast::{self, BinaryOperator, Expr, Interval};

use super::value::{Form, Value, number};
use crate::parse;
use crate::translate::Unit;

/// The scale up to which multiplication and division add fractional digits.
const MAX_ADDED_SCALE: u8 = 12;

pub(super) fn literal(literal: &ast::Value) -> Value {
    match literal {
        ast::Value::Null => Value::null(),
        ast::Value::Boolean(_) => Value::literal(DataType::Boolean),
        ast::Value::Number(digits, _) => Value::literal(infer_decimal_type(digits).unwrap_or_default()),
        ast::Value::SingleQuotedString(_) | ast::Value::DollarQuotedString(_) => Value::literal(DataType::TEXT),
        ast::Value::HexStringLiteral(_) => Value::literal(DataType::BINARY),
        _ => Value::default(),
    }
}

fn infer_decimal_type(digits: &str) -> Option<DataType> {
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let scale = u8::try_from(fraction.len()).ok()?;
    let precision = u8::try_from(whole.len().max(1) + fraction.len()).ok()?;
    let is_plain = whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit());
    (is_plain && precision <= 38).then_some(DataType::Number { precision, scale })
}

pub(super) fn parse_small_integer(literal: &ast::Value) -> Option<u8> {
    match literal {
        ast::Value::Number(digits, _) => digits.parse().ok(),
        _ => None,
    }
}

pub(super) fn binary(operator: &BinaryOperator, exprs: [&Expr; 2], [left, right]: &[Value; 2]) -> DataType {
    use BinaryOperator as Op;
    match (operator, &left.data_type, &right.data_type) {
        (Op::Eq | Op::NotEq | Op::Lt | Op::LtEq | Op::Gt | Op::GtEq | Op::And | Op::Or, ..) => DataType::Boolean,
        (Op::StringConcat, ..) => infer_text_or_binary_type([left, right]),
        (Op::Minus, DataType::Date, DataType::Date) => DataType::INTEGER,
        (Op::Plus | Op::Minus, DataType::Date, DataType::Number { .. })
        | (Op::Plus, DataType::Number { .. }, DataType::Date) => DataType::Date,
        (Op::Plus | Op::Minus, one, other) => match exprs {
            [_, Expr::Interval(interval)] => infer_date_add_type(one, is_whole_days(interval)),
            [Expr::Interval(interval), _] => infer_date_add_type(other, is_whole_days(interval)),
            _ => arithmetic(one, other, u8::max),
        },
        (Op::Modulo, one, other) => arithmetic(one, other, u8::max),
        (Op::Multiply, one, other) => arithmetic(one, other, |a, b| (a + b).min(a.max(b).max(MAX_ADDED_SCALE))),
        (Op::Divide, one, other) => infer_quotient_type(one, other),
        _ => DataType::Unknown,
    }
}

pub(super) fn arithmetic(left: &DataType, right: &DataType, scale: impl Fn(u8, u8) -> u8) -> DataType {
    match (left, right) {
        (DataType::Number { scale: one, .. }, DataType::Number { scale: other, .. }) => number(scale(*one, *other)),
        (DataType::Float | DataType::Number { .. }, DataType::Float | DataType::Number { .. }) => DataType::Float,
        _ => DataType::Unknown,
    }
}

pub(super) fn infer_quotient_type(dividend: &DataType, divisor: &DataType) -> DataType {
    arithmetic(dividend, divisor, |scale, _| scale.max((scale + 6).min(MAX_ADDED_SCALE)))
}

/// Returns the type of unary `+` or `-` applied to `operand`.
pub(super) fn infer_signed_type(operand: &DataType) -> DataType {
    match operand {
        DataType::Number { .. } | DataType::Float => operand.clone(),
        _ => DataType::Unknown,
    }
}

/// Returns the type of `operand` rounded to `digits` fractional digits; `None` means an unknown count.
pub(super) fn infer_rounded_type(operand: &DataType, digits: Option<u8>) -> DataType {
    arithmetic(operand, operand, |scale, _| digits.map_or(scale, |digits| digits.min(scale)))
}

/// Returns the type of the date, time or timestamp `time` after adding an interval.
pub(super) fn infer_date_add_type(time: &DataType, by_whole_days: bool) -> DataType {
    match time {
        DataType::Date if by_whole_days => DataType::Date,
        DataType::Date => DataType::TIMESTAMP,
        DataType::Timestamp { zone, .. } => timestamp(*zone),
        DataType::Time { .. } => TIME,
        _ => DataType::Unknown,
    }
}

pub(super) const TIME: DataType = DataType::Time { precision: 9 };

pub(super) fn timestamp(zone: Zone) -> DataType {
    DataType::Timestamp { zone, precision: 9 }
}

fn is_whole_days(interval: &Interval) -> bool {
    let Expr::Value(literal) = &*interval.value else { return false };
    let text = parse::string(&literal.value).unwrap_or_default();
    // Each part is a count and a unit. The default unit is seconds.
    let is_days = |part: &str| is_date_part(part.trim_start_matches(|next: char| !next.is_alphabetic()).trim());
    interval.leading_field.is_none() && text.split(',').all(is_days)
}

/// Returns whether `unit` is a day or longer. `M` means minute.
pub(super) fn is_date_part(unit: &str) -> bool {
    Unit::named(unit).is_ok_and(|unit| unit <= Unit::Day)
}

/// Returns a text type of the default maximum length, or of the longest operand's length if that is greater.
pub(super) fn text<'v>(operands: impl IntoIterator<Item = &'v Value>) -> DataType {
    let texts = operands.into_iter().filter(|operand| matches!(operand.data_type, DataType::Text { .. }));
    texts.fold(DataType::TEXT, |widest, operand| widest.find_common_type(&operand.data_type))
}

/// Returns the result type of an operation that accepts both text and binary `operands`.
pub(super) fn infer_text_or_binary_type<'v>(operands: impl IntoIterator<Item = &'v Value> + Clone) -> DataType {
    let mut known = operands.clone().into_iter().filter(|operand| operand.form != Form::Null);
    match known.find(|operand| operand.data_type != DataType::Unknown).map(|operand| &operand.data_type) {
        Some(binary @ DataType::Binary { .. }) => DataType::BINARY.find_common_type(binary),
        Some(_) => text(operands),
        None => DataType::Unknown,
    }
}

/// Returns the type of an element of `container`: unknown for a structured type, which declares its element types.
pub(super) fn element(container: &DataType) -> DataType {
    if matches!(container, DataType::Other(_)) { DataType::Unknown } else { DataType::Variant }
}
