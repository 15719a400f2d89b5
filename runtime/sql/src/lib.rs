//! Reads Snowflake SQL: analysis, and translation to DuckDB.

pub mod analysis;
mod ddl;
mod error;
mod limits;
mod names;
pub mod parse;
mod removals;
mod row_conditions;
mod translate;
mod writes;

pub use ddl::parse_ddl;
use error::Result;
pub use error::{Error, Position};
pub use limits::find_exceeded_limit;
pub use removals::{Removal, RemovalExtent, RemovalTarget, find_removals};
pub use row_conditions::find_row_conditions;
pub use translate::{
    Catalog, SESSION_SETTINGS, StatementKind, Table, Translated, duckdb_name, to_duckdb_type, translate_expression,
    translate_statement,
};
pub use writes::find_written_objects;
