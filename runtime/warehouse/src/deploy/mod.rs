//! Deploys: planning against a warehouse, and executing the plan.

mod apply;
mod destroy;
mod probes;

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};

use nodetype::{Graph, Node, Problem, SchemaName};
use nodetype_plan::{
    AllowedDataLoss, Catalog, Plan, PlanDiagnostic, Planner, ProbeResults, Request, Scope, State, Step,
};

use self::apply::Applier;
use crate::lease::Leases;
use crate::{Error, Result, Warehouse};

/// One environment of a project, on its warehouse.
#[derive(Clone, Copy)]
pub struct Environment<'a> {
    /// The warehouse that contains the environment.
    pub warehouse: &'a dyn Warehouse,
    /// The project's name.
    pub project: &'a str,
    /// The environment's name.
    pub name: &'a str,
    /// The project's nodes, resolved for the environment.
    pub graph: &'a Graph,
    /// Once set, a deploy stops before its next statement, and waiting for a lease is cancelled.
    pub interrupted: &'a AtomicBool,
}

/// The options of a deploy.
#[derive(Clone, Debug, Default)]
pub struct DeployOptions {
    /// The data loss that the user allows.
    pub allowed_data_loss: AllowedDataLoss,
    /// Whether to wait for another writer's lease.
    pub waits: bool,
    /// Whether to skip a node that the warehouse rejects, with its descendants, and continue.
    pub skips_rejected: bool,
}

impl Environment<'_> {
    /// Builds the plan for `scope` without writing to the warehouse.
    pub fn build_plan(&self, scope: &Scope<'_>) -> Result<Plan> {
        self.plan_from(scope, self.warehouse.catalog(&self.schemas(scope))?)
    }

    /// Builds a plan and applies it unless it is rejected. Calls `progress` after each completed step.
    ///
    /// With `saved`, uses that plan's scope, and fails if that plan is stale.
    pub fn deploy_graph(
        &self,
        scope: &Scope<'_>,
        saved: Option<&Plan>,
        deploy_options: &DeployOptions,
        progress: &dyn Fn(&Step),
    ) -> Result<Plan> {
        self.deploy_with_sources(scope, saved, deploy_options, progress, &|_| Ok(Vec::new()))
    }

    /// Like [`deploy_graph`](Self::deploy_graph), and calls `load_sources` after the plan is accepted and before its
    /// first step.
    ///
    /// `load_sources` returns the sources that failed, which become failures of the plan. The deploy then skips the
    /// nodes that the warehouse rejects, as a view may depend on a table that is missing.
    pub fn deploy_with_sources<E: From<Error> + From<Problem>>(
        &self,
        scope: &Scope<'_>,
        saved: Option<&Plan>,
        deploy_options: &DeployOptions,
        progress: &dyn Fn(&Step),
        load_sources: &dyn Fn(&Scope<'_>) -> std::result::Result<Vec<PlanDiagnostic>, E>,
    ) -> std::result::Result<Plan, E> {
        let leases = Leases::for_deploy(*self, deploy_options.waits)?;
        let deploy = |scope: &Scope<'_>| self.apply_plan(&leases, scope, saved, deploy_options, progress, load_sources);
        leases.keep_alive(|| saved.map_or_else(|| deploy(scope), |saved| saved.in_scope(self.graph, scope, deploy)))
    }

    fn apply_plan<E: From<Error> + From<Problem>>(
        &self,
        leases: &Leases<'_>,
        scope: &Scope<'_>,
        saved: Option<&Plan>,
        deploy_options: &DeployOptions,
        progress: &dyn Fn(&Step),
        load_sources: &dyn Fn(&Scope<'_>) -> std::result::Result<Vec<PlanDiagnostic>, E>,
    ) -> std::result::Result<Plan, E> {
        let catalog = self.warehouse.catalog(&self.schemas(scope))?;
        let has_state_table = self.has_state_table(&catalog);
        let mut plan = self.plan_from(scope, catalog)?;
        saved.map_or(Ok(()), |saved| saved.verify_saved(&plan))?;
        plan.check_allowed(&deploy_options.allowed_data_loss)?;
        let failed_sources = load_sources(scope)?;
        let progress = |step: &Step| {
            if !failed_sources.iter().any(|failure| failure.node == step.node) {
                progress(step);
            }
        };
        let journal = plan.take_journal();
        if !has_state_table && (!journal.is_empty() || !plan.steps.is_empty()) {
            self.create_state_table(self.warehouse.session()?.as_mut())?;
        }
        let skips_rejected = deploy_options.skips_rejected || !failed_sources.is_empty();
        let may_fail = if skips_rejected { plan.first_independent } else { usize::MAX };
        let failed_nodes = Applier::new(*self, leases, &progress, &plan.steps, journal)?.apply(may_fail)?;
        plan.failures = [failed_sources, failed_nodes].concat();
        Ok(plan)
    }

    /// Fails with [`Error::Cancelled`] once `interrupted` is set.
    pub fn check_interrupt(&self) -> Result<()> {
        if self.interrupted.load(Ordering::Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// Returns the state schema and the schemas of the selected nodes, their parents and the sources with files,
    /// sorted.
    fn schemas(&self, scope: &Scope<'_>) -> Vec<SchemaName> {
        let selected = self.graph.nodes().iter().filter(|node| scope.includes(node));
        let is_looked_at = |node: &&std::sync::Arc<Node>| scope.create_sources || !node.is_source();
        let nodes = selected.flat_map(|node| node.parents.iter().filter(|_| scope.create_sources).chain([node]));
        let file_sources =
            self.graph.nodes().iter().filter(|node| node.file.is_some() && !self.warehouse.is_snowflake());
        let schemas = nodes.filter(is_looked_at).chain(file_sources).filter_map(|node| node.object.schema.as_ref());
        schemas.chain([&self.graph.state_schema]).collect::<BTreeSet<_>>().into_iter().cloned().collect()
    }

    /// Builds the plan for `scope`. `catalog` must cover the scope's [schemas](Self::schemas).
    fn plan_from(&self, scope: &Scope<'_>, mut catalog: Catalog) -> Result<Plan> {
        let Self { warehouse, project, name: environment, graph, .. } = *self;
        let mut state = if self.has_state_table(&catalog) { self.read_state()? } else { State::default() };
        let read = self.schemas(scope);
        let unread: Vec<SchemaName> =
            state.schemas().into_iter().filter(|schema| read.binary_search(schema).is_err()).cloned().collect();
        if !unread.is_empty() {
            let more = warehouse.catalog(&unread)?;
            catalog.schemas.extend(more.schemas);
            catalog.objects.extend(more.objects);
            catalog.next_keys.extend(more.next_keys);
        }
        state.resolve_intents(&catalog);

        let is_snowflake = warehouse.is_snowflake();
        let planner = Planner::new(Request {
            project,
            environment,
            graph,
            scope,
            state: &state,
            catalog: &catalog,
            is_snowflake,
        });
        let mut probe_results = ProbeResults::default();
        loop {
            match planner.build_plan(&probe_results) {
                Ok(plan) => return Ok(plan),
                Err(probe_requests) => probes::execute_requests(warehouse, probe_requests, &mut probe_results)?,
            }
        }
    }
}
