//! Aggregates, which may also run over a window.

use super::definition::Param::*;
use super::definition::*;
use super::semi_structured::from_pairs;
use crate::translate::arithmetic::divide;
use crate::translate::convert::{self, convert, sort_key};
use crate::translate::types::Type;
use crate::translate::value::{Value, build, join, list};
use crate::{Error, Result};

#[rustfmt::skip]
pub const FUNCTIONS: &[Function] = &[
    custom("COUNT", &[Any], |call| Ok(count(&call))).variadic().aggregate(),
    custom("COUNT_IF", &[Bool], |call| Ok(call.aggregate(Type::BIGINT, "count", &[call.fill(Type::Other, "CASE WHEN $1 THEN 1 END")]))).aggregate(),
    custom("APPROX_COUNT_DISTINCT HLL", &[Any, Any], |mut call| { call.modifiers.distinct = true; Ok(count(&call)) }).variadic().aggregate(),
    custom("SUM", &[Number], |call| Ok(sum(&call))).aggregate(),
    custom("AVG", &[Number], |call| average(&call)).aggregate(),
    custom("MIN", &[Any], |call| translate_min_max(call, "min")).aggregate(),
    custom("MAX", &[Any], |call| translate_min_max(call, "max")).aggregate(),
    custom("MIN_BY MAX_BY", &[Any, Any], translate_min_max_by).aggregate(),
    custom("MIN_BY MAX_BY", &[Variant, Any, Int], translate_min_max_by_n).aggregate(),
    template("ANY_VALUE", &[Any], FIRST, "any_value").aggregate(),
    template("MODE", &[Any], FIRST, "mode").aggregate(),
    custom("MEDIAN", &[Number], |mut call| call.take().and_then(|[value]| interpolate_quantile(&call, value, Value::new(Type::Other, "0.5")))).aggregate(),
    custom("PERCENTILE_CONT PERCENTILE_DISC", &[Number], percentile).ordered(),
    template("APPROX_PERCENTILE", &[Float, Float], FLOAT, "quantile_cont").aggregate(),
    custom("LISTAGG", &[Text, Text], |call| listagg(&call)).or(&["''"]).ordered(),
    custom("ARRAY_AGG ARRAYAGG", &[Variant], |call| array_agg(&call)).ordered(),
    custom("ARRAY_UNIQUE_AGG", &[Variant], |mut call| { call.modifiers.distinct = true; array_agg(&call) }).aggregate(),
    custom("OBJECT_AGG", &[Text, Variant], |call| Ok(object_agg(&call))).aggregate(),
    template("BOOLAND_AGG", &[Bool], BOOLEAN, "bool_and").aggregate(),
    template("BOOLOR_AGG", &[Bool], BOOLEAN, "bool_or").aggregate(),
    custom("BOOLXOR_AGG", &[Bool], |call| Ok(call.aggregate(Type::Other, "count_if", &call.args).apply(Type::Boolean, "($1 = 1)"))).aggregate(),
    template("BITAND_AGG", &[Int], INTEGER, "bit_and").aggregate(),
    template("BITOR_AGG", &[Int], INTEGER, "bit_or").aggregate(),
    template("BITXOR_AGG", &[Int], INTEGER, "bit_xor").aggregate(),
    template("STDDEV STDDEV_SAMP", &[Float], FLOAT, "stddev_samp").aggregate(),
    template("STDDEV_POP", &[Float], FLOAT, "stddev_pop").aggregate(),
    template("VARIANCE VARIANCE_SAMP VAR_SAMP", &[Float], FLOAT, "var_samp").aggregate(),
    template("VARIANCE_POP VAR_POP", &[Float], FLOAT, "var_pop").aggregate(),
    template("SKEW", &[Float], FLOAT, "skewness").aggregate(),
    template("KURTOSIS", &[Float], FLOAT, "kurtosis").aggregate(),
    custom("CORR COVAR_POP COVAR_SAMP REGR_SLOPE REGR_INTERCEPT REGR_R2 REGR_AVGX REGR_AVGY REGR_SXX REGR_SXY REGR_SYY", &[Float, Float],
        |call| Ok(call.aggregate(Type::Float, &call.name.to_lowercase(), &call.args))).aggregate(),
    custom("GROUPING GROUPING_ID", &[Any, Any], |call| Ok(Value::new(Type::BIGINT, format!("grouping({})", list(&call.args))))).variadic().aggregate(),
];

/// Counts the rows in which no argument is NULL.
fn count(call: &Call<'_>) -> Value {
    let counted = match call.args.as_slice() {
        [] => Value::new(Type::Other, "*"),
        [only] => only.clone(),
        several => {
            let present = join(several, " IS NOT NULL AND ");
            Value::new(Type::Other, format!("CASE WHEN {present} IS NOT NULL THEN row({}) END", list(several)))
        }
    };
    call.aggregate(Type::BIGINT, "count", &[counted])
}

pub fn sum(call: &Call<'_>) -> Value {
    call.aggregate(call.args.first().map_or(Type::Null, |value| value.ty.widest()), "sum", &call.args)
}

/// Translates `AVG`. The average of NUMBERs is a NUMBER with the scale of a quotient.
fn average(call: &Call<'_>) -> Result<Value> {
    match sum(call) {
        total if total.ty == Type::Float => Ok(call.aggregate(Type::Float, "avg", &call.args)),
        total => divide(total, count(call)),
    }
}

fn translate_min_max(mut call: Call<'_>, function: &str) -> Result<Value> {
    let [value] = call.take()?;
    Ok(match value.ty {
        Type::Variant => call.aggregate(Type::Variant, &format!("arg_{function}"), &[value.clone(), sort_key(value)]),
        _ => call.aggregate(value.ty.clone(), function, &[value]),
    })
}

fn translate_min_max_by(mut call: Call<'_>) -> Result<Value> {
    let [value, key] = call.take()?;
    let function = if call.name == "MIN_BY" { "arg_min_null" } else { "arg_max_null" };
    Ok(call.aggregate(value.ty.clone(), function, &[value, sort_key(key)]))
}

/// Each value is wrapped, because DuckDB would skip a row where it is NULL.
fn translate_min_max_by_n(mut call: Call<'_>) -> Result<Value> {
    let [value, key, count] = call.take()?;
    let function = if call.name == "MIN_BY" { "arg_min" } else { "arg_max" };
    let found = call.aggregate(Type::Other, function, &[value.apply(Type::Other, "[$1]"), sort_key(key), count]);
    Ok(found.apply(Type::Variant, "to_json(coalesce(flatten($1), []))"))
}

/// Snowflake interpolates between NUMBERs with three more decimals.
fn interpolate_quantile(call: &Call<'_>, value: Value, fraction: Value) -> Result<Value> {
    let ty = value.ty.digits().map_or(Type::Float, |(whole, scale)| Type::number(whole, (scale + 3).min(37)));
    Ok(call.aggregate(ty.clone(), "quantile_cont", &[convert(value, &ty)?, fraction]))
}

fn percentile(mut call: Call<'_>) -> Result<Value> {
    let [fraction] = call.take()?;
    let Ok([(key, direction)]) = <[_; 1]>::try_from(std::mem::take(&mut call.modifiers.within_group)) else {
        return Err(Error::invalid("the function needs WITHIN GROUP with one key"));
    };
    // DuckDB counts a negative fraction from the top.
    let fraction =
        if direction.contains("DESC") { fraction.apply(Type::Other, "(-greatest($1, 1e-300))") } else { fraction };
    match call.name {
        "PERCENTILE_CONT" => interpolate_quantile(&call, convert::numeric(key)?, fraction),
        _ => Ok(call.aggregate(key.ty.clone(), "quantile_disc", &[key, fraction])),
    }
}

/// Builds an ordered DISTINCT list. DuckDB then sorts only by the exact argument, and Snowflake's key is that argument
/// before conversion, so the keys are collected first and converted afterwards.
fn build_ordered_distinct_list(call: &Call<'_>, to: &Type) -> Result<Option<Value>> {
    let [(key, _)] = call.modifiers.within_group.as_slice() else { return Ok(None) };
    if !call.modifiers.distinct || call.args.first().is_some_and(|value| value.sql == key.sql) {
        return Ok(None);
    }
    if call.args.first().map(|value| &value.sql) != Some(&convert(key.clone(), to)?.sql) {
        return Err(Error::invalid("with DISTINCT, WITHIN GROUP must order by the same expression"));
    }
    let element = convert(Value::new(key.ty.clone().detached(), "_e"), to)?;
    let keys = call.aggregate(Type::Other, "list", std::slice::from_ref(key));
    Ok(Some(Value::new(Type::Other, format!("list_transform({keys}, lambda _e: {element})"))))
}

/// Translates `LISTAGG`, which returns an empty string for empty input.
fn listagg(call: &Call<'_>) -> Result<Value> {
    let joined = match (build_ordered_distinct_list(call, &Type::TEXT)?, call.args.last()) {
        (Some(values), Some(separator)) => build(Type::TEXT, "array_to_string($1, $2)", &[&values, separator]),
        _ => call.aggregate(Type::TEXT, "string_agg", &call.args),
    };
    Ok(joined.apply(Type::TEXT, "coalesce($1, '')"))
}

/// Translates `ARRAY_AGG`, which skips NULL and returns an empty array for empty input.
fn array_agg(call: &Call<'_>) -> Result<Value> {
    let values = build_ordered_distinct_list(call, &Type::Variant)?
        .unwrap_or_else(|| call.aggregate(Type::Other, "list", &call.args));
    Ok(values.apply(Type::Variant, "to_json(coalesce(list_filter($1, lambda _e: _e IS NOT NULL), []))"))
}

fn object_agg(call: &Call<'_>) -> Value {
    let pairs = call.aggregate(Type::Other, "list", &[call.fill(Type::Other, "{'k': $1, 'v': $2}")]);
    from_pairs(
        &pairs.apply(Type::Other, "coalesce(list_filter($1, lambda _p: _p.k IS NOT NULL AND _p.v IS NOT NULL), [])"),
    )
}
