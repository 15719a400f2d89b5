//! The CSV conventions that `query --csv` writes and that source files are read by.

use std::io::{self, Write};

/// The separators that a source file may use. The first is the default.
pub(crate) const SEPARATORS: [u8; 4] = *b",;\t|";
/// The first value of a row whose values are all NULL. Without it the row would be blank, and so skipped.
pub(crate) const NULL_ROW_MARKER: &str = r"\N";

/// Returns `true` if `text` would not read back unchanged without quotes.
pub(crate) fn needs_quotes(text: &str) -> bool {
    let is_special = |byte: u8| matches!(byte, b',' | b'"' | b'\r' | b'\n');
    text.trim_ascii().is_empty() || text == NULL_ROW_MARKER || text.bytes().any(is_special)
}

/// Writes one row so that a source reads the same `values` from it. `None` is NULL.
pub fn write_csv_row<'a>(out: &mut dyn Write, values: impl Iterator<Item = Option<&'a str>> + Clone) -> io::Result<()> {
    if values.clone().all(|value| value.is_none()) {
        out.write_all(NULL_ROW_MARKER.as_bytes())?;
    }
    for (index, value) in values.enumerate() {
        if index > 0 {
            out.write_all(b",")?;
        }
        match value {
            Some(text) if needs_quotes(text) => write!(out, "\"{}\"", text.replace('"', "\"\""))?,
            Some(text) => out.write_all(text.as_bytes())?,
            None => {}
        }
    }
    out.write_all(b"\n")
}
