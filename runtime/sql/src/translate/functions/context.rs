//! Functions for the current time, the session context and generated values.

use super::definition::Param::*;
use super::definition::*;
use crate::Result;
use crate::translate::convert::convert;
use crate::translate::types::Type;
use crate::translate::value::{Value, build};

const UTC: Returns = Some(Type::UTC);
/// Version 5: a digest of the namespace and the name, with the version and the variant written over six of its bits.
const NAMED_UUID: &str = "invoke(lambda _h: CAST(CAST(_h[1:12] || '5' || _h[14:16] \
    || translate(_h[17], '01234567cdef', '89ab89ab89ab') || _h[18:32] AS UUID) AS VARCHAR), \
    sha1(unhex(replace(CAST(CAST($1 AS UUID) AS VARCHAR), '-', '')) || encode($2)))";

#[rustfmt::skip]
pub const FUNCTIONS: &[Function] = &[
    template("CURRENT_TIMESTAMP LOCALTIMESTAMP GETDATE SYSTIMESTAMP", &[], UTC, "now()"),
    custom("CURRENT_TIMESTAMP LOCALTIMESTAMP", &[Int], |call| now_as("TIMESTAMP_LTZ", &call)),
    template("SYSDATE", &[], Some(Type::Timestamp), "make_timestamp(epoch_us(now()))"),
    template("CURRENT_DATE", &[], DATE, "CAST(make_timestamp(epoch_us(now())) AS DATE)"),
    custom("CURRENT_TIME LOCALTIME", &[Int], |call| now_as("TIME", &call)).or(&["9"]),
    template("CURRENT_USER", &[], TEXT, "upper(current_user())"),
    template("CURRENT_ROLE", &[], TEXT, "upper(current_role())"),
    template("CURRENT_DATABASE", &[], TEXT, "upper(current_database())"),
    template("CURRENT_SCHEMA", &[], TEXT, "upper(current_schema())"),
    template("CURRENT_WAREHOUSE", &[], TEXT, "CAST(NULL AS VARCHAR)"),
    template("UUID_STRING", &[], Some(Type::Text(Some(36))), "CAST(uuid() AS VARCHAR)"),
    template("UUID_STRING", &[Text, Text], Some(Type::Text(Some(36))), NAMED_UUID),
    template("RANDOM", &[], Some(Type::integer(19)), "CAST((random() - 0.5) * 1.8446744073709e19 AS BIGINT)"),
    custom("UNIFORM", &[Number, Number, Any], uniform),
    template("SEQ4 SEQ8", &[Any], INTEGER, "(row_number() OVER () - 1)").or(&["0"]),
    custom("SEQ1 SEQ2", &[Any], |call| Ok(translate_short_sequence(&call))).or(&["0"]),
];

fn now_as(data_type: &str, call: &Call<'_>) -> Result<Value> {
    let to = crate::names::data_type(&format!("{data_type}({})", call.fill(Type::Other, "$1")))?;
    crate::translate::cast::cast(Value::new(Type::UTC, "now()"), &to, crate::translate::convert::OnFailure::Error)
}

/// Translates `SEQ1` and `SEQ2`. Their wraparound is unverified, so they fail beyond the maximum signed value.
fn translate_short_sequence(call: &Call<'_>) -> Value {
    let (name, rows) = (call.name, if call.name == "SEQ1" { 128 } else { 32_768 });
    let rejection = format!("error('{name} over more than {rows} rows is not supported on DuckDB')");
    Value::new(Type::BIGINT, format!("if(row_number() OVER () > {rows}, {rejection}, row_number() OVER () - 1)"))
}

fn uniform(mut call: Call<'_>) -> Result<Value> {
    let [low, high, generator] = call.take()?;
    if !generator.is_random() {
        return Err(call.unsupported("a generator other than RANDOM()"));
    }
    let ty = Type::common([&low.ty, &high.ty])?;
    let template = match ty.digits() {
        Some((_, 0)) => "($1 + floor(random() * ($2 - $1 + 1)))",
        _ => "($1 + random() * ($2 - $1))",
    };
    convert(build(Type::Float, template, &[&low, &high]), &ty)
}
