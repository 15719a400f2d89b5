use nodetype::NodeType;

/// A type.
#[derive(NodeType)]
#[node(name = "sample")]
#[node(create_as(table, transiant_table))]
struct Sample {}

fn main() {
    let _ = nodetype::Registry::default().with::<Sample>();
}
