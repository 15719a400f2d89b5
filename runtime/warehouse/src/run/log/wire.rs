//! The JSON of the run log's `ENTRY` column. The names of the fields and variants here are stored data.
//!
//! Format 2 is format 1 with null for each parameter's value, and with `sources` and `allowed_data_loss`.

use std::fmt::Display;
use std::num::NonZeroUsize;

use jiff::Timestamp;
use jiff::civil::DateTime;
use nodetype::{Name, NodeKey, Problem};
use serde::{Deserialize, Serialize};

use super::{NodeRunRecord, RunRequest, RunSelection, RunSources};
use crate::RowCounts;

/// The format that this version writes. All earlier formats are readable.
pub(super) const FORMAT: u32 = 2;
/// In a `started` entry, the text before the run's timestamp. SQL finds the timestamp by it.
pub(super) const TIMESTAMP_PREFIX: &str = r#""arguments":{"instant":""#;

/// Messages are not stored, as they may quote data.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum Entry {
    Started {
        at: Timestamp,
        arguments: Arguments,
    },
    /// A chunk of the nodes selected by the preceding `Started` entry.
    Selected(Vec<Key>),
    Node(Node),
    Finished {
        succeeded: bool,
    },
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Arguments {
    instant: DateTime,
    #[serde(with = "Refresh")]
    refresh: nodetype::Refresh,
    parameters: Vec<(String, Option<String>)>,
    #[serde(with = "Selection")]
    selection: RunSelection,
    sources: Option<Sources>,
    allowed_data_loss: Option<Vec<Key>>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Sources {
    directory: String,
    create_sources: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "nodetype::Refresh", rename_all = "snake_case")]
enum Refresh {
    None,
    Reprocess,
    Full,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "RunSelection", deny_unknown_fields)]
struct Selection {
    select: Vec<String>,
    exclude: Vec<String>,
    job: Option<String>,
    defer: Option<String>,
    skip_broken: bool,
    threads: Option<NonZeroUsize>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Key {
    location: Name,
    name: Name,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Node {
    location: Name,
    name: Name,
    #[serde(with = "Status")]
    status: crate::Status,
    #[serde(with = "Rows")]
    rows: RowCounts,
    query_ids: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "crate::Status", rename_all = "snake_case")]
enum Status {
    Ok,
    Failed,
    Skipped,
    Committed,
    Untested,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "RowCounts", deny_unknown_fields)]
struct Rows {
    inserted: u64,
    updated: u64,
    deleted: u64,
}

/// Parses the `FORMAT` and `ENTRY` columns of one row.
pub(super) fn read_entry(format: &str, json: &str) -> Result<Entry, Problem> {
    if !format.parse().is_ok_and(|format| (1..=FORMAT).contains(&format)) {
        return Err(
            Problem::new(format!("unsupported format `{format}`, expected 1 to {FORMAT}")).help("upgrade nodetype")
        );
    }
    serde_json::from_str(json).map_err(report_unreadable)
}

pub(super) fn report_unreadable(cause: impl Display) -> Problem {
    Problem::new(format!("an entry cannot be read: {cause}")).help("delete the run's rows from the table RUN_LOG")
}

impl From<&NodeKey> for Key {
    fn from(key: &NodeKey) -> Self {
        Self { location: key.location.clone(), name: key.name.clone() }
    }
}

impl From<Key> for NodeKey {
    fn from(Key { location, name }: Key) -> Self {
        Self { location, name }
    }
}

impl From<&RunRequest> for Arguments {
    fn from(request: &RunRequest) -> Self {
        Self {
            instant: request.timestamp,
            refresh: request.refresh,
            parameters: request.parameters.iter().map(|(name, _)| (name.clone(), None)).collect(),
            selection: request.selection.clone(),
            sources: request.sources.as_ref().map(|sources| Sources {
                directory: sources.directory.display().to_string(),
                create_sources: sources.create_sources,
            }),
            allowed_data_loss: request.allowed_data_loss.as_ref().map(|keys| keys.iter().map(Key::from).collect()),
        }
    }
}

impl From<Arguments> for RunRequest {
    fn from(Arguments { instant, refresh, parameters, selection, sources, allowed_data_loss }: Arguments) -> Self {
        let allowed_data_loss = allowed_data_loss.map(|keys| keys.into_iter().map(NodeKey::from).collect());
        let sources = sources
            .map(|Sources { directory, create_sources }| RunSources { directory: directory.into(), create_sources });
        Self { timestamp: instant, refresh, parameters, selection, sources, allowed_data_loss }
    }
}

impl From<NodeRunRecord> for Node {
    fn from(NodeRunRecord { key: NodeKey { location, name }, status, rows, query_ids }: NodeRunRecord) -> Self {
        Self { location, name, status, rows, query_ids }
    }
}

impl From<Node> for NodeRunRecord {
    fn from(Node { location, name, status, rows, query_ids }: Node) -> Self {
        Self { key: NodeKey { location, name }, status, rows, query_ids }
    }
}
