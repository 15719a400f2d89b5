//! Fingerprints of the rendered expressions that read a parameter and compute a column.
//!
//! A column's derivation covers only the template of such an expression, so it misses both the parameter's value and
//! a macro in the same template.

use std::collections::{BTreeSet, HashSet};

use nodetype::{Column, Fingerprint, Node, sql};
use nodetype_sql::find_row_conditions;

use super::row_origins::write_query;

/// Returns a fingerprint of each such expression from which `columns` are computed, in their nodes or upstream.
pub(super) fn trace_columns<'a>(columns: impl IntoIterator<Item = (&'a Node, &'a Column)>) -> BTreeSet<Fingerprint> {
    let (mut pending, mut visited) = (Vec::from_iter(columns), HashSet::new());
    let mut fingerprints = BTreeSet::new();
    while let Some((node, column)) = pending.pop() {
        if visited.insert((node.index, &column.name)) {
            fingerprints
                .extend((0..node.sources.len()).filter_map(|index| fingerprint_expression(node, column, index)));
            pending.extend(column.inputs.iter().filter_map(|origin| node.find_upstream_column(*origin)));
        }
    }
    fingerprints
}

/// The expression may be a select item within the source's `FROM`. Its tokens are those that a filter on it would add
/// to the row conditions.
fn fingerprint_expression(node: &Node, column: &Column, source_index: usize) -> Option<Fingerprint> {
    if !node.sources[source_index].from.varies && !column.exprs.get(source_index)?.varies {
        return None;
    }
    let query = write_query(node, source_index);
    let condition_offsets: HashSet<usize> =
        find_row_conditions(query.as_str()).iter().map(|token| token.start).collect();
    let filtered_query = sql!("{query} WHERE {column}");
    let mut tokens = find_row_conditions(filtered_query.as_str());
    tokens.retain(|token| token.start < query.as_str().len() && !condition_offsets.contains(&token.start));
    (!tokens.is_empty()).then(|| Fingerprint::from_parts(tokens.iter().map(Fingerprint::from_token)))
}
