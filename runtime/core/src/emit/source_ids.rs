//! What identifies a source or a branch from one incremental load to the next, whatever its position or name.

use std::collections::HashMap;

use crate::column::Column;
use crate::fingerprint::Fingerprint;
use crate::name::NodeKey;
use crate::node::Node;
use crate::sql::tokenize_code;

/// The identity under which a watermark is stored.
pub(super) struct SourceId {
    /// Changes with the rows that are read, and with how the incremental column is computed.
    pub exact: Fingerprint,
    /// A source with a new `exact` id continues from the watermark of a removed source with the same `lineage`.
    pub lineage: Fingerprint,
}

impl SourceId {
    /// Returns the id of each source of `node`, whose incremental column is `column`.
    pub fn from_sources(node: &Node, column: &Column) -> Vec<Self> {
        let compute_id = |index: usize| {
            let from = node.sources.get(index).map_or("", |source| source.from.stable_text());
            Fingerprint::from_parts([fingerprint_row_selection(from), node.compute_derivation(column, index)])
        };
        let ids: Vec<Fingerprint> = (0..node.sources.len().max(1)).map(compute_id).collect();
        let disambiguate = |(index, id): (usize, &Fingerprint)| {
            let is_shared = ids.iter().filter(|other| *other == id).count() > 1;
            let derivations =
                node.selected_columns().filter(|_| is_shared).map(|column| node.compute_derivation(column, index));
            let (exact, parents) =
                (Fingerprint::from_parts([*id].into_iter().chain(derivations)), node.find_row_parents(index));
            // If it were read again, an old row whose values have changed would be appended beside the stored one.
            let appends = node.settings.unique_key.is_empty() && !node.settings.matched_by.is_empty();
            match appends && !parents.is_empty() {
                true => Self { exact, ..Self::from_origins(&parents, node.compute_derivation(column, index)) },
                false => Self { exact, lineage: exact },
            }
        };
        ids.iter().enumerate().map(disambiguate).collect()
    }

    /// Returns the id of the rows that come from `origins`, with an incremental column that has this `derivation`.
    pub fn from_origins(origins: &[&Node], derivation: Fingerprint) -> Self {
        let hash_keys = |get_key: fn(&Node) -> &NodeKey| {
            origins.iter().fold(derivation, |id, origin| id.and(get_key(origin).to_string()))
        };
        Self {
            exact: hash_keys(|origin| &origin.key),
            lineage: hash_keys(|origin| origin.renamed_from.as_ref().unwrap_or(&origin.key)),
        }
    }

    /// Returns the `exact` ids as text, where equal ones are numbered.
    pub fn format_unique(ids: &[Self]) -> Vec<String> {
        let mut occurrences = HashMap::<Fingerprint, usize>::new();
        let format_id = |id: &Self| {
            let occurrence = occurrences.entry(id.exact).or_default();
            *occurrence += 1;
            format!("{}-{occurrence}", id.exact)
        };
        ids.iter().map(format_id).collect()
    }
}

/// Returns the fingerprint of `from` without its select lists, so that a new column does not make a new source.
fn fingerprint_row_selection(from: &str) -> Fingerprint {
    let (mut depth, mut select_list_depth) = (0_i64, None);
    let outside_select_lists = tokenize_code(from).filter(|token| {
        depth += i64::from(token.is("(")) - i64::from(token.is(")"));
        match select_list_depth {
            Some(start) if depth < start || depth == start && token.is("FROM") => select_list_depth = None,
            None if token.is("SELECT") => select_list_depth = Some(depth),
            _ => {}
        }
        select_list_depth.is_none()
    });
    Fingerprint::from_parts(outside_select_lists.map(|token| Fingerprint::from_token(&token)))
}
