//! The input and output types of an analysis.

use std::sync::Arc;

use nodetype::{DataType, Name, Node, Origin, Problem};

/// `SELECT <items> FROM <from>`, in its parts.
#[derive(Debug)]
pub struct Query<'a> {
    /// Each column's name and optional expression. A column without one selects the upstream column of that name.
    pub items: &'a [(&'a Name, Option<&'a str>)],
    /// The SQL that follows `FROM`, which may be empty.
    pub from: &'a str,
    /// The nodes that `from` and the expressions may name, by their `object`. A table that is none of them, or one
    /// whose `columns` are empty, may have any column.
    pub parents: &'a [Arc<Node>],
    /// Whether to compute [`Analysis::star`].
    pub wants_star: bool,
}

/// The result of analysing a [`Query`].
#[derive(Debug, Default)]
pub struct Analysis {
    /// One for each of the query's items.
    pub items: Vec<Resolved>,
    /// The expansion of `SELECT *`, if `from` has exactly one table or subquery and all its columns are known and
    /// named.
    pub star: Option<Vec<Resolved>>,
    /// Whether the rows may differ if a parent's table has its columns in another order, or has undeclared ones.
    pub depends_on_column_order: bool,
    /// Errors that Snowflake would certainly reject.
    pub errors: Vec<AnalysisError>,
    /// Parse failures. The SQL may still be valid, so these only explain unknown results.
    pub unread: Vec<AnalysisError>,
}

/// The type and lineage of one select-list item.
#[derive(Clone, Debug, Default)]
pub struct Resolved {
    /// The exact name of the column of `from` that the item directly references. A bare name is case-insensitive.
    pub name: Option<Name>,
    /// A type that represents each of the item's values losslessly.
    pub data_type: DataType,
    /// The upstream column that the item copies unchanged.
    pub copy_of: Option<Origin>,
    /// The other upstream columns whose values the item may return, such as the arguments of a `COALESCE` or a cast.
    pub value_origins: Vec<Origin>,
    /// Every upstream column that the item is computed from, including `copy_of`.
    pub inputs: Vec<Origin>,
}

/// An error in a [`Query`].
#[derive(Debug)]
pub struct AnalysisError {
    /// The index of the item that contains the error, or `None` for `from`.
    pub item: Option<usize>,
    /// The line within that text, counted from 0.
    pub line: u32,
    /// The cause and the fix.
    pub problem: Problem,
}
