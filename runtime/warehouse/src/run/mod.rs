//! Runs: loading and testing nodes in dependency order.

mod log;
mod preconditions;
mod refresh;
mod report;
mod schedule;
mod script;

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

pub use log::{NodeRunRecord, RunLog, RunRecord, RunRequest, RunSelection, RunSources};
use nodetype::{Clock, Graph, Node, NodeKey, Problem, Refresh, Script};
pub use report::{Event, Failure, NodeReport, Status};

use crate::{Error, Leases, Result, Warehouse};

/// One pass over some nodes of a graph.
pub struct Run<'a> {
    /// The warehouse to run on.
    pub warehouse: &'a dyn Warehouse,
    /// All nodes.
    pub graph: &'a Graph,
    /// Selection flags by node index.
    pub selected: &'a [bool],
    /// The operation to run for each node.
    pub run_mode: RunMode<'a>,
    /// The source of the run's timestamp.
    pub clock: Clock,
    /// The maximum number of nodes that run concurrently.
    pub threads: usize,
    /// Once set, nodes stop at their next statement, and no more start.
    pub interrupted: &'a AtomicBool,
    /// Receives every event, from any thread.
    pub observer: &'a (dyn Fn(&Node, Event<'_>) + Sync),
}

/// What a run does with each node.
pub enum RunMode<'a> {
    /// Runs only the node's tests.
    Test,
    /// Runs the node's load and tests.
    Load {
        /// How much of the stored data is reloaded.
        refresh: Refresh,
        /// Where each load is recorded, in its own transaction.
        log: &'a RunLog,
        /// Each node's status in an earlier attempt of the same run.
        earlier: &'a HashMap<NodeKey, Status>,
        /// Excludes other writers from each table.
        leases: &'a Leases<'a>,
        /// The error of each node that fails before its load, such as a source whose file is invalid. Such a node
        /// fails even if it is not selected.
        errors: &'a HashMap<NodeKey, Problem>,
    },
}

impl Run<'_> {
    /// Runs every selected node whose parents succeed. The reports are in the graph's order.
    pub fn execute(&self) -> Vec<NodeReport> {
        let is_included = |node: &Node| {
            self.selected.get(node.index) == Some(&true) && !node.disabled || self.get_error(node).is_some()
        };
        schedule::run_in_order(self.graph, self.threads, &is_included, &|node, failed_ancestor| {
            let report = match failed_ancestor {
                Some(ancestor) => {
                    NodeReport::skipped(node, format!("the node depends on {}, which failed", ancestor.key))
                }
                None if self.interrupted.load(Ordering::Relaxed) => {
                    NodeReport::skipped(node, "the run was interrupted")
                }
                None => self.run_node(node),
            };
            (self.observer)(node, Event::Finished(&report));
            report
        })
    }

    fn run_node(&self, node: &Node) -> NodeReport {
        let started = Instant::now();
        (self.observer)(node, Event::Started);
        let mut report = NodeReport::new(node);
        if let Some(problem) = self.get_error(node) {
            report.fail(if node.is_source() { "Load File" } else { "Start" }, problem.clone().into());
        } else if let Err(error) = script::execute(self, node, &self.build_script(node), &mut report) {
            report.fail("Start", error);
        }
        report.seconds = started.elapsed().as_secs_f64();
        report
    }

    fn get_error(&self, node: &Node) -> Option<&Problem> {
        if let RunMode::Load { errors, .. } = self.run_mode { errors.get(&node.key) } else { None }
    }

    fn build_script(&self, node: &Node) -> Script {
        let RunMode::Load { refresh, earlier, .. } = self.run_mode else { return node.build_test_script(self.clock) };
        // On Snowflake a native object keeps itself up to date.
        if node.settings.native.is_some() && self.warehouse.is_snowflake() {
            return node.build_test_script(self.clock);
        }
        match earlier.get(&node.key) {
            Some(Status::Ok) => Script::default(),
            // Loading again could append the same rows twice.
            Some(status @ (Status::Committed | Status::Untested)) => {
                let Script { session, mut after, .. } = node.load_script(self.clock);
                after.retain(|stage| *status == Status::Committed || stage.is_test());
                Script { session, after, ..Script::default() }
            }
            _ => node.build_refresh_script(self.clock, refresh),
        }
    }

    fn check_interrupt(&self) -> Result<()> {
        if let RunMode::Load { leases, .. } = self.run_mode {
            leases.check()?;
        }
        if self.interrupted.load(Ordering::Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }
}
