//! The context of every command: the registry, the global options and the console.

mod revisions;

use std::ops::Deref;

use nodetype::{Graph, Registry};
use nodetype_project::{Overrides, ProjectConfig, ProjectIndex, WarehouseConfig};
use nodetype_warehouse::Environment;

use self::revisions::RetainedByNode;
use crate::args::Globals;
use crate::commands::Command;
use crate::connection::{Connection, Proxy};
use crate::failure::{CommandResult, Failure};
use crate::interrupt::INTERRUPTED;
use crate::output::Console;

pub struct App<'a> {
    pub registry: Registry,
    pub globals: Globals,
    pub console: Console<'a>,
    /// The process ends with the command, so the command may handle signals and need not free memory.
    pub owns_process: bool,
    /// The command has `--wait`, so it waits for the lock of any DuckDB file that it opens.
    pub waits_for_lock: bool,
    pub proxy: Proxy<'a>,
}

/// A project that has been read and checked. It may have errors.
pub struct Project {
    pub project_config: ProjectConfig,
    pub project_index: ProjectIndex,
    pub graph: SharedGraph,
    retained_revisions: RetainedByNode,
}

/// A graph that is leaked if the process is about to exit, because freeing a large one is slow.
pub enum SharedGraph {
    Owned(Box<Graph>),
    Leaked(&'static Graph),
}

impl Deref for SharedGraph {
    type Target = Graph;

    fn deref(&self) -> &Graph {
        match self {
            Self::Owned(graph) => graph,
            Self::Leaked(graph) => graph,
        }
    }
}

impl Project {
    /// Returns the project's environment on `connection`.
    pub fn environment<'a>(&'a self, connection: &'a Connection) -> Environment<'a> {
        let ProjectConfig { name, environment, .. } = &self.project_config;
        Environment {
            warehouse: &**connection,
            project: name,
            name: environment,
            graph: &self.graph,
            interrupted: &INTERRUPTED,
        }
    }
}

impl App<'_> {
    /// Runs the command, reports its failure, and returns the exit status.
    pub fn execute(self, command: &Command) -> u8 {
        let outcome = self.registry.validate().map_err(Failure::from).and_then(|()| command.run(&self));
        if let Err(failure) = &outcome {
            self.console.report_failure(failure);
        }
        let flushed = self.console.flush().map_err(Failure::from);
        if let Err(failure) = &flushed
            && !matches!(outcome, Err(Failure::Output(_)))
        {
            self.console.report_failure(failure);
        }
        match outcome.and(flushed) {
            Ok(()) | Err(Failure::ClosedPipe) => 0,
            Err(_) => 1,
        }
    }

    /// Returns the project settings that the global options override.
    pub fn overrides(&self) -> Overrides {
        let Globals { env, duckdb, snowflake, parameters, .. } = self.globals.clone();
        let target = duckdb.map(WarehouseConfig::DuckDb).or(snowflake.map(WarehouseConfig::Snowflake));
        let secrets = self.console.secrets().clone();
        Overrides { environment: env, target, parameters, secrets, ..Overrides::default() }
    }

    /// Reads the project's settings.
    pub fn read_project_config(&self, overrides: &Overrides) -> CommandResult<ProjectConfig> {
        Ok(ProjectConfig::open(&self.globals.directory, overrides)?)
    }

    /// Reads and checks the nodes.
    pub fn check(&self, project_config: ProjectConfig) -> Project {
        self.check_retaining(project_config, RetainedByNode::new())
    }

    /// Reads and checks the nodes again, after a change to `project.project_config`.
    pub fn recheck(&self, project: Project) -> Project {
        self.check_retaining(project.project_config, project.retained_revisions)
    }

    fn check_retaining(&self, project_config: ProjectConfig, retained_revisions: RetainedByNode) -> Project {
        let mut loaded = project_config.read(&self.registry);
        for spec in &mut loaded.project.nodes {
            if let Some(retained) = retained_revisions.get(&spec.key) {
                spec.families.insert(retained.clone());
            }
        }
        let graph = Box::new(nodetype_check::check(loaded.project));
        let graph = if self.owns_process { SharedGraph::Leaked(Box::leak(graph)) } else { SharedGraph::Owned(graph) };
        Project { project_config, project_index: loaded.catalog, graph, retained_revisions }
    }

    /// Returns the overrides for an offline command, which keep the Snowflake object names.
    pub fn build_offline_overrides(&self) -> Overrides {
        Overrides { keep_mappings: self.globals.duckdb.is_none(), ..self.overrides() }
    }

    /// Reads the project's settings for an offline command.
    pub fn read_offline_config(&self) -> CommandResult<ProjectConfig> {
        self.read_project_config(&self.build_offline_overrides())
    }

    /// Reads and checks the project for an offline command.
    pub fn read_offline_project(&self) -> CommandResult<Project> {
        Ok(self.check(self.read_offline_config()?))
    }
}
