//! The nodes that a derived table is computed from.

use std::sync::Arc;

use nodetype::sql::{join, tokenize_code};
use nodetype::{Node, NodeRef, Options, Problem, Problems, sql};

use crate::entity::{Entity, Role};

/// The input options. Optional for a node with listed columns and a `from`, as in Coalesce: its parents are used.
#[derive(Debug, Options)]
#[options(prepare = Self::expose_parents)]
pub struct InputOptions {
    /// The hub or link whose keys the table has.
    #[option(group = "Inputs")]
    hub: Option<NodeRef>,
    /// The satellites of that hub or link.
    #[option(group = "Inputs")]
    satellites: Vec<NodeRef>,
    /// The node that lists the snapshots. If it has `IS_ACTIVE`, only active snapshots are used.
    #[option(group = "Inputs")]
    snapshots: Option<NodeRef>,
}

/// The inputs of one node.
#[derive(Debug)]
pub struct Inputs {
    /// The hub or link.
    pub hub: Arc<Node>,
    /// The satellites of `hub`.
    pub satellites: Vec<Arc<Node>>,
    /// The snapshots, if there are any.
    pub snapshots: Option<Arc<Node>>,
}

impl Inputs {
    /// Reports an error if `snapshots` is `None`.
    pub fn require_snapshots(&self, problems: &mut Problems) {
        if self.snapshots.is_none() {
            let problem = Problem::new("the node needs snapshots");
            problems.option("snapshots", problem.help("name a `snapshot` or `snapshot-v1` node in `snapshots`"));
        }
    }
}

impl InputOptions {
    /// The type writes the joins, so the listed columns are resolved against the parents alone.
    fn expose_parents(&self, node: &mut Node) {
        let parents = node.parents.iter().map(|parent| sql!("{parent.object} AS {parent.key.name}"));
        let from = join(" CROSS JOIN ", parents);
        for source in &mut node.sources {
            source.from.template = Some(source.from.written().to_owned());
            source.from.sql = from.clone();
        }
    }

    /// Returns the inputs of `node`, or the invalid option and its error.
    pub fn find(&self, node: &Node) -> Result<Inputs, (&'static str, Problem)> {
        let hubs = Self::select_parents(node, "hub", self.hub.as_slice(), &[Role::Keys])?;
        let [hub] = <[_; 1]>::try_from(hubs).map_err(|_| {
            let problem = Problem::new(format!("a `{}` node needs one hub or link", node.kind.name()));
            ("hub", problem.help("name it in `hub`"))
        })?;
        let satellites = Self::select_parents(node, "satellites", &self.satellites, &[Role::Versions, Role::Groups])?;
        let width = |node: &Node| Entity::from_node(node).map(|entity| entity.key.columns.len());
        if let Some(mismatched) = satellites.iter().find(|satellite| width(satellite) != width(&hub)) {
            let problem = Problem::new(format!("`{}` does not have the key of `{}`", mismatched.key, hub.key));
            return Err(("satellites", problem.help("name satellites of that node")));
        }
        let snapshots = Self::select_parents(node, "snapshots", self.snapshots.as_slice(), &[Role::Snapshots])?.pop();
        Ok(Inputs { hub, satellites, snapshots })
    }

    /// Like [`find`](Self::find), but reports errors to `problems`.
    pub fn require_inputs(&self, node: &Node, problems: &mut Problems) -> Option<Inputs> {
        let filters = |from: &str| tokenize_code(from).any(|token| token.is("WHERE"));
        let mut written = node.sources.iter().filter_map(|source| source.from.template.as_deref());
        if node.has_several_sources() || !node.from_coalesce && written.any(filters) {
            let problem = Problem::new(format!("a `{}` node writes its own joins and filters", node.kind.name()));
            problems.node(problem.help("name its inputs in `hub`, `satellites` and `snapshots`"));
        }
        self.find(node).map_err(|(option, problem)| problems.option(option, problem)).ok()
    }

    /// Returns the `named` parents or, if `named` is empty, all parents that have one of `roles`.
    fn select_parents(
        node: &Node,
        option: &'static str,
        named: &[NodeRef],
        roles: &[Role],
    ) -> Result<Vec<Arc<Node>>, (&'static str, Problem)> {
        let fits = |parent: &Node| Entity::from_node(parent).is_some_and(|entity| roles.contains(&entity.role));
        let named: Vec<&Node> = named.iter().filter_map(|named| node.find_parent(named)).collect();
        if let Some(mismatched) = named.iter().find(|parent| !fits(parent)) {
            let problem =
                Problem::new(format!("`{option}` cannot name `{}`, a `{}`", mismatched.key, mismatched.kind.name()));
            return Err((option, problem.help(format!("`nodetype types {}` says what it takes", node.kind.name()))));
        }
        let is_requested = |parent: &Node| named.is_empty() || named.iter().any(|own| own.index == parent.index);
        Ok(node.parents.iter().filter(|parent| fits(parent) && is_requested(parent)).cloned().collect())
    }
}
