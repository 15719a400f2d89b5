//! The JSON of a plan file. The names of the fields here are stored data, and every field must be present.

use nodetype::{Name, NodeKey};
use serde::{Deserialize, Serialize};

use super::PlanMetadata;
use crate::digest::Digest;

/// The format that this version reads and writes.
pub(super) const FORMAT: u32 = 1;

/// The part of the file that every format has.
#[derive(Deserialize)]
pub(super) struct Header {
    pub format: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct File {
    format: u32,
    project: String,
    environment: String,
    /// Null selects every node, so a missing field must not be read as null.
    #[serde(deserialize_with = "Option::deserialize")]
    selected: Option<Vec<Key>>,
    create_sources: bool,
    state: Digest,
    steps: Vec<SavedStep>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Key {
    location: Name,
    name: Name,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SavedStep {
    pub node: String,
    pub stage: String,
    pub change: String,
    pub destructive: bool,
    pub sql_digest: Digest,
}

impl From<PlanMetadata> for File {
    fn from(PlanMetadata { project, environment, selected, create_sources, state, steps }: PlanMetadata) -> Self {
        let selected =
            selected.map(|keys| keys.into_iter().map(|NodeKey { location, name }| Key { location, name }).collect());
        Self { format: FORMAT, project, environment, selected, create_sources, state, steps }
    }
}

impl From<File> for PlanMetadata {
    fn from(File { format: _, project, environment, selected, create_sources, state, steps }: File) -> Self {
        let selected =
            selected.map(|keys| keys.into_iter().map(|Key { location, name }| NodeKey { location, name }).collect());
        Self { project, environment, selected, create_sources, state, steps }
    }
}
