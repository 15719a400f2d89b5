//! `nodetype run`.

mod guard;

use std::collections::HashMap;

use jiff::civil::DateTime;
use nodetype::{NodeKey, Refresh};
use nodetype_plan::PlanDiagnostic;
use nodetype_project::Overrides;
use nodetype_warehouse::{NodeReport, RunLog, RunMode, RunRecord, RunRequest};
use serde_json::{Map, Value};

use self::guard::{RunGuard, list_pending_nodes};
use super::deploy::DataLossArgs;
use crate::app::{App, Project};
use crate::clock::{parse_timestamp, read_clock};
use crate::connection::{Access, Connection};
use crate::execution::Execution;
use crate::failure::{CommandResult, Failure};
use crate::interrupt::run_cancellable;
use crate::run_records::{find_unfinished_run, open_log};
use crate::saved_parameters::{delete_parameters, restore_parameters, save_parameters};
use crate::selection::{SelectArgs, Selected};
use crate::source_files::{SourceArgs, isolate_sources};

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  nodetype run --job nightly
  nodetype run --select DIM_CUSTOMER+ --now 2027-01-02T03:00:00
  nodetype run --resume")]
pub struct Args {
    #[command(flatten)]
    pub load: LoadArgs,
    #[command(flatten)]
    pub data_loss: DataLossArgs,
    #[command(flatten)]
    selection: SelectArgs,
}

/// The options that `run` and `build` share.
#[derive(Debug, clap::Args)]
pub struct LoadArgs {
    /// The run timestamp, in UTC unless it has an offset [default: the time now]
    #[arg(long, value_name = "TIME", value_parser = parse_timestamp)]
    now: Option<DateTime>,
    /// Finish the last run, or this one, with its nodes, parameters and timestamp
    #[arg(long, value_name = "RUN_ID", conflicts_with_all = ["select", "exclude", "job", "defer", "skip_broken", "reprocess", "full_refresh"])]
    resume: Option<Option<String>>,
    /// Overwrite current rows whatever their timestamps, and keep their keys
    #[arg(long)]
    reprocess: bool,
    /// Empty each table first; one that contains rows needs `--allow-data-loss`
    #[arg(long, conflicts_with = "reprocess")]
    full_refresh: bool,
}

/// A run that is ready to start.
pub struct PreparedRun {
    pub project: Project,
    pub connection: Connection,
    pub selected: Selected,
    pub sources: SourceArgs,
    request: RunRequest,
    parameters: Vec<(String, String)>,
    resumed: Option<RunRecord>,
    /// Whether the run timestamp is read when the loads start, and so is later than any that the deploy wrote.
    reads_clock: bool,
}

pub fn run(args: &Args, app: &App<'_>) -> CommandResult {
    PreparedRun::new(app, &args.load, &args.selection, &SourceArgs::default())?.load(
        app,
        &args.data_loss,
        None,
        Map::new(),
    )
}

impl PreparedRun {
    pub fn new(app: &App<'_>, args: &LoadArgs, selection: &SelectArgs, sources: &SourceArgs) -> CommandResult<Self> {
        if let Some(id) = &args.resume {
            return Self::from_unfinished_run(app, id.as_deref(), args, selection, sources);
        }
        let refresh = match (args.reprocess, args.full_refresh) {
            (true, _) => Refresh::Reprocess,
            (_, true) => Refresh::Full,
            _ => Refresh::None,
        };
        let (connection, project) = Connection::with_project(app, Access::Write)?;
        let parameters = app.globals.parameters.clone();
        let request = RunRequest {
            timestamp: args.now.unwrap_or_else(read_clock),
            refresh,
            parameters: Vec::new(),
            selection: selection.clone().into(),
            sources: sources.to_logged(),
            allowed_data_loss: Some(Vec::new()),
        };
        let project = isolate_sources(app, project, &connection, sources)?;
        let (project, selected) = selection.resolve(app, project, Some(&connection))?;
        let (sources, reads_clock) = (sources.clone(), args.now.is_none());
        Ok(Self { project, connection, selected, sources, request, parameters, resumed: None, reads_clock })
    }

    fn from_unfinished_run(
        app: &App<'_>,
        id: Option<&str>,
        args: &LoadArgs,
        selection: &SelectArgs,
        sources: &SourceArgs,
    ) -> CommandResult<Self> {
        let mut project_config = app.read_project_config(&app.overrides())?;
        let connection = Connection::open(app, &mut project_config, Access::Write)?;
        let log = open_log(&project_config);
        let run_record = find_unfinished_run(&log, &connection, id)?;
        let parameters = restore_parameters(&run_record, &app.globals.parameters)?;
        let mut request = run_record.request.clone();
        request.selection.threads = selection.threads.or(request.selection.threads);
        request.timestamp = args.now.unwrap_or(request.timestamp);
        request.sources = sources.to_logged().or(request.sources);
        let sources = SourceArgs {
            directory: request.sources.as_ref().map(|logged| logged.directory.clone()),
            create_sources: sources.create_sources
                || request.sources.as_ref().is_some_and(|logged| logged.create_sources),
        };
        project_config = app.read_project_config(&Overrides { parameters: parameters.clone(), ..app.overrides() })?;
        connection.qualify(&mut project_config);
        let project = app.retain_deployed_revisions(app.check(project_config), &connection)?;
        let project = isolate_sources(app, project, &connection, &sources)?;
        project.environment(&connection).permit_resume(&log, &run_record)?;
        let selection = SelectArgs::from(request.selection.clone());
        let (project, selected) = selection.resolve_to(&run_record.selected, app, project, &connection)?;
        Ok(Self {
            project,
            connection,
            selected,
            sources,
            request,
            parameters,
            resumed: Some(run_record),
            reads_clock: false,
        })
    }

    /// Loads the nodes, and writes the result with the additional keys in `document`.
    ///
    /// `failed_sources` is `Some` if a deploy has loaded the sources' files already. Otherwise the run loads them.
    pub fn load(
        &mut self,
        app: &App<'_>,
        data_loss: &DataLossArgs,
        failed_sources: Option<Vec<PlanDiagnostic>>,
        mut document: Map<String, Value>,
    ) -> CommandResult {
        let Self { project, connection, selected, sources, request, parameters, resumed, reads_clock } = self;
        let environment = project.environment(connection);
        let leases = environment.acquire_leases(data_loss.wait)?;
        if *reads_clock {
            request.timestamp = read_clock();
        }
        let guard = RunGuard { app, project, connection, data_loss };
        let failures = failed_sources.as_deref().unwrap_or_default();
        let skips_undeployed = guard.skip_undeployed(selected, failures, request.selection.skip_broken)?;
        let pending = list_pending_nodes(&project.graph, selected, failures, resumed.as_ref());
        guard.permit_full_refresh(&pending, request)?;
        let source_loads =
            failed_sources.is_none().then(|| guard.permit_source_loads(selected, sources)).transpose()?;

        let log = start_log(project, connection, selected, request, parameters, resumed.as_ref())?;
        environment.prepare_key_log(&pending)?;
        let mut errors = match request.refresh {
            Refresh::Full => HashMap::new(),
            _ => environment.find_backdated_loads(&log, &pending, request.timestamp)?,
        };
        let failed_sources = match source_loads {
            Some(loads) => run_cancellable(app, &**connection, |_| loads.execute(app))?,
            None => failed_sources.unwrap_or_default(),
        };
        errors.extend(failed_sources.into_iter().map(|failure| (failure.node, failure.problem)));

        let earlier = resumed.as_ref().map(RunRecord::collect_node_statuses).unwrap_or_default();
        let execution = Execution::new(app, project, connection, selected, request.selection.threads);
        let run_mode =
            RunMode::Load { refresh: request.refresh, log: &log, earlier: &earlier, leases: &leases, errors: &errors };
        let reports = leases.keep_alive(|| execution.execute(run_mode, request.timestamp));
        let logged = log.record_finish(&**connection, &project.graph, &reports);
        if !parameters.is_empty() && reports.iter().all(NodeReport::is_success) {
            delete_parameters(log.id());
        }
        document.insert("run".to_owned(), log.id().into());
        execution.report_results(&reports, document).and(logged.map_err(Into::into))?;
        if skips_undeployed { Err(Failure::Reported) } else { Ok(()) }
    }
}

/// Logs the start of the run, or of another attempt at `resumed`.
fn start_log(
    project: &Project,
    connection: &Connection,
    selected: &Selected,
    request: &mut RunRequest,
    parameters: &[(String, String)],
    resumed: Option<&RunRecord>,
) -> CommandResult<RunLog> {
    let log = resumed.into_iter().fold(open_log(&project.project_config), RunLog::with_resumed_run);
    let keys: Vec<NodeKey> = selected.enabled(&project.graph).map(|node| node.key.clone()).collect();
    request.parameters = parameters.iter().map(|(name, _)| (name.clone(), None)).collect();
    log.record_start(&**connection, request, &keys)?;
    if !parameters.is_empty() {
        // Without the file, `--resume` asks for the values.
        _ = save_parameters(log.id(), parameters);
    }
    Ok(log)
}
