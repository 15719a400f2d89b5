//! A past run, as its entries in the log describe it.

use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use indexmap::IndexMap;
use jiff::Timestamp;
use jiff::civil::DateTime;
use nodetype::{NodeKey, Problem, Refresh};
use serde::{Serialize, Serializer};

use super::wire::{self, Entry};
use crate::{Cell, Result, RowCounts, Status};

/// The arguments of a run.
#[derive(Clone, Debug, Serialize)]
pub struct RunRequest {
    /// The run's timestamp, in UTC.
    #[serde(rename = "instant")]
    pub timestamp: DateTime,
    /// How much of the stored data the run reloads.
    pub refresh: Refresh,
    /// The name of each `--param`. Only a format 1 log has the values, which may be secrets and are never shown.
    #[serde(serialize_with = "serialize_as_templates")]
    pub parameters: Vec<(String, Option<String>)>,
    /// How the run's nodes were selected.
    pub selection: RunSelection,
    /// Where a `build --sources` found the sources' files.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sources: Option<RunSources>,
    /// The nodes whose stored rows the full refresh has consent to delete. `None` means all selected nodes.
    #[serde(skip)]
    pub allowed_data_loss: Option<Vec<NodeKey>>,
}

/// The selection options of a run.
#[derive(Clone, Debug, Default, Serialize)]
#[expect(missing_docs, reason = "the fields are the command line's options")]
pub struct RunSelection {
    pub select: Vec<String>,
    pub exclude: Vec<String>,
    pub job: Option<String>,
    pub defer: Option<String>,
    pub skip_broken: bool,
    pub threads: Option<NonZeroUsize>,
}

/// The source options of a run.
#[derive(Clone, Debug, Serialize)]
pub struct RunSources {
    /// The absolute path of `--sources`.
    pub directory: PathBuf,
    /// Whether missing sources are created empty.
    pub create_sources: bool,
}

/// A run as recorded in the log.
#[derive(Debug, Serialize)]
pub struct RunRecord {
    /// Ids sort by start time.
    pub id: String,
    /// When the run's last attempt started.
    pub started: Timestamp,
    /// The run's arguments.
    #[serde(rename = "arguments")]
    pub request: RunRequest,
    /// The nodes that the run's selection matched.
    #[serde(skip)]
    pub selected: Vec<NodeKey>,
    /// `None` if the run is still in progress, or was killed.
    pub succeeded: Option<bool>,
    /// The nodes that the run has logged.
    pub nodes: Vec<NodeRunRecord>,
}

/// A node of a past run.
#[derive(Debug, Serialize)]
pub struct NodeRunRecord {
    /// The node's key.
    #[serde(flatten)]
    pub key: NodeKey,
    /// The node's status.
    pub status: Status,
    /// The row counts of the node's load.
    pub rows: RowCounts,
    /// The warehouse's ids for the write statements.
    pub query_ids: Vec<String>,
}

impl NodeRunRecord {
    /// Returns `true` if the node's load is committed, regardless of later failures.
    pub fn is_committed(&self) -> bool {
        matches!(self.status, Status::Ok | Status::Committed | Status::Untested)
    }
}

impl RunRecord {
    /// Returns the status of each logged node.
    pub fn collect_node_statuses(&self) -> HashMap<NodeKey, Status> {
        self.nodes.iter().map(|node| (node.key.clone(), node.status)).collect()
    }

    /// Replays one run's `rows`, each with its `RUN_ID`, `FORMAT` and `ENTRY`.
    pub(super) fn from_rows(rows: &[Vec<Cell>]) -> Result<Self> {
        let get_text =
            |row: &[Cell], index: usize| row.get(index).and_then(Cell::as_text).unwrap_or_default().to_owned();
        let id = rows.first().map(|row| get_text(row, 0)).unwrap_or_default();
        let in_run = |problem: Problem| problem.with_context(format_args!("the log of run {id}"));
        let (mut start, mut selected, mut succeeded) = (None, Vec::new(), None);
        let mut nodes: IndexMap<NodeKey, NodeRunRecord> = IndexMap::new();
        for row in rows {
            match wire::read_entry(&get_text(row, 1), &get_text(row, 2)).map_err(in_run)? {
                Entry::Started { at, arguments } => {
                    (start, selected, succeeded) = (Some((at, arguments.into())), Vec::new(), None);
                }
                Entry::Selected(keys) => selected.extend(keys.into_iter().map(NodeKey::from)),
                Entry::Finished { succeeded: outcome } => succeeded = Some(outcome),
                Entry::Node(node) => {
                    let node = NodeRunRecord::from(node);
                    match nodes.get_mut(&node.key).filter(|earlier| earlier.is_committed()) {
                        Some(earlier) if matches!(node.status, Status::Ok | Status::Untested) => {
                            earlier.status = node.status;
                        }
                        Some(_) => {}
                        None => _ = nodes.insert(node.key.clone(), node),
                    }
                }
            }
        }
        let (started, request) =
            start.ok_or_else(|| in_run(wire::report_unreadable("the `started` entry is missing")))?;
        Ok(Self { id, started, request, selected, succeeded, nodes: nodes.into_values().collect() })
    }
}

fn serialize_as_templates<S: Serializer>(
    parameters: &[(String, Option<String>)],
    serializer: S,
) -> std::result::Result<S::Ok, S::Error> {
    serializer.collect_seq(parameters.iter().map(|(name, _)| (name, format!("{{{{ parameters.{name} }}}}"))))
}
