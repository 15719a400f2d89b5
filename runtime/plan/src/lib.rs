//! Plans nodetype deployments. This crate opens no connection: the caller passes in all warehouse data.
//!
//! A [`Planner`] compares a graph with the [`State`] of its last deploy and with the warehouse's [`Catalog`]. If the
//! result depends on rows, it returns [`ProbeRequests`]; once [`ProbeResults`] is complete, it returns a [`Plan`].
//!
//! Snowflake cannot roll DDL back, so a plan must be safe to abort after any statement. The catalog shows most effects
//! of an aborted plan, but not which node a renamed table or column belongs to, so the plan first records that as a
//! [`Note`]. The next plan is computed from the catalog and the notes, and repeats no completed work.

mod allowed_data_loss;
mod catalog;
mod digest;
mod effects;
mod key_log;
mod plan;
mod planner;
mod probe_results;
mod revisions;
mod saved;
mod state;
mod undeployed;

pub use allowed_data_loss::AllowedDataLoss;
pub use catalog::{Attachments, Catalog, Existing, Grant, RowOrigin, Tag};
pub use key_log::KeyLog;
pub use plan::{Action, Affected, Effect, Loss, Plan, PlanDiagnostic, Step};
pub use planner::{Planner, Request, Scope, find_needed_nodes};
pub use probe_results::{Probe, ProbeRequests, ProbeResults};
pub use revisions::find_superseded_revisions;
pub use state::{Journal, Note, State, StoredRecord};
pub use undeployed::{Undeployed, find_undeployed};
