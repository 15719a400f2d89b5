//! The errors of parsing and translating SQL.

use std::fmt;

/// A 1-based position in SQL text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    /// The line.
    pub line: u64,
    /// The character within the line.
    pub column: u64,
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}, column {}", self.line, self.column)
    }
}

/// An error in parsing or translating SQL.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The text does not parse.
    #[error("syntax error at {position} of the SQL: {message}")]
    Syntax {
        /// What was expected, and what was found.
        message: String,
        /// Where parsing stopped.
        position: Position,
    },
    /// The text is nested too deeply to be parsed.
    #[error("{}", crate::limits::describe_excess_nesting().message)]
    TooDeep,
    /// The named function or construct has no translation that gives Snowflake's result.
    #[error("{0} is not supported on DuckDB")]
    Unsupported(String),
    /// The SQL is also invalid on Snowflake.
    #[error("{0}")]
    Invalid(String),
}

impl Error {
    pub(crate) fn unsupported(what: impl Into<String>) -> Self {
        Self::Unsupported(what.into())
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::Invalid(message.into())
    }
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;
