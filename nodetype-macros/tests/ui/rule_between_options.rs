use nodetype::NodeType;

/// A type.
#[derive(NodeType)]
#[node(name = "sample")]
struct Sample {
    /// Forget old rows.
    prune: bool,
    /// Keep a copy.
    archive: bool,
    /// How long rows are kept.
    #[option(visible_if = prune == archive)]
    keep_days: u32,
}

fn main() {
    let _ = nodetype::Registry::default().with::<Sample>();
}
