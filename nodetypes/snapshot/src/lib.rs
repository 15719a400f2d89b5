//! The `snapshot` node type.

use jiff::civil::{Date, Time, date, time};
use nodetype::coalesce::Stored;
use nodetype::sql::list;
use nodetype::{Column, Load, Node, NodeType, Problem, Problems, Snippet, Source, Sql, sql};
use nodetype_vault::{Entity, Key, Period, Role, StandardColumn, TableOptions, insert};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The maximum number of days in a table.
const MAX_DAYS: i32 = 100_000;
/// Coalesce's default end date. It is in the past, so derived tables would silently stop growing.
const COALESCE_END: Date = date(2025, 12, 31);
/// The name of the source that the type gives its nodes.
const CALENDAR: &str = "Calendar";

/// The timestamps at which point-in-time tables and bridges show the vault: one for each day.
#[derive(Debug, NodeType)]
#[node(
    name = "snapshot",
    create_as(table, transient_table),
    configure = Self::configure_node,
    check = Self::check_days,
    coalesce = Self::read_coalesce_options
)]
#[system_column(
    name = "SDTS",
    sql_type = "TIMESTAMP",
    description = "The instant of the snapshot, in UTC.",
    inherited,
    coalesce = "system_sdts",
    replaces = "*"
)]
#[system_column(
    name = "FORCE_ACTIVE",
    sql_type = "BOOLEAN",
    description = "Set it to false to take the snapshot out of use.",
    inherited,
    coalesce = "system_force_active",
    replaces = "*"
)]
#[system_column(
    name = "REPLACEMENT_SDTS",
    sql_type = "TIMESTAMP",
    description = "The snapshot to use in place of this one.",
    inherited,
    coalesce = "system_replacement_sdts",
    replaces = "*"
)]
#[system_column(
    name = "CAPTION",
    sql_type = "VARCHAR",
    description = "A name for reports.",
    inherited,
    coalesce = "system_caption",
    replaces = "*"
)]
#[system_column(
    name = "IS_HOURLY",
    sql_type = "BOOLEAN",
    description = "Whether it falls on a full hour.",
    inherited,
    coalesce = "system_is_hourly",
    replaces = "*"
)]
#[system_column(
    name = "IS_DAILY",
    sql_type = "BOOLEAN",
    description = "Whether it falls on midnight.",
    inherited,
    coalesce = "system_is_daily",
    replaces = "*"
)]
#[system_column(
    name = "IS_BEGINNING_OF_WEEK",
    sql_type = "BOOLEAN",
    description = "Whether it falls on a Monday.",
    inherited,
    coalesce = "system_is_beginning_of_week",
    replaces = "*"
)]
#[system_column(
    name = "IS_BEGINNING_OF_MONTH",
    sql_type = "BOOLEAN",
    description = "Whether it falls on the first day of a month.",
    inherited,
    coalesce = "system_is_beginning_of_month",
    replaces = "*"
)]
#[system_column(
    name = "IS_BEGINNING_OF_QUARTER",
    sql_type = "BOOLEAN",
    description = "Whether it falls on the first day of a quarter.",
    inherited,
    coalesce = "system_is_beginning_of_quarter",
    replaces = "*"
)]
#[system_column(
    name = "IS_BEGINNING_OF_YEAR",
    sql_type = "BOOLEAN",
    description = "Whether it falls on the first day of a year.",
    inherited,
    coalesce = "system_is_beginning_of_year",
    replaces = "*"
)]
#[stage("Insert New Snapshots", emit = Self::insert_days)]
#[coalesce(package = "data-vault-by-scalefree", id = "13", name = "Datavault by Scalefree: Snapshot v0")]
pub struct Snapshot {
    /// The first day, as YYYY-MM-DD.
    #[option(group = "Snapshots", default = Day(date(2020, 1, 1)))]
    start_date: Day,
    /// The last day. If omitted, each run adds the days up to the run's date.
    #[option(group = "Snapshots")]
    end_date: Option<Day>,
    /// The time of each day's snapshot in UTC, as HH:MM:SS. A change applies to the days that are not stored yet.
    #[option(group = "Snapshots", default = TimeOfDay(time(7, 0, 0, 0)))]
    time_of_day: TimeOfDay,
    #[option(flatten)]
    common: TableOptions,
}

/// A date.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("pattern" = r"^\d{4}-\d\d-\d\d$", "examples" = ["2024-01-31"]))]
struct Day(#[schemars(with = "String")] Date);

/// A time of day.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("pattern" = r"^\d\d:\d\d(:\d\d(\.\d{1,9})?)?$", "examples" = ["18:30:00"]))]
struct TimeOfDay(#[schemars(with = "String")] Time);

impl Snapshot {
    fn count_days(&self) -> i32 {
        self.end_date.map_or(MAX_DAYS, |end| (end.0 - self.start_date.0).get_days() + 1)
    }

    /// Sets the calendar as the source. Expressions read a row's timestamp from it under the snapshot column's name.
    fn configure_node(&self, node: &mut Node) {
        let Some(timestamp) = StandardColumn::Snapshot.find(node).map(|column| column.name.clone()) else { return };
        let calendar = sql!(
            "(\nSELECT DATEADD(DAY, ROW_NUMBER() OVER (ORDER BY SEQ4()) - 1, {first}) AS {timestamp}\n\
             FROM TABLE(GENERATOR(ROWCOUNT => {days}))\n) AS \"$CALENDAR\"",
            first = self.start_date.0.to_datetime(self.time_of_day.0),
            days = self.count_days(),
        );
        let line = node.file_position.line;
        if node.sources.iter().all(|source| source.from.sql.is_empty()) {
            node.sources = vec![Source { name: CALENDAR.to_owned(), from: Snippet::from_sql(calendar, line) }];
        }
        for column in node.columns.iter_mut().filter(|column| column.system.is_some() && !column.is_selected()) {
            column.exprs =
                vec![Snippet::from_sql(build_system_value(column, &sql!("\"$CALENDAR\".{timestamp}")), line)];
        }
        node.settings.unique_key = vec![timestamp];
        Entity::configure_node(node, Role::Snapshots, Key::default());
    }

    fn insert_days(&self, load: &mut Load<'_>) {
        let (node, this) = (load.node, load.this());
        let Some(timestamp) = StandardColumn::Snapshot.find(node) else { return };
        let mut days = sql!(
            "SELECT {columns} FROM (\n{calendar}\n) AS S\n\
             WHERE NOT EXISTS (SELECT 1 FROM {this} AS T WHERE CAST(T.{timestamp} AS DATE) = CAST(S.{timestamp} AS DATE))",
            columns = list(&node.columns),
            calendar = load.source(),
        );
        if self.end_date.is_none() {
            days.push(&sql!(" AND CAST(S.{timestamp} AS DATE) <= CAST({now} AS DATE)", now = load.now()));
        }
        insert(load, &days);
    }

    fn check_days(&self, node: &Node, problems: &mut Problems) {
        StandardColumn::Snapshot.require_column(node, problems);
        if node.sources.iter().any(|source| source.name != CALENDAR) {
            problems.node(Problem::new("a `snapshot` node reads from no other node").help("remove `from`"));
        }
        if node.from_coalesce && self.end_date.is_some_and(|end| end.0 == COALESCE_END) {
            let problem = Problem::new(format!("the snapshots end on {COALESCE_END}, which is the package's default"));
            problems.option_warning("end_date", problem.help("clear the end date to get one for each day"));
        }
        if !(1..=MAX_DAYS).contains(&self.count_days()) {
            let problem = Problem::new(format!("`end_date` must lie within {MAX_DAYS} days from `start_date` on"));
            problems.option("end_date", problem.help("change or omit the option"));
        }
    }

    fn read_coalesce_options(&mut self, stored: &Stored<'_>) {
        self.start_date = stored.get_number("input_snapshot_start_date").map_or(self.start_date, Day);
        self.end_date = stored.get_number("input_snapshot_end_date").map(Day);
        self.time_of_day = stored.get_number("input_daily_snapshot_time").map_or(self.time_of_day, TimeOfDay);
    }
}

/// Returns the value of the system `column` for the snapshot at `timestamp`.
fn build_system_value(column: &Column, timestamp: &Sql) -> Sql {
    match column.role().unwrap_or_default() {
        "force_active" => sql!("TRUE"),
        "caption" => sql!("'Snapshot ' || TO_CHAR({timestamp}, 'YYYY-MM-DD')"),
        "is_hourly" => sql!("{timestamp} = DATE_TRUNC(HOUR, {timestamp})"),
        "is_daily" => sql!("{timestamp} = DATE_TRUNC(DAY, {timestamp})"),
        role => match Period::ALL.into_iter().find(|period| period.flag_column_name().eq_ignore_ascii_case(role)) {
            Some(period) => period.build_start_condition(timestamp),
            None => timestamp.clone(),
        },
    }
}
