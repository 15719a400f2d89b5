//! Date and time parts, and adding them to a date, time or timestamp.

use super::convert::{self, convert};
use super::types::Type;
use super::value::{Value, build};
use super::zone::{self, Zone};
use crate::{Error, Result};

/// A unit of time, largest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unit {
    Year,
    Quarter,
    Month,
    Week,
    Day,
    Hour,
    Minute,
    Second,
    Millisecond,
    Microsecond,
    Nanosecond,
}

/// Each unit's name in DuckDB, then its other names in Snowflake.
const UNITS: &[(Unit, &str)] = &[
    (Unit::Year, "year y yy yyy yyyy yr years yrs"),
    (Unit::Quarter, "quarter q qtr qtrs quarters"),
    (Unit::Month, "month mm mon mons months"),
    (Unit::Week, "week w wk weekofyear woy wy weeks"),
    (Unit::Day, "day d dd days dayofmonth"),
    (Unit::Hour, "hour h hh hr hours hrs"),
    (Unit::Minute, "minute m mi min minutes mins"),
    (Unit::Second, "second s sec seconds secs"),
    (Unit::Millisecond, "millisecond ms msec msecs milliseconds"),
    (Unit::Microsecond, "microsecond us usec usecs microseconds"),
    (Unit::Nanosecond, "nanosecond ns nsec nanosec nsecond nanoseconds nanosecs nseconds"),
];

/// Returns whether `name` is one of the space-separated `names`.
pub fn is_one_of(name: &str, names: &str) -> bool {
    names.split(' ').any(|known| known.eq_ignore_ascii_case(name))
}

impl Unit {
    pub fn named(name: &str) -> Result<Self> {
        let found = UNITS.iter().find(|(_, names)| is_one_of(name, names));
        found.map(|(unit, _)| *unit).ok_or_else(|| Error::invalid(format!("'{name}' is not a date or time part")))
    }

    pub fn name(self) -> &'static str {
        UNITS.iter().find(|(unit, _)| *unit == self).and_then(|(_, names)| names.split(' ').next()).unwrap_or_default()
    }
}

/// Adds `count` units. A date stays a date unless the unit is shorter than a day.
pub fn add(date_time: Value, count: Value, unit: Unit) -> Result<Value> {
    let count = convert::integer(count)?;
    let interval = match unit {
        Unit::Nanosecond if count.as_integer().is_some_and(|count| count % 1000 == 0) => {
            "to_microseconds($2 // 1000)".into()
        }
        Unit::Nanosecond => return Err(Error::unsupported("adding nanoseconds (timestamps store microseconds)")),
        Unit::Second => "to_microseconds($2 * CAST(1000000 AS BIGINT))".into(),
        Unit::Millisecond => "to_microseconds($2 * CAST(1000 AS BIGINT))".into(),
        _ if unit <= Unit::Day && count.as_integer().is_none() => format!("to_{}s(CAST($2 AS INTEGER))", unit.name()),
        _ => format!("to_{}s($2)", unit.name()),
    };
    let plus = |date_time: Value| Ok(build(date_time.ty.clone(), &format!("($1 + {interval})"), &[&date_time, &count]));
    match date_time.ty {
        Type::Time if unit <= Unit::Day => Err(Error::invalid(format!("cannot add {}s to a TIME", unit.name()))),
        Type::Date if unit <= Unit::Day => convert(plus(date_time.with_type(Type::Timestamp))?, &Type::Date),
        Type::Date => plus(date_time.with_type(Type::Timestamp)),
        Type::TimestampTz(Zone::Lost) if unit >= Unit::Week => plus(date_time),
        _ => zone::map_local_time(date_time, plus),
    }
}

/// Adds an interval such as `1 year, 3 days`, part by part, or subtracts it.
pub fn add_interval(date_time: Value, interval: &str, subtract: bool) -> Result<Value> {
    interval.split(',').try_fold(convert::date_time(date_time)?, |date_time, part| {
        let (count, unit) = parse_count_and_unit(part)?;
        add(date_time, Value::integer(if subtract { -count } else { count }), unit)
    })
}

/// Converts the single-unit interval `text` to a DuckDB literal.
pub fn interval(text: &str) -> Result<String> {
    parse_count_and_unit(text).map(|(count, unit)| format!("INTERVAL '{count} {}'", unit.name()))
}

fn parse_count_and_unit(text: &str) -> Result<(i64, Unit)> {
    let (count, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let count = count.trim().parse::<i32>().map_err(|_| Error::unsupported(format!("INTERVAL '{text}'")))?;
    Ok((count.into(), if unit.is_empty() { Unit::Second } else { Unit::named(unit.trim())? }))
}
