//! Lets the families complete their macros' output in a node's SQL, now that its parents are checked.

use nodetype::Node;

/// Completes the sources, which must happen before columns are resolved against them.
pub(crate) fn complete_sources(node: &mut Node) {
    for source in &mut node.sources {
        node.families.complete_sql(&mut source.from.sql, &node.parents);
    }
}

/// Completes the tests, the hooks and `override_sql`, which are known once the options are applied.
pub(crate) fn complete_statements(node: &mut Node) {
    let tests = node.tests.iter_mut().map(|test| &mut test.query.sql);
    let hooks = node.settings.pre_sql.iter_mut().chain(&mut node.settings.post_sql);
    for statement in tests.chain(hooks).chain(&mut node.settings.override_sql) {
        node.families.complete_sql(statement, &node.parents);
    }
}
