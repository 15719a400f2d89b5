use nodetype::NodeType;

/// A type.
#[derive(NodeType)]
#[node(name = "Date_Dimension")]
struct Sample {}

fn main() {
    let _ = nodetype::Registry::default().with::<Sample>();
}
