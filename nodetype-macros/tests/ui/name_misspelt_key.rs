use nodetype::NodeType;

/// A type.
#[derive(NodeType)]
#[node(nmae = "sample")]
struct Sample {}

fn main() {
    let _ = nodetype::Registry::default().with::<Sample>();
}
