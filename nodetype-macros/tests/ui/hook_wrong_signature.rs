use nodetype::NodeType;

fn check(_: &Sample) {}

/// A type.
#[derive(NodeType)]
#[node(name = "sample")]
#[node(check = check)]
struct Sample {}

fn main() {
    let _ = nodetype::Registry::default().with::<Sample>();
}
