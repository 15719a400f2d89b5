//! The stages that run a node's tests and its columns'.

use super::{Check, Context, OnFailure, Stage, Step};
use crate::column::Column;
use crate::data_test::{ColumnTest, Expectation, Test};
use crate::diagnostic::Problem;
use crate::sql;
use crate::sql::{Sql, cast};

impl Context<'_> {
    pub(super) fn tests_before(&self) -> Vec<Stage> {
        let tests = self.node.tests.iter().filter(|test| test.before && !self.node.settings.skip_tests);
        tests.map(|test| self.build_node_test(test)).collect()
    }

    pub(super) fn tests_after(&self) -> Vec<Stage> {
        if self.node.settings.skip_tests {
            return Vec::new();
        }
        let of_column = |column: &Column, test: &ColumnTest| {
            let (name, query) = self.build_column_test(column, &test.expects);
            build_test_stage(name, query, if test.only_warns { OnFailure::Warn } else { OnFailure::Continue })
        };
        let of_columns =
            self.node.columns.iter().flat_map(|column| column.tests.iter().map(|test| of_column(column, test)));
        let tests = self.node.tests.iter().filter(|test| !test.before);
        tests.map(|test| self.build_node_test(test)).chain(of_columns).collect()
    }

    fn build_node_test(&self, test: &Test) -> Stage {
        build_test_stage(test.name.clone(), self.rewrite_user_sql(test.query.sql.clone()), test.on_failure)
    }

    /// Returns the stage name of a test of `column`, and the query that selects the violating rows.
    pub fn build_column_test(&self, column: &Column, expects: &Expectation) -> (String, Sql) {
        let this = self.this();
        let values = |condition: Sql| {
            sql!(
                "SELECT {value} AS {column}, COUNT(*) AS \"ROWS\" FROM {this} AS T \
                 WHERE T.{column} IS NOT NULL{condition} GROUP BY 1",
                value = column.build_comparable_value(sql!("T")),
            )
        };
        let (name, query) = match expects {
            Expectation::NotNull => ("Null", sql!("SELECT * FROM {this} WHERE {column} IS NULL")),
            Expectation::Unique => ("Unique", sql!("{values} HAVING COUNT(*) > 1", values = values(Sql::default()))),
            Expectation::AcceptedValues(accepted) => {
                let typed =
                    |value| if column.data_type.is_text() { sql!("{value}") } else { cast(value, &column.data_type) };
                let accepted = sql::list(accepted.iter().map(typed));
                ("Accepted Values", values(sql!(" AND T.{column} NOT IN ({accepted})")))
            }
            Expectation::Relationship { to, field } => (
                "Relationship",
                values(sql!(" AND NOT EXISTS (SELECT 1 FROM {to.sql} AS P WHERE P.{field} = T.{column})")),
            ),
            Expectation::Freshness(period) => (
                "Freshness",
                sql!(
                    "SELECT MAX({column}) AS LATEST FROM {this}{filter} HAVING COALESCE(MAX({column}) < {oldest}, TRUE)",
                    filter = self.build_freshness_filter(column),
                    oldest = period.before(&self.now()),
                ),
            ),
        };
        (format!("{}: {name}", column.name), query)
    }

    /// Returns the `WHERE` clause that excludes reserved rows; empty if the node has none.
    fn build_freshness_filter(&self, column: &Column) -> Sql {
        // A ghost record that no column identifies could otherwise count as the latest row, with its far-future date.
        let is_plausible = (self.node.has_unidentified_reserved_rows())
            .then(|| sql!("{column} <= DATEADD(day, 1, {now})", now = self.now()));
        let conditions: Vec<Sql> = self.node.build_real_row_condition().into_iter().chain(is_plausible).collect();
        if conditions.is_empty() { Sql::default() } else { sql!(" WHERE {real}", real = sql::all(conditions)) }
    }
}

pub(super) fn halts(stage: &Stage) -> bool {
    matches!(stage.steps.as_slice(), [Step::Check(Check { on_failure: OnFailure::Halt, .. })])
}

fn build_test_stage(name: String, query: Sql, on_failure: OnFailure) -> Stage {
    let problem = Problem::new(format!("the test `{name}` failed"));
    Stage::new(name, [Step::Check(Check { query, problem, on_failure })])
}
