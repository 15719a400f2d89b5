//! Step 3: one row for each version that the events start or change.

use nodetype::sql::{any, lines};
use nodetype::{Column, Load, Sql, sql};

use super::{Deletes, Merge, VersionDates, Versioning, add_milliseconds};
use crate::key::collect_names;

impl Merge<'_> {
    /// Defines `$VERSIONS`: the events' columns, and these.
    ///
    /// | Column | Meaning |
    /// |---|---|
    /// | `$STEP` | 0 for the stored row, and from 1 for the new versions in their order |
    /// | `$FIRST` | the row is its key's first in `$VERSIONS` |
    /// | `$HAS_DATA` | at least one of the version's events is not a delete |
    /// | `$DELETED`, `$DELETED_AT` | a delete ends the version; the time of that delete |
    /// | `$PURGED` | the key's stored rows are removed |
    /// | `$START`, `$NEXT_START` | the start of the version and of its successor |
    pub(super) fn define_versions(&self, load: &Load<'_>) -> Sql {
        if self.is_ordered() && self.is_versioned() {
            return self.define_sequenced_versions(load);
        }
        let opens = match self.is_versioned() {
            true => sql!("NOT S.\"$LIVE\" OR S.\"$CHANGED\""),
            false => sql!("NOT S.\"$KNOWN\""),
        };
        let opens = if self.stores_tombstones() { opens } else { sql!("NOT S.\"$DELETE\" AND ({opens})") };
        let mut extras = vec![
            sql!("IFF({opens}, 1, 0) AS \"$STEP\""),
            sql!("TRUE AS \"$FIRST\""),
            sql!("NOT S.\"$DELETE\" AS \"$HAS_DATA\""),
            sql!("FALSE AS \"$PURGED\""),
        ];
        if self.has_timeline() {
            extras.push(sql!("{now} AS \"$DELETED_AT\"", now = load.now()));
            extras.push(sql!("S.\"$AT\" AS \"$START\""));
            extras.push(sql!("CAST(NULL AS TIMESTAMP_NTZ) AS \"$NEXT_START\""));
        }
        if !self.folds_deletes() {
            extras.push(sql!("S.\"$DELETE\" AS \"$DELETED\""));
            return define_step("$VERSIONS", "$EVENTS", &sql!("S.*"), extras, None);
        }
        let (by_key, newest_first) = (self.build_key_partition(), self.build_sort_keys(&sql!("DESC NULLS FIRST")));
        extras.push(sql!("FIRST_VALUE(S.\"$DELETE\") OVER ({by_key} ORDER BY {newest_first}) AS \"$DELETED\""));
        self.fold_partitions("$VERSIONS", "$EVENTS", &by_key, extras)
    }

    /// Defines `$VERSIONS` for keys with several events. The result equals that of loading each event in its own run.
    fn define_sequenced_versions(&self, load: &Load<'_>) -> Sql {
        let (by_key, oldest_first) = (self.build_key_partition(), self.build_sort_keys(&sql!("ASC NULLS LAST")));
        let (all_columns, in_order) = (sql!("S.*"), sql!("{by_key} ORDER BY {oldest_first}"));
        let purges = self.get_delete_effect() == Deletes::HardDelete && self.marker.is_some();

        // A hard delete removes every version, so events before the last hard delete are discarded.
        let is_last_purge_or_later = sql!(
            "COUNT_IF(S.\"$DELETE\") OVER ({by_key}) = COUNT_IF(S.\"$DELETE\") OVER ({in_order} ROWS UNBOUNDED PRECEDING)"
        );
        let (purged, kept) = match purges {
            true => (sql!("MAX(S.\"$DELETE\") OVER ({by_key})"), Some(is_last_purge_or_later)),
            false => (sql!("FALSE"), None),
        };
        let opens = [Some(self.opens_version(&in_order)), self.opens_tombstone(&in_order)];
        let opens = sql!("IFF({opens}, 1, 0) AS \"$OPENS\"", opens = any(opens.into_iter().flatten()));
        let opening =
            define_step("$OPENING", "$EVENTS", &all_columns, vec![opens, sql!("{purged} AS \"$PURGED\"")], kept);

        let number = sql!("SUM(S.\"$OPENS\") OVER ({in_order} ROWS UNBOUNDED PRECEDING) AS \"$STEP\"");
        let numbered = define_step("$NUMBERED", "$OPENING", &all_columns, vec![number], None);
        let folded = self.fold_events(load);

        // Each version starts at its `$AT`, but at least a millisecond after the previous version.
        let by_step = sql!("{by_key} ORDER BY S.\"$STEP\"");
        let base_start =
            sql!("IFF(S.\"$STEP\" > 0, {at}, NULL)", at = add_milliseconds(sql!("S.\"$AT\""), sql!("-S.\"$STEP\"")));
        let start =
            add_milliseconds(sql!("MAX({base_start}) OVER ({by_step} ROWS UNBOUNDED PRECEDING)"), sql!("S.\"$STEP\""));
        let dated = define_step("$DATED", "$FOLDED", &all_columns, vec![sql!("{start} AS \"$START\"")], None);
        let neighbours = vec![
            sql!("ROW_NUMBER() OVER ({by_step}) = 1 AS \"$FIRST\""),
            sql!("LEAD(S.\"$START\") OVER ({by_step}) AS \"$NEXT_START\""),
        ];
        let versions = define_step("$VERSIONS", "$DATED", &all_columns, neighbours, None);
        sql!("{opening},\n{numbered},\n{folded},\n{dated},\n{versions}")
    }

    /// Returns a condition that is true where an event follows a closed row or changes a tracked column.
    fn opens_version(&self, in_order: &Sql) -> Sql {
        let Versioning::OnChangeOf(tracked) = &self.versioning else {
            return sql!("NOT S.\"$DELETE\" AND (NOT S.\"$LIVE\" OR S.\"$CHANGED\")");
        };
        let changed = |column: &&Column| {
            let value = column.build_comparable_value(sql!("S"));
            sql!("{value} IS DISTINCT FROM LAG({value}) OVER ({in_order})")
        };
        sql!(
            "NOT S.\"$DELETE\" AND IFF(ROW_NUMBER() OVER ({in_order}) = 1, NOT S.\"$LIVE\" OR S.\"$CHANGED\", {later})",
            later = any([sql!("LAG(S.\"$DELETE\") OVER ({in_order})")].into_iter().chain(tracked.iter().map(changed))),
        )
    }

    /// Defines `$FOLDED`: one row for each version's events.
    fn fold_events(&self, load: &Load<'_>) -> Sql {
        let version = sql!("{by_key}, S.\"$STEP\"", by_key = self.build_key_partition());
        let deleted_at = match self.version_dates {
            VersionDates::LastModified => sql!("MIN(IFF(S.\"$DELETE\", S.\"$AT\", NULL)) OVER ({version})"),
            VersionDates::LoadTime => load.now(),
        };
        let extras = vec![
            sql!("S.\"$STEP\", S.\"$PURGED\""),
            sql!("NOT S.\"$DELETE\" AS \"$HAS_DATA\""),
            sql!("MAX(S.\"$DELETE\") OVER ({version}) AS \"$DELETED\""),
            sql!("{deleted_at} AS \"$DELETED_AT\""),
            sql!("MAX(IFF(S.\"$OPENS\" = 1, S.\"$AT\", NULL)) OVER ({version}) AS \"$AT\""),
        ];
        self.fold_partitions("$FOLDED", "$NUMBERED", &version, extras)
    }

    /// Defines one row per `partition`: the data of its last non-delete event, with the audit columns of its last
    /// event.
    fn fold_partitions(&self, name: &str, from: &str, partition: &Sql, mut extras: Vec<Sql>) -> Sql {
        let newest_first = self.build_sort_keys(&sql!("DESC NULLS FIRST"));
        let audit_columns = collect_names(&self.list_audit_columns());
        let value = |column: &Column| match audit_columns.contains(&column.name) {
            true => sql!("FIRST_VALUE(S.{column}) OVER ({partition} ORDER BY {newest_first}) AS {column}"),
            false => sql!("S.{column}"),
        };
        extras.push(sql!("S.\"$FAULT\", S.\"$KNOWN\", S.\"$LIVE\""));
        extras.push(sql!("S.\"$OLD_VERSION\", S.\"$OLD_START\", S.\"$OLD_END\""));
        extras.extend(self.build_closed_row_id(&sql!("T")).map(|_| sql!("S.\"$OLD_ID\"")));
        let kept = sql!("ROW_NUMBER() OVER ({partition} ORDER BY S.\"$DELETE\", {newest_first}) = 1");
        define_step(name, from, &lines(self.node.selected_columns().map(value)), extras, Some(kept))
    }

    /// Returns the columns that a soft delete stores, so that a stale update cannot undo it.
    pub(super) fn list_audit_columns(&self) -> Vec<&Column> {
        let Some(marker) = &self.marker else { return Vec::new() };
        let is_audit_column =
            |column: &&Column| self.order.iter().chain([&marker.column]).any(|other| other.name == column.name);
        self.payload.iter().copied().filter(is_audit_column).collect()
    }
}

/// Defines the CTE `name` over the rows `S` of `from`. A row with a `$FAULT` is always kept for the guards.
fn define_step(name: &str, from: &str, columns: &Sql, extras: Vec<Sql>, kept: Option<Sql>) -> Sql {
    let (name, from) = (nodetype::Name::exact(name), nodetype::Name::exact(from));
    let qualify = kept.map(|kept| sql!("\nQUALIFY {kept} OR S.\"$FAULT\" IS NOT NULL")).unwrap_or_default();
    sql!("{name} AS (\nSELECT\n  {columns},\n  {extras}\nFROM {from} AS S{qualify}\n)", extras = lines(extras))
}
