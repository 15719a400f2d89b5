//! Separates the parts of a query that decide which rows it returns from those that only compute values.
//!
//! The state stores fingerprints of the result, so it is built from tokens and is stable across parser changes.

use std::collections::HashMap;
use std::ops::Range;

use nodetype::Name;
use nodetype::sql::{Token, tokenize_code};

/// With one of these, any select item may decide whether a row is returned.
const WHOLE_ROW_KEYWORDS: [&str; 9] =
    ["EXCEPT", "INTERSECT", "MINUS", "NATURAL", "PIVOT", "UNPIVOT", "LIMIT", "TOP", "FETCH"];

/// Returns the tokens of `query` outside its select lists, followed by the select items that those tokens name.
pub fn find_row_conditions(query: &str) -> Vec<Token<'_>> {
    let tokens: Vec<Token<'_>> = tokenize_code(query).collect();
    if tokens.iter().any(|token| WHOLE_ROW_KEYWORDS.iter().any(|keyword| token.is(keyword))) {
        return tokens;
    }
    let (mut kept, items) = split_select_lists(&tokens);
    let mut aliased: HashMap<Name, Vec<&[Token<'_>]>> = HashMap::new();
    for item in items.into_iter().map(|range| &tokens[range]) {
        match item {
            _ if item.iter().any(|token| token.is("*"))
                && item.iter().any(|it| it.is("REPLACE") || it.is("RENAME")) =>
            {
                kept.extend(item);
            }
            _ if is_column_reference(item) => {}
            [.., alias] => {
                alias.name().into_iter().for_each(|name| aliased.entry(name.to_folded()).or_default().push(item));
            }
            [] => {}
        }
    }
    let mut index = 0;
    while let Some(token) = kept.get(index) {
        let named = token.name().and_then(|name| aliased.remove(&name.to_folded()));
        kept.extend(named.into_iter().flatten().flatten());
        index += 1;
    }
    kept
}

/// Returns whether `item` is a column reference that keeps the column's name.
fn is_column_reference(item: &[Token<'_>]) -> bool {
    let path = match item {
        [.., column, keyword, alias] if keyword.is("AS") && column.name() == alias.name() => &item[..item.len() - 2],
        _ => item,
    };
    path.iter().skip(1).step_by(2).all(|token| token.is("."))
}

/// One level of parentheses.
#[derive(Clone, Copy)]
struct Level {
    /// Whether a `SELECT` at this level produces a relation rather than a value within an expression.
    is_relation: bool,
    /// The token index at which the current select item starts.
    item_start: Option<usize>,
}

/// Returns the tokens outside the select lists of relations, and the ranges of those lists' items.
fn split_select_lists<'a>(tokens: &[Token<'a>]) -> (Vec<Token<'a>>, Vec<Range<usize>>) {
    let (mut clauses, mut items, mut outer_levels) = (Vec::new(), Vec::new(), Vec::new());
    let (mut level, mut open_list_count) = (Level { is_relation: true, item_start: None }, 0);
    for (index, token) in tokens.iter().enumerate() {
        let follows = |distance, word| index.checked_sub(distance).is_some_and(|before: usize| tokens[before].is(word));
        let ends_list =
            [")", "UNION", "WHERE"].iter().any(|word| token.is(word)) || token.is("FROM") && !follows(1, "DISTINCT");
        if let Some(start) = level.item_start.filter(|_| ends_list || token.is(",")) {
            items.push(start..index);
            level.item_start = (!ends_list).then_some(index + 1);
            open_list_count -= usize::from(ends_list);
        }
        if open_list_count == 0 {
            clauses.push(*token);
        }
        if ["(", "[", "{"].iter().any(|opening| token.is(opening)) {
            let starts_relation =
                ["FROM", "JOIN", "AS", "USING", "UNION", ",", "("].iter().any(|word| follows(1, word))
                    && !follows(2, "DISTINCT")
                    || follows(2, "UNION");
            let is_relation = level.is_relation && level.item_start.is_none() && (index == 0 || starts_relation);
            outer_levels.push(std::mem::replace(&mut level, Level { is_relation, item_start: None }));
        } else if [")", "]", "}"].iter().any(|closing| token.is(closing)) {
            level = outer_levels.pop().unwrap_or(level);
        } else if level.is_relation && (token.is("SELECT") || token.is("DISTINCT") && follows(1, "SELECT")) {
            open_list_count += usize::from(level.item_start.replace(index + 1).is_none());
        }
    }
    items.extend(level.item_start.map(|start| start..tokens.len()));
    (clauses, items)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_select_items_that_a_condition_reads_are_kept() {
        for (query, expected) in [
            ("SELECT DISTINCT A, UPPER(B) AS C FROM T", "SELECT FROM T"),
            ("SELECT T.A AS A, B + 1 AS C FROM T WHERE C > A", "SELECT FROM T WHERE C > A B + 1 AS C"),
            ("SELECT A FROM T WHERE A IN (SELECT K FROM U)", "SELECT FROM T WHERE A IN ( SELECT K FROM U )"),
            (
                "WITH X AS (SELECT F(A, 1) N, -N M, 0 Z FROM T) SELECT (SELECT 1) Y FROM X WHERE M",
                "WITH X AS ( SELECT FROM T ) SELECT FROM X WHERE M - N M F ( A , 1 ) N",
            ),
            ("SELECT A FROM T EXCEPT SELECT B FROM U", "SELECT A FROM T EXCEPT SELECT B FROM U"),
        ] {
            let kept: Vec<&str> = find_row_conditions(query).iter().map(|token| token.text).collect();
            assert_eq!(kept.join(" "), expected);
        }
    }
}
