//! Views that a run reads through their queries.
//!
//! A deployed view reads the warehouse's clock and casts as the warehouse does. Where a load would do otherwise, it
//! does not read the view, but a CTE with the view's query.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::run_timestamp::reads_clock;
use super::table_reference::{Edits, TableReference};
use super::{Clock, Context};
use crate::column::Column;
use crate::graph::Graph;
use crate::name::{Name, ObjectName};
use crate::node::{CheckStatus, Node};
use crate::sql;
use crate::sql::{Sql, join};

/// A deferred view as the other environment defines it.
#[derive(Clone, Debug)]
pub struct DeferredView {
    /// The view's node in the other environment's graph.
    pub node: Arc<Node>,
    /// The local copy of each object that its query reads, if the other environment is in another database file.
    pub copies: Arc<HashMap<ObjectName, ObjectName>>,
}

impl Node {
    /// Returns whether the node is a generated view that reads the clock, directly or through other views.
    pub fn is_clock_view(&self) -> bool {
        let shows_default_value = |column: &&Column| match column.is_selected() {
            true => column.exprs.iter().any(|expr| expr.sql.is_empty()),
            false => column.system.is_some_and(|system| system.in_views),
        };
        let mut system_columns = self.columns.iter().filter(shows_default_value).filter_map(|column| column.system);
        let exprs = self.columns.iter().flat_map(|column| &column.exprs);
        let mut snippets = exprs.chain(self.sources.iter().map(|source| &source.from));
        self.is_generated_view()
            && (self.settings.reads_clock
                || self.parents.iter().any(|parent| parent.settings.reads_clock)
                || system_columns.any(|system| system.reads_clock())
                || snippets.any(|snippet| reads_clock(&snippet.sql)))
    }

    /// Returns whether the node is a view whose query returns other rows in a run than the deployed view does.
    pub fn needs_inlining(&self) -> bool {
        let converts_to_utc = |column: &Column| column.needs_cast && !column.zoned_sources.is_empty();
        self.is_generated_view()
            && (self.settings.reads_clock
                || self.parents.iter().any(|parent| parent.settings.is_inlined)
                || self.columns.iter().any(converts_to_utc))
    }

    fn is_generated_view(&self) -> bool {
        self.is_view() && !self.settings.external && self.settings.override_sql.is_none()
    }
}

impl Graph {
    /// Returns, by node index, the `selected` nodes and the views of this environment that their loads inline.
    pub fn with_inlined_views(&self, selected: &[bool]) -> Vec<bool> {
        let mut is_inlined = vec![false; self.nodes().len()];
        for node in self.nodes().iter().rev() {
            if is_inlined[node.index] || selected.get(node.index) == Some(&true) && node.is_loaded() && !node.disabled {
                for parent in &node.parents {
                    is_inlined[parent.index] |= parent.settings.is_inlined && !parent.deferred;
                }
            }
        }
        is_inlined.iter().zip(selected).map(|(inlined, selected)| inlined | selected).collect()
    }
}

impl Context<'_> {
    /// Adds a CTE for each inlined view that `query`, a `SELECT` over the node's parents, reads.
    pub(super) fn inline_views(&self, query: Sql) -> Sql {
        // A view's own query becomes one of the CTEs of a table's query, which defines all the others.
        if self.clock == Clock::Live || self.node.is_view() {
            return query;
        }
        let mut views = Vec::new();
        let query = Reader::from_node(self.node).rewrite(query, &mut |view| {
            views.push(view);
            view.cte_name()
        });
        if views.is_empty() { query } else { sql!("WITH {ctes}\n{query}", ctes = self.define_ctes(views)) }
    }

    /// Replaces each inlined view that a user's `statement` reads with a subquery. A view's tests read the view itself.
    pub(super) fn inline_views_as_subqueries(&self, statement: Sql) -> Sql {
        if self.clock == Clock::Live || !statement.is_query_or_dml() && statement.find_table_query().is_none() {
            return statement;
        }
        Reader::from_node(self.node).rewrite(statement, &mut |view| {
            sql!("(WITH {ctes}\nSELECT * FROM {name})", ctes = self.define_ctes(vec![view]), name = view.cte_name())
        })
    }

    /// Defines the `pending` views and the inlined views upstream of them, each after those that it reads.
    fn define_ctes(&self, mut pending: Vec<Reader<'_>>) -> Sql {
        let mut definitions = BTreeMap::new();
        while let Some(view) = pending.pop() {
            definitions.entry(view.sort_key()).or_insert_with(|| {
                let query = view.node.options.view(&Context { node: view.node, clock: self.clock });
                let query = view.rewrite(query, &mut |parent| {
                    pending.push(parent);
                    parent.cte_name()
                });
                sql!("{name} AS (\n{query}\n)", name = view.cte_name())
            });
        }
        join(",\n", definitions.values())
    }
}

/// A node whose SQL is part of a load.
#[derive(Clone, Copy)]
struct Reader<'a> {
    node: &'a Node,
    /// Set if `node` is in the graph of the environment that is deferred to.
    deferral: Option<&'a DeferredView>,
}

impl<'a> Reader<'a> {
    fn from_node(node: &'a Node) -> Self {
        Self { node, deferral: None }
    }

    /// Sorts the deferred environment's views first, because they read none of the current environment's.
    fn sort_key(self) -> (bool, usize) {
        (self.deferral.is_none(), self.node.index)
    }

    /// Returns a unique CTE name. Under the view's name, a user's CTE could shadow it or become recursive.
    fn cte_name(self) -> Sql {
        let prefix = if self.deferral.is_some() { "DEFERRED" } else { "" };
        let name: Name = self.node.object.with_suffix(&format!("{prefix}{}", self.node.index)).name;
        sql!("{name}")
    }

    fn find_inlined_view(self, parent: &'a Node) -> Option<Self> {
        match parent.deferred_view.get() {
            Some(deferral) => Some(Self { node: &deferral.node, deferral: Some(deferral) }),
            None if parent.deferred || parent.check_status == CheckStatus::Invalid || parent.columns.is_empty() => None,
            None => parent.settings.is_inlined.then_some(Self { node: parent, ..self }),
        }
    }

    /// Makes `query` read the relation that `inline` returns in place of each inlined view.
    fn rewrite(self, query: Sql, inline: &mut dyn FnMut(Self) -> Sql) -> Sql {
        let own_view = Some(self.node).filter(|node| node.settings.is_inlined);
        let readable = || self.node.parents.iter().map(Arc::as_ref).chain(own_view);
        if !readable().any(|node| node.settings.is_inlined) {
            return query;
        }
        let mut edits = Edits::default();
        for (range, parent) in Node::find_references(readable(), query.as_str()) {
            let copy = || Some(sql!("{copy}", copy = self.deferral?.copies.get(&parent.object)?));
            if let Some(relation) = self.find_inlined_view(parent).map(&mut *inline).or_else(copy) {
                TableReference::new(query.as_str(), range, parent).replace_with(&relation, &mut edits);
            }
        }
        edits.apply(query)
    }
}
