//! CSV files. One parser reads the header and the data rows, so both always see the same rows.

mod header;
mod parser;
mod scan;

use std::path::{Path, PathBuf};

use nodetype::Problem;
use nodetype::ddl::ColumnDef;
pub use scan::register_csv_scan;
use serde::{Deserialize, Serialize};

use self::header::{Header, find_header};
use self::parser::{Parser, Row, Value};
use super::{Field, Reader};
use crate::csv_dialect::{NULL_ROW_MARKER, needs_quotes};

/// Large enough for a text of Snowflake's default maximum length.
const MAX_ROW_BYTES: usize = 17 << 20;

/// How to read the data rows of one file.
#[derive(Clone, Serialize, Deserialize)]
pub struct Layout {
    file: PathBuf,
    separator: u8,
    header_line: usize,
    column_count: usize,
    /// The file's writer quotes values that need no quotes, so `""` represents NULL and not the empty string.
    quotes_all: bool,
}

/// The rows below the header.
struct DataRows {
    layout: Layout,
    parser: Parser,
    row: Row,
}

/// A valid row below the header.
struct DataRow<'a> {
    line: usize,
    text: &'a str,
    values: &'a [Value],
    quotes_all: bool,
}

/// Finds the header of `file`, and returns a reader that yields each column as text.
pub fn open_reader(file: &Path, declared: &[ColumnDef]) -> Result<Reader, Problem> {
    let Header { separator, row, names } = find_header(file, declared)?;
    let quotes_all = row.values.iter().all(|value| value.is_quoted) && !names.iter().all(|name| needs_quotes(name));
    let header_text = row.to_text()?;
    let is_padded =
        names.len() > 1 && row.values[1..].iter().all(|value| header_text[value.range.clone()].starts_with(' '));
    let layout =
        Layout { file: file.to_owned(), separator, header_line: row.line, column_count: names.len(), quotes_all };
    let create_field = |(index, name)| {
        let column = scan::format_column_name(index);
        let value = if is_padded { format!("nullif(ltrim({column}), '')") } else { column };
        Field { name, value, duckdb_type: "VARCHAR".to_owned() }
    };
    let fields = names.into_iter().enumerate().map(create_field).collect();
    Ok(Reader { rows: scan::format_call(&layout)?, fields, layout: Some(layout) })
}

impl Layout {
    fn open_rows(&self) -> Result<DataRows, Problem> {
        let parser = Parser::open(&self.file, self.separator, MAX_ROW_BYTES)?;
        Ok(DataRows { layout: self.clone(), parser, row: Row::default() })
    }

    /// Returns the line on which data row `row_number` starts. Both count from 1.
    pub fn find_line(&self, row_number: usize) -> Option<usize> {
        let mut rows = self.open_rows().ok()?;
        std::iter::from_fn(|| Some(rows.read_next().ok()??.line)).nth(row_number.checked_sub(1)?)
    }
}

impl DataRows {
    fn read_next(&mut self) -> Result<Option<DataRow<'_>>, Problem> {
        let Layout { header_line, column_count, quotes_all, .. } = self.layout;
        let is_empty = |row: &Row| quotes_all && row.values.iter().all(|value| value.range.is_empty());
        loop {
            if !self.parser.read_row(&mut self.row)? {
                return Ok(None);
            }
            if self.row.line > header_line && (!is_empty(&self.row) || self.row.to_text().is_err()) {
                break;
            }
        }
        let (line, text, values) = (self.row.line, self.row.to_text()?, self.row.values.as_slice());
        // Separators at the end of a row add only empty values.
        if values.get(column_count..).is_none_or(|extra| extra.iter().any(|value| !value.range.is_empty())) {
            let comparison = if values.len() < column_count { "fewer" } else { "more" };
            return Err(Problem::new(format!("line {line} has {comparison} values than the header's {column_count}"))
                .help("give each row one value for each column, and quote those that contain the separator"));
        }
        let is_null_row =
            text == NULL_ROW_MARKER && values[0].range.len() == text.len() && !values.iter().any(|it| it.is_quoted);
        Ok(Some(DataRow { line, text, values: if is_null_row { &[] } else { values }, quotes_all }))
    }
}

impl DataRow<'_> {
    /// Returns the value in the column at `index`, or `None` for NULL.
    fn get_value(&self, index: usize) -> Option<&str> {
        let Value { range, is_quoted } = self.values.get(index)?;
        self.text.get(range.clone()).filter(|text| !text.is_empty() || *is_quoted && !self.quotes_all)
    }
}
