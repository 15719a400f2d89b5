//! The node data that the graph and the search use. `assets/site.d.ts` declares the same structure for the scripts.

use std::sync::Arc;

use nodetype::{CheckStatus, Node};
use rayon::prelude::*;
use serde_json::json;

use super::Site;
use crate::Point;

/// Returns the outline as a script, since a page that is opened from a file may not fetch data.
pub(super) fn build_script(site: &Site<'_>, page_names: &[String]) -> String {
    let line = |(node, page): (&Arc<Node>, &String)| {
        let inputs = |column: Point<'_>| column.inputs().map(Point::identity).collect::<Vec<_>>();
        let outline = json!({
            "page": page,
            "location": node.key.location.as_str(),
            "name": node.key.name.as_str(),
            "type": node.kind.name(),
            "description": node.description,
            "tags": node.tags,
            "broken": node.check_status == CheckStatus::Invalid,
            "disabled": node.disabled,
            "parents": node.parents.iter().map(|parent| parent.index).collect::<Vec<_>>(),
            "columns": node.columns.iter().map(|column| column.name.as_str()).collect::<Vec<_>>(),
            "inputs": Point::columns_of(node).map(inputs).collect::<Vec<_>>(),
        });
        format!("{},\n", site.redact_node_data(node, outline))
    };
    let lines: String = site.graph.nodes().par_iter().zip(page_names).map(line).collect();
    format!("const OUTLINE = [\n{lines}];\n")
}
