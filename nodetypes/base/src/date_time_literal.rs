//! A date or timestamp in an option.

use std::str::FromStr;

use jiff::civil::{Date, DateTime, date};
use nodetype::{Problem, Sql, ToSql};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A date or a timestamp in ISO 8601, such as `1900-01-01` or `1900-01-01 12:00:00`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(extend("pattern" = r"^\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d{1,9})?)?)?$"))]
#[schemars(extend("examples" = ["2024-01-31", "2024-01-31 18:30:00"]))]
pub struct DateTimeLiteral(#[schemars(with = "String")] DateTime);

impl DateTimeLiteral {
    /// The date that conventionally represents "unknown".
    pub const START_OF_1900: Self = Self(date(1900, 1, 1).at(0, 0, 0, 0));

    /// Creates a literal from `date_time`.
    pub const fn new(date_time: DateTime) -> Self {
        Self(date_time)
    }

    /// Parses `text` as `DD-MM-YYYY`.
    pub fn parse_day_first(text: &str) -> Result<Self, jiff::Error> {
        Date::strptime("%d-%m-%Y", text.trim()).map(|date| Self(date.into()))
    }
}

impl FromStr for DateTimeLiteral {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        text.trim().parse().map(Self).map_err(|_| {
            Problem::new(format!("`{text}` is not a date or timestamp")).help("write YYYY-MM-DD or YYYY-MM-DD HH:MM:SS")
        })
    }
}

impl TryFrom<String> for DateTimeLiteral {
    type Error = Problem;

    fn try_from(text: String) -> Result<Self, Problem> {
        text.parse()
    }
}

impl ToSql for DateTimeLiteral {
    fn write_sql(&self, out: &mut Sql) {
        out.push(&self.0);
    }
}
