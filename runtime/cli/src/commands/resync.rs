//! `nodetype resync`.

use std::collections::BTreeSet;

use nodetype::ddl::ColumnDef;
use nodetype::{Node, Problem};
use nodetype_project::{ListedColumn, with_columns};
use nodetype_warehouse::Existing;
use serde_json::json;

use crate::app::{App, Project};
use crate::connection::{Access, Connection};
use crate::failure::CommandResult;
use crate::files::write_file;
use crate::selection::SelectArgs;

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  nodetype resync --env prod\n  nodetype resync --select ORDERS --dry-run")]
pub struct Args {
    /// Show the differences, and change no file
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    selection: SelectArgs,
}

/// How one node's columns differ from its object's.
struct Difference<'a> {
    node: &'a Node,
    columns: Vec<ListedColumn>,
    changes: Vec<String>,
}

pub fn run(args: &Args, app: &App<'_>) -> CommandResult {
    let (connection, project) = Connection::with_project(app, Access::Read)?;
    let selected = args.selection.matches(app, &project, Some(&connection))?;
    let nodes: Vec<&Node> =
        selected.enabled(&project.graph).filter(|node| node.settings.external).map(AsRef::as_ref).collect();
    let mut differences = find_differences(app, &project, &connection, &nodes)?;

    let is_read_only = differences.iter().any(|difference| difference.node.from_coalesce);
    if is_read_only {
        app.console.print_warning(
            "Unchanged",
            "a Coalesce workspace is never written to; `nodetype import` makes it a project",
        );
    }
    // Edit each file from its end, so that the line numbers of the remaining nodes stay valid.
    differences.sort_by(|one, other| other.node.file_position.cmp(&one.node.file_position));
    for Difference { node, columns, .. } in differences.iter().filter(|_| !args.dry_run && !is_read_only) {
        let in_file = |problem: Problem| problem.with_context(&node.file_position);
        let contents = with_columns(&project.project_config.root, &node.file_position, columns).map_err(in_file)?;
        write_file(&project.project_config.root.join(&node.file_position.file), &contents)?;
    }
    differences.reverse();
    let entry = |Difference { node, changes, .. }: &Difference<'_>| json!({ "location": node.key.location.as_str(), "name": node.key.name.as_str(), "changes": changes });
    Ok(app.console.result(&json!({ "nodes": differences.iter().map(entry).collect::<Vec<_>>() }), |out| {
        if differences.is_empty() {
            return writeln!(out, "No changes: the nodes match their objects.");
        }
        differences
            .iter()
            .try_for_each(|Difference { node, changes, .. }| writeln!(out, "{}\n  {}", node.key, changes.join("\n  ")))
    })?)
}

fn find_differences<'a>(
    app: &App<'_>,
    project: &Project,
    connection: &Connection,
    nodes: &[&'a Node],
) -> CommandResult<Vec<Difference<'a>>> {
    let schemas: BTreeSet<_> = nodes.iter().filter_map(|node| node.object.schema.clone()).collect();
    let mut catalog = connection.catalog(&Vec::from_iter(schemas))?;
    let mut differences = Vec::new();
    for node in nodes {
        let real = match (node.file.as_ref().zip(connection.duckdb()), catalog.objects.remove(&node.object)) {
            (Some((file, database)), _) => {
                // A file has no types of its own, so the declared ones are kept.
                let declared =
                    |found: ColumnDef| node.find_column(&found.name).map_or(found, nodetype::Column::to_definition);
                let columns =
                    database.describe_file(&project.project_config.root.join(file), &node.build_table().columns)?;
                columns.into_iter().map(declared).collect()
            }
            (None, Some(Existing::Table(table))) => table.columns,
            (None, Some(Existing::View(view))) => view.columns,
            (None, None) => Vec::new(),
        };
        if real.is_empty() {
            app.console.print_warning("Skipping", format!("{}: {} was not found", node.key, node.object));
        } else {
            differences.extend(Some(compare_columns(node, &real)).filter(|difference| !difference.changes.is_empty()));
        }
    }
    Ok(differences)
}

fn compare_columns<'a>(node: &'a Node, real: &[ColumnDef]) -> Difference<'a> {
    let (mut columns, mut changes) = (Vec::new(), Vec::new());
    for ColumnDef { name, data_type, .. } in real {
        let known = node.find_column(name);
        let is_same =
            known.is_some_and(|known| known.data_type == *data_type || *data_type == nodetype::DataType::Unknown);
        match known {
            _ if is_same => {}
            Some(known) => changes.push(format!("~ {name} {} -> {data_type}", known.data_type)),
            None => changes.push(format!("+ {name} {data_type}")),
        }
        let is_upstream = node.parents.iter().any(|parent| parent.find_column(name).is_some());
        let is_unmapped = known.is_none() && !node.sources.is_empty() && !is_upstream;
        columns.push(ListedColumn { name: name.clone(), new_type: (!is_same).then(|| data_type.clone()), is_unmapped });
    }
    let removed_columns = node.columns.iter().filter(|column| !real.iter().any(|real| real.name.matches(&column.name)));
    changes.extend(removed_columns.map(|column| format!("- {}", column.name)));
    Difference { node, columns, changes }
}
