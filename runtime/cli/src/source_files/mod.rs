//! Loads DuckDB's source tables from CSV and Parquet files.

mod directory;
mod isolation;

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

pub use isolation::{authorize_isolated_drops, isolate_sources};
use nodetype::sql::tokenize_code;
use nodetype::{Diagnostic, Graph, Name, Node, NodeKey, ObjectName, Problem, Severity, format_count, sql};
use nodetype_plan::{AllowedDataLoss, Catalog, PlanDiagnostic, find_needed_nodes};
use nodetype_project::{ProjectConfig, WarehouseConfig};
use nodetype_warehouse::{DuckDb, Error, FileLoad};

use self::directory::SourceDirectory;
use crate::app::{App, Project};
use crate::connection::Connection;
use crate::failure::CommandResult;

/// The options that determine the rows of sources. The run log stores them for `--resume`.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct SourceArgs {
    /// On DuckDB, fill each source from its CSV or Parquet file in this directory
    #[arg(id = "sources", long = "sources", value_name = "DIR")]
    pub directory: Option<PathBuf>,
    /// Create missing sources, empty
    #[arg(long)]
    pub create_sources: bool,
}

impl SourceArgs {
    /// Returns the options in a form that does not depend on the working directory, or `None` without `--sources`.
    pub fn to_logged(&self) -> Option<nodetype_warehouse::RunSources> {
        let directory = std::path::absolute(self.directory.as_ref()?).ok()?;
        Some(nodetype_warehouse::RunSources { directory, create_sources: self.create_sources })
    }
}

/// The file loads that a selection needs.
pub struct SourceLoads<'a> {
    project: &'a Project,
    connection: &'a Connection,
    /// By node index.
    needed_nodes: Vec<bool>,
    catalog: Catalog,
    loads: Vec<(&'a Node, PathBuf)>,
    /// The sources for which `--sources` has no file, or several.
    failures: Vec<PlanDiagnostic>,
}

impl<'a> SourceLoads<'a> {
    /// Finds the file of each source that `selected` needs: the one in `args.directory`, or else its own `file`.
    pub fn find(
        app: &App<'_>,
        project: &'a Project,
        connection: &'a Connection,
        selected: &[bool],
        args: &SourceArgs,
    ) -> CommandResult<Self> {
        let graph = &*project.graph;
        let needed_nodes = find_needed_nodes(graph, selected);
        let directory = args.directory.as_deref().map(|path| SourceDirectory::read(path, graph)).transpose()?;
        let may_have_file = |node: &&Node| {
            let is_needed = node.is_source() && needed_nodes[node.index];
            is_needed && connection.duckdb().is_some() && (node.file.is_some() || directory.is_some())
        };
        let sources: Vec<&Node> = graph.nodes().iter().map(AsRef::as_ref).filter(may_have_file).collect();
        let schemas: BTreeSet<_> = sources.iter().filter_map(|source| source.object.schema.clone()).collect();
        let catalog =
            if schemas.is_empty() { Catalog::default() } else { connection.catalog(&Vec::from_iter(schemas))? };
        let mut found = Self { project, connection, needed_nodes, catalog, loads: Vec::new(), failures: Vec::new() };
        for source in sources {
            let declared_file = source.file.as_ref().map(|file| project.project_config.root.join(file));
            let file = directory.as_ref().map_or(Ok(None), |directory| directory.find_file(source));
            let problem = match (file.map(|file| file.or(declared_file)), &directory) {
                (Ok(Some(file)), _) => {
                    found.loads.push((source, file));
                    continue;
                }
                (Ok(None), Some(directory)) if found.is_file_required(source, args)? => {
                    directory.describe_missing_file(source)
                }
                (Ok(None), _) => {
                    app.console.print_warning("Unchanged", format!("{}: `--sources` has no file for it", source.key));
                    continue;
                }
                (Err(problem), _) => problem,
            };
            found.failures.push(PlanDiagnostic { node: source.key.clone(), problem });
        }
        Ok(found)
    }

    /// Returns `true` if, without a file, the readers of `source` would get an earlier file's rows or none by accident.
    fn is_file_required(&self, source: &Node, args: &SourceArgs) -> CommandResult<bool> {
        match self.catalog.get_row_origin(&source.object) {
            Some(origin) if count_rows(self.connection, &source.object)? > 0 => Ok(origin.is_file_load(source)),
            // Only a view exists without a row origin.
            None if self.catalog.objects.contains_key(&source.object) => Ok(false),
            _ => Ok(!args.create_sources && self.project.graph.children(source).any(|reader| !reader.disabled)),
        }
    }

    /// Fails if a load would replace a deployed node's table, or rows that no file loaded and `data_loss` omits.
    pub fn authorize(&self, data_loss: &AllowedDataLoss) -> CommandResult {
        self.reject_deployed_tables()?;
        let mut losses = Vec::new();
        for (source, file) in &self.loads {
            let origin = self.catalog.get_row_origin(&source.object);
            if origin.is_some_and(|origin| !origin.is_file_load(source))
                && let row_count @ 1.. = count_rows(self.connection, &source.object)?
            {
                let (file, table, rows) = (file.display(), &source.object, format_count(row_count, "row"));
                let loss = format!("`{file}` would replace {table} ({rows}), which has data that no file loaded");
                losses.push((source.key.clone(), loss));
            }
        }
        require_allowed_data_loss(&losses, data_loss)
    }

    /// Fails if a source's `file` is not the one that its table was loaded from, which only a deploy may change.
    pub fn reject_undeployed_files(&self) -> CommandResult {
        let find_error = |(source, _): &(&Node, PathBuf)| {
            let change = self.catalog.get_row_origin(&source.object)?.describe_file_change(source)?;
            let problem = Problem::new(format!("`file` has changed in a protected environment: {change}"));
            Some(Diagnostic::from_node(source, Severity::Error, problem.help("run `nodetype deploy` first")))
        };
        let errors: Vec<_> = self.loads.iter().filter_map(find_error).collect();
        if errors.is_empty() { Ok(()) } else { Err(errors.into()) }
    }

    /// Fails if a load would replace the rows of a table that a deployed node owns.
    fn reject_deployed_tables(&self) -> CommandResult {
        let objects: Vec<_> = self.loads.iter().map(|(source, _)| &source.object).collect();
        let find_error = |((source, file), owner): (&(&Node, PathBuf), Option<String>)| {
            let (file, table, owner) = (file.display(), &source.object, owner?);
            let problem = Problem::new(format!("`{file}` would replace the rows of {table}, which belongs to {owner}"));
            let help = "rename the source, or deploy once without its file so that the table is moved or released";
            Some(Diagnostic::from_node(source, Severity::Error, problem.help(help)))
        };
        let owners = self.project.environment(self.connection).read_owners(&objects)?;
        let errors: Vec<_> = self.loads.iter().zip(owners).filter_map(find_error).collect();
        if errors.is_empty() { Ok(()) } else { Err(errors.into()) }
    }

    /// Replaces the rows of each source, and returns the sources that failed. Their tables are unchanged.
    pub fn execute(self, app: &App<'_>) -> CommandResult<Vec<PlanDiagnostic>> {
        let Self { project, connection, needed_nodes, loads, mut failures, .. } = self;
        let Some(database) = connection.duckdb() else { return Ok(failures) };
        for (source, file) in loads {
            project.environment(connection).check_interrupt()?;
            let read_columns = find_read_columns(&project.graph, source, &needed_nodes);
            let load = FileLoad { project: project.project_config.name.clone(), declared_file: source.file.clone() };
            match database
                .replace_rows(&source.build_table(), &file, &load, &|name| read_columns.contains(&name.to_folded()))
            {
                Ok(row_count) => {
                    let rows = format_count(row_count, "row");
                    app.console.status("Read", format!("{} from {} ({rows})", source.key, file.display()));
                }
                Err(Error::Failed(problem)) => failures.push(PlanDiagnostic { node: source.key.clone(), problem }),
                Err(error) => return Err(error.into()),
            }
        }
        Ok(failures)
    }
}

/// Reports a source whose `file` is missing or has an unsupported extension. Snowflake ignores `file`, so there it is a
/// warning.
pub fn check_file(project_config: &ProjectConfig, node: &Node) -> Option<Diagnostic> {
    let file = node.file.as_ref().filter(|_| node.is_source())?;
    let problem = if !project_config.root.join(file).is_file() {
        Problem::new(format!("`file` not found: `{}`", file.display()))
            .help("give a path relative to the project, or remove `file` and pass `--sources DIR`")
    } else if !DuckDb::can_read_file(file) {
        Problem::new(format!("unsupported `file` extension in `{}`", file.display()))
            .help("use a .csv, .tsv or .parquet file")
    } else {
        return None;
    };
    let severity =
        if matches!(project_config.target, WarehouseConfig::DuckDb(_)) { Severity::Error } else { Severity::Warning };
    Some(Diagnostic::from_node(node, severity, problem))
}

/// Fails with the description of each loss whose node `data_loss` does not cover.
fn require_allowed_data_loss(losses: &[(NodeKey, String)], data_loss: &AllowedDataLoss) -> CommandResult {
    let covered = data_loss.covers(&losses.iter().map(|(key, _)| (key, None)).collect::<Vec<_>>());
    let rejected = losses.iter().zip(covered).filter(|(_, is_covered)| !is_covered);
    let (keys, descriptions): (Vec<_>, Vec<_>) =
        rejected.map(|((key, description), _)| (key.to_string(), description.as_str())).unzip();
    if keys.is_empty() {
        return Ok(());
    }
    let help = format!("to delete those rows, add `--allow-data-loss={}`", keys.join(","));
    Err(Problem::new(descriptions.join("\n")).help(help).into())
}

fn count_rows(connection: &Connection, table: &ObjectName) -> CommandResult<u64> {
    let result = connection.session()?.query(&sql!("SELECT COUNT(*) FROM {table}"), 1)?;
    let row_count = result.rows.iter().flatten().find_map(|cell| cell.as_text()?.parse().ok());
    Ok(row_count.ok_or_else(|| Problem::new(format!("cannot count the rows of {table}")))?)
}

/// Returns the column names that the readers of `source` may reference. Without lineage, every name in the SQL counts.
fn find_read_columns(graph: &Graph, source: &Node, needed_nodes: &[bool]) -> HashSet<Name> {
    let mut read = HashSet::new();
    for reader in graph.children(source).filter(|reader| needed_nodes[reader.index]) {
        let inputs = reader
            .columns
            .iter()
            .flat_map(|column| &column.inputs)
            .filter_map(|input| reader.find_upstream_column(*input));
        read.extend(
            inputs.filter(|(parent, _)| parent.index == source.index).map(|(_, column)| column.name.to_folded()),
        );

        let unresolved =
            reader.columns.iter().filter(|column| column.inputs.is_empty()).flat_map(|column| &column.exprs);
        let snippets = unresolved.chain(reader.sources.iter().map(|source| &source.from));
        let tokens = snippets.flat_map(|snippet| tokenize_code(snippet.sql.as_str()));
        read.extend(tokens.filter_map(|token| Some(token.name()?.to_folded())));
    }
    read
}
