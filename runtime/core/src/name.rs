//! Identifiers, kept exactly as the warehouse stores them.

use std::borrow::Cow;
use std::fmt;

use compact_str::CompactString;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// One identifier. It is always quoted in SQL, so any text is safe in it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Name(CompactString);

impl Name {
    /// The maximum number of characters in a Snowflake identifier.
    pub const MAX_LENGTH: usize = 255;

    /// Returns the name with exactly this text.
    pub fn exact(text: impl AsRef<str>) -> Self {
        Self(CompactString::new(text))
    }

    /// Reads a name as a user writes it: a plain identifier folds to upper case, and any other is kept.
    ///
    /// ```
    /// # use nodetype::Name;
    /// assert_eq!(Name::parse("city").as_str(), "CITY");
    /// assert_eq!(Name::parse(r#""city""#).as_str(), "city");
    /// assert_eq!(Name::parse("Order no").as_str(), "Order no");
    /// ```
    pub fn parse(written: &str) -> Self {
        let written = written.trim();
        if let Some(inner) = written.strip_circumfix('"', '"') {
            return Self::exact(inner.replace("\"\"", "\""));
        }
        let mut text = CompactString::new(written);
        if is_plain(written) {
            text.make_ascii_uppercase();
        }
        Self(text)
    }

    /// Reads names with dots between them, such as `RAW."v1.2"`.
    pub fn parse_path(written: &str) -> Vec<Self> {
        let mut is_quoted = false;
        let is_separator = |character| {
            is_quoted ^= character == '"';
            character == '.' && !is_quoted
        };
        written.split(is_separator).map(Self::parse).collect()
    }

    /// Returns the text that [`Name::parse`] reads as this name.
    pub fn to_written(&self) -> Cow<'_, str> {
        if Self::parse(&self.0) == *self {
            Cow::Borrowed(&self.0)
        } else {
            Cow::Owned(format!("\"{}\"", self.0.replace('"', "\"\"")))
        }
    }

    /// Returns the exact text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Returns whether `self` and `other` are equal case-insensitively.
    pub fn matches(&self, other: &Name) -> bool {
        self.0.eq_ignore_ascii_case(&other.0)
    }

    /// Returns the case-folded form that all [matching](Name::matches) names share, for use as a map key.
    pub fn to_folded(&self) -> Name {
        Self(self.0.to_ascii_uppercase())
    }
}

fn is_plain(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$'))
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl AsRef<str> for Name {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl Serialize for Name {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.to_written())
    }
}

impl<'de> Deserialize<'de> for Name {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        CompactString::deserialize(deserializer).map(|written| Self::parse(&written))
    }
}

/// What identifies a node within its project.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct NodeKey {
    /// The storage location, which each environment maps to a schema.
    pub location: Name,
    /// The node's name, and its object's.
    pub name: Name,
}

impl fmt::Display for NodeKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.location, self.name)
    }
}

/// A schema in the warehouse.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SchemaName {
    /// `None` is the connection's database.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub database: Option<Name>,
    /// The schema's own name.
    pub name: Name,
}

impl SchemaName {
    /// Returns the object of this name in the schema.
    pub fn qualify_object(&self, name: Name) -> ObjectName {
        ObjectName { schema: Some(self.clone()), name }
    }
}

impl fmt::Display for SchemaName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(database) = &self.database {
            write!(f, "{database}.")?;
        }
        write!(f, "{}", self.name)
    }
}

/// A table or view in the warehouse.
///
/// ```
/// # use nodetype::{Name, SchemaName, sql};
/// let table = SchemaName { database: None, name: Name::parse("dw") }.qualify_object(Name::parse("Order lines"));
/// assert_eq!(sql!("{table}").as_str(), r#""DW"."Order lines""#);
/// assert_eq!(table.with_suffix("DELTA").to_string(), "DW.Order lines$DELTA");
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ObjectName {
    /// `None` is the session's schema. Only user-written DDL omits it.
    pub schema: Option<SchemaName>,
    /// The object's own name.
    pub name: Name,
}

impl ObjectName {
    /// Returns whether both names can refer to one object. An omitted qualifier depends on the session, so it matches
    /// any.
    pub fn may_equal(&self, other: &Self) -> bool {
        self.name.matches(&other.name)
            && self.schema.as_ref().zip(other.schema.as_ref()).is_none_or(|(left, right)| {
                let mut databases = left.database.iter().zip(&right.database);
                left.name.matches(&right.name) && databases.all(|(left, right)| left.matches(right))
            })
    }

    /// Returns the name of a helper object in the same schema, such as `"DIM$DELTA"`.
    pub fn with_suffix(&self, suffix: &str) -> Self {
        let max_stem_length = Name::MAX_LENGTH.saturating_sub(suffix.len() + 1);
        let stem: String = self.name.0.chars().take(max_stem_length).collect();
        Self { schema: self.schema.clone(), name: Name::exact(format!("{stem}${suffix}")) }
    }
}

impl fmt::Display for ObjectName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(schema) = &self.schema {
            write!(f, "{schema}.")?;
        }
        write!(f, "{}", self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_reads_back_from_its_written_form() {
        for text in ["ID", "id", "Order no", "\"", "\"a\"", "a\"b", " padded ", "1st", "é", ""] {
            let name = Name::exact(text);
            assert_eq!(Name::parse(&name.to_written()), name);
        }
    }
}
