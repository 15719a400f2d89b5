//! Formats text tables.

use comfy_table::{Row, Table};

/// Formats `rows` as a table under `headings`.
pub fn table<R: Into<Row>>(headings: impl Into<Row>, rows: impl IntoIterator<Item = R>) -> String {
    let mut table = Table::new();
    table.load_style(comfy_table::presets::UTF8_FULL_CONDENSED).set_header(headings).add_rows(rows);
    table.trim_fmt()
}
