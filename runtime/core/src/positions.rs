//! `FROM` clauses that depend on positions in the select list: `GROUP BY 1, 4`, or a `UNION` with its own list.

use crate::column::Column;
use crate::node::Node;
use crate::sql::{Token, tokenize_code};

const SET_OPERATORS: [&str; 4] = ["UNION", "INTERSECT", "EXCEPT", "MINUS"];

impl Node {
    /// Returns the select list of a source: the selected columns, or all but an identity if its SQL counts the others
    /// too.
    pub(crate) fn select_list(&self, source: usize) -> impl Iterator<Item = &Column> + Clone {
        let all = self.columns.iter().filter(|column| !column.is_identity());
        let (leading, count) = (all.clone().take_while(|column| column.is_selected()).count(), all.clone().count());
        let counts_all = |from: &str| has_position_after(from, leading) || count_branch_columns(from) == Some(count);
        let takes_all =
            leading < count && self.sources.get(source).is_some_and(|own| counts_all(own.from.sql.as_str()));
        all.filter(move |column| takes_all || column.is_selected())
    }
}

/// Returns the tokens outside parentheses. The parentheses of a grouping are ignored.
fn tokenize_top_level(text: &str) -> impl Iterator<Item = Token<'_>> {
    let (mut depth, mut is_grouping) = (0_usize, false);
    tokenize_code(text).filter(move |token| {
        let is_outside = depth == 0;
        depth += usize::from(token.is("(") && !(is_outside && is_grouping));
        depth = depth.saturating_sub(usize::from(token.is(")")));
        is_grouping = ["ROLLUP", "CUBE", "SETS"].iter().any(|word| token.is(word));
        is_outside
    })
}

fn has_position_after(from: &str, leading: usize) -> bool {
    let mut starts_key = false;
    let clauses = tokenize_top_level(from).take_while(|token| !token.is("SELECT")).skip_while(|token| !token.is("BY"));
    let mut keys =
        clauses.filter(|token| std::mem::replace(&mut starts_key, token.is("BY") || token.is(",") || token.is("(")));
    keys.any(|key| key.text.parse::<usize>().is_ok_and(|position| position > leading))
}

/// Returns the number of select items in the query after the first set operator.
fn count_branch_columns(from: &str) -> Option<usize> {
    let is_operator = |token: &Token<'_>| SET_OPERATORS.iter().any(|word| token.is(word));
    let branch = &from[tokenize_top_level(from).find(is_operator)?.end()..];
    let list = &branch[tokenize_code(branch).find(|token| token.is("SELECT"))?.end()..];
    let ends_list = |token: &Token<'_>| token.is("FROM") || token.is(")") || is_operator(token);
    Some(1 + tokenize_top_level(list).take_while(|token| !ends_list(token)).filter(|token| token.is(",")).count())
}
