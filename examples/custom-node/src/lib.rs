//! The `date-dimension` node type.

use jiff::civil::{Date, date};
use nodetype::{Column, Load, LoadOptions, Node, NodeType, Problem, Problems, Sql, ToSql, sql};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const FISCAL_ROLES: [&str; 2] = ["fiscal_year", "fiscal_quarter"];

/// A row for each day, with the parts of its date that reports group by.
///
/// Weeks are ISO 8601's, so no setting of the session changes them.
#[derive(Debug, NodeType)]
#[node(name = "date-dimension", create_as(table, transient_table), configure = Self::shape, check = Self::check)]
#[system_column(name = "DATE_KEY", sql_type = "NUMBER(8)")]
#[system_column(name = "DATE", sql_type = "DATE")]
#[system_column(name = "YEAR", sql_type = "NUMBER(4)")]
#[system_column(name = "QUARTER", sql_type = "NUMBER(1)")]
#[system_column(name = "MONTH", sql_type = "NUMBER(2)")]
#[system_column(name = "WEEK_YEAR", sql_type = "NUMBER(4)")]
#[system_column(name = "WEEK", sql_type = "NUMBER(2)")]
#[system_column(name = "WEEKDAY", sql_type = "NUMBER(1)", description = "Monday is 1.")]
#[system_column(name = "IS_WEEKEND", sql_type = "BOOLEAN")]
#[system_column(name = "FISCAL_YEAR", sql_type = "NUMBER(4)", description = "The year of its end.")]
#[system_column(name = "FISCAL_QUARTER", sql_type = "NUMBER(1)")]
#[stage("Insert Days", emit = Self::insert_days)]
pub struct DateDimension {
    /// The first day in the table.
    #[option(group = "Calendar", default = Day(date(2000, 1, 1)))]
    first_day: Day,
    /// The last day in the table.
    #[option(group = "Calendar", default = Day(date(2049, 12, 31)))]
    last_day: Day,
    /// Add the fiscal year and quarter.
    #[option(group = "Calendar", structural)]
    fiscal: bool,
    /// The month in which a fiscal year starts, from 1 to 12.
    #[option(group = "Calendar", default = 4, visible_if = fiscal)]
    first_fiscal_month: u8,
    #[option(
        flatten,
        default(truncate_before = true),
        omit(multi_source, distinct, group_by_all, order_by, truncate_before, incremental)
    )]
    load: LoadOptions,
}

/// A date, as YYYY-MM-DD.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("format" = "date"))]
struct Day(#[schemars(with = "String")] Date);

impl ToSql for Day {
    fn write_sql(&self, out: &mut Sql) {
        out.push(&sql!("CAST({text} AS DATE)", text = self.0.to_string()));
    }
}

impl DateDimension {
    fn days(&self) -> i32 {
        (self.last_day.0 - self.first_day.0).get_days() + 1
    }

    fn shape(&self, node: &mut Node) {
        node.columns.retain(|column| self.fiscal || column.role().is_none_or(|role| !FISCAL_ROLES.contains(&role)));
    }

    fn check(&self, node: &Node, problems: &mut Problems) {
        if self.days() < 1 {
            problems.option("last_day", Problem::new("`last_day` lies before `first_day`").help("swap them"));
        }
        if !(1..=12).contains(&self.first_fiscal_month) {
            problems.option("first_fiscal_month", Problem::new("there is no such month").help("choose 1 to 12"));
        }
        if !node.sources.is_empty() || node.columns.iter().any(Column::is_selected) {
            let problem = Problem::new("a date dimension computes all its columns itself");
            problems.node(problem.help("remove `from` and each `expr`; add columns in a node that reads this one"));
        }
    }

    fn insert_days(&self, load: &mut Load<'_>) {
        let days = sql!(
            "SELECT DATEADD(DAY, ROW_NUMBER() OVER (ORDER BY SEQ4()) - 1, {first}) AS D\n\
             FROM TABLE(GENERATOR(ROWCOUNT => {count}))",
            first = self.first_day,
            count = self.days(),
        );
        load.write(sql!(
            "INSERT INTO {this} ({targets})\nSELECT\n  {values}\n\
             FROM (SELECT D, DATEADD(MONTH, {shift}, D) AS F FROM (\n{days}\n) AS DAYS) AS CALENDAR",
            this = load.this(),
            targets = load.targets(),
            values = sql::lines(load.node.columns.iter().map(value)),
            shift = (13 - self.first_fiscal_month) % 12,
        ));
    }
}

/// A column's value on the day `D`. `F` is that day, moved so that the fiscal year is a calendar year.
fn value(column: &Column) -> Sql {
    match column.role().unwrap_or_default() {
        "date_key" => sql!("YEAR(D) * 10000 + MONTH(D) * 100 + DAY(D)"),
        "year" => sql!("YEAR(D)"),
        "quarter" => sql!("QUARTER(D)"),
        "month" => sql!("MONTH(D)"),
        "week_year" => sql!("YEAROFWEEKISO(D)"),
        "week" => sql!("WEEKISO(D)"),
        "weekday" => sql!("DAYOFWEEKISO(D)"),
        "is_weekend" => sql!("DAYOFWEEKISO(D) > 5"),
        "fiscal_year" => sql!("YEAR(F)"),
        "fiscal_quarter" => sql!("QUARTER(F)"),
        _ => sql!("D"),
    }
}
