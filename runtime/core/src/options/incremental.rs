//! Reading only the new part of a source.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ColumnRef;
use super::Units;
use crate::data_type::DataType;
use crate::diagnostic::{Problem, Problems};
use crate::node::Node;
use crate::sql;
use crate::sql::Sql;

/// Which source rows a load reads.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Incremental {
    /// A timestamp, date or rising number. Each source is read from its own latest loaded value on.
    pub column: ColumnRef,
    /// How much further back to read, for rows that arrive late.
    #[serde(default)]
    pub lookback: Lookback,
}

/// A distance back from a column's latest value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a whole number, or a period such as `3 hours`")]
pub enum Lookback {
    /// Days for a date or a timestamp, and otherwise the column's own units.
    #[schemars(title = "Lookback count")]
    Count(u32),
    /// A length of time.
    #[schemars(title = "Lookback period")]
    Period(Period),
}

impl Lookback {
    /// Returns the value that lies this far before `latest`, a value of `data_type`.
    pub(crate) fn subtract_from(self, latest: Sql, data_type: &DataType) -> Sql {
        match self {
            Self::Count(0) => latest,
            Self::Count(days) if data_type.is_time() => sql!("DATEADD(day, -{days}, {latest})"),
            Self::Count(units) => sql!("{latest} - {units}"),
            Self::Period(period) => period.before(&latest),
        }
    }
}

impl Default for Lookback {
    fn default() -> Self {
        Self::Count(0)
    }
}

/// A length of time, such as `90 minutes`, `3 hours`, `1 day` or `2 weeks`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(extend("pattern" = r"^\d{1,6} *(minute|hour|day|week)s?$", "examples" = ["3 hours", "1 day"]))]
pub struct Period {
    minutes: u64,
}

const UNITS: Units = Units(&[("week", 7 * 24 * 60), ("day", 24 * 60), ("hour", 60), ("minute", 1)]);

impl Period {
    /// Returns the time that lies this long before another.
    pub fn before(self, time: &Sql) -> Sql {
        sql!("DATEADD(minute, -{minutes}, {time})", minutes = self.minutes)
    }
}

impl FromStr for Period {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        UNITS.read(text).map(|minutes| Self { minutes }).ok_or_else(|| {
            Problem::new(format!("`{text}` is not a period")).help("write a number of minutes, hours, days or weeks")
        })
    }
}

impl TryFrom<String> for Period {
    type Error = Problem;

    fn try_from(text: String) -> Result<Self, Problem> {
        text.parse()
    }
}

impl fmt::Display for Period {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&UNITS.format_quantity(self.minutes))
    }
}

impl From<Period> for String {
    fn from(period: Period) -> Self {
        period.to_string()
    }
}

impl Incremental {
    pub(super) fn check(&self, node: &Node, problems: &mut Problems) {
        let Some(column) = node.find_column(&self.column) else { return };
        let (name, data_type) = (&column.name, &column.data_type);
        let is_number = matches!(data_type, DataType::Number { .. });
        let problem = if node.settings.deletes_by_absence {
            Problem::new("`incremental` reads only part of the source, so all the rest would be deleted as absent")
                .help("remove one of the two, and have the source mark its deletes")
        } else if !column.is_selected() || !data_type.is_time() && !is_number {
            Problem::new(format!("`{name}` cannot tell which source rows are new"))
                .help("name a timestamp, a date or a rising number that the source supplies")
        } else if is_number && matches!(self.lookback, Lookback::Period(_)) {
            Problem::new(format!("`{name}` is a number, so its `lookback` cannot be a period")).help("give a number")
        } else {
            return;
        };
        problems.option("incremental", problem);
    }
}
