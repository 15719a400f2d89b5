//! Finds the changed nodes. This is the only part of planning whose cost grows with the project size.

use std::collections::BTreeMap;

use nodetype::{Node, NodeKey};
use rayon::prelude::*;

use super::pairing::Pairs;
use super::stale_views::{ColumnChange, find_stale_views};
use super::{DesiredObject, Request};
use crate::effects::Effects;
use crate::state::{Definition, MAIN, ObjectRecord, Record};

/// A node that a deploy must change, or record again.
pub(super) struct NodeChange<'a> {
    pub slot: u64,
    pub key: &'a NodeKey,
    /// `None` for a new node.
    pub record: Option<&'a Record>,
    pub change_kind: ChangeKind<'a>,
}

pub(super) enum ChangeKind<'a> {
    Deployed(Box<DesiredNode<'a>>),
    /// The node is deleted or disabled.
    Dropped,
    /// The node has become a source, so its object is external.
    Forgotten(&'a Node),
}

/// The desired state of a node.
pub(super) struct DesiredNode<'a> {
    pub node: &'a Node,
    pub objects: Vec<(&'static str, DesiredObject<'a>)>,
    pub definition: Definition,
    /// Whether the node is a view that an upstream change would invalidate.
    pub is_stale: bool,
}

/// Returns the node changes, with dropped nodes last, and the unselected views that those changes may invalidate.
pub(super) fn find_node_changes<'a>(
    request: &Request<'a>,
    pairs: &Pairs,
    effects: &Effects<'_>,
) -> (Vec<NodeChange<'a>>, Vec<&'a Node>) {
    let Request { graph, state, scope, .. } = *request;
    let stored = |node: &Node| pairs.get_stored_index(node.index).map(|position| &state.records[position]);
    // A source has a record only to store its tests.
    let is_recorded = |node: &Node| {
        !node.is_source() || node.has_tests() || stored(node).is_some_and(|(_, record)| is_of_type(record, node))
    };
    let is_deployed = |node: &Node| scope.includes(node) && !node.disabled && is_recorded(node);
    let changed = |node: &'a Node| {
        let record = stored(node).map(|(_, record)| record);
        let target = DesiredNode::new(node, record, request, effects);
        record.is_none_or(|record| !target.matches_record(record, request)).then(|| Box::new(target))
    };
    let targets: Vec<_> = graph.nodes().par_iter().map(|node| is_deployed(node).then(|| changed(node))?).collect();

    let compare_columns = |target: &DesiredNode<'_>| {
        Some(ColumnChange::from_structures(
            stored(target.node)?.1.get_deployed_structure(MAIN)?,
            target.definition.structures.get(MAIN)?,
        ))
    };
    let changes = targets.iter().map(|target| target.as_deref().and_then(compare_columns).unwrap_or_default());
    let stale_views = find_stale_views(request, changes.collect(), |node| stored(node).is_some());

    let mut next_slot = state.records.last().map_or(0, |(slot, _)| *slot);
    let mut loses_names = vec![false; targets.len()];
    let (mut node_changes, mut left_stale) = (Vec::new(), Vec::new());
    for (node, mut target) in graph.nodes().iter().zip(targets) {
        let record = stored(node).map(|(_, record)| record);
        let is_stale = stale_views[node.index];
        if is_stale && is_deployed(node) {
            target.get_or_insert_with(|| Box::new(DesiredNode::new(node, record, request, effects))).is_stale = true;
        } else if record.is_some() && node.is_view() && !node.disabled && !is_deployed(node) {
            left_stale
                .extend((is_stale || node.parents.iter().any(|parent| loses_names[parent.index])).then_some(&**node));
        }
        let change_kind = match target {
            Some(target) => {
                loses_names[node.index] = record.is_some_and(|record| target.removes_name(record));
                ChangeKind::Deployed(target)
            }
            None if node.is_source() && scope.includes(node) && record.is_some() => ChangeKind::Forgotten(node),
            None => continue,
        };
        next_slot += u64::from(record.is_none());
        node_changes.push(NodeChange {
            slot: stored(node).map_or(next_slot, |(slot, _)| *slot),
            key: &node.key,
            record,
            change_kind,
        });
    }

    node_changes.extend(list_dropped_nodes(request, pairs));
    (node_changes, left_stale)
}

fn is_of_type(record: &Record, node: &Node) -> bool {
    record.definition.as_ref().is_some_and(|deployed| deployed.kind == node.kind.name())
}

/// Returns the dropped nodes, newest first, which orders most views before their inputs.
fn list_dropped_nodes<'a>(request: &Request<'a>, pairs: &Pairs) -> impl Iterator<Item = NodeChange<'a>> {
    let Request { graph, state, scope, .. } = *request;
    let is_dropped = move |position| match pairs.get_desired_index(position).map(|index| &graph.nodes()[index]) {
        // A disabled node's errors are downgraded, so it is dropped even if it is invalid.
        Some(node) => node.disabled && (scope.includes(node) || scope.is_everything),
        None => scope.is_everything && !graph.incomplete,
    };
    let records = state.records.iter().enumerate().rev().filter(move |(position, _)| is_dropped(*position));
    records.map(|(_, (slot, record))| NodeChange {
        slot: *slot,
        key: &record.key,
        record: Some(record),
        change_kind: ChangeKind::Dropped,
    })
}

impl<'a> DesiredNode<'a> {
    fn new(node: &'a Node, record: Option<&Record>, request: &Request<'_>, effects: &Effects<'_>) -> Self {
        let objects = DesiredObject::all(node, request.is_snowflake);
        let mut definition = Definition::of(node, &objects, effects);
        if let Some(earlier) = record.and_then(|record| record.definition.as_ref()) {
            definition.keep_used_hints(earlier, node);
        }
        Self { node, objects, definition, is_stale: false }
    }

    fn matches_record(&self, record: &Record, request: &Request<'_>) -> bool {
        let node = self.node;
        let is_in_place = |(purpose, desired): &(&str, DesiredObject<'_>)| {
            record.objects.get(*purpose).is_some_and(|object_record| {
                object_record.name == *desired.name(node) && object_record.ownership == desired.ownership()
            }) && !record.has_drifted(purpose, request.catalog)
        };
        !record.unfinished
            && !request.catalog.has_only_explicit_keys(&node.object)
            && (&record.key, &record.id) == (&node.key, &node.id)
            && (node.renamed_from.is_none() || node.renamed_from == record.renamed_from)
            && record.definition.as_ref() == Some(&self.definition)
            && self.objects.iter().all(is_in_place)
    }

    /// Returns `true` if an object or column name in `record`, which views may reference, ceases to exist.
    fn removes_name(&self, record: &Record) -> bool {
        let structures = record.get_deployed_structure(MAIN).zip(self.definition.structures.get(MAIN));
        record.main().is_some_and(|object_record| object_record.name != self.node.object)
            || structures.is_some_and(|(old, new)| old.columns.iter().any(|column| new.column(&column.name).is_none()))
    }

    /// Builds the node's record with `objects`. If `objects` is empty, this is the initial record of a first deploy.
    pub fn record(&self, earlier: Option<&Record>, objects: BTreeMap<String, ObjectRecord>) -> Record {
        let node = self.node;
        let used_hint = earlier.filter(|record| record.key == node.key).and_then(|record| record.renamed_from.as_ref());
        Record {
            key: node.key.clone(),
            id: node.id.clone(),
            renamed_from: node.renamed_from.as_ref().or(used_hint).cloned(),
            definition: (!objects.is_empty()).then(|| self.definition.clone()),
            objects,
            unfinished: false,
        }
    }
}
