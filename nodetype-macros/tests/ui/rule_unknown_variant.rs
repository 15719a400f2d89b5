use nodetype::{CreateAs, LoadOptions, NodeType};

/// A type.
#[derive(NodeType)]
#[node(name = "sample")]
struct Sample {
    #[option(flatten)]
    load: LoadOptions,
    /// How long rows are kept.
    #[option(visible_if = load.create_as != CreateAs::Veiw)]
    keep_days: u32,
}

fn main() {
    let _ = nodetype::Registry::default().with::<Sample>();
}
