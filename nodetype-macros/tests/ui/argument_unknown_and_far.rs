use nodetype::NodeType;

/// A type.
#[derive(NodeType)]
#[node(name = "sample")]
#[node(colour = "red")]
struct Sample {}

fn main() {
    let _ = nodetype::Registry::default().with::<Sample>();
}
