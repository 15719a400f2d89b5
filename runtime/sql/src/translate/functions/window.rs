//! Functions that exist only over a window.

use super::aggregate::sum;
use super::definition::Param::*;
use super::definition::*;
use crate::parse::NTH_FROM_LAST;
use crate::translate::arithmetic::divide;
use crate::translate::query::reversed;
use crate::translate::types::Type;
use crate::translate::value::Value;
use crate::{Error, Result};

#[rustfmt::skip]
pub const FUNCTIONS: &[Function] = &[
    template("ROW_NUMBER", &[], INTEGER, "row_number").window(),
    template("RANK", &[], INTEGER, "rank").window(),
    template("DENSE_RANK", &[], INTEGER, "dense_rank").window(),
    template("PERCENT_RANK", &[], FLOAT, "percent_rank").window(),
    template("CUME_DIST", &[], FLOAT, "cume_dist").window(),
    template("NTILE", &[Int], INTEGER, "ntile").window(),
    template("LAG", &[Any, Int], FIRST, "lag").or(&["1"]).window(),
    template("LEAD", &[Any, Int], FIRST, "lead").or(&["1"]).window(),
    custom("LAG LEAD", &[Same, Int, Same], translate_lag_lead).window(),
    custom("FIRST_VALUE LAST_VALUE", &[Any], |call| Ok(translate_value_function(call))).window(),
    custom("NTH_VALUE", &[Any, Int], |call| Ok(translate_value_function(call))).window(),
    custom(NTH_FROM_LAST, &[Any, Int], nth_from_last).window(),
    custom("RATIO_TO_REPORT", &[Number], ratio).window(),
    custom("CONDITIONAL_TRUE_EVENT", &[Bool], |call| Ok(count_true_events(call))).window(),
];

fn set_default_frame(call: &mut Call<'_>, end: &str) {
    if let Some(window) = call.modifiers.window.as_mut().filter(|window| window.frame.is_empty()) {
        window.frame = format!("ROWS BETWEEN UNBOUNDED PRECEDING AND {end}");
    }
}

/// Translates `LAG` or `LEAD` with a default. DuckDB would cast the default to the value's type, which may be too
/// narrow.
fn translate_lag_lead(mut call: Call<'_>) -> Result<Value> {
    let [value, offset, default] = call.take()?;
    let value = value.apply(value.ty.clone(), &format!("CAST($1 AS {})", value.ty.widest().duckdb()));
    Ok(call.aggregate(value.ty.clone(), &call.name.to_lowercase(), &[value, offset, default]))
}

/// Translates a value function whose default frame is the whole partition, not just the rows up to the current one.
fn translate_value_function(mut call: Call<'_>) -> Value {
    set_default_frame(&mut call, "UNBOUNDED FOLLOWING");
    let ty = call.args.first().map_or(Type::Null, |value| value.ty.clone());
    call.aggregate(ty, &call.name.to_lowercase(), &call.args)
}

/// The window's order sets the frame, and the call's own order counts within it.
fn nth_from_last(mut call: Call<'_>) -> Result<Value> {
    let order = call.modifiers.window.iter().flat_map(|window| &window.order);
    call.modifiers.within_group = order.map(|(key, direction)| (key.clone(), reversed(direction))).collect();
    if call.modifiers.within_group.is_empty() {
        return Err(Error::invalid("the function needs ORDER BY"));
    }
    Ok(translate_value_function(Call { name: "NTH_VALUE", ..call }))
}

fn ratio(mut call: Call<'_>) -> Result<Value> {
    set_default_frame(&mut call, "UNBOUNDED FOLLOWING");
    let total = sum(&call);
    let [value] = call.take()?;
    divide(value, total)
}

fn count_true_events(mut call: Call<'_>) -> Value {
    set_default_frame(&mut call, "CURRENT ROW");
    call.aggregate(Type::BIGINT, "count", &[call.fill(Type::Other, "CASE WHEN $1 THEN 1 END")])
}
