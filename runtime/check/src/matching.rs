//! The columns by which a load matches stored rows must have the same values on every run.

use std::collections::HashSet;

use nodetype::sql::{CLOCKS, Token, tokenize_code};
use nodetype::{Node, Problem, Problems};

/// Volatile functions that need no parentheses. The current date is excluded, because daily rows may use it.
const VOLATILE_WORDS: [&str; 5] = ["CURRENT_TIME", "CURRENT_TIMESTAMP", "LOCALTIME", "LOCALTIMESTAMP", "NEXTVAL"];
/// Volatile functions that need parentheses, because the bare word may be a column name.
const VOLATILE_FUNCTIONS: [&str; 2] = ["RANDOM", "UUID_STRING"];

pub(crate) fn check(node: &Node, problems: &mut Problems) {
    if node.settings.matched_by.is_empty() || node.settings.truncate || node.is_view() {
        return;
    }
    let matched: HashSet<_> = node.settings.matched_by.iter().collect();
    for column in node.columns.iter().filter(|column| matched.contains(&column.name)) {
        if let Some(call) = column.exprs.iter().find_map(|expr| find_volatile_call(expr.sql.as_str())) {
            let problem = Problem::new(format!(
                "`{}` uses {call}, so no stored row would match its source row, and each run would repeat it",
                column.name
            ));
            let help = "remove the column (a fact has `SYSTEM_CREATE_DATE`), or load by a `business_key`";
            problems.report(node.severity_unless_tolerated(), column.line, problem.help(help));
        }
    }
}

fn find_volatile_call(expr: &str) -> Option<&'static str> {
    let tokens: Vec<Token<'_>> = tokenize_code(expr).collect();
    let is_called = |name: &&str| tokens.array_windows().any(|[word, next]| word.is(name) && next.is("("));
    let word = VOLATILE_WORDS.into_iter().find(|word| tokens.iter().any(|token| token.is(word)));
    word.or_else(|| VOLATILE_FUNCTIONS.into_iter().chain(CLOCKS).find(is_called))
}
