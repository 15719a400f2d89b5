//! Snowflake's functions: a table for each family, with a line for each function and number of arguments.

mod aggregate;
mod conditional;
mod context;
mod conversion;
mod date_time;
mod definition;
mod encoding;
mod geospatial;
mod numeric;
mod regex;
pub mod semi_structured;
mod sha2;
mod string;
mod window;

use std::collections::HashMap;
use std::sync::LazyLock;

use definition::Function;
pub use definition::{Modifiers, Window};

use super::value::Value;
use crate::{Error, Result};

static FAMILIES: &[&[Function]] = &[
    aggregate::FUNCTIONS,
    conditional::FUNCTIONS,
    context::FUNCTIONS,
    conversion::FUNCTIONS,
    date_time::FUNCTIONS,
    encoding::FUNCTIONS,
    geospatial::FUNCTIONS,
    numeric::FUNCTIONS,
    regex::FUNCTIONS,
    semi_structured::FUNCTIONS,
    string::FUNCTIONS,
    window::FUNCTIONS,
];

static BY_NAME: LazyLock<HashMap<&str, Overloads>> = LazyLock::new(|| {
    let mut by_name = HashMap::<_, Overloads>::new();
    for function in FAMILIES.iter().copied().flatten() {
        function.names().for_each(|name| by_name.entry(name).or_default().0.push(function));
    }
    by_name
});

/// The definitions of one name.
#[derive(Default)]
pub struct Overloads(Vec<&'static Function>);

pub fn find(name: &str) -> Result<&'static Overloads> {
    BY_NAME.get(name).ok_or_else(|| Error::unsupported(format!("the function {name}")))
}

/// Returns whether the function `name` aggregates rows when it is called without `OVER`.
pub fn is_aggregate(name: &str) -> bool {
    // Snowflake has more aggregates than are translated, and names most of those like this.
    BY_NAME.get(name).map_or(name.ends_with("_AGG") || name.starts_with("APPROX_"), |overloads| !overloads.is_scalar())
}

/// Calls a scalar function.
pub fn call(name: &str, args: Vec<Value>) -> Result<Value> {
    find(name)?.call(name, args, Modifiers::default())
}

impl Overloads {
    /// Returns whether an identifier at `position` is a date part rather than a column.
    pub fn takes_word(&self, position: usize) -> bool {
        self.0.iter().any(|function| function.takes_word(position))
    }

    pub fn is_scalar(&self) -> bool {
        self.0.iter().all(|function| function.is_scalar())
    }

    pub fn call(&self, name: &str, args: Vec<Value>, modifiers: Modifiers) -> Result<Value> {
        let count = args.len();
        let function = self.0.iter().find(|function| function.accepts(count));
        let function = function.ok_or_else(|| Error::unsupported(format!("{name} with {count} argument(s)")))?;
        function.call(name, args, modifiers).map_err(|error| match error {
            Error::Invalid(message) => Error::Invalid(format!("{name}: {message}")),
            other => other,
        })
    }
}
