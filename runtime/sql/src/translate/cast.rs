//! `CAST` and `TRY_CAST` to a declared type.

use nodetype::{DataType, Zone};
use sqlparser::ast;

use super::convert::{OnFailure, convert_or};
use super::functions;
use super::types::Type;
use super::value::Value;
use super::zone::map_local_time;
use crate::{Error, Result};

pub fn data_type(written: &ast::DataType) -> Result<DataType> {
    crate::names::data_type(&written.to_string())
}

/// Converts the declared `data_type` to the translator's type.
pub fn declared(data_type: &DataType) -> Result<Type> {
    Ok(match data_type {
        DataType::Number { precision, scale } => Type::Number { precision: *precision, scale: *scale },
        DataType::Float => Type::Float,
        // A length limit of 16 MB or more is not worth a check on every row.
        DataType::Text { length } => Type::Text(Some(*length).filter(|length| *length < 1 << 24)),
        DataType::Binary { .. } => Type::Binary,
        DataType::Boolean => Type::Boolean,
        DataType::Date => Type::Date,
        DataType::Time { .. } => Type::Time,
        DataType::Timestamp { zone: Zone::None, .. } => Type::Timestamp,
        DataType::Timestamp { .. } => Type::UTC,
        DataType::Variant | DataType::Object | DataType::Array => Type::Variant,
        DataType::Geography | DataType::Geometry => Type::Geospatial,
        DataType::Other(spelling) => match spelling.strip_suffix(')').and_then(|open| open.split_once('(')) {
            Some(("VECTOR", shape)) => parse_vector_type(shape),
            Some(("ARRAY" | "OBJECT" | "MAP", _)) => Some(Type::Variant),
            _ => None,
        }
        .ok_or_else(|| Error::unsupported(format!("the type {spelling}")))?,
        DataType::Unknown => return Err(Error::invalid("the type is not known")),
    })
}

fn parse_vector_type(shape: &str) -> Option<Type> {
    let (element, length) = shape.split_once(',')?;
    let element = [("INT", "INTEGER"), ("FLOAT", "FLOAT")].iter().find(|(name, _)| *name == element)?.1;
    Some(Type::Vector(format!("{element}[{}]", length.parse::<u32>().ok()?).into()))
}

pub fn cast(value: Value, to: &DataType, failure: OnFailure) -> Result<Value> {
    let is_column = value.sql.ends_with('"') && value.ty != Type::Null;
    let value = convert_or(value, &declared(to)?, failure)?;
    match to {
        DataType::Array => functions::call("TO_ARRAY", vec![value]),
        DataType::Object => functions::call("TO_OBJECT", vec![value]),
        DataType::Binary { length } if *to != DataType::BINARY => {
            let fail = failure.fail(&format!("'Binary value ''' || hex($1) || ''' is too long for BINARY({length})'"));
            Ok(value.apply(Type::Binary, &format!("CASE WHEN octet_length($1) > {length} THEN {fail} ELSE $1 END")))
        }
        DataType::Time { precision: digits @ ..6 } => {
            let cut = truncate_fraction(&value.apply(Type::Timestamp, "(DATE '1970-01-01' + $1)"), *digits);
            Ok(cut.apply(Type::Time, "CAST($1 AS TIME)"))
        }
        DataType::Timestamp { zone, precision } => {
            let value = if *zone == Zone::Local { value.with_type(Type::UTC) } else { value };
            if *precision < 6 {
                map_local_time(value, |local| Ok(truncate_fraction(&local, *precision)))
            } else {
                Ok(value)
            }
        }
        // DuckDB drops a cast that changes nothing. This one keeps a view's type when its table's changes.
        _ if is_column && value.sql.ends_with('"') => {
            Ok(value.apply(value.ty.clone(), &format!("CAST($1 AS {})", value.ty.duckdb())))
        }
        _ => Ok(value),
    }
}

/// Truncates the fractional seconds of `timestamp` to `digits` digits.
fn truncate_fraction(timestamp: &Value, digits: u8) -> Value {
    let template = match digits {
        0 => "date_trunc('second', $1)".into(),
        3 => "date_trunc('millisecond', $1)".into(),
        _ => format!("time_bucket(to_microseconds({}), $1)", 10_u32.pow(6 - u32::from(digits))),
    };
    timestamp.apply(Type::Timestamp, &template)
}
