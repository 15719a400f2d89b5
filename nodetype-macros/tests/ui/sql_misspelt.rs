use nodetype::NodeType;

/// A type.
#[derive(NodeType)]
#[node(name = "sample")]
#[stage("Prune", sql = "DELETE FROM {this} WHERE AGE > 3 ADN AGE < 9")]
struct Sample {}

fn main() {
    let _ = nodetype::Registry::default().with::<Sample>();
}
