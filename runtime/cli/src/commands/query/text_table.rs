//! A text table that is written page by page, in the style of [`table`](crate::output::table).

use std::fmt::Write as _;
use std::io::{self, Write};

use nodetype_warehouse::{Cell, Rows};
use unicode_width::UnicodeWidthStr;

/// A longer line overflows its column, so that one long value does not pad every other row.
const MAX_COLUMN_WIDTH: usize = 500;

#[derive(Default)]
pub struct TextTable {
    /// The width of each column in terminal cells. A later page can increase it.
    widths: Vec<usize>,
}

struct TextCell {
    text: String,
    is_right_aligned: bool,
}

impl TextTable {
    pub fn write_page(&mut self, out: &mut dyn Write, page: &Rows, with_header: bool) -> io::Result<()> {
        let header: Vec<_> = page.columns.iter().map(|name| TextCell::new(name, false)).collect();
        let rows: Vec<Vec<_>> = page.rows.iter().map(|row| row.iter().map(TextCell::from_cell).collect()).collect();
        self.widths.resize(header.len(), 1);
        for row in rows.iter().chain([&header]) {
            for (width, cell) in self.widths.iter_mut().zip(row) {
                *width = cell.text.split('\n').map(str::width).fold(*width, usize::max).min(MAX_COLUMN_WIDTH);
            }
        }
        if with_header {
            self.write_border(out, ["┌", "─", "┬", "┐"])?;
            self.write_row(out, &header)?;
            self.write_border(out, ["╞", "═", "╪", "╡"])?;
        }
        rows.iter().try_for_each(|row| self.write_row(out, row))
    }

    pub fn write_footer(&self, out: &mut dyn Write) -> io::Result<()> {
        self.write_border(out, ["└", "─", "┴", "┘"])
    }

    fn write_border(&self, out: &mut dyn Write, [left, fill, junction, right]: [&str; 4]) -> io::Result<()> {
        let segments: Vec<_> = self.widths.iter().map(|width| fill.repeat(width + 2)).collect();
        writeln!(out, "{left}{}{right}", segments.join(junction))
    }

    fn write_row(&self, out: &mut dyn Write, cells: &[TextCell]) -> io::Result<()> {
        let mut cell_lines: Vec<_> = cells.iter().map(|cell| cell.text.split('\n')).collect();
        let line_count = cell_lines.iter().map(|lines| lines.clone().count()).max().unwrap_or(0);
        let mut output = String::new();
        for _ in 0..line_count {
            for (index, ((cell, lines), width)) in cells.iter().zip(&mut cell_lines).zip(&self.widths).enumerate() {
                let (border, text) = (if index == 0 { '│' } else { '┆' }, lines.next().unwrap_or_default());
                let padding = width.saturating_sub(text.width());
                let (left, right) = if cell.is_right_aligned { (padding, 0) } else { (0, padding) };
                _ = write!(output, "{border} {:left$}{text}{:right$} ", "", "");
            }
            output.push_str("│\n");
        }
        out.write_all(output.as_bytes())
    }
}

impl TextCell {
    /// Replaces control characters, so that stored text cannot send escape sequences to the terminal.
    fn new(text: &str, is_right_aligned: bool) -> Self {
        let text = text.replace(|character: char| character.is_control() && character != '\n', "\u{fffd}");
        Self { text, is_right_aligned }
    }

    fn from_cell(cell: &Cell) -> Self {
        Self::new(cell.as_text().unwrap_or("NULL"), matches!(cell, Cell::Number(_)))
    }
}
