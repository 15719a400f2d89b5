//! Finds the parents whose rows a source merges, so that a load can treat each as a source of its own.

use nodetype::sql::tokenize_code;
use nodetype::{Node, Source, sql};
use nodetype_sql::analysis::find_row_tables;

/// Computes [`Settings::union_parents`](nodetype::Settings::union_parents). Only a source that may merge rows is parsed.
pub(crate) fn find_union_parents(node: &Node) -> Vec<Vec<usize>> {
    let has_merging_parent = node.parents.iter().any(|parent| parent.forwards_merged_rows());
    let find_in_source = |source: &Source| {
        if !has_merging_parent && !tokenize_code(source.from.sql.as_str()).any(|token| token.is("UNION")) {
            return Vec::new();
        }
        let found = find_row_tables(sql!("SELECT 1 FROM {source.from.sql}").as_str());
        let is_row_parent = |index: &usize| found.tables.contains(&node.parents[*index].object);
        let indexes: Vec<usize> = (0..node.parents.len()).filter(is_row_parent).collect();
        let is_merged = found.has_union || indexes.iter().any(|index| node.parents[*index].forwards_merged_rows());
        if is_merged { indexes } else { Vec::new() }
    };
    node.sources.iter().map(find_in_source).collect()
}
