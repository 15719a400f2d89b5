//! Snowflake SQL as text. Names and literals become SQL here, and nowhere else.

mod lexer;
mod to_sql;

use std::fmt;

pub use lexer::{Token, TokenKind, split_statements, tokenize, tokenize_code};
use serde::{Deserialize, Serialize};
pub use to_sql::ToSql;

use crate::data_type::{DataType, Zone};

/// The functions that return the current timestamp.
pub const CLOCKS: [&str; 5] = ["CURRENT_TIMESTAMP", "LOCALTIMESTAMP", "SYSTIMESTAMP", "SYSDATE", "GETDATE"];

/// A piece of Snowflake SQL that is safe to put in a larger one. Build it with [`sql!`](macro@crate::sql).
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Sql(String);

impl Sql {
    /// Makes the user's `text` safe to embed: removes a trailing `;`, and ends a trailing `--` comment with a newline.
    ///
    /// ```
    /// # use nodetype::{Sql, sql};
    /// let filter = Sql::from_user_text("QTY > 0 -- no returns");
    /// assert_eq!(sql!("WHERE ({filter})").as_str(), "WHERE (QTY > 0 -- no returns\n)");
    /// ```
    pub fn from_user_text(text: &str) -> Self {
        let mut text = text.trim();
        if !text.contains([';', '-', '/']) {
            return Self(text.to_owned());
        }
        let mut ending = None;
        for token in tokenize_code(text) {
            ending = if token.text == ";" { ending.or(Some(token.start)) } else { None };
        }
        text = ending.map_or(text, |end| text[..end].trim_end());
        let ends_in_comment = tokenize(text).last().is_some_and(|last| last.is_line_comment());
        Self(if ends_in_comment { format!("{text}\n") } else { text.to_owned() })
    }

    /// Returns a `--` comment for each line of the text, so that no text can end it early.
    pub fn from_comment(text: &str) -> Self {
        let lines = text.split(['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}']).filter(|line| !line.is_empty());
        Self(lines.flat_map(|line| ["-- ", line, "\n"]).collect())
    }

    /// Creates empty SQL with a capacity of `bytes`.
    pub fn with_capacity(bytes: usize) -> Self {
        Self(String::with_capacity(bytes))
    }

    /// Appends SQL that is part of the program.
    pub fn push_static(&mut self, text: &'static str) {
        self.0.push_str(text);
    }

    /// Appends a value as SQL.
    pub fn push(&mut self, value: &(impl ToSql + ?Sized)) {
        value.write_sql(self);
    }

    /// Returns the text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Returns whether the text is empty.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds a clause ahead of the first of the `later` keywords that is outside parentheses, or else at the end.
    pub fn with_clause(&self, clause: &Sql, later: &[&str]) -> Self {
        match self.find_keyword(later).map(|token| self.0.split_at(token.start)) {
            Some((before, after)) => Self(format!("{before}\n{clause}\n{after}")),
            None => Self(format!("{self}\n{clause}")),
        }
    }

    /// Returns the first of `keywords` that is outside parentheses.
    pub fn find_keyword(&self, keywords: &[&str]) -> Option<Token<'_>> {
        let (mut depth, mut after_dot) = (0_i64, false);
        tokenize_code(&self.0).find(|token| {
            depth += i64::from(token.is("(")) - i64::from(token.is(")"));
            let is_field = std::mem::replace(&mut after_dot, token.is(".") || token.is(":"));
            depth == 0 && !is_field && token.is_any(keywords)
        })
    }

    /// Returns the byte offset of the query, if this statement is a `CREATE TABLE ... AS` that evaluates it once.
    pub fn find_table_query(&self) -> Option<usize> {
        const MODIFIERS: [&str; 8] = ["OR", "REPLACE", "LOCAL", "GLOBAL", "TEMP", "TEMPORARY", "VOLATILE", "TRANSIENT"];
        let mut words = tokenize_code(&self.0).filter(|token| !token.is_any(&MODIFIERS));
        let creates_table = words.next()?.is("CREATE") && words.next()?.is("TABLE");
        self.find_keyword(&["AS"]).filter(|_| creates_table).map(|keyword| keyword.end())
    }

    /// Returns whether this statement is a query.
    pub fn is_query(&self) -> bool {
        self.starts_with_any(&["SELECT", "WITH", "("])
    }

    /// Returns whether this statement does no more than read or write rows.
    pub fn is_query_or_dml(&self) -> bool {
        self.is_query() || self.starts_with_any(&["INSERT", "UPDATE", "DELETE", "MERGE", "TRUNCATE", "COPY"])
    }

    /// Returns whether a transaction can contain this statement. On Snowflake anything else may commit it.
    pub fn fits_transaction(&self) -> bool {
        self.is_query_or_dml() || self.starts_with_any(&["SET", "UNSET", "USE"])
    }

    /// Returns whether this statement begins or commits a transaction. A scripting block does neither.
    pub fn controls_transaction(&self) -> bool {
        self.starts_with_any(&["BEGIN", "START", "COMMIT"]) && !self.0.contains(';')
    }

    fn starts_with_any(&self, words: &[&str]) -> bool {
        tokenize_code(&self.0).next().is_some_and(|first| first.is_any(words))
    }
}

impl fmt::Display for Sql {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Joins `items` with `separator`.
///
/// ```
/// # use nodetype::{Name, sql};
/// let parts = ["first", "last"].map(Name::parse);
/// assert_eq!(sql::join(" || ", &parts).as_str(), r#""FIRST" || "LAST""#);
/// ```
pub fn join<T: ToSql>(separator: &'static str, items: impl IntoIterator<Item = T>) -> Sql {
    let mut out = Sql::default();
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            out.push_static(separator);
        }
        out.push(&item);
    }
    out
}

/// Joins `items` with commas.
pub fn list<T: ToSql>(items: impl IntoIterator<Item = T>) -> Sql {
    join(", ", items)
}

/// Returns the items of a select list or a table definition, each on an indented line of its own.
pub fn lines<T: ToSql>(items: impl IntoIterator<Item = T>) -> Sql {
    join(",\n  ", items)
}

/// Joins `conditions` with `AND`; returns `TRUE` if there is none.
///
/// ```
/// # use nodetype::{Name, sql};
/// let keys = ["shop", "day"].map(Name::parse);
/// let matches = sql::all(keys.iter().map(|key| sql!("S.{key} = T.{key}")));
/// assert_eq!(matches.as_str(), r#"S."SHOP" = T."SHOP" AND S."DAY" = T."DAY""#);
/// assert_eq!(sql::all([]).as_str(), "TRUE");
/// ```
pub fn all(conditions: impl IntoIterator<Item = Sql>) -> Sql {
    let joined = join(" AND ", conditions);
    if joined.is_empty() { crate::sql!("TRUE") } else { joined }
}

/// Joins `conditions` with `OR`; returns `FALSE` if there is none.
pub fn any(conditions: impl IntoIterator<Item = Sql>) -> Sql {
    let joined = join(" OR ", conditions);
    if joined.is_empty() { crate::sql!("FALSE") } else { crate::sql!("({joined})") }
}

/// Casts `value` to `data_type`. Snowflake has no cast to geospatial types, so those use their constructors.
///
/// ```
/// # use nodetype::{DataType, sql};
/// assert_eq!(sql::cast("2027-01-31", &DataType::Date).as_str(), "CAST('2027-01-31' AS DATE)");
/// ```
pub fn cast(value: impl ToSql, data_type: &DataType) -> Sql {
    match data_type {
        DataType::Unknown => crate::sql!("{value}"),
        DataType::Geography => crate::sql!("TO_GEOGRAPHY({value})"),
        DataType::Geometry => crate::sql!("TO_GEOMETRY({value})"),
        _ => crate::sql!("CAST({value} AS {data_type})"),
    }
}

/// Converts `value` to UTC, if `data_type` has a zone. A cast alone would drop the zone and keep the wall clock.
pub fn convert_to_utc(value: impl ToSql, data_type: &DataType) -> Sql {
    match data_type {
        DataType::Timestamp { zone: Zone::Local | Zone::Offset, .. } => crate::sql!("CONVERT_TIMEZONE('UTC', {value})"),
        _ => crate::sql!("{value}"),
    }
}

/// Like [`cast`] from the type `from`, but a value with a UTC offset is converted to UTC on its way to a `TIMESTAMP_NTZ`.
///
/// Text without an offset keeps its time, whatever the session's time zone. `from` may be unknown. `value` is repeated
/// unless `from` is a date or timestamp type, so it must be deterministic.
pub fn cast_in_utc(value: impl ToSql, from: &DataType, to: &DataType) -> Sql {
    const ZONED: DataType = DataType::Timestamp { zone: Zone::Offset, precision: 9 };
    if !drops_offset(from, to) {
        return cast(value, to);
    }
    if from.is_time() {
        return cast(convert_to_utc(value, from), to);
    }
    let text = if from.is_text() { crate::sql!("{value}") } else { cast(&value, &DataType::TEXT) };
    crate::sql!(
        "CASE WHEN {text} LIKE '%:%+%' OR {text} LIKE '%:%-%' THEN {converted} ELSE {unchanged} END",
        converted = cast(convert_to_utc(cast(&value, &ZONED), &ZONED), to),
        unchanged = cast(&value, to),
    )
}

/// Returns whether a plain cast between the two types can discard a UTC offset.
pub fn drops_offset(from: &DataType, to: &DataType) -> bool {
    use DataType::{Other, Text, Timestamp, Unknown, Variant};
    matches!(to, Timestamp { zone: Zone::None, .. })
        && matches!(
            from,
            Timestamp { zone: Zone::Local | Zone::Offset, .. } | Text { .. } | Variant | Other(_) | Unknown
        )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Name, sql};

    #[test]
    fn names_and_strings_are_escaped() {
        let (name, text) = (Name::exact("a\"b"), "it's \\");
        assert_eq!(sql!("SELECT {text} AS {name}").as_str(), r#"SELECT 'it''s \\' AS "a""b""#);
    }

    #[test]
    fn a_negative_number_starts_no_comment() {
        assert_eq!(sql!("-{days}", days = -3).as_str(), "-(-3)");
    }

    #[test]
    fn user_text_is_safe_to_embed() {
        assert_eq!(Sql::from_user_text("T WHERE A = ';' ; ; -- done").as_str(), "T WHERE A = ';'");
        assert_eq!(Sql::from_user_text("T -- the rest").as_str(), "T -- the rest\n");
        assert_eq!(Sql::from_user_text("'--'").as_str(), "'--'");
    }
}
