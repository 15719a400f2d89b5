//! Normal forms of JSON text.
//!
//! DuckDB stores a variant as text and compares that text. Another client may have written its keys in any order, and
//! one number has several spellings, so every comparison of variants uses the [canonical form](to_canonical).

use super::types::Type;
use super::value::Value;

/// Captures a string. As the first alternative of a pattern, it keeps the others from matching inside strings.
const STRING: &str = r#"("(?:[^"\\]|\\.)*")"#;
/// Matches the delimiter after a number.
const DELIMITER: &str = r"([,\]}\s]|$)";
/// Matches a number that may lose digits in a conversion to a double.
const LONG_NUMBER: &str = r"[\d.]{16}";
/// Starts every canonical expression, which is therefore not converted twice.
const CANONICAL_PREFIX: &str = "CAST(/* canonical */ ";

/// Builds a template that sorts the keys and removes the whitespace of the JSON `$1`. Long numbers keep their digits.
pub fn build_normalize_template() -> String {
    let exact = normalize_exactly("$1");
    format!("CASE WHEN regexp_matches($1, '{LONG_NUMBER}') THEN {exact} ELSE json_normalize($1) END")
}

/// Converts a variant to a form in which equal values have equal text. Returns any other `value` unchanged.
pub fn to_canonical(value: Value) -> Value {
    if value.ty != Type::Variant || value.sql.starts_with(CANONICAL_PREFIX) {
        return value;
    }
    let trimmed = format!(r"regexp_replace($1, '{STRING}|(\.\d*[1-9])0+\b|\.0+\b', '\1\2', 'g')");
    // `json_normalize` writes a number with an exponent as a double, such as `100.0` or `-0.0`.
    let normalized = normalize_exactly(&trimmed);
    let respelled = format!(r"regexp_replace({normalized}, '{STRING}|-(0)\.0\b|(\d)\.0\b', '\1\2\3', 'g')");
    let needs_respelling = format!(r"regexp_matches($1, '(\.0+|\d[eE][-+]?\d+|{LONG_NUMBER}){DELIMITER}')");
    let template =
        format!("{CANONICAL_PREFIX}CASE WHEN {needs_respelling} THEN {respelled} ELSE json_normalize($1) END AS JSON)");
    value.apply(Type::Variant, &template)
}

/// `json_normalize` rounds a fraction to a double, so each long number passes through it as a string that starts with
/// the noncharacter U+FDD0.
fn normalize_exactly(json: &str) -> String {
    let number = r"(-?(?:0\.0*)?[1-9][\d.]{15,})";
    // A replacement cannot be conditional. So every match gets two markers, and the empty pairs are removed.
    let marked = format!(
        r"regexp_replace({json}, '{STRING}|{number}{DELIMITER}', '\1' || chr(1) || '\2' || chr(2) || '\3', 'g')"
    );
    let quoted =
        format!(r#"replace(replace(replace({marked}, chr(1) || chr(2), ''), chr(1), '"' || chr(64976)), chr(2), '"')"#);
    format!(r#"regexp_replace(json_normalize({quoted}), '"\x{{FDD0}}([-\d.]+)"', '\1', 'g')"#)
}
