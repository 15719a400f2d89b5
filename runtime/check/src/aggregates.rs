//! A load that appends the rows which it has not stored cannot update an aggregate, and would store its group twice.

use std::collections::{BTreeMap, BTreeSet};

use nodetype::sql::list;
use nodetype::{Column, Name, Node, Problem, Problems, Severity, sql};
use nodetype_sql::analysis::find_aggregate;

pub(crate) fn check(node: &Node, problems: &mut Problems) {
    let settings = &node.settings;
    if settings.matched_by.is_empty() || !settings.unique_key.is_empty() || settings.truncate || !node.is_loaded() {
        return;
    }
    let Some((owner, function)) = find_upstream_aggregate(node) else { return };
    let origin = if owner.index == node.index { String::new() } else { format!(" in `{}`", owner.key) };
    let consequence = format!("a changed result of {function}{origin} would be appended beside the stored one");
    let help = "load by a `business_key`, or replace the rows on each run with `truncate_before`";
    if settings.incremental.is_some() {
        let problem = Problem::new(format!("`incremental` without a key only appends, so {consequence}"));
        problems.option("incremental", problem.help(help));
    } else {
        let problem = Problem::new(format!("the node has no key, so {consequence}"));
        problems.report(Severity::Warning, node.file_position.line, problem.help(help));
    }
}

/// Searches `node` and the ancestors that supply its rows and that each run recomputes.
fn find_upstream_aggregate(node: &Node) -> Option<(&Node, Name)> {
    // By node index, so that each ancestor is searched once, after all its readers.
    let mut pending = BTreeMap::from([(node.index, (node, (0..node.columns.len()).collect::<BTreeSet<_>>()))]);
    while let Some((_, (node, column_indexes))) = pending.pop_last() {
        let columns: Vec<&Column> = column_indexes.into_iter().filter_map(|index| node.columns.get(index)).collect();
        for source_index in 0..node.sources.len() {
            if let Some(function) = find_source_aggregate(node, source_index, &columns) {
                return Some((node, function));
            }
            let is_recomputed = |parent: &&Node| parent.is_view() || parent.settings.truncate;
            for parent in node.find_row_parents(source_index).into_iter().take(1).filter(is_recomputed) {
                let inputs = columns.iter().flat_map(|column| &column.inputs);
                let inputs = inputs.filter(|input| {
                    node.find_upstream_column(**input).is_some_and(|(own, _)| own.index == parent.index)
                });
                let (_, read_columns) = pending.entry(parent.index).or_insert((parent, BTreeSet::new()));
                read_columns.extend(inputs.map(|input| input.column as usize));
            }
        }
    }
    None
}

fn find_source_aggregate(node: &Node, source_index: usize, columns: &[&Column]) -> Option<Name> {
    let items = columns.iter().filter_map(|column| {
        let expr = column.exprs.get(source_index).filter(|expr| !expr.sql.is_empty())?;
        Some(sql!("{expr.sql} AS {column}"))
    });
    let from = &node.sources.get(source_index)?.from.sql;
    find_aggregate(sql!("SELECT {items} FROM {from}", items = list(items)).as_str())
}
