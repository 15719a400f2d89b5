use nodetype::NodeType;

/// A type.
#[derive(NodeType)]
#[node(name = "sample")]
#[stage("Prune", sql = "DELETE FROM {this} WHERE AGE > {keep_dyas}")]
struct Sample {
    /// How long rows are kept.
    keep_days: u32,
}

fn main() {
    let _ = nodetype::Registry::default().with::<Sample>();
}
