//! The options and loaders that the base node types share.
//!
//! There are three loaders. [`emit_append`] inserts every source row. [`Merge`] keeps one current row for each key,
//! with or without history. [`FactOptions::emit_append`] inserts the rows that a table without a key does not contain
//! yet.

mod append;
mod asof;
mod date_time_literal;
mod facts;
mod history;
mod key;
mod keyless;
mod merge;
mod primary_key;
pub mod role;
mod validity;

pub use append::{declare_append, emit_append};
pub use asof::AsofOptions;
pub use date_time_literal::DateTimeLiteral;
pub use facts::{FactOptions, SourceDeletes};
pub use history::HistoryOptions;
pub use key::{check_key, declare_key};
pub use merge::{DeleteMarker, Deletes, Merge, UpdateStrategy, VersionDates, Versioning};
pub use primary_key::PrimaryKeyOptions;
