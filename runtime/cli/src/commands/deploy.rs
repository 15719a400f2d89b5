//! `nodetype deploy`.

use std::path::{Path, PathBuf};

use nodetype::{NodeKey, Problem, Severity, format_count};
use nodetype_plan::{AllowedDataLoss, Effect, Plan, PlanDiagnostic, Scope, Step};
use nodetype_warehouse::{DeployOptions, Environment};

use super::plan::{format_summary, report};
use crate::app::{App, Project};
use crate::connection::{Access, Connection};
use crate::failure::{CommandResult, Failure};
use crate::interrupt::run_cancellable;
use crate::selection::{SelectArgs, Selected};
use crate::source_files::{SourceArgs, SourceLoads, isolate_sources};

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  nodetype deploy --env prod
  nodetype deploy --plan plan.json
  nodetype deploy --allow-data-loss=DIM_CUSTOMER.FAX,OLD_ORDERS")]
pub struct Args {
    #[command(flatten)]
    pub deploy: DeployArgs,
    #[command(flatten)]
    selection: SelectArgs,
}

/// The options that `deploy` and `build` share.
#[derive(Debug, clap::Args)]
pub struct DeployArgs {
    /// Apply this saved plan; fail without changes if it is stale
    #[arg(long, value_name = "FILE", conflicts_with_all = ["select", "exclude", "job"])]
    plan: Option<PathBuf>,
    #[command(flatten)]
    pub sources: SourceArgs,
    #[command(flatten)]
    pub data_loss: DataLossArgs,
}

/// The data loss and lock options of every command that writes.
#[derive(Debug, clap::Args)]
pub struct DataLossArgs {
    /// Allow destructive steps: all of them, or those of these nodes and columns
    #[arg(long, value_name = "NODE[.COLUMN],...", num_args = 0..=1, require_equals = true, default_missing_value = "*")]
    allow_data_loss: Option<AllowedDataLoss>,
    /// Wait for another writer to finish instead of failing
    #[arg(long)]
    pub wait: bool,
}

impl DataLossArgs {
    pub fn given(&self) -> AllowedDataLoss {
        self.allow_data_loss.clone().unwrap_or_default()
    }

    pub fn to_deploy_options(&self) -> DeployOptions {
        DeployOptions { allowed_data_loss: self.given(), waits: self.wait, skips_rejected: false }
    }
}

pub fn run(args: &Args, app: &App<'_>) -> CommandResult {
    let (connection, project) = Connection::with_project(app, Access::Write)?;
    let sources = &args.deploy.sources;
    let project = isolate_sources(app, project, &connection, sources)?;
    let (project, mut selected) = args.selection.resolve(app, project, Some(&connection))?;
    let plan = args.deploy.apply(app, &project, &connection, &selected, sources, args.selection.skip_broken)?;
    report(app, Severity::Error, &plan.failures);
    let is_rejected = |key: &&NodeKey| project.graph.get(key).is_none_or(|node| !node.is_source());
    selected.exclude_with_descendants(
        app,
        &project.graph,
        plan.failures.iter().map(|failure| &failure.node).filter(is_rejected),
    );
    app.console.result(&plan, |out| match plan.steps.is_empty() {
        _ if !plan.failures.is_empty() => Ok(()),
        true => writeln!(out, "No changes: the environment matches the project."),
        false => writeln!(out, "Deployed: {}.", format_summary(&plan, ["created", "changed", "dropped"])),
    })?;
    check_deploy_failures(app, &plan)
}

/// Fails if the deploy skipped a node that the warehouse rejected.
pub fn check_deploy_failures(app: &App<'_>, plan: &Plan) -> CommandResult {
    if plan.failures.is_empty() {
        return Ok(());
    }
    app.console.print_error("Failed", format!("to deploy {}", format_count(plan.failures.len(), "node")));
    Err(Failure::Reported)
}

impl DeployArgs {
    /// Plans and, if the plan is accepted, loads the sources from their files and applies it.
    pub fn apply(
        &self,
        app: &App<'_>,
        project: &Project,
        connection: &Connection,
        selected: &Selected,
        sources: &SourceArgs,
        skips_rejected: bool,
    ) -> CommandResult<Plan> {
        let saved = self.plan.as_deref().map(read_plan).transpose()?;
        let (scope, deploy_options) = (
            selected.scope(sources.create_sources),
            DeployOptions { skips_rejected, ..self.data_loss.to_deploy_options() },
        );
        let load_sources = |scope: &Scope<'_>| {
            let sources = SourceArgs { create_sources: scope.create_sources, ..sources.clone() };
            let loads = SourceLoads::find(app, project, connection, scope.selected, &sources)?;
            loads.authorize(&deploy_options.allowed_data_loss)?;
            loads.execute(app)
        };
        deploy(app, project.environment(connection), &scope, saved.as_ref(), &deploy_options, &load_sources)
    }
}

/// Deploys `scope`, printing each step. Ctrl-C cancels the deploy.
pub fn deploy(
    app: &App<'_>,
    environment: Environment<'_>,
    scope: &Scope<'_>,
    saved: Option<&Plan>,
    deploy_options: &DeployOptions,
    load_sources: &dyn Fn(&Scope<'_>) -> CommandResult<Vec<PlanDiagnostic>>,
) -> CommandResult<Plan> {
    let deploy = |_: &_| {
        environment.deploy_with_sources(scope, saved, deploy_options, &|step| print_step(app, step), load_sources)
    };
    let plan = run_cancellable(app, environment.warehouse, deploy)?;
    report(app, Severity::Warning, &plan.warnings);
    Ok(plan)
}

fn read_plan(file: &Path) -> CommandResult<Plan> {
    let text = std::fs::read_to_string(file).map_err(Failure::file("read", file))?;
    let in_file = |problem: Problem| problem.with_context(format_args!("`{}`", file.display()));
    Ok(Plan::from_file(&text).map_err(in_file)?)
}

pub fn print_step(app: &App<'_>, step: &Step) {
    let verb = match step.effect {
        Effect::Create => "Created",
        Effect::Change => "Changed",
        Effect::Drop => "Dropped",
    };
    app.console.status(verb, format!("{}: {}", step.node, step.stage));
    step.sql()
        .filter(|_| app.globals.verbose)
        .for_each(|statement| app.console.statement(&step.node, &step.stage, statement));
}
