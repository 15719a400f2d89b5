//! `nodetype init`.

use std::fs;
use std::path::PathBuf;

use nodetype::{Problem, Registry};
use nodetype_schema::{NODE_FILE, PROJECT_FILE, build_node_schema, build_project_schema, format_schema_file};

use crate::app::App;
use crate::failure::{CommandResult, Failure};
use crate::files::write_file;

const STARTER: [(&str, &str); 5] = [
    ("nodetype.yml", include_str!("../../starter/nodetype.yml")),
    ("nodes/CUSTOMERS.yml", include_str!("../../starter/nodes/CUSTOMERS.yml")),
    ("nodes/STG_CUSTOMER.yml", include_str!("../../starter/nodes/STG_CUSTOMER.yml")),
    ("nodes/DIM_CUSTOMER.yml", include_str!("../../starter/nodes/DIM_CUSTOMER.yml")),
    ("data/customers.csv", include_str!("../../starter/data/customers.csv")),
];

/// Returns the configuration files for Git and editors. `init` does not overwrite existing ones.
fn build_tool_files(registry: &Registry) -> [(String, String); 4] {
    [
        (".gitignore".to_owned(), "*.duckdb\n*.duckdb.wal\ntarget/\n".to_owned()),
        (".vscode/settings.json".to_owned(), include_str!("../../starter/vscode-settings.json").to_owned()),
        (format!("schemas/{NODE_FILE}"), format_schema_file(&build_node_schema(registry))),
        (format!("schemas/{PROJECT_FILE}"), format_schema_file(&build_project_schema(registry))),
    ]
}

#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  nodetype init shop && nodetype -C shop build")]
pub struct Args {
    /// The directory to create the project in [default: the current directory]
    #[arg(id = "folder", value_name = "DIR")]
    directory: Option<PathBuf>,
}

pub fn run(args: &Args, app: &App<'_>) -> CommandResult {
    let directory = app.globals.directory.join(args.directory.clone().unwrap_or_default());
    let file_exists = |name: &&str| directory.join(name).exists();
    let mut project_files = STARTER.iter().map(|(name, _)| *name).chain(["data.yml"]);
    if let Some(name) = project_files.find(file_exists) {
        let problem = Problem::new(format!("`{}` exists already", directory.join(name).display()));
        return Err(problem.help("name an empty directory: `nodetype init DIR`").into());
    }
    fs::create_dir_all(&directory).map_err(Failure::file("create", &directory))?;
    let absolute = directory.canonicalize().map_err(Failure::file("read", &directory))?;
    let name =
        serde_json::Value::from(absolute.file_name().unwrap_or("project".as_ref()).to_string_lossy()).to_string();

    let mut written = Vec::new();
    let starter = STARTER.map(|(file, text)| (file.to_owned(), text.replace("PROJECT_NAME", &name)));
    for (file, text) in
        starter.into_iter().chain(build_tool_files(&app.registry)).filter(|(file, _)| !file_exists(&file.as_str()))
    {
        write_file(&directory.join(&file), text.as_bytes())?;
        written.push(file);
    }
    app.console.result(&serde_json::json!({ "folder": absolute, "files": written }), |out| {
        let within =
            args.directory.as_ref().map(|directory| format!(" -C {}", directory.display())).unwrap_or_default();
        writeln!(out, "Created a project in {}. Build it with `nodetype{within} build`.", absolute.display())
    })?;
    Ok(())
}
