//! Step 1: deduplicates the source's rows.

use nodetype::sql::{all, list};
use nodetype::{Column, Load, Refresh, Sql, sql};

use super::Merge;

impl Merge<'_> {
    /// Defines `$SOURCE`, and `$BATCH` with the extra column `$TIED`: another row has the same key and `order` values.
    ///
    /// Duplicates are rare, so they are detected on the key alone, and only they are compared on all columns.
    pub(super) fn define_batch(&self, load: &Load<'_>) -> Sql {
        let position_columns: Vec<&Column> = self.key.iter().chain(&self.order).copied().collect();
        let values = || position_columns.iter().map(|column| column.build_comparable_value(sql!("S"))).zip(1_usize..);
        let is_repeated = sql!(
            "EXISTS (SELECT 1 FROM \"$REPEATED\" AS R WHERE {same})",
            same = all(values().map(|(value, index)| sql!("R.K{index} IS NOT DISTINCT FROM {value}"))),
        );
        sql!(
            "\"$SOURCE\" AS (\n{source}\n),\n\
             \"$REPEATED\" AS (\nSELECT {named} FROM \"$SOURCE\" AS S GROUP BY {position_columns} HAVING COUNT(*) > 1\n),\n\
             \"$BATCH\" AS (\n\
             SELECT S.*, FALSE AS \"$TIED\" FROM \"$SOURCE\" AS S WHERE NOT {is_repeated}\n\
             UNION ALL\n\
             SELECT S.*, COUNT(*) OVER (PARTITION BY {position_columns}) > 1\n\
             FROM (SELECT DISTINCT S.* FROM \"$SOURCE\" AS S WHERE {is_repeated}) AS S\n)",
            source = Self::select_source(load),
            named = list(values().map(|(value, index)| sql!("{value} AS K{index}"))),
            position_columns = list(values().map(|(value, _)| value)),
        )
    }

    pub(super) fn select_source(load: &Load<'_>) -> Sql {
        if load.refresh == Refresh::Reprocess { load.select_unfiltered_sources() } else { load.source() }
    }
}
