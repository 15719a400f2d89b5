use nodetype::NodeType;

/// A type.
#[derive(NodeType)]
#[node(name = "sample")]
#[stage("Prune", sql = "DELETE FORM {that}")]
struct Sample {
    prune: bool,
    /// How long rows are kept.
    #[option(grupp = "A", default = true, visible_if = prnue && archive)]
    keep_days: u32,
}

fn main() {
    let _ = nodetype::Registry::default().with::<Sample>();
}
