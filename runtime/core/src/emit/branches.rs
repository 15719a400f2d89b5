//! The branches of a source: the inputs that a `UNION` in it, or a node upstream, merges.
//!
//! Each can be empty or lag by itself, as each of a node's own sources can.

use super::Context;
use super::table_reference::{Edits, TableReference};
use crate::node::Node;
use crate::sql;
use crate::sql::{Sql, cast, list};

/// The number of upstream queries that the branches of one source may contain. Further nodes count as one input.
const MAX_UPSTREAM_QUERIES: usize = 64;

/// One of the inputs that a source merges.
pub(super) struct Branch<'a> {
    /// The nodes from which its rows come.
    pub origins: Vec<&'a Node>,
    /// The source's query with every other input empty.
    pub query: Sql,
}

impl Node {
    /// Returns whether the node has several sources, or one with several branches.
    pub fn merges_rows(&self) -> bool {
        self.has_several_sources() || self.settings.union_parents.iter().any(|parents| !parents.is_empty())
    }

    /// Returns whether the node [merges rows](Self::merges_rows), and contains what its source queries return in any
    /// session.
    pub fn forwards_merged_rows(&self) -> bool {
        let settings = &self.settings;
        let is_generated = !settings.external && settings.override_sql.is_none() && !self.kind.info().is_template;
        self.merges_rows()
            && is_generated
            && (self.is_view() || settings.truncate)
            && settings.pre_sql.iter().all(Sql::is_query_or_dml)
    }

    /// Returns the parents through which the branches of the source at `source_index` pass.
    pub(super) fn get_union_parents(&self, source_index: usize) -> impl Iterator<Item = &Self> {
        let indexes = self.settings.union_parents.get(source_index).into_iter().flatten();
        indexes.filter_map(|index| self.parents.get(*index).map(AsRef::as_ref))
    }
}

impl<'a> Context<'a> {
    /// Returns the branches of the source at `source_index`, if it has several.
    pub(super) fn list_branches(&self, source_index: usize) -> Vec<Branch<'a>> {
        if self.node.get_union_parents(source_index).next().is_none() {
            return Vec::new();
        }
        let mut query_budget = MAX_UPSTREAM_QUERIES;
        let branches = self.split_source(source_index, &mut query_budget);
        if branches.len() > 1 { branches } else { Vec::new() }
    }

    fn split_source(&self, source_index: usize, query_budget: &mut usize) -> Vec<Branch<'a>> {
        let (node, query) = (self.node, self.select_from(source_index));
        let parents: Vec<&Node> = node.get_union_parents(source_index).collect();
        if parents.is_empty() {
            return vec![Branch { origins: node.find_row_parents(source_index), query }];
        }
        let mentions = node.find_parents_in(query.as_str());
        let restrict_to = |kept: &Node, rows: &Sql| {
            let mut edits = Edits::default();
            for (range, parent) in &mentions {
                let reference = TableReference::new(query.as_str(), range.clone(), parent);
                if parent.index == kept.index {
                    reference.replace_with(rows, &mut edits);
                } else if parents.iter().any(|other| other.index == parent.index) {
                    reference.replace_with(&sql!("(SELECT * FROM {parent.object} WHERE FALSE)"), &mut edits);
                }
            }
            edits.apply(query.clone())
        };
        let mut branches = Vec::new();
        for &parent in &parents {
            let upstream = Context { node: parent, clock: self.clock }.split_rows(query_budget).into_iter();
            branches.extend(upstream.map(|branch| Branch { query: restrict_to(parent, &branch.query), ..branch }));
        }
        branches
    }

    /// Returns the branches of the node's rows. Each query is a relation that can replace the node's name.
    fn split_rows(&self, query_budget: &mut usize) -> Vec<Branch<'a>> {
        let node = self.node;
        let Some(remaining) = query_budget.checked_sub(node.sources.len()).filter(|_| node.forwards_merged_rows())
        else {
            return vec![Branch { origins: vec![node], query: sql!("{node.object}") }];
        };
        *query_budget = remaining;
        let items = list(node.columns.iter().map(|column| match column.is_selected() {
            true => sql!("{column}"),
            false => sql!("{null} AS {column}", null = cast(sql!("NULL"), &column.data_type)),
        }));
        let branches = (0..node.sources.len()).flat_map(|index| self.split_source(index, query_budget));
        branches
            .map(|branch| Branch { query: sql!("(SELECT {items} FROM (\n{branch.query}\n) AS B)"), ..branch })
            .collect()
    }
}
