//! Column lineage across nodes, and the stage definitions that it leads to.

use std::collections::HashSet;

use nodetype::{Column, DataType, Name, Node};

/// A column with the node that owns it.
pub(crate) type NodeColumn<'a> = (&'a Node, &'a Column);

/// Identifies a column in the graph: its node's index and its name.
pub(crate) type ColumnId<'a> = (usize, &'a Name);

/// What a stage declares to the nodes downstream.
#[derive(Clone, Debug)]
pub struct StageDefinition {
    /// The stage's hash keys and hashdiffs.
    pub hashes: Vec<HashDefinition>,
    /// Whether the stage adds the ghost records.
    pub has_ghost_records: bool,
}

/// The inputs of one hash column of a stage.
#[derive(Clone, Debug)]
pub struct HashDefinition {
    /// The hash column.
    pub name: Name,
    /// The stage's columns that are hashed, in order, each with the type in which it is hashed.
    pub inputs: Vec<(Name, DataType)>,
    /// The multi-active keys if the hash covers a whole group; otherwise empty.
    pub multi_active_keys: Vec<Name>,
}

impl HashDefinition {
    /// Returns the definition of `column` if it is a hash column of the stage `node`.
    pub(crate) fn find<'a>((node, column): NodeColumn<'a>) -> Option<&'a Self> {
        node.settings.extensions.get::<StageDefinition>()?.hashes.iter().find(|hash| hash.name.matches(&column.name))
    }
}

/// Returns the columns of which `column` is an unchanged copy, the nearest first.
pub fn trace_ancestry<'a>(node: &'a Node, column: &'a Column) -> impl Iterator<Item = NodeColumn<'a>> {
    let copied = |&(node, column): &NodeColumn<'a>| node.find_upstream_column(column.copy_of?);
    std::iter::successors(copied(&(node, column)), copied)
}

pub(crate) fn to_column_id((node, column): NodeColumn<'_>) -> ColumnId<'_> {
    (node.index, &column.name)
}

/// Returns the columns from which `column` is directly computed, for all sources of its node.
pub(crate) fn list_inputs(column: NodeColumn<'_>) -> Vec<NodeColumn<'_>> {
    let node = column.0;
    match HashDefinition::find(column) {
        Some(hash) => hash.inputs.iter().filter_map(|(name, _)| Some((node, node.find_column(name)?))).collect(),
        None => column.1.inputs.iter().filter_map(|&origin| node.find_upstream_column(origin)).collect(),
    }
}

/// Returns `start` and its transitive inputs, each once. Only the inputs of a column that passes `follow` are visited.
pub(crate) fn trace_inputs<'a>(start: NodeColumn<'a>, follow: impl Fn(NodeColumn<'a>) -> bool) -> Vec<NodeColumn<'a>> {
    let (mut columns, mut visited, mut pending) = (Vec::new(), HashSet::new(), vec![start]);
    while let Some(column) = pending.pop() {
        if visited.insert(to_column_id(column)) {
            columns.push(column);
            if follow(column) {
                pending.extend(list_inputs(column));
            }
        }
    }
    columns
}

/// Returns `column` and every column that it is an unchanged copy of, for all sources.
pub(crate) fn trace_copies(column: NodeColumn<'_>) -> Vec<NodeColumn<'_>> {
    trace_inputs(column, |(_, column)| column.copy_of.is_some())
}

/// Returns `true` if `column` depends on a source column that is reachable without passing one of `excluded`.
///
/// A constant and a clock function depend on none.
pub(crate) fn reads_source_column<'a>(column: NodeColumn<'a>, excluded: &HashSet<ColumnId<'a>>) -> bool {
    let is_included = |column: NodeColumn<'a>| !excluded.contains(&to_column_id(column));
    trace_inputs(column, is_included).into_iter().any(|column| column.0.is_source() && is_included(column))
}
