use nodetype::NodeType;

/// A type.
#[derive(NodeType)]
#[node(name = "sample")]
struct Sample {
    /// Forget old rows.
    prune: bool,
    /// How long rows are kept.
    #[option(visible_if = prnue)]
    keep_days: u32,
}

fn main() {
    let _ = nodetype::Registry::default().with::<Sample>();
}
