//! Columns that a node type adds and fills.

use crate::name::Name;
use crate::sql::{CLOCKS, Sql, tokenize_code};

/// Describes a system column. `#[system_column(...)]` writes one.
///
/// ```
/// # use nodetype::{Name, SystemColumn, sql};
/// let column = SystemColumn { name: "{node}_SEEN", value: "DATE({now})", ..SystemColumn::DEFAULT };
/// assert_eq!(column.resolve_name(&Name::parse("shop")).as_str(), "SHOP_SEEN");
/// assert_eq!(column.value_at(&sql!("SYSDATE()")).as_str(), "DATE(SYSDATE())");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SystemColumn {
    /// The column's purpose. Loads and deploys identify the column by its role, regardless of its name.
    pub role: &'static str,
    /// The column's default name, in which `{node}` is replaced with the node's name.
    pub name: &'static str,
    /// The column's Snowflake type.
    pub sql_type: &'static str,
    /// The column's comment.
    pub description: &'static str,
    /// The column's value in a new row, as SQL in which `{now}` is the run timestamp.
    pub value: &'static str,
    /// The warehouse generates its values. It comes first, and other system columns last.
    pub identity: bool,
    /// A view shows its `value`, and not NULL.
    pub in_views: bool,
    /// Nodes that read this one inherit it like a data column.
    pub inherited: bool,
    /// The flag that marks it in a Coalesce node.
    pub coalesce: &'static str,
    /// The type's own value replaces a Coalesce transform that matches this pattern, in which `*` matches
    /// any text and white space is ignored.
    pub replaces: &'static str,
}

const NOW: &str = "{now}";

impl SystemColumn {
    /// The defaults for the arguments that `#[system_column]` omits.
    pub const DEFAULT: Self = Self {
        role: "",
        name: "",
        sql_type: "VARCHAR",
        description: "",
        value: "NULL",
        identity: false,
        in_views: false,
        inherited: false,
        coalesce: "",
        replaces: "",
    };

    /// Returns the column's default name in this node.
    pub fn resolve_name(&self, node: &Name) -> Name {
        Name::exact(self.name.replace("{node}", node.as_str()))
    }

    /// Returns the column's value in a row that is new at `now`.
    pub fn value_at(&self, now: &Sql) -> Sql {
        Sql::from_user_text(&self.value.replace(NOW, now.as_str()))
    }

    /// Returns whether the column's value depends on the time.
    pub(crate) fn reads_clock(&self) -> bool {
        self.value.contains(NOW)
    }

    /// Returns whether an expression only restates [`value`](Self::value), and so overrides nothing.
    pub fn is_default_value(&self, expr: &str) -> bool {
        let normalized = normalize_expression(expr);
        match self.value {
            NOW => CLOCKS.contains(&normalized.as_str()),
            value => normalized == normalize_expression(value),
        }
    }
}

/// Returns `expr` without formatting, parentheses and casts to a timestamp.
fn normalize_expression(expr: &str) -> String {
    const IGNORED_TOKENS: [&str; 7] = ["(", ")", ":", "CAST", "AS", "TIMESTAMP", "TIMESTAMP_NTZ"];
    tokenize_code(expr)
        .filter(|token| !IGNORED_TOKENS.iter().any(|ignored_token| token.is(ignored_token)))
        .map(|token| if token.text.starts_with('\'') { token.text.to_owned() } else { token.text.to_ascii_uppercase() })
        .collect()
}
