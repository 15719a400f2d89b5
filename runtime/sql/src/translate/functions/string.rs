//! Functions on text.

use super::definition::Param::*;
use super::definition::*;
use crate::Result;
use crate::translate::operator::concatenate;
use crate::translate::predicate::like;
use crate::translate::types::Type;
use crate::translate::value::{Value, build, share};

/// DuckDB maps each letter to one letter, and Unicode maps ß to SS. Plain ASCII skips the search.
const UPPER: &str = "upper(CASE WHEN strlen($1) = length($1) THEN $1 ELSE replace($1, 'ß', 'SS') END)";
/// A letter that follows one of Snowflake's default delimiters begins a word.
const DELIMITERS: &str = "' \t\n\r\u{c}!?@\"^#$&~_,.:;+-*%/|\\[](){}<>'";
const INITCAP: &str = "CASE WHEN $1 IS NOT NULL AND $2 IS NOT NULL THEN array_to_string(list_transform(string_split($1, ''), \
    lambda _c, _i: if(_i = 1 OR contains($2, $1[_i - 1]), upper(_c), lower(_c))), '') END";
const TOKENS: &str = "list_filter(string_split(translate($1, $2, repeat(left($2, 1), length($2))), \
    if($2 = '', chr(0), left($2, 1))), lambda _t: _t <> '')";

#[rustfmt::skip]
pub const FUNCTIONS: &[Function] = &[
    custom("CONCAT", &[Bytes, Bytes], |call| concatenate(call.args)).variadic(),
    custom("CONCAT_WS", &[Text, Text, Text], concat_ws).variadic(),
    custom("COLLATE", &[Text, Text], remove_collation),
    template("UPPER", &[Text], TEXT, UPPER),
    template("LOWER", &[Text], FIRST, "lower($1)"),
    template("INITCAP", &[Text, Text], TEXT, INITCAP).or(&[DELIMITERS]),
    // DuckDB's trim is slow, and by default also removes no-break spaces.
    template("TRIM", &[Text], FIRST, "CASE WHEN prefix($1, ' ') OR suffix($1, ' ') THEN trim($1, ' ') ELSE $1 END"),
    template("TRIM", &[Text, Text], FIRST, "trim($1, $2)"),
    template("LTRIM", &[Text, Text], FIRST, "ltrim($1, $2)").or(&["' '"]),
    template("RTRIM", &[Text, Text], FIRST, "rtrim($1, $2)").or(&["' '"]),
    custom("LENGTH LEN CHAR_LENGTH CHARACTER_LENGTH", &[Bytes], |call| Ok(measure_length(&call, "length($1)"))),
    custom("OCTET_LENGTH", &[Bytes], |call| Ok(measure_length(&call, "strlen($1)"))),
    custom("BIT_LENGTH", &[Bytes], |call| Ok(measure_length(&call, "strlen($1)").apply(Type::BIGINT, "($1 * 8)"))),
    template("RTRIMMED_LENGTH", &[Text], INTEGER, "length(rtrim($1, ' '))"),
    custom("SUBSTR SUBSTRING", &[Bytes, Int, Int], substring).or(&["2147483647"]),
    custom("LEFT", &[Bytes, Int], |mut call| { call.args.insert(1, Value::integer(1)); substring(call) }),
    custom("RIGHT", &[Bytes, Int], |call| fill_substring_template(&call, "right($1, if($2 < 0, 0, $2))")),
    template("INSERT", &[Text, Int, Int, Text], TEXT, "(left($1, $2 - 1) || $4 || substr($1, $2 + $3))"),
    template("LPAD", &[Text, Int, Text], TEXT, "if($3 = '', left($1, $2), lpad($1, CAST($2 AS INTEGER), $3))").or(&["' '"]),
    template("RPAD", &[Text, Int, Text], TEXT, "if($3 = '', left($1, $2), rpad($1, CAST($2 AS INTEGER), $3))").or(&["' '"]),
    template("REPLACE", &[Text, Text, Text], TEXT, "replace($1, $2, $3)").or(&["''"]),
    template("TRANSLATE", &[Text, Text, Text], FIRST, "translate($1, $2, $3)"),
    template("REPEAT", &[Text, Int], TEXT, "repeat($1, $2)"),
    template("SPACE", &[Int], TEXT, "repeat(' ', $1)"),
    custom("REVERSE", &[Bytes], |call| fill_substring_template(&call, "reverse($1)")),
    template("POSITION CHARINDEX", &[Text, Text], INTEGER, "strpos($2, $1)"),
    template("POSITION CHARINDEX", &[Text, Text, Int], INTEGER,
        "CASE strpos(substr($2, if($3 < 1, 1, $3)), $1) WHEN 0 THEN 0 ELSE strpos(substr($2, if($3 < 1, 1, $3)), $1) + greatest($3, 1) - 1 END"),
    template("CONTAINS", &[Text, Text], BOOLEAN, "contains($1, $2)"),
    template("STARTSWITH", &[Text, Text], BOOLEAN, "starts_with($1, $2)"),
    template("ENDSWITH", &[Text, Text], BOOLEAN, "ends_with($1, $2)"),
    custom("LIKE ILIKE", &[Text, Text], |mut call| call.take().and_then(|[text, pattern]| like(call.name, &text, pattern, None))),
    template("SPLIT", &[Text, Text], VARIANT, "to_json(if($2 = '' AND $1 IS NOT NULL, [$1], string_split($1 || left($2, 0), $2)))"),
    custom("SPLIT_PART", &[Text, Text, Int], |call| Ok(split_part(&call))),
    custom("STRTOK", &[Text, Text, Int], |call| Ok(call.fill(Type::TEXT, &format!("{TOKENS}[$3]")))).or(&["' '", "1"]),
    custom("STRTOK_TO_ARRAY", &[Text, Text], |call| Ok(call.fill(Type::Variant, &format!("to_json({TOKENS})")))).or(&["' '"]),
    template("ASCII", &[Text], INTEGER, "ascii($1)"),
    template("UNICODE", &[Text], INTEGER, "if($1 = '', 0, unicode($1))"),
    template("CHR CHAR", &[Int], Some(Type::Text(Some(1))), "chr(CAST($1 AS INTEGER))"),
    custom("EDITDISTANCE", &[Text, Text], |call| Ok(fill_ascii_template(&call, "levenshtein($1, $2)"))),
    custom("EDITDISTANCE", &[Text, Text, Int], |call| Ok(fill_ascii_template(&call, "if(levenshtein($1, $2) <= $3, levenshtein($1, $2), if($3 < 0, 0, $3))"))),
    // The epsilon prevents an integer percentage from being rounded down by floating-point error.
    custom("JAROWINKLER_SIMILARITY", &[Text, Text], |call| Ok(fill_ascii_template(&call, "CAST(floor(jaro_winkler_similarity(lower($1), lower($2)) * 100 + 1e-9) AS BIGINT)"))),
];

/// Fills `template` and rejects non-ASCII arguments, because DuckDB measures string distance in bytes.
fn fill_ascii_template(call: &Call<'_>, template: &str) -> Value {
    let rejection = format!("error('{} of text beyond ASCII is not supported on DuckDB')", call.name);
    call.fill(
        Type::BIGINT,
        &format!(
            "CASE WHEN strlen($1 || $2) > length($1 || $2) THEN {rejection} WHEN $1 || $2 IS NOT NULL THEN {template} END"
        ),
    )
}

/// Only the empty specification, which removes a collation, means the same on both warehouses.
fn remove_collation(mut call: Call<'_>) -> Result<Value> {
    let [text, specification] = call.take()?;
    match specification.as_text() {
        Some("") => Ok(text.apply(text.ty.clone(), "($1 COLLATE '')")),
        _ => Err(call.unsupported("a specification other than ''")),
    }
}

fn concat_ws(mut call: Call<'_>) -> Result<Value> {
    let separator = call.args.remove(0);
    share(&separator, |separator| {
        let parts = call.args.iter().flat_map(|part| [separator.clone(), part.clone()]).skip(1);
        // A NULL separator makes the result NULL even if it is unused.
        let unused = (!separator.is_literal()).then(|| separator.apply(Type::TEXT, "left($1, 0)"));
        concatenate(parts.chain(unused).collect())
    })
}

fn measure_length(call: &Call<'_>, of_text: &str) -> Value {
    let is_binary = call.args.first().is_some_and(|value| value.ty == Type::Binary);
    call.fill(Type::BIGINT, if is_binary { "octet_length($1)" } else { of_text })
}

/// Fills a `template` whose result is no longer than its text argument, and so keeps that argument's type.
fn fill_substring_template(call: &Call<'_>, template: &str) -> Result<Value> {
    match call.args.first().map(|value| &value.ty) {
        Some(text @ Type::Text(_)) => Ok(call.fill(text.clone(), template)),
        _ => Err(call.unsupported("a BINARY value")),
    }
}

/// Translates `SUBSTR`. Position 0 is the first character. A position before the start, or a negative length, returns
/// an empty string.
fn substring(mut call: Call<'_>) -> Result<Value> {
    let [text, start, length] = call.take()?;
    let from = match start.as_integer() {
        Some(1..) => "$2",
        _ => "CASE WHEN $2 = 0 THEN 1 WHEN $2 < -length($1) THEN length($1) + 1 ELSE $2 END",
    };
    let max_length = length.as_integer().and_then(|length| u32::try_from(length).ok());
    let count = if max_length.is_some() { "$3" } else { "if($3 < 0, 0, $3)" };
    let Type::Text(known) = text.ty else { return Err(call.unsupported("a BINARY value")) };
    let ty = Type::Text(known.into_iter().chain(max_length).min());
    Ok(build(ty, &format!("substr($1, {from}, {count})"), &[&text, &start, &length]))
}

fn split_part(call: &Call<'_>) -> Value {
    let is_plain = matches!(call.args.as_slice(), [_, separator, part]
        if separator.as_text().is_some_and(|text| !text.is_empty()) && part.as_integer().is_some_and(|part| part != 0));
    call.fill(
        Type::TEXT,
        match is_plain {
            true => "split_part($1, $2, $3)",
            false => "split_part($1, if($2 = '', chr(0), $2), if($3 = 0, 1, $3))",
        },
    )
}
