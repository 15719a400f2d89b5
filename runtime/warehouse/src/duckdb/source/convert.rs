//! Converts a file's values to their declared types. DuckDB's own casts would round, truncate and infer formats.

use nodetype::{DataType, Zone, format_list};

use super::Field;
use crate::Result;
use crate::duckdb::types::snowflake_type;

/// DuckDB keeps microseconds.
const MAX_FRACTION_DIGITS: u8 = 6;
const DAY: &str = r"\d{4}(-\d\d?-|/\d\d?/)\d\d?";
const DAY_WITH_MONTH_NAME: &str = r"\d\d?[ -][A-Za-z]+[ -]\d{4}|[A-Za-z]+ \d\d?, \d{4}";
const MONTH_NAME_FORMATS: [&str; 5] = ["%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y"];
/// Matches every number that a double may not represent exactly.
const LONG_NUMBER: &str = r"[\d.]{16}|\d[eE][+-]?\d{3}";
const UTC: &str = "( ?(Z|UTC|[+-]00(:?00)?))?";
const ANY_OFFSET: &str = r"( ?(Z|UTC|[+-]\d\d(:?\d\d)?))?";

/// Returns the SQL for the value of `field` as type `to`. The SQL is NULL if the conversion is not exact.
pub fn convert(field: &Field, to: &DataType) -> Result<String> {
    let Field { value, duckdb_type: from, .. } = field;
    let stored = nodetype_sql::to_duckdb_type(to)?;
    let is_nested = from.ends_with(']') || from.starts_with("STRUCT(") || from.starts_with("MAP(");
    let text = match from.as_str() {
        "VARCHAR" => value.clone(),
        "BLOB" => format!("try(decode({value}))"),
        _ if is_nested || to.is_semi_structured() => format!("CAST(CAST({value} AS JSON) AS VARCHAR)"),
        _ => format!("CAST({value} AS VARCHAR)"),
    };
    Ok(match (snowflake_type(from), to) {
        (_, DataType::Text { .. }) => text,
        (DataType::Number { scale: own, .. }, DataType::Number { scale, .. }) if own <= *scale => {
            format!("TRY_CAST({value} AS {stored})")
        }
        (DataType::Binary { .. }, DataType::Binary { .. }) => value.clone(),
        (own, _) if own == *to && matches!(from.as_str(), "DOUBLE" | "BOOLEAN" | "DATE" | "TIME" | "TIMESTAMP") => {
            value.clone()
        }
        _ if *from == stored && to.is_spatial() => value.clone(),
        _ => from_text(&format!("trim({text})"), to, &stored),
    })
}

/// Returns the SQL for whether `field` has a value. Unless `to` is text, blank text counts as missing.
pub fn is_present(field: &Field, to: &DataType) -> String {
    match to {
        DataType::Text { .. } => format!("{} IS NOT NULL", field.value),
        _ if field.duckdb_type == "VARCHAR" => format!("trim({}) <> ''", field.value),
        _ => format!("{} IS NOT NULL", field.value),
    }
}

fn from_text(text: &str, to: &DataType, stored: &str) -> String {
    let cast = format!("TRY_CAST({text} AS {stored})");
    let when = |pattern: &str, value: &str| format!("WHEN regexp_full_match({text}, '{pattern}') THEN {value}");
    let named_month = |time: &str, time_format: &str| {
        let formats = format_list(MONTH_NAME_FORMATS.map(|day| format!("'{day}{time_format}'")));
        when(&format!("({DAY_WITH_MONTH_NAME}){time}"), &format!("CAST(try_strptime({text}, [{formats}]) AS {stored})"))
    };
    let json = normalize_json(text);
    let cases = match to {
        DataType::Number { scale, .. } => {
            let is_exact = is_same_number(text, &format!("CAST({cast} AS VARCHAR)"));
            let plain = when(&format!(r"[+-]?\d*(\.\d{{0,{scale}}}0*)?"), &cast);
            format!("{plain} {}", when(r"[+-]?[\d.]+[eE][+-]?\d+", &format!("CASE WHEN {is_exact} THEN {cast} END")))
        }
        DataType::Float => {
            // The cast turns a number beyond the type's range into infinity or zero.
            let is_out_of_range = format!(
                "CASE WHEN isinf({cast}) OR {cast} = 0 THEN regexp_matches({text}, '^[^eE]*[1-9]') ELSE false END"
            );
            format!("WHEN NOT contains({text}, '_') AND NOT {is_out_of_range} THEN {cast}")
        }
        DataType::Boolean => format!(
            "WHEN lower({text}) IN ('true', 't', 'yes', 'y', 'on', '1') THEN true \
             WHEN lower({text}) IN ('false', 'f', 'no', 'n', 'off', '0') THEN false"
        ),
        DataType::Date => {
            [when(&format!(r"{DAY}([T ]0?0:00(:00(\.0+)?)?{UTC})?"), &cast), named_month("", "")].join(" ")
        }
        DataType::Time { precision } => when(&build_time_pattern(*precision), &cast),
        DataType::Timestamp { zone, precision } => {
            let offset = if *zone == Zone::None { UTC } else { ANY_OFFSET };
            // DuckDB requires seconds before an offset, and no space.
            let normalized = format!(r"regexp_replace({text}, '([T ]\d+:\d\d) ?([Z+-])', '\1:00\2')");
            let normalized = format!("replace(replace({normalized}, ' +', '+'), ' -', '-')");
            let usual = format!(r"{DAY}([T ]\d\d:\d\d:\d\d)?");
            let any = format!("{DAY}([T ]{}{offset})?", build_time_pattern(*precision));
            let named = [named_month("", ""), named_month(r" \d\d?:\d\d:\d\d", " %H:%M:%S")].join(" ");
            [when(&usual, &cast), when(&any, &format!("TRY_CAST({normalized} AS {stored})")), named].join(" ")
        }
        DataType::Binary { .. } => when("([0-9a-fA-F]{2})+", &format!("unhex({text})")),
        DataType::Variant => return json,
        DataType::Object => format!("WHEN starts_with({text}, '{{') THEN {json}"),
        DataType::Array => format!("WHEN starts_with({text}, '[') THEN {json}"),
        _ => return cast,
    };
    format!("CASE {cases} END")
}

/// Returns the SQL for whether two numbers in text have the same significant digits and the same magnitude.
fn is_same_number(left: &str, right: &str) -> String {
    let (left_digits, right_digits) = (extract_significant_digits(left), extract_significant_digits(right));
    format!("{left_digits} = {right_digits} AND TRY_CAST({left} AS DOUBLE) = TRY_CAST({right} AS DOUBLE)")
}

fn extract_significant_digits(number: &str) -> String {
    format!(r"trim(regexp_replace({number}, '[eE].*|[^\d]', '', 'g'), '0')")
}

/// Returns the SQL for `text` as normalized JSON. It is NULL if normalizing, which uses doubles, would round a number.
fn normalize_json(text: &str) -> String {
    let normalized = format!("try(json(json_normalize({text})))");
    let list_numbers = |json: &str| {
        let numbers = format!(r#"regexp_extract_all({json}, '"(?:\\.|[^"\\])*"|(\d[\d.eE+-]*)', 1)"#);
        format!("list_sort(list_transform({numbers}, lambda number: {}))", extract_significant_digits("number"))
    };
    let is_exact = format!("{} = {}", list_numbers(text), list_numbers(&format!("CAST({normalized} AS VARCHAR)")));
    format!(
        "CASE WHEN NOT regexp_matches({text}, '{LONG_NUMBER}') THEN {normalized} WHEN {is_exact} THEN {normalized} END"
    )
}

fn build_time_pattern(precision: u8) -> String {
    format!(r"([01]?\d|2[0-3]):\d\d(:\d\d(\.\d{{0,{}}}0*)?)?", precision.min(MAX_FRACTION_DIGITS))
}

/// Returns a help text that describes the valid values of `data_type`.
pub fn describe_expected_value(data_type: &DataType) -> String {
    let time = |precision: &u8| format!("HH:MM:SS with at most {} decimals", precision.min(&MAX_FRACTION_DIGITS));
    match data_type {
        DataType::Text { length } => format!("shorten it to {length} characters"),
        DataType::Number { precision, scale } => format!(
            "write at most {} digits before the decimal point and {scale} after it, with no other separator",
            precision.saturating_sub(*scale)
        ),
        DataType::Float => {
            "write a number within the range of a double, with a decimal point and no other separator".to_owned()
        }
        DataType::Boolean => "write true or false".to_owned(),
        DataType::Date => "write a real date as YYYY-MM-DD, as other orders are ambiguous".to_owned(),
        DataType::Time { precision } => format!("write {}", time(precision)),
        DataType::Timestamp { zone, precision } => {
            let offset = if *zone == Zone::None { " and no offset from UTC" } else { "" };
            format!("write YYYY-MM-DD {}{offset}, as other orders are ambiguous", time(precision))
        }
        DataType::Binary { .. } => "write hexadecimal digits".to_owned(),
        semi_structured if semi_structured.is_semi_structured() => {
            "write JSON of that kind, and quote any number that a double or a 64-bit integer would round".to_owned()
        }
        _ => "correct it".to_owned(),
    }
}
