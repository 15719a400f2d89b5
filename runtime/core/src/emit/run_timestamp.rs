//! Replaces the clock functions in a run's statements with the run's timestamp.

use std::ops::Range;

use jiff::civil::DateTime;

use super::table_reference::Edits;
use crate::data_type::{DataType, Zone};
use crate::sql::{Sql, Token, TokenKind, cast, tokenize_code};

/// The precision of a call without an argument.
const DEFAULT_PRECISION: u8 = 9;

/// Returns whether `sql` calls a clock function.
pub(super) fn reads_clock(sql: &Sql) -> bool {
    !find_clock_calls(sql.as_str()).is_empty()
}

/// Replaces each clock call that `statement` evaluates with `timestamp`, in the type that the function returns.
pub(super) fn replace_clock_calls(statement: Sql, timestamp: DateTime) -> Sql {
    let Some(start) = find_evaluated_part(&statement) else { return statement };
    let mut edits = Edits::default();
    for (range, data_type) in find_clock_calls(statement.as_str()) {
        let (date, time) = (timestamp.date(), timestamp.time());
        let text = match data_type {
            DataType::Date => date.to_string(),
            DataType::Time { .. } => time.to_string(),
            DataType::Timestamp { zone: Zone::None, .. } => format!("{date} {time}"),
            _ => format!("{date} {time}+00:00"),
        };
        if range.start >= start {
            edits.replace(range, cast(text, &data_type));
        }
    }
    edits.apply(statement)
}

/// Returns the offset from which `statement` is evaluated when it runs. DDL stores its expressions instead, as views,
/// defaults and tasks, except for the query of `CREATE TABLE ... AS`.
fn find_evaluated_part(statement: &Sql) -> Option<usize> {
    let is_ddl = || tokenize_code(statement.as_str()).any(|token| token.is_any(&["CREATE", "ALTER"]));
    if statement.fits_transaction() || !is_ddl() { Some(0) } else { statement.find_table_query() }
}

/// Returns the position and the return type of each call.
fn find_clock_calls(text: &str) -> Vec<(Range<usize>, DataType)> {
    let tokens: Vec<Token<'_>> = tokenize_code(text).collect();
    let parse_call = |(index, name): (usize, &Token<'_>)| {
        let (is_keyword, return_type) = find_clock_function(name)?;
        let (last, precision) = match &tokens[index + 1..] {
            [open, close, ..] if open.is("(") && close.is(")") => (close, DEFAULT_PRECISION),
            [open, digit, close, ..] if open.is("(") && close.is(")") => (close, digit.text.parse().ok()?),
            [next, ..] if next.is_any(&["(", "."]) => return None,
            _ => (is_keyword.then_some(name)?, DEFAULT_PRECISION),
        };
        is_expression_start(&tokens[..index]).then(|| (name.start..last.end(), return_type(precision)))
    };
    tokens.iter().enumerate().filter_map(parse_call).collect()
}

/// Returns a function's return type for a precision.
type ReturnType = fn(u8) -> DataType;

/// Returns whether the function can be called without parentheses, and its return type for a precision.
fn find_clock_function(name: &Token<'_>) -> Option<(bool, ReturnType)> {
    let local = |precision| DataType::Timestamp { zone: Zone::Local, precision };
    Some(match name {
        _ if name.is("CURRENT_DATE") => (true, |_| DataType::Date),
        _ if name.is_any(&["CURRENT_TIME", "LOCALTIME"]) => (true, |precision| DataType::Time { precision }),
        _ if name.is_any(&["CURRENT_TIMESTAMP", "LOCALTIMESTAMP"]) => (true, local),
        _ if name.is_any(&["GETDATE", "SYSTIMESTAMP"]) => (false, local),
        _ if name.is("SYSDATE") => (false, |_| DataType::TIMESTAMP),
        _ => return None,
    })
}

/// Returns `false` if the word after `preceding` is an alias, a qualified name or a key in a variant path.
fn is_expression_start(preceding: &[Token<'_>]) -> bool {
    match preceding {
        [.., key, colon] if colon.is(":") => key.kind == TokenKind::Text,
        [.., last] => !last.is_any(&[".", "AS"]),
        [] => true,
    }
}
