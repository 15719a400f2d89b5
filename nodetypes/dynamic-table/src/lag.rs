//! A dynamic table's target lag.

use nodetype::coalesce::Stored;
use nodetype::options::Units;
use nodetype::{Problem, Sql, ToSql};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const UNITS: Units = Units(&[("day", 86_400), ("hour", 3_600), ("minute", 60), ("second", 1)]);
/// Snowflake's minimum lag, in seconds.
const MIN_LAG_SECONDS: u64 = 60;

/// Equal durations are one value, so writing a lag in another unit changes nothing.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(extend(
    "pattern" = r"^(downstream|[1-9]\d* +(second|minute|hour|day)s?)$",
    "examples" = ["5 minutes", "1 hour", "downstream"]
))]
pub enum Lag {
    Downstream,
    Seconds(u64),
}

impl Lag {
    pub fn from_stored(stored: &Stored<'_>) -> Option<Self> {
        if stored.get_bool("downstreamOption") {
            return Some(Self::Downstream);
        }
        let span = stored.get_rows("lagSpecification").next()?;
        let written = format!("{} {}", span.get_text("lagValue")?, span.get_text("lagPeriod")?);
        written.try_into().map_err(|problem| stored.report_problem(problem)).ok()
    }
}

impl TryFrom<String> for Lag {
    type Error = Problem;

    fn try_from(written: String) -> Result<Self, Problem> {
        match UNITS.read(&written) {
            Some(seconds @ MIN_LAG_SECONDS..) => Ok(Self::Seconds(seconds)),
            Some(_) => {
                Err(Problem::new(format!("`{written}` is less than Snowflake's least lag")).help("write `1 minute`"))
            }
            None if written.trim().eq_ignore_ascii_case("downstream") => Ok(Self::Downstream),
            None => Err(Problem::new(format!("`{written}` is not a lag"))
                .help("write `downstream`, or a number of seconds, minutes, hours or days")),
        }
    }
}

impl From<Lag> for String {
    fn from(lag: Lag) -> Self {
        let Lag::Seconds(seconds) = lag else { return "downstream".to_owned() };
        UNITS.format_quantity(seconds)
    }
}

impl ToSql for Lag {
    fn write_sql(&self, out: &mut Sql) {
        match self {
            Self::Downstream => out.push_static("DOWNSTREAM"),
            Self::Seconds(_) => out.push(&String::from(*self)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn normalize_lag(written: &str) -> Option<String> {
        Lag::try_from(written.to_owned()).ok().map(String::from)
    }

    #[test]
    fn equal_durations_normalize_to_the_same_text() {
        for (written, spelling) in [("60 Minutes", "1 hour"), (" 90  seconds", "90 seconds"), ("2 day", "2 days")] {
            assert_eq!(normalize_lag(written).unwrap(), spelling);
        }
    }

    #[test]
    fn invalid_lags_are_rejected() {
        for written in ["", "5", "0 days", "59 seconds", "-1 hour", "1 week", "1 hour'; --"] {
            assert_eq!(normalize_lag(written), None, "{written}");
        }
    }
}
