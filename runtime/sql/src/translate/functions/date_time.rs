//! Functions on dates, times and timestamps. Weeks start on Monday and are numbered as in ISO 8601.

use super::definition::Param::*;
use super::definition::*;
use crate::translate::calendar::{self, Unit, is_one_of};
use crate::translate::convert::{self, convert};
use crate::translate::types::Type;
use crate::translate::value::{Value, build};
use crate::translate::zone::{self, Zone};
use crate::{Error, Result};

const TIMESTAMP: Returns = Some(Type::Timestamp);
const NAME: Returns = Some(Type::Text(Some(3)));

#[rustfmt::skip]
pub const FUNCTIONS: &[Function] = &[
    custom("DATEADD TIMEADD TIMESTAMPADD", &[Part, Int, DateTimeLiteral], add),
    custom("DATEDIFF TIMEDIFF TIMESTAMPDIFF", &[Part, Any, Any], translate_date_diff),
    custom("DATE_TRUNC", &[Part, DateTimeLiteral], truncate),
    custom("DATE_PART", &[Part, DateTimeLiteral], |mut call| call.take().and_then(|[part, value]| date_part(call.constant(&part, "a part")?, value))),
    custom("YEAR QUARTER MONTH WEEK DAY HOUR MINUTE SECOND WEEKISO WEEKOFYEAR YEAROFWEEK YEAROFWEEKISO DAYOFMONTH DAYOFWEEK DAYOFWEEKISO DAYOFYEAR",
        &[DateTimeLiteral], |mut call| call.take().and_then(|[value]| date_part(call.name, value))),
    template("DAYNAME", &[Clock], NAME, "strftime($1, '%a')"),
    template("MONTHNAME", &[Clock], NAME, "strftime($1, '%b')"),
    custom("LAST_DAY", &[Date, Part], last_day).or(&["'month'"]),
    custom("NEXT_DAY", &[Date, Text], |call| Ok(fill_weekday_template(&call, "($1 + CAST((@ - isodow($1) + 6) % 7 + 1 AS INTEGER))"))),
    custom("PREVIOUS_DAY", &[Date, Text], |call| Ok(fill_weekday_template(&call, "($1 - CAST((isodow($1) - @ + 6) % 7 + 1 AS INTEGER))"))),
    custom("ADD_MONTHS", &[DateTimeLiteral, Int], add_months),
    template("MONTHS_BETWEEN", &[Clock, Clock], Some(Type::Number { precision: 27, scale: 6 }),
        "CAST(date_diff('month', $2, $1) + CASE WHEN day($1) = day($2) OR day($1) = day(last_day($1)) AND day($2) = day(last_day($2)) THEN 0 \
         ELSE (epoch($1) - epoch(date_trunc('month', $1)) - epoch($2) + epoch(date_trunc('month', $2))) / 2678400 END AS DECIMAL(27,6))"),
    custom("TIME_SLICE", &[Clock, Int, Text, Text], time_slice).or(&["'START'"]),
    // A part beyond its range carries over: month 13 is January of the next year.
    template("DATE_FROM_PARTS DATEFROMPARTS", &[Int, Int, Int], DATE,
        "CAST(make_date($1, 1, 1) + to_months(CAST($2 - 1 AS INTEGER)) + to_days(CAST($3 - 1 AS INTEGER)) AS DATE)"),
    template("TIME_FROM_PARTS TIMEFROMPARTS", &[Int, Int, Int, Int], Some(Type::Time),
        "(TIME '00:00' + to_hours($1) + to_minutes($2) + to_seconds($3) + to_microseconds($4 // 1000))").or(&["0"]),
    template("TIMESTAMP_FROM_PARTS TIMESTAMPFROMPARTS TIMESTAMP_NTZ_FROM_PARTS", &[Date, Clock], TIMESTAMP, "($1 + CAST($2 AS TIME))"),
    template("TIMESTAMP_FROM_PARTS TIMESTAMPFROMPARTS TIMESTAMP_NTZ_FROM_PARTS", &[Int, Int, Int, Int, Int, Int, Int], TIMESTAMP,
        "(make_date($1, 1, 1) + to_months(CAST($2 - 1 AS INTEGER)) + to_days(CAST($3 - 1 AS INTEGER)) \
         + to_hours($4) + to_minutes($5) + to_seconds($6) + to_microseconds($7 // 1000))").or(&["0"]),
    custom("TIMESTAMP_LTZ_FROM_PARTS TIMESTAMPLTZFROMPARTS", &[Int, Int, Int, Int, Int, Int, Int],
        |call| convert(super::call("TIMESTAMP_FROM_PARTS", call.args)?, &Type::UTC)).or(&["0"]),
    custom("TIMESTAMP_TZ_FROM_PARTS TIMESTAMPTZFROMPARTS", &[Int, Int, Int, Int, Int, Int, Int, Text], from_parts_in_zone).or(&["0", "'UTC'"]),
    custom("CONVERT_TIMEZONE", &[Text, Any], to_zone),
    template("CONVERT_TIMEZONE", &[Text, Text, Clock], TIMESTAMP, "timezone($2, timezone($1, CAST($3 AS TIMESTAMP)))"),
];

/// The parts that are not units, by their names.
const OTHER_PARTS: &[(&str, &str)] = &[
    ("dayofweek weekday dow dw", "dayofweek($1)"),
    ("dayofweekiso dayofweek_iso weekday_iso dow_iso dw_iso", "isodow($1)"),
    ("dayofyear yearday doy dy", "dayofyear($1)"),
    ("weekiso week_iso weekofyeariso weekofyear_iso", "week($1)"),
    ("yearofweek yearofweekiso", "isoyear($1)"),
];

fn unit(call: &Call<'_>, part: &Value) -> Result<Unit> {
    Unit::named(call.constant(part, "a part")?)
}

fn date_part(part: &str, value: Value) -> Result<Value> {
    let from_timestamp = |template| Ok(value.apply(Type::integer(19), template));
    let template = match part.to_lowercase().trim_end_matches('s') {
        "epoch" | "epoch_second" => return from_timestamp("CAST(floor(epoch($1)) AS BIGINT)"),
        "epoch_millisecond" => return from_timestamp("epoch_ms(date_trunc('millisecond', $1))"),
        "epoch_microsecond" => return from_timestamp("epoch_us($1)"),
        "epoch_nanosecond" => return from_timestamp("epoch_ns($1)"),
        "timezone_hour" | "tzh" => return Ok(zone::offset(&value)?.apply(Type::BIGINT, "hour($1)")),
        "timezone_minute" | "tzm" => return Ok(zone::offset(&value)?.apply(Type::BIGINT, "minute($1)")),
        _ => match OTHER_PARTS.iter().find(|(names, _)| is_one_of(part, names)) {
            Some((_, template)) => (*template).to_owned(),
            None => match Unit::named(part)? {
                Unit::Nanosecond => {
                    return Ok(
                        zone::to_local_time(value)?.apply(Type::integer(9), "(microsecond($1) % 1000000 * 1000)")
                    );
                }
                Unit::Millisecond | Unit::Microsecond => {
                    return Err(Error::invalid(format!("{part} cannot be extracted")));
                }
                unit => format!("{}($1)", unit.name()),
            },
        },
    };
    Ok(zone::to_local_time(value)?.apply(Type::integer(4), &template))
}

fn add(mut call: Call<'_>) -> Result<Value> {
    let [part, count, date_time] = call.take()?;
    calendar::add(date_time, count, unit(&call, &part)?)
}

/// Counts the boundaries of a unit between two dates, times or timestamps.
fn translate_date_diff(mut call: Call<'_>) -> Result<Value> {
    let [part, start, end] = call.take()?;
    let unit = unit(&call, &part)?;
    let has_time = start.ty == Type::Time || end.ty == Type::Time;
    let plain = |date_time: Value| match date_time.ty {
        Type::Null | Type::Text(_) | Type::Variant if has_time => convert(date_time, &Type::Time),
        Type::TimestampTz(_) if unit > Unit::Day => Ok(date_time.apply(Type::Timestamp, "CAST($1 AS TIMESTAMP)")),
        _ => zone::to_local_time(convert::date_time(date_time)?),
    };
    let template = match unit {
        Unit::Week => "(date_diff('day', date_trunc('week', $1), date_trunc('week', $2)) // 7)".into(),
        Unit::Nanosecond => "(date_diff('microsecond', $1, $2) * CAST(1000 AS HUGEINT))".into(),
        _ => format!("date_diff('{}', $1, $2)", unit.name()),
    };
    let precision = if unit <= Unit::Minute { 9 } else { 18 };
    Ok(build(
        Type::integer(if unit == Unit::Nanosecond { 38 } else { precision }),
        &template,
        &[&plain(start)?, &plain(end)?],
    ))
}

fn truncate(mut call: Call<'_>) -> Result<Value> {
    let [part, date_time] = call.take()?;
    let name = unit(&call, &part)?.min(Unit::Microsecond).name();
    zone::map_local_time(date_time, |date_time| {
        let template = match date_time.ty {
            Type::Date => format!("CAST(date_trunc('{name}', $1) AS DATE)"),
            Type::Time => format!("CAST(date_trunc('{name}', DATE '1970-01-01' + $1) AS TIME)"),
            _ => format!("date_trunc('{name}', $1)"),
        };
        Ok(date_time.apply(date_time.ty.clone(), &template))
    })
}

fn last_day(mut call: Call<'_>) -> Result<Value> {
    let [date, part] = call.take()?;
    match unit(&call, &part)? {
        unit if unit < Unit::Day => {
            let name = unit.name();
            Ok(date.apply(Type::Date, &format!("(CAST(date_trunc('{name}', $1) + to_{name}s(1) AS DATE) - 1)")))
        }
        unit => Err(Error::invalid(format!("a {} has no last day", unit.name()))),
    }
}

/// Fills `template`, in which `@` is the number of the weekday that `$2` names.
fn fill_weekday_template(call: &Call<'_>, template: &str) -> Value {
    let number = "coalesce(list_position(['mo', 'tu', 'we', 'th', 'fr', 'sa', 'su'], lower(left(ltrim($2), 2))), \
        error('''' || $2 || ''' is not a day of the week'))";
    call.fill(Type::Date, &template.replace('@', number))
}

/// Unlike in `DATEADD`, the last day of a month stays the last day.
fn add_months(mut call: Call<'_>) -> Result<Value> {
    let [date_time, count] = call.take()?;
    let template = "CASE WHEN day($1) = day(last_day($1)) THEN $1 + to_days(1) + to_months(CAST($2 AS INTEGER)) - to_days(1) \
        ELSE $1 + to_months(CAST($2 AS INTEGER)) END";
    zone::map_local_time(date_time, |date_time| {
        convert(build(Type::Timestamp, template, &[&date_time, &count]), &date_time.ty)
    })
}

fn time_slice(mut call: Call<'_>) -> Result<Value> {
    let [date_time, length, part, edge] = call.take()?;
    let unit = unit(&call, &part)?;
    let width = calendar::interval(&format!("{} {}", call.constant_integer(&length, "a length")?, unit.name()))?;
    let origin = if unit == Unit::Week { "1969-12-29" } else { "1970-01-01" };
    let end = if call.constant(&edge, "an edge")?.eq_ignore_ascii_case("END") {
        format!(" + {width}")
    } else {
        String::new()
    };
    let template = format!("(time_bucket({width}, CAST($1 AS TIMESTAMP), TIMESTAMP '{origin}'){end})");
    convert(date_time.apply(Type::Timestamp, &template), &date_time.ty)
}

fn from_parts_in_zone(mut call: Call<'_>) -> Result<Value> {
    let name = call.args.pop().unwrap_or_else(Value::null);
    let local = super::call("TIMESTAMP_FROM_PARTS", call.args)?;
    let timestamp = build(Type::UTC, "timezone($1, $2)", &[&name, &local]);
    super::call("CONVERT_TIMEZONE", vec![name, timestamp])
}

/// Converts a timestamp to another time zone, keeping its UTC value.
fn to_zone(mut call: Call<'_>) -> Result<Value> {
    let [name, date_time] = call.take()?;
    let timestamp = convert(date_time, &Type::UTC)?;
    Ok(match name.as_text() {
        Some("UTC" | "GMT" | "Etc/UTC") => timestamp.with_type(Type::UTC),
        Some(_) => timestamp.with_type(Type::TimestampTz(Zone::Named(name.sql.into()))),
        None => {
            let local = zone::in_zone(&timestamp, &name);
            zone::with_local_time(timestamp, &local, false)
        }
    })
}
