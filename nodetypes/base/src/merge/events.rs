//! Step 2: selects the new or changed rows, each joined to the stored row of its key.

use nodetype::options::Lookback;
use nodetype::sql::{all, any, cast, lines, list};
use nodetype::{Column, DataType, Load, Refresh, Sql, sql};

use super::compare::{build_all_equal, build_any_different, is_newer, is_not_newer};
use super::guards::GuardViolation;
use super::{Deletes, Merge, VersionDates, Versioning, add_milliseconds};
use crate::key::collect_names;
use crate::role;

impl Merge<'_> {
    /// Defines `$EVENTS`: batch rows with these extra columns.
    ///
    /// | Column | Meaning |
    /// |---|---|
    /// | `$FAULT` | why the row fails the load |
    /// | `$KNOWN`, `$LIVE` | the key has a stored row; that row is current |
    /// | `$DELETE` | the row is a delete |
    /// | `$CHANGED` | the row differs enough from the stored row to start a version |
    /// | `$AT` | the desired start of a version that the row starts |
    /// | `$OLD_VERSION`, `$OLD_START`, `$OLD_END` | those of the stored row |
    /// | `$OLD_ID` | the id of the stored row, if it is closed and the load updates such rows |
    pub(super) fn define_events(&self, load: &Load<'_>) -> Sql {
        let (s, t) = (sql!("S"), sql!("T"));
        let is_undated = self.is_ordered().then(|| any(self.order.iter().map(|column| sql!("S.{column} IS NULL"))));
        let undated = is_undated
            .iter()
            .map(|is_undated| sql!(" WHEN {is_undated} THEN {violation}", violation = GuardViolation::Undated));
        let mut extras = vec![
            sql!(
                "CASE{undated} WHEN S.\"$TIED\" THEN {tied} END AS \"$FAULT\"",
                undated = list(undated),
                tied = GuardViolation::Tied
            ),
            sql!("T.\"$LIVE\" IS NOT NULL AS \"$KNOWN\""),
            sql!("COALESCE(T.\"$LIVE\", FALSE) AS \"$LIVE\""),
            sql!("{is_delete} AS \"$DELETE\"", is_delete = self.is_delete()),
        ];
        extras.push(sql!("{changed} AS \"$CHANGED\"", changed = self.starts_version(load)));
        if self.has_timeline() {
            extras.push(sql!("{at} AS \"$AT\"", at = self.build_desired_start(load)));
            extras.push(sql!(
                "COALESCE({version}, 0) AS \"$OLD_VERSION\"",
                version = self.build_stored_value(role::VERSION)
            ));
            extras.push(sql!("{start} AS \"$OLD_START\"", start = self.build_stored_value(role::START_DATE)));
            extras.push(sql!("{end} AS \"$OLD_END\"", end = self.build_stored_value(role::END_DATE)));
        }
        extras.extend(self.build_closed_row_id(&t).map(|_| sql!("T.\"$OLD_ID\"")));
        sql!(
            "\"$EVENTS\" AS (\nSELECT\n  S.*,\n  {extras}\nFROM \"$BATCH\" AS S\n\
             LEFT JOIN (\n{stored}\n) AS T ON {same_key}\n{filter}\n)",
            extras = lines(extras),
            stored = self.select_stored_rows(load),
            same_key = build_all_equal(&self.key, &s, &t),
            filter = self.build_event_filter(
                load,
                &any([sql!("S.\"$TIED\"")].into_iter().chain(is_undated).chain([self.is_change(load)]))
            ),
        )
    }

    /// Selects each key's current row, or else its last closed row; `$LIVE` is true for a current row.
    pub(super) fn select_stored_rows(&self, load: &Load<'_>) -> Sql {
        let this = load.this();
        let dates = [role::VERSION, role::START_DATE, role::END_DATE]
            .into_iter()
            .filter_map(|role| self.find_system_column(role));
        let columns: Vec<&Column> = self.node.data_columns().chain(dates).collect();
        let Some(flag) = self.find_system_column(role::CURRENT_FLAG) else {
            return sql!(
                "SELECT {columns}, TRUE AS \"$LIVE\" FROM {this} AS T WHERE {real}",
                real = all(self.is_real())
            );
        };
        let current = all([sql!("T.{flag} = 'Y'")].into_iter().chain(self.is_real()));
        let closed = all([sql!("T.{flag} IS DISTINCT FROM 'Y'")].into_iter().chain(self.is_real()));
        // A closed row is never compared and history tables are wide, so only key, order and system columns are read.
        let (key, order) = (collect_names(&self.key), collect_names(&self.order));
        let positions =
            |column: &&Column| column.system.is_some() || key.contains(&column.name) || order.contains(&column.name);
        let by_roles = |roles: &'static [&str]| roles.iter().filter_map(|role| self.find_system_column(role));
        let id = self.build_closed_row_id(&sql!("S")).map(|(id, _)| id);
        let latest_first = by_roles(&[role::VERSION])
            .chain(self.order.iter().copied().filter(|_| !self.is_versioned()))
            .chain(by_roles(&[role::START_DATE, role::CURRENT_FLAG, role::END_DATE]))
            .map(|column| sql!("S.{column}"))
            .chain(id.clone());
        sql!(
            "SELECT {columns}, TRUE AS \"$LIVE\", NULL AS \"$OLD_ID\" FROM {this} AS T WHERE {current}\nUNION ALL\n\
             SELECT {positions}, FALSE, {id}\nFROM (SELECT * FROM {this} AS T WHERE {closed}) AS S\n\
             WHERE NOT EXISTS (SELECT 1 FROM {this} AS T WHERE {current} AND {same_key})\n\
             QUALIFY ROW_NUMBER() OVER ({by_key} ORDER BY {latest_first}) = 1",
            positions = list(columns.iter().map(|column| positions(column).then(|| sql!("S.{column}")))),
            same_key = build_all_equal(&self.key, &sql!("S"), &sql!("T")),
            by_key = self.build_key_partition(),
            latest_first = list(latest_first.map(|value| sql!("{value} DESC NULLS LAST"))),
        )
    }

    /// Returns the system column with `role` of the stored row `T`, or NULL if a Coalesce node lacks it.
    pub(super) fn build_stored_value(&self, role: &str) -> Sql {
        let data_type = if role == role::VERSION { DataType::INTEGER } else { DataType::TIMESTAMP };
        self.find_system_column(role).map_or_else(|| cast(sql!("NULL"), &data_type), |column| sql!("T.{column}"))
    }

    fn is_delete(&self) -> Sql {
        self.marker.as_ref().map_or_else(|| sql!("FALSE"), |marker| sql!("COALESCE({marker.is_delete}, FALSE)"))
    }

    /// Returns a condition that is true where the row `S` is a change relative to the stored row `T`.
    fn is_change(&self, load: &Load<'_>) -> Sql {
        let (s, t, is_delete) = (sql!("S"), sql!("T"), self.is_delete());
        let differs = build_any_different(&self.payload, &s, &t);
        let Some(time) = self.order.first() else {
            let changes = sql!("NOT COALESCE(T.\"$LIVE\", FALSE) OR {differs}");
            return match self.marker.as_ref().map(|marker| marker.effect) {
                Some(Deletes::SoftDelete) => sql!("IFF({is_delete}, T.\"$LIVE\", {changes})"),
                Some(_) => sql!("IFF({is_delete}, T.\"$LIVE\" IS NOT NULL, {changes})"),
                None => changes,
            };
        };
        let is_as_old = build_all_equal(&self.order, &s, &t);
        let corrects = |days| {
            let recent = load.is_recent_among(time, Lookback::Count(u32::from(days)), self.is_retained());
            sql!("{is_as_old} AND {differs} AND {recent}")
        };
        let reasons = [
            Some(is_newer(&self.order, &s, &t)),
            // A key that was closed for its absence is reopened by any source row, however old.
            self.marker.is_none().then(|| sql!("NOT T.\"$LIVE\"")),
            (self.deletes_on_tie && self.marker.is_some()).then(|| sql!("{is_as_old} AND {is_delete}")),
            self.overwrites_on_tie.then(|| sql!("{is_as_old} AND {differs}")),
            self.lookback_days.map(corrects),
        ];
        any(reasons.into_iter().flatten())
    }

    /// Returns a condition that is true for a stored row `T` that this load retains. If removed rows determined the
    /// lookback window, a rerun would load more rows.
    fn is_retained(&self) -> Option<Sql> {
        let (s, t) = (sql!("S"), sql!("T"));
        let of_its_key =
            sql!("SELECT 1 FROM \"$SOURCE\" AS S WHERE {same_key}", same_key = build_all_equal(&self.key, &s, &t));
        (self.get_delete_effect() == Deletes::HardDelete).then(|| match self.marker {
            Some(_) => sql!(
                "NOT EXISTS ({of_its_key} AND {is_delete} AND {is_not_stale})",
                is_delete = self.is_delete(),
                is_not_stale = is_not_newer(&self.order, &t, &s),
            ),
            None => sql!("EXISTS ({of_its_key})"),
        })
    }

    /// Returns a condition that is true where `S` starts a version after the current row `T`. When reprocessing, only a
    /// newer row does.
    fn starts_version(&self, load: &Load<'_>) -> Sql {
        let (s, t) = (sql!("S"), sql!("T"));
        let changed = match &self.versioning {
            Versioning::OnChangeOf(tracked) => build_any_different(tracked, &s, &t),
            versioning => sql!("{always}", always = matches!(versioning, Versioning::EveryRow)),
        };
        all([changed].into_iter().chain((load.refresh == Refresh::Reprocess).then(|| is_newer(&self.order, &s, &t))))
    }

    /// Returns the clauses that keep the relevant `admitted` rows and, when reprocessing, corrections of a current row.
    fn build_event_filter(&self, load: &Load<'_>, admitted: &Sql) -> Sql {
        let (s, t) = (sql!("S"), sql!("T"));
        let is_newer = is_newer(&self.order, &s, &t);
        let is_latest = |partition: Sql| {
            let (by_key, newest_first) = (self.build_key_partition(), self.build_sort_keys(&sql!("DESC NULLS FIRST")));
            sql!("ROW_NUMBER() OVER ({by_key}{partition} ORDER BY {newest_first}) = 1")
        };
        // Without versions, only a key's latest row is relevant, plus its latest data row if deletes are soft. With
        // versions, a reopened key must not replay rows that were already loaded.
        let by_kind = self.folds_deletes().then(|| sql!(", {is_delete}", is_delete = self.is_delete()));
        let is_relevant = (self.is_ordered() && !(self.is_versioned() && self.marker.is_some())).then(|| {
            any([is_latest(by_kind.unwrap_or_default()), sql!("S.\"$TIED\"")]
                .into_iter()
                .chain(self.is_versioned().then(|| is_newer.clone())))
        });
        if load.refresh == Refresh::Reprocess && self.is_ordered() {
            let corrects = all([
                sql!("T.\"$LIVE\" AND NOT {is_newer} AND NOT {is_delete}", is_delete = self.is_delete()),
                build_any_different(&self.payload, &s, &t),
                is_latest(if self.is_versioned() { sql!(", {is_newer}") } else { Sql::default() }),
            ]);
            return sql!("QUALIFY {admitted} AND {is_relevant} OR {corrects}", is_relevant = all(is_relevant));
        }
        match is_relevant {
            Some(is_relevant) => sql!("WHERE {admitted}\nQUALIFY {is_relevant}"),
            None => sql!("WHERE {admitted}"),
        }
    }

    pub(super) fn build_desired_start(&self, load: &Load<'_>) -> Sql {
        let overridden = self.find_system_column(role::START_DATE).filter(|column| column.is_selected());
        match (self.version_dates, self.order.first(), overridden) {
            (VersionDates::LastModified, Some(column), _) => {
                let in_utc = sql::convert_to_utc(sql!("S.{column}"), &column.data_type);
                // Rows that differ only in a later `order` column still need distinct start dates.
                let (start, end) = (self.build_stored_value(role::START_DATE), self.build_stored_value(role::END_DATE));
                let (own, earliest) =
                    (cast(in_utc, &DataType::TIMESTAMP), add_milliseconds(sql!("IFF(T.\"$LIVE\", {start}, {end})"), 1));
                sql!("IFF({earliest} > {own}, {earliest}, {own})")
            }
            (_, _, Some(column)) => sql!("S.{column}"),
            _ => load.now(),
        }
    }
}
