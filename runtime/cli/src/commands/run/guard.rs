//! Decides what a run may load, before it writes anything.

use std::collections::HashSet;

use nodetype::{Diagnostic, Graph, NodeKey, Refresh, Severity};
use nodetype_plan::PlanDiagnostic;
use nodetype_warehouse::{RunRecord, RunRequest};

use crate::app::{App, Project};
use crate::commands::deploy::DataLossArgs;
use crate::connection::Connection;
use crate::failure::CommandResult;
use crate::selection::Selected;
use crate::source_files::{SourceArgs, SourceLoads};

/// Validates a run against the deployed state and `--allow-data-loss`.
pub(super) struct RunGuard<'a, 'io> {
    pub app: &'a App<'io>,
    pub project: &'a Project,
    pub connection: &'a Connection,
    pub data_loss: &'a DataLossArgs,
}

impl<'a> RunGuard<'a, '_> {
    /// Fails for the undeployed nodes, or with `skips_broken` removes them and their descendants from `selected`.
    ///
    /// Returns `true` if it removed any. The descendants of `failures` are not examined, as they will not run.
    pub fn skip_undeployed(
        &self,
        selected: &mut Selected,
        failures: &[PlanDiagnostic],
        skips_broken: bool,
    ) -> CommandResult<bool> {
        let Self { app, project, connection, .. } = *self;
        let runnable = list_pending_nodes(&project.graph, selected, failures, None);
        let undeployed =
            project.environment(connection).find_undeployed(&runnable, project.project_config.is_protected)?;
        let nodes = || undeployed.iter().map(|(index, problem)| (&project.graph.nodes()[*index], problem));
        let errors: Vec<_> =
            nodes().map(|(node, problem)| Diagnostic::from_node(node, Severity::Error, problem.clone())).collect();
        if !errors.is_empty() && !skips_broken {
            return Err(errors.into());
        }
        errors.iter().for_each(|error| app.console.diagnostic_with_note(error, "the run goes on without it"));
        selected.exclude_with_descendants(app, &project.graph, nodes().map(|(node, _)| &node.key));
        Ok(!errors.is_empty())
    }

    /// Adds the `pending` nodes that `--allow-data-loss` covers to `request`, if it is a full refresh.
    ///
    /// A resumed run keeps the allowed data loss of its earlier attempts.
    pub fn permit_full_refresh(&self, pending: &[bool], request: &mut RunRequest) -> CommandResult {
        let (Refresh::Full, Some(allowed)) = (request.refresh, &mut request.allowed_data_loss) else { return Ok(()) };
        let (environment, data_loss) = (self.project.environment(self.connection), self.data_loss.given());
        let earlier: HashSet<NodeKey> = allowed.iter().cloned().collect();
        let emptied = environment.permit_full_refresh(pending, &data_loss, &|node| earlier.contains(&node.key))?;
        for problem in environment.describe_orphans(&emptied, pending) {
            self.app.console.problem(Severity::Warning, &problem);
        }
        allowed.extend(emptied.iter().map(|node| node.key.clone()));
        Ok(())
    }

    /// Returns the loads of the source files that the `selected` nodes need, if the run may execute them.
    pub fn permit_source_loads(&self, selected: &Selected, sources: &SourceArgs) -> CommandResult<SourceLoads<'a>> {
        let loads = SourceLoads::find(self.app, self.project, self.connection, &selected.nodes, sources)?;
        if self.project.project_config.is_protected {
            loads.reject_undeployed_files()?;
        }
        loads.authorize(&self.data_loss.given())?;
        Ok(loads)
    }
}

/// Returns, by node index, the `selected` nodes that depend on none of `failures`, and that `resumed` did not commit.
pub(super) fn list_pending_nodes(
    graph: &Graph,
    selected: &Selected,
    failures: &[PlanDiagnostic],
    resumed: Option<&RunRecord>,
) -> Vec<bool> {
    let mut excluded = HashSet::new();
    failures.iter().for_each(|failure| graph.add_with_descendants(&failure.node, &mut excluded));
    let committed = resumed.into_iter().flat_map(|run_record| &run_record.nodes).filter(|node| node.is_committed());
    excluded.extend(committed.map(|node| &node.key));
    graph.nodes().iter().map(|node| selected.nodes[node.index] && !excluded.contains(&node.key)).collect()
}
