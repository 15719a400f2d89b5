//! Checks a project's specs and builds the graph of nodes, reporting every problem in one pass.

mod aggregates;
mod columns;
mod completion;
mod config;
mod cross_references;
mod derivation;
mod edges;
mod hooks;
mod limits;
mod matching;
mod node;
mod order;
pub mod spec;
mod system_columns;
mod unions;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use nodetype::{Diagnostic, Graph, Node, NodeKey, Problem, Severity};
use rayon::prelude::*;

pub use crate::edges::add_unless_cyclic;
use crate::spec::{NodeSpec, Project};

/// Checks every node, each after its parents and independent ones in parallel.
///
/// ```
/// use nodetype::{Clock, DataType, Kind, Name, NodeKey, NodeType, ObjectName, Snippet, Step, sql};
/// use nodetype_check::spec::{ColumnSpec, NodeSpec, Project};
///
/// /// Adds one row for each run.
/// #[derive(NodeType)]
/// #[node(name = "tally")]
/// #[stage("Insert", sql = "INSERT INTO {this} ({columns}) VALUES (1)")]
/// struct Tally {}
///
/// let (name, expr) = (Name::parse("runs"), Some(Snippet::from_sql(sql!("1"), 1)));
/// let spec = NodeSpec {
///     key: NodeKey { location: Name::parse("dw"), name: name.clone() },
///     object: ObjectName { schema: None, name },
///     kind: Some(Kind::of::<Tally>()),
///     columns: vec![ColumnSpec { name: Name::parse("n"), data_type: DataType::INTEGER, expr, ..Default::default() }],
///     ..Default::default()
/// };
/// let graph = nodetype_check::check(Project { nodes: vec![spec], ..Default::default() });
/// let script = graph.nodes()[0].load_script(Clock::Live);
/// assert_eq!(script.transaction[0].steps, [Step::Write(sql!(r#"INSERT INTO "RUNS" ("N") VALUES (1)"#))]);
/// ```
pub fn check(project: Project) -> Graph {
    // Templates run only after their node's parents are checked, and may then reference more nodes.
    let is_template = |spec: &NodeSpec| spec.kind.as_ref().is_some_and(|kind| kind.info().is_template);
    let copy = project.nodes.iter().any(is_template).then(|| project.clone());
    let graph = check_in_order(project);
    let Some(mut project) = copy else { return graph };
    if edges::add_implied(&mut project.nodes, &graph) { check_in_order(project) } else { graph }
}

fn check_in_order(project: Project) -> Graph {
    let Project { nodes: mut specs, state_schema, mut diagnostics, incomplete } = project;
    specs.sort_by(|left, right| (&left.key, &left.file_position).cmp(&(&right.key, &right.file_position)));
    remove_repeats(&mut specs, &mut diagnostics);
    let layers = order::layers(specs, &mut diagnostics);
    let errors = diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error);
    let broken: HashSet<NodeKey> = errors.filter_map(|error| error.node.clone()).collect();

    let mut nodes: Vec<Arc<Node>> = Vec::new();
    for layer in layers {
        let checked: Vec<_> = layer
            .into_par_iter()
            .map(|ordered| {
                let parents = ordered.parents.iter().map(|&parent| nodes[parent].clone()).collect();
                let is_broken = broken.contains(&ordered.spec.key);
                let unchecked_node =
                    node::UncheckedNode { spec: ordered.spec, index: ordered.index, parents, is_broken };
                let (node, found) = node::check(unchecked_node, &state_schema);
                (Arc::new(node), found)
            })
            .collect();
        for (node, found) in checked {
            nodes.push(node);
            diagnostics.extend(found);
        }
    }
    diagnostics.extend(cross_references::check(&mut nodes));
    downgrade_disabled_errors(&nodes, &mut diagnostics);
    Graph::new(nodes, state_schema, diagnostics, incomplete)
}

fn error(spec: &NodeSpec, problem: Problem) -> Diagnostic {
    Diagnostic {
        severity: Severity::Error,
        file_position: spec.file_position.clone(),
        node: Some(spec.key.clone()),
        problem,
    }
}

/// Keeps one node per key, and reports an error for both of any two nodes that would share an object.
fn remove_repeats(specs: &mut Vec<NodeSpec>, diagnostics: &mut Vec<Diagnostic>) {
    specs.dedup_by(|repeat, first| {
        let is_repeat = repeat.key == first.key;
        if is_repeat {
            let problem = Problem::new(format!("`{}` is already defined at {}", first.key, first.file_position));
            diagnostics.push(error(repeat, problem.help("rename or remove one of them")));
        }
        is_repeat
    });
    let mut owners = HashMap::with_capacity(specs.len());
    for spec in specs.iter().filter(|spec| !spec.disabled) {
        if let Some(other) = owners.insert(&spec.object, spec) {
            for (one, other) in [(spec, other), (other, spec)] {
                let problem =
                    Problem::new(format!("`{}` and `{}` are both the object {}", one.key, other.key, one.object));
                diagnostics.push(error(one, problem.help("rename one, or map their locations to different schemas")));
            }
        }
    }
}

/// Downgrades the errors of disabled nodes to warnings, because those nodes are not deployed.
fn downgrade_disabled_errors(nodes: &[Arc<Node>], diagnostics: &mut [Diagnostic]) {
    let disabled: HashMap<_, _> = nodes.iter().filter(|node| node.disabled).map(|node| (&node.key, node)).collect();
    for diagnostic in diagnostics {
        let node = diagnostic.node.as_ref().and_then(|key| disabled.get(key));
        let mut own_files = node.into_iter().flat_map(|node| node.query_file.iter().chain([&node.file_position]));
        if own_files.any(|own| own.file == diagnostic.file_position.file) {
            diagnostic.severity = Severity::Warning;
        }
    }
}
