//! Regular expressions. DuckDB's syntax, RE2, includes Snowflake's POSIX syntax with its Perl escapes.

use super::definition::Param::*;
use super::definition::*;
use crate::translate::types::Type;
use crate::translate::value::{Value, build};
use crate::{Error, Result};

/// The default of the group argument.
const NO_GROUP: &str = "-1";

#[rustfmt::skip]
pub const FUNCTIONS: &[Function] = &[
    custom("REGEXP_LIKE RLIKE", &[Text, Text, Text], is_like).or(&["'c'"]),
    custom("REGEXP_COUNT", &[Text, Text, Int, Text], count).or(&["1", "'c'"]),
    custom("REGEXP_REPLACE", &[Text, Text, Text, Int, Int, Text], replace).or(&["''", "1", "0", "'c'"]),
    custom("REGEXP_SUBSTR", &[Text, Text, Int, Int, Text, Int], |call| extract(call, Type::TEXT, "@[$4]")).or(&["1", "1", "'c'", NO_GROUP]),
    custom("REGEXP_SUBSTR_ALL REGEXP_EXTRACT_ALL", &[Text, Text, Int, Int, Text, Int], |call| extract(call, Type::Variant, "to_json(@[$4:])"))
        .or(&["1", "1", "'c'", NO_GROUP]),
    custom("REGEXP_INSTR", &[Text, Text, Int, Int, Int, Text], position).or(&["1", "1", "0", "'c'"]),
];

/// Returns `pattern` with `parameters` as inline flags.
fn add_inline_flags(call: &Call<'_>, pattern: Value, parameters: &Value) -> Result<Value> {
    let parameters = call.constant(parameters, "a parameter list")?;
    if let Some(unknown) = parameters.chars().find(|letter| !"cimes".contains(*letter)) {
        return Err(Error::invalid(format!("'{unknown}' is not a parameter of a regular expression")));
    }
    let ignores_case = parameters.rfind('i') > parameters.rfind('c');
    let flags: String =
        parameters.chars().filter(|flag| "ms".contains(*flag) || *flag == 'i' && ignores_case).collect();
    Ok(if flags.is_empty() { pattern } else { pattern.apply(Type::TEXT, &format!("('(?{flags})' || $1)")) })
}

fn build_suffix(text: &Value, start: &Value) -> Value {
    if start.as_integer() == Some(1) { text.clone() } else { build(Type::TEXT, "substr($1, $2)", &[text, start]) }
}

fn is_like(mut call: Call<'_>) -> Result<Value> {
    let [text, pattern, parameters] = call.take()?;
    Ok(build(Type::Boolean, "regexp_full_match($1, $2)", &[&text, &add_inline_flags(&call, pattern, &parameters)?]))
}

fn count(mut call: Call<'_>) -> Result<Value> {
    let [text, pattern, start, parameters] = call.take()?;
    let args = [&build_suffix(&text, &start), &add_inline_flags(&call, pattern, &parameters)?];
    Ok(build(Type::BIGINT, "len(regexp_extract_all($1, $2))", &args))
}

fn replace(mut call: Call<'_>) -> Result<Value> {
    let [text, pattern, replacement, start, occurrence, parameters] = call.take()?;
    let pattern = add_inline_flags(&call, pattern, &parameters)?;
    let replacement = match replacement.as_text() {
        Some(plain) if !plain.contains('\\') => replacement,
        // DuckDB allows a backslash only before a digit or another backslash.
        _ => replacement.apply(Type::TEXT, r"regexp_replace($1, '(?s)(\\[0-9\\])|\\(.)', '\1\2', 'g')"),
    };
    let rest = if start.as_integer() == Some(1) { "$1" } else { "substr($1, $4)" };
    let replaced = match call.constant_integer(&occurrence, "an occurrence")? {
        0 => format!("regexp_replace({rest}, $2, $3, 'g')"),
        1 => format!("regexp_replace({rest}, $2, $3)"),
        nth => {
            let before = format!("coalesce({}, length({rest}))", build_match_offset(rest, &nth.to_string(), "0"));
            format!("(left({rest}, {before}) || regexp_replace(substr({rest}, {before} + 1), $2, $3))")
        }
    };
    let template = if rest == "$1" { replaced } else { format!("(left($1, $4 - 1) || {replaced})") };
    Ok(build(Type::TEXT, &template, &[&text, &pattern, &replacement, &start]))
}

/// Fills `template`, in which `@` is the list of all matches.
fn extract(mut call: Call<'_>, ty: Type, template: &str) -> Result<Value> {
    let [text, pattern, start, occurrence, parameters, group] = call.take()?;
    let group = match call.constant_integer(&group, "a group")? {
        ..0 if call.constant(&parameters, "a parameter list")?.contains('e') => {
            i64::from(has_group(call.constant(&pattern, "'e' and a pattern")?))
        }
        group => group.max(0),
    };
    let args = [
        &build_suffix(&text, &start),
        &add_inline_flags(&call, pattern, &parameters)?,
        &Value::integer(group),
        &occurrence,
    ];
    Ok(build(ty, &template.replace('@', "regexp_extract_all($1, $2, $3)"), &args))
}

/// Returns whether the pattern has a capture group: a parenthesis that is neither escaped nor in a character class.
fn has_group(mut rest: &str) -> bool {
    let mut in_character_class = false;
    loop {
        let mut chars = rest.chars();
        let Some(next) = chars.next() else { return false };
        rest = chars.as_str();
        match (next, in_character_class) {
            ('\\', _) => rest = chars.next().map_or("", |_| chars.as_str()),
            ('(', false) if !rest.starts_with('?') => return true,
            ('[', false) => {
                in_character_class = true;
                rest = rest.strip_prefix("^]").or_else(|| rest.strip_prefix(']')).unwrap_or(rest);
            }
            ('[', true) if rest.starts_with(':') => rest = rest.split_once(":]").map_or(rest, |(_, after)| after),
            (']', true) => in_character_class = false,
            _ => {}
        }
    }
}

/// Builds the SQL for the offset in `text` of the start of the `nth` match of `$2`, or of its end if `after` is 1.
fn build_match_offset(text: &str, nth: &str, after: &str) -> String {
    let (between, matches) = (format!("string_split_regex({text}, $2)"), format!("regexp_extract_all({text}, $2)"));
    format!(
        "CASE WHEN len({matches}) >= {nth} \
         THEN length(list_aggregate({between}[1:{nth}] || {matches}[1:{nth} - 1 + {after}], 'string_agg', '')) END"
    )
}

fn position(mut call: Call<'_>) -> Result<Value> {
    let [text, pattern, start, occurrence, after, parameters] = call.take()?;
    if call.constant(&parameters, "a parameter list")?.contains('e') {
        return Err(call.unsupported("the parameter 'e'"));
    }
    let template =
        format!("CASE WHEN $1 || $2 IS NOT NULL THEN coalesce($3 + {}, 0) END", build_match_offset("$1", "$4", "$5"));
    let args =
        [&build_suffix(&text, &start), &add_inline_flags(&call, pattern, &parameters)?, &start, &occurrence, &after];
    Ok(build(Type::BIGINT, &template, &args))
}
