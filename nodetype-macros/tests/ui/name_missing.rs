use nodetype::NodeType;

/// A type.
#[derive(NodeType)]
struct Sample {}

fn main() {
    let _ = nodetype::Registry::default().with::<Sample>();
}
