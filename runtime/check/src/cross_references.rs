//! The checks that need nodes other than a node's parents, and so run after all nodes are checked.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use nodetype::{
    CheckStatus, Column, Diagnostic, Expectation, Graph, Node, NodeKey, Problem, SchemaName, Severity, Sql,
    format_list, sql,
};

use crate::node::compute_check_status;

/// Returns the diagnostics, and marks each node that has an error as invalid.
pub(crate) fn check(nodes: &mut [Arc<Node>]) -> Vec<Diagnostic> {
    let mut diagnostics = check_relationships(nodes);
    diagnostics.extend(check_truncated_keys(nodes));
    let errors = diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error);
    let invalid: HashSet<&NodeKey> = errors.filter_map(|error| error.node.as_ref()).collect();
    if !invalid.is_empty() {
        mark_invalid(nodes, &invalid);
    }
    diagnostics
}

/// Reports each `relationships` test whose `field` is not a column of the node that `to` names.
fn check_relationships(nodes: &[Arc<Node>]) -> Vec<Diagnostic> {
    let by_object =
        LazyCell::new(|| nodes.iter().map(|node| (sql!("{node.object}"), node)).collect::<HashMap<Sql, _>>());
    let mut diagnostics = Vec::new();
    for node in nodes {
        for test in node.columns.iter().flat_map(|column| &column.tests) {
            if let Expectation::Relationship { to, field } = &test.expects
                && let Some(parent) = by_object.get(&to.sql).filter(|parent| parent.declares_all_columns())
                && parent.find_column(field).is_none()
            {
                let problem = Problem::new(format!(
                    "`field` of a `relationships` test names `{field}`, which is not a column of `{}`",
                    parent.key
                ));
                let columns = parent.columns.iter().map(|column| &column.name);
                let problem = problem.with_suggestion(field.as_str(), columns, "name one of that node's columns");
                diagnostics.push(Diagnostic {
                    file_position: node.file_position.with_line(to.line),
                    ..Diagnostic::from_node(node, Severity::Error, problem)
                });
            }
        }
    }
    diagnostics
}

/// Reports each node that generates new surrogate keys in every run, while another table keeps its old ones.
fn check_truncated_keys(nodes: &[Arc<Node>]) -> Vec<Diagnostic> {
    let graph = LazyCell::new(|| Graph::new(nodes.to_vec(), SchemaName::default(), Vec::new(), false));
    let regenerates_keys =
        |node: &&Arc<Node>| node.settings.truncate && node.is_loaded() && node.columns.iter().any(Column::is_identity);
    let check_node = |node: &Arc<Node>| {
        let referrers = Some(graph.find_key_referrers(node)).filter(|referrers| !referrers.is_empty())?;
        let problem = Problem::new(format!(
            "`{}` truncates and generates new surrogate keys in every run, which orphans the keys stored in {}",
            node.key,
            format_list(referrers.iter().map(|referrer| format!("`{}`", referrer.key)))
        ));
        let help = "stop truncating this node, truncate those tables too, or store its business key in them instead";
        Some(Diagnostic::from_node(node, node.severity_unless_tolerated(), problem.help(help)))
    };
    nodes.iter().filter(regenerates_keys).filter_map(check_node).collect()
}

/// Updates the `check_status` of the `invalid` nodes and their descendants.
fn mark_invalid(nodes: &mut [Arc<Node>], invalid: &HashSet<&NodeKey>) {
    // A node is mutable only while no child points to it, so the edges are removed in reverse order and then restored.
    let mut edges: Vec<Vec<usize>> = Vec::with_capacity(nodes.len());
    for node in nodes.iter_mut().rev() {
        let parents = Arc::get_mut(node).map(|node| std::mem::take(&mut node.parents)).unwrap_or_default();
        edges.push(parents.iter().map(|parent| parent.index).collect());
    }
    for (index, parents) in edges.into_iter().rev().enumerate() {
        let parents: Vec<_> = parents.into_iter().map(|parent| nodes[parent].clone()).collect();
        if let Some(node) = Arc::get_mut(&mut nodes[index]) {
            node.parents = parents;
            node.check_status =
                compute_check_status(node, node.check_status == CheckStatus::Invalid || invalid.contains(&node.key));
        }
    }
}
