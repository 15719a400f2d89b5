//! Each case is a node over the same few parents, checked as a project's would be.

#![cfg(test)]

mod errors;
mod nodes;
mod resolution;
mod types;

use std::sync::Arc;

use nodetype::{Column, Graph, Kind, Name, Node, NodeKey, NodeType, Origin, SchemaName, Snippet, Sql};
use nodetype_check::spec::{ColumnSpec, NodeSpec, Project, SourceSpec};

/// A table.
#[derive(NodeType)]
#[node(name = "table")]
struct Table {}

const PARENTS: [(&str, &str); 2] = [
    ("ORDERS", "ID INT; SHOP NUMBER(4); AMOUNT NUMBER(12,2); RATE FLOAT; DAY DATE; AT TIMESTAMP_TZ(3); DOC VARIANT"),
    ("SHOPS", "ID INT; SHOP NUMBER(6); CITY VARCHAR(40); \"note\" VARCHAR(9); LOGO BINARY(16); OPEN BOOLEAN"),
];
const JOINED: &str = "DW.ORDERS O JOIN DW.SHOPS S ON S.SHOP = O.SHOP";

fn snippet(sql: &str) -> Snippet {
    Snippet::from_sql(Sql::from_user_text(sql), 1)
}

fn key(name: &str) -> NodeKey {
    NodeKey { location: Name::exact("DW"), name: Name::exact(name) }
}

fn bare(name: &str) -> NodeSpec {
    let object = SchemaName { database: None, name: Name::exact("DW") }.qualify_object(Name::exact(name));
    NodeSpec { key: key(name), object, kind: Some(Kind::of::<Table>()), ..NodeSpec::default() }
}

/// Builds a parent node. `columns` has the form `NAME TYPE; ...`.
fn parent(name: &str, columns: &str) -> NodeSpec {
    let column = |(name, data_type): (&str, &str)| ColumnSpec {
        name: Name::parse(name),
        data_type: data_type.parse().unwrap(),
        expr: Some(snippet("NULL")),
        ..ColumnSpec::default()
    };
    let columns = columns.split("; ").filter_map(|column| column.split_once(' ')).map(column).collect();
    NodeSpec { columns, ..bare(name) }
}

/// Builds the node `T`. Each item is `NAME` or `NAME := expression`. `from` may be a whole query.
fn node(from: &str, items: &[&str]) -> NodeSpec {
    let column = |item: &&str| {
        let (name, expr) = item.split_once(" := ").map_or((*item, None), |(name, expr)| (name, Some(snippet(expr))));
        ColumnSpec { name: Name::parse(name), expr, line: 1, ..ColumnSpec::default() }
    };
    NodeSpec {
        sources: vec![source(from)],
        dependencies: vec![key("ORDERS"), key("SHOPS")],
        columns: items.iter().map(column).collect(),
        ..bare("T")
    }
}

fn source(from: &str) -> SourceSpec {
    let is_query = from.starts_with("SELECT") || from.starts_with("WITH");
    SourceSpec { from: snippet(from), is_query, ..SourceSpec::default() }
}

fn check(nodes: impl IntoIterator<Item = NodeSpec>) -> Graph {
    let parents = PARENTS.iter().map(|(name, list)| parent(name, list));
    nodetype_check::check(Project { nodes: parents.chain(nodes).collect(), ..Project::default() })
}

fn checked(spec: NodeSpec) -> Arc<Node> {
    check([spec]).get(&key("T")).unwrap().clone()
}

/// Returns each error as `line: message; help`, except errors about unknown types.
fn find_errors(from: &str, items: &[&str]) -> Vec<String> {
    let graph = check([node(from, items)]);
    let found = graph.errors().filter(|error| !error.problem.message.starts_with("the type of"));
    found.map(|error| format!("{}: {}", error.file_position.line, error.problem)).collect()
}

/// Returns `= NODE.COLUMN` for a copy, or else the inputs.
fn lineage(node: &Node, column: &Column) -> String {
    let label = |origin: &Origin| {
        let (parent, column) = node.find_upstream_column(*origin).unwrap();
        format!("{}.{}", parent.key.name, column.name)
    };
    let inputs = || column.inputs.iter().map(label).collect::<Vec<_>>().join(" ");
    column.copy_of.map_or_else(inputs, |origin| format!("= {}", label(&origin)))
}
