//! Tests node types end to end: through project files and commands, by comparing rows.
//!
//! A [`Sandbox`] is a project in a temporary directory. [`run_scenarios`] drives sandboxes from YAML files.
//!
//! ```
//! use nodetype_testkit::{Sandbox, json};
//!
//! let mut sandbox = Sandbox::new(nodetype_cli::builtin())?;
//! sandbox.source("SRC", [("ID", "NUMBER"), ("CITY", "VARCHAR")])?;
//! sandbox.node("T", "{type: dimension, from: SRC, config: {business_key: ID, change_tracking: CITY}}")?;
//! sandbox.deploy()?;
//!
//! sandbox.load("SRC", &json!([[1, "Oslo"]]))?;
//! sandbox.load("SRC", &json!([[1, "Lyon"]]))?;
//!
//! sandbox.expect("SELECT CITY, SYSTEM_VERSION FROM {{ ref('T') }}", &json!([["Oslo", 1], ["Lyon", 2]]))?;
//! assert!(sandbox.rendered("T")?.contains("MERGE INTO"));
//! # anyhow::Ok(())
//! ```
//!
//! Sandboxes run on DuckDB, or on the Snowflake connection that `NODETYPE_TEST_SNOWFLAKE` names.

mod audit;
mod audited;
mod rows;
mod sandbox;
mod scenario;

pub use anyhow::Result;
pub use audit::Audit;
pub use audited::Audited;
pub use nodetype_cli::builtin;
pub use sandbox::{Output, Sandbox};
pub use scenario::{Scenario, run_scenarios};
pub use serde_json::{Value, json};
