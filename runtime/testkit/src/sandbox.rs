//! A project in a temporary directory, and the commands that act on it.

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use jiff::ToSpan;
use jiff::civil::{Date, date};
use nodetype::Registry;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::audit::Audit;
use crate::audited::{AuditState, Audited};
use crate::rows;

/// The day of a sandbox's first run. Each further run is a day later.
const FIRST_DAY: Date = date(2040, 1, 1);
/// The exit status of a command that violated a Snowflake rule, which no test expects.
const VIOLATION_STATUS: u8 = 3;
const LOCATIONS: [&str; 3] = ["DW", "RAW", "OTHER"];

/// A project with the locations `DW` (the default), `RAW` (for sources) and `OTHER`.
pub struct Sandbox {
    registry: Registry,
    directory: TempDir,
    runs: i32,
    /// The audit of the statements that commands print.
    audit: Mutex<Audit>,
    /// The audit of the statements that commands send.
    audit_state: Arc<Mutex<AuditState>>,
}

/// The exit status and output of a command.
#[derive(Debug)]
pub struct Output {
    /// Its exit status.
    pub status: u8,
    /// Its standard output.
    pub out: String,
    /// Its standard error.
    pub err: String,
}

impl Output {
    /// Fails unless the command ended with this status.
    pub fn exited(self, status: u8) -> Result<Self> {
        ensure!(self.status == status, "exit status {}, not {status}:\n{}{}", self.status, self.err, self.out);
        Ok(self)
    }

    /// Fails unless either stream contains `text`. The match is case-insensitive.
    pub fn says(self, text: &str) -> Result<Self> {
        let output_text = format!("{}{}", self.err, self.out);
        ensure!(
            output_text.to_lowercase().contains(&text.to_lowercase()),
            "the command did not say {text:?}:\n{output_text}"
        );
        Ok(self)
    }

    /// Parses standard output as JSON.
    pub fn json(&self) -> Result<Value> {
        serde_json::from_str(&self.out).with_context(|| format!("not one JSON document:\n{}", self.out))
    }
}

/// Returns the Snowflake connection that sandboxes use, if any.
pub(crate) fn get_snowflake_connection() -> Option<String> {
    std::env::var("NODETYPE_TEST_SNOWFLAKE").ok().filter(|name| !name.is_empty())
}

impl Sandbox {
    /// Creates an empty project with the node types in `registry`.
    pub fn new(registry: Registry) -> Result<Self> {
        let sandbox = Self {
            registry,
            directory: tempfile::Builder::new().prefix("t").rand_bytes(10).tempdir()?,
            runs: 0,
            audit: Mutex::default(),
            audit_state: Arc::default(),
        };
        sandbox.write_settings(&json!({}))?;
        Ok(sandbox)
    }

    /// Returns the project directory.
    pub fn path(&self) -> &Path {
        self.directory.path()
    }

    /// Rewrites `nodetype.yml` with the default settings, overridden by `keys`.
    pub fn write_settings(&self, keys: &Value) -> Result<()> {
        let name = self.path().file_name().unwrap_or_default().to_string_lossy();
        let mut settings = json!({ "name": name, "locations": LOCATIONS });
        if let Some(connection) = get_snowflake_connection() {
            let schema = |location| json!({ "schema": format!("{name}_{location}").to_uppercase() });
            let schemas: Value = LOCATIONS.into_iter().map(|location| (location, schema(location))).collect();
            settings["environments"] = json!({ "dev": { "snowflake": connection, "locations": schemas } });
        }
        keys.as_object().into_iter().flatten().for_each(|(key, value)| settings[key] = value.clone());
        self.write("nodetype.yml", &settings.to_string())
    }

    /// Writes a file of the project.
    pub fn write(&self, file: &str, text: &str) -> Result<()> {
        let path = self.path().join(file);
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        Ok(fs::write(path, text)?)
    }

    /// Writes a node's file.
    pub fn node(&self, name: &str, yaml: &str) -> Result<()> {
        self.write(&format!("nodes/{name}.yml"), yaml)
    }

    /// Deletes a node's file.
    pub fn remove_node(&self, name: &str) -> Result<()> {
        Ok(fs::remove_file(self.path().join(format!("nodes/{name}.yml")))?)
    }

    /// Declares a source by its columns' names and types.
    pub fn source<'a>(&self, name: &str, columns: impl IntoIterator<Item = (&'a str, &'a str)>) -> Result<()> {
        let columns: Value = columns.into_iter().map(|(name, kind)| json!({ "name": name, "type": kind })).collect();
        self.node(name, &json!({ "type": "source", "location": "RAW", "columns": columns }).to_string())
    }

    /// Runs `nodetype` in the project. Every statement that it sends must pass the [`Audit`], or its status is 3.
    pub fn command<S: AsRef<str>>(&self, arguments: &[S]) -> Output {
        self.run_command_in(self.path(), arguments)
    }

    /// Like [`command`](Self::command), in another project.
    pub fn run_command_in<S: AsRef<str>>(&self, project: &Path, arguments: &[S]) -> Output {
        let given = arguments.iter().map(|argument| OsString::from(argument.as_ref()));
        let (mut out, mut err) = (Vec::new(), Vec::new());
        let arguments = ["-C".into(), project.into()].into_iter().chain(given);
        let proxy = |real| Arc::new(Audited::with_audit_state(real, self.audit_state.clone())) as _;
        let status = nodetype_cli::execute(self.registry.clone(), &proxy, arguments, &mut out, &mut err);
        if let Some(violation) = self.audit_state.lock().violation.clone() {
            return Output { status: VIOLATION_STATUS, out: String::new(), err: violation };
        }
        // The directory's random name could contain any short text that a test searches for.
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).replace(&*self.path().to_string_lossy(), ".");
        Output { status, out: text(&out), err: text(&err) }
    }

    /// Deploys the project, with its sources empty where they are missing.
    pub fn deploy(&self) -> Result<()> {
        self.try_deploy(&[])?.exited(0).map(drop)
    }

    /// Like [`deploy`](Self::deploy), whatever its exit status. If it succeeds, its plan as printed and every node's
    /// rendered load must pass the [`Audit`] too.
    pub fn try_deploy(&self, arguments: &[&str]) -> Result<Output> {
        let output = self.command(&[&["deploy", "--create-sources", "--format", "json"], arguments].concat());
        if output.status == 0 {
            let rendered = self.command(&["render", "--skip-broken", "--format", "json"]).json()?;
            let mut audit = self.audit.lock();
            audit.read_stages(&output.json()?["steps"])?;
            rendered["nodes"].as_array().into_iter().flatten().try_for_each(|node| audit.read_stages(&node["load"]))?;
        }
        Ok(output)
    }

    /// Replaces a source's rows.
    pub fn fill_table(&self, source: &str, rows: &Value) -> Result<()> {
        let table = format!("{{{{ ref('{source}') }}}}");
        let insert =
            rows::values(rows)?.map(|values| format!("; INSERT INTO {table} VALUES {{% raw %}}{values}{{% endraw %}}"));
        self.run_query(&format!("DELETE FROM {table}{}", insert.unwrap_or_default())).map(drop)
    }

    /// Runs the project on its next day, counted from 2040-01-01, unless `arguments` has `--now` or `--resume`.
    pub fn run(&mut self, arguments: &[&str]) -> Output {
        let day = FIRST_DAY.saturating_add(self.runs.days()).to_string();
        self.runs += 1;
        let has_run_timestamp = arguments.iter().any(|argument| matches!(*argument, "--now" | "--resume"));
        let run_timestamp: &[&str] = if has_run_timestamp { &[] } else { &["--now", &day] };
        self.command(&[&["run"], arguments, run_timestamp].concat())
    }

    /// Replaces a source's rows and runs the project, which must succeed.
    pub fn load(&mut self, source: &str, rows: &Value) -> Result<()> {
        self.fill_table(source, rows)?;
        self.run(&[]).exited(0).map(drop)
    }

    /// Runs SQL with Jinja, and returns the last statement's rows as a list of lists.
    pub fn run_query(&self, sql: &str) -> Result<Value> {
        let objects = self.command(&["--format", "json", "query", sql]).exited(0)?.json()?;
        let cells =
            |row: &Value| row.as_object().into_iter().flatten().map(|(_, cell)| cell.clone()).collect::<Value>();
        Ok(objects.as_array().into_iter().flatten().map(cells).collect())
    }

    /// Fails unless the query `sql` returns the `expected` rows, in any order.
    pub fn expect(&self, sql: &str, expected: &Value) -> Result<()> {
        rows::expect_same(&self.run_query(sql)?, expected)
    }

    /// Returns the Snowflake SQL that creates and loads `node`.
    pub fn rendered(&self, node: &str) -> Result<String> {
        Ok(self.command(&["render", "--select", node]).exited(0)?.out)
    }
}
