//! The changes that Snowflake rejects and DuckDB would accept.

use nodetype::ddl::{ColumnDef, Table};
use nodetype::sql::{TokenKind, tokenize_code};
use nodetype::{DataType, Name, Problem, Sql};

use crate::Result;

pub fn check(condition: bool, rejection: impl FnOnce() -> String) -> Result<()> {
    if condition { Ok(()) } else { Err(Problem::new(rejection()).into()) }
}

/// Fails unless `to` only increases a text length or changes a number's precision.
pub fn check_type_change(column: &ColumnDef, to: &DataType) -> Result<()> {
    let is_allowed = match (&column.data_type, to) {
        (DataType::Text { length: old }, DataType::Text { length: new }) => old <= new,
        (DataType::Number { scale: old, .. }, DataType::Number { scale: new, .. }) => old == new,
        _ => false,
    };
    check(is_allowed, || format!("cannot change column {} from {} to {to} in place", column.name, column.data_type))
}

pub fn check_not_clustered_by(table: &Table, column: &Name) -> Result<()> {
    let mut tokens = table.cluster_by.iter().flat_map(|expression| tokenize_code(expression.as_str())).peekable();
    while let Some(token) = tokens.next() {
        let is_call = tokens.peek().is_some_and(|next| next.is("("));
        check(is_call || token.name().as_ref() != Some(column), || {
            format!("column {column} belongs to the clustering key of {}; drop that key first", table.name)
        })?;
    }
    Ok(())
}

pub fn check_added_column(column: &ColumnDef, has_rows: impl FnOnce() -> Result<bool>) -> Result<()> {
    let ColumnDef { name, data_type, default, .. } = column;
    let default = default.as_ref().filter(|default| !default.as_str().eq_ignore_ascii_case("NULL"));
    check(default.is_none_or(|default| is_literal_of(default, data_type)), || {
        format!("the default of the added column {name} must be a plain literal of its type, {data_type}")
    })?;
    let needs_empty_table = column.identity_start.is_some() || (column.not_null && default.is_none());
    check(!needs_empty_table || !has_rows()?, || match column.identity_start {
        Some(_) => format!("cannot add the identity column {name} to a table that has rows"),
        None => format!("cannot add column {name} as NOT NULL without a default to a table that has rows"),
    })
}

fn is_literal_of(value: &Sql, data_type: &DataType) -> bool {
    let tokens: Vec<_> = tokenize_code(value.as_str()).collect();
    match (data_type, tokens.as_slice()) {
        (DataType::Text { .. } | DataType::Other(_), [only]) => only.kind == TokenKind::Text,
        (DataType::Binary { .. }, [prefix, digits]) => prefix.is("X") && digits.kind == TokenKind::Text,
        (DataType::Boolean, [only]) => only.is("TRUE") || only.is("FALSE"),
        (DataType::Number { .. } | DataType::Float, _) => {
            tokens.iter().map(|token| token.text).collect::<String>().parse().is_ok_and(f64::is_finite)
        }
        _ => false,
    }
}
