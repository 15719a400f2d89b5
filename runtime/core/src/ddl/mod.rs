//! DDL as data. [`ToSql`](crate::ToSql) gives its Snowflake form; other back ends render their own.

mod snowflake;

use serde::{Deserialize, Serialize};

use crate::data_type::DataType;
use crate::name::{Name, ObjectName, SchemaName};
use crate::sql::Sql;

/// One DDL statement.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "the fields are the statement's clauses")]
pub enum Ddl {
    /// Creates a schema unless it exists.
    CreateSchema(SchemaName),
    /// Drops a schema with all its objects.
    DropSchema { name: SchemaName, if_exists: bool },
    /// Creates an empty table.
    CreateTable { table: Table, if_exists: IfExists },
    /// Creates a table with a query's rows. If the table lists no columns, it gets the query's.
    CreateTableAs { table: Table, query: Sql, if_exists: IfExists },
    /// Creates a table with another's columns and, as a clone, its rows. `table` lists no columns.
    CreateTableLike { table: Table, source: ObjectName, with_rows: bool, if_exists: IfExists },
    /// Creates a view.
    CreateView { view: View, if_exists: IfExists },
    /// Changes a table in place.
    AlterTable { name: ObjectName, change: Change },
    /// Drops a table or a view.
    Drop { kind: ObjectKind, name: ObjectName, if_exists: bool },
}

/// What `CREATE` does about an object of the same name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum IfExists {
    /// The statement fails.
    Fail,
    /// The existing object is kept.
    Keep,
    /// The existing object is replaced.
    Replace,
}

/// The kinds of object that store or select rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ObjectKind {
    /// A table of any [`Lifetime`].
    Table,
    /// A view.
    View,
}

/// How long Snowflake keeps a table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Lifetime {
    /// Until it is dropped, and in Fail-safe after that.
    #[default]
    Permanent,
    /// Until it is dropped.
    Transient,
    /// Until the session ends.
    Temporary,
}

/// A table's whole definition.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Table {
    /// The table's qualified name.
    pub name: ObjectName,
    /// The table's lifetime.
    pub lifetime: Lifetime,
    /// The table's columns, in order.
    pub columns: Vec<ColumnDef>,
    /// Declared, and never enforced.
    pub primary_key: Option<PrimaryKey>,
    /// The expressions of its clustering key.
    pub cluster_by: Vec<Sql>,
    /// Empty for none.
    pub comment: String,
}

/// A column of a table or a view.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ColumnDef {
    /// The column's name.
    pub name: Name,
    /// The column's type.
    pub data_type: DataType,
    /// Whether NULL is rejected.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub not_null: bool,
    /// The default value.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default: Option<Sql>,
    /// Makes it an identity column, whose generated values start here.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub identity_start: Option<i64>,
    /// Empty for none.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub comment: String,
}

impl ColumnDef {
    /// Returns a nullable column with nothing but a name and a type.
    pub fn new(name: Name, data_type: DataType) -> Self {
        Self { name, data_type, ..Self::default() }
    }
}

/// A primary key constraint.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PrimaryKey {
    /// The constraint's name.
    pub name: Name,
    /// The key's columns, in order.
    pub columns: Vec<Name>,
}

/// A view's whole definition.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct View {
    /// The view's qualified name.
    pub name: ObjectName,
    /// Only names and comments are used. If empty, the query names the columns.
    pub columns: Vec<ColumnDef>,
    /// The view's query.
    pub query: Sql,
    /// Empty for none.
    pub comment: String,
}

/// What one `ALTER TABLE` does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "the variants are the statement's clauses")]
pub enum Change {
    RenameTo(ObjectName),
    SetComment(String),
    AddColumn(ColumnDef),
    DropColumn(Name),
    RenameColumn { from: Name, to: Name },
    SetDataType { column: Name, data_type: DataType },
    SetNotNull { column: Name, not_null: bool },
    DropDefault(Name),
    SetColumnComment { column: Name, comment: String },
    AddPrimaryKey(PrimaryKey),
    DropPrimaryKey,
    ClusterBy(Vec<Sql>),
    DropClusteringKey,
    ResumeRecluster,
}
