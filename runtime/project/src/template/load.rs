//! Converts the output of `run.sql.j2` to the node's load.

use nodetype::{Check, Clock, Context, Load, Node, OnFailure, Problem, Severity, Sql, Step};

use super::removals::empties_table;
use super::script::{Head, Role, Stage};

/// Removes the tests of `node` from `stages`. The runtime runs them itself, also for the `test` command.
pub(super) fn drop_own_tests(stages: &mut [Stage], node: &Node) {
    let context = Context { node, clock: Clock::Live };
    let column_tests = node
        .columns
        .iter()
        .flat_map(|column| column.tests.iter().map(|test| context.build_column_test(column, &test.expects).1));
    let own_tests: Vec<Sql> = node.tests.iter().map(|test| test.query.sql.clone()).chain(column_tests).collect();
    for stage in stages.iter_mut().filter(|stage| stage.role != Role::Statements) {
        stage.statements.retain(|query| !own_tests.iter().any(|own| own.as_str().trim() == query.as_str().trim()));
    }
}

/// Returns the stages that the load runs. Records in the node's settings whether they truncate its table.
pub(super) fn prepare(mut stages: Vec<Stage>, node: &mut Node, problems: &mut Vec<(Severity, Problem)>) -> Vec<Stage> {
    let statements = || stages.iter().flat_map(|stage| &stage.statements);
    let truncates = |statement: &Sql| Head::of(statement).names(&node.object) && empties_table(statement);
    node.settings.truncate = !node.is_view() && statements().any(truncates);
    if node.is_view() && statements().any(|statement| !statement.is_query()) {
        let problem = Problem::new("the run template has statements, which for a view do not run");
        problems.push((Severity::Warning, problem.help("make the node a table, or move them to the create template")));
    }
    // Without DDL the whole load is one transaction, which the template's transaction statements would end early.
    if statements().all(|statement| statement.fits_transaction() || statement.controls_transaction()) {
        stages.iter_mut().for_each(|stage| stage.statements.retain(|statement| !statement.controls_transaction()));
    }
    stages
}

pub(super) fn emit(stages: &[Stage], load: &mut Load<'_>) {
    load.truncates_itself();
    for stage in stages {
        load.stage(&stage.name);
        let mut previous_fits = None;
        for statement in stage.statements.iter().cloned() {
            // The transaction can only start or end between two stages.
            let fits = statement.fits_transaction();
            if previous_fits.replace(fits) == Some(!fits) {
                load.stage(&stage.name);
            }
            let step = match stage.role {
                Role::Test { halts } => Step::Check(Check {
                    query: statement,
                    problem: Problem::new(format!("the test `{}` failed", stage.name)),
                    on_failure: if halts { OnFailure::Halt } else { OnFailure::Continue },
                }),
                Role::Statements if statement.is_query_or_dml() && Head::of(&statement).names(load.this()) => {
                    Step::Write(statement)
                }
                Role::Statements => Step::User(statement),
            };
            load.add(step);
        }
    }
}
