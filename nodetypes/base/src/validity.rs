//! A history table's validity dates, and the system columns that follow from them.

use nodetype::sql::list;
use nodetype::{Backfill, Clock, Column, Context, Node, Sql, Validity, sql};

use crate::role;

/// Other tools mark the current version with NULL or with a far date, such as 2099-12-31 or 9999-12-31.
const MIN_OPEN_END_YEAR: u16 = 2099;
const VERSION_GAP_MICROSECONDS: u32 = 1_000;

/// Declares the validity columns of `node` for as-of joins, and how a deploy fills system columns from them.
pub(crate) fn declare_validity(node: &mut Node) {
    let key = node.settings.unique_key.clone();
    if key.is_empty() {
        return;
    }
    let Some((start, end)) = node.find_system_column(role::START_DATE).zip(node.find_system_column(role::END_DATE))
    else {
        return;
    };
    let backfills = build_backfills(node, start, end);
    let (start, end) = (start.name.clone(), end.name.clone());
    node.settings.validity = Some(Validity { key, start, end, gap_microseconds: VERSION_GAP_MICROSECONDS });
    node.settings.backfills = backfills;
}

fn build_backfills(node: &Node, start: &Column, end: &Column) -> Vec<Backfill> {
    let key = node.settings.unique_key.iter().filter_map(|name| node.find_column(name));
    let by_key = sql!("PARTITION BY {key}", key = list(key.map(|column| column.build_comparable_value(sql!("T")))));
    let build_backfill = |role: &str, input: &Column, value: Sql| {
        let column = node.find_system_column(role)?.name.clone();
        Some(Backfill { column, input: input.name.clone(), value })
    };
    let oldest_first = sql!("{by_key} ORDER BY T.{start} NULLS FIRST, T.{end} NULLS LAST");
    let version = sql!("ROW_NUMBER() OVER ({oldest_first})");
    let is_open = sql!("T.{end} IS NULL OR YEAR(T.{end}) >= {year}", year = MIN_OPEN_END_YEAR);
    // Rows that tie on the start are all current, so that the deploy rejects them as duplicates.
    let is_latest = sql!("RANK() OVER ({by_key} ORDER BY T.{start} DESC NULLS LAST) = 1");
    let before_next = sql!(
        "COALESCE(DATEADD(millisecond, -1, LEAD(T.{start}) OVER ({oldest_first})), {open_end})",
        open_end = Context { node, clock: Clock::Live }.build_default_value(end),
    );
    let backfills = [
        build_backfill(role::CURRENT_FLAG, end, sql!("IFF({is_open}, 'Y', 'N')")),
        build_backfill(role::CURRENT_FLAG, start, sql!("IFF({is_latest}, 'Y', 'N')")),
        build_backfill(role::VERSION, start, version.clone()),
        build_backfill(role::VERSION, end, version),
        build_backfill(role::END_DATE, start, before_next),
    ];
    backfills.into_iter().flatten().collect()
}
