//! A template's `CREATE DYNAMIC TABLE`. Snowflake runs the statement; elsewhere each run reloads a plain table.

use nodetype::sql::{Token, tokenize_code};
use nodetype::{Column, CreateAs, DataType, Name, NativeObject, Node, Sql, sql};

use super::script::Head;

/// Sets the dynamic table as the object of `node`, and returns the refresh statements. Returns `None` if a plain table
/// cannot emulate it.
pub(super) fn define(head: &Head<'_>, node: &mut Node) -> Option<Vec<Sql>> {
    let mut depth = 0_i64;
    let tokens = tokenize_code(head.rest()).map(|token| {
        depth += i64::from(token.is("(")) - i64::from(token.is(")"));
        (depth, token)
    });
    let tokens: Vec<_> = tokens.collect();
    let (_, keyword) = tokens.iter().find(|(depth, token)| *depth == 0 && token.is("AS"))?;
    let (listed, query) = (parse_column_list(&tokens)?, Sql::from_user_text(&head.rest()[keyword.end()..]));
    let has_type = |column: &Column| column.data_type != DataType::Unknown;
    let is_all_listed =
        listed.len() == node.columns.len() && listed.iter().all(|name| node.find_column(name).is_some());
    if node.columns.is_empty() || !node.columns.iter().all(has_type) || !listed.is_empty() && !is_all_listed {
        return None;
    }
    let (columns, items) = match listed.is_empty() {
        true => (sql::list(&node.columns), sql::list(&node.columns)),
        false => (sql::list(&listed), sql!("*")),
    };
    let create = head.or_replace();
    node.settings.create_as = if head.has("TRANSIENT") { CreateAs::TransientTable } else { CreateAs::Table };
    node.settings.native = Some(NativeObject { kind: "DYNAMIC TABLE", fixed: create.clone(), create });
    let this = &node.object;
    Some(vec![
        sql!("TRUNCATE TABLE {this}"),
        sql!("INSERT INTO {this} ({columns})\nSELECT {items} FROM (\n{query}\n) AS \"$QUERY\""),
    ])
}

/// Returns the column names in the parentheses after the table name, if any.
fn parse_column_list(tokens: &[(i64, Token<'_>)]) -> Option<Vec<Name>> {
    let list = &tokens[..tokens.iter().position(|(depth, _)| *depth <= 0)?];
    let starts = list.array_windows().filter(|[(depth, before), _]| *depth == 1 && (before.is("(") || before.is(",")));
    starts.map(|[_, (_, name)]| name.name()).collect()
}
