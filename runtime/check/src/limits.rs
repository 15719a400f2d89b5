//! Applies the size limits to all SQL of a node.

use nodetype::{Node, Problems, Snippet};
use nodetype_sql::find_exceeded_limit;

use crate::spec::NodeSpec;

/// Reports each piece of SQL that exceeds a limit. Returns `false` if there is
/// one. `node` has the sources and the tests, and `spec` the rest.
pub(crate) fn check(node: &Node, spec: &NodeSpec, problems: &mut Problems) -> bool {
    let columns = spec.columns.iter().chain(spec.system_columns.iter().map(|change| &change.column));
    let snippets = (node.sources.iter().map(|source| &source.from))
        .chain(spec.sources.iter().flat_map(|source| &source.exprs).map(|(_, expr)| expr))
        .chain(columns.flat_map(|column| column.expr.iter().chain(&column.default)))
        .chain(node.tests.iter().map(|test| &test.query))
        .map(|Snippet { sql, line, .. }| (sql.as_str(), *line));
    let options = spec.config.iter().filter_map(|option| Some((option.value.as_str()?, option.line)));
    let mut is_within_limits = true;
    for (sql, first_line) in snippets.chain(options) {
        if let Some((line, problem)) = find_exceeded_limit(sql) {
            problems.report_error_at(first_line.saturating_add(line), problem);
            is_within_limits = false;
        }
    }
    is_within_limits
}
