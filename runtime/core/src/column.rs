//! A column of a checked node.

use std::collections::BTreeMap;

use compact_str::CompactString;
use smallvec::SmallVec;

use crate::data_test::ColumnTest;
use crate::data_type::DataType;
use crate::ddl::ColumnDef;
use crate::fingerprint::Fingerprint;
use crate::name::Name;
use crate::snippet::Snippet;
use crate::sql;
use crate::sql::{Sql, ToSql};
use crate::system_column::SystemColumn;

/// A column of a node. In SQL it is its name.
#[derive(Clone, Debug, Default)]
pub struct Column {
    /// The column's name.
    pub name: Name,
    /// An id that is stable across renames, if the format has one.
    pub id: Option<String>,
    /// The line of the node's file that defines the column.
    pub line: u32,
    /// The column's type.
    pub data_type: DataType,
    /// Whether NULL is rejected.
    pub not_null: bool,
    /// The column's default.
    pub default: Option<Snippet>,
    /// Becomes the column's comment.
    pub description: String,
    /// The column's previous name.
    pub renamed_from: Option<Name>,
    /// The column's tests.
    pub tests: Vec<ColumnTest>,
    /// The column's expression for each source. Empty where the node's type fills it, for all sources or for one.
    pub exprs: Vec<Snippet>,
    /// `data_type` is only informative: it was inferred, or declared as a note. A view does not cast to it.
    pub type_is_a_note: bool,
    /// The type of the first source's expression, regardless of `data_type`; unknown if it cannot be inferred.
    pub source_type: DataType,
    /// Whether `exprs` may have a type other than `data_type`.
    pub needs_cast: bool,
    /// The upstream column that the first source passes on unchanged.
    pub copy_of: Option<Origin>,
    /// The other upstream columns whose values it may contain, such as the arguments of a `COALESCE` or a cast.
    pub value_origins: Vec<Origin>,
    /// For a `TIMESTAMP_NTZ` column: the index and the type of each source whose values may have a UTC offset.
    pub zoned_sources: Vec<(usize, DataType)>,
    /// The qualified name of a column, here or upstream, whose cast of a value with a UTC offset it is computed from.
    pub offset_cast: Option<String>,
    /// Every upstream column that it is known to be computed from.
    pub inputs: Vec<Origin>,
    /// For each source, the input of [`Node::compute_derivation`](crate::Node::compute_derivation). Empty if the node's
    /// type supplies the expressions.
    pub derivations: SmallVec<Fingerprint, 2>,
    /// The formulas of values that would not match if computed differently, such as a hash key. The map key names where
    /// each is computed. Copies inherit the recipes of all their sources, and replacing one on a table with rows is
    /// destructive.
    pub recipes: BTreeMap<String, String>,
    /// The column derives from a reimplemented Coalesce hash, so it may not match the values that Coalesce stored.
    pub unverified_hash: bool,
    /// Set if the node's type added it.
    pub system: Option<SystemColumn>,
    /// The properties that only templates read.
    pub as_written: AsWritten,
}

/// A column's properties as written in its file.
#[derive(Clone, Debug, Default)]
pub struct AsWritten {
    /// The text of the declared type; empty if there is none.
    pub data_type: CompactString,
    /// The flags that Coalesce stored on it.
    pub flags: Box<[String]>,
}

impl AsWritten {
    /// Formats `data_type` in the user's spelling, if it is the declared type.
    pub fn format_name(&self, data_type: &DataType) -> String {
        let is_meant = self.data_type.parse::<DataType>().is_ok_and(|written| written == *data_type);
        if is_meant { self.data_type.to_string() } else { data_type.to_string() }
    }
}

/// A column of a node's parent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Origin {
    /// An index into the node's `parents`.
    pub parent: u32,
    /// An index into that parent's `columns`.
    pub column: u32,
}

impl Column {
    /// Returns the column's role, if it is a system column.
    pub fn role(&self) -> Option<&'static str> {
        self.system.map(|system| system.role)
    }

    /// Returns whether the sources supply its values.
    pub fn is_selected(&self) -> bool {
        !self.exprs.is_empty()
    }

    /// Returns whether the column is a system column that no source supplies.
    pub fn is_filled_by_type(&self) -> bool {
        self.system.is_some() && !self.is_selected()
    }

    /// Returns whether the warehouse generates its values.
    pub fn is_identity(&self) -> bool {
        self.system.is_some_and(|system| system.identity) && !self.is_selected()
    }

    /// Returns the column's definition in a table.
    pub fn to_definition(&self) -> ColumnDef {
        ColumnDef {
            name: self.name.clone(),
            data_type: self.data_type.clone(),
            not_null: self.not_null,
            default: self.default.as_ref().map(|default| default.sql.clone()),
            identity_start: self.is_identity().then_some(1),
            comment: self.description.clone(),
        }
    }

    /// Builds the condition that the column is equal in the aliases `left` and `right`. NULL equals NULL.
    pub fn build_equality(&self, left: impl ToSql, right: impl ToSql) -> Sql {
        let (left, right) = (self.to_operand(left), self.to_operand(right));
        sql!("{left} IS NOT DISTINCT FROM {right}")
    }

    /// Builds the negation of [`build_equality`](Self::build_equality).
    pub fn build_inequality(&self, left: impl ToSql, right: impl ToSql) -> Sql {
        let (left, right) = (self.to_operand(left), self.to_operand(right));
        sql!("{left} IS DISTINCT FROM {right}")
    }

    /// Returns the column of an alias, in a form that Snowflake can compare, group and order.
    pub fn build_comparable_value(&self, alias: impl ToSql) -> Sql {
        let operand = self.to_operand(alias);
        // DuckDB groups JSON by its text, which the translation of `TO_VARIANT` makes canonical.
        if self.data_type.is_semi_structured() { sql!("TO_VARIANT({operand})") } else { operand }
    }

    /// Returns the column of `alias` as an operand of a comparison.
    fn to_operand(&self, alias: impl ToSql) -> Sql {
        let name = &self.name;
        if self.data_type.is_spatial() { sql!("ST_ASWKB({alias}.{name})") } else { sql!("{alias}.{name}") }
    }
}

impl ColumnDef {
    /// Returns scratch column definitions that can store the values of `columns`.
    pub fn holding<'c>(columns: impl IntoIterator<Item = &'c Column>) -> Vec<Self> {
        columns.into_iter().map(|column| Self::new(column.name.clone(), column.data_type.clone())).collect()
    }
}

impl ToSql for Column {
    fn write_sql(&self, out: &mut Sql) {
        out.push(&self.name);
    }
}
