use nodetype::NodeType;

/// A type.
#[derive(NodeType)]
#[node(name = "sample")]
#[system_column(name = "SEEN_AT")]
#[system_column(name = "seen_at")]
struct Sample {}

fn main() {
    let _ = nodetype::Registry::default().with::<Sample>();
}
