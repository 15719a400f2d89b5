//! Functions that choose between values.

use super::definition::Param::*;
use super::definition::*;
use crate::Result;
use crate::translate::convert::{comparable, sort_key};
use crate::translate::expression::case;
use crate::translate::predicate::{SAME, compare};
use crate::translate::types::Type;
use crate::translate::value::{Value, build, join, list};

#[rustfmt::skip]
pub const FUNCTIONS: &[Function] = &[
    custom("COALESCE", &[Same, Same], |call| Ok(build_variadic_call("coalesce", &call.args))).variadic(),
    template("NVL IFNULL", &[Same, Same], FIRST, "coalesce($1, $2)"),
    template("ZEROIFNULL", &[Number], FIRST, "coalesce($1, 0)"),
    template("NULLIFZERO", &[Number], FIRST, "CASE WHEN $1 <> 0 THEN $1 END"),
    custom("NULLIF", &[Any, Any], null_if),
    custom("IFF", &[Bool, Any, Any], |mut call| call.take().and_then(|[test, yes, no]| case(None, [test], vec![yes, no]))),
    custom("NVL2", &[Any, Any, Any], |mut call| call.take().and_then(|[test, yes, no]| case(None, [is_not_null(&test)], vec![yes, no]))),
    custom("DECODE", &[Any, Any, Any, Any], decode).variadic(),
    custom("EQUAL_NULL", &[Any, Any], |mut call| call.take().and_then(|[a, b]| compare(a, SAME, b))),
    custom("GREATEST", &[Same, Same], |call| Ok(build_strict_extremum("greatest", &call))).variadic(),
    custom("LEAST", &[Same, Same], |call| Ok(build_strict_extremum("least", &call))).variadic(),
    custom("GREATEST_IGNORE_NULLS", &[Same, Same], |call| Ok(build_extremum("greatest", &call.args))).variadic(),
    custom("LEAST_IGNORE_NULLS", &[Same, Same], |call| Ok(build_extremum("least", &call.args))).variadic(),
    template("BOOLAND", &[Bool, Bool], BOOLEAN, "($1 AND $2)"),
    template("BOOLOR", &[Bool, Bool], BOOLEAN, "($1 OR $2)"),
    template("BOOLXOR", &[Bool, Bool], BOOLEAN, "($1 <> $2)"),
    template("BOOLNOT", &[Bool], BOOLEAN, "(NOT $1)"),
];

fn is_not_null(value: &Value) -> Value {
    value.apply(Type::Boolean, "($1 IS NOT NULL)")
}

fn build_variadic_call(function: &str, args: &[Value]) -> Value {
    let ty = args.first().map_or(Type::Null, |first| first.ty.clone());
    Value::new(ty, format!("{function}({})", list(args)))
}

/// Builds the `greatest` or `least` of the non-NULL `args`.
fn build_extremum(function: &str, args: &[Value]) -> Value {
    if args.iter().any(|arg| arg.ty != Type::Variant) {
        return build_variadic_call(function, args);
    }
    let keyed = |arg: &Value| {
        let key = sort_key(arg.slot(1));
        arg.apply(Type::Other, &format!("CASE WHEN $1 IS NOT NULL THEN row({key}, CAST($1 AS JSON)) END"))
    };
    build_variadic_call(function, &args.iter().map(keyed).collect::<Vec<_>>()).apply(Type::Variant, "($1)[2]")
}

/// Builds a `greatest` or `least` that is NULL if any argument is NULL. DuckDB's functions skip NULL.
fn build_strict_extremum(function: &str, call: &Call<'_>) -> Value {
    let slots: Vec<_> = call.args.iter().zip(1..).map(|(arg, number)| arg.slot(number)).collect();
    let found = build_extremum(function, &slots);
    call.fill(found.ty.clone(), &format!("CASE WHEN {} IS NOT NULL THEN {found} END", join(slots, " IS NOT NULL AND ")))
}

fn null_if(mut call: Call<'_>) -> Result<Value> {
    let [value, other] = call.take()?;
    let equal = compare(value.slot(1), "=", other.slot(2))?;
    Ok(build(value.ty.clone(), &format!("CASE WHEN {equal} THEN NULL ELSE $1 END"), &[&value, &other]))
}

fn decode(call: Call<'_>) -> Result<Value> {
    let mut args = call.args.into_iter();
    let subject = args.next().unwrap_or_else(Value::null);
    let (mut searches, mut results) = (Vec::new(), Vec::new());
    while let Some(next) = args.next() {
        match args.next() {
            Some(result) => {
                searches.push(next);
                results.push(result);
            }
            None => results.push(next),
        }
    }
    let is_plain = searches.iter().all(Value::is_literal);
    let mut tests = comparable([vec![subject], searches].concat())?;
    let subject = tests.remove(0);
    if is_plain {
        return case(Some(&subject), tests, results);
    }
    // Unlike in CASE, NULL matches NULL.
    let position = Value::new(Type::BIGINT, format!("list_position([{}], {subject})", list(&tests)));
    case(Some(&position), (1..).map(Value::integer).take(tests.len()), results)
}
