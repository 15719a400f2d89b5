use nodetype::NodeType;

/// A type.
#[derive(NodeType)]
#[node(name = "sample")]
#[option(group = "Tracking")]
struct Sample {
    /// How long rows are kept.
    #[stage("Prune", sql = "DELETE FROM {this}")]
    keep_days: u32,
}

fn main() {
    let _ = nodetype::Registry::default().with::<Sample>();
}
