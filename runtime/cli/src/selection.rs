//! Selects the nodes that a command acts on, and handles invalid ones.

use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::sync::Arc;

use clap::Args;
use nodetype::{CheckStatus, Diagnostic, Graph, Node, NodeKey, Problem, Severity};
use nodetype_project::Selection;
use nodetype_warehouse::{RunSelection, Scope};

use crate::app::{App, Project};
use crate::connection::{Connection, retry_while_locked};
use crate::defer::Deferral;
use crate::failure::CommandResult;
use crate::modified::modified;

#[derive(Clone, Debug, Default, Args)]
#[command(next_help_heading = "Selection")]
pub struct SelectArgs {
    /// Only these nodes: NAME, a glob, +NAME with its ancestors, NAME+ with its descendants, type:, location:, tag:, path:, state:modified
    #[arg(short, long, value_name = "SELECTOR", num_args = 1..)]
    pub select: Vec<String>,
    /// Exclude these nodes
    #[arg(long, value_name = "SELECTOR", num_args = 1..)]
    pub exclude: Vec<String>,
    /// Only the nodes of this job
    #[arg(long, value_name = "NAME")]
    pub job: Option<String>,
    /// Read unselected parents from this environment, and evaluate `state:modified` against it
    #[arg(long, value_name = "ENV")]
    pub defer: Option<String>,
    /// Skip nodes that have errors or that the warehouse rejects, and their descendants, instead of failing
    #[arg(long)]
    pub skip_broken: bool,
    /// How many nodes may load at once [default: the cores on DuckDB, 8 on Snowflake]
    #[arg(long, value_name = "N")]
    pub threads: Option<NonZeroUsize>,
}

impl From<SelectArgs> for RunSelection {
    fn from(SelectArgs { select, exclude, job, defer, skip_broken, threads }: SelectArgs) -> Self {
        Self { select, exclude, job, defer, skip_broken, threads }
    }
}

impl From<RunSelection> for SelectArgs {
    fn from(RunSelection { select, exclude, job, defer, skip_broken, threads }: RunSelection) -> Self {
        Self { select, exclude, job, defer, skip_broken, threads }
    }
}

/// The nodes that a command may act on.
pub struct Selected {
    /// By node index.
    pub nodes: Vec<bool>,
    /// No selector was given.
    pub is_everything: bool,
}

impl Selected {
    /// Returns the scope of a plan for this selection.
    pub fn scope(&self, create_sources: bool) -> Scope<'_> {
        Scope { selected: &self.nodes, is_everything: self.is_everything, create_sources }
    }

    /// Deselects the `failed` nodes and their descendants, and prints a warning for each descendant.
    pub fn exclude_with_descendants<'a>(
        &mut self,
        app: &App<'_>,
        graph: &'a Graph,
        failed: impl Iterator<Item = &'a NodeKey>,
    ) {
        let mut excluded_nodes = HashSet::new();
        failed.for_each(|key| graph.add_with_descendants(key, &mut excluded_nodes));
        for node in graph.nodes().iter().filter(|node| excluded_nodes.contains(&node.key)) {
            let parent = node.parents.iter().find(|parent| excluded_nodes.contains(&parent.key));
            if let (true, Some(parent)) = (std::mem::take(&mut self.nodes[node.index]), parent) {
                app.console.print_warning("Skipping", format!("{}: the node depends on {}", node.key, parent.key));
            }
        }
    }

    /// Returns the selected nodes that are not disabled.
    pub fn enabled<'a>(&'a self, graph: &'a Graph) -> impl Iterator<Item = &'a Arc<Node>> {
        graph.nodes().iter().filter(|node| self.nodes[node.index] && !node.disabled)
    }
}

impl SelectArgs {
    /// Finds the nodes to act on. `connection` is the environment's, if the command has one.
    pub fn resolve(
        &self,
        app: &App<'_>,
        project: Project,
        connection: Option<&Connection>,
    ) -> CommandResult<(Project, Selected)> {
        let selected = self.matches(app, &project, connection)?;
        self.finalize_selection(app, project, selected, connection)
    }

    /// Like [`resolve`](Self::resolve), for the nodes that the selectors matched earlier. They may match others by now.
    pub fn resolve_to(
        &self,
        keys: &[NodeKey],
        app: &App<'_>,
        project: Project,
        connection: &Connection,
    ) -> CommandResult<(Project, Selected)> {
        let mut nodes = vec![false; project.graph.nodes().len()];
        for key in keys {
            match project.graph.get(key) {
                Some(node) => nodes[node.index] = true,
                None => app.console.print_warning("Skipping", format!("{key}: the node is no longer in the project")),
            }
        }
        self.finalize_selection(app, project, Selected { nodes, is_everything: false }, Some(connection))
    }

    /// Excludes the invalid nodes from `selected`, and resolves its deferred parents.
    fn finalize_selection(
        &self,
        app: &App<'_>,
        mut project: Project,
        mut selected: Selected,
        connection: Option<&Connection>,
    ) -> CommandResult<(Project, Selected)> {
        self.exclude_broken(app, &project.graph, &mut selected)?;
        if let Some(name) = &self.defer {
            let deferral = Deferral::open(app, name, &project, connection)?;
            project.project_config.defer_nodes(deferral.parents(&project.graph, &selected));
            // Only names change, so each node keeps its index.
            project = app.recheck(project);
            retry_while_locked(app, || deferral.prepare(&project.graph, &selected, connection))?;
        }
        Ok((project, selected))
    }

    /// Returns the nodes that the selectors match, including invalid ones.
    pub fn matches(
        &self,
        app: &App<'_>,
        project: &Project,
        connection: Option<&Connection>,
    ) -> CommandResult<Selected> {
        // An unreadable file may be the one that reads a parameter.
        if !project.graph.incomplete {
            project.project_index.check_parameters()?;
        }
        let (select, exclude, job) = (self.select.clone(), self.exclude.clone(), self.job.clone());
        let mut selection = Selection { select, exclude, job, modified: Vec::new() };
        if project.project_index.asks_for_state(&selection) {
            selection.modified = modified(app, project, connection, self.defer.as_deref())?;
        }
        Ok(Selected {
            nodes: project.project_index.select_nodes(&project.graph, &selection)?,
            is_everything: selection.is_everything(),
        })
    }

    /// Fails if a selected node has an error. With `--skip-broken`, deselects the node instead.
    fn exclude_broken(&self, app: &App<'_>, graph: &Graph, selected: &mut Selected) -> CommandResult {
        let invalid_ancestors = find_invalid_ancestors(graph, selected);
        let stopped: Vec<(&Arc<Node>, &NodeKey)> =
            selected.enabled(graph).filter_map(|node| Some((node, invalid_ancestors[node.index]?))).collect();
        if !self.skip_broken {
            let blocking_nodes: HashSet<&NodeKey> =
                stopped.iter().map(|(_, invalid_ancestor)| *invalid_ancestor).collect();
            let concerns = |error: &&Diagnostic| {
                error.node.as_ref().is_none_or(|key| blocking_nodes.contains(key) || graph.get(key).is_none())
            };
            let mut errors: Vec<Diagnostic> = graph.errors().filter(concerns).cloned().collect();
            if errors.is_empty() {
                errors.extend(
                    stopped
                        .iter()
                        .map(|(node, invalid_ancestor)| describe_blocked_node(node, invalid_ancestor, Severity::Error)),
                );
            }
            if !errors.is_empty() {
                return Err(errors.into());
            }
        }
        let excluded_nodes: Vec<usize> = stopped.iter().map(|(node, _)| node.index).collect();
        for (node, invalid_ancestor) in stopped {
            let reason = if *invalid_ancestor == node.key {
                "the node has errors".to_owned()
            } else {
                format!("the node depends on {invalid_ancestor}")
            };
            app.console.print_warning("Skipping", format!("{}: {reason}", node.key));
        }
        excluded_nodes.into_iter().for_each(|index| selected.nodes[index] = false);
        Ok(())
    }
}

/// Returns, by node index, the invalid node that blocks each node, if any.
///
/// An invalid parent that is not selected blocks no node, provided that its columns are known and no load inlines its
/// query.
fn find_invalid_ancestors<'a>(graph: &'a Graph, selected: &Selected) -> Vec<Option<&'a NodeKey>> {
    let used = graph.with_inlined_views(&selected.nodes);
    let mut invalid_ancestors: Vec<Option<&NodeKey>> = Vec::with_capacity(graph.nodes().len());
    for node in graph.nodes() {
        invalid_ancestors.push(match &node.check_status {
            CheckStatus::Invalid if used[node.index] && !node.disabled => Some(&node.key),
            CheckStatus::Blocked(by) if node.columns.is_empty() => Some(by),
            _ => node.parents.iter().find_map(|parent| invalid_ancestors[parent.index]),
        });
    }
    invalid_ancestors
}

/// Returns the diagnostic for a `node` that is blocked by `invalid_ancestor`.
pub fn describe_blocked_node(node: &Node, invalid_ancestor: &NodeKey, severity: Severity) -> Diagnostic {
    let problem =
        Problem::new(format!("the node depends on `{invalid_ancestor}`, which has errors")).help("fix that node first");
    Diagnostic::from_node(node, severity, problem)
}
