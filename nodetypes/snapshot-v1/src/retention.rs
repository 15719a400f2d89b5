//! How long the snapshots of one tier stay active.

use std::borrow::Cow;

use nodetype::coalesce::Stored;
use nodetype::{Column, Problem, Sql, format_count, sql};
use nodetype_vault::Period;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

/// `forever`, or a count and a period.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) enum Retention {
    Forever,
    For(u16, Period),
}

impl Retention {
    /// Returns a condition that is true where `timestamp` is within the retention, or `None` for `Forever`.
    pub fn covers(self, timestamp: &Column, now: &Sql) -> Option<Sql> {
        let Self::For(count, period) = self else { return None };
        Some(sql!("DATE_TRUNC(DAY, {timestamp}) >= DATEADD({period}, -{count}, {now})"))
    }

    /// Reads Coalesce's retention for `tier`, or returns `None` if it is blank.
    pub fn from_stored(stored: &Stored<'_>, tier: &str) -> Option<Self> {
        if stored.get_bool(&format!("{tier}_snapshots_forever")) {
            return Some(Self::Forever);
        }
        let [count, unit] = ["duration", "unit"].map(|part| stored.get_text(&format!("{tier}_snapshot_{part}")));
        Self::try_from(format!("{} {}", count?, unit?)).map_err(|problem| stored.report_problem(problem)).ok()
    }
}

impl TryFrom<String> for Retention {
    type Error = Problem;

    fn try_from(written: String) -> Result<Self, Problem> {
        let period = |unit: &str| Period::ALL.into_iter().find(|period| period.name() == unit.trim_end_matches('S'));
        let parsed = match *written.to_uppercase().split_whitespace().collect::<Vec<_>>() {
            ["FOREVER"] => Some(Self::Forever),
            [count, unit] => count.parse().ok().zip(period(unit)).map(|(count, period)| Self::For(count, period)),
            _ => None,
        };
        parsed.ok_or_else(|| {
            Problem::new(format!("`{written}` is not a span of time"))
                .help("write `forever`, or a number of days, weeks, months, quarters or years")
        })
    }
}

impl From<Retention> for String {
    fn from(retention: Retention) -> Self {
        match retention {
            Retention::Forever => "forever".to_owned(),
            Retention::For(count, period) => format_count(count, &period.name().to_lowercase()),
        }
    }
}

impl JsonSchema for Retention {
    fn schema_name() -> Cow<'static, str> {
        "Retention".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let pattern = r"^(forever|\d+ +(day|week|month|quarter|year)s?)$";
        json_schema!({ "type": "string", "pattern": pattern, "examples": ["30 days", "1 year", "forever"] })
    }
}
