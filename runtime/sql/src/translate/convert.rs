//! Snowflake's conversions between types, explicit and implicit.

use super::types::Type;
use super::value::Value;
use super::{auto_format, json, zone};
use crate::{Error, Result};

/// The result of a failed conversion.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnFailure {
    Error,
    Null,
}

impl OnFailure {
    pub fn cast(self) -> &'static str {
        if self == Self::Error { "CAST" } else { "TRY_CAST" }
    }

    /// Applies a `template` that may fail. An error in evaluating `value` itself is not suppressed.
    pub fn guard(self, value: &Value, ty: Type, template: &str) -> Value {
        match self {
            Self::Error => value.apply(ty, template),
            Self::Null => value.apply(ty, &format!("invoke(lambda _v: TRY({}), $1)", template.replace("$1", "_v"))),
        }
    }

    /// Returns the SQL for a text `$1` that is not a valid `what`. The result is NULL for NULL.
    pub fn unrecognized(self, what: &str) -> String {
        self.fail(&format!("'{what} ''' || $1 || ''' is not recognized'"))
    }

    pub fn fail(self, message: &str) -> String {
        if self == Self::Error { format!("error({message})") } else { "NULL".into() }
    }
}

/// Converts as `CAST` does, but returns `value` unchanged if it already has the type `to`.
pub fn convert(value: Value, to: &Type) -> Result<Value> {
    convert_or(value, to, OnFailure::Error)
}

pub fn text(value: Value) -> Result<Value> {
    convert(value, &Type::TEXT)
}

pub fn boolean(value: Value) -> Result<Value> {
    convert(value, &Type::Boolean)
}

/// Converts to `NUMBER` or `FLOAT`, as arithmetic does.
pub fn numeric(value: Value) -> Result<Value> {
    match value.ty {
        Type::Number { .. } | Type::Float => Ok(value),
        Type::Null => convert(value, &Type::integer(1)),
        Type::Text(_) | Type::Variant => {
            value.as_text().and_then(Value::number).map_or_else(|| convert(value, &Type::Float), Ok)
        }
        _ => Err(Error::invalid(format!("expected a number, found {}", value.ty))),
    }
}

/// Converts to the machine integer that DuckDB's functions take for a count or a position.
pub fn integer(value: Value) -> Result<Value> {
    let value = numeric(value)?;
    Ok(match value.ty {
        _ if value.as_integer().is_some() => value,
        Type::Float => value.apply(Type::BIGINT, "CAST(round($1) AS BIGINT)"),
        _ => value.apply(Type::BIGINT, "CAST($1 AS BIGINT)"),
    })
}

/// Converts to a date, time or timestamp, as the date functions do.
pub fn date_time(value: Value) -> Result<Value> {
    match value.ty {
        Type::Date | Type::Time | Type::Timestamp | Type::TimestampTz(_) => Ok(value),
        Type::Null | Type::Text(_) | Type::Variant => convert(value, &Type::Timestamp),
        _ => Err(Error::invalid(format!("expected a date, time or timestamp, found {}", value.ty))),
    }
}

/// Converts for a column of type `to`, where DuckDB's own assignment would not do the same.
pub fn assign(value: Value, to: &Type) -> Result<Value> {
    match (&value.ty, to) {
        (Type::Null, _) | (Type::Number { .. }, Type::Number { .. } | Type::Float) => Ok(value),
        _ => convert(value, to),
    }
}

/// The variant `$1`, or NULL if it is JSON's null.
pub const WITHOUT_JSON_NULL: &str = "CASE WHEN json_type($1) <> 'NULL' THEN $1 END";

/// Converts `values`, such as the branches of a `CASE`, to their common type.
pub fn unify(values: Vec<Value>) -> Result<(Vec<Value>, Type)> {
    let values = coerce_numeric_literals(values);
    let ty = Type::common(values.iter().map(|value| &value.ty))?;
    let has_number = values.iter().any(|value| value.ty.digits().is_some());
    let unified = values.into_iter().map(|value| match value.ty {
        // In a numeric context, JSON null is NULL.
        Type::Variant if has_number && ty == Type::Variant => Ok(value.apply(Type::Variant, WITHOUT_JSON_NULL)),
        _ => widen(value, &ty),
    });
    Ok((unified.collect::<Result<_>>()?, ty))
}

/// Converts values so that DuckDB compares them as Snowflake does.
pub fn comparable(values: Vec<Value>) -> Result<Vec<Value>> {
    let values = coerce_numeric_literals(values);
    let ty = Type::compared(values.iter().map(|value| &value.ty))?;
    let is_exact = |value: &Value| matches!((&value.ty, &ty), (Type::Number { .. }, Type::Number { .. }));
    values.into_iter().map(|value| if is_exact(&value) { Ok(value) } else { to_operand(value, &ty) }).collect()
}

/// Converts `value` for a comparison in the type `to`.
pub fn to_operand(value: Value, to: &Type) -> Result<Value> {
    widen(value, to).map(json::to_canonical)
}

/// Converts `value` to the common type `to`. DuckDB's implicit cast would drop decimals to fit 38 integer digits.
pub fn widen(value: Value, to: &Type) -> Result<Value> {
    match (&value.ty, to) {
        (Type::Null, _) => Ok(value),
        (Type::Number { scale: from, .. }, Type::Number { scale, .. }) if from == scale => Ok(value),
        _ => convert(value, to),
    }
}

/// Converts numeric string literals such as `'1.5'` to numbers if any of `values` is a number.
fn coerce_numeric_literals(values: Vec<Value>) -> Vec<Value> {
    if !values.iter().any(|value| matches!(value.ty, Type::Number { .. })) {
        return values;
    }
    values.into_iter().map(|value| value.as_text().and_then(Value::number).unwrap_or(value)).collect()
}

/// Returns the sort key of `value`. DuckDB would sort a variant as JSON text, with 10 before 9.
pub fn sort_key(value: Value) -> Value {
    const NUMBERS_THEN_TEXT: &str = "CASE WHEN $1 IS NOT NULL THEN row(\
        CASE WHEN json_type($1) IN ('BIGINT', 'UBIGINT', 'DOUBLE') THEN CAST($1 AS DOUBLE) END, $1 ->> '$') END";
    if value.ty == Type::Variant { value.apply(Type::Other, NUMBERS_THEN_TEXT) } else { value }
}

pub fn convert_or(value: Value, to: &Type, failure: OnFailure) -> Result<Value> {
    use Type::*;
    let native = |value: &Value| Value::new(to.clone(), format!("{}({value} AS {})", failure.cast(), to.duckdb()));
    Ok(match (&value.ty, to) {
        (from, to) if from == to => value,
        (TimestampTz(_), TimestampTz(_)) | (_, Other | Null) => value,
        (Null, Text(_)) => native(&value).with_type(Text(Some(0))),
        (_, Text(limit)) => enforce_length(to_text(value)?, *limit, failure),
        (Null | Other | Date | Timestamp, TimestampTz(_)) => native(&value).with_type(Type::UTC),
        (Null | Other, _) => native(&value),
        (_, Variant) => to_variant(value)?,
        (Text(_), _) => from_text(&value, to, failure)?,
        (Number { .. } | Float | Variant, Number { .. } | Float) => native(&value),
        (Boolean, Number { .. } | Float) => native(&value.apply(Other, "CAST($1 AS INTEGER)")),
        (Number { .. } | Float, Boolean) => value.apply(Boolean, "($1 <> 0)"),
        (Number { .. }, Timestamp | TimestampTz(_)) => convert(from_epoch(value, 0)?, to)?,
        (Date | Timestamp, Date | Timestamp) | (Timestamp, Time) => native(&value),
        (TimestampTz(_), Date | Time | Timestamp) => convert(zone::to_local_time(value)?, to)?,
        (Variant | Vector(_), Vector(_)) => native(&value),
        (Variant, _) => from_text(&to_text(value)?, to, failure)?,
        (Binary, Geospatial) => value.apply(Geospatial, "st_geomfromwkb($1)"),
        (from, to) => return Err(Error::invalid(format!("cannot convert {from} to {to}"))),
    })
}

/// Returns the timestamp `value` units of `10^-scale` seconds after 1970.
pub fn from_epoch(value: Value, scale: i64) -> Result<Value> {
    let microseconds = match scale {
        0..=6 => format!("CAST($1 AS DECIMAL(38,6)) * 1{}", "0".repeat(6 - scale.unsigned_abs() as usize)),
        7..=9 => format!("CAST($1 AS HUGEINT) // 1{}", "0".repeat(scale.unsigned_abs() as usize - 6)),
        _ => return Err(Error::invalid(format!("the scale of a timestamp is 0 to 9, not {scale}"))),
    };
    Ok(numeric(value)?.apply(Type::Timestamp, &format!("make_timestamp(CAST({microseconds} AS BIGINT))")))
}

/// Nine decimals, but 10 to 15 significant digits.
const FLOAT_TEXT: &str = "CASE WHEN isnan($1) THEN 'NaN' \
    ELSE printf('%.' || least(15, 9 + length(printf('%.0f', trunc(abs($1))))) || 'g', $1) END";

fn to_text(value: Value) -> Result<Value> {
    let (length, template) = match value.ty {
        Type::Text(_) => return Ok(value),
        // DuckDB omits the leading zero of 0.5 if the type has no integer digits.
        Type::Number { precision, scale } if precision == scale => {
            (Some(41), "regexp_replace(CAST($1 AS VARCHAR), '^(-?)\\.', '\\10.')")
        }
        Type::Number { precision, .. } => (Some(u32::from(precision) + 2), "CAST($1 AS VARCHAR)"),
        Type::Float => (Some(24), FLOAT_TEXT),
        Type::Boolean => (Some(5), "CAST($1 AS VARCHAR)"),
        Type::Date => (Some(10), "strftime($1, '%Y-%m-%d')"),
        Type::Time => (Some(8), "left(CAST($1 AS VARCHAR), 8)"),
        Type::Timestamp => (Some(23), "strftime($1, '%Y-%m-%d %H:%M:%S.%g')"),
        Type::TimestampTz(_) => return super::time_format::format(value, "YYYY-MM-DD HH24:MI:SS.FF3 TZHTZM"),
        Type::Binary => (None, "hex($1)"),
        Type::Variant => (None, "($1 ->> '$')"),
        Type::Null | Type::Other => (None, "CAST($1 AS VARCHAR)"),
        Type::Geospatial | Type::Vector(_) => {
            return Err(Error::invalid(format!("cannot convert {} to VARCHAR", value.ty)));
        }
    };
    Ok(value.apply(Type::Text(length), template))
}

/// Enforces the length `limit`, which DuckDB ignores. This form of the check is the cheapest to plan and run.
fn enforce_length(value: Value, limit: Option<u32>, failure: OnFailure) -> Value {
    match (&value.ty, limit) {
        (Type::Text(known), Some(limit)) if known.is_none_or(|known| known > limit) => {
            let fail = failure.fail(&format!("'String ''' || $1 || ''' is too long for VARCHAR({limit})'"));
            value.apply(Type::Text(Some(limit)), &format!("CASE WHEN length($1) > {limit} THEN {fail} ELSE $1 END"))
        }
        _ => value,
    }
}

fn to_variant(value: Value) -> Result<Value> {
    Ok(match value.ty {
        Type::Boolean | Type::Number { .. } | Type::Float | Type::Vector(_) => value,
        // As text, but without losing microseconds.
        Type::Timestamp => value.apply(Type::TEXT, "regexp_replace(strftime($1, '%Y-%m-%d %H:%M:%S.%f'), '000$', '')"),
        Type::Geospatial => value.apply(Type::Other, "json(json_normalize(st_asgeojson($1)))"),
        _ => to_text(value)?,
    }
    .apply(Type::Variant, "to_json($1)"))
}

fn from_text(value: &Value, to: &Type, failure: OnFailure) -> Result<Value> {
    let (cast, duckdb) = (failure.cast(), to.duckdb());
    let template = match to {
        // DuckDB reads 1_000 as a number.
        Type::Number { .. } | Type::Float if value.as_text().is_none_or(|text| text.contains('_')) => {
            let fail = failure.unrecognized("Numeric value");
            format!("CASE WHEN contains($1, '_') THEN {fail} ELSE {cast}($1 AS {duckdb}) END")
        }
        Type::Number { .. } | Type::Float => format!("{cast}($1 AS {duckdb})"),
        Type::Boolean => format!(
            "CASE WHEN lower(trim($1)) IN ('true', 't', 'yes', 'y', 'on', '1') THEN true \
             WHEN lower(trim($1)) IN ('false', 'f', 'no', 'n', 'off', '0') THEN false ELSE {} END",
            failure.unrecognized("Boolean value")
        ),
        Type::Binary => format!(
            "CASE WHEN regexp_full_match($1, '([0-9a-fA-F]{{2}})*') THEN unhex($1) ELSE {} END",
            failure.unrecognized("Hex-encoded value")
        ),
        Type::Time => return Ok(auto_format::time(value, failure)),
        Type::Date | Type::Timestamp => return Ok(auto_format::date_time(value, to, failure)),
        Type::TimestampTz(_) => return Ok(auto_format::timestamp(value, failure)),
        Type::Geospatial => return Ok(failure.guard(value, Type::Geospatial, SHAPE_FROM_TEXT)),
        _ => return Err(Error::invalid(format!("cannot convert VARCHAR to {to}"))),
    };
    Ok(value.apply(to.clone(), &template))
}

/// GeoJSON, hex-encoded WKB, or WKT.
const SHAPE_FROM_TEXT: &str = "CASE WHEN starts_with(ltrim($1), '{') THEN CAST(st_geomfromgeojson($1) AS GEOMETRY) \
    WHEN starts_with($1, '0') THEN st_geomfromwkb(unhex($1)) ELSE CAST($1 AS GEOMETRY) END";
