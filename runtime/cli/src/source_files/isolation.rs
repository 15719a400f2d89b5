//! The source tables that files load into the schemas of an environment with a `schema_prefix`.

use nodetype::{NodeKey, ObjectName, Problem};
use nodetype_plan::{AllowedDataLoss, RowOrigin};
use nodetype_project::ProjectConfig;

use super::directory::SourceDirectory;
use super::{SourceArgs, count_rows, require_allowed_data_loss};
use crate::app::{App, Project};
use crate::connection::Connection;
use crate::failure::CommandResult;

/// Validates `--sources`, and returns `project` with each source that the directory fills in its prefixed schema.
pub fn isolate_sources(
    app: &App<'_>,
    mut project: Project,
    connection: &Connection,
    args: &SourceArgs,
) -> CommandResult<Project> {
    let Some(path) = &args.directory else { return Ok(project) };
    if connection.duckdb().is_none() {
        let problem = Problem::new("`--sources` works only on DuckDB");
        return Err(problem.help("load the tables in Snowflake, or add `--duckdb FILE`").into());
    }
    let directory = SourceDirectory::read(path, &project.graph)?;
    let sources = project.graph.nodes().iter().filter(|node| node.is_source());
    let tables: Vec<ObjectName> = sources
        .filter(|source| directory.find_file(source) != Ok(None))
        .map(|source| (source, project.project_config.resolve_object(&source.key).schema))
        .filter(|(source, schema)| source.object.schema != *schema)
        .map(|(source, schema)| ObjectName { schema, name: source.object.name.clone() })
        .collect();
    if tables.is_empty() {
        return Ok(project);
    }
    project.project_config.isolate_sources(tables);
    Ok(app.recheck(project))
}

/// Returns the source tables and deferred copies that `destroy` drops.
///
/// Fails if one has rows that no file can restore and `data_loss` omits it.
pub fn authorize_isolated_drops(
    project_config: &ProjectConfig,
    connection: &Connection,
    data_loss: &AllowedDataLoss,
) -> CommandResult<Vec<ObjectName>> {
    let Some(database) = connection.duckdb() else { return Ok(Vec::new()) };
    let catalog = connection.catalog(&project_config.prefixed_schemas())?;
    let (mut tables, mut losses) = (Vec::new(), Vec::new());
    for (location, schema) in project_config.list_prefixed_schemas() {
        for (table, _) in database.list_file_loads(&project_config.name, &schema) {
            let is_restorable = matches!(catalog.get_row_origin(&table), Some(RowOrigin::File(Some(_))));
            if !is_restorable && count_rows(connection, &table)? > 0 {
                let key = NodeKey { location: location.clone(), name: table.name.clone() };
                losses.push((key, format!("`destroy` would drop the source table {table}, which has rows")));
            }
            tables.push(table);
        }
    }
    require_allowed_data_loss(&losses, data_loss)?;
    Ok(tables)
}
