//! Finds the nodes that were deployed before a revision of their type, and must retain what it superseded.

use std::collections::{BTreeSet, HashSet};

use nodetype::{CheckStatus, Graph, Name, Node, Revision, Superseded};

use crate::digest::Digest;
use crate::planner::pair_nodes;
use crate::state::{Definition, MAIN, State};

/// Returns each revision of a node in `graph` whose earlier form `state` has.
pub fn find_superseded_revisions<'a>(graph: &'a Graph, state: &State) -> Vec<(&'a Node, &'a Revision)> {
    let declared = || {
        graph.nodes().iter().flat_map(|node| node.settings.revisions.iter().map(move |revision| (&**node, revision)))
    };
    let definitions = state.records.iter().filter_map(|(_, record)| record.definition.as_ref());
    let columns = definitions.flat_map(|definition| definition.columns.values());
    let recipes: BTreeSet<&Digest> = columns.flat_map(|notes| notes.recipes.values()).collect();
    let pairs = pair_nodes(graph, state);
    let find_deployed = |node: &Node| state.records[pairs.get_stored_index(node.index)?].1.definition.as_ref();
    let has_unconverted_key = graph
        .nodes()
        .iter()
        .any(|node| find_deployed(node).is_some_and(|deployed| stores_unconverted_key(node, deployed)));
    let is_shared = |form: &Superseded| match form {
        Superseded::Recipe(recipe) => recipes.contains(&Digest::of([recipe])),
        Superseded::UnconvertedKey => has_unconverted_key,
        Superseded::Expression { .. } | Superseded::NoSideTables => false,
    };
    let shared = declared().filter(|(_, revision)| revision.superseded.iter().any(is_shared));
    let shared_names: HashSet<&str> = shared.map(|(_, revision)| revision.name).collect();
    let is_superseded = |(node, revision): &(&Node, &Revision)| {
        let deployed = find_deployed(node);
        shared_names.contains(revision.name)
            || deployed.is_some_and(|deployed| revision.superseded.iter().any(|form| has_form(node, deployed, form)))
    };
    declared().filter(is_superseded).collect()
}

fn stores_unconverted_key(node: &Node, deployed: &Definition) -> bool {
    match &deployed.logic {
        // The lineage of a node that failed its checks is unknown.
        Some(logic) => {
            logic.has_unconverted_key && (node.check_status != CheckStatus::Valid || node.find_offset_key().is_some())
        }
        // The releases that wrote format 1 dropped offsets in every cast.
        None => node.find_offset_key().is_some(),
    }
}

fn has_form(node: &Node, deployed: &Definition, form: &Superseded) -> bool {
    match form {
        Superseded::Expression { role, written } => deployed.columns.iter().any(|(name, notes)| {
            // The state omits expressions that only name the column.
            notes.role.as_deref() == Some(role)
                && (notes.exprs.contains(written)
                    || notes.exprs.contains(&node.restore_option_templates(written))
                    || notes.exprs.is_empty() && Name::parse(written) == *name)
        }),
        Superseded::NoSideTables => deployed.structures.keys().eq([MAIN]),
        Superseded::Recipe(_) | Superseded::UnconvertedKey => false,
    }
}
