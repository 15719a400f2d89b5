//! Resolves command-line references against a loaded project.

use std::collections::HashMap;
use std::sync::Arc;

use nodetype::{Graph, NodeKey, Problem};

use crate::jinja::{Jinja, has_jinja};
use crate::select::{self, Job, Selection};

/// A project's names, parameters, macros and jobs.
#[derive(Debug)]
pub struct ProjectIndex {
    pub(crate) jinja: Arc<Jinja>,
    pub(crate) jobs: Vec<Job>,
    /// The Coalesce names of each node's type, by node id.
    pub(crate) stored_types: HashMap<String, Vec<String>>,
}

impl ProjectIndex {
    /// Renders `sql` outside any node. Invalid nodes do not prevent this.
    ///
    /// Fails like [`check_parameters`](Self::check_parameters), unless `sql` reads the parameter.
    pub fn render(&self, sql: &str) -> Result<String, Problem> {
        let rendered = match has_jinja(sql) {
            true => self.jinja.render(sql, &self.jinja.scope(None).into()).map_err(|line_error| line_error.problem),
            false => Ok(sql.to_owned()),
        };
        self.check_parameters().and(rendered)
    }

    /// Rejects a `--param` that the project does not declare, and that no template reads.
    pub fn check_parameters(&self) -> Result<(), Problem> {
        self.jinja.check_parameters()
    }

    /// Returns the shortest unambiguous reference to `key` for a node file.
    pub fn find_shortest_name(&self, key: &NodeKey) -> String {
        self.jinja.names().shortest(key)
    }

    /// Returns whether the selection uses `state:modified`, and so needs [`Selection::modified`].
    pub fn asks_for_state(&self, selection: &Selection) -> bool {
        select::asks_for_state(self, selection)
    }

    /// Returns whether each node of the graph is selected, by its index.
    pub fn select_nodes(&self, graph: &Graph, selection: &Selection) -> Result<Vec<bool>, Problem> {
        select::select_nodes(self, graph, selection)
    }
}
