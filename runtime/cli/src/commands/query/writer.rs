//! Writes a query's rows as they arrive, one page at a time, so that memory does not grow with the result.

use std::collections::HashSet;
use std::io::{self, Write};

use nodetype_warehouse::{Cell, Rows, write_csv_row};
use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::value::RawValue;

use super::text_table::TextTable;
use crate::output::Console;

/// A page is written once it reaches either limit. A query that fails within its first page writes no row.
const MAX_PAGE_ROWS: usize = 10_000;
const MAX_PAGE_BYTES: usize = 16 << 20;

pub enum RowFormat {
    Csv,
    Json,
    Table(TextTable),
}

pub struct RowWriter<'a, 'streams> {
    console: &'a Console<'streams>,
    format: RowFormat,
    page: Rows,
    page_byte_count: usize,
    has_written_page: bool,
}

impl<'a, 'streams> RowWriter<'a, 'streams> {
    pub fn new(console: &'a Console<'streams>, format: RowFormat) -> Self {
        Self { console, format, page: Rows::default(), page_byte_count: 0, has_written_page: false }
    }

    /// Adds the next `batch` of the result.
    pub fn write_batch(&mut self, batch: Rows) -> io::Result<()> {
        if self.page.columns.is_empty() {
            self.page.columns = make_names_unique(batch.columns);
        }
        self.page_byte_count += batch.rows.iter().flatten().filter_map(Cell::as_text).map(str::len).sum::<usize>();
        self.page.rows.extend(batch.rows);
        let is_full = self.page.rows.len() >= MAX_PAGE_ROWS || self.page_byte_count >= MAX_PAGE_BYTES;
        if is_full { self.write_page() } else { Ok(()) }
    }

    /// Writes the remaining rows and ends the output.
    pub fn finish(mut self) -> io::Result<()> {
        let is_empty = !self.has_written_page && self.page.rows.is_empty();
        self.write_page()?;
        let out = &mut **self.console.out();
        match &self.format {
            RowFormat::Json => out.write_all(if is_empty { b"]\n" } else { b"\n]\n" }),
            RowFormat::Table(table) if !self.page.columns.is_empty() => table.write_footer(out),
            RowFormat::Table(_) | RowFormat::Csv => Ok(()),
        }
    }

    /// Ends the output of a query that failed, if it has begun, so that JSON is still one valid document.
    pub fn abort(self) -> io::Result<()> {
        if self.has_written_page { self.finish() } else { Ok(()) }
    }

    fn write_page(&mut self) -> io::Result<()> {
        let is_first = !std::mem::replace(&mut self.has_written_page, true);
        let (out, page) = (&mut **self.console.out(), &self.page);
        match &mut self.format {
            RowFormat::Json => write_json_page(out, page, is_first)?,
            _ if page.columns.is_empty() => {}
            RowFormat::Csv => write_csv_page(out, page, is_first)?,
            RowFormat::Table(table) => table.write_page(out, page, is_first)?,
        }
        self.page.rows.clear();
        self.page_byte_count = 0;
        Ok(())
    }
}

/// Appends its position to each repeated name, as a JSON object would keep only one of two equal keys.
fn make_names_unique(mut columns: Vec<String>) -> Vec<String> {
    let mut used_names = HashSet::new();
    for (column, position) in columns.iter_mut().zip(1..) {
        while !used_names.insert(column.clone()) {
            *column = format!("{column}_{position}");
        }
    }
    columns
}

fn write_csv_page(out: &mut dyn Write, page: &Rows, is_first: bool) -> io::Result<()> {
    if is_first {
        write_csv_row(out, page.columns.iter().map(|name| Some(name.as_str())))?;
    }
    page.rows.iter().try_for_each(|row| write_csv_row(out, row.iter().map(Cell::as_text)))
}

fn write_json_page(out: &mut dyn Write, page: &Rows, is_first: bool) -> io::Result<()> {
    let mut buffer = if is_first { b"[".to_vec() } else { Vec::new() };
    for (index, cells) in page.rows.iter().enumerate() {
        buffer.extend_from_slice(if is_first && index == 0 { b"\n  " } else { b",\n  " });
        serde_json::to_writer(&mut buffer, &JsonRow { columns: &page.columns, cells })?;
    }
    out.write_all(&buffer)
}

/// A row as an object. Numbers keep all their digits.
struct JsonRow<'a> {
    columns: &'a [String],
    cells: &'a [Cell],
}

impl Serialize for JsonRow<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut object = serializer.serialize_map(Some(self.cells.len()))?;
        for (column, cell) in self.columns.iter().zip(self.cells) {
            match cell {
                Cell::Boolean(value) => object.serialize_entry(column, value)?,
                Cell::Number(json) | Cell::Json(json) if let Ok(raw) = serde_json::from_str::<&RawValue>(json) => {
                    object.serialize_entry(column, raw)?;
                }
                other => object.serialize_entry(column, &other.as_text())?,
            }
        }
        object.end()
    }
}
