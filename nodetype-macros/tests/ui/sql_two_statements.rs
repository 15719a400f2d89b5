use nodetype::NodeType;

/// A type.
#[derive(NodeType)]
#[node(name = "sample")]
#[stage("Prune", sql = "DELETE FROM {this}; INSERT INTO {this} SELECT * FROM {source}")]
struct Sample {}

fn main() {
    let _ = nodetype::Registry::default().with::<Sample>();
}
