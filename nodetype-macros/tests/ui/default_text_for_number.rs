use nodetype::NodeType;

/// A type.
#[derive(NodeType)]
#[node(name = "sample")]
struct Sample {
    /// How long rows are kept.
    #[option(default = "90")]
    keep_days: u32,
}

fn main() {
    let _ = nodetype::Registry::default().with::<Sample>();
}
