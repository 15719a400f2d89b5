//! Generates the statements of a checked node: its query, its object and its load.

mod branches;
mod data_tests;
mod empty_source;
mod inlined_views;
mod load;
mod object;
mod query;
mod run_timestamp;
mod script;
mod snapshot;
mod source_ids;
mod table_reference;
mod watermarks;
mod wildcards;

pub use inlined_views::DeferredView;
pub use load::{FirstLoad, Load};
pub use object::Object;
pub use query::{Clock, Context};
pub use script::{Check, HookSchedule, OnFailure, Refresh, Script, Stage, Step};
