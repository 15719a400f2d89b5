//! The `source` node type.

use nodetype::NodeType;

/// Declares a table that exists already, so that other nodes can read it.
#[derive(Debug, NodeType)]
#[node(name = "source", source, create_as(table))]
pub struct Source {}
