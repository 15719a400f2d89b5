//! Finds the views that must be created again because the columns that they read change.

use nodetype::{CheckStatus, Node};
use rayon::prelude::*;

use super::node_index::NodeIndex;
use super::{DesiredObject, Request};
use crate::state::ObjectStructure;

/// How an object's columns change, in ascending order of the views that it invalidates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum ColumnChange {
    #[default]
    None,
    /// Columns are added or removed, which invalidates `SELECT *`.
    Names,
    /// A column has another type, which any view may have bound.
    Types,
}

impl ColumnChange {
    pub fn from_structures(old: &ObjectStructure, new: &ObjectStructure) -> Self {
        let is_retyped =
            new.columns.iter().any(|new| old.column(&new.name).is_some_and(|old| old.data_type != new.data_type));
        let has_same_names =
            old.columns.iter().map(|column| &column.name).eq(new.columns.iter().map(|column| &column.name));
        // The columns of a scripted view are not known.
        if is_retyped || new.columns.is_empty() && old.query != new.query {
            Self::Types
        } else if has_same_names {
            Self::None
        } else {
            Self::Names
        }
    }
}

/// A view or a native object that reads a node.
#[derive(Clone, Copy)]
struct Reader<'a> {
    node: &'a Node,
    has_star: bool,
}

/// Returns, by node index, whether the `changes` invalidate a node for which `is_recorded` is true.
///
/// `changes` is by node index. A stale view in the request's scope is replaced, and so propagates the change.
pub(super) fn find_stale_views(
    request: &Request<'_>,
    mut changes: Vec<ColumnChange>,
    is_recorded: impl Fn(&Node) -> bool,
) -> Vec<bool> {
    let mut is_stale = vec![false; changes.len()];
    let mut pending: Vec<usize> = (0..changes.len()).filter(|index| changes[*index] != ColumnChange::None).collect();
    let readers = if pending.is_empty() { Vec::new() } else { list_readers(request) };
    while let Some(index) = pending.pop() {
        let change = changes[index];
        let invalidated = readers[index].iter().filter(|reader| reader.has_star || change == ColumnChange::Types);
        for view in invalidated.map(|reader| reader.node).filter(|view| is_recorded(view)) {
            is_stale[view.index] = true;
            if request.scope.includes(view) && changes[view.index] < change {
                changes[view.index] = change;
                pending.push(view.index);
            }
        }
    }
    is_stale
}

/// Returns the readers of each node, by node index. A reader need not be a child, as `ref_no_link` makes no edge.
fn list_readers<'a>(request: &Request<'a>) -> Vec<Vec<Reader<'a>>> {
    let (nodes, is_snowflake) = (request.graph.nodes(), request.is_snowflake);
    let mut index = NodeIndex::default();
    nodes.iter().for_each(|node| index.insert(node));
    let find_inputs = |node: &'a Node| {
        let objects = DesiredObject::all(node, is_snowflake);
        let (_, DesiredObject::Derived(view)) = objects.first()? else { return None };
        let named = view.get_statements().iter().flat_map(|statement| index.find_named_nodes(statement));
        let inputs = named.chain(node.parents.iter().map(AsRef::as_ref)).map(|input| input.index);
        let inputs: Vec<usize> = inputs.filter(|input| *input != node.index).collect();
        Some((Reader { node, has_star: view.has_star() }, inputs))
    };
    let is_reader = |node: &Node| {
        (node.is_view() || node.settings.native.is_some())
            && node.check_status != CheckStatus::Invalid
            && !node.disabled
    };
    let edges: Vec<_> = nodes.par_iter().filter(|node| is_reader(node)).filter_map(|node| find_inputs(node)).collect();
    let mut readers = vec![Vec::new(); nodes.len()];
    for (reader, inputs) in edges {
        inputs.into_iter().for_each(|input| readers[input].push(reader));
    }
    readers
}
