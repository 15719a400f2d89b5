//! Option values that refer to the project: columns, nodes and SQL.

use std::borrow::Cow;
use std::ops::Deref;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::Value;

use super::TextKind;
use crate::name::{Name, NodeKey};
use crate::sql;
use crate::sql::{Sql, ToSql};

/// One of the node's own columns. Checking makes sure that it exists.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ColumnRef(Name);

/// Some of the node's own columns. Users may write a single name instead of a list.
///
/// ```
/// # use nodetype::{Columns, Name, sql};
/// let key: Columns = serde_json::from_str(r#"["shop", "day"]"#)?;
/// assert!(key.includes(&Name::exact("SHOP")));
/// assert_eq!(sql!("GROUP BY {key}").as_str(), r#"GROUP BY "SHOP", "DAY""#);
/// # serde_json::Result::Ok(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Columns(Vec<ColumnRef>);

/// Another node, which this one then depends on. [`Node::find_parent`](crate::Node::find_parent) finds it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct NodeRef(String);

/// Snowflake SQL from the user, with its template rendered.
///
/// ```
/// # use nodetype::{SqlText, sql};
/// let script = SqlText::from("DELETE FROM A WHERE B = ';'; DELETE FROM C".to_owned());
/// assert_eq!(script.split_statements(), [sql!("DELETE FROM A WHERE B = ';'"), sql!("DELETE FROM C")]);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SqlText(String);

impl NodeRef {
    /// Returns the canonical spelling of a reference to `key`.
    pub fn resolved(key: &NodeKey) -> String {
        format!("{}.{}", key.location.to_written(), key.name.to_written())
    }

    pub(crate) fn names(&self, key: &NodeKey) -> bool {
        self.0 == Self::resolved(key)
    }
}

impl From<&NodeKey> for NodeRef {
    fn from(key: &NodeKey) -> Self {
        Self(Self::resolved(key))
    }
}

impl SqlText {
    /// Returns the text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Returns the text's statements, if it is a script.
    pub fn split_statements(&self) -> Vec<Sql> {
        sql::split_statements(&self.0)
    }
}

impl From<String> for SqlText {
    fn from(text: String) -> Self {
        Self(text)
    }
}

impl ToSql for SqlText {
    fn write_sql(&self, out: &mut Sql) {
        out.push(&Sql::from_user_text(&self.0));
    }
}

impl From<Name> for ColumnRef {
    fn from(name: Name) -> Self {
        Self(name)
    }
}

impl Deref for ColumnRef {
    type Target = Name;

    fn deref(&self) -> &Name {
        &self.0
    }
}

impl AsRef<Name> for ColumnRef {
    fn as_ref(&self) -> &Name {
        &self.0
    }
}

impl ToSql for ColumnRef {
    fn write_sql(&self, out: &mut Sql) {
        out.push(&self.0);
    }
}

impl Columns {
    /// Returns whether the list contains the column `name`.
    pub fn includes(&self, name: &Name) -> bool {
        self.0.iter().any(|column| column.0 == *name)
    }

    /// Returns the column names.
    pub fn names(&self) -> Vec<Name> {
        self.0.iter().map(|column| column.0.clone()).collect()
    }
}

impl Deref for Columns {
    type Target = [ColumnRef];

    fn deref(&self) -> &[ColumnRef] {
        &self.0
    }
}

impl<'a> IntoIterator for &'a Columns {
    type Item = &'a ColumnRef;
    type IntoIter = std::slice::Iter<'a, ColumnRef>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}

/// A column that is listed twice counts once.
impl FromIterator<ColumnRef> for Columns {
    fn from_iter<I: IntoIterator<Item = ColumnRef>>(columns: I) -> Self {
        let distinct: indexmap::IndexSet<Name> = columns.into_iter().map(|column| column.0).collect();
        Self(distinct.into_iter().map(ColumnRef).collect())
    }
}

impl ToSql for Columns {
    fn write_sql(&self, out: &mut Sql) {
        out.push(&self.0);
    }
}

impl<'de> Deserialize<'de> for Columns {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let items = match Value::deserialize(deserializer)? {
            Value::Array(items) => items,
            single => vec![single],
        };
        items.into_iter().map(|item| ColumnRef::deserialize(item).map_err(de::Error::custom)).collect()
    }
}

impl JsonSchema for Columns {
    fn schema_name() -> Cow<'static, str> {
        "Columns".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let column = generator.subschema_for::<ColumnRef>();
        json_schema!({ "anyOf": [{ "type": "array", "items": column }, column] })
    }
}

macro_rules! text_schemas {
    ($($value:ident is $kind:ident),*) => {$(
        impl JsonSchema for $value {
            fn schema_name() -> Cow<'static, str> {
                stringify!($value).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!({ "type": "string", "format": TextKind::$kind.format() })
            }
        }
    )*};
}
text_schemas!(ColumnRef is Column, NodeRef is Node, SqlText is Sql);
