//! A project's configuration, resolved for one environment.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use nodetype::{Diagnostic, Graph, Name, NodeKey, ObjectName, Problem, Registry, SchemaName};
use nodetype_check::spec::{NodeSpec, Project};

use crate::link::Linked;
use crate::names::{Claim, Locations};
use crate::parameters::{self, Parameters};
use crate::project_index::ProjectIndex;
use crate::report::Report;
use crate::secrets::Secrets;
use crate::undeclared::UndeclaredParameters;
use crate::{coalesce, native};

/// The default schema for deployment state. An environment can override it.
pub(crate) const STATE_SCHEMA: &str = "NODETYPE";

/// Command-line overrides of a project's settings.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    /// The environment to use instead of the default one.
    pub environment: Option<String>,
    /// The warehouse to use instead of the environment's.
    pub target: Option<WarehouseConfig>,
    /// Parameters by name, which override those in the project's files.
    pub parameters: Vec<(String, String)>,
    /// Name objects as the environment does on Snowflake, even where commands would run on DuckDB.
    pub keep_mappings: bool,
    /// Receives the values of `parameters` and of the environment variables that SQL reads.
    pub secrets: Secrets,
}

/// The warehouse that commands act on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum WarehouseConfig {
    /// A DuckDB file, ready to open.
    DuckDb(PathBuf),
    /// The name of a connection in Snowflake's `connections.toml`.
    Snowflake(String),
}

/// A project whose settings have been read.
#[derive(Debug)]
pub struct ProjectConfig {
    /// The project's root directory.
    pub root: PathBuf,
    /// The project's name.
    pub name: String,
    /// The environment's name, with the values of any variables that determine its schemas. State is keyed by this.
    pub environment: String,
    /// The environment's warehouse.
    pub target: WarehouseConfig,
    /// The environment cannot be destroyed.
    pub is_protected: bool,
    pub(crate) locations: Locations,
    /// Schemas come from mappings, so an unmapped location may be an error.
    pub(crate) is_mapped: bool,
    pub(crate) state_schema: Option<SchemaName>,
    pub(crate) parameters: Parameters,
    pub(crate) secrets: Secrets,
    pub(crate) undeclared_parameters: Option<Arc<UndeclaredParameters>>,
    pub(crate) format: Format,
}

/// A project's file format, with any format-specific settings.
#[derive(Debug)]
pub(crate) enum Format {
    Native(native::Settings),
    Coalesce,
}

/// A project whose nodes have been read.
#[derive(Debug)]
pub struct Loaded {
    /// The nodes, and the diagnostics for their files.
    pub project: Project,
    /// Resolves command-line references.
    pub catalog: ProjectIndex,
}

/// The nodes and diagnostics that a reader produces.
#[derive(Debug, Default)]
pub(crate) struct ReadResult {
    pub nodes: Vec<NodeSpec>,
    pub diagnostics: Vec<Diagnostic>,
    /// A node may be missing, or have the wrong key.
    pub incomplete: bool,
}

impl ReadResult {
    /// Applies `linked`, which contains each node's link result in the order of `nodes`.
    pub fn finish_links(&mut self, linked: Vec<Linked>) {
        let (diagnostics, soft_links): (Vec<_>, _) =
            linked.into_iter().map(|one| (one.diagnostics, one.soft_links)).unzip();
        self.diagnostics.extend(diagnostics.into_iter().flatten());
        nodetype_check::add_unless_cyclic(&mut self.nodes, soft_links);
    }

    pub fn extend(&mut self, more: Self) {
        self.nodes.extend(more.nodes);
        self.diagnostics.extend(more.diagnostics);
        self.incomplete |= more.incomplete;
    }
}

impl ProjectConfig {
    /// Reads the settings: `nodetype.yml`, or else Coalesce's `data.yml`.
    pub fn open(root: &Path, overrides: &Overrides) -> Result<Self, Vec<Diagnostic>> {
        let mut project_config = if let Some(file) =
            native::SETTINGS_FILES.iter().find(|file| root.join(file).is_file())
        {
            native::open(root, Path::new(file), overrides)?
        } else if root.join(coalesce::SETTINGS_FILE).is_file() {
            coalesce::open(root, overrides)?
        } else {
            let mut report = Report::new(Path::new(native::SETTINGS_FILES[0]));
            let problem = Problem::new(format!("`{}` has no nodetype.yml, nor Coalesce's data.yml", root.display()));
            report.error(1, problem.help("name the project's directory with `-C`, or start one with `nodetype init`"));
            return Err(report.finish(None));
        };
        if let Some(target) = &overrides.target {
            project_config.target = target.clone();
        }
        project_config.locations.loads_files = matches!(project_config.target, WarehouseConfig::DuckDb(_));
        if matches!(project_config.target, WarehouseConfig::DuckDb(_)) && !overrides.keep_mappings {
            project_config.locations.mappings.clear();
            (project_config.is_mapped, project_config.locations.ignores_case) = (false, true);
            project_config.state_schema =
                project_config.state_schema.map(|schema| SchemaName { database: None, ..schema });
        }
        // The parameters of a Coalesce workspace are not in its files.
        let names = overrides.parameters.iter().map(|(name, _)| name.as_str());
        project_config.undeclared_parameters =
            UndeclaredParameters::new(names, &project_config.parameters, !project_config.is_coalesce()).map(Arc::new);
        for (name, value) in &overrides.parameters {
            parameters::set(&mut project_config.parameters, name, value, &project_config.secrets);
        }
        Ok(project_config)
    }

    /// Sets the database for each schema that specifies none, so that every name is fully qualified.
    pub fn set_default_database(&mut self, database: Name) {
        self.locations.default_database = Some(database);
    }

    /// Returns `true` if the project is a Coalesce workspace.
    pub fn is_coalesce(&self) -> bool {
        matches!(self.format, Format::Coalesce)
    }

    /// Returns the database of each schema that names none, once it is known.
    pub fn default_database(&self) -> Option<&Name> {
        self.locations.default_database.as_ref()
    }

    /// Registers the nodes of `graph`, so that [`resolve_object`](Self::resolve_object) can resolve name collisions.
    pub fn expect_nodes(&mut self, graph: &Graph) {
        self.locations.resolve_case_collisions(
            graph.nodes().iter().map(|node| (Claim::of(node.is_source(), node.disabled), &node.key)),
        );
    }

    /// Returns the object of the non-source node `key`.
    pub fn resolve_object(&self, key: &NodeKey) -> ObjectName {
        self.locations.object(key)
    }

    /// Returns each location, with the schema that its sources are in.
    pub fn source_schemas(&self) -> impl Iterator<Item = (Name, SchemaName)> {
        self.locations.names.iter().map(|location| (location.clone(), self.locations.shared_schema(location)))
    }

    /// Returns the schemas that exist only for this environment, because their names start with its prefix.
    pub fn prefixed_schemas(&self) -> Vec<SchemaName> {
        self.list_prefixed_schemas().map(|(_, schema)| schema).collect()
    }

    /// Returns each of the [`prefixed_schemas`](Self::prefixed_schemas) with its location.
    pub fn list_prefixed_schemas(&self) -> impl Iterator<Item = (&Name, SchemaName)> {
        let locations = &self.locations;
        locations.names.iter().filter(|_| !locations.prefix.is_empty()).flat_map(move |location| {
            let deferred_schema = locations.loads_files.then(|| self.get_deferred_schema(location));
            [locations.schema(location)].into_iter().chain(deferred_schema).map(move |schema| (location, schema))
        })
    }

    /// Returns the schema into which `--defer` copies the tables of `location` from another DuckDB file.
    pub fn get_deferred_schema(&self, location: &Name) -> SchemaName {
        SchemaName { database: None, name: Name::exact(format!("{}DEFERRED_{location}", self.locations.prefix)) }
    }

    /// Resolves each source whose name in its prefixed schema is among `tables` to that table, not to the shared one.
    pub fn isolate_sources(&mut self, tables: impl IntoIterator<Item = ObjectName>) {
        self.locations.isolated_sources.extend(tables);
    }

    /// Marks the nodes in `objects` as deferred: they are read from the given objects, and never written.
    pub fn defer_nodes(&mut self, objects: HashMap<NodeKey, ObjectName>) {
        self.locations.elsewhere = objects;
    }

    /// Returns the schema that stores the deployment state.
    pub fn state_schema(&self) -> SchemaName {
        let default_schema = || SchemaName { database: None, name: Name::exact(STATE_SCHEMA) };
        self.locations.qualify(self.state_schema.clone().unwrap_or_else(default_schema))
    }

    /// Reads every node. Errors are reported in the project's diagnostics.
    pub fn read(&self, registry: &Registry) -> Loaded {
        let (ReadResult { mut nodes, diagnostics, incomplete }, catalog) = match &self.format {
            Format::Native(settings) => native::read(self, settings, registry),
            Format::Coalesce => {
                let (found, project_index, _) = coalesce::read(self, registry);
                (found, project_index)
            }
        };
        nodes.iter_mut().for_each(|spec| spec.deferred = self.locations.elsewhere.contains_key(&spec.key));
        Loaded { project: Project { nodes, state_schema: self.state_schema(), diagnostics, incomplete }, catalog }
    }
}

/// Returns the default project name: the name of the `root` directory.
pub(crate) fn default_name(root: &Path) -> String {
    let absolute = root.canonicalize().unwrap_or_else(|_| root.to_owned());
    absolute.file_name().map_or_else(|| "project".to_owned(), |name| name.to_string_lossy().into_owned())
}

/// Returns the warehouse for an environment that specifies none.
pub(crate) fn default_target(root: &Path, name: &str) -> WarehouseConfig {
    WarehouseConfig::DuckDb(root.join(format!("{}.duckdb", name.replace(['/', '\\'], "_"))))
}

/// Finds the item named `requested`, preferring an exact match to a case-insensitive one.
pub(crate) fn named<'i, T>(
    what: &str,
    requested: &str,
    items: &'i [T],
    name: impl Fn(&T) -> &str,
) -> Result<&'i T, Problem> {
    let exact = items.iter().find(|item| name(item) == requested);
    exact.or_else(|| items.iter().find(|item| name(item).eq_ignore_ascii_case(requested))).ok_or_else(|| {
        let names: Vec<&str> = items.iter().map(name).collect();
        let listing = match names.as_slice() {
            [] => "the project has none".to_owned(),
            names => format!("choose one of {}", names.join(", ")),
        };
        Problem::new(format!("unknown {what} `{requested}`")).with_suggestion(requested, names, listing)
    })
}
