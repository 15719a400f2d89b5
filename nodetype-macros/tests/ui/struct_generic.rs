use nodetype::NodeType;

/// A type.
#[derive(NodeType)]
#[node(name = "sample")]
struct Sample<T> {
    /// Anything.
    value: T,
}

fn main() {
    let _ = nodetype::Registry::default().with::<Sample<u8>>();
}
