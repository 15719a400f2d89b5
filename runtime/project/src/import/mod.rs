//! Converts a Coalesce workspace to a native project, and then reads the result to find differences.

mod columns;
mod node;
mod settings;
mod sql;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use nodetype::{CheckStatus, Clock, Diagnostic, Graph, Node, NodeKey, Problem, Registry, Severity, Sql, Step};
use nodetype_check::spec::{NodeSpec, Project};
use serde_json::json;

use self::sql::Rewriter;
use crate::coalesce::{self, Sources};
use crate::project_config::{Format, Overrides, ProjectConfig};
use crate::project_index::ProjectIndex;
use crate::template::{self, CREATE_FILE, DEFINITION_FILE, RUN_FILE};
use crate::yaml;

/// The result of an import.
#[derive(Debug, Default)]
pub struct Imported {
    /// The number of nodes written, including sources.
    pub nodes: usize,
    /// The number of built nodes that were verified to generate the same SQL as before.
    pub identical: usize,
    /// The number of valid nodes that now generate different SQL or have an error.
    pub different: usize,
    /// A note for everything that was not imported unchanged.
    pub notes: Vec<Note>,
}

/// A finding that the user should review.
#[derive(Debug, PartialEq, Eq)]
pub struct Note {
    /// The affected node, if any.
    pub node: Option<NodeKey>,
    /// The description and the suggested fix.
    pub problem: Problem,
}

/// A checked project.
struct Checked {
    graph: Graph,
    project_index: ProjectIndex,
}

/// Writes the workspace at `root` as a native project in `out`, which must be empty or missing.
pub fn import_workspace(
    root: &Path,
    overrides: &Overrides,
    registry: &Registry,
    out: &Path,
) -> Result<Imported, Problem> {
    // On DuckDB, each location is the schema of the same name in both projects, regardless of environment mappings.
    let target = Some(crate::WarehouseConfig::DuckDb(PathBuf::new()));
    let overrides = Overrides { environment: None, target, keep_mappings: false, ..overrides.clone() };
    let project_config =
        ProjectConfig::open(root, &overrides).map_err(|line_errors| get_first_problem(&line_errors))?;
    if !matches!(project_config.format, Format::Coalesce) {
        return Err(Problem::new("this is a native project already").help("name a Coalesce workspace with `-C`"));
    }
    if out.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(Problem::new(format!("`{}` is not empty", out.display())).help("name a new directory"));
    }
    let (found, project_index, sources) = coalesce::read(&project_config, registry);
    let specs = found.nodes.clone();
    let project = Project { nodes: found.nodes, diagnostics: found.diagnostics, ..Project::default() };
    let before = Checked {
        graph: nodetype_check::check(Project { state_schema: project_config.state_schema(), ..project }),
        project_index,
    };
    before.project_index.check_parameters()?;

    let (mut writer, mut imported) = (Writer { out, taken: HashSet::new() }, Imported::default());
    let mut settings =
        settings::build_settings(&project_config, before.project_index.jinja.names(), &mut imported.notes)?;
    settings::add_families(&mut settings, registry, &sources.families);
    writer.replace(crate::native::SETTINGS_FILES[0], &yaml::write(&settings))?;
    writer.replace(".gitignore", "*.duckdb\n*.duckdb.wal\n")?;
    write_jinja(&mut writer, &sources, &mut imported.notes)?;
    write_nodes(&mut writer, &specs, &before, &sources, &mut imported)?;

    let loaded =
        ProjectConfig::open(out, &overrides).map_err(|line_errors| get_first_problem(&line_errors))?.read(registry);
    let after = Checked { graph: nodetype_check::check(loaded.project), project_index: loaded.catalog };
    compare_graphs(&before.graph, &after.graph, &mut imported);
    settings::add_jobs(&mut settings, &before, &after, &mut imported.notes);
    writer.replace(crate::native::SETTINGS_FILES[0], &yaml::write(&settings))?;
    imported.notes.sort_by(|left, right| left.node.cmp(&right.node));
    imported.notes.dedup();
    Ok(imported)
}

fn get_first_problem(line_errors: &[Diagnostic]) -> Problem {
    Problem::new(line_errors.first().map(ToString::to_string).unwrap_or_default())
}

/// Writes files into the new project.
struct Writer<'a> {
    out: &'a Path,
    /// Paths in lower case, since many file systems ignore case.
    taken: HashSet<String>,
}

impl Writer<'_> {
    fn replace(&self, path: &str, text: &str) -> Result<(), Problem> {
        let path = self.out.join(path);
        let written = path.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::fs::write(&path, text));
        written.map_err(|cause| Problem::new(format!("`{}` cannot be written: {cause}", path.display())))
    }

    /// Returns a valid file name based on `name` that is unused in `directory`.
    fn new_name(&mut self, directory: &str, name: &str) -> String {
        let stem = sanitize_file_name(name);
        let mut candidates = [stem.clone()].into_iter().chain((2..).map(|number| format!("{stem}_{number}")));
        candidates.find(|name| self.taken.insert(format!("{directory}/{name}").to_lowercase())).unwrap_or_default()
    }
}

fn sanitize_file_name(name: &str) -> String {
    let safe = name.chars().map(|next| if next.is_ascii_alphanumeric() || next == '-' { next } else { '_' });
    Some(safe.take(200).collect::<String>()).filter(|name| !name.is_empty()).unwrap_or_else(|| "_".to_owned())
}

/// Copies the macros, and the templates of each type that no registered type replaces.
fn write_jinja(writer: &mut Writer<'_>, sources: &Sources, notes: &mut Vec<Note>) -> Result<(), Problem> {
    // Files are read in the order of their names, and a later macro overrides an earlier one.
    for (number, file) in (1..).zip(sources.macros.iter().filter(|file| !file.text.trim().is_empty())) {
        let name = sanitize_file_name(&crate::files::stem(&file.file_position.file));
        writer.replace(&format!("macros/{number:03}-{name}.sql"), &file.text)?;
    }
    for (alias, macros) in &sources.package_macros {
        if alias == &sanitize_file_name(alias) {
            writer.replace(&format!("{}/{alias}.sql", crate::native::PACKAGE_DIRECTORY), &macros.text)?;
        } else if !macros.text.is_empty() {
            let problem = Problem::new(format!("the macros of the package `{alias}` were not copied"));
            notes.push(Note { node: None, problem: problem.help("copy those that you use to `macros/`") });
        }
    }
    for (kind, template) in &sources.templates {
        let (definition, directory) =
            (&template.definition, format!("{}/{}", template::DIRECTORY, sanitize_file_name(kind.name())));
        let mut document = json!({"name": kind.name(), "metadata": {"nodeMetadataSpec": definition.options.trim()}});
        if let Some(alias) = &template.package {
            document["package"] = alias.as_str().into();
        }
        writer.replace(&format!("{directory}/{DEFINITION_FILE}"), &yaml::write(&document))?;
        for (name, file) in [(CREATE_FILE, &definition.create), (RUN_FILE, &definition.run)] {
            file.iter().try_for_each(|file| writer.replace(&format!("{directory}/{name}"), &file.text))?;
        }
    }
    Ok(())
}

fn write_nodes(
    writer: &mut Writer<'_>,
    specs: &[NodeSpec],
    before: &Checked,
    sources: &Sources,
    imported: &mut Imported,
) -> Result<(), Problem> {
    let jinja = before.project_index.jinja.as_native();
    for spec in specs {
        let (Some(kind), Some(checked)) = (&spec.kind, before.graph.get(&spec.key)) else { continue };
        let mut rewriter = Rewriter::new(&jinja, spec, &mut imported.notes);
        let directory = format!("nodes/{}", sanitize_file_name(spec.key.location.as_str()));
        let stem = writer.new_name(&directory, spec.key.name.as_str());
        let line_errors = sources.line_errors.get(&spec.key).map_or(&[][..], Vec::as_slice);
        let is_seen_by_templates =
            before.graph.children(checked).chain([checked]).any(|node| node.kind.info().is_template);
        let has_template_system_columns = (sources.templates.iter())
            .any(|(own, template)| own.name() == kind.name() && !template.options.system_columns.is_empty());
        let subject = node::ImportedNode {
            spec,
            kind,
            checked,
            stem: &stem,
            is_seen_by_templates,
            has_template_system_columns,
            line_errors,
        };
        let document = node::build_document(&subject, &mut rewriter);
        writer.replace(&format!("{directory}/{stem}.yml"), &yaml::write(&document))?;
        imported.nodes += 1;
    }
    let is_noteworthy = |found: &&Diagnostic| {
        let node = found.node.as_ref().and_then(|key| before.graph.get(key));
        node.is_some_and(|node| !node.disabled) || found.severity == Severity::Error
    };
    let findings = before.graph.diagnostics.iter().filter(is_noteworthy);
    imported.notes.extend(findings.map(|found| Note { node: found.node.clone(), problem: found.problem.clone() }));
    Ok(())
}

/// Adds a note for each valid node that now has an error or generates different SQL.
fn compare_graphs(before: &Graph, after: &Graph, imported: &mut Imported) {
    let errors: HashMap<_, _> = after.errors().map(|error| (error.node.as_ref(), &error.problem)).collect();
    for old in before.nodes().iter().filter(|node| node.check_status == CheckStatus::Valid && !node.disabled) {
        let problem = match (after.get(&old.key), errors.get(&Some(&old.key))) {
            (_, Some(error)) => (*error).clone().with_context("the node now has an error"),
            (Some(new), _) if new.check_status != CheckStatus::Valid || old.is_source() => continue,
            (Some(new), _) if collect_statements(old) == collect_statements(new) => {
                imported.identical += 1;
                continue;
            }
            _ => Problem::new("the node's SQL is not the same as before")
                .help("compare what `nodetype render` gives for both"),
        };
        imported.different += 1;
        imported.notes.push(Note { node: Some(old.key.clone()), problem });
    }
}

fn collect_statements(node: &Node) -> Vec<Sql> {
    let stages = node.create_stages().into_iter().chain(node.load_script(Clock::Live).into_stages());
    stages.flat_map(|stage| stage.steps).map(Step::to_standalone_sql).collect()
}
