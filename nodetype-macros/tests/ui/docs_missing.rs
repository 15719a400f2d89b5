use nodetype::NodeType;

#[derive(NodeType)]
#[node(name = "sample")]
struct Sample {
    keep_days: u32,
}

fn main() {
    let _ = nodetype::Registry::default().with::<Sample>();
}
