//! Functions on numbers.

use super::definition::Param::*;
use super::definition::*;
use crate::Result;
use crate::translate::arithmetic::{divide, remainder};
use crate::translate::types::Type;
use crate::translate::value::{Value, build};

const WHOLE: Returns = Some(Type::integer(38));

#[rustfmt::skip]
pub const FUNCTIONS: &[Function] = &[
    template("ABS", &[Number], FIRST, "abs($1)"),
    template("SIGN", &[Number], Some(Type::integer(1)), "CAST(sign($1) AS INTEGER)"),
    custom("ROUND", &[Number, Int], |call| apply_rounding(call, "round")).or(&["0"]),
    custom("ROUND", &[Number, Int, Text], round_by_mode),
    custom("CEIL", &[Number, Int], |call| apply_rounding(call, "ceil")).or(&["0"]),
    custom("FLOOR", &[Number, Int], |call| apply_rounding(call, "floor")).or(&["0"]),
    custom("TRUNC TRUNCATE", &[Any, Any], truncate).or(&["0"]),
    custom("MOD", &[Number, Number], |mut call| call.take().and_then(|[left, right]| remainder(left, right))),
    custom("DIV0", &[Number, Number], |call| divide_or_zero(call, "$2 = 0 AND $1 IS NOT NULL")),
    custom("DIV0NULL", &[Number, Number], |call| divide_or_zero(call, "coalesce($2, 0) = 0 AND $1 IS NOT NULL")),
    template("POWER POW", &[Float, Float], FLOAT, "pow($1, $2)"),
    template("SQUARE", &[Float], FLOAT, "pow($1, 2)"),
    template("LOG", &[Float, Float], FLOAT, "log($1, $2)"),
    template("ATAN2", &[Float, Float], FLOAT, "atan2($1, $2)"),
    template("PI", &[], FLOAT, "pi()"),
    custom("SQRT CBRT EXP LN SIN COS TAN COT ASIN ACOS ATAN SINH COSH TANH ASINH ACOSH ATANH DEGREES RADIANS", &[Float],
        |call| Ok(call.fill(Type::Float, &format!("{}($1)", call.name.to_lowercase())))),
    template("FACTORIAL", &[Int], WHOLE, "factorial(CAST($1 AS INTEGER))"),
    template("BITAND", &[Int, Int], INTEGER, "($1 & $2)"),
    template("BITOR", &[Int, Int], INTEGER, "($1 | $2)"),
    template("BITXOR", &[Int, Int], INTEGER, "xor($1, $2)"),
    template("BITNOT", &[Int], INTEGER, "(~$1)"),
    template("BITSHIFTLEFT", &[Int, Int], WHOLE, "($1 * (CAST(1 AS HUGEINT) << $2))"),
    template("BITSHIFTRIGHT", &[Int, Int], INTEGER, "($1 >> $2)"),
    template("WIDTH_BUCKET", &[Float, Float, Float, Int], INTEGER,
        "CASE WHEN $1 < $2 THEN 0 WHEN $1 >= $3 THEN $4 + 1 ELSE CAST(floor(($1 - $2) * $4 / ($3 - $2)) AS BIGINT) + 1 END"),
    template("HAVERSINE", &[Float, Float, Float, Float], FLOAT,
        "(12742 * asin(sqrt(pow(sin(radians($3 - $1) / 2), 2) + cos(radians($1)) * cos(radians($3)) * pow(sin(radians($4 - $2) / 2), 2))))"),
    template("VECTOR_COSINE_SIMILARITY", &[Any, Any], FLOAT, "list_cosine_similarity(CAST($1 AS DOUBLE[]), CAST($2 AS DOUBLE[]))"),
    template("VECTOR_INNER_PRODUCT", &[Any, Any], FLOAT, "list_inner_product(CAST($1 AS DOUBLE[]), CAST($2 AS DOUBLE[]))"),
    template("VECTOR_L2_DISTANCE", &[Any, Any], FLOAT, "list_distance(CAST($1 AS DOUBLE[]), CAST($2 AS DOUBLE[]))"),
];

/// Applies the DuckDB rounding `function` at the requested scale, which also limits the scale of a NUMBER result.
fn apply_rounding(mut call: Call<'_>, function: &str) -> Result<Value> {
    let [value, target_scale] = call.take()?;
    let target_scale = call.constant_integer(&target_scale, "a scale")?.clamp(-37, 37);
    let kept = u8::try_from(target_scale).unwrap_or(0);
    let ty = match value.ty.digits() {
        Some((_, scale)) if target_scale >= i64::from(scale) => return Ok(value),
        Some((whole, _)) => Type::number(whole.max(u8::try_from(-target_scale).unwrap_or(0)) + 1, kept),
        None => Type::Float,
    };
    let zeros = "0".repeat(target_scale.unsigned_abs() as usize);
    let (large, small) = (format!("1{zeros}"), format!("0.{}1", zeros.get(1..).unwrap_or_default()));
    let input = value.ty.digits().map_or("$1".into(), |_| format!("CAST($1 AS {})", value.ty.widest().duckdb()));
    let sql = match (target_scale, &ty) {
        (0, _) if function != "round_even" => format!("{function}($1)"),
        _ if function.starts_with("round") => format!("{function}({input}, {target_scale})"),
        (1.., Type::Float) => format!("({function}($1 * {large}) / {large})"),
        (_, Type::Float) => format!("({function}($1 * {small}) * {large})"),
        // Shifting the point, as above, could take a NUMBER beyond 38 digits.
        _ => {
            let (cut, step) = (format!("trunc({input}, {target_scale})"), if target_scale > 0 { small } else { large });
            match function {
                "ceil" => format!("({cut} + if($1 > {cut}, {step}, 0))"),
                "floor" => format!("({cut} - if($1 < {cut}, {step}, 0))"),
                _ => cut,
            }
        }
    };
    Ok(value.apply(ty, &sql))
}

fn round_by_mode(mut call: Call<'_>) -> Result<Value> {
    let mode = call.args.pop().unwrap_or_else(Value::null);
    match call.constant(&mode, "a rounding mode")?.to_uppercase().as_str() {
        "HALF_AWAY_FROM_ZERO" => apply_rounding(call, "round"),
        "HALF_TO_EVEN" => apply_rounding(call, "round_even"),
        other => Err(crate::Error::invalid(format!("'{other}' is not a rounding mode"))),
    }
}

/// Translates `TRUNC`, which accepts both numbers and dates.
fn truncate(mut call: Call<'_>) -> Result<Value> {
    let [value, position] = call.take()?;
    if position.as_text().is_some() {
        return super::call("DATE_TRUNC", vec![position, value]);
    }
    call.args = vec![crate::translate::convert::numeric(value)?, position];
    apply_rounding(call, "trunc")
}

fn divide_or_zero(mut call: Call<'_>, is_zero: &str) -> Result<Value> {
    let [left, right] = call.take()?;
    let right = crate::translate::convert::numeric(right)?;
    // DuckDB divides constants even in a branch that is not taken.
    let quotient = divide(left.slot(1), Value::new(right.ty.clone(), "nullif($2, 0)"))?;
    Ok(build(quotient.ty.clone(), &format!("CASE WHEN {is_zero} THEN 0 ELSE {quotient} END"), &[&left, &right]))
}
