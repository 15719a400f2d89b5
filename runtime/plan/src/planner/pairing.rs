//! Pairs desired nodes or columns with stored ones.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::hash::Hash;
use std::sync::Arc;

use nodetype::{Graph, Node, ObjectName};

use crate::state::{Record, State};

/// Pairs between two lists, found by applying rules in sequence.
pub(crate) struct Pairs {
    stored_of: Vec<Option<usize>>,
    desired_of: Vec<Option<usize>>,
    /// The maximum number of pairs that can still be found.
    remaining_count: usize,
}

impl Pairs {
    pub fn new(desired: usize, stored: usize) -> Self {
        Self { stored_of: vec![None; desired], desired_of: vec![None; stored], remaining_count: desired.min(stored) }
    }

    /// Pairs the unpaired items that have equal keys. If several items share a key, the first is paired.
    pub fn pair_by_key<K: Hash + Eq>(
        &mut self,
        desired: impl Fn(usize) -> Option<K>,
        stored: impl Fn(usize) -> Option<K>,
    ) {
        self.pair(false, desired, stored);
    }

    /// Like [`pair_by_key`](Self::pair_by_key), but skips a key that several items share.
    pub fn pair_by_unique_key<K: Hash + Eq>(
        &mut self,
        desired: impl Fn(usize) -> Option<K>,
        stored: impl Fn(usize) -> Option<K>,
    ) {
        self.pair(true, desired, stored);
    }

    fn pair<K: Hash + Eq>(
        &mut self,
        unique: bool,
        desired: impl Fn(usize) -> Option<K>,
        stored: impl Fn(usize) -> Option<K>,
    ) {
        let desired = if self.remaining_count > 0 { index_unpaired(&self.stored_of, desired) } else { HashMap::new() };
        if desired.is_empty() {
            return;
        }
        for (key, (stored, is_stored_unique)) in index_unpaired(&self.desired_of, stored) {
            if let Some(&(desired, is_unique)) = desired.get(&key)
                && (is_unique && is_stored_unique || !unique)
            {
                (self.stored_of[desired], self.desired_of[stored]) = (Some(stored), Some(desired));
                self.remaining_count -= 1;
            }
        }
    }

    pub fn get_stored_index(&self, desired: usize) -> Option<usize> {
        self.stored_of.get(desired).copied().flatten()
    }

    pub fn get_desired_index(&self, stored: usize) -> Option<usize> {
        self.desired_of.get(stored).copied().flatten()
    }
}

/// Maps each key of an unpaired item to the first index with that key, and whether the key is unique.
fn index_unpaired<K: Hash + Eq>(
    partners: &[Option<usize>],
    key: impl Fn(usize) -> Option<K>,
) -> HashMap<K, (usize, bool)> {
    let mut found = HashMap::new();
    for index in (0..partners.len()).filter(|&index| partners[index].is_none()) {
        match key(index).map(|key| found.entry(key)) {
            Some(Entry::Vacant(entry)) => _ = entry.insert((index, true)),
            Some(Entry::Occupied(mut entry)) => entry.get_mut().1 = false,
            None => {}
        }
    }
    found
}

/// Pairs the whole graph, selected or not, with the state's records.
pub(crate) fn pair_nodes(graph: &Graph, state: &State) -> Pairs {
    let nodes: &[Arc<Node>] = graph.nodes();
    let record = |position: usize| -> &Record { &state.records[position].1 };
    let enabled = |index: usize| Some(&*nodes[index]).filter(|node| !node.disabled);
    let mut pairs = Pairs::new(nodes.len(), state.records.len());

    pairs.pair_by_key(|index| enabled(index)?.id.as_ref(), |position| record(position).id.as_ref());
    // A `renamed_from` hint that is stored in the record with the same key has already been applied.
    pairs.pair_by_key(
        |index| enabled(index).and_then(|node| Some((&node.key, node.renamed_from.as_ref()?))),
        |position| Some((&record(position).key, record(position).renamed_from.as_ref()?)),
    );
    pairs.pair_by_key(|index| enabled(index)?.renamed_from.as_ref(), |position| Some(&record(position).key));
    pairs.pair_by_key(|index| Some(&enabled(index)?.key), |position| Some(&record(position).key));
    pairs.pair_by_key(
        |index| Some(fold_object_name(&enabled(index)?.object)),
        |position| Some(fold_object_name(&record(position).main()?.name)),
    );
    pairs.pair_by_key(|index| nodes[index].id.as_ref(), |position| record(position).id.as_ref());
    pairs.pair_by_key(|index| Some(&nodes[index].key), |position| Some(&record(position).key));
    // A remaining node and record with the same name differ only in location.
    pairs.pair_by_unique_key(
        |index| enabled(index).filter(|node| !node.settings.external).map(|node| &node.key.name),
        |position| Some(&record(position).key.name),
    );
    // A hint without a location defaults to the node's location, which may also be new.
    pairs.pair_by_unique_key(
        |index| {
            let node = enabled(index)?;
            node.renamed_from.as_ref().filter(|hint| hint.location == node.key.location).map(|hint| &hint.name)
        },
        |position| Some(&record(position).key.name),
    );
    pairs
}

/// Returns `object` with its name case-folded, as DuckDB compares names case-insensitively.
pub(crate) fn fold_object_name(object: &ObjectName) -> ObjectName {
    ObjectName { schema: object.schema.clone(), name: object.name.to_folded() }
}
