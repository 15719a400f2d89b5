//! Integration tests that a YAML scenario cannot express.
#![expect(clippy::unwrap_used, reason = "a test's helpers may fail it")]

mod binary;
mod coalesce;
mod commands;
mod deploys;
mod errors;
mod examples;
mod files;
mod formats;
mod keyed_loads;
mod manual;
mod runs;
mod secrets;
mod vault;
