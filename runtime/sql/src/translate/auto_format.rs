//! Reads dates and times from text without a format model, in the forms that Snowflake detects.
//!
//! DuckDB's cast is fast, but also accepts `(BC)`, hour 24 and any word as a zone, so it is applied only to text that
//! matches a known pattern. No template has a lambda, which DuckDB rejects in a column default.

use super::convert::OnFailure;
use super::types::Type;
use super::value::{Value, build, list};
use super::zone;

const ISO_DAY: &str = r"[1-9]\d{3}-\d\d-\d\d[ T]";
const ISO_CLOCK: &str = r"([01]\d|2[0-3]):\d\d:\d\d(\.\d+)?(Z|[+-][0-2]\d(:?\d\d)?)?";
/// The end of a time: its last field, the fraction's microseconds, AM or PM, the offset, and a year that comes last.
const ENDING: &str = r"(?i)(:\d\d?)(?:(\.\d{1,6})\d*)?( [AP]M)? *(Z|[+-][0-2]\d(?::?\d\d)?)?( \d{4})?$";

const TIME_FORMATS: &[&str] = &["%H:%M:%S", "%H:%M:%S.%f", "%H:%M", "%I:%M:%S %p", "%I:%M:%S.%f %p", "%I:%M %p"];
/// The date formats that may precede any of `TIME_FORMATS`.
const DATE_PREFIX_FORMATS: &[&str] = &["%Y-%m-%d ", "%Y-%m-%dT", "%a, %d %b %Y "];
const OTHER_FORMATS: &[&str] =
    &["%Y-%m-%d", "%m/%d/%Y", "%d-%b-%Y", "%m/%d/%Y %H:%M:%S", "%Y-%m-%d %H", "%Y-%m-%dT%H", "%a %b %d %H:%M:%S %Y"];

/// Matches a four-digit year in any supported position. DuckDB would also accept two digits.
const FULL_YEAR: &str = r"^ *\d{4}-|/\d{4}|[[:alpha:]]{3}[ -]\d{4}|\d \d{4} *$";

/// Converts an integer as seconds since 1970, or as the smaller unit that keeps it within a thousand years.
const FROM_DIGITS: &str = "make_timestamp(CAST(TRY_CAST($1 AS HUGEINT) * 1000000 // CASE \
    WHEN TRY_CAST($1 AS HUGEINT) < 31536000000 THEN 1 WHEN TRY_CAST($1 AS HUGEINT) < 31536000000000 THEN 1000 \
    WHEN TRY_CAST($1 AS HUGEINT) < 31536000000000000 THEN 1000000 ELSE 1000000000 END AS BIGINT))";

/// Parses `text` as a date or timestamp in local time.
pub fn date_time(text: &Value, to: &Type, failure: OnFailure) -> Value {
    let (cast, duckdb) = (failure.cast(), to.duckdb());
    if text.as_text().is_some_and(is_plain_iso) {
        return text.apply(to.clone(), &format!("{cast}($1 AS {duckdb})"));
    }
    // LIKE finds the two commonest shapes in half the time that a regular expression takes.
    let iso = format!(
        "CASE WHEN ($1 LIKE '____-__-__' OR $1 LIKE '____-__-_____:__:__') AND $1 >= '1' AND NOT suffix($1, '24:00:00') \
         THEN TRY_CAST($1 AS TIMESTAMP) \
         WHEN regexp_full_match($1, '{ISO_DAY}{ISO_CLOCK}') THEN TRY_CAST($1 AS TIMESTAMP) END"
    );
    let date_time_formats = DATE_PREFIX_FORMATS
        .iter()
        .flat_map(|day| TIME_FORMATS.iter().map(move |time_format| format!("{day}{time_format}")));
    let other =
        build_fallback_parser(FULL_YEAR, OTHER_FORMATS.iter().map(ToString::to_string).chain(date_time_formats));
    let fail = failure.unrecognized(if *to == Type::Date { "Date" } else { "Timestamp" });
    text.apply(to.clone(), &format!("CAST(coalesce({iso}, {other}, {fail}) AS {duckdb})"))
}

pub fn time(text: &Value, failure: OnFailure) -> Value {
    let template = format!(
        "coalesce(CASE WHEN regexp_full_match($1, '{ISO_CLOCK}') THEN TRY_CAST($1 AS TIME) END, CAST({} AS TIME), {})",
        build_fallback_parser(":", TIME_FORMATS.iter().map(ToString::to_string)),
        failure.unrecognized("Time")
    );
    text.apply(Type::Time, &template)
}

/// Parses `text` as a timestamp with its offset.
pub fn timestamp(text: &Value, failure: OnFailure) -> Value {
    let local = date_time(text, &Type::Timestamp, failure);
    if text.as_text().is_some_and(is_plain_iso) {
        return local.apply(Type::UTC, "CAST($1 AS TIMESTAMPTZ)");
    }
    let template = format!(
        "CASE WHEN NOT regexp_matches($1, ':.*[+-]') THEN CAST($2 AS TIMESTAMPTZ) \
         WHEN regexp_full_match($1, '{ISO_DAY}{ISO_CLOCK}') THEN {cast}($1 AS TIMESTAMPTZ) \
         ELSE {cast}(CAST($2 AS VARCHAR) || regexp_extract(trim($1), '{ENDING}', 4) AS TIMESTAMPTZ) END",
        cast = failure.cast()
    );
    zone::with_local_time(build(Type::UTC, &template, &[text, &local]), &local, text.is_literal())
}

/// Builds the SQL that parses `$1` without its offset: as an integer, or with `formats` if it matches `required`.
fn build_fallback_parser(required: &str, formats: impl Iterator<Item = String>) -> String {
    format!(
        "CASE WHEN regexp_full_match($1, ' *(-\\d{{1,11}}|\\d{{1,21}}) *') THEN {FROM_DIGITS} \
         WHEN regexp_matches($1, '{required}') \
         THEN try_strptime(regexp_replace(trim($1), '{ENDING}', '\\1\\2\\3\\5'), [{}]) END",
        list(formats.map(|format| Value::text(&format)))
    )
}

/// Returns whether `text` is an ISO 8601 date or date-time without an offset.
fn is_plain_iso(text: &str) -> bool {
    let fits = |(byte, shape): (u8, u8)| match shape {
        b'0' => byte.is_ascii_digit(),
        b' ' => matches!(byte, b' ' | b'T'),
        _ => byte == shape,
    };
    matches!(text.len(), 10 | 19 | 21..=29) && text.bytes().zip(*b"0000-00-00 00:00:00.000000000").all(fits)
}
