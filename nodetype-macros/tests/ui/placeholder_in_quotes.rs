use nodetype::NodeType;

/// A type.
#[derive(NodeType)]
#[node(name = "sample")]
#[stage("Prune", sql = "DELETE FROM {this} WHERE STATE = '{state}'")]
struct Sample {
    /// The state to forget.
    state: String,
}

fn main() {
    let _ = nodetype::Registry::default().with::<Sample>();
}
