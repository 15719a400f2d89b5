//! The reader of Coalesce workspaces, as they are in git.

mod columns;
mod context;
mod families;
mod layout;
mod leftover_mappings;
mod mapper;
mod node;
mod settings;
mod stored;
mod template_config;
mod types;

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use nodetype::{Diagnostic, Extensions, Kind, Name, NodeKey, Problem, Registry, Severity};
use nodetype_check::spec::NodeSpec;
use rayon::prelude::*;
pub use settings::{SETTINGS_FILE, Settings, open};

use self::families::Families;
use self::layout::Layout;
use self::stored::RawNode;
use self::types::Types;
use crate::families::with_macros;
use crate::files;
use crate::jinja::{Dialect, Jinja, JinjaFile, Macros};
use crate::names::{Claim, Locations, Names};
use crate::project_config::{ProjectConfig, ReadResult};
use crate::project_index::ProjectIndex;
use crate::report::Report;
use crate::template::{LateJinja, TemplateType};

/// Every node of the workspace.
#[derive(Debug)]
struct Nodes {
    by_id: HashMap<String, Arc<RawNode>>,
    by_key: HashMap<NodeKey, Arc<RawNode>>,
}

/// The context needed to convert a stored node to a spec.
struct Workspace {
    nodes: Arc<Nodes>,
    types: Types,
    jinja: Arc<Jinja>,
    families: Families,
    /// The names of the subgraphs that contain each node, by node id.
    subgraphs: HashMap<String, Vec<String>>,
}

/// The data that an import needs in addition to the specs.
pub struct Sources {
    pub families: Extensions,
    pub macros: Vec<JinjaFile>,
    pub package_macros: Vec<(String, JinjaFile)>,
    pub templates: Vec<(Kind, Arc<TemplateType>)>,
    /// The errors of each node that its spec does not record.
    pub line_errors: HashMap<NodeKey, Vec<Problem>>,
}

pub fn read(project_config: &ProjectConfig, registry: &Registry) -> (ReadResult, ProjectIndex, Sources) {
    let mut found = ReadResult::default();
    let mut layout = Layout::read(&project_config.root);
    let mut stored = read_nodes(&project_config.root, &mut found);
    stored.extend(layout.inline_nodes.drain(..).map(Arc::new));
    let mut locations = collect_locations(project_config, &stored, &mut found.diagnostics);
    locations.resolve_case_collisions(
        stored.iter().map(|node| (Claim::of(node.sql_type == stored::SOURCE_TYPE, node.disabled), &node.key)),
    );
    let names = Names::new(locations, stored.iter().map(|node| &node.key));
    let families = Families::read(&mut layout, &project_config.parameters, registry);
    if let Some(undeclared) = &project_config.undeclared_parameters {
        // A family also reads its settings from the parameters `PACKAGE__KEY`, without Jinja.
        let packages = registry.families().iter().filter_map(|family| family.coalesce_variable.split_once('.'));
        packages.for_each(|(package, _)| undeclared.record_prefix(&format!("{package}__")));
    }
    let macros = Macros::new(with_macros(registry, layout.macros.clone()))
        .with_packages(layout.package_macros())
        .with_templates(layout.templates());
    let late_jinja = LateJinja::default();
    let workspace = Workspace {
        nodes: Arc::new(Nodes {
            by_id: index_by_id(&stored, &mut found.diagnostics),
            by_key: stored.iter().map(|node| (node.key.clone(), node.clone())).collect(),
        }),
        types: Types::resolve(&stored, &layout, registry, &late_jinja, &mut found.diagnostics),
        jinja: Jinja::new(Dialect::Coalesce, names, &project_config.parameters, macros)
            .with_tracking(project_config)
            .with_families(registry, &families.shared)
            .into(),
        families,
        subgraphs: std::mem::take(&mut layout.subgraphs),
    };
    _ = late_jinja.set(workspace.jinja.clone());

    let mut read: Vec<_> = stored.par_iter().map(|node| node::read(&workspace, node, false)).collect();
    resolve_disabled(&workspace, &stored, &mut read);
    let mut links = Vec::with_capacity(read.len());
    let mut line_errors = HashMap::new();
    for node::Read { spec, linked, line_errors: own } in read {
        line_errors.extend((!own.is_empty()).then(|| (spec.key.clone(), own)));
        found.nodes.push(spec);
        links.push(linked);
    }
    found.finish_links(links);
    found.diagnostics.append(&mut layout.warnings);
    let (package_macros, templates) = (layout.package_macros(), workspace.types.templates().collect());
    let families = workspace.families.in_use(stored.iter().map(|node| &*node.sql_type)).clone();
    let sources = Sources { families, macros: layout.macros, package_macros, templates, line_errors };

    let type_names = |node: &Arc<RawNode>| (node.id.clone(), workspace.types.names(&node.sql_type));
    let stored_types = stored.iter().map(type_names).collect();
    (found, ProjectIndex { jinja: workspace.jinja, jobs: layout.jobs, stored_types }, sources)
}

/// Converts a disabled node to a source if a deployed node reads it. Hooks, tests and comments do not count.
fn resolve_disabled(workspace: &Workspace, stored: &[Arc<RawNode>], read: &mut [node::Read]) {
    let is_disabled = |spec: &NodeSpec| spec.disabled && !spec.kind.as_ref().is_some_and(|kind| kind.info().is_source);
    let mut disabled_keys: HashSet<NodeKey> =
        read.iter().filter(|one| is_disabled(&one.spec)).map(|one| one.spec.key.clone()).collect();
    let parents = read.iter().filter(|one| !one.spec.disabled).flat_map(|one| &one.spec.dependencies);
    let needed: HashSet<NodeKey> = parents.filter_map(|parent| disabled_keys.take(parent)).collect();
    for (node, one) in stored.iter().zip(read) {
        if needed.contains(&node.key) {
            *one = node::read(workspace, node, true);
        }
        one.linked.soft_links.retain(|key| !disabled_keys.contains(key));
    }
}

fn read_nodes(root: &Path, found: &mut ReadResult) -> Vec<Arc<RawNode>> {
    let paths = files::list(root, "nodes", &["yml", "yaml", "sql"], &mut found.diagnostics);
    let read: Vec<_> = paths.par_iter().flat_map_iter(|path| stored::read_file(root, path)).map(Arc::new).collect();
    found.incomplete = !found.diagnostics.is_empty() || read.iter().any(|node| node.line_error.is_some());
    read
}

/// Returns the declared locations and the nodes' own, since a workspace need not declare any.
fn collect_locations(
    project_config: &ProjectConfig,
    nodes: &[Arc<RawNode>],
    diagnostics: &mut Vec<Diagnostic>,
) -> Locations {
    let mut locations = project_config.locations.clone();
    let mut first_users = indexmap::IndexMap::<&Name, &RawNode>::new();
    for node in nodes.iter().filter(|node| node.line_error.is_none()) {
        first_users.entry(&node.key.location).or_insert(node);
    }
    for (location, node) in first_users {
        if !locations.names.contains(location) {
            locations.names.push(location.clone());
        }
        if project_config.is_mapped && !locations.mappings.contains_key(location) {
            let problem = Problem::new(format!(
                "`{}` does not map the location `{location}`, which is therefore the schema of that name",
                project_config.environment
            ));
            let (file_position, problem) =
                (node.file_position.clone(), problem.help("give it a database and a schema there"));
            diagnostics.push(Diagnostic { severity: Severity::Warning, file_position, node: None, problem });
        }
    }
    locations
}

/// Indexes `nodes` by id, and reports duplicates: a deploy identifies nodes by id, so they could swap tables.
fn index_by_id(nodes: &[Arc<RawNode>], diagnostics: &mut Vec<Diagnostic>) -> HashMap<String, Arc<RawNode>> {
    let mut by_id = HashMap::<String, Arc<RawNode>>::with_capacity(nodes.len());
    for node in nodes.iter().filter(|node| !node.id.is_empty()) {
        let first = &*by_id.entry(node.id.clone()).or_insert_with(|| node.clone());
        if first.key != node.key {
            for (one, other) in [(first, node), (node, first)] {
                diagnostics.extend(report_duplicate_id(one, &other.key));
            }
        }
    }
    by_id
}

fn report_duplicate_id(node: &RawNode, other: &NodeKey) -> Vec<Diagnostic> {
    let mut report = Report::new(node.file_position.file.clone());
    let problem = Problem::new(format!("`{other}` has the same id, `{}`", node.id));
    report.error(node.file_position.line, problem.help("remove the file that is out of date, or give one another id"));
    report.finish(Some(&node.key))
}
