//! What a node type needs to read its options from a Coalesce node.

use std::cell::RefCell;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::diagnostic::Problem;
use crate::name::Name;
use crate::options::schema::normalize_choice;
use crate::options::{ColumnRef, Columns, SqlText};
use crate::sql::tokenize_code;

/// A Coalesce node type that a registered node type replaces. `#[coalesce(...)]` generates one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CoalesceType {
    /// The last part of its package's id; empty for a built-in type.
    pub package: &'static str,
    /// The type's id within the package.
    pub id: &'static str,
    /// The display name, which identifies a workspace's local copy.
    pub name: &'static str,
    /// The value of `materializationType` that means `table`, such as `dynamic table`.
    pub table: &'static str,
    /// The type's nodes are views, regardless of their `materializationType`.
    pub view: bool,
    /// The type computes hash columns itself, from [`StoredColumn::hashed`].
    pub hashes: bool,
    /// For a built-in, the SHA-256 of the stock create template without its white space.
    pub create_template: &'static str,
    /// For a built-in, the SHA-256 of the stock run template without its white space.
    pub run_template: &'static str,
}

impl CoalesceType {
    /// The defaults for the arguments that `#[coalesce]` omits.
    pub const DEFAULT: Self = Self {
        package: "",
        id: "",
        name: "",
        table: "table",
        view: false,
        hashes: false,
        create_template: "",
        run_template: "",
    };
}

/// A node as Coalesce stores it.
#[derive(Debug)]
pub struct StoredNode {
    /// The node's Coalesce type.
    pub origin: CoalesceType,
    /// The node's `materializationType`.
    pub materialization: String,
    /// The node's create script, if `overrideSQL` is on.
    pub override_sql: Option<String>,
    /// The number of source mappings.
    pub sources: usize,
    /// The node's columns.
    pub columns: Vec<StoredColumn>,
    /// The node's `operation.config`.
    pub config: Map<String, Value>,
    /// The problems found while reading options.
    pub problems: RefCell<Vec<Problem>>,
}

/// A column as Coalesce stores it.
#[derive(Debug, Default)]
pub struct StoredColumn {
    /// The column's `columnCounter`.
    pub id: String,
    /// The column's name.
    pub name: Name,
    /// The flags and column selectors that are on.
    pub flags: Vec<String>,
    /// For a hash column, its input columns, in order.
    pub hashed: Vec<Name>,
}

impl StoredNode {
    /// Returns a reader of the node's config.
    pub fn stored(&self) -> Stored<'_> {
        Stored { node: self, values: &self.config }
    }
}

/// Typed access to a node's config, or to one row of a list in it.
///
/// ```
/// use nodetype::NodeType;
/// use nodetype::coalesce::Stored;
///
/// /// Keeps a sample of its source.
/// #[derive(NodeType)]
/// #[node(name = "sample", coalesce = Self::read_coalesce_options)]
/// #[coalesce(package = "sampling", id = "12", name = "Sample")]
/// struct Sample {
///     /// The share of rows to keep.
///     #[option(default = 10)]
///     percent: u8,
/// }
///
/// impl Sample {
///     fn read_coalesce_options(&mut self, stored: &Stored<'_>) {
///         self.percent = stored.get_number("samplePercent").unwrap_or(self.percent);
///     }
/// }
///
/// assert_eq!(Sample::info().coalesce[0].package, "sampling");
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Stored<'a> {
    /// The whole node.
    pub node: &'a StoredNode,
    values: &'a Map<String, Value>,
}

impl<'a> Stored<'a> {
    /// Returns the boolean at `key`, or `false` if it is missing.
    pub fn get_bool(&self, key: &str) -> bool {
        self.get_text(key).is_some_and(|text| text.eq_ignore_ascii_case("true"))
    }

    /// Returns the value at `key` as text, unless it is blank.
    pub fn get_text(&self, key: &str) -> Option<String> {
        let text = match self.values.get(key)? {
            Value::String(text) => text.clone(),
            scalar @ (Value::Bool(_) | Value::Number(_)) => scalar.to_string(),
            _ => return None,
        };
        (!text.trim().is_empty()).then_some(text)
    }

    /// Returns the SQL at `key`, which may contain a template, unless it is blank.
    pub fn get_sql(&self, key: &str) -> Option<SqlText> {
        self.get_text(key).map(SqlText::from)
    }

    /// Returns the number at `key`. Coalesce stores it as SQL text, which may include comments.
    pub fn get_number<T: std::str::FromStr>(&self, key: &str) -> Option<T> {
        let text = self.get_text(key)?;
        let number: String = tokenize_code(&text).map(|token| token.text).collect();
        number.parse().inspect_err(|_| self.reject(key, &text)).ok()
    }

    /// Returns the dropdown value at `key` as the variant of that name: `HARD DELETE` is `hard_delete`.
    pub fn get_choice<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        self.variant(key, &self.get_text(key)?)
    }

    pub(crate) fn variant<T: DeserializeOwned>(&self, key: &str, text: &str) -> Option<T> {
        let variant = Value::String(normalize_choice(text));
        T::deserialize(variant).inspect_err(|_| self.reject(key, text)).ok()
    }

    /// Returns the column that a dropdown names.
    pub fn get_column(&self, key: &str) -> Option<ColumnRef> {
        let reference = Stored { node: self.node, values: self.values.get(key)?.as_object()? };
        let id = reference.get_text("columnCounter")?;
        let column = self.node.columns.iter().find(|column| column.id == id);
        if column.is_none() {
            self.report_problem(
                Problem::new(format!("`{key}` names a column that the node no longer has"))
                    .help("choose one of the node's columns for it"),
            );
        }
        column.map(|column| column.name.clone().into())
    }

    /// Returns the columns with a flag or a column selector on.
    pub fn get_flagged_columns(&self, flag: &str) -> Columns {
        let flagged = self.node.columns.iter().filter(|column| column.flags.iter().any(|on| on == flag));
        flagged.map(|column| column.name.clone().into()).collect()
    }

    /// Returns the rows of a list.
    pub fn get_rows(&self, key: &str) -> impl Iterator<Item = Stored<'a>> + use<'a> {
        let (node, items) = (self.node, self.values.get(key).and_then(|list| list.get("items")?.as_array()));
        items.into_iter().flatten().filter_map(Value::as_object).map(move |values| Stored { node, values })
    }

    /// Returns the columns that one field names in the rows of a list.
    pub fn get_listed_columns(&self, key: &str, field: &str) -> Columns {
        self.get_rows(key).filter_map(|row| row.get_column(field)).collect()
    }

    /// Reports that the stored node cannot be read as it is.
    pub fn report_problem(&self, problem: Problem) {
        self.node.problems.borrow_mut().push(problem);
    }

    fn reject(&self, key: &str, text: &str) {
        let problem = Problem::new(format!("`{key}` is `{text}`, which {} does not support", self.node.origin.name));
        self.report_problem(problem.help("choose another value"));
    }
}
