//! The tests that users declare on nodes and columns.

use crate::emit::OnFailure;
use crate::name::Name;
use crate::options::Period;
use crate::snippet::Snippet;

/// A query that must return no row.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Test {
    /// Names the test's stage.
    pub name: String,
    /// The query.
    pub query: Snippet,
    /// The test runs before the load, not after it.
    pub before: bool,
    /// What a failure does.
    pub on_failure: OnFailure,
}

/// A test of one column's stored values. It never stops a load.
#[derive(Clone, Debug, PartialEq)]
pub struct ColumnTest {
    /// The condition that the values must meet.
    pub expects: Expectation,
    /// A failure is only a warning.
    pub only_warns: bool,
}

/// A condition on a column's values. Only `NotNull` fails on NULL.
#[derive(Clone, Debug, PartialEq)]
pub enum Expectation {
    /// No value is NULL.
    NotNull,
    /// No value occurs twice.
    Unique,
    /// Each value is one of these.
    AcceptedValues(Vec<String>),
    /// Each value occurs in a column of another table.
    Relationship {
        /// The other table.
        to: Snippet,
        /// Its column.
        field: Name,
    },
    /// The latest value is no older than this period at the run timestamp.
    Freshness(Period),
}

impl Expectation {
    /// Returns the keyword that declares this test.
    pub fn keyword(&self) -> &'static str {
        match self {
            Self::NotNull => "not_null",
            Self::Unique => "unique",
            Self::AcceptedValues(_) => "accepted_values",
            Self::Relationship { .. } => "relationships",
            Self::Freshness(_) => "freshness",
        }
    }
}

impl From<Expectation> for ColumnTest {
    fn from(expects: Expectation) -> Self {
        Self { expects, only_warns: false }
    }
}
