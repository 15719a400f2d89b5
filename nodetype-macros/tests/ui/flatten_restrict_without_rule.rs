use nodetype::{LoadOptions, NodeType};

/// A type.
#[derive(NodeType)]
#[node(name = "sample")]
struct Sample {
    #[option(flatten, restrict(pre_sql, post_sql))]
    load: LoadOptions,
}

fn main() {
    let _ = nodetype::Registry::default().with::<Sample>();
}
