//! `--defer`: reading unselected parents from another environment.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use nodetype::ddl::Table;
use nodetype::{
    CheckStatus, Clock, DeferredView, Graph, Name, Node, NodeKey, ObjectName, Problem, SchemaName, Sql, Step,
};
use nodetype_project::{Overrides, ProjectConfig, WarehouseConfig};
use nodetype_sql::find_written_objects;

use crate::app::{App, Project, SharedGraph};
use crate::connection::{Access, Connection};
use crate::failure::CommandResult;
use crate::selection::Selected;

/// The environment that is deferred to.
pub struct Deferral {
    pub project_config: ProjectConfig,
    /// Its DuckDB file, if it differs from the current one. Its tables are then copied, as views cannot read another
    /// file.
    other_file: Option<PathBuf>,
    /// The current environment's schema for those copies, by location.
    copy_schemas: HashMap<Name, SchemaName>,
    /// The project as that environment defines it. Only present if loads inline some view.
    graph: Option<SharedGraph>,
}

impl Deferral {
    pub fn open(app: &App<'_>, name: &str, project: &Project, connection: Option<&Connection>) -> CommandResult<Self> {
        let own = &project.project_config;
        let overrides = Overrides { environment: Some(name.to_owned()), parameters: Vec::new(), ..app.overrides() };
        let mut project_config = app.read_project_config(&overrides)?;
        let other_file = match (&own.target, &project_config.target) {
            (WarehouseConfig::DuckDb(current), WarehouseConfig::DuckDb(deferred)) => {
                (current != deferred).then(|| deferred.clone())
            }
            (WarehouseConfig::Snowflake(_), WarehouseConfig::Snowflake(_)) => None,
            _ => {
                let problem =
                    Problem::new(format!("`{name}` is on another kind of warehouse than `{}`", own.environment));
                return Err(problem.help("defer to an environment on the same kind").into());
            }
        };
        if project_config.environment == own.environment {
            return Err(Problem::new("an environment cannot defer to itself")
                .help("select a different current environment with `--env`")
                .into());
        }
        if let (Some(database), true) = (own.default_database(), project_config.target == own.target) {
            project_config.set_default_database(database.clone());
        } else if matches!(project_config.target, WarehouseConfig::Snowflake(_)) && project_config.target != own.target
        {
            // Only its connection knows which database its unmapped locations are in.
            Connection::open(app, &mut project_config, Access::Read)?;
        }
        project_config.expect_nodes(&project.graph);
        let locations = project.graph.nodes().iter().map(|node| &node.key.location).filter(|_| other_file.is_some());
        let copy_schemas = locations.map(|location| (location.clone(), own.get_deferred_schema(location))).collect();
        if !project.graph.nodes().iter().any(|node| node.settings.is_inlined) {
            return Ok(Self { project_config, other_file, copy_schemas, graph: None });
        }
        let mut other = app.check(project_config);
        if let Some(connection) = connection.filter(|_| other.has_revisions()) {
            // A DuckDB file cannot be opened a second time.
            let is_shared = other.project_config.target == own.target;
            let opened =
                (!is_shared).then(|| Connection::open(app, &mut other.project_config, Access::Read)).transpose()?;
            other = app.retain_deployed_revisions(other, opened.as_ref().unwrap_or(connection))?;
        }
        let Project { project_config, graph, .. } = other;
        Ok(Self { project_config, other_file, copy_schemas, graph: Some(graph) })
    }

    /// Returns the object to read for each unselected parent of a selected node. Sources are never deferred.
    pub fn parents(&self, graph: &Graph, selected: &Selected) -> HashMap<NodeKey, ObjectName> {
        let parents = selected.enabled(graph).flat_map(|node| &node.parents);
        let deferred = parents.filter(|parent| !selected.nodes[parent.index] && !parent.is_source());
        deferred.map(|parent| (parent.key.clone(), self.locate_object(&parent.key))).collect()
    }

    /// Returns the name under which the current environment reads the other environment's object for `key`.
    fn locate_object(&self, key: &NodeKey) -> ObjectName {
        let original = self.project_config.resolve_object(key);
        match self.copy_schemas.get(&key.location) {
            Some(schema) => schema.qualify_object(original.name),
            None => original,
        }
    }

    /// Gives each inlined view among `deferred` its definition in the other environment, so that loads read it at
    /// the run's timestamp. Returns the nodes whose objects these definitions read.
    fn attach_views(&self, deferred: &[&Node]) -> Vec<&Node> {
        let find_view = |node: &Node| {
            let view = self.graph.as_ref()?.get(&node.key)?;
            (node.settings.is_inlined && view.settings.is_inlined && view.check_status == CheckStatus::Valid)
                .then_some(view)
        };
        let views: Vec<_> = deferred.iter().filter_map(|&node| Some((node, find_view(node)?))).collect();
        let mut pending: Vec<&Node> = views.iter().map(|&(_, view)| &**view).collect();
        let mut upstream = BTreeMap::new();
        while let Some(node) = pending.pop() {
            if upstream.insert(node.index, node).is_none() && node.settings.is_inlined {
                pending.extend(node.parents.iter().map(AsRef::as_ref));
            }
        }
        let inputs: Vec<&Node> = upstream.into_values().filter(|node| !node.settings.is_inlined).collect();
        let copied = inputs.iter().filter(|_| self.other_file.is_some());
        let copies = Arc::new(copied.map(|node| (node.object.clone(), self.locate_object(&node.key))).collect());
        for (node, view) in views {
            node.deferred_view.get_or_init(|| DeferredView { node: view.clone(), copies: Arc::clone(&copies) });
        }
        inputs
    }

    /// Rejects a statement that may write to a deferred parent, and copies the parents that are in another file.
    pub fn prepare(&self, graph: &Graph, selected: &Selected, connection: Option<&Connection>) -> CommandResult {
        let deferred: Vec<&Node> = graph.nodes().iter().filter(|node| node.deferred).map(AsRef::as_ref).collect();
        self.reject_writes(graph, selected, &deferred)?;
        let view_inputs = self.attach_views(&deferred);
        if let (Some(file), Some(database)) = (&self.other_file, connection.and_then(Connection::writable_duckdb)) {
            let copied: BTreeMap<_, _> =
                view_inputs.into_iter().chain(deferred).map(|node| (&node.key, node)).collect();
            let to_copy = |(key, node): (&NodeKey, &Node)| {
                (self.project_config.resolve_object(key), Table { name: self.locate_object(key), ..node.build_table() })
            };
            let copies: Vec<(ObjectName, Table)> = copied.into_iter().map(to_copy).collect();
            database.copy_tables(file, &self.project_config.name, &copies)?;
        }
        Ok(())
    }

    fn reject_writes(&self, graph: &Graph, selected: &Selected, deferred: &[&Node]) -> CommandResult {
        let mut by_name: HashMap<Name, Vec<&Node>> = HashMap::new();
        for &parent in deferred {
            by_name.entry(parent.object.name.to_folded()).or_default().push(parent);
        }
        let parent_at = |written: ObjectName| {
            by_name.get(&written.name.to_folded())?.iter().find(|parent| written.may_equal(&parent.object))
        };
        for node in selected.enabled(graph) {
            let statements = list_user_statements(node);
            if let Some(parent) = statements.iter().flat_map(find_written_objects).find_map(parent_at) {
                let problem = Problem::new(format!(
                    "a hook or template of {} may change {} in `{}`",
                    node.key, parent.key, self.project_config.environment
                ));
                return Err(problem.help("select that node too").into());
            }
        }
        Ok(())
    }
}

/// Returns the user-written statements of the load and the deploy of `node`.
fn list_user_statements(node: &Node) -> Vec<Sql> {
    let steps = node.load_script(Clock::Live).into_stages().into_iter().flat_map(|stage| stage.steps);
    let of_load = steps.filter_map(|step| if let Step::User(statement) = step { Some(statement) } else { None });
    of_load.chain(node.settings.deploy_steps.iter().flat_map(|step| step.statements.iter().cloned())).collect()
}
