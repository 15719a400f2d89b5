//! The per-node results of a run.

use std::fmt;

use nodetype::{Node, OnFailure, Problem, Sql};
use serde::{Deserialize, Serialize};

use crate::{Error, RowCounts, Rows};

/// The status of a node in a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// The node is loaded.
    Ok,
    /// The node failed, and its descendants were skipped.
    Failed,
    /// The node did not run.
    Skipped,
    /// Only in the log: the load is committed, and the stages after the commit are not known to have succeeded.
    Committed,
    /// Only in the log: the load and the hook after the commit are complete, and the tests are not known to have
    /// passed.
    Untested,
}

/// A progress event of a node in a run.
#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// The node has started.
    Started,
    /// A statement of the named stage is about to run.
    Statement(&'a str, &'a Sql),
    /// The node has finished.
    Finished(&'a NodeReport),
}

/// The result of one node.
#[derive(Clone, Debug)]
pub struct NodeReport {
    /// The node's index in the graph.
    pub node: usize,
    /// The node's final status.
    pub status: Status,
    /// The node's duration.
    pub seconds: f64,
    /// The row counts of the committed load.
    pub rows: RowCounts,
    /// The warehouse's ids for the write statements.
    pub query_ids: Vec<String>,
    /// The failures, in order of occurrence.
    pub failures: Vec<Failure>,
    /// Why the node was skipped.
    pub skipped_because: Option<String>,
}

/// A statement or a check that failed.
#[derive(Clone, Debug)]
pub struct Failure {
    /// The stage that contains the statement or check.
    pub stage: String,
    /// The cause and the fix.
    pub problem: Problem,
    /// A sample of the rows that violate the check.
    pub violating_rows: Rows,
    /// The failure's effect on the run.
    pub effect: OnFailure,
}

impl NodeReport {
    pub(super) fn new(node: &Node) -> Self {
        Self {
            node: node.index,
            status: Status::Ok,
            seconds: 0.0,
            rows: RowCounts::default(),
            query_ids: Vec::new(),
            failures: Vec::new(),
            skipped_because: None,
        }
    }

    pub(super) fn skipped(node: &Node, because: impl Into<String>) -> Self {
        Self { status: Status::Skipped, skipped_because: Some(because.into()), ..Self::new(node) }
    }

    pub(super) fn add(&mut self, failure: Failure) {
        if failure.effect == OnFailure::Halt {
            self.status = Status::Failed;
        }
        self.failures.push(failure);
    }

    pub(super) fn fail(&mut self, stage: &str, error: Error) {
        let (problem, violating_rows) = (error.into(), Rows::default());
        self.add(Failure { stage: stage.to_owned(), problem, violating_rows, effect: OnFailure::Halt });
    }

    /// Returns `true` if the node ran with no failure other than warnings.
    pub fn is_success(&self) -> bool {
        self.status == Status::Ok && self.failures.iter().all(|failure| failure.effect == OnFailure::Warn)
    }

    /// Returns the node's skip reason and failures, including failed tests; empty if there are none.
    pub fn format_message(&self) -> String {
        let failures = self.failures.iter().map(Failure::to_string);
        self.skipped_because.iter().cloned().chain(failures).collect::<Vec<_>>().join("\n")
    }
}

impl Failure {
    /// Formats each violating row as `COLUMN = value, ...`.
    pub fn format_examples(&self) -> impl Iterator<Item = String> {
        self.violating_rows.rows.iter().map(|row| {
            let cells =
                self.violating_rows.columns.iter().zip(row).map(|(column, cell)| format!("{column} = {cell:.80}"));
            cells.collect::<Vec<_>>().join(", ")
        })
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.stage, self.problem)?;
        self.format_examples().try_for_each(|example| write!(f, "\n  {example}"))
    }
}
