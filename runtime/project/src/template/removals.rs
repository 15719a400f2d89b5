//! The stored data that a template's statement may remove, as [`find_removals`] classifies it.

use nodetype::sql::{Token, TokenKind, tokenize_code};
use nodetype::{ObjectName, Sql};
use nodetype_sql::{RemovalExtent, find_removals};

use super::script::Head;

/// The first words of the statements that can remove data.
const REMOVING_VERBS: [&str; 7] = ["CREATE", "DROP", "ALTER", "TRUNCATE", "DELETE", "INSERT", "MERGE"];
/// The first words of the statements that execute other statements.
const EXECUTING_VERBS: [&str; 5] = ["BEGIN", "DECLARE", "EXECUTE", "CALL", "WITH"];

/// Returns `true` if `statement` discards every row of a table. A rename or a swap only moves them.
pub(super) fn empties_table(statement: &Sql) -> bool {
    Head::of(statement).verb() != "ALTER"
        && find_removals(statement).iter().any(|removal| removal.extent == RemovalExtent::All)
}

/// Returns `true` if `statement` may remove rows or columns from `table`.
pub(super) fn may_remove_from(statement: &Sql, table: &ObjectName) -> bool {
    find_removals(statement).iter().any(|removal| removal.target.may_include(table))
}

/// Returns `true` if `statement` is a block or a call, and a statement in its body or its strings removes data.
pub(super) fn has_nested_removal(statement: &Sql) -> bool {
    let executes_others = EXECUTING_VERBS.contains(&Head::of(statement).verb()) && !statement.is_query();
    let mut bodies = Vec::from_iter(executes_others.then(|| statement.as_str().to_owned()));
    while let Some(body) = bodies.pop() {
        let tokens: Vec<Token<'_>> = tokenize_code(&body).collect();
        if tokens.split(|token| token.is(";")).any(|nested| removes_data(&body, nested)) {
            return true;
        }
        let strings = tokens.iter().filter(|token| token.kind == TokenKind::Text);
        bodies.extend(strings.filter_map(|string| unquote_string(string.text)));
    }
    false
}

/// Returns `true` if `tokens` remove data. They are one statement of `body`, after any block keywords such as `BEGIN`
/// or `THEN`.
fn removes_data(body: &str, tokens: &[Token<'_>]) -> bool {
    let verb = tokens.iter().find(|token| REMOVING_VERBS.iter().any(|verb| token.is(verb)));
    verb.zip(tokens.last()).is_some_and(|(verb, last)| {
        let statement = Sql::from_user_text(&body[verb.start..last.end()]);
        // The target is unknown where it is a variable, or is concatenated to the string.
        let head = Head::of(&statement);
        let names_table = head.has("TABLE") || head.has("FROM") || head.has("OVERWRITE");
        find_removals(&statement).iter().any(|removal| names_table || removal.extent != RemovalExtent::Unknown)
    })
}

fn unquote_string(literal: &str) -> Option<String> {
    let dollar_quoted = literal.strip_circumfix("$$", "$$").map(str::to_owned);
    dollar_quoted.or_else(|| Some(literal.strip_circumfix('\'', '\'')?.replace("''", "'").replace("\\'", "'")))
}
