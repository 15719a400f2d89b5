//! The offset of a `TIMESTAMP_TZ`.
//!
//! DuckDB stores only the UTC timestamp, but Snowflake derives dates, hours and text from the value's local time. So
//! the value's type tracks the offset for as long as it can be written as an expression.

use std::sync::Arc;

use super::types::Type;
use super::value::{Value, build};
use crate::{Error, Result};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Zone {
    Utc,
    /// A time zone, as a string literal.
    Named(Arc<str>),
    /// An interval to add to UTC; `constant` if it names no column.
    Offset {
        sql: Arc<str>,
        constant: bool,
    },
    /// An unknown offset that may differ between rows.
    Lost,
}

impl Zone {
    /// Returns the zone outside the scope of the value's source row, where a non-constant offset is unknown.
    pub fn detached(self) -> Self {
        match self {
            Self::Offset { constant: false, .. } => Self::Lost,
            known => known,
        }
    }
}

/// Returns the UTC offset of `value` as an interval.
pub fn offset(value: &Value) -> Result<Value> {
    match &value.ty {
        Type::TimestampTz(Zone::Named(name)) => {
            Ok(offset_between(&in_zone(value, &Value::new(Type::TEXT, &**name)), value))
        }
        Type::TimestampTz(Zone::Offset { sql, .. }) => Ok(Value::new(Type::Other, &**sql)),
        Type::TimestampTz(Zone::Lost) => Err(Error::unsupported(
            "reading the local time of a TIMESTAMP_TZ whose offset was set in a subquery, aggregate or CASE \
             (cast it to TIMESTAMP_NTZ there)",
        )),
        _ => Ok(Value::new(Type::Other, "to_seconds(0)")),
    }
}

/// Returns the local time of a `TIMESTAMP_TZ`, or any other `value` unchanged.
pub fn to_local_time(value: Value) -> Result<Value> {
    Ok(match &value.ty {
        Type::TimestampTz(Zone::Utc) => value.apply(Type::Timestamp, "CAST($1 AS TIMESTAMP)"),
        Type::TimestampTz(Zone::Named(name)) => in_zone(&value, &Value::new(Type::TEXT, &**name)),
        Type::TimestampTz(_) => build(Type::Timestamp, "(CAST($1 AS TIMESTAMP) + $2)", &[&value, &offset(&value)?]),
        _ => value,
    })
}

/// Applies `change` to the local time of `value` and keeps its offset.
pub fn map_local_time(value: Value, change: impl FnOnce(Value) -> Result<Value>) -> Result<Value> {
    let zone = match &value.ty {
        Type::TimestampTz(Zone::Utc) => {
            return Ok(change(to_local_time(value)?)?.apply(Type::UTC, "CAST($1 AS TIMESTAMPTZ)"));
        }
        Type::TimestampTz(Zone::Named(_)) => Zone::Offset { sql: offset(&value)?.sql.into(), constant: false },
        Type::TimestampTz(zone) => zone.clone(),
        _ => return change(value),
    };
    let ahead = offset(&value)?;
    Ok(build(Type::TimestampTz(zone), "CAST($1 - $2 AS TIMESTAMPTZ)", &[&change(to_local_time(value)?)?, &ahead]))
}

/// Returns `timestamp` with the offset at which its local time is `local`.
pub fn with_local_time(timestamp: Value, local: &Value, constant: bool) -> Value {
    let sql = offset_between(local, &timestamp).sql.into();
    timestamp.with_type(Type::TimestampTz(Zone::Offset { sql, constant }))
}

/// Returns the local time of `timestamp` in the time zone `name`.
pub fn in_zone(timestamp: &Value, name: &Value) -> Value {
    build(Type::Timestamp, "timezone($2, $1)", &[timestamp, name])
}

fn offset_between(local: &Value, timestamp: &Value) -> Value {
    build(Type::Other, "($1 - CAST($2 AS TIMESTAMP))", &[local, timestamp])
}
