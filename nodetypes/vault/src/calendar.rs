//! The periods that snapshots can begin.

use nodetype::{Sql, ToSql, sql};

/// A calendar period. Renders in SQL as its date part.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the variants are the periods of the same names")]
pub enum Period {
    Day,
    Week,
    Month,
    Quarter,
    Year,
}

impl Period {
    /// All periods, the shortest first.
    pub const ALL: [Self; 5] = [Self::Day, Self::Week, Self::Month, Self::Quarter, Self::Year];

    /// Returns the SQL date part.
    pub fn name(self) -> &'static str {
        match self {
            Self::Day => "DAY",
            Self::Week => "WEEK",
            Self::Month => "MONTH",
            Self::Quarter => "QUARTER",
            Self::Year => "YEAR",
        }
    }

    /// Returns the name of the snapshot column that flags the first day of this period.
    pub fn flag_column_name(self) -> String {
        format!("IS_BEGINNING_OF_{}", self.name())
    }

    /// Returns a condition that is true where `timestamp` is on this period's first day. Weeks always begin on Monday.
    pub fn build_start_condition(self, timestamp: &impl ToSql) -> Sql {
        match self {
            Self::Day => sql!("TRUE"),
            Self::Week => sql!("DAYOFWEEKISO({timestamp}) = 1"),
            _ => sql!("DATE_TRUNC({self}, {timestamp}) = DATE_TRUNC(DAY, {timestamp})"),
        }
    }
}

impl ToSql for Period {
    fn write_sql(&self, out: &mut Sql) {
        out.push_static(self.name());
    }
}
