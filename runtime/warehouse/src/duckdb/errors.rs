//! Rewrites DuckDB's errors for users who wrote Snowflake SQL.

use std::path::Path;

use nodetype::{Name, Problem};

use super::define::STAGING_TABLE;
use crate::Error;

/// The text with which DuckDB starts to recommend its own settings and functions, or to quote the translated SQL.
const OMITTED_SUFFIXES: [&str; 5] = [
    "Use \"SET ",
    "Use TRY(",
    " when casting from source column #",
    " when casting from source column _",
    " in expression (",
];
/// What precedes the program and PID of a lock's holder, on Unix and on Windows.
const LOCK_HOLDER_PREFIXES: [&str; 2] = ["Conflicting lock is held in ", "File is already open in"];
pub const LOCK_CONFLICT_HELP: &str =
    "close the file in that process, or wait for it to end, as `deploy`, `run`, `build` and `destroy` do with `--wait`";

impl From<duckdb::Error> for Error {
    fn from(error: duckdb::Error) -> Self {
        let text = error.to_string();
        if text.starts_with("INTERRUPT Error") { Self::Cancelled } else { Problem::new(simplify_message(&text)).into() }
    }
}

impl From<nodetype_sql::Error> for Error {
    fn from(error: nodetype_sql::Error) -> Self {
        Problem::new(error.to_string()).into()
    }
}

/// Describes the `error` from opening the database file at `path`.
pub fn describe_open_error(path: &Path, error: Error) -> Error {
    let Error::Failed(problem) = error else { return error };
    let (path, message) = (path.display(), &problem.message);
    let holder =
        LOCK_HOLDER_PREFIXES.iter().find_map(|prefix| message.split_once(prefix)?.1.split_inclusive(')').next());
    match holder.or_else(|| message.contains("Could not set lock on file").then_some("another process")) {
        Some(holder) => Problem::new(format!("{path} is locked by {}", holder.trim())).help(LOCK_CONFLICT_HELP),
        None => problem.with_context(format_args!("cannot open {path}")),
    }
    .into()
}

/// Removes the error class, DuckDB's advice, and the excerpt of translated SQL from `text`.
fn simplify_message(text: &str) -> String {
    let text = text.replace(&format!("${STAGING_TABLE}"), "");
    let text = text.rsplit_once("\n\nLINE ").map_or(text.as_str(), |(message, _)| message);
    let text = text.split_once(" Error: ").filter(|(class, _)| class.len() < 24).map_or(text, |(_, message)| message);
    let end = OMITTED_SUFFIXES.iter().filter_map(|start| text.find(start)).min();
    let text = end.map_or(text, |end| text[..end].trim_end());
    describe_length_violation(text).or_else(|| describe_null_violation(text)).unwrap_or_else(|| {
        let is_noise = |line: &&str| line.is_empty() || line.starts_with("Did you mean") || line.starts_with('\t');
        text.lines().filter(|line| !is_noise(line)).collect::<Vec<_>>().join(" ")
    })
}

/// Describes a violation of the constraint that enforces a text column's length, if `text` reports one.
fn describe_length_violation(text: &str) -> Option<String> {
    let (table, check) = text.strip_prefix("CHECK constraint failed on table ")?.split_once(" with expression ")?;
    let (column, limit) = check.strip_circumfix("CHECK((length(", "))")?.rsplit_once(") <= ")?;
    let (table, column) = (Name::parse(table), Name::parse(column));
    Some(format!("a value is too long for column {column} of {table}, which is VARCHAR({limit})"))
}

fn describe_null_violation(text: &str) -> Option<String> {
    let column = text.strip_prefix("NOT NULL constraint failed: ")?;
    Some(format!("column {column} is NOT NULL, but a row has NULL in it"))
}
