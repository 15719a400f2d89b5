//! Reads the rows of a CSV file. `csv_core` splits them; this adds line numbers and how each value was quoted.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::ops::Range;
use std::path::Path;

use csv_core::ReadFieldResult;
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};
use nodetype::Problem;

use crate::duckdb::source::describe_read_error;

const BUFFER_BYTES: usize = 64 << 10;

pub struct Parser {
    input: Input,
    tokenizer: csv_core::Reader,
    output_buffer: Vec<u8>,
    /// The current value as it is written in the file, if it is quoted.
    quoted_text: Vec<u8>,
    max_row_bytes: usize,
}

/// A file's text in UTF-8, and the position in it.
struct Input {
    reader: BufReader<DecodeReaderBytes<File, Vec<u8>>>,
    offset: usize,
    line: usize,
    previous_byte: u8,
}

#[derive(Clone, Default)]
pub struct Row {
    /// The line on which the row starts, from 1.
    pub line: usize,
    /// The unescaped values, concatenated.
    bytes: Vec<u8>,
    pub values: Vec<Value>,
    /// A quoted value does not end with a quote, or has one inside that is not doubled.
    has_invalid_quote: bool,
}

#[derive(Clone)]
pub struct Value {
    /// The value's range in [`Row::to_text`].
    pub range: Range<usize>,
    pub is_quoted: bool,
}

impl Parser {
    pub fn open(file: &Path, separator: u8, max_row_bytes: usize) -> Result<Self, Problem> {
        let file = File::open(file).map_err(describe_read_error)?;
        let decoder = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file);
        let reader = BufReader::with_capacity(BUFFER_BYTES, decoder);
        Ok(Self {
            input: Input { reader, offset: 0, line: 1, previous_byte: 0 },
            tokenizer: csv_core::ReaderBuilder::new().delimiter(separator).build(),
            output_buffer: vec![0; BUFFER_BYTES],
            quoted_text: Vec::new(),
            max_row_bytes,
        })
    }

    /// Reads the next row that is not blank into `row`. Returns `false` at the end of the file.
    pub fn read_row(&mut self, row: &mut Row) -> Result<bool, Problem> {
        loop {
            while self.input.skip_one_of(b"\r\n")? {}
            if self.input.peek()?.is_empty() {
                return Ok(false);
            }
            (row.line, row.has_invalid_quote) = (self.input.line, false);
            row.bytes.clear();
            row.values.clear();
            let max_offset = self.input.offset + self.max_row_bytes;
            while !self.read_value(row, max_offset)? {}
            if !row.is_blank() {
                return Ok(true);
            }
        }
    }

    /// Appends the next value to `row`. Returns `true` if it is the row's last.
    fn read_value(&mut self, row: &mut Row, max_offset: usize) -> Result<bool, Problem> {
        let start = row.bytes.len();
        // One space before an opening quote is padding. Before any other character it is part of the value.
        let has_space = self.input.skip_one_of(b" ")?;
        let is_quoted = self.input.peek()?.starts_with(b"\"");
        if has_space && !is_quoted {
            self.tokenizer.read_field(b" ", &mut self.output_buffer);
            row.bytes.push(b' ');
        }
        self.quoted_text.clear();
        let is_last = loop {
            let input = self.input.peek()?;
            let (result, read_count, written_count) = self.tokenizer.read_field(input, &mut self.output_buffer);
            row.bytes.extend_from_slice(&self.output_buffer[..written_count]);
            if is_quoted {
                let terminator_length = usize::from(matches!(result, ReadFieldResult::Field { .. }));
                self.quoted_text.extend_from_slice(&input[..read_count.saturating_sub(terminator_length)]);
            }
            self.input.advance(read_count);
            if self.input.offset > max_offset {
                let problem = Problem::new(format!("line {} is longer than {} MB", row.line, self.max_row_bytes >> 20));
                return Err(problem.help("shorten it, or close the quoted value that starts there"));
            }
            match result {
                ReadFieldResult::InputEmpty | ReadFieldResult::OutputFull => {}
                ReadFieldResult::Field { record_end } => break record_end,
                ReadFieldResult::End => break true,
            }
        };
        if is_quoted {
            self.finish_quoted_value(row, start);
        }
        row.values.push(Value { range: start..row.bytes.len(), is_quoted });
        Ok(is_last)
    }

    /// Removes the padding after the closing quote, and validates the quotes, as `csv_core` accepts any input.
    fn finish_quoted_value(&self, row: &mut Row, start: usize) {
        let count_quotes = |bytes: &[u8]| bytes.iter().filter(|byte| **byte == b'"').count();
        match self.quoted_text.trim_ascii_end() {
            text @ [b'"', inner @ .., b'"'] if count_quotes(inner) == 2 * count_quotes(&row.bytes[start..]) => {
                let padding_length = self.quoted_text.len() - text.len();
                row.bytes.truncate(row.bytes.len().saturating_sub(padding_length).max(start));
            }
            _ => row.has_invalid_quote = true,
        }
    }
}

impl Input {
    /// Returns the next bytes without consuming them. The slice is empty at the end of the file.
    fn peek(&mut self) -> Result<&[u8], Problem> {
        self.reader.fill_buf().map_err(describe_read_error)
    }

    fn advance(&mut self, byte_count: usize) {
        for &byte in &self.reader.buffer()[..byte_count] {
            self.line += usize::from(byte == b'\r' || byte == b'\n' && self.previous_byte != b'\r');
            self.previous_byte = byte;
        }
        self.reader.consume(byte_count);
        self.offset += byte_count;
    }

    /// Consumes the next byte if it is among `bytes`, and returns whether it was.
    fn skip_one_of(&mut self, bytes: &[u8]) -> Result<bool, Problem> {
        let is_match = self.peek()?.first().is_some_and(|byte| bytes.contains(byte));
        self.advance(usize::from(is_match));
        Ok(is_match)
    }
}

impl Row {
    /// Returns `true` for a line of white space, and for a row whose values are all unquoted spaces.
    fn is_blank(&self) -> bool {
        let is_padding = |byte: &u8| *byte == b' ' || self.values.len() == 1 && byte.is_ascii_whitespace();
        self.bytes.iter().all(is_padding) && !self.values.iter().any(|value| value.is_quoted)
    }

    /// Returns the concatenated values. Fails if the row has invalid quotes or is not UTF-8.
    pub fn to_text(&self) -> Result<&str, Problem> {
        if self.has_invalid_quote {
            let problem = Problem::new(format!("line {} has a quoted value that does not end", self.line));
            return Err(problem.help("end it with `\"` before the separator, and double each `\"` inside it"));
        }
        let text = str::from_utf8(&self.bytes).ok();
        text.filter(|text| self.values.iter().all(|value| text.is_char_boundary(value.range.end)))
            .ok_or_else(|| self.describe_invalid_encoding())
    }

    pub fn describe_invalid_encoding(&self) -> Problem {
        Problem::new(format!("line {} is not UTF-8 text", self.line)).help("save the file in the UTF-8 encoding")
    }

    /// Returns each value without surrounding white space, even if the row is invalid.
    pub fn to_trimmed_values(&self) -> Vec<String> {
        let trim = |value: &Value| String::from_utf8_lossy(&self.bytes[value.range.clone()]).trim().to_owned();
        self.values.iter().map(trim).collect()
    }
}
