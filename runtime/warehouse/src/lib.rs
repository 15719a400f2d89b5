//! Deploys and runs nodetype projects on DuckDB and Snowflake.

mod backend;
mod csv_dialect;
mod deploy;
mod duckdb;
mod insert;
mod lease;
mod rows;
mod run;
mod snowflake;
mod state;
mod transaction;

pub use self::duckdb::{DuckDb, FileLoad};
pub use backend::{Error, Result, RowCounts, RowSink, Session, Stopped, Warehouse};
pub use csv_dialect::write_csv_row;
pub use deploy::{DeployOptions, Environment};
pub use lease::{Leases, NodeLease};
pub use nodetype_plan::{AllowedDataLoss, Attachments, Catalog, Existing, Plan, Scope, Step};
pub use rows::{Cell, Rows};
pub use run::{
    Event, Failure, NodeReport, NodeRunRecord, Run, RunLog, RunMode, RunRecord, RunRequest, RunSelection, RunSources,
    Status,
};
pub use snowflake::Snowflake;
