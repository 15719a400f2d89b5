//! Code that the Data Vault node types share.
//!
//! [`Standards`] contains a project's settings, and [`Hasher`] its hashing. There are three loaders: [`FirstSighting`]
//! stores each key once, [`Timeline`] stores each change of a key's state, and [`synchronize_table`] keeps a derived
//! table equal to its query. [`EndDates`] converts a timeline to intervals.

mod calendar;
mod conflict;
mod derived;
mod empty_source;
mod end_dates;
mod entity;
mod first_sighting;
mod ghost_conversion;
mod grain;
mod hash;
mod high_water_mark;
mod lineage;
mod options;
mod payload;
mod standard_column;
mod standards;
mod timeline;

pub use calendar::Period;
pub use conflict::StateOptions;
pub use derived::{AsOf, InputOptions, Inputs, Output, synchronize_table};
pub use empty_source::EmptySourceOptions;
pub use end_dates::EndDates;
pub use entity::{Entity, Role, find_source_node};
pub use first_sighting::{FirstSighting, NonHistorizedOptions};
pub use grain::{Grain, Key, insert};
pub use hash::{HashKind, Hasher, Input};
pub use lineage::{HashDefinition, StageDefinition, trace_ancestry};
pub use options::{LoaderOptions, TableOptions, ViewOptions, read_stored_column};
pub use standard_column::StandardColumn;
pub use standards::{Ghost, Standards};
pub use timeline::{SatelliteOptions, State, Timeline};
