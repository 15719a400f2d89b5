//! A short hash of text that is only compared for equality.

use std::fmt;
use std::hash::Hasher;

use fnv::FnvHasher;
use serde::{Deserialize, Serialize};

use crate::column::Column;
use crate::data_type::DataType;
use crate::name::Name;
use crate::node::Node;
use crate::sql::{Token, tokenize_code};

/// The 64-bit FNV-1a of some texts. The state stores it, so it is the same on every machine and in every release.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Fingerprint(u64);

impl Fingerprint {
    /// The fingerprint of empty input.
    pub const EMPTY: Self = Self(0xcbf2_9ce4_8422_2325);

    /// Returns the case-insensitive fingerprint of `name`.
    pub fn from_name(name: &Name) -> Self {
        Self::EMPTY.and(name.to_folded().as_str())
    }

    /// Returns the fingerprint of `token`; for an identifier, that of its name.
    pub fn from_token(token: &Token<'_>) -> Self {
        token.name().map_or_else(|| Self::EMPTY.and(token.text), |name| Self::from_name(&name))
    }

    /// Returns the fingerprint of the expression `text`, ignoring its formatting.
    pub fn from_expression(text: &str) -> Self {
        Self::from_parts(tokenize_code(text).map(|token| Self::from_token(&token)))
    }

    /// Combines `parts` in order. A single part is returned unchanged.
    pub fn from_parts(parts: impl IntoIterator<Item = Self>) -> Self {
        parts.into_iter().reduce(|earlier, part| earlier.and(part.0.to_le_bytes())).unwrap_or(Self::EMPTY)
    }

    /// Returns this fingerprint extended with `text`.
    #[must_use]
    pub fn and(self, text: impl AsRef<[u8]>) -> Self {
        let mut hasher = FnvHasher::with_key(self.0);
        hasher.write(text.as_ref());
        // Valid UTF-8 never contains this byte, so it delimits the texts unambiguously.
        hasher.write_u8(0xff);
        Self(hasher.finish())
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl Node {
    /// Returns a fingerprint of every expression and conversion between the project's sources and `column`.
    ///
    /// Formatting, aliases, parameter values and renames do not affect it. Upstream, it follows each first source.
    pub fn compute_derivation(&self, column: &Column, source: usize) -> Fingerprint {
        let selected = match (column.derivations.get(source), column.exprs.get(source), column.role()) {
            (Some(derivation), Some(_), _) => *derivation,
            (None, Some(expr), _) => return Fingerprint::from_expression(expr.written()),
            (_, None, Some(role)) => return Fingerprint::EMPTY.and(role),
            (_, None, None) => return Fingerprint::from_name(column.renamed_from.as_ref().unwrap_or(&column.name)),
        };
        let is_cast = !(self.is_view() && column.type_is_a_note);
        describe_conversion(&column.source_type, &column.data_type)
            .filter(|_| is_cast)
            .map_or(selected, |to| selected.and(to))
    }
}

/// Describes a cast that may change a value. A value that is too long for its type fails instead.
fn describe_conversion(from: &DataType, to: &DataType) -> Option<String> {
    use DataType::{Binary, Date, Number, Text, Timestamp, Unknown};
    match (from, to) {
        (_, Unknown) | (Text { .. }, Text { .. }) | (Binary { .. }, Binary { .. }) | (Date, Timestamp { .. }) => None,
        (Number { scale: given, .. }, Number { scale, .. }) if given <= scale => None,
        (_, Number { scale, .. }) => Some(format!("{scale} decimals")),
        (_, Text { .. }) => Some("text".to_owned()),
        (_, Binary { .. }) => Some("bytes".to_owned()),
        _ => (from != to).then(|| to.to_string()),
    }
}
