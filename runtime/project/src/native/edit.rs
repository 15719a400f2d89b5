//! Edits a node's `columns` in its file, and preserves the rest of the file.

use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE};
use nodetype::{DataType, FilePosition, Name, Problem};
use serde_json::{Value, json};

use crate::files;
use crate::yaml::{self, Entry, Yaml};

/// A column to list in a node's file.
#[derive(Clone, Debug)]
pub struct ListedColumn {
    /// The column's name.
    pub name: Name,
    /// The type to write in the column's entry, if it differs from the current one.
    pub new_type: Option<DataType>,
    /// The column is new, and no source of the node supplies it.
    pub is_unmapped: bool,
}

/// Returns the contents of a node's file with only `columns` listed.
///
/// The encoding, the byte-order mark, the line ends and each entry that needs no change are preserved.
pub fn with_columns(root: &Path, node: &FilePosition, columns: &[ListedColumn]) -> Result<Vec<u8>, Problem> {
    let path = root.join(&node.file);
    let normalized_text = files::read_text(&path)?;
    let bytes = std::fs::read(&path).map_err(|cause| Problem::new(format!("the file cannot be read: {cause}")))?;
    let (encoding, bom_length) = Encoding::for_bom(&bytes).unwrap_or((UTF_8, 0));
    let (original_text, ..) = encoding.decode(&bytes);
    let edited_text = replace_columns(&normalized_text, &Lines::split(&original_text), node, columns)?;
    Ok([&bytes[..bom_length], &encode_text(&edited_text, encoding)].concat())
}

/// Encodes `text` as UTF-8 or UTF-16, according to `encoding`. `encoding_rs` has no UTF-16 encoder.
fn encode_text(text: &str, encoding: &'static Encoding) -> Vec<u8> {
    if encoding == UTF_8 {
        return text.into();
    }
    text.encode_utf16().flat_map(if encoding == UTF_16BE { u16::to_be_bytes } else { u16::to_le_bytes }).collect()
}

fn replace_columns(
    text: &str,
    lines: &Lines<'_>,
    node: &FilePosition,
    columns: &[ListedColumn],
) -> Result<String, Problem> {
    let documents = yaml::documents(text).map_err(|line_error| line_error.problem)?;
    let missing = || Problem::new("the node is no longer in its file").help("run the command again");
    let document = documents.iter().find(|document| document.line == node.line).ok_or_else(missing)?;
    let line_end = lines.get_line_end(document.line);
    let end = lines.find_document_end(document.line);
    let listed = document.entries().iter().find(|entry| entry.key.eq_ignore_ascii_case("columns"));
    let items = listed.map_or(&[][..], |listed| listed.value.items());
    let entry = |column: &ListedColumn| items.iter().position(|item| get_column_name(item).matches(&column.name));

    if !document.entries().iter().all(|entry| lines.line_starts_with(entry.line, &entry.key)) {
        let mut whole = document.to_json();
        let key = listed.map_or("columns", |listed| &listed.key);
        whole[key] =
            columns.iter().map(|column| build_column_entry(entry(column).map(|index| &items[index]), column)).collect();
        return Ok(lines.replace_range(document.line, end, &yaml::write(&whole).replace('\n', line_end)));
    }
    let (start, end) = match listed {
        Some(Entry { line, .. }) => {
            let next_key = document.entries().iter().map(|entry| entry.line).filter(|other| other > line).min();
            (*line, lines.find_comment_start(next_key.unwrap_or(end)))
        }
        None => (lines.find_comment_start(end), lines.find_comment_start(end)),
    };
    let is_block =
        items.iter().all(|item| (start + 1..end).contains(&item.line) && lines.get_item_indent(item.line).is_some());
    let indent = items.first().and_then(|first| lines.get_item_indent(first.line)).filter(|_| is_block).unwrap_or("  ");
    let mut block = format!("columns:{line_end}");
    for column in columns {
        match entry(column) {
            Some(index) if is_block && column.new_type.is_none() => {
                let until = items.get(index + 1).map_or(end, |next| lines.find_comment_start(next.line));
                block += &lines.get_range(lines.find_comment_start(items[index].line), until);
            }
            index => {
                let item = yaml::write(&json!([build_column_entry(index.map(|index| &items[index]), column)]));
                block.extend(item.lines().flat_map(|line| [indent, line, line_end]));
            }
        }
    }
    Ok(lines.replace_range(start, end, &block))
}

fn get_column_name(item: &Yaml<'_>) -> Name {
    let named =
        || item.entries().iter().find(|entry| entry.key.eq_ignore_ascii_case("name")).map(|entry| entry.value.text());
    Name::parse(item.scalar().or_else(named).unwrap_or_default())
}

fn build_column_entry(item: Option<&Yaml<'_>>, column: &ListedColumn) -> Value {
    let mut entry = item.map(Yaml::to_json).filter(Value::is_object).unwrap_or_else(|| json!({ "name": column.name }));
    if let (Some(keys), Some(data_type)) = (entry.as_object_mut(), &column.new_type) {
        let key =
            keys.keys().find(|key| key.eq_ignore_ascii_case("type")).cloned().unwrap_or_else(|| "type".to_owned());
        keys.insert(key, json!(data_type));
    }
    if column.is_unmapped {
        entry["expr"] = "NULL".into();
    }
    entry
}

/// A file's lines with their line endings, numbered from 1. Ranges exclude their end.
struct Lines<'a>(Vec<&'a str>);

impl<'a> Lines<'a> {
    /// Splits `text` after each LF, CRLF and CR.
    fn split(text: &'a str) -> Self {
        let is_same_line = |byte: &u8, next: &u8| *byte != b'\n' && (*byte != b'\r' || *next == b'\n');
        let lengths = text.as_bytes().chunk_by(is_same_line).map(<[u8]>::len);
        Self(lengths.scan(0, |end, length| text.get(std::mem::replace(end, *end + length)..*end)).collect())
    }

    /// Returns the line end of `line`. The last line may have none, and then takes the previous line's.
    fn get_line_end(&self, line: u32) -> &'a str {
        let find_end =
            |line| ["\r\n", "\r", "\n"].into_iter().find(|end| self.get(line).is_some_and(|text| text.ends_with(end)));
        find_end(line).or_else(|| find_end(line.saturating_sub(1))).unwrap_or("\n")
    }

    fn get(&self, line: u32) -> Option<&'a str> {
        self.0.get((line as usize).checked_sub(1)?).copied()
    }

    fn line_starts_with(&self, line: u32, key: &str) -> bool {
        self.get(line).is_some_and(|text| text.starts_with(key))
    }

    fn get_item_indent(&self, line: u32) -> Option<&'a str> {
        self.get(line)?.split_once("- ").map(|(indent, _)| indent).filter(|indent| indent.trim().is_empty())
    }

    fn find_document_end(&self, start: u32) -> u32 {
        let is_end = |line: &u32| self.get(*line).is_none_or(|text| text.starts_with("---") || text.starts_with("..."));
        (start + 1..).find(is_end).unwrap_or(start)
    }

    /// Returns the first line of the run of comments and blank lines that precedes `line`.
    fn find_comment_start(&self, line: u32) -> u32 {
        let is_content = |earlier: &u32| {
            self.get(*earlier).map(str::trim).is_some_and(|text| !text.is_empty() && !text.starts_with('#'))
        };
        (1..line).rev().find(is_content).map_or(line, |content| content + 1)
    }

    fn get_range(&self, start: u32, end: u32) -> String {
        let get_terminated = |line| Some([self.get(line)?.trim_end_matches(['\r', '\n']), self.get_line_end(line)]);
        (start..end).filter_map(get_terminated).flatten().collect()
    }

    fn replace_range(&self, start: u32, end: u32, text: &str) -> String {
        [&self.get_range(1, start), text, &self.get_range(end, self.0.len() as u32 + 1)].concat()
    }
}
