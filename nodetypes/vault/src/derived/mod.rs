//! Tables that are computed from a vault: their inputs, their as-of joins, and their synchronization.

mod as_of;
mod inputs;
mod output;
mod synchronize;

pub use as_of::AsOf;
pub use inputs::{InputOptions, Inputs};
pub use output::Output;
pub use synchronize::synchronize_table;
