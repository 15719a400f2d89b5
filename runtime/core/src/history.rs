//! What a node type declares about the history that its table stores.

use crate::name::Name;
use crate::sql::Sql;

/// The columns that say when each version of a key is valid.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Validity {
    /// The columns that a key's versions share. Empty if a version can have several rows.
    pub key: Vec<Name>,
    /// The first time at which a version is valid.
    pub start: Name,
    /// The last time at which it is valid. NULL is an open end.
    pub end: Name,
    /// The distance from one version's end to its successor's start.
    pub gap_microseconds: u32,
}

/// How a deploy that adds a column computes its value for the stored rows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Backfill {
    /// The added column.
    pub column: Name,
    /// The backfill applies only if the table already has this column.
    pub input: Name,
    /// An expression over the stored row `T`, with the node's column names. It may call window functions.
    pub value: Sql,
}

/// An option that selects the reserved row. When it changes, the formerly reserved row stays in the table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReservedRowOption {
    /// The option's name.
    pub name: &'static str,
    /// The condition for the current rows other than the one that the option selects now.
    pub other_current_rows: Sql,
}
