use nodetype::NodeType;

/// A type.
#[derive(NodeType)]
#[node(name = "sample")]
#[stage("Prune", sql = "DELETE FROM {this} WHERE SHARE < {share}")]
struct Sample {
    /// The least share to keep.
    share: f64,
}

fn main() {
    let _ = nodetype::Registry::default().with::<Sample>();
}
