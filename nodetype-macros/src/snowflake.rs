//! Checks the SQL in attributes with a Snowflake parser.

use sqlparser::ast::Statement;
use sqlparser::dialect::SnowflakeDialect;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Token, Tokenizer};
use syn::{Ident, LitStr};

use crate::errors::unknown;
use crate::template::{Piece, Template};

/// The usual names of Snowflake's types. `Registry::validate` checks sizes too.
#[rustfmt::skip]
const TYPE_NAMES: [&str; 29] = [
    "NUMBER", "DECIMAL", "INT", "INTEGER", "BIGINT", "FLOAT", "DOUBLE", "VARCHAR", "STRING", "TEXT", "CHAR", "BINARY",
    "BOOLEAN", "DATE", "TIME", "TIMESTAMP", "TIMESTAMP_NTZ", "TIMESTAMP_LTZ", "TIMESTAMP_TZ", "VARIANT", "OBJECT",
    "ARRAY", "GEOGRAPHY", "GEOMETRY", "NUMERIC", "SMALLINT", "TINYINT", "REAL", "DATETIME",
];

/// Checks that `template` is one transactional statement. `stand_in` returns sample SQL for a placeholder.
pub fn check_statement(template: &Template, stand_in: impl Fn(&Ident) -> String) -> syn::Result<()> {
    let fail = |message: String| Err(syn::Error::new(template.literal.span(), message));
    let mut sql = String::new();
    for piece in &template.pieces {
        match piece {
            Piece::Text(text) => sql.push_str(text),
            Piece::Placeholder(name, _) if Tokenizer::new(&SnowflakeDialect, &sql).tokenize().is_err() => {
                return fail(format!("`{{{name}}}` stands in quotes; remove them, as a placeholder brings its own"));
            }
            Piece::Placeholder(name, _) => sql.push_str(&stand_in(name)),
        }
    }
    match Parser::parse_sql(&SnowflakeDialect, &sql).as_deref() {
        Ok([statement]) if changes_rows(statement) => Ok(()),
        Ok([_, _, ..]) => fail("a stage's `sql` is one statement; give each its own `#[stage]`".to_owned()),
        Ok(_) => fail(
            "a stage's `sql` is an INSERT, UPDATE, DELETE, MERGE, TRUNCATE or COPY; \
             for anything else name a function with `emit = ...`"
                .to_owned(),
        ),
        Err(error) => fail(format!("this is not Snowflake SQL: {}", format_parser_error(error))),
    }
}

fn changes_rows(statement: &Statement) -> bool {
    use Statement::{CopyIntoSnowflake, Delete, Insert, Merge, Truncate, Update};
    matches!(statement, Insert(_) | Update(_) | Delete(_) | Merge(_) | Truncate(_) | CopyIntoSnowflake { .. })
}

/// Requires a system column's `value` to be an expression.
pub fn check_value(value: &LitStr) -> syn::Result<()> {
    check_whole(value, &value.value().replace("{now}", "SYSDATE()"), "expression", Parser::parse_expr)
}

/// Checks that a system column's `sql_type` is a Snowflake type.
pub fn check_type(sql_type: &LitStr) -> syn::Result<()> {
    let text = sql_type.value().to_uppercase();
    let name = text.split(['(', ' ']).next().unwrap_or_default();
    if !TYPE_NAMES.contains(&name) {
        return Err(syn::Error::new(sql_type.span(), unknown("Snowflake type", name, &TYPE_NAMES)));
    }
    check_whole(sql_type, &text, "type", Parser::parse_data_type)
}

fn check_whole<T>(
    at: &LitStr,
    sql: &str,
    what: &str,
    rule: impl FnOnce(&mut Parser<'static>) -> Result<T, ParserError>,
) -> syn::Result<()> {
    let parsed = Parser::new(&SnowflakeDialect).try_with_sql(sql).and_then(|mut parser| {
        rule(&mut parser)?;
        parser.expect_token(&Token::EOF).map(drop)
    });
    parsed.map_err(|error| {
        syn::Error::new(at.span(), format!("this is not a Snowflake {what}: {}", format_parser_error(&error)))
    })
}

/// Formats `error` without its position, which refers to the substituted SQL and not to the author's text.
fn format_parser_error(error: &ParserError) -> String {
    let message = error.to_string();
    let message = message.trim_start_matches("sql parser error: ");
    let message = message.rsplit_once(" at Line: ").map_or(message, |(cause, _)| cause);
    message.replace("Expected: ", "expected ").replace("found: ", "found ").replace("EOF", "the end")
}
