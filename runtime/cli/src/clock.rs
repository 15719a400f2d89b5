//! The run timestamp: the current time, or the value of `--now`.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

/// Returns the current UTC time, truncated to milliseconds, which is the interval between versions.
pub fn read_clock() -> DateTime {
    TimeZone::UTC.to_datetime(Timestamp::from_millisecond(Timestamp::now().as_millisecond()).unwrap_or_default())
}

pub fn parse_timestamp(text: &str) -> Result<DateTime, &'static str> {
    let with_offset = text.parse::<Timestamp>().map(|timestamp| TimeZone::UTC.to_datetime(timestamp));
    let timestamp = with_offset.or_else(|_| text.parse()).ok().filter(|timestamp: &DateTime| timestamp.year() > 0);
    timestamp.ok_or("expected a time such as 2027-01-02 or 2027-01-02T03:00:00")
}
