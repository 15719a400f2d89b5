//! The `work` node type.

use nodetype::{LoadOptions, MultiSource, Node, NodeType};
use nodetype_base::{AsofOptions, declare_append, emit_append};

/// An intermediate table or view. By default each run replaces its rows.
#[derive(Debug, NodeType)]
#[node(name = "work", configure = Self::configure_node)]
#[stage("Insert", emit = |_, load| emit_append(load))]
#[coalesce(package = "base-node-types-advanced-deploy", id = "179", name = "Work Advanced Deploy")]
#[coalesce(package = "base-node-types", id = "204", name = "Work")]
#[coalesce(package = "base-node-types", id = "188", name = "View", view)]
#[coalesce(
    id = "Stage",
    name = "Stage",
    create_template = "e9c0950887decbd0cd0148abaf8dbc4bad06a7518390e74c454e3bd169edadd8",
    run_template = "1c629ad07b891fcb813906bb0741e6599f02bd046a9307d4400fbf9fa80a4897"
)]
#[coalesce(
    id = "View",
    name = "View",
    view,
    create_template = "093bf10047efd4e12da105aa7d0510fac74b14c1ee3060137ee7021e863bdf2e",
    run_template = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
)]
pub struct Work {
    #[option(flatten, default(truncate_before = true, multi_source = MultiSource::Insert))]
    load: LoadOptions,
    #[option(flatten, group = "Source", visible_if = load.override_sql.is_none())]
    asof: AsofOptions,
}

impl Work {
    fn configure_node(&self, node: &mut Node) {
        declare_append(node, &self.load);
    }
}
