//! Converts the settings from and to datavault4coalesce's format.

use jiff::civil::DateTime;
use nodetype::options::OptionValue;
use nodetype::{Name, Problem, sql};
use nodetype_base::DateTimeLiteral;
use serde_json::{Map, Value, json};

use super::{Names, Standards};
use crate::hash::{Algorithm, Profile};
use crate::standard_column::StandardColumn;

const ISO_FORMAT: &str = "YYYY-MM-DDTHH24:MI:SS";

/// The package's variable, or in its oldest releases the workspace's parameters.
struct Config<'a> {
    variable: &'a Value,
    parameters: &'a Map<String, Value>,
}

pub(super) fn read(variable: &Value, parameters: &Map<String, Value>) -> Result<Standards, Problem> {
    let (config, default_value) = (Config { variable, parameters }, Standards::default());
    // The package tests this value for truthiness, so the string "FALSE" counts as true.
    let keeps_case = config.get("hash_input_case_sensitive").is_some_and(|value| *value == false || *value == "");
    let name = |key| config.get_text(key).map(Name::exact);
    Ok(Standards {
        hash: config.get_text("hash").map_or(Ok(default_value.hash), Algorithm::from_name)?,
        hash_profile: Profile::Datavault4coalesce,
        binary_hashes: config.get_text("hash_datatype").is_some_and(|name| name.to_uppercase().contains("BINARY")),
        keys_ignore_case: keeps_case.then_some(false),
        hashdiffs_ignore_case: keeps_case.then_some(false),
        hash_fractional_seconds: None,
        quote_record_source: Some(true),
        convert_load_timestamp: None,
        beginning_of_time: config.read_date_time("beginning_of_all_times")?.unwrap_or(default_value.beginning_of_time),
        end_of_time: config.read_date_time("end_of_all_times")?.unwrap_or(default_value.end_of_time),
        system_record_source: config
            .get_text("default_unknown_rsrc")
            .map_or(default_value.system_record_source, str::to_owned),
        codes_before_appearance: config.get("include_business_objects_before_appearance").is_some_and(|value| {
            *value == true || value.as_str().is_some_and(|text| text.eq_ignore_ascii_case("true"))
        }),
        unknown_text: config.read_ghost_texts("unknown", default_value.unknown_text),
        error_text: config.read_ghost_texts("error", default_value.error_text),
        names: Names {
            load_timestamp: name("ldts_alias"),
            record_source: name("rsrc_alias"),
            end_timestamp: name("ledts_alias"),
            is_current: name("is_current_col_alias"),
            snapshot: name("sdts_alias"),
            stage: name("stg_alias"),
            is_active: name("snapshot_trigger_column"),
        },
    })
}

/// Returns the value of `datavault4coalesce.config` for a project that does not set it.
pub(super) fn write(standards: &Standards) -> Value {
    let name = |standard_column: StandardColumn| standard_column.name(standards).to_string();
    let literal = |text: &String| sql!("{text}").to_string();
    let ([unknown, short_unknown], [error, short_error]) = (&standards.unknown_text, &standards.error_text);
    json!({
        "ldts_alias": name(StandardColumn::LoadTimestamp),
        "rsrc_alias": name(StandardColumn::RecordSource),
        "ledts_alias": name(StandardColumn::EndTimestamp),
        "is_current_col_alias": name(StandardColumn::IsCurrent),
        "sdts_alias": name(StandardColumn::Snapshot),
        "stg_alias": name(StandardColumn::Stage),
        "snapshot_trigger_column": name(StandardColumn::IsActive),
        "hash": standards.hash.name(),
        "hash_datatype": if standards.binary_hashes { "BINARY" } else { "STRING" },
        "beginning_of_all_times": standards.beginning_of_time.to_json(),
        "end_of_all_times": standards.end_of_time.to_json(),
        "timestamp_format": ISO_FORMAT,
        "default_unknown_rsrc": standards.system_record_source,
        "unknown_value__STRING": literal(unknown),
        "unknown_value_alt__STRING": literal(short_unknown),
        "error_value__STRING": literal(error),
        "error_value_alt__STRING": literal(short_error),
    })
}

impl Config<'_> {
    fn get(&self, key: &str) -> Option<&Value> {
        self.variable.get(key).or_else(|| self.parameters.get(&format!("datavault4coalesce__{key}")))
    }

    fn get_text(&self, key: &str) -> Option<&str> {
        self.get(key)?.as_str().map(str::trim).filter(|text| !text.is_empty())
    }

    fn read_date_time(&self, key: &str) -> Result<Option<DateTimeLiteral>, Problem> {
        const ELEMENTS: [(&str, &str); 7] =
            [("\"", ""), ("YYYY", "%Y"), ("MM", "%m"), ("DD", "%d"), ("HH24", "%H"), ("MI", "%M"), ("SS", "%S")];
        let Some(text) = self.get_text(key) else { return Ok(None) };
        let format = self.get_text("timestamp_format").unwrap_or(ISO_FORMAT);
        let pattern = ELEMENTS.iter().fold(format.to_uppercase(), |pattern, (from, to)| pattern.replace(from, to));
        let pattern = pattern.split_once(".FF").map_or(pattern.clone(), |(whole, _)| format!("{whole}%.f"));
        DateTime::strptime(pattern, text).map(|read_date_time| Some(DateTimeLiteral::new(read_date_time))).map_err(
            |_| {
                Problem::new(format!("`{key}` is `{text}`, which does not match the `timestamp_format`, `{format}`"))
                    .help(format!("write both in the format {ISO_FORMAT}"))
            },
        )
    }

    /// Reads the long and short texts of `ghost`, which are stored as SQL literals.
    fn read_ghost_texts(&self, ghost: &str, [long, short]: [String; 2]) -> [String; 2] {
        let unquoted = |literal: &str| literal.strip_circumfix('\'', '\'').unwrap_or(literal).replace("''", "'");
        [("value", long), ("value_alt", short)].map(|(key, default_value)| {
            self.get_text(&format!("{ghost}_{key}__STRING")).map_or(default_value, unquoted)
        })
    }
}
