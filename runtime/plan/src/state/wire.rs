//! The JSON of the state table's `RECORD` column. The names of the fields and variants here are stored data.
//!
//! Format 2 is format 1 with `logic` in each definition. A field without `default` must be present.

use std::collections::{BTreeMap, BTreeSet};

use nodetype::options::Value;
use nodetype::{DataType, Fingerprint, Name};
use serde::{Deserialize, Serialize};

use super::is_default;
use crate::digest::Digest;

/// The format that this version writes. All earlier formats are readable.
pub(super) const FORMAT: u32 = 2;

/// Returns `true` if `option` differs between a format 1 definition and the project only because its default changed.
///
/// Format 1 omits default values, and there `lookback_days` defaulted to 3, or was stored as 0 for a Coalesce node.
pub(crate) fn is_changed_default(option: &str, stored: Option<&Value>, current: Option<&Value>) -> bool {
    let days = [stored, current].map(|value| value.and_then(Value::as_u64));
    option == "lookback_days" && matches!(days, [None, Some(3)] | [Some(0), None])
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Record {
    pub key: NodeKey,
    #[serde(default, skip_serializing_if = "is_default")]
    pub id: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub renamed_from: Option<NodeKey>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub definition: Option<Definition>,
    pub objects: BTreeMap<String, Object>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub unfinished: bool,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct NodeKey {
    pub location: Name,
    pub name: Name,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SchemaName {
    #[serde(default, skip_serializing_if = "is_default")]
    pub database: Option<Name>,
    pub name: Name,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ObjectName {
    pub schema: Option<SchemaName>,
    pub name: Name,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Object {
    pub name: ObjectName,
    #[serde(default, skip_serializing_if = "is_default")]
    pub tenure: Ownership,
    #[serde(default, skip_serializing_if = "is_default")]
    pub seen: Option<Structure>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub droppable_defaults: BTreeSet<Name>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub moved_columns: BTreeMap<Name, Option<Name>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub copy: Option<ObjectName>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub intent: Option<Intent>,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Ownership {
    #[default]
    Owned,
    Native(String),
    External,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum Intent {
    Move(ObjectName),
    Replace(BTreeMap<Name, Option<Name>>),
    RenameColumn { column: Option<Name>, from: Name, to: Name },
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Definition {
    pub r#type: String,
    pub shapes: BTreeMap<String, Structure>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub columns: BTreeMap<Name, ColumnNotes>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub truncates: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub versioned: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub unique_key: Vec<Name>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub current_rows: Option<Digest>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub matched_by: BTreeSet<Name>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub sources: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub macro_output: Option<Fingerprint>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub options: BTreeMap<String, Value>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub steps: BTreeMap<String, Digest>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub grants: BTreeSet<Grant>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub logic: Option<Logic>,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ColumnNotes {
    #[serde(default, skip_serializing_if = "is_default")]
    pub id: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub role: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub renamed_from: Option<Name>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub recipes: BTreeMap<String, Digest>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub exprs: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub derivations: Vec<Fingerprint>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Grant {
    pub privilege: String,
    pub role: Name,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Structure {
    pub columns: Vec<Column>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub transient: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub primary_key: Option<PrimaryKey>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub cluster_by: Option<Digest>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub comment: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub query: Option<Digest>,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Column {
    pub name: Name,
    pub r#type: DataType,
    #[serde(default, skip_serializing_if = "is_default")]
    pub not_null: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub default: Option<Digest>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub identity: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub comment: String,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct PrimaryKey {
    pub name: Name,
    pub columns: Vec<Name>,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Logic {
    pub type_version: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub load: Option<Fingerprint>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub load_inputs: Option<Digest>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub template_source: Option<Fingerprint>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub tests: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub removals: Vec<Removal>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub row_origins: Option<BTreeSet<Fingerprint>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub has_unconverted_key: bool,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Removal {
    pub table: ObjectName,
    pub stage: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub condition: Option<Digest>,
    pub producer: Digest,
}
