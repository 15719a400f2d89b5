//! Typed, NULL-safe comparisons of two aliased rows.

use nodetype::sql::{all, any};
use nodetype::{Column, Sql, sql};

pub fn build_all_equal(columns: &[&Column], left: &Sql, right: &Sql) -> Sql {
    all(columns.iter().map(|column| column.build_equality(left, right)))
}

pub fn build_any_different(columns: &[&Column], left: &Sql, right: &Sql) -> Sql {
    any(columns.iter().map(|column| column.build_inequality(left, right)))
}

/// Returns a condition that is true where `left` sorts strictly after `right` by `order`. A stored NULL is older than
/// any value; otherwise its row could never be updated.
pub fn is_newer(order: &[&Column], left: &Sql, right: &Sql) -> Sql {
    let from_last = order.iter().rev().fold(None, |on_tie: Option<Sql>, column| {
        let later = sql!("{right}.{column} IS NULL OR {left}.{column} > {right}.{column}");
        Some(match on_tie {
            Some(on_tie) => sql!("({later} OR {left}.{column} = {right}.{column} AND {on_tie})"),
            None => sql!("({later})"),
        })
    });
    from_last.unwrap_or_else(|| sql!("FALSE"))
}

/// Returns a condition that is true where `left` sorts before `right` by `order`, or ties with it.
///
/// The condition avoids `NOT`, which Snowflake rejects over the outer row of a correlated subquery.
pub fn is_not_newer(order: &[&Column], left: &Sql, right: &Sql) -> Sql {
    let from_last = order.iter().rev().fold(None, |on_tie: Option<Sql>, column| {
        Some(match on_tie {
            Some(on_tie) => {
                sql!("({left}.{column} < {right}.{column} OR {left}.{column} = {right}.{column} AND {on_tie})")
            }
            None => sql!("{left}.{column} <= {right}.{column}"),
        })
    });
    from_last.unwrap_or_else(|| sql!("TRUE"))
}
