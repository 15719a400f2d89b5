use nodetype::NodeType;

/// A type.
#[derive(NodeType)]
#[node(name = "sample")]
#[stage("Prune")]
struct Sample {}

fn main() {
    let _ = nodetype::Registry::default().with::<Sample>();
}
