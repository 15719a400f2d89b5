//! Fingerprints of the sources, joins and filters that decide which rows reach a node.
//!
//! Layout, renames, select items that no condition reads, and nodes that only pass rows on do not change them.
//! A parameter's value does, because it changes the rows.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::Path;

use nodetype::sql::{Token, TokenKind, tokenize_code};
use nodetype::{Clock, Column, Fingerprint, Node, Sql, sql};
use nodetype_sql::find_row_conditions;

use super::Effects;
use super::varying_values::trace_columns;

type Origins = BTreeSet<Fingerprint>;

/// The tokens of a query that neither filters nor joins, apart from names.
const PLAIN_TOKENS: [&str; 7] = ["SELECT", "FROM", "WITH", "AS", "(", ")", ","];

/// Returns `true` if `node` may lose stored history when a row no longer reaches it.
pub(super) fn are_tracked(node: &Node) -> bool {
    node.settings.deletes_by_absence && !node.settings.replaces_unmatched
}

/// Returns the origins of every [tracked](are_tracked) node and of its ancestors, by node index.
pub(super) fn compute_all(effects: &Effects<'_>) -> Vec<Origins> {
    let nodes = effects.graph.nodes();
    let mut is_needed: Vec<bool> = nodes.iter().map(|node| are_tracked(node)).collect();
    for node in nodes.iter().rev() {
        if is_needed[node.index] {
            node.parents.iter().for_each(|parent| is_needed[parent.index] = true);
        }
    }
    let deleting_hooks = group_deleting_hooks(effects, &is_needed);
    let mut origins = Vec::with_capacity(nodes.len());
    for (node, hooks) in nodes.iter().zip(deleting_hooks) {
        origins.push(if is_needed[node.index] { compute_origins(node, hooks, &origins) } else { Origins::new() });
    }
    origins
}

/// Returns, by node index, the hook statements that remove rows of a table before a tracked node reads it.
///
/// Only tables that every run reloads have entries: a removal from any other table needs its own consent.
fn group_deleting_hooks(effects: &Effects<'_>, is_needed: &[bool]) -> Vec<Vec<Sql>> {
    let mut hooks = vec![Vec::new(); is_needed.len()];
    for owner in effects.graph.nodes().iter().filter(|node| is_needed[node.index]) {
        let post_sql = owner.settings.post_sql.iter().filter(|_| !are_tracked(owner));
        for statement in owner.settings.pre_sql.iter().chain(post_sql) {
            let targets =
                effects.find_removals(statement).into_iter().filter_map(|(table, _)| effects.find_node(&table));
            for target in targets.filter(|target| target.settings.truncate || target.file.is_some()) {
                hooks[target.index].push(statement.clone());
            }
        }
    }
    hooks
}

fn compute_origins(node: &Node, deleting_hooks: Vec<Sql>, upstream: &[Origins]) -> Origins {
    if node.settings.passive && node.settings.external {
        let name = Fingerprint::EMPTY.and(node.renamed_from.as_ref().unwrap_or(&node.key).to_string());
        let file_name = node.file.as_deref().and_then(Path::file_name);
        let name = file_name.into_iter().map(OsStr::as_encoded_bytes).fold(name, Fingerprint::and);
        let conditions = deleting_hooks.iter().flat_map(|hook| trace_query(node, hook, upstream));
        return [conditions.fold(name, |origin, condition| Fingerprint::from_parts([origin, condition]))].into();
    }
    let mut origins: Origins = match node.sources.len() {
        0 => node.parents.iter().flat_map(|parent| upstream[parent.index].iter().copied()).collect(),
        count => (0..count).flat_map(|index| trace_query(node, &write_query(node, index), upstream)).collect(),
    };
    let queries = list_own_queries(node).into_iter().chain(deleting_hooks);
    let mut steps: Vec<Fingerprint> = queries.flat_map(|query| trace_query(node, &query, upstream)).collect();
    // A table that keeps its rows still outputs rows that were removed from its source.
    if node.is_loaded() && !node.settings.truncate && !are_tracked(node) {
        steps.push(Fingerprint::EMPTY.and("keeps rows"));
    }
    if !steps.is_empty() {
        let with_steps = |origin| Fingerprint::from_parts(steps.iter().copied().chain([origin]));
        origins =
            origins.into_iter().chain(node.sources.is_empty().then_some(Fingerprint::EMPTY)).map(with_steps).collect();
    }
    if are_tracked(node) {
        // A stored row is also absent if its key is computed differently.
        origins.extend(trace_columns(
            node.settings.unique_key.iter().filter_map(|key| Some((node, node.find_column(key)?))),
        ));
    }
    origins
}

/// Returns the query of the source at `source_index`, without casts.
pub(super) fn write_query(node: &Node, source_index: usize) -> Sql {
    let items = node.data_columns().filter_map(|column| {
        let expression = column.exprs.get(source_index).filter(|expression| !expression.sql.is_empty())?;
        Some(sql!("{expression.sql} AS {column}"))
    });
    sql!("SELECT {items} FROM {from}", items = sql::list(items), from = node.sources[source_index].from.sql)
}

/// Returns the user's queries that determine the rows of `node` in addition to, or instead of, its sources.
fn list_own_queries(node: &Node) -> Vec<Sql> {
    let mut scripts: Vec<Sql> = node.settings.override_sql.iter().cloned().collect();
    if node.kind.info().is_template {
        let steps = node.load_script(Clock::Live).into_stages().into_iter().filter(|stage| !stage.is_test());
        scripts.extend(steps.flat_map(|stage| stage.steps).map(nodetype::Step::to_standalone_sql));
    }
    let extract_query = |script: &Sql| {
        let first = tokenize_code(script.as_str())
            .find(|token| ["SELECT", "WITH", "WHERE"].iter().any(|word| token.is(word)))?;
        Some(Sql::from_user_text(&script.as_str()[first.start..]))
    };
    scripts.iter().filter_map(extract_query).collect()
}

/// Returns the parent's origins if `query` passes all its rows on, and otherwise one fingerprint of its conditions.
fn trace_query(node: &Node, query: &Sql, upstream: &[Origins]) -> Origins {
    let mentions = node.find_parents_in(query.as_str());
    let (mut parts, mut parents, mut is_plain, mut expects_name) = (Vec::new(), Vec::new(), true, false);
    let mut columns = Vec::new();
    for token in find_row_conditions(query.as_str()) {
        let mention = mentions.get(mentions.partition_point(|(range, _)| range.end <= token.start));
        match mention.filter(|(range, _)| range.contains(&token.start)) {
            Some((range, parent)) if range.start == token.start => {
                parents.push(parent.index);
                parts.extend(&upstream[parent.index]);
                expects_name = true;
            }
            Some(_) => {}
            None => {
                let is_keyword = PLAIN_TOKENS.iter().any(|plain| token.is(plain));
                is_plain &= is_keyword || expects_name && token.kind != TokenKind::Symbol;
                expects_name = is_keyword && !token.is(",");
                let first_column = columns.len();
                columns.extend(find_parent_columns(node, &token));
                parts.extend(fingerprint_token(&token, &columns[first_column..]));
            }
        }
    }
    match parents.as_slice() {
        [parent] if is_plain => upstream[*parent].clone(),
        _ => trace_columns(columns).into_iter().chain([Fingerprint::from_parts(parts)]).collect(),
    }
}

/// Fingerprints `token`, using the derivation if it names a parent's column. The optional `AS` returns `None`.
fn fingerprint_token(token: &Token<'_>, columns: &[(&Node, &Column)]) -> Option<Fingerprint> {
    let derivations: Origins = columns.iter().map(|(parent, column)| parent.compute_derivation(column, 0)).collect();
    match derivations.is_empty() {
        true => (!token.is("AS")).then(|| Fingerprint::from_token(token)),
        false => Some(Fingerprint::from_parts(derivations)),
    }
}

/// Returns the columns of the parents of `node` that `token` may name.
fn find_parent_columns<'a>(node: &'a Node, token: &Token<'_>) -> Vec<(&'a Node, &'a Column)> {
    let Some(name) = token.name() else { return Vec::new() };
    node.parents.iter().filter_map(|parent| Some((&**parent, parent.find_column(&name)?))).collect()
}
