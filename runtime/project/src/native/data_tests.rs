//! A node's `tests` and `freshness`, and its columns' `tests`.

use nodetype::options::Period;
use nodetype::{ColumnTest, Expectation, Name, OnFailure, Problem, Test};
use nodetype_check::spec::ColumnSpec;

use super::node::read_sql;
use crate::jinja::has_jinja;
use crate::link::unlinked;
use crate::report::Report;
use crate::yaml::Yaml;

#[derive(Clone, Copy)]
enum Keyword {
    NotNull,
    Unique,
    AcceptedValues,
    Relationships,
}

const KEYWORDS: [(&str, Keyword); 4] = [
    ("not_null", Keyword::NotNull),
    ("unique", Keyword::Unique),
    ("accepted_values", Keyword::AcceptedValues),
    ("relationships", Keyword::Relationships),
];

pub(super) fn read_node_test((item, number): (&Yaml<'_>, usize), report: &mut Report) -> Option<Test> {
    let [name, sql, when, continue_on_failure, severity] =
        report.keys(item, "a test", ["name", "sql", "when", "continue_on_failure", "severity"]);
    let name = report.text(name, "a test's `name`").map_or_else(|| format!("Test {number}"), str::to_owned);
    let before = report.choice(when, "`when`", &[("after", false), ("before", true)]).unwrap_or_default();
    let on_failure = match (only_warns(severity, report), report.toggle(continue_on_failure, "`continue_on_failure`")) {
        (true, _) => OnFailure::Warn,
        (false, Some(true)) => OnFailure::Continue,
        (false, _) => OnFailure::Halt,
    };
    let query = read_sql(sql, "a test's `sql`", report).ok_or_else(|| {
        Problem::new(format!("the test `{name}` has no `sql`")).help("give it a query that returns the offending rows")
    });
    Some(Test { query: report.take(item.line, query)?, name, before, on_failure })
}

/// Reads a column test: a keyword, or a map from one keyword to its arguments.
pub(super) fn read_column_test(item: &Yaml<'_>, report: &mut Report) -> Option<ColumnTest> {
    let (keyword, arguments) = match item.entries() {
        [entry] => (&Yaml::text_at(&entry.key, entry.line), &entry.value),
        _ => (item, Yaml::absent()),
    };
    let (expects, severity) = match report.choice(keyword, "a column's test", &KEYWORDS)? {
        Keyword::NotNull => (Ok(Expectation::NotNull), report.keys(arguments, "`not_null`", ["severity"])[0]),
        Keyword::Unique => (Ok(Expectation::Unique), report.keys(arguments, "`unique`", ["severity"])[0]),
        Keyword::AcceptedValues => {
            let [values, severity] = match arguments.items() {
                [] => report.keys(arguments, "`accepted_values`", ["values", "severity"]),
                _ => [arguments, Yaml::absent()],
            };
            (read_accepted_values(values), severity)
        }
        Keyword::Relationships => {
            let [to, field, severity] = report.keys(arguments, "`relationships`", ["to", "field", "severity"]);
            (read_relationship(to, report.name(field, "`field`")), severity)
        }
    };
    Some(ColumnTest { only_warns: only_warns(severity, report), expects: report.take(item.line, expects)? })
}

fn read_accepted_values(values: &Yaml<'_>) -> Result<Expectation, Problem> {
    let listed = values.items().iter().filter(|value| !value.is_null());
    match listed.map(|value| value.scalar().map(str::to_owned)).collect::<Option<Vec<_>>>() {
        Some(accepted) if !accepted.is_empty() => Ok(Expectation::AcceptedValues(accepted)),
        _ => Err(Problem::new("`accepted_values` needs a list of plain values").help("write `{values: [new, paid]}`")),
    }
}

/// Builds a relationship test. `to` is a node name, or a `ref` call with or without its braces.
fn read_relationship(to: &Yaml<'_>, field: Option<Name>) -> Result<Expectation, Problem> {
    let missing = || Problem::new("`relationships` needs `to` and `field`").help("write `{to: NODE, field: COLUMN}`");
    let template = match to.text().trim() {
        "" => return Err(missing()),
        whole if has_jinja(whole) => whole.to_owned(),
        call if call.starts_with("ref(") => format!("{{{{ {call} }}}}"),
        name => format!("{{{{ ref({}) }}}}", serde_json::Value::from(name)),
    };
    Ok(Expectation::Relationship { to: unlinked(&template, to.line), field: field.ok_or_else(missing)? })
}

fn only_warns(severity: &Yaml<'_>, report: &mut Report) -> bool {
    report.choice(severity, "`severity`", &[("error", false), ("warn", true)]).unwrap_or_default()
}

/// Adds `freshness` as tests of the column that its `loaded_at_field` names.
pub(super) fn add_freshness(freshness: &Yaml<'_>, columns: &mut [ColumnSpec], report: &mut Report) {
    if freshness.is_null() {
        return;
    }
    let [field, warn_after, error_after] =
        report.keys(freshness, "`freshness`", ["loaded_at_field", "warn_after", "error_after"]);
    let limits = [(warn_after, true), (error_after, false)].into_iter().filter(|(limit, _)| !limit.is_null());
    let test = |(limit, only_warns)| {
        Some(ColumnTest { expects: Expectation::Freshness(read_period(limit, report)?), only_warns })
    };
    let tests: Vec<ColumnTest> = limits.filter_map(test).collect();
    let name = report.name(field, "`loaded_at_field`").unwrap_or_default();
    match columns.iter_mut().find(|column| column.name.matches(&name)) {
        Some(column) if !warn_after.is_null() || !error_after.is_null() => column.tests.extend(tests),
        _ => report.error(
            freshness.line,
            Problem::new("`freshness` needs a `loaded_at_field` from `columns`, and `warn_after` or `error_after`")
                .help("write `{loaded_at_field: LOADED_AT, error_after: 24 hours}`"),
        ),
    }
}

/// Parses `12 hours` or `{count: 12, period: hour}`.
fn read_period(limit: &Yaml<'_>, report: &mut Report) -> Option<Period> {
    let text = limit.scalar().map(str::to_owned).unwrap_or_else(|| {
        let [count, unit] = report.keys(limit, "a period", ["count", "period"]);
        format!("{} {}", count.text(), unit.text())
    });
    report.take(limit.line, text.parse())
}
