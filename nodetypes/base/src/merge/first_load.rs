//! The load of an empty table from a source that has each key once: every row is its key's first version.

use nodetype::sql::{all, any, list};
use nodetype::{FirstLoad, Load, Sql, sql};

use super::{Merge, VersionDates};
use crate::role;

impl Merge<'_> {
    /// Returns the statements of the first load, or `None` if a row may be more than a plain first version.
    pub(super) fn build_first_load(&self, load: &Load<'_>) -> Option<FirstLoad> {
        if self.marker.is_some() || self.version_dates != VersionDates::LoadTime {
            return None;
        }
        let dates = self
            .find_system_column(role::START_DATE)
            .zip(self.find_system_column(role::END_DATE))
            .filter(|_| self.ends_versions());
        let starts_after_end = dates.map(|(_, end)| {
            let (start, end) = (self.build_desired_start(load), self.build_new_value(load, end));
            sql!("{end} < {start}")
        });
        let reads_source = dates.is_some_and(|(start, end)| start.is_selected() || end.is_selected());
        let has_invalid_dates =
            starts_after_end.map(|test| if reads_source { sql!("COUNT_IF({test}) > 0") } else { test });
        let (this, columns) = (load.this(), load.targets());
        let is_undated = self.order.iter().map(|column| sql!("COUNT(S.{column}) = 0"));
        let insert = sql!(
            "INSERT INTO {this} ({columns})\nWITH \"$SOURCE\" AS (\n{source}\n)\nSELECT {values}\nFROM \"$SOURCE\" AS S\n\
             WHERE (SELECT COUNT(*) FROM (SELECT 1 FROM \"$SOURCE\" AS S GROUP BY {key} HAVING {needs_merge}) AS R) = 0{order_by}",
            source = Self::select_source(load),
            values = self.build_new_row(load, |role| self.build_first_version_value(load, role)),
            key = list(self.key.iter().map(|column| column.build_comparable_value(sql!("S")))),
            needs_merge = any([sql!("COUNT(*) > 1")].into_iter().chain(is_undated).chain(has_invalid_dates)),
            order_by = load.build_order_by(),
        );
        let stored = sql!("SELECT 1 FROM {this} AS T WHERE {real} LIMIT 1", real = all(self.is_real()));
        Some(FirstLoad { stored, insert })
    }

    fn build_first_version_value(&self, load: &Load<'_>, role: &str) -> Option<Sql> {
        match (role, self.first_valid_from) {
            (role::VERSION, _) => Some(sql!("1")),
            (role::CURRENT_FLAG, _) => Some(sql!("'Y'")),
            (role::START_DATE, Some(first)) => {
                Some(sql!("LEAST({first}, {start})", start = self.build_desired_start(load)))
            }
            (role::START_DATE, None) => Some(self.build_desired_start(load)),
            _ => None,
        }
    }
}
