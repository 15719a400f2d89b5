use nodetype::NodeType;

/// A type.
#[derive(NodeType)]
#[node(name = "sample")]
struct Sample {
    /// How long rows are kept.
    keep_days: u32,
    /// Forget old rows.
    #[option(visible_if = !keep_days)]
    prune: bool,
}

fn main() {
    let _ = nodetype::Registry::default().with::<Sample>();
}
