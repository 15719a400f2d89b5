//! The `snapshot-v1` node type.

mod retention;

use nodetype::coalesce::Stored;
use nodetype::sql::{all, any, lines};
use nodetype::{Column, Context, Name, Node, NodeType, Problems, Sql, sql};
use nodetype_vault::{Entity, Key, Period, Role, StandardColumn, ViewOptions};
use retention::Retention;

/// A view of the snapshots up to now that says which are active: every recent one, and ever fewer of the older ones.
#[derive(Debug, NodeType)]
#[node(
    name = "snapshot-v1",
    create_as(view),
    view = Self::build_query,
    configure = Self::configure_node,
    check = Self::check_columns,
    coalesce = Self::read_coalesce_options
)]
#[system_column(
    name = "IS_ACTIVE",
    sql_type = "BOOLEAN",
    description = "Whether derived tables have rows for the snapshot.",
    coalesce = "system_is_active",
    replaces = "*"
)]
#[system_column(
    name = "IS_LATEST",
    sql_type = "BOOLEAN",
    description = "Whether it is the latest snapshot.",
    coalesce = "system_is_latest",
    replaces = "*"
)]
#[system_column(
    name = "IS_CURRENT_YEAR",
    sql_type = "BOOLEAN",
    description = "Whether it lies in this calendar year.",
    coalesce = "system_is_current_year",
    replaces = "*"
)]
#[system_column(
    name = "IS_LAST_YEAR",
    sql_type = "BOOLEAN",
    description = "Whether it lies in the calendar year before.",
    coalesce = "system_is_last_year",
    replaces = "*"
)]
#[system_column(
    name = "IS_ROLLING_YEAR",
    sql_type = "BOOLEAN",
    description = "Whether it lies in the past twelve months.",
    coalesce = "system_is_rolling_year",
    replaces = "*"
)]
#[system_column(
    name = "IS_LAST_ROLLING_YEAR",
    sql_type = "BOOLEAN",
    description = "Whether it lies in the twelve months before those.",
    coalesce = "system_is_last_rolling_year",
    replaces = "*"
)]
#[coalesce(package = "data-vault-by-scalefree", id = "14", name = "Datavault by Scalefree: Snapshot v1", view)]
pub struct SnapshotV1 {
    /// Keep progressively fewer older snapshots active. Otherwise all are active.
    #[option(group = "Retention", default = true)]
    logarithmic: bool,
    /// How long every snapshot stays active: a span such as `30 days`, or `forever`.
    #[option(group = "Retention", default = Retention::For(30, Period::Day), visible_if = logarithmic)]
    daily: Retention,
    /// How long a Monday's snapshot stays active: a span such as `1 year`, or `forever`.
    #[option(group = "Retention", default = Retention::For(1, Period::Year), visible_if = logarithmic)]
    weekly: Retention,
    /// How long a month's first snapshot stays active: a span such as `3 years`, or `forever`.
    #[option(group = "Retention", default = Retention::For(3, Period::Year), visible_if = logarithmic)]
    monthly: Retention,
    /// How long a quarter's first snapshot stays active: a span such as `5 years`, or `forever`.
    #[option(group = "Retention", default = Retention::For(5, Period::Year), visible_if = logarithmic)]
    quarterly: Retention,
    /// How long a year's first snapshot stays active: a span such as `10 years`, or `forever`.
    #[option(group = "Retention", default = Retention::For(10, Period::Year), visible_if = logarithmic)]
    yearly: Retention,
    #[option(flatten)]
    view: ViewOptions,
}

impl SnapshotV1 {
    fn configure_node(&self, node: &mut Node) {
        node.settings.reads_clock = true;
        Entity::configure_node(node, Role::Snapshots, Key::default());
    }

    fn build_query(&self, context: &Context<'_>) -> Sql {
        let (node, now) = (context.node, context.now());
        let Some(timestamp) = StandardColumn::Snapshot.find(node) else { return context.build_view_query() };
        let day = sql!("DATE_TRUNC(DAY, {timestamp})");
        let item = |column: &Column| {
            let value = match column.role().filter(|_| !column.is_selected()) {
                None => return sql!("{column}"),
                Some("is_latest") => sql!("{timestamp} = MAX({timestamp}) OVER ()"),
                Some("is_current_year") => sql!("YEAR({timestamp}) = YEAR({now})"),
                Some("is_last_year") => sql!("YEAR({timestamp}) = YEAR({now}) - 1"),
                Some("is_rolling_year") => sql!("{day} >= DATEADD(YEAR, -1, {now})"),
                Some("is_last_rolling_year") => {
                    sql!("{day} >= DATEADD(YEAR, -2, {now}) AND {day} < DATEADD(YEAR, -1, {now})")
                }
                Some(_) => self.is_active(node, timestamp, &now),
            };
            sql!("{value} AS {column}")
        };
        sql!(
            "SELECT\n  {items}\nFROM (\n{source}\n) AS S\nWHERE {timestamp} < {now}",
            items = lines(node.columns.iter().map(item)),
            source = context.source(),
        )
    }

    /// Returns the `IS_ACTIVE` condition. Stored flag columns take precedence, as users may have edited them.
    fn is_active(&self, node: &Node, timestamp: &Column, now: &Sql) -> Sql {
        let stored = |name: &str| node.find_column(&Name::exact(name)).map(|flag| sql!("{flag}"));
        let keeps = |(period, retention): (Period, Retention)| {
            let belongs = stored(&period.flag_column_name()).unwrap_or_else(|| period.build_start_condition(timestamp));
            all([belongs].into_iter().chain(retention.covers(timestamp, now)))
        };
        let tiers = [self.daily, self.weekly, self.monthly, self.quarterly, self.yearly];
        let is_kept = self.logarithmic.then(|| any(Period::ALL.into_iter().zip(tiers).map(keeps)));
        all(stored("FORCE_ACTIVE").into_iter().chain(is_kept))
    }

    fn check_columns(&self, node: &Node, problems: &mut Problems) {
        StandardColumn::Snapshot.require_column(node, problems);
    }

    fn read_coalesce_options(&mut self, stored: &Stored<'_>) {
        self.logarithmic = stored.get_bool("use_logarithmic_logic");
        let tiers = [&mut self.daily, &mut self.weekly, &mut self.monthly, &mut self.quarterly, &mut self.yearly];
        for (name, tier) in ["daily", "weekly", "monthly", "quarterly", "yearly"].into_iter().zip(tiers) {
            *tier = Retention::from_stored(stored, name).filter(|_| self.logarithmic).unwrap_or(*tier);
        }
    }
}
