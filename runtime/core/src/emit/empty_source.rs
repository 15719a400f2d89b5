//! Detects an empty source, for the loads that delete what their sources lack.

use std::collections::BTreeMap;

use super::Context;
use super::table_reference::{Edits, TableReference};
use crate::sql;
use crate::sql::{Sql, any};

impl Context<'_> {
    /// Builds a condition that is true where a source, or a branch of one, has no row but those that come from a
    /// parent's reserved rows.
    pub fn has_empty_source(&self) -> Sql {
        // By node index, so that each ancestor is visited once, after all its readers.
        let (mut queries, mut pending) = (Vec::new(), BTreeMap::from([(self.node.index, self.node)]));
        while let Some((index, node)) = pending.pop_last() {
            if index != self.node.index && !node.forwards_merged_rows() {
                queries.push(node.select_real_rows().unwrap_or_else(|| sql!("SELECT 1 AS N FROM {node.object}")));
                continue;
            }
            let context = Context { node, clock: self.clock };
            for index in 0..node.sources.len() {
                queries.push(context.inline_views(context.exclude_reserved_rows(index, context.select_from(index))));
                pending.extend(node.get_union_parents(index).map(|parent| (parent.index, parent)));
            }
        }
        let is_empty = |rows| sql!("(SELECT COUNT(*) FROM (SELECT 1 AS N FROM (\n{rows}\n) AS S LIMIT 1) AS S) = 0");
        any(queries.iter().map(is_empty))
    }

    /// Like [`has_empty_source`](Self::has_empty_source), but reads `source_rows` where that gives the same result.
    ///
    /// `source_rows` is a table or a CTE with the rows of all sources.
    pub fn has_empty_source_in(&self, source_rows: &Sql) -> Sql {
        let has_reserved_rows = self.node.find_row_parents(0).iter().any(|parent| parent.has_reserved_rows());
        match self.node.merges_rows() || has_reserved_rows {
            true => self.has_empty_source(),
            false => sql!("(SELECT COUNT(*) FROM {source_rows}) = 0"),
        }
    }

    /// Makes `query` read only the real rows of the parents that supply the rows of the source at `source_index`.
    fn exclude_reserved_rows(&self, source_index: usize, query: Sql) -> Sql {
        let (row_parents, mut edits) = (self.node.find_row_parents(source_index), Edits::default());
        for (range, parent) in self.node.find_parents_in(query.as_str()) {
            let is_row_parent = row_parents.iter().any(|other| other.index == parent.index);
            if let Some(rows) = parent.select_real_rows().filter(|_| is_row_parent) {
                TableReference::new(query.as_str(), range, parent).replace_with(&sql!("({rows})"), &mut edits);
            }
        }
        edits.apply(query)
    }
}
