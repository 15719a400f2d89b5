use nodetype::NodeType;

/// A type.
#[derive(NodeType)]
#[node(name = "sample")]
#[system_column(name = "SHARE", sql_type = "NUMBER(9,", value = "1 +")]
struct Sample {}

fn main() {
    let _ = nodetype::Registry::default().with::<Sample>();
}
