//! Finds the nodes that match one selector term.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::Arc;

use globset::{GlobBuilder, GlobMatcher};
use nodetype::{Graph, Name, Node, NodeKey, Problem};

use super::parse::{Attribute, Term};
use crate::names::Reference;
use crate::project_index::ProjectIndex;

const MODIFIED: &str = "modified";

pub(super) struct Matcher<'a> {
    pub project_index: &'a ProjectIndex,
    pub graph: &'a Graph,
    /// Whether a deploy would change each node, by its index.
    pub modified: &'a [bool],
    /// A term may match no node.
    pub tolerant: bool,
}

impl<'a> Matcher<'a> {
    /// Returns the indices of the nodes that match `term`, with the requested ancestors and descendants.
    pub fn nodes(&self, term: &Term<'_>) -> Result<HashSet<usize>, Problem> {
        let mut matching_nodes = self.find_candidates(term);
        for &(attribute, requested) in &term.conditions {
            let pattern = Pattern::new(attribute, requested)?;
            matching_nodes
                .retain(|node| self.get_attribute_values(node, attribute).iter().any(|value| pattern.is_match(value)));
            if attribute == Attribute::State && !pattern.is_match(MODIFIED) {
                return Err(Problem::new(format!("unknown state `{requested}`")).help("write `state:modified`"));
            } else if matching_nodes.is_empty() && !self.tolerant && !term.asks_for_state() {
                let known = self.graph.nodes().iter().flat_map(|node| self.get_attribute_values(node, attribute));
                let problem = Problem::new(format!("no node matches `{}`", term.text));
                return Err(problem.with_suggestion(requested, known, "`nodetype docs` shows every node"));
            }
        }
        let mut nodes = collect_reachable(&matching_nodes, term.up, |node| node.parents.iter());
        nodes.extend(collect_reachable(&matching_nodes, term.down, |node| self.graph.children(node)));
        Ok(nodes)
    }

    /// Returns the nodes that may match `term`. A job may list thousands of names, so a literal name uses the index.
    fn find_candidates(&self, term: &Term<'_>) -> Vec<&'a Arc<Node>> {
        let is_plain = |(attribute, name): &&(_, &str)| {
            matches!(attribute, Attribute::Name | Attribute::Key) && !name.contains(['*', '?'])
        };
        match term.conditions.iter().find(is_plain) {
            Some((_, written)) => {
                // Either part of a key may contain a dot.
                let after_dots = written.match_indices('.').map(|(dot, _)| &written[dot + 1..]);
                let references =
                    after_dots.chain([*written]).map(|name| Reference { location: None, name: Name::parse(name) });
                let keys = references.flat_map(|reference| self.project_index.jinja.names().matching(&reference));
                let keys: Vec<&NodeKey> = keys.collect();
                // Among names that differ only in case, the exact match takes precedence.
                let is_exact = |key: &NodeKey| written.ends_with(key.name.as_str());
                let is_preferred = |key: &&&NodeKey| {
                    is_exact(key) || !keys.iter().any(|other| other.location == key.location && is_exact(other))
                };
                keys.iter().filter(is_preferred).filter_map(|key| self.graph.get(key)).collect()
            }
            None => self.graph.nodes().iter().collect(),
        }
    }

    /// Returns the values of `attribute` for `node`.
    fn get_attribute_values(&self, node: &'a Node, attribute: Attribute) -> Vec<Cow<'a, str>> {
        match attribute {
            Attribute::Name => vec![node.key.name.as_str().into()],
            Attribute::Key => {
                let NodeKey { location, name } = &node.key;
                let quoted = [format!("{location}.\"{name}\""), format!("\"{location}\".\"{name}\"")];
                [node.key.to_string(), name.to_string()].into_iter().chain(quoted).map(Cow::from).collect()
            }
            Attribute::Location => vec![node.key.location.as_str().into()],
            Attribute::Tag => node.tags.iter().map(Cow::from).collect(),
            Attribute::Id => node.id.iter().map(Cow::from).collect(),
            Attribute::State => {
                (self.modified.get(node.index) == Some(&true)).then(|| MODIFIED.into()).into_iter().collect()
            }
            Attribute::Type => {
                let stored = node.id.iter().filter_map(|id| self.project_index.stored_types.get(id)).flatten();
                let own = node.kind.name();
                [own.into(), own.replace('-', "_").into()].into_iter().chain(stored.map(Cow::from)).collect()
            }
            Attribute::Path => {
                let below_nodes =
                    node.file_position.file.strip_prefix("nodes").into_iter().flat_map(|path| path.ancestors());
                let paths = node.file_position.file.ancestors().chain(below_nodes);
                paths.map(|path| path.to_string_lossy().replace('\\', "/").into()).collect()
            }
        }
    }
}

/// Returns the indices of `nodes` and of the nodes reachable within `generations` steps of `next`.
fn collect_reachable<'n, I: Iterator<Item = &'n Arc<Node>>>(
    nodes: &[&'n Arc<Node>],
    generations: usize,
    next: impl Fn(&'n Node) -> I,
) -> HashSet<usize> {
    let mut found: HashSet<usize> = nodes.iter().map(|node| node.index).collect();
    let mut latest = nodes.to_vec();
    for _ in 0..generations {
        latest = latest.into_iter().flat_map(|node| next(node)).filter(|node| found.insert(node.index)).collect();
        if latest.is_empty() {
            break;
        }
    }
    found
}

/// A case-insensitive pattern, in which `*` and `?` are wildcards.
enum Pattern<'p> {
    Text(&'p str),
    Glob(GlobMatcher),
}

impl<'p> Pattern<'p> {
    fn new(attribute: Attribute, mut text: &'p str) -> Result<Self, Problem> {
        if attribute == Attribute::Path {
            text = text.trim_start_matches("./").trim_end_matches('/');
        }
        if !text.contains(['*', '?']) {
            return Ok(Self::Text(text));
        }
        let escaped = globset::escape(text).replace("[*]", "*").replace("[?]", "?");
        let glob = GlobBuilder::new(&escaped).case_insensitive(true).backslash_escape(false).build();
        let glob = glob.map_err(|cause| Problem::new(format!("`{text}` is not a valid pattern: {}", cause.kind())))?;
        Ok(Self::Glob(glob.compile_matcher()))
    }

    fn is_match(&self, value: &str) -> bool {
        match self {
            Self::Text(text) => text.eq_ignore_ascii_case(value),
            Self::Glob(glob) => glob.is_match(value),
        }
    }
}
