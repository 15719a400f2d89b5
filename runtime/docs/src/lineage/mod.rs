//! The upstream and downstream dependencies of nodes and columns.

mod json;
mod mermaid;
mod point;
mod trace;
mod tree;

use nodetype::{Graph, Node};

pub use self::point::Point;
pub use self::trace::Trace;

/// The direction in which to traverse the data flow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// Towards the sources.
    Upstream,
    /// Away from the sources.
    Downstream,
}

/// A graph whose columns can be traversed in both directions.
#[derive(Debug)]
pub struct Lineage<'g> {
    graph: &'g Graph,
    /// The columns that are computed from each column, indexed by node and column.
    readers: Vec<Vec<Vec<Point<'g>>>>,
}

impl<'g> Lineage<'g> {
    /// Indexes every column's readers.
    pub fn new(graph: &'g Graph) -> Self {
        let mut readers: Vec<_> = graph.nodes().iter().map(|node| vec![Vec::new(); node.columns.len()]).collect();
        for reader in graph.nodes().iter().flat_map(|node| Point::columns_of(node)) {
            for input in reader.inputs() {
                let list = input.position.and_then(|position| readers.get_mut(input.node.index)?.get_mut(position));
                list.into_iter().for_each(|list| list.push(reader));
            }
        }
        Self { graph, readers }
    }

    /// Returns the points adjacent to `point` in `direction`: nodes for a node, and columns for a column.
    pub fn neighbours(&self, point: Point<'g>, direction: Direction) -> Vec<Point<'g>> {
        let node: &'g Node = point.node;
        match (direction, point.position) {
            (Direction::Upstream, _) => point.inputs().collect(),
            (Direction::Downstream, None) => self.graph.children(node).map(|child| Point::of(child)).collect(),
            (Direction::Downstream, Some(position)) => {
                self.readers.get(node.index).and_then(|columns| columns.get(position)).cloned().unwrap_or_default()
            }
        }
    }
}
