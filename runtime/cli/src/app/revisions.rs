//! Keeps what an earlier release of a node type deployed, where a revision would change stored values.

use std::collections::{HashMap, HashSet};

use nodetype::{NodeKey, RetainedRevisions, Severity};
use nodetype_plan::find_superseded_revisions;

use super::{App, Project};
use crate::connection::Connection;
use crate::failure::CommandResult;

/// The revisions whose earlier form each node retains.
pub(super) type RetainedByNode = HashMap<NodeKey, RetainedRevisions>;

impl Project {
    /// Returns `true` if the SQL of some node depends on the release that deployed it.
    pub fn has_revisions(&self) -> bool {
        self.graph.nodes().iter().any(|node| !node.settings.revisions.is_empty())
    }
}

impl App<'_> {
    /// Returns `project`, checked again if the state behind `connection` has a form that a revision superseded.
    pub fn retain_deployed_revisions(&self, mut project: Project, connection: &Connection) -> CommandResult<Project> {
        if !project.has_revisions() {
            return Ok(project);
        }
        let state = project.environment(connection).read_state_or_default()?;
        // Retaining one revision can change the recipe by which another is recognized.
        loop {
            let mut has_grown = false;
            for (node, revision) in find_superseded_revisions(&project.graph, &state) {
                has_grown |= project.retained_revisions.entry(node.key.clone()).or_default().0.insert(revision.name);
            }
            if !has_grown {
                return Ok(project);
            }
            project = self.recheck(project);
        }
    }

    /// Prints the warning of each retained revision once, for the first node that retains it.
    pub fn print_revision_warnings(&self, project: &Project) {
        let mut printed = HashSet::new();
        for node in project.graph.nodes() {
            for revision in node.settings.revisions.iter().filter(|revision| node.retains_revision(revision.name)) {
                if let Some(warning) = revision.warning.as_ref().filter(|_| printed.insert(revision.name)) {
                    self.console.problem(Severity::Warning, &warning.clone().with_context(&node.key));
                }
            }
        }
    }
}
