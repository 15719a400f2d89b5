//! Selects a CSV file's separator and header row. Only a title may precede the header.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::Path;

use nodetype::Problem;
use nodetype::ddl::ColumnDef;

use super::parser::{Parser, Row};
use crate::csv_dialect::SEPARATORS;

/// The header is among this many rows at the start of the file.
const SAMPLE_ROW_COUNT: usize = 20;
const MAX_HEADER_BYTES: usize = 1 << 20;
const MAX_COLUMN_COUNT: usize = 20_000;

pub struct Header {
    pub separator: u8,
    pub row: Row,
    pub names: Vec<String>,
}

/// The first rows of a file, split by one separator. It is never empty.
struct Sample {
    separator: u8,
    rows: Vec<SampleRow>,
}

struct SampleRow {
    row: Row,
    names: Vec<String>,
    non_empty_count: usize,
    /// The number of declared columns that the row names.
    match_count: usize,
}

/// Returns the row that names the most `declared` columns or, if no row names any, the first row below the title.
pub fn find_header(file: &Path, declared: &[ColumnDef]) -> Result<Header, Problem> {
    let declared_names: HashSet<_> = declared.iter().map(|column| column.name.as_str().to_uppercase()).collect();
    let samples = read_samples(file, &declared_names)?;
    let (sample, index) = match find_by_names(&samples) {
        Some((sample, index)) => sample.validate_title(index, declared_names.len()).map(|()| (sample, index))?,
        None => {
            let (sample, index) = find_by_structure(&samples).ok_or_else(describe_empty_file)?;
            sample.validate_next_row(index).map(|()| (sample, index))?
        }
    };
    let SampleRow { row, names, .. } = &sample.rows[index];
    // UTF-16 without a byte-order mark is valid UTF-8 with NUL characters.
    if row.to_text()?.contains('\0') {
        return Err(row.describe_invalid_encoding());
    }
    if names.len() > MAX_COLUMN_COUNT {
        let message = format!("the header has {} columns, and the maximum is {MAX_COLUMN_COUNT}", names.len());
        return Err(Problem::new(message).help("remove columns, or check that each row ends with a line break"));
    }
    Ok(Header { separator: sample.separator, row: row.clone(), names: names.clone() })
}

/// Returns a sample for each separator, or only for the one that a first line such as Excel's `sep=;` states.
fn read_samples(file: &Path, declared_names: &HashSet<String>) -> Result<Vec<Sample>, Problem> {
    let mut samples = Vec::new();
    for separator in SEPARATORS {
        let mut sample = Sample::read(file, separator, declared_names)?;
        if sample.rows.first().is_some_and(|first| first.names == ["sep=", ""]) {
            sample.rows.remove(0);
            return Ok(Vec::from_iter(Some(sample).filter(|sample| !sample.rows.is_empty())));
        }
        samples.extend(Some(sample).filter(|sample| !sample.rows.is_empty()));
    }
    Ok(samples)
}

fn find_by_names(samples: &[Sample]) -> Option<(&Sample, usize)> {
    let candidates = samples.iter().flat_map(|sample| (0..sample.rows.len()).map(move |index| (sample, index)));
    candidates.filter(|(sample, index)| sample.rows[*index].match_count > 0).min_by_key(|(sample, index)| {
        let SampleRow { row, names, match_count, .. } = &sample.rows[*index];
        (Reverse(*match_count), row.line, Reverse(names.len()))
    })
}

/// Selects the separator that gives the most rows of the header's width. Without one, the file has a single column.
fn find_by_structure(samples: &[Sample]) -> Option<(&Sample, usize)> {
    let candidates = samples.iter().filter_map(|sample| Some((sample, sample.find_first_row_below_title()?)));
    let best = candidates
        .min_by_key(|(sample, index)| Reverse((sample.count_aligned_rows(*index), sample.rows[*index].names.len())));
    best.or_else(|| Some((samples.iter().min_by_key(|sample| Reverse(sample.rows[0].names.len()))?, 0)))
}

impl Sample {
    fn read(file: &Path, separator: u8, declared_names: &HashSet<String>) -> Result<Self, Problem> {
        let (mut parser, mut rows) = (Parser::open(file, separator, MAX_HEADER_BYTES)?, Vec::new());
        while rows.len() < SAMPLE_ROW_COUNT {
            let mut row = Row::default();
            match parser.read_row(&mut row) {
                Ok(true) => rows.push(SampleRow::new(row, declared_names)),
                Err(problem) if rows.is_empty() => return Err(problem.with_context("cannot read the header")),
                // A data row may be longer than a header. The load reports any other error.
                Ok(false) | Err(_) => break,
            }
        }
        Ok(Self { separator, rows })
    }

    /// Returns the index of the first row with a value beyond the first column, if the rows above it can be a title.
    fn find_first_row_below_title(&self) -> Option<usize> {
        let index = self.rows.iter().position(|row| row.names.iter().skip(1).any(|name| !name.is_empty()))?;
        let aligned_count = self.count_aligned_rows(index);
        // In a file with a single column, a value that contains the separator is not a header.
        let starts_table = aligned_count > 1 && index + aligned_count == self.rows.len();
        (starts_table || self.rows[0].names.len() == self.rows[index].names.len()).then_some(index)
    }

    /// Returns the number of consecutive rows from `index` that have the same width.
    fn count_aligned_rows(&self, index: usize) -> usize {
        self.rows[index..].iter().take_while(|row| row.names.len() == self.rows[index].names.len()).count()
    }

    /// Fails if a row above the one at `header_index` could be the real header or data, as skipping it would lose rows.
    ///
    /// A row with fewer values than the header is a title. Any other must be clearly neither a header nor data.
    fn validate_title(&self, header_index: usize, declared_count: usize) -> Result<(), Problem> {
        let (rows_above, header) = (&self.rows[..header_index], &self.rows[header_index]);
        let full_rows: Vec<_> = rows_above.iter().filter(|row| row.non_empty_count >= header.non_empty_count).collect();
        let Some(first_full_row) = full_rows.first() else { return Ok(()) };
        let is_only_header = full_rows.iter().all(|row| row.match_count == 0)
            && (header.match_count > 1 || header.match_count == declared_count);
        let follows_blank_line = rows_above.last().is_some_and(|above| above.row.line + 1 < header.row.line);
        let is_one_text_line = full_rows.len() == 1 && first_full_row.names[0].starts_with(char::is_alphabetic);
        let has_data = header_index + 1 < self.rows.len();
        if is_only_header && (follows_blank_line || is_one_text_line && has_data) {
            return Ok(());
        }
        Err(describe_ambiguous_header(first_full_row, header))
    }

    /// Fails if the row at `header_index` could be a title of several values, because the next names more columns.
    fn validate_next_row(&self, header_index: usize) -> Result<(), Problem> {
        let [header, next, ..] = &self.rows[header_index..] else { return Ok(()) };
        // An unnamed first column is the row index that data frames export.
        let named_count = header.names.iter().skip(1).filter(|name| !name.is_empty()).count();
        let is_header = next.names.iter().all(|name| name.starts_with(char::is_alphabetic));
        if is_header && named_count + 1 < next.names.len() {
            Err(describe_ambiguous_header(header, next))
        } else {
            Ok(())
        }
    }
}

impl SampleRow {
    fn new(row: Row, declared_names: &HashSet<String>) -> Self {
        let names = row.to_trimmed_values();
        let matches: HashSet<_> = names.iter().filter_map(|name| declared_names.get(&name.to_uppercase())).collect();
        let non_empty_count = names.iter().filter(|name| !name.is_empty()).count();
        Self { row, match_count: matches.len(), non_empty_count, names }
    }
}

fn describe_ambiguous_header(first: &SampleRow, second: &SampleRow) -> Problem {
    let (first_line, second_line) = (first.row.line, second.row.line);
    Problem::new(format!("the header is ambiguous: it could be line {first_line} or line {second_line}"))
        .help(format!("make line {first_line} name every column, or remove the lines above line {second_line}"))
}

fn describe_empty_file() -> Problem {
    Problem::new("the file is empty").help("give it a header row that names the columns")
}
