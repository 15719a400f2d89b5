//! The consent that a full refresh needs.

use std::collections::HashSet;

use nodetype::ddl::ObjectKind;
use nodetype::{Node, Problem, format_list, sql};

use crate::{AllowedDataLoss, Environment, Result};

/// The maximum number of tables that one query reads.
const TABLES_PER_QUERY: usize = 200;

impl Environment<'_> {
    /// Rejects emptying a selected table that has rows, unless `allowed_data_loss` covers it or every run truncates it.
    ///
    /// `is_permitted` is true for a node that needs no consent. Returns the nodes that `allowed_data_loss` covers.
    pub fn permit_full_refresh(
        &self,
        selected: &[bool],
        allowed_data_loss: &AllowedDataLoss,
        is_permitted: &dyn Fn(&Node) -> bool,
    ) -> Result<Vec<&Node>> {
        let is_emptied = |node: &Node| selected.get(node.index) == Some(&true) && !node.disabled && node.is_loaded();
        let keeps_rows = |node: &&Node| is_emptied(node) && !node.settings.truncate && !is_permitted(node);
        let nodes = self.filter_non_empty(self.graph.nodes().iter().map(AsRef::as_ref).filter(keeps_rows).collect())?;
        let covered = allowed_data_loss.covers(&nodes.iter().map(|node| (&node.key, None)).collect::<Vec<_>>());
        let mut rejected: Vec<&Node> =
            nodes.iter().zip(covered).filter(|(_, is_covered)| !is_covered).map(|(node, _)| *node).collect();
        if rejected.is_empty() {
            return Ok(nodes);
        }
        rejected.sort_by_key(|node| &node.key);
        let keys: Vec<String> = rejected.iter().map(|node| node.key.to_string()).collect();
        let orphans: String =
            self.describe_orphans(&rejected, selected).map(|problem| format!("\n  {}", problem.message)).collect();
        let problem =
            Problem::new(format!("a full refresh would delete what is stored in {}{orphans}", keys.join(", ")));
        Err(problem.help(format!("if that history may go, add `--allow-data-loss={}`", keys.join(","))).into())
    }

    /// Names the unselected tables that store the surrogate keys of the `emptied` nodes.
    pub fn describe_orphans(&self, emptied: &[&Node], selected: &[bool]) -> impl Iterator<Item = Problem> {
        emptied.iter().filter_map(|node| {
            let mut referrers = self.graph.find_key_referrers(node);
            referrers.retain(|referrer| selected.get(referrer.index) != Some(&true));
            let keys = format_list(referrers.iter().map(|referrer| &referrer.key));
            let problem =
                Problem::new(format!("the surrogate keys of {} that {keys} stores will match no row", node.key));
            (!referrers.is_empty()).then(|| problem.help("refresh those tables too"))
        })
    }

    /// Returns the `nodes` whose tables have rows, or a policy that may hide all their rows.
    pub(super) fn filter_non_empty<'n>(&self, nodes: Vec<&'n Node>) -> Result<Vec<&'n Node>> {
        let (mut session, mut found) = (self.warehouse.session()?, HashSet::new());
        for nodes in nodes.chunks(TABLES_PER_QUERY) {
            let probe = |node: &&Node| sql!("(SELECT {node.index} FROM {node.object} LIMIT 1)");
            let rows = session.query(&sql::join("\nUNION ALL ", nodes.iter().map(probe)), usize::MAX)?.rows;
            found.extend(rows.iter().flatten().map(ToString::to_string));
        }
        let (mut non_empty, empty): (Vec<_>, Vec<_>) =
            nodes.into_iter().partition(|node| found.contains(&node.index.to_string()));
        if !empty.is_empty() {
            let tables: Vec<_> = empty.iter().map(|node| (ObjectKind::Table, node.object.clone())).collect();
            let attachments = self.warehouse.attachments(&tables)?;
            let is_guarded = |node: &&Node| attachments.get(&node.object).is_some_and(|on| !on.policies.is_empty());
            non_empty.extend(empty.into_iter().filter(is_guarded));
        }
        Ok(non_empty)
    }
}
