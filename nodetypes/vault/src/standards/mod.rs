//! The settings that apply to a project's whole vault.

mod coalesce;
mod ghost;
mod macros;

use std::sync::LazyLock;

pub use ghost::Ghost;
use jiff::civil::date;
use nodetype::{DataType, Family, Name, Node, Problem, Problems};
use nodetype_base::DateTimeLiteral;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::hash::{Algorithm, Profile};

/// The hashing and naming settings of a project's vault.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Standards {
    /// The algorithm of every hash key and hashdiff.
    pub(crate) hash: Algorithm,
    /// The rules that convert values to the text that is hashed.
    pub(crate) hash_profile: Profile,
    /// Store hashes as bytes, and not as hexadecimal text.
    binary_hashes: bool,
    /// Whether hash keys are case-insensitive. Defaults to the rule of `hash_profile`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) keys_ignore_case: Option<bool>,
    /// Whether hashdiffs are case-insensitive. Defaults to the rule of `hash_profile`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) hashdiffs_ignore_case: Option<bool>,
    /// Whether hashes include the fractional seconds that the packages' formats truncate. If unset, they do in the
    /// `nodetype` profile, unless the environment stores hash keys that were computed without them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hash_fractional_seconds: Option<bool>,
    /// Whether a stage's default record source has quoted identifiers. If unset, only where it was deployed so.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quote_record_source: Option<bool>,
    /// Whether a stage converts to UTC a load timestamp that is text or an expression. If unset, it does unless it was
    /// deployed without the conversion.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub convert_load_timestamp: Option<bool>,
    /// The load timestamp of the unknown ghost record.
    pub beginning_of_time: DateTimeLiteral,
    /// The load timestamp of the error ghost record, and the end timestamp of current versions.
    pub end_of_time: DateTimeLiteral,
    /// The record source of the rows that end a key's effectivity.
    pub system_record_source: String,
    /// Give reference tables rows for the dates before a code was first seen.
    pub codes_before_appearance: bool,
    /// The text of the unknown ghost record, and its fallback for short columns.
    unknown_text: [String; 2],
    /// The text of the error ghost record, and its fallback for short columns.
    error_text: [String; 2],
    /// Other names for the standard columns.
    pub(crate) names: Names,
}

/// The names of the standard columns.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Names {
    /// Replaces the name `LDTS`.
    #[schemars(with = "Option<String>")]
    pub load_timestamp: Option<Name>,
    /// Replaces the name `RSRC`.
    #[schemars(with = "Option<String>")]
    pub record_source: Option<Name>,
    /// Replaces the name `LEDTS`.
    #[schemars(with = "Option<String>")]
    pub end_timestamp: Option<Name>,
    /// Replaces the name `IS_CURRENT`.
    #[schemars(with = "Option<String>")]
    pub is_current: Option<Name>,
    /// Replaces the name `SDTS`.
    #[schemars(with = "Option<String>")]
    pub snapshot: Option<Name>,
    /// Replaces the name `STG`.
    #[schemars(with = "Option<String>")]
    pub stage: Option<Name>,
    /// Replaces the name `IS_ACTIVE`.
    #[schemars(with = "Option<String>")]
    pub is_active: Option<Name>,
}

impl Default for Standards {
    fn default() -> Self {
        Self {
            hash: Algorithm::default(),
            hash_profile: Profile::default(),
            binary_hashes: false,
            keys_ignore_case: None,
            hashdiffs_ignore_case: None,
            hash_fractional_seconds: None,
            quote_record_source: None,
            convert_load_timestamp: None,
            beginning_of_time: DateTimeLiteral::new(date(1, 1, 1).at(0, 0, 1, 0)),
            end_of_time: DateTimeLiteral::new(date(8888, 12, 31).at(23, 59, 59, 0)),
            system_record_source: "SYSTEM".to_owned(),
            codes_before_appearance: false,
            unknown_text: ["(unknown)", "u"].map(str::to_owned),
            error_text: ["(error)", "e"].map(str::to_owned),
            names: Names::default(),
        }
    }
}

impl Family for Standards {
    const NAME: &'static str = "data_vault";
    const DESCRIPTION: &'static str = "How the Data Vault types hash, and what they call their standard columns.";
    const MACROS: &'static str = include_str!("macros.jinja");
    const COALESCE_VARIABLE: &'static str = "datavault4coalesce.config";

    fn from_coalesce(variable: &Value, parameters: &Map<String, Value>) -> Result<Self, Problem> {
        coalesce::read(variable, parameters)
    }

    fn call(&self, arguments: Value) -> Result<Value, Problem> {
        macros::call(self, arguments)
    }
}

impl Standards {
    /// Returns the project settings of `node`. If they are unreadable, returns the defaults; `node` then fails its
    /// check.
    pub fn from_node(node: &Node) -> &Self {
        static DEFAULTS: LazyLock<Standards> = LazyLock::new(Standards::default);
        node.families.get::<Self>().unwrap_or_else(|| &DEFAULTS)
    }

    pub(crate) fn require(node: &Node, problems: &mut Problems) {
        if node.families.get::<Self>().is_none() {
            let problem = Problem::new("the project's Data Vault settings could not be read");
            problems.node(problem.help("correct them; other settings would give other hashes"));
        }
    }

    /// Returns the default type of a hash column.
    pub fn hash_type(&self) -> DataType {
        if self.binary_hashes { DataType::Binary { length: self.hash.byte_count() } } else { DataType::TEXT }
    }
}
