use nodetype::NodeType;

/// A type.
#[derive(NodeType)]
#[node(name = "sample")]
struct Sample(u32);

fn main() {
    let _ = nodetype::Registry::default().with::<Sample>();
}
