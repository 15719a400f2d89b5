//! Variants, objects and arrays.

use super::conversion::failure;
use super::definition::Param::*;
use super::definition::*;
use crate::translate::convert::{self, OnFailure, convert};
use crate::translate::json;
use crate::translate::types::Type;
use crate::translate::value::{Value, build, list};
use crate::{Error, Result};

const TYPEOF: &str = "CASE json_type($1) WHEN 'NULL' THEN 'NULL_VALUE' WHEN 'BIGINT' THEN 'INTEGER' \
    WHEN 'UBIGINT' THEN 'INTEGER' WHEN 'DOUBLE' THEN 'DECIMAL' ELSE json_type($1) END";

/// How often the element `_e` occurs up to its position `_i`, and how often in the second array.
const REPEATS: &str = "len(list_filter(@1[:_i], lambda _x: _x = _e))";
const IN_SECOND: &str = "len(list_filter(@2, lambda _x: _x = _e))";

#[rustfmt::skip]
pub const FUNCTIONS: &[Function] = &[
    custom("PARSE_JSON TRY_PARSE_JSON", &[Text], parse_json),
    template("TO_JSON", &[Variant], TEXT, "CAST($1 AS VARCHAR)"),
    custom("GET", &[Any, Any], |mut call| call.take().and_then(|[value, key]| get(value, key))),
    custom("GET_IGNORE_CASE", &[Variant, Text], get_ignoring_case),
    custom("GET_PATH", &[Variant, Text], |mut call| call.take().and_then(|[value, path]| get_path(value, call.constant(&path, "a path")?))),
    custom("JSON_EXTRACT_PATH_TEXT", &[Text, Text], extract_path_text),
    template("TYPEOF", &[Variant], TEXT, TYPEOF),
    template("STRIP_NULL_VALUE", &[Variant], VARIANT, convert::WITHOUT_JSON_NULL),
    template("IS_NULL_VALUE", &[Variant], BOOLEAN, "(json_type($1) = 'NULL')"),
    template("IS_ARRAY", &[Variant], BOOLEAN, "(json_type($1) = 'ARRAY')"),
    template("IS_OBJECT", &[Variant], BOOLEAN, "(json_type($1) = 'OBJECT')"),
    template("IS_BOOLEAN", &[Variant], BOOLEAN, "(json_type($1) = 'BOOLEAN')"),
    template("IS_VARCHAR IS_CHAR", &[Variant], BOOLEAN, "(json_type($1) = 'VARCHAR')"),
    template("IS_INTEGER", &[Variant], BOOLEAN, "(json_type($1) IN ('BIGINT', 'UBIGINT'))"),
    template("IS_DECIMAL IS_DOUBLE IS_REAL", &[Variant], BOOLEAN, "(json_type($1) IN ('BIGINT', 'UBIGINT', 'DOUBLE'))"),
    template("AS_ARRAY", &[Variant], VARIANT, "CASE WHEN json_type($1) = 'ARRAY' THEN $1 END"),
    template("AS_OBJECT", &[Variant], VARIANT, "CASE WHEN json_type($1) = 'OBJECT' THEN $1 END"),
    template("AS_BOOLEAN", &[Variant], BOOLEAN, "CASE WHEN json_type($1) = 'BOOLEAN' THEN CAST($1 AS BOOLEAN) END"),
    template("AS_VARCHAR AS_CHAR", &[Variant], TEXT, "CASE WHEN json_type($1) = 'VARCHAR' THEN $1 ->> '$' END"),
    template("AS_INTEGER", &[Variant], Some(Type::integer(38)), "CASE WHEN json_type($1) IN ('BIGINT', 'UBIGINT') THEN CAST($1 AS HUGEINT) END"),
    custom("AS_NUMBER AS_DECIMAL", &[Variant, Int, Int], as_number).or(&["38", "0"]),
    template("AS_DOUBLE AS_REAL", &[Variant], FLOAT, "CASE WHEN json_type($1) IN ('BIGINT', 'UBIGINT', 'DOUBLE') THEN CAST($1 AS DOUBLE) END"),
    template("TO_ARRAY", &[Variant], VARIANT, "CASE WHEN json_type($1) = 'ARRAY' THEN $1 WHEN json_type($1) <> 'NULL' THEN CAST('[' || $1 || ']' AS JSON) END"),
    template("TO_OBJECT", &[Variant], VARIANT,
        "CASE WHEN json_type($1) = 'OBJECT' THEN $1 WHEN json_type($1) <> 'NULL' THEN error('Value ' || $1 || ' is not an object') END"),
    custom("OBJECT_CONSTRUCT", &[Any], |call| object(&call, "_p.k IS NOT NULL AND _p.v IS NOT NULL")).variadic(),
    custom("OBJECT_CONSTRUCT_KEEP_NULL", &[Any], |call| object(&call, "_p.k IS NOT NULL")).variadic(),
    template("OBJECT_KEYS", &[Variant], VARIANT, "to_json(json_keys($1))"),
    custom("OBJECT_INSERT", &[Variant, Text, Variant, Bool], |call| Ok(object_insert(&call))).or(&["0"]),
    custom("OBJECT_DELETE", &[Variant, Text, Text], |call| Ok(keep_keys(call, "NOT "))).variadic(),
    custom("OBJECT_PICK", &[Variant, Text, Text], |call| Ok(keep_keys(call, ""))).variadic(),
    custom("ARRAY_CONSTRUCT", &[Variant], |call| Ok(Value::new(Type::Variant, format!("json_array({})", list(&call.args))))).variadic(),
    custom("ARRAY_CONSTRUCT_COMPACT", &[Variant], |call| super::call("ARRAY_COMPACT", vec![super::call("ARRAY_CONSTRUCT", call.args)?])).variadic(),
    template("ARRAY_SIZE", &[Variant], INTEGER, "CASE WHEN json_type($1) = 'ARRAY' THEN CAST(json_array_length($1) AS BIGINT) END"),
    custom("ARRAY_CONTAINS", &[Variant, Variant], |call| Ok(fill_list_template(&call, Type::Boolean, "list_contains(@2, $1)"))),
    custom("ARRAY_POSITION", &[Variant, Variant], |call| Ok(fill_list_template(&call, Type::BIGINT, "(list_position(@2, $1) - 1)"))),
    custom("ARRAYS_OVERLAP", &[Variant, Variant], |call| Ok(fill_list_template(&call, Type::Boolean, "list_has_any(@1, @2)"))),
    custom("ARRAY_TO_STRING", &[Variant, Text], |call| Ok(fill_list_template(&call, Type::TEXT,
        "CASE WHEN $1 IS NOT NULL THEN substr(list_reduce(list_transform(@1, lambda _e: $2 || coalesce(_e ->> '$', '')), lambda _a, _b: _a || _b, ''), length($2) + 1) END"))),
    custom("ARRAY_APPEND", &[Variant, Variant], |call| Ok(array(&call, "CASE WHEN $1 IS NOT NULL THEN list_append(@1, $2) END"))),
    custom("ARRAY_PREPEND", &[Variant, Variant], |call| Ok(array(&call, "CASE WHEN $1 IS NOT NULL THEN list_prepend($2, @1) END"))),
    custom("ARRAY_CAT", &[Variant, Variant], |call| Ok(array(&call, "@1 || @2"))),
    custom("ARRAY_COMPACT", &[Variant], |call| Ok(array(&call, "list_filter(@1, lambda _e: json_type(_e) <> 'NULL')"))),
    custom("ARRAY_DISTINCT", &[Variant], |call| Ok(array(&call, "list_filter(@1, lambda _e, _i: list_position(@1, _e) = _i)"))),
    custom("ARRAY_REMOVE", &[Variant, Variant], |call| Ok(array(&call, "CASE WHEN $2 IS NOT NULL THEN list_filter(@1, lambda _e: _e <> $2) END"))),
    custom("ARRAY_REMOVE_AT", &[Variant, Int], |call| Ok(array(&call, "list_filter(@1, lambda _e, _i: _i - 1 <> if($2 < 0, $2 + len(@1), $2))"))),
    custom("ARRAY_FLATTEN", &[Variant], |call| Ok(array(&call, "flatten(CAST($1 AS JSON[][]))"))),
    custom("ARRAY_INTERSECTION", &[Variant, Variant], |call| Ok(array(&call, &format!("list_filter(@1, lambda _e, _i: {REPEATS} <= {IN_SECOND})")))),
    custom("ARRAY_EXCEPT", &[Variant, Variant], |call| Ok(array(&call, &format!("list_filter(@1, lambda _e, _i: {REPEATS} > {IN_SECOND})")))),
    custom("ARRAY_SORT", &[Variant, Bool], |mut call| { call.args.push(call.fill(Type::Boolean, "(NOT $2)")); Ok(sort(&call)) }).or(&["1"]),
    custom("ARRAY_SORT", &[Variant, Bool, Bool], |call| Ok(sort(&call))),
    custom("ARRAY_MIN", &[Variant], |call| Ok(fill_list_template(&call, Type::Variant, &format!("list_filter({}, lambda _e: _e <> 'null')[1]", build_sorted_elements())))),
    custom("ARRAY_MAX", &[Variant], |call| Ok(fill_list_template(&call, Type::Variant, &format!("list_filter({}, lambda _e: _e <> 'null')[-1]", build_sorted_elements())))),
    custom("ARRAY_REVERSE", &[Variant], |call| Ok(array(&call, "list_reverse(@1)"))),
    custom("ARRAY_SLICE", &[Variant, Int, Int], |call| Ok(array(&call, "@1[if($2 < 0, $2, $2 + 1):if($3 < 0, $3 - 1, $3)]"))),
    template("ARRAY_GENERATE_RANGE", &[Int, Int, Int], VARIANT, "to_json(range($1, $2, $3))").or(&["1"]),
];

/// Fills a template in which `@1` and `@2` are the elements of the arrays `$1` and `$2`, as DuckDB lists.
fn fill_list_template(call: &Call<'_>, ty: Type, template: &str) -> Value {
    call.fill(ty, &template.replace("@1", ELEMENTS).replace("@2", &ELEMENTS.replace("$1", "$2")))
}

/// The elements of the array `$1`, as a DuckDB list.
pub const ELEMENTS: &str = "CAST(json_extract($1, '$[*]') AS JSON[])";

fn array(call: &Call<'_>, elements: &str) -> Value {
    fill_list_template(call, Type::Variant, &format!("to_json({elements})"))
}

fn build_sorted_elements() -> String {
    let key = convert::sort_key(Value::new(Type::Variant, "_e"));
    format!("list_select(@1, list_grade_up(list_transform(@1, lambda _e: {key})))")
}

/// Sorts in ascending order if `$2`, with nulls first if `$3`.
fn sort(call: &Call<'_>) -> Value {
    let (values, nulls) = ("list_filter(_s, lambda _e: _e <> 'null')", "list_filter(_s, lambda _e: _e = 'null')");
    let ordered = format!("CASE $3 WHEN true THEN {nulls} || {values} WHEN false THEN {values} || {nulls} END");
    let sorted = build_sorted_elements();
    array(
        call,
        &format!(
            "invoke(lambda _s: {ordered}, CASE $2 WHEN true THEN {sorted} WHEN false THEN list_reverse({sorted}) END)"
        ),
    )
}

fn as_number(mut call: Call<'_>) -> Result<Value> {
    let [value, precision, scale] = call.take()?;
    let number = value.apply(Type::Variant, "CASE WHEN json_type($1) IN ('BIGINT', 'UBIGINT', 'DOUBLE') THEN $1 END");
    super::call("TO_NUMBER", vec![number, precision, scale])
}

/// Converts unquoted keys and single-quoted strings, which Snowflake also accepts, to double-quoted strings.
const REQUOTED: &str = concat!(
    r#"array_to_string(list_transform(regexp_extract_all($1, '(?s)"(?:\\.|[^"\\])*"|''(?:\\.|[^''\\])*''|\w+\s*:|.'), "#,
    r#"lambda _t: CASE WHEN _t LIKE '''%''' "#,
    r#"THEN '"' || replace(regexp_replace(_t[2:-2], '\\([''"])|(\\.)', '\1\2', 'g'), '"', '\"') || '"' "#,
    r#"ELSE regexp_replace(_t, '^([A-Za-z_]\w*)\s*:', '"\1":') END), '')"#,
);

fn parse_json(mut call: Call<'_>) -> Result<Value> {
    let [text] = call.take()?;
    let normalize = json::build_normalize_template();
    let read = |failure: OnFailure, sql| failure.guard(&Value::new(Type::TEXT, sql), Type::TEXT, &normalize);
    let json = match text.as_text() {
        // Without a lambda, the expression is valid as a column default.
        Some(literal) if is_double_quoted(literal) => read(failure(&call), "$1").sql,
        _ => format!("coalesce({}, {})", read(OnFailure::Null, "$1"), read(failure(&call), REQUOTED)),
    };
    Ok(text.apply(Type::Variant, &format!("CASE WHEN trim($1) <> '' THEN CAST({json} AS JSON) END")))
}

/// Returns whether all keys and strings in `json` are double-quoted.
fn is_double_quoted(json: &str) -> bool {
    let unescaped = json.replace("\\\\", "").replace("\\\"", "");
    let mut between_strings = unescaped.split('"').step_by(2);
    between_strings.all(|part| !part.trim_start().trim_start_matches(':').contains(['\'', ':']))
}

/// Returns the object field or array element `key` of `value`, or NULL for any other `value`.
pub fn get(value: Value, key: Value) -> Result<Value> {
    let value = convert(value, &Type::Variant)?;
    let path = match (key.as_text(), &key.ty) {
        // In a JSON path even a quoted `*` is a wildcard, so this key needs a JSON pointer.
        (Some("*"), _) => Value::text("/*"),
        (Some(field), _) => Value::text(&format!("$.\"{}\"", field.replace('\\', "\\\\").replace('"', "\\\""))),
        _ if key.as_integer().is_some_and(|index| index >= 0) => Value::text(&format!("$[{key}]")),
        (_, Type::Text(_) | Type::Variant) => convert::text(key)?.apply(Type::TEXT, FIELD_PATH),
        _ => convert::integer(key)?
            .apply(Type::TEXT, "('$[' || if($1 < 0, error('Invalid array index ' || $1), $1) || ']')"),
    };
    Ok(build(Type::Variant, "json_extract($1, $2)", &[&value, &path]))
}

/// Translates `GET_IGNORE_CASE`. An exact match takes precedence.
fn get_ignoring_case(mut call: Call<'_>) -> Result<Value> {
    let [value, key] = call.take()?;
    let exact = get(value.slot(1), key.slot(2))?;
    let template = format!("coalesce({exact}, list_filter({PAIRS}, lambda _p: lower(_p.k) = lower($2))[1].v)");
    Ok(build(Type::Variant, &template, &[&value, &key]))
}

const FIELD_PATH: &str = r#"('$."' || replace(replace($1, '\', '\\'), '"', '\"') || '"')"#;

/// Follows a path such as `a.b[0]."c d"`.
fn get_path(mut value: Value, path: &str) -> Result<Value> {
    let invalid = || Error::invalid(format!("'{path}' is not a path"));
    let mut rest = path;
    while !rest.is_empty() {
        let (key, after) = if let Some(open) = rest.strip_prefix('[') {
            let (inside, after) = open.split_once(']').ok_or_else(invalid)?;
            (Value::number(inside).unwrap_or_else(|| Value::text(inside.trim_matches(['\'', '"']))), after)
        } else {
            let (field, after) = match rest.strip_prefix('"') {
                Some(open) => open.split_once('"').ok_or_else(invalid)?,
                None => rest.split_at(rest.find(['.', ':', '[']).unwrap_or(rest.len())),
            };
            (Value::text(field), after)
        };
        value = get(value, key)?;
        rest = after.trim_prefix(['.', ':']);
    }
    Ok(value)
}

fn extract_path_text(mut call: Call<'_>) -> Result<Value> {
    let [text, path] = call.take()?;
    convert::text(get_path(super::call("PARSE_JSON", vec![text])?, call.constant(&path, "a path")?)?)
}

/// Builds an object from a list of `{k, v}` `pairs`. A duplicate key is an error.
pub fn from_pairs(pairs: &Value) -> Value {
    pairs.apply(Type::Variant, "to_json(map_from_entries(list_sort($1)))")
}

/// The `{k, v}` pairs of the object `$1`.
const PAIRS: &str = "CASE WHEN $1 IS NOT NULL THEN list_transform(list_zip(CAST(json_keys($1) AS VARCHAR[]), \
    CAST(json_extract($1, '$.*') AS JSON[])), lambda _z: {'k': _z[1], 'v': _z[2]}) END";

fn object(call: &Call<'_>, is_kept: &str) -> Result<Value> {
    let (pairs, []) = call.args.as_chunks() else { return Err(Error::invalid("a key has no value")) };
    if pairs.is_empty() {
        return Ok(Value::new(Type::Variant, "json_object()"));
    }
    let pair = |[key, value]: &[Value; 2]| {
        Ok(format!("{{'k': {}, 'v': {}}}", convert::text(key.clone())?, convert(value.clone(), &Type::Variant)?))
    };
    let pairs = list(pairs.iter().map(pair).collect::<Result<Vec<_>>>()?);
    Ok(from_pairs(&Value::new(Type::Other, format!("list_filter([{pairs}], lambda _p: {is_kept})"))))
}

fn object_insert(call: &Call<'_>) -> Value {
    let template = format!(
        "list_filter({PAIRS}, lambda _p: NOT ($4 AND _p.k IS NOT DISTINCT FROM $2)) \
         || list_filter([{{'k': $2, 'v': $3}}], lambda _p: _p.k IS NOT NULL AND _p.v IS NOT NULL)"
    );
    from_pairs(&call.fill(Type::Other, &template))
}

fn keep_keys(mut call: Call<'_>, negation: &str) -> Value {
    let keys = Value::new(Type::Other, format!("[{}]", list(call.args.split_off(1))));
    call.args.push(keys);
    from_pairs(&call.fill(Type::Other, &format!("list_filter({PAIRS}, lambda _p: {negation}list_contains($2, _p.k))")))
}
