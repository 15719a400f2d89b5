//! A static site that needs no server: a graph to explore, and a page for each node.

mod outline;
mod output_directory;
mod page;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use minijinja::value::Serde;
use minijinja::{Environment, context};
use nodetype::{Diagnostic, Graph, Node, NodeKey, Problem};
use nodetype_project::{Secrets, TextKind};
use rayon::prelude::*;

use self::output_directory::OutputDirectory;
use self::page::Pages;
use crate::Lineage;

macro_rules! embedded {
    ($output_directory:literal: $($name:literal),+) => {
        [$(($name, include_str!(concat!("../../", $output_directory, "/", $name)))),+]
    };
}

const TEMPLATES: [(&str, &str); 3] = embedded!("templates": "layout.html", "index.html", "node.html");
const ASSETS: [(&str, &str); 8] = embedded!("assets":
    "nodetype.css", "model.js", "search.js", "canvas.js", "explorer.js",
    "vendor/cytoscape.min.js", "vendor/cytoscape-dagre.min.js", "vendor/LICENSES.txt"
);

/// The key of a diagnostic's message in a page's data.
const MESSAGE_KEY: &str = "text";
/// The keys in a page's data that a template type's output can reach.
const TEMPLATE_OUTPUT_KEYS: [&str; 4] = ["sql", "description", "notes", "name"];

/// A project's site, not yet written.
#[derive(Clone, Copy, Debug)]
pub struct Site<'g> {
    /// The project's name.
    pub title: &'g str,
    /// The project's nodes. An invalid node has a page too, which lists its errors.
    pub graph: &'g Graph,
    /// The values that pages show as their templates.
    pub secrets: &'g Secrets,
}

impl Site<'_> {
    /// Writes the site to `output_directory`, replacing any earlier site, and returns the path of its index page.
    pub fn write(&self, output_directory: &Path) -> Result<PathBuf, Problem> {
        let output_directory = OutputDirectory::claim(output_directory)?;
        for (name, text) in ASSETS {
            output_directory.write_asset(name, text)?;
        }
        let nodes = self.graph.nodes();
        let names: Vec<String> = nodes.iter().map(|node| output_directory::build_page_name(&node.key)).collect();
        output_directory.write_asset("project.js", &outline::build_script(self, &names))?;

        let failed = |error: minijinja::Error| Problem::new(format!("cannot fill a page of the site: {error}"));
        let mut templates = Environment::new();
        TEMPLATES.into_iter().try_for_each(|(name, text)| templates.add_template(name, text)).map_err(failed)?;
        let fill = |name, values| templates.get_template(name).and_then(|found| found.render(values)).map_err(failed);

        let mut diagnostics: HashMap<&NodeKey, Vec<&Diagnostic>> = HashMap::new();
        for (node, diagnostic) in self.graph.diagnostics.iter().filter_map(|found| Some((found.node.as_ref()?, found)))
        {
            diagnostics.entry(node).or_default().push(diagnostic);
        }
        let pages = Pages { lineage: Lineage::new(self.graph), names: &names, diagnostics };
        nodes.par_iter().zip(&names).try_for_each(|(node, name)| {
            let page = self.redact_node_data(node, serde_json::json!(pages.build_page(node)));
            let values = context!(title => self.title, root => "../", node => Serde(page));
            output_directory.write_page(name, &fill("node.html", values)?)
        })?;
        output_directory.remove_other_pages(&names)?;
        output_directory.write_index(&fill("index.html", context!(title => self.title, root => ""))?)
    }

    /// Returns `data`, which describes `node`, with a template in place of each secret.
    fn redact_node_data(&self, node: &Node, mut data: serde_json::Value) -> serde_json::Value {
        if self.secrets.is_empty() {
            return data;
        }
        // A template type's SQL is parsed into the node's definition, which drops the markers of secrets.
        let is_from_template = |key: &str| node.kind.info().is_template && TEMPLATE_OUTPUT_KEYS.contains(&key);
        let get_kind = |key: &str| {
            if key == MESSAGE_KEY || is_from_template(key) { TextKind::Message } else { TextKind::Structured }
        };
        self.secrets.redact_json(&mut data, get_kind);
        data
    }
}
