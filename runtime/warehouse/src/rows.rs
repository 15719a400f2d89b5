//! Query results, the same from every back end.

use std::fmt;
use std::ops::ControlFlow;

use jiff::SignedDuration;
use jiff::civil::{DateTime, Time};
use jiff::tz::Offset;
use nodetype::Name;

use crate::{Result, RowCounts, RowSink};

const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);

/// A query's result.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rows {
    /// The columns' names.
    pub columns: Vec<String>,
    /// One cell for each column, row by row.
    pub rows: Vec<Vec<Cell>>,
}

impl Rows {
    /// Concatenates the batches that `stream` passes to its sink.
    pub(crate) fn collect(stream: impl FnOnce(RowSink<'_>) -> Result<()>) -> Result<Self> {
        let mut result = Self::default();
        stream(&mut |batch| {
            result.columns = batch.columns;
            result.rows.extend(batch.rows);
            ControlFlow::Continue(())
        })?;
        Ok(result)
    }

    pub(crate) fn records(&self) -> impl Iterator<Item = Record<'_>> {
        self.rows.iter().map(|cells| Record { columns: &self.columns, cells })
    }
}

/// A row whose cells are read by case-insensitive column name.
#[derive(Clone, Copy)]
pub(crate) struct Record<'a> {
    columns: &'a [String],
    cells: &'a [Cell],
}

impl<'a> Record<'a> {
    /// Returns the text in `column`; `None` if the value is NULL or the column does not exist.
    pub(crate) fn text(self, column: &str) -> Option<&'a str> {
        self.columns.iter().zip(self.cells).find(|(name, _)| name.eq_ignore_ascii_case(column))?.1.as_text()
    }

    pub(crate) fn string(self, column: &str) -> &'a str {
        self.text(column).unwrap_or_default()
    }

    pub(crate) fn name(self, column: &str) -> Name {
        Name::exact(self.string(column))
    }

    pub(crate) fn is_yes(self, column: &str) -> bool {
        matches!(self.string(column), "YES" | "true")
    }
}

impl From<RowCounts> for Rows {
    /// Returns the result set of a DML statement.
    fn from(RowCounts { inserted, updated, deleted }: RowCounts) -> Self {
        Self {
            columns: ["inserted", "updated", "deleted"].map(|verb| format!("number of rows {verb}")).into(),
            rows: vec![[inserted, updated, deleted].map(|count| Cell::Number(count.to_string())).into()],
        }
    }
}

/// One value.
#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    /// SQL's NULL.
    Null,
    /// A boolean.
    Boolean(bool),
    /// A finite number with all its digits, spelled as in JSON.
    Number(String),
    /// Text; also a date or time in ISO 8601, bytes in hex, and a float that is not finite.
    Text(String),
    /// A variant, object or array, as compact JSON.
    Json(String),
}

impl Cell {
    pub(crate) fn float(value: f64) -> Self {
        serde_json::Number::from_f64(value)
            .map_or_else(|| Self::Text(value.to_string()), |it| Self::Number(it.to_string()))
    }

    /// Creates a JSON cell by removing only the white space between tokens, as a parser would round long numbers.
    pub(crate) fn json(mut text: String) -> Self {
        let (mut in_string, mut escaped) = (false, false);
        text.retain(|character| {
            in_string ^= character == '"' && !escaped;
            escaped = character == '\\' && !escaped;
            in_string || !character.is_whitespace()
        });
        match serde_json::from_str::<serde::de::IgnoredAny>(&text) {
            Ok(_) => Self::Json(text),
            // Snowflake's `undefined` and `NaN` are not valid JSON.
            Err(_) => Self::Text(text),
        }
    }

    /// Formats `nanoseconds` since the Unix epoch as a timestamp, in the local time of `offset` if there is one.
    pub(crate) fn timestamp(nanoseconds: i128, offset: Option<Offset>) -> Self {
        let seconds = offset.map_or(0, Offset::seconds);
        let local = SignedDuration::try_from_nanos_i128(nanoseconds + i128::from(seconds) * 1_000_000_000);
        Self::Text(match (local.and_then(|since| EPOCH.checked_add(since).ok()), offset) {
            (None, _) => if nanoseconds < 0 { "-infinity" } else { "infinity" }.to_owned(),
            (Some(local), None) => local.to_string(),
            (Some(local), Some(Offset::UTC)) => format!("{local}Z"),
            (Some(local), Some(_)) => {
                let (sign, minutes) = (if seconds < 0 { '-' } else { '+' }, seconds.abs() / 60);
                format!("{local}{sign}{:02}:{:02}", minutes / 60, minutes % 60)
            }
        })
    }

    /// Formats `nanoseconds` since midnight as a time of day.
    pub(crate) fn time(nanoseconds: i128) -> Self {
        let since = SignedDuration::try_from_nanos_i128(nanoseconds).unwrap_or_default();
        Self::Text(Time::midnight().wrapping_add(since).to_string())
    }

    /// Returns the value as text, or `None` for NULL.
    pub fn as_text(&self) -> Option<&str> {
        match self {
            Self::Null => None,
            Self::Boolean(value) => Some(if *value { "true" } else { "false" }),
            Self::Number(text) | Self::Text(text) | Self::Json(text) => Some(text),
        }
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_text().unwrap_or("NULL"))
    }
}
