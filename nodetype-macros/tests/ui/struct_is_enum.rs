use nodetype::NodeType;

/// A type.
#[derive(NodeType)]
#[node(name = "sample")]
enum Sample {
    One,
}

fn main() {
    let _ = nodetype::Registry::default().with::<Sample>();
}
