//! The values of `env_var` and `--param`, and their replacement by templates in output.

mod search;

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use indexmap::IndexSet;
use nodetype::Name;
use parking_lot::RwLock;
use serde_json::Value;

use self::search::Index;
pub use self::search::TextKind;
use crate::names::{Names, Reference};

/// The code point of the first [`Placeholder`]: the start of a private use plane, which no Jinja filter changes.
const FIRST_PLACEHOLDER: u32 = 0xF_0000;
/// A marker is a SQL comment that contains this prefix and the index of a marked span.
const MARKER_START: &str = "/*$secret:";
const MARKER_END: &str = "*/";

/// The secrets that reading a project has encountered. Clones share one registry.
#[derive(Clone, Default)]
pub struct Secrets {
    registry: Arc<RwLock<Registry>>,
    inserts_markers: bool,
}

#[derive(Default)]
struct Registry {
    secrets: IndexSet<Secret>,
    index: Index,
    /// The SQL tokens that precede each marker, with the text to show instead.
    marked_spans: IndexSet<Secret>,
    /// Node names are in the project's files, so they are never redacted.
    names: Option<Arc<Names>>,
}

#[derive(PartialEq, Eq, Hash)]
struct Secret {
    value: String,
    template: String,
}

/// A range of a text that contains a secret.
#[derive(Debug)]
pub(crate) struct Span {
    pub range: Range<usize>,
    pub template: String,
}

/// One character that represents a secret while Jinja is rendered.
pub(crate) type Placeholder = char;

impl Secrets {
    /// Returns a handle with which rendering appends a comment to each SQL token that contains a secret.
    ///
    /// [`redact_text`](Self::redact_text) then replaces exactly those tokens in generated SQL, even for short values.
    pub fn with_markers(&self) -> Self {
        Self { inserts_markers: true, ..self.clone() }
    }

    /// Returns `true` if no secret is registered.
    pub fn is_empty(&self) -> bool {
        self.registry.read().secrets.is_empty()
    }

    /// Replaces each secret in `text` by its template.
    pub fn redact_text<'t>(&self, text: &'t str, kind: TextKind) -> Cow<'t, str> {
        let unmarked = self.resolve_markers(text, |span| &span.template);
        match self.find_spans(&unmarked, kind).as_slice() {
            [] => unmarked,
            spans => replace_spans(&unmarked, spans).into(),
        }
    }

    /// Redacts each string in `value`. `get_kind` receives the key of the innermost object entry that contains it.
    pub fn redact_json(&self, value: &mut Value, get_kind: impl Fn(&str) -> TextKind) {
        visit_strings(value, "", &|key, text| *text = self.redact_text(text, get_kind(key)).into_owned());
    }

    /// Registers `value`, and returns its placeholder unless the private use planes are exhausted.
    pub(crate) fn insert(&self, value: &str, template: &str) -> Option<Placeholder> {
        self.get_placeholder(value, template).or_else(|| {
            let mut registry = self.registry.write();
            let (index, is_new) = registry.secrets.insert_full(Secret::new(value, template));
            if is_new {
                registry.index.insert(value, index);
            }
            to_placeholder(index)
        })
    }

    /// Returns the placeholder of `value` if it is registered with `template`.
    pub(crate) fn get_placeholder(&self, value: &str, template: &str) -> Option<Placeholder> {
        to_placeholder(self.registry.read().secrets.get_index_of(&Secret::new(value, template))?)
    }

    /// Returns the template that `placeholder` represents, or `None` for any other character.
    pub(crate) fn get_template(&self, placeholder: Placeholder) -> Option<String> {
        let index = u32::from(placeholder).checked_sub(FIRST_PLACEHOLDER)?;
        Some(self.registry.read().secrets.get_index(index as usize)?.template.clone())
    }

    pub(crate) fn set_node_names(&self, names: Arc<Names>) {
        self.registry.write().names = Some(names);
    }

    pub(crate) fn inserts_markers(&self) -> bool {
        self.inserts_markers
    }

    /// Returns the comment to append to `tokens`, so that redaction replaces them by `template`.
    pub(crate) fn create_marker(&self, tokens: &str, template: &str) -> String {
        let (index, _) = self.registry.write().marked_spans.insert_full(Secret::new(tokens, template));
        format!("{MARKER_START}{index}{MARKER_END}")
    }

    /// Removes the markers from each string in `value`, and keeps the text that they mark.
    pub(crate) fn remove_markers(&self, value: &mut Value) {
        if self.inserts_markers {
            visit_strings(value, "", &|_, text| *text = self.resolve_markers(text, |span| &span.value).into_owned());
        }
    }

    fn resolve_markers<'t>(&self, text: &'t str, get_replacement: fn(&Secret) -> &String) -> Cow<'t, str> {
        let Some((start, rest)) = text.split_once(MARKER_START) else { return text.into() };
        let (registry, mut resolved) = (self.registry.read(), start.to_owned());
        for part in rest.split(MARKER_START) {
            let (index, following_text) = part.split_once(MARKER_END).unwrap_or(("", part));
            let span = index.parse().ok().and_then(|index| registry.marked_spans.get_index(index));
            if let Some(span) = span.filter(|span| resolved.ends_with(&span.value)) {
                resolved.replace_range(resolved.len() - span.value.len().., get_replacement(span));
            }
            resolved += following_text;
        }
        resolved.into()
    }

    /// Returns the disjoint ranges of `text` that contain a secret, in ascending order.
    pub(crate) fn find_spans(&self, text: &str, kind: TextKind) -> Vec<Span> {
        let registry = self.registry.read();
        let is_node_name = |word: &str| {
            let reference = Reference { location: None, name: Name::exact(word) };
            registry.names.as_ref().is_some_and(|names| names.matching(&reference).next().is_some())
        };
        let matches = registry.index.find_matches(text, kind, is_node_name).into_iter();
        matches.map(|(range, index)| Span { range, template: registry.secrets[index].template.clone() }).collect()
    }
}

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Secrets").finish_non_exhaustive()
    }
}

impl Secret {
    fn new(value: &str, template: &str) -> Self {
        Self { value: value.to_owned(), template: template.to_owned() }
    }
}

/// Calls `visit` with each string in `value`, and the key of the innermost object entry that contains it.
fn visit_strings(value: &mut Value, key: &str, visit: &impl Fn(&str, &mut String)) {
    match value {
        Value::String(text) => visit(key, text),
        Value::Array(items) => items.iter_mut().for_each(|item| visit_strings(item, key, visit)),
        Value::Object(map) => map.iter_mut().for_each(|(key, entry)| visit_strings(entry, key, visit)),
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

fn to_placeholder(index: usize) -> Option<Placeholder> {
    char::from_u32(FIRST_PLACEHOLDER.checked_add(index.try_into().ok()?)?)
}

/// Replaces each of `spans`, which are disjoint and ascending, by its template.
pub(crate) fn replace_spans(text: &str, spans: &[Span]) -> String {
    let (mut replaced, mut copied_length) = (String::with_capacity(text.len()), 0);
    for Span { range, template } in spans {
        replaced.extend([&text[copied_length..range.start], template]);
        copied_length = range.end;
    }
    replaced + &text[copied_length..]
}
