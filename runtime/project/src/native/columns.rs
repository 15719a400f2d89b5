//! A node's `columns` and `system_columns`.

use nodetype::{AsWritten, Name, Problem, Snippet};
use nodetype_check::spec::{ColumnSpec, SystemColumnSpec};

use super::data_tests::read_column_test;
use super::node::read_sql;
use crate::link::unlinked;
use crate::report::Report;
use crate::yaml::{Entry, Yaml};

/// The `system_columns` of a node whose `columns` include them, each with its `role`.
pub const LISTED: &str = "listed";

pub(super) fn read(list: &Yaml<'_>, roles: &[(&str, &'static str)], report: &mut Report) -> Vec<ColumnSpec> {
    let mut columns = Vec::with_capacity(list.items().len());
    if list.text().contains(',') {
        let problem = Problem::new("`columns` must be a list");
        report.error(list.line, problem.help(format!("write `[{}]`", list.text())));
        return columns;
    }
    for item in report.items(list, "`columns`") {
        let column = read_column(item, roles, report);
        if column.name.as_str().is_empty() {
            let problem = Problem::new("a column has no `name`");
            report.error(item.line, problem.help("write `- NAME`, or `- {name: NAME, type: TYPE}`"));
        } else {
            columns.push(column);
        }
    }
    columns
}

/// Reads `map`, from each system column's role or default name to its new name or to a column definition.
pub(super) fn read_system(map: &Yaml<'_>, report: &mut Report) -> Vec<SystemColumnSpec> {
    let entries = report.entries(map, "`system_columns`").iter().filter(|entry| !entry.value.is_null());
    let change = |Entry { key, line, value }: &Entry<'_>| SystemColumnSpec {
        which: key.to_string(),
        column: ColumnSpec { line: *line, ..read_column(value, &[], report) },
    };
    entries.map(change).collect()
}

/// Reads one column. `roles` lists the allowed roles by name.
fn read_column(item: &Yaml<'_>, roles: &[(&str, &'static str)], report: &mut Report) -> ColumnSpec {
    if let Some(name) = item.scalar() {
        return ColumnSpec { name: Name::parse(name), line: item.line, ..ColumnSpec::default() };
    }
    let keys = [
        "name",
        "type",
        "expr",
        "nullable",
        "default",
        "description",
        "tests",
        "renamed_from",
        "unverified_hash",
        "role",
    ];
    let [name, data_type, expr, nullable, default, description, tests, renamed_from, unverified_hash, role] =
        report.keys(item, "a column", keys);
    let parsed_type = report.text(data_type, "`type`").and_then(|text| report.take(data_type.line, text.parse()));
    report.text(description, "`description`");
    if roles.is_empty() && !role.is_null() {
        let problem = Problem::new("only a listed system column has a `role`");
        report.error(role.line, problem.help(format!("remove it, or set `system_columns: {LISTED}`")));
    }
    let tests = report.items(tests, "a column's `tests`");
    ColumnSpec {
        name: report.name(name, "a column's `name`").unwrap_or_default(),
        line: item.line,
        expr: read_expr(expr, report),
        data_type: parsed_type.unwrap_or_default(),
        as_written: AsWritten { data_type: data_type.text().into(), flags: Box::default() },
        not_null: report.toggle(nullable, "`nullable`") == Some(false),
        default: read_sql(default, "`default`", report),
        // An empty description differs from a missing one: it overrides the upstream column's description.
        description: (!description.is_null()).then(|| description.text().trim_end().to_owned()),
        renamed_from: report.name(renamed_from, "`renamed_from`"),
        role: (!roles.is_empty()).then(|| report.choice(role, "`role`", roles)).flatten(),
        unverified_hash: report.toggle(unverified_hash, "`unverified_hash`") == Some(true),
        tests: tests.filter_map(|test| read_column_test(test, report)).collect(),
        ..ColumnSpec::default()
    }
}

/// Reads an expression, in which a bare `NULL` is SQL and not a YAML null.
pub(super) fn read_expr(value: &Yaml<'_>, report: &mut Report) -> Option<Snippet> {
    match value.scalar() {
        Some(text) if text.eq_ignore_ascii_case("NULL") => Some(unlinked(text, value.line)),
        _ => read_sql(value, "an expression", report),
    }
}
