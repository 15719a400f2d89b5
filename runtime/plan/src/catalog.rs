//! The schemas and objects that exist in the warehouse.

use std::collections::{HashMap, HashSet};
use std::path::{Component, Path, PathBuf};

use nodetype::ddl::{Table, View};
use nodetype::{Name, Node, ObjectName, SchemaName, Sql};

/// The objects of the requested schemas, keyed by the schema names as spelled in the request.
#[derive(Clone, Debug, Default)]
pub struct Catalog {
    /// The schemas that exist.
    pub schemas: HashSet<SchemaName>,
    /// The tables and views in `schemas`.
    pub objects: HashMap<ObjectName, Existing>,
    /// The origin of each table's rows, by case-folded table name. Empty on a warehouse that loads no files.
    pub row_origins: HashMap<ObjectName, RowOrigin>,
    /// The next value of the identity column of each table that has had rows. Empty on Snowflake, which does not
    /// expose it.
    pub next_keys: HashMap<ObjectName, i64>,
}

impl Catalog {
    /// Returns `true` if `table` has rows although its generator has issued no key.
    pub(crate) fn has_only_explicit_keys(&self, table: &ObjectName) -> bool {
        let Some((next_key, Existing::Table(table))) = self.next_keys.get(table).zip(self.objects.get(table)) else {
            return false;
        };
        table.columns.iter().any(|column| column.identity_start == Some(*next_key))
    }

    /// Returns the origin of the rows of `table`, if it exists on a warehouse that loads files.
    pub fn get_row_origin(&self, table: &ObjectName) -> Option<&RowOrigin> {
        self.row_origins.get(&ObjectName { schema: table.schema.clone(), name: table.name.to_folded() })
    }
}

/// What created a table and its rows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RowOrigin {
    /// SQL statements or another client created the table, or at least one of its columns.
    Statements,
    /// A file load created the table. The path is the source's `file` at that time.
    File(Option<PathBuf>),
    /// A release that did not record file loads created the table, with these columns.
    Unrecorded(Vec<Name>),
}

impl RowOrigin {
    /// Returns `true` if the table contains only an earlier file of `source`, so that replacing it needs no consent.
    pub fn is_file_load(&self, source: &Node) -> bool {
        match self {
            Self::Statements => false,
            Self::File(_) => true,
            // A file load creates exactly the declared columns, or the file's if the source declares none.
            Self::Unrecorded(columns) => {
                source.columns.is_empty() || columns.iter().all(|name| source.find_column(name).is_some())
            }
        }
    }

    /// Returns `old -> new` if the `file` of `source` is not the one that the table was loaded from.
    pub fn describe_file_change(&self, source: &Node) -> Option<String> {
        let normalize =
            |path: &Path| -> PathBuf { path.components().filter(|part| *part != Component::CurDir).collect() };
        let file = source.file.as_deref()?;
        match self {
            Self::File(Some(previous)) if normalize(previous) == normalize(file) => None,
            Self::File(Some(previous)) => Some(format!("{} -> {}", previous.display(), file.display())),
            Self::Unrecorded(_) if self.is_file_load(source) => None,
            _ => Some(format!("(none) -> {}", file.display())),
        }
    }
}

/// An object as the warehouse describes it.
#[derive(Clone, Debug, PartialEq)]
pub enum Existing {
    /// A table. Its defaults and cluster key are in the warehouse's spelling, which may differ from the DDL sent.
    Table(Table),
    /// A view. Its `query` is only comparable with an earlier catalog read, and its columns may be missing.
    View(View),
}

/// The externally managed grants, tags, policies and streams of an object, which a replacement would lack.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Attachments {
    /// Every privilege on the object except ownership.
    pub grants: Vec<Grant>,
    /// The tags set on the object and its columns, excluding inherited tags.
    pub tags: Vec<Tag>,
    /// The names of the masking, row access and other policies on the object, set directly or through a tag.
    pub policies: Vec<String>,
    /// The names of the streams that read the object.
    pub streams: Vec<String>,
}

/// One privilege of one grantee.
#[derive(Clone, Debug, PartialEq)]
pub struct Grant {
    /// Such as `SELECT`.
    pub privilege: Sql,
    /// What follows `TO`, such as `ROLE "ANALYST"`.
    pub grantee: Sql,
    /// Whether the grantee may grant the privilege to others.
    pub grant_option: bool,
}

/// One tag's value.
#[derive(Clone, Debug, PartialEq)]
pub struct Tag {
    /// The tagged column, or `None` for the object.
    pub column: Option<Name>,
    /// The tag's name.
    pub name: ObjectName,
    /// The tag's value.
    pub value: String,
}
