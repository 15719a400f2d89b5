//! A YAML tree with line numbers. Scalars remain text until a reader converts them.

mod parse;
mod write;

use std::borrow::Cow;

pub use parse::documents;
use serde_json::{Number, Value};
pub use write::write;

/// A value and its line number.
#[derive(Clone, Debug)]
pub struct Yaml<'a> {
    /// The line on which the value's content starts.
    pub line: u32,
    pub kind: YamlKind<'a>,
}

/// The kind and content of a value.
#[derive(Clone, Debug)]
pub enum YamlKind<'a> {
    /// An unquoted scalar, which may represent null, a Boolean or a number.
    Plain(Cow<'a, str>),
    /// A scalar that can only be text.
    Quoted(Cow<'a, str>),
    List(Vec<Yaml<'a>>),
    Map(Vec<Entry<'a>>),
}

/// One key of a map.
#[derive(Clone, Debug)]
pub struct Entry<'a> {
    pub key: Cow<'a, str>,
    pub line: u32,
    pub value: Yaml<'a>,
}

static ABSENT: Yaml<'static> = Yaml { line: 1, kind: YamlKind::Plain(Cow::Borrowed("")) };

impl<'a> Yaml<'a> {
    /// Returns the null value that represents a missing key.
    pub fn absent() -> &'static Yaml<'static> {
        &ABSENT
    }

    /// Wraps `text`, such as a key, as a string value at `line`.
    pub fn text_at(text: &'a str, line: u32) -> Self {
        Self { line, kind: YamlKind::Quoted(text.into()) }
    }

    /// Returns a copy that outlives its file's text.
    pub fn to_static(&self) -> Yaml<'static> {
        let owned = |text: &Cow<'_, str>| Cow::Owned(text.to_string());
        let entry =
            |entry: &Entry<'_>| Entry { key: owned(&entry.key), line: entry.line, value: entry.value.to_static() };
        let kind = match &self.kind {
            YamlKind::Plain(text) => YamlKind::Plain(owned(text)),
            YamlKind::Quoted(text) => YamlKind::Quoted(owned(text)),
            YamlKind::List(items) => YamlKind::List(items.iter().map(Yaml::to_static).collect()),
            YamlKind::Map(entries) => YamlKind::Map(entries.iter().map(entry).collect()),
        };
        Yaml { line: self.line, kind }
    }

    pub fn is_null(&self) -> bool {
        matches!(&self.kind, YamlKind::Plain(text) if matches!(&**text, "" | "~" | "null" | "Null" | "NULL"))
    }

    /// Returns a scalar as it is written, even if it reads as null.
    pub fn scalar(&self) -> Option<&str> {
        match &self.kind {
            YamlKind::Plain(text) | YamlKind::Quoted(text) => Some(text),
            YamlKind::List(_) | YamlKind::Map(_) => None,
        }
    }

    /// Returns a scalar's text; empty for anything else, and for null.
    pub fn text(&self) -> &str {
        self.scalar().filter(|_| !self.is_null()).unwrap_or_default()
    }

    /// Parses a scalar as a Boolean: `true`, `yes`, `on`, `false`, `no` or `off`, case-insensitive.
    pub fn toggle(&self) -> Option<bool> {
        let is_among = |words: [&str; 3]| words.iter().any(|word| word.eq_ignore_ascii_case(self.text().trim()));
        is_among(["true", "yes", "on"]).then_some(true).or_else(|| is_among(["false", "no", "off"]).then_some(false))
    }

    /// Returns a list's items; none for anything else.
    pub fn items(&self) -> &[Yaml<'a>] {
        if let YamlKind::List(items) = &self.kind { items } else { &[] }
    }

    /// Returns a map's entries; none for anything else.
    pub fn entries(&self) -> &[Entry<'a>] {
        if let YamlKind::Map(entries) = &self.kind { entries } else { &[] }
    }

    /// Returns the value of a key, which is null if there is none.
    pub fn get(&self, key: &str) -> &Yaml<'a> {
        self.entries().iter().find(|entry| entry.key == key).map_or(Yaml::absent(), |entry| &entry.value)
    }

    /// Converts the value to JSON. Only a scalar that round-trips is a number, so `010` and `1.10` stay text.
    pub fn to_json(&self) -> Value {
        match &self.kind {
            _ if self.is_null() => Value::Null,
            YamlKind::Plain(text) if text.eq_ignore_ascii_case("true") => Value::Bool(true),
            YamlKind::Plain(text) if text.eq_ignore_ascii_case("false") => Value::Bool(false),
            YamlKind::Plain(text) => match text.parse::<Number>() {
                Ok(number) if number.to_string() == *text => Value::Number(number),
                _ => Value::from(&**text),
            },
            YamlKind::Quoted(text) => Value::from(&**text),
            YamlKind::List(items) => items.iter().map(Self::to_json).collect(),
            YamlKind::Map(entries) => entries.iter().map(|entry| (&*entry.key, entry.value.to_json())).collect(),
        }
    }
}
