//! Conversion functions such as `TO_DATE` and `TRY_TO_NUMBER`.

use nodetype::{DataType, Zone};

use super::definition::Param::*;
use super::definition::*;
use crate::translate::cast::{cast, declared};
use crate::translate::convert::{self, OnFailure};
use crate::translate::types::Type;
use crate::translate::value::{Value, list};
use crate::translate::{json, number_format, time_format};
use crate::{Result, names};

const LTZ: DataType = DataType::Timestamp { zone: Zone::Local, precision: 9 };
const TZ: DataType = DataType::Timestamp { zone: Zone::Offset, precision: 9 };
const NO_FORMAT: &[&str] = &["'AUTO'"];

#[rustfmt::skip]
pub const FUNCTIONS: &[Function] = &[
    custom("TO_CHAR TO_VARCHAR", &[Any, Text], to_text).or(NO_FORMAT),
    custom("TO_DATE TRY_TO_DATE DATE", &[Any, Any], |call| to_date_time(call, &DataType::Date)).or(NO_FORMAT),
    custom("TO_TIME TRY_TO_TIME TIME", &[Any, Any], |call| to_date_time(call, &DataType::Time { precision: 9 })).or(NO_FORMAT),
    custom("TO_TIMESTAMP TRY_TO_TIMESTAMP", &[Any, Any], |call| to_date_time(call, &DataType::TIMESTAMP)).or(NO_FORMAT),
    custom("TO_TIMESTAMP_NTZ TRY_TO_TIMESTAMP_NTZ", &[Any, Any], |call| to_date_time(call, &DataType::TIMESTAMP)).or(NO_FORMAT),
    custom("TO_TIMESTAMP_LTZ TRY_TO_TIMESTAMP_LTZ", &[Any, Any], |call| to_date_time(call, &LTZ)).or(NO_FORMAT),
    custom("TO_TIMESTAMP_TZ TRY_TO_TIMESTAMP_TZ", &[Any, Any], |call| to_date_time(call, &TZ)).or(NO_FORMAT),
    custom("TO_NUMBER TO_DECIMAL TO_NUMERIC", &[Any, Any], to_number).variadic(),
    custom("TRY_TO_NUMBER TRY_TO_DECIMAL TRY_TO_NUMERIC", &[Any, Any], to_number).variadic(),
    custom("TO_DOUBLE TRY_TO_DOUBLE", &[Any, Text], to_double).or(NO_FORMAT),
    custom("TO_BOOLEAN TRY_TO_BOOLEAN", &[Any], |call| to(call, &DataType::Boolean)),
    custom("TO_BINARY TRY_TO_BINARY", &[Any, Text], to_binary).or(&["'HEX'"]),
    custom("TO_GEOGRAPHY TRY_TO_GEOGRAPHY TO_GEOMETRY TRY_TO_GEOMETRY", &[Any], |call| to(call, &DataType::Geometry)),
    custom("TO_VARIANT", &[Any], to_variant),
];

pub fn failure(call: &Call<'_>) -> OnFailure {
    if call.name.starts_with("TRY_") { OnFailure::Null } else { OnFailure::Error }
}

fn to(mut call: Call<'_>, data_type: &DataType) -> Result<Value> {
    let [value] = call.take()?;
    cast(value, data_type, failure(&call))
}

/// Translates `TO_VARIANT`. For a variant, returns the canonical form, by which generated SQL can group.
fn to_variant(mut call: Call<'_>) -> Result<Value> {
    let [value] = call.take()?;
    convert::convert(json::to_canonical(value), &Type::Variant)
}

fn to_text(mut call: Call<'_>) -> Result<Value> {
    let [value, model] = call.take()?;
    let model = call.constant(&model, "a format")?;
    match (&value.ty, model.to_uppercase().as_str()) {
        (Type::Null, _) | (_, "AUTO") | (Type::Binary, "HEX") => convert::text(value),
        (Type::Binary, "BASE64") => Ok(value.apply(Type::TEXT, "to_base64($1)")),
        (Type::Binary, "UTF-8" | "UTF8") => Ok(value.apply(Type::TEXT, "decode($1)")),
        (Type::Number { .. } | Type::Float, _) => number_format::format(&value, model),
        (Type::Date | Type::Time | Type::Timestamp | Type::TimestampTz(_), _) => time_format::format(value, model),
        (other, _) => Err(call.unsupported(&format!("a format for {other}"))),
    }
}

fn to_date_time(mut call: Call<'_>, to: &DataType) -> Result<Value> {
    let [value, model] = call.take()?;
    let value = match (model.as_integer(), &value.ty) {
        (Some(scale), _) => convert::from_epoch(value, scale)?,
        _ if call.constant(&model, "a format")?.eq_ignore_ascii_case("AUTO") => match value.ty {
            Type::Number { .. } if call.name == "DATE" => convert::text(value)?,
            _ => value,
        },
        (_, Type::Date | Type::Time | Type::Timestamp | Type::TimestampTz(_)) => {
            return Err(crate::Error::invalid(format!("a format reads text, not a {}", value.ty)));
        }
        _ => time_format::parse(
            &convert::text(value)?,
            call.constant(&model, "a format")?,
            &declared(to)?,
            failure(&call),
        )?,
    };
    cast(value, to, failure(&call))
}

/// `TO_NUMBER(value [, format] [, precision [, scale]])`
fn to_number(mut call: Call<'_>) -> Result<Value> {
    let value = call.args.remove(0);
    let model = call.args.first().and_then(Value::as_text);
    let sizes =
        call.args.iter().skip(model.iter().len()).map(|size| call.constant_integer(size, "a precision or scale"));
    let to = match sizes.collect::<Result<Vec<_>>>()?.as_slice() {
        [] => DataType::INTEGER,
        sizes => names::data_type(&format!("NUMBER({})", list(sizes)))?,
    };
    read_number(&call, value, model.unwrap_or("AUTO"), &to)
}

fn to_double(mut call: Call<'_>) -> Result<Value> {
    let [value, model] = call.take()?;
    read_number(&call, value, call.constant(&model, "a format")?, &DataType::Float)
}

fn read_number(call: &Call<'_>, value: Value, model: &str, to: &DataType) -> Result<Value> {
    match model.eq_ignore_ascii_case("AUTO") {
        true => cast(value, to, failure(call)),
        false => number_format::parse(&convert::text(value)?, model, &declared(to)?, failure(call)),
    }
}

fn to_binary(mut call: Call<'_>) -> Result<Value> {
    let [value, encoding] = call.take()?;
    match call.constant(&encoding, "a format")?.to_uppercase().as_str() {
        "HEX" => cast(value, &DataType::BINARY, failure(&call)),
        "BASE64" => Ok(failure(&call).guard(&convert::text(value)?, Type::Binary, "from_base64($1)")),
        "UTF-8" | "UTF8" => Ok(convert::text(value)?.apply(Type::Binary, "encode($1)")),
        other => Err(call.unsupported(&format!("the format '{other}'"))),
    }
}
