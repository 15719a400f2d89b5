//! `nodetype add`.

use std::fs;
use std::path::{Path, PathBuf};

use nodetype::ddl::ColumnDef;
use nodetype::options::{Field, TextKind};
use nodetype::{Column, Kind, Name, Node, NodeKey, Problem, SchemaName, Severity};
use nodetype_project::{ProjectConfig, Selection, write_yaml};
use nodetype_warehouse::{DuckDb, Existing};
use serde_json::{Map, Value, json};

use crate::app::App;
use crate::connection::{Access, Connection};
use crate::failure::{CommandResult, Failure};
use crate::files::{file_stem, write_file};

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  nodetype add source data/orders.csv --location RAW
  nodetype add source RAW.CUSTOMERS --env prod
  nodetype add dimension DIM_CUSTOMER --from CUSTOMERS --set business_key=ID --set change_tracking=CITY,TIER")]
pub struct Args {
    /// The node's type
    #[arg(value_name = "TYPE")]
    kind: String,
    /// For a source, its CSV or Parquet file or its [LOCATION.]TABLE; for any other type, the node's name
    #[arg(value_name = "FILE|TABLE|NAME")]
    subject: Option<String>,
    /// The upstream node to read from
    #[arg(long, value_name = "NODE")]
    from: Option<String>,
    /// The node's name
    #[arg(long)]
    name: Option<String>,
    /// The node's storage location
    #[arg(long)]
    location: Option<String>,
    /// Set an option; may be repeated
    #[arg(long = "set", value_name = "OPTION=VALUE", value_parser = crate::args::parse_key_value)]
    options: Vec<(String, String)>,
}

pub fn run(args: &Args, app: &App<'_>) -> CommandResult {
    let (kind, mut project_config) = (app.registry.find(&args.kind)?, app.read_project_config(&app.overrides())?);
    if project_config.is_coalesce() {
        let problem = Problem::new("a Coalesce workspace is never written to");
        return Err(problem.help("`nodetype import --out DIR` makes it a project").into());
    }
    let mut node = Map::from_iter([("type".to_owned(), kind.name().into())]);
    node.extend(args.location.as_deref().map(|location| ("location".to_owned(), location.into())));
    let name = if kind.info().is_source {
        describe_source(args, app, &mut project_config, &mut node)?
    } else {
        describe_reader(args, app, kind, &mut node)?
    };
    let name = args.name.as_deref().map_or(name, Name::parse);

    let file = Path::new("nodes").join(file_stem(&name) + ".yml");
    let path = project_config.root.join(&file);
    if path.exists() {
        return Err(Problem::new(format!("`{}` exists already", path.display()))
            .help("choose another `--name`")
            .into());
    }
    node.shift_insert(0, "name".to_owned(), json!(name));
    write_file(&path, write_yaml(&node.into()).as_bytes())?;
    let graph = app.check(project_config).graph;
    let is_about_new_node = |found: &&nodetype::Diagnostic| {
        *found.file_position.file == *file || found.node.as_ref().is_some_and(|key| key.name == name)
    };
    let found: Vec<_> = graph.diagnostics.iter().filter(is_about_new_node).cloned().collect();
    app.console.diagnostics(&found);
    if found.iter().any(|found| found.severity == Severity::Error) {
        fs::remove_file(&path).map_err(Failure::file("remove", &path))?;
        return Err(Problem::new("the node would not build, so it was not added")
            .help("give options with `--set`")
            .into());
    }
    Ok(app
        .console
        .result(&json!({ "name": name.as_str(), "file": file }), |out| writeln!(out, "Wrote {}", path.display()))?)
}

fn describe_source(
    args: &Args,
    app: &App<'_>,
    project_config: &mut ProjectConfig,
    node: &mut Map<String, Value>,
) -> CommandResult<Name> {
    let subject = args
        .subject
        .as_deref()
        .ok_or_else(|| Problem::new("a source needs its file or table").help("name it after `source`"))?;
    let file = [PathBuf::from(subject), project_config.root.join(subject)].into_iter().find(|path| path.is_file());
    let (name, columns) = match file {
        Some(file) => {
            let [file, root] =
                [&file, &project_config.root].map(|path| path.canonicalize().map_err(Failure::file("read", path)));
            let (file, root) = (file?, root?);
            node.insert("file".to_owned(), file.strip_prefix(&root).unwrap_or(&file).to_string_lossy().into());
            let stem = file
                .file_stem()
                .unwrap_or_default()
                .to_string_lossy()
                .replace(|other: char| !other.is_alphanumeric(), "_");
            (Name::parse(&stem), DuckDb::open_in_memory()?.describe_file(&file, &[])?)
        }
        None => read_table_columns(subject, args, app, project_config, node)?,
    };
    let entry = |column: &ColumnDef| {
        let mut entry = json!({ "name": column.name, "type": column.data_type });
        if !column.comment.is_empty() {
            entry["description"] = column.comment.as_str().into();
        }
        entry
    };
    node.insert("columns".to_owned(), columns.iter().map(entry).collect());
    Ok(name)
}

/// Returns the name and columns of `table` (`[LOCATION.]TABLE`). Searches every location if none is given.
fn read_table_columns(
    table: &str,
    args: &Args,
    app: &App<'_>,
    project_config: &mut ProjectConfig,
    node: &mut Map<String, Value>,
) -> CommandResult<(Name, Vec<ColumnDef>)> {
    let connection = Connection::open(app, project_config, Access::Read)?;
    let (location, name) = match Name::parse_path(table).as_slice() {
        [location, name] => (Some(location.clone()), name.clone()),
        _ => (args.location.as_deref().map(Name::parse), Name::parse(table)),
    };
    let locations: Vec<(Name, SchemaName)> = project_config
        .source_schemas()
        .filter(|(known, _)| location.as_ref().is_none_or(|requested| requested.matches(known)))
        .collect();
    let catalog = connection.catalog(&locations.iter().map(|(_, schema)| schema.clone()).collect::<Vec<_>>())?;
    for (location, schema) in locations {
        let found = catalog
            .objects
            .iter()
            .find(|(object, _)| object.schema.as_ref() == Some(&schema) && object.name.matches(&name));
        if let Some((
            object,
            Existing::Table(nodetype::ddl::Table { columns, .. }) | Existing::View(nodetype::ddl::View { columns, .. }),
        )) = found
        {
            node.insert("location".to_owned(), json!(location));
            return Ok((object.name.clone(), columns.clone()));
        }
    }
    let problem = Problem::new(format!("`{table}` is neither a file nor a table in one of the project's locations"));
    Err(problem
        .with_suggestion(
            name.as_str(),
            catalog.objects.keys().map(|object| &object.name),
            "check its path, or its location's mapping",
        )
        .into())
}

fn describe_reader(args: &Args, app: &App<'_>, kind: &Kind, node: &mut Map<String, Value>) -> CommandResult<Name> {
    let from = args
        .from
        .as_deref()
        .ok_or_else(|| Problem::new("the node needs a source").help("name one with `--from NODE`"))?;
    let project = app.read_offline_project()?;
    let matched = project
        .project_index
        .select_nodes(&project.graph, &Selection { select: vec![from.to_owned()], ..Selection::default() })?;
    let parents: Vec<_> = project.graph.nodes().iter().filter(|node| matched[node.index]).collect();
    let [parent] = parents.as_slice() else {
        return Err(Problem::new(format!("`{from}` matches {} nodes", parents.len()))
            .help("write LOCATION.NAME")
            .into());
    };
    node.insert("from".to_owned(), project.project_index.find_shortest_name(&parent.key).into());

    let mut config: Map<String, Value> =
        args.options.iter().map(|(name, text)| (name.clone(), parse_option_value(kind.field(name), text))).collect();
    for field in kind.fields().iter().filter(|field| field.required && names_columns(field)) {
        if !config.keys().any(|given| given.eq_ignore_ascii_case(field.name))
            && let Some(column) = guess_column(field, parent)
        {
            app.console
                .print_warning("Guessed", format!("`{}: {}`; change it if that is wrong", field.name, column.name));
            config.insert(field.name.to_owned(), json!(column.name));
        }
    }
    if !config.is_empty() {
        node.insert("config".to_owned(), config.into());
    }
    let NodeKey { name, .. } = &parent.key;
    Ok(args
        .subject
        .as_deref()
        .map_or_else(|| Name::parse(&format!("{name}_{}", kind.name().replace('-', "_"))), Name::parse))
}

fn names_columns(field: &Field) -> bool {
    let mut found = false;
    field.visit_fields(&mut json!(""), &mut |kind, _| found |= kind == TextKind::Column);
    found
}

/// Parses `text`, splitting a column list at commas. The project reader converts other text to the option's type.
fn parse_option_value(field: Option<&Field>, text: &str) -> Value {
    match field.is_some_and(names_columns) && text.contains(',') {
        true => text.split(',').map(str::trim).collect(),
        false => serde_json::from_str(text).unwrap_or_else(|_| text.into()),
    }
}

/// Returns the column whose prefix is the initials of `field` (`HK_` for `hash_key`), else a key, else the first
/// column.
fn guess_column<'a>(field: &Field, parent: &'a Node) -> Option<&'a Column> {
    let initials: String = field.title.split(' ').flat_map(|word| word.chars().next()).collect();
    let is_named_so = |column: &&Column| column.name.as_str().split('_').next() == Some(&initials);
    let is_unique = |column: &&Column| column.tests.iter().any(|test| test.expects == nodetype::Expectation::Unique);
    let is_key = |column: &&Column| parent.settings.unique_key.contains(&column.name);
    let columns = parent.data_columns();
    columns
        .clone()
        .find(is_named_so)
        .or_else(|| columns.clone().find(|column| is_key(column) || is_unique(column)))
        .or_else(|| columns.clone().next())
}
