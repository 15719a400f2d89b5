use nodetype::{LoadOptions, NodeType};

/// A type.
#[derive(NodeType)]
#[node(name = "sample")]
struct Sample {
    #[option(flatten, default(truncate = true), omit(presql))]
    load: LoadOptions,
}

fn main() {
    let _ = nodetype::Registry::default().with::<Sample>();
}
