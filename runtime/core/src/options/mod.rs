//! Options: how a struct's fields are described, parsed and shown or hidden.

mod common;
mod field;
mod incremental;
mod rule;
pub mod schema;
mod snowflake;
mod units;
mod values;

use std::any::Any;

pub use common::{CreateAs, Direction, LoadOptions, MultiSource, OrderBy};
pub use field::{Field, Form, TextKind};
pub use incremental::{Incremental, Lookback, Period};
pub use rule::Rule;
use serde::Serialize;
use serde::de::DeserializeOwned;
pub use serde_json::Value;
pub use snowflake::{RoleGrant, SnowflakeOptions};
pub use units::Units;
pub use values::{ColumnRef, Columns, NodeRef, SqlText};

use crate::coalesce::Stored;
use crate::diagnostic::Problems;
use crate::node::Node;

/// A group of options, or a whole node type's. Derive it: see [`macro@crate::Options`].
///
/// Checking calls the hooks in declaration order. Each runs for flattened groups first.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a group of options", note = "add `#[derive(Options)]` to it")]
pub trait Options: Any + Send + Sync {
    /// Lists the options and system columns.
    fn describe(form: &mut Form)
    where
        Self: Sized;

    /// Returns the option of this name.
    fn value_mut(&mut self, name: &str) -> Option<&mut dyn OptionValue>;

    /// Lists the options that their rules hide, or all of them unless `shown`.
    fn hidden(&self, _node: &Node, _shown: bool, _hidden: &mut Vec<&'static str>) {}

    /// Reads the options from a Coalesce node.
    fn read_coalesce(&mut self, _stored: &Stored<'_>) {}

    /// Changes the node's sources, before its columns are resolved against them.
    fn prepare(&self, _node: &mut Node) {}

    /// Fills in the node's settings, and adds any columns that the options compute.
    fn configure(&self, _node: &mut Node) {}

    /// Reports the problems of the configured node. SQL is only emitted for nodes that pass.
    fn check(&self, _node: &Node, _problems: &mut Problems) {}
}

/// An option's value, whatever its type.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the type of an option",
    note = "derive `Default`, `Serialize`, `Deserialize` and `JsonSchema` for it"
)]
pub trait OptionValue {
    /// Replaces the value with the deserialized `written`.
    fn read(&mut self, written: &Value) -> Result<(), serde_json::Error>;

    /// Serializes the value as users would write it.
    fn to_json(&self) -> Value;
}

#[diagnostic::do_not_recommend]
impl<T: Serialize + DeserializeOwned> OptionValue for T {
    fn read(&mut self, written: &Value) -> Result<(), serde_json::Error> {
        *self = T::deserialize(written)?;
        Ok(())
    }

    fn to_json(&self) -> Value {
        serde_json::to_value(self).unwrap_or_default()
    }
}

/// A type for which a default or a rule can give a string literal: any that converts from a `String`.
#[diagnostic::on_unimplemented(message = "text cannot stand for a `{Self}`", label = "write a `{Self}` here")]
pub trait FromText {
    /// Converts `text` to a value.
    fn from_text(text: &str) -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: From<String>> FromText for T {
    fn from_text(text: &str) -> Self {
        text.to_owned().into()
    }
}
