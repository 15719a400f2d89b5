use nodetype::NodeType;

/// A type.
#[derive(NodeType)]
#[node(name = "sample")]
#[system_column(name = "SEEN_AT", sql_type = "TIMESTMAP")]
struct Sample {}

fn main() {
    let _ = nodetype::Registry::default().with::<Sample>();
}
