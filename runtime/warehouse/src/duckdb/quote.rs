//! Names and text in DuckDB's SQL. Its strings, unlike Snowflake's, have no backslash escapes.

use std::path::Path;

use nodetype::{Name, Problem};
pub use nodetype_sql::duckdb_name as identifier;

/// The alias of the attached file. With the default alias, `raw.duckdb` would make the schema `RAW` ambiguous.
pub const DATABASE: &str = r#""$file""#;

pub fn literal(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''").replace('\0', "\u{fffd}"))
}

/// Returns the SQL for the schema `name`. Views store this text, so it is qualified only if DuckDB has a database of
/// the same name.
pub fn schema(name: &Name) -> String {
    match name.to_folded().as_str() {
        "TEMP" | "SYSTEM" => format!("{DATABASE}.{}", identifier(name)),
        _ => identifier(name),
    }
}

/// Returns `path` as an absolute path, which DuckDB cannot interpret as a URL or a home directory.
pub fn absolute(path: &Path) -> Result<String, Problem> {
    let absolute = std::path::absolute(path).ok().and_then(|path| path.into_os_string().into_string().ok());
    absolute.ok_or_else(|| Problem::new(format!("`{}` is not a path that DuckDB can open", path.display())))
}
