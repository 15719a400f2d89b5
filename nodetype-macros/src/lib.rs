//! The derives and the `sql!` macro of nodetype. Use them through the `nodetype` crate.
//!
//! `parse` reads a derive's attributes into a syntax tree and collects every error. It calls `rule` to check
//! expressions, and `placeholder` and `snowflake` to check SQL. `expand` then generates code from the valid parts.

mod errors;
mod expand;
mod fallback;
mod parse;
mod placeholder;
mod rule;
mod snowflake;
mod sql_macro;
mod template;

use proc_macro::TokenStream;
use syn::{DeriveInput, parse_macro_input};

#[doc = include_str!("node_type.md")]
#[proc_macro_derive(NodeType, attributes(node, option, stage, system_column, coalesce))]
pub fn derive_node_type(input: TokenStream) -> TokenStream {
    expand::derive(&parse_macro_input!(input as DeriveInput), parse::Derive::NodeType).into()
}

/// Makes a struct a group of options that node types share with `#[option(flatten)]`.
///
/// It takes `#[option]` and `#[system_column]` as [`NodeType`] does, and the same hooks in `#[options(...)]`. A type that
/// gives the group other defaults, or names its fields in rules, needs those fields to be public.
///
/// ```
/// use nodetype::{Kind, Node, NodeType, Options};
///
/// #[derive(Options)]
/// #[options(configure = Self::apply)]
/// struct Replacing {
///     /// Empty the table before each load.
///     replace: bool,
/// }
///
/// impl Replacing {
///     fn apply(&self, node: &mut Node) {
///         node.settings.truncate = self.replace;
///     }
/// }
///
/// /// Copies its source.
/// #[derive(NodeType)]
/// #[node(name = "copy")]
/// #[stage("Insert", sql = "INSERT INTO {this} ({columns}) SELECT * FROM {source}")]
/// struct Copy {
///     #[option(flatten, default(replace = true))]
///     replacing: Replacing,
/// }
///
/// assert_eq!(Kind::of::<Copy>().field("replace").unwrap().default, true);
/// ```
#[proc_macro_derive(Options, attributes(options, option, system_column))]
pub fn derive_options(input: TokenStream) -> TokenStream {
    expand::derive(&parse_macro_input!(input as DeriveInput), parse::Derive::Options).into()
}

/// Builds `Sql` as `format!` builds a string, but each placeholder is written through `ToSql`.
///
/// A placeholder names a variable, a field of one (`{column.name}`) or a `name = value` argument. `{{` and `}}` are
/// literal braces.
///
/// ```
/// use nodetype::{Name, sql};
///
/// let (table, cities) = (Name::parse("shops"), vec!["Oslo", "L'Aquila"]);
/// let query = sql!("SELECT * FROM {table} WHERE CITY IN ({cities}) LIMIT {most}", most = 2 + 3);
/// assert_eq!(query.as_str(), r#"SELECT * FROM "SHOPS" WHERE CITY IN ('Oslo', 'L''Aquila') LIMIT 5"#);
/// ```
#[proc_macro]
pub fn sql(input: TokenStream) -> TokenStream {
    parse_macro_input!(input as sql_macro::Call).expand().unwrap_or_else(syn::Error::into_compile_error).into()
}
