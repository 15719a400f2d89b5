//! Behaviour tests as data: a small project and a list of steps, in YAML.

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use indexmap::IndexMap;
use libtest_mimic::{Arguments, Trial};
use nodetype::Registry;
use regex_lite::RegexBuilder;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::rows;
use crate::sandbox::{Output, Sandbox, get_snowflake_connection};

type Node = Map<String, Value>;

/// One test. `sources` defaults to `SRC(ID, A, B)`, and each node's `from` to `SRC`.
///
/// | Step | Does |
/// |---|---|
/// | `load: ROWS`, `{SOURCE: ROWS}` or `same` | replaces the sources' rows and runs; run n is on 2040-01-n |
/// | `expect: COLUMNS` or `SELECT ...` | compares columns of `T`, or a whole query, with `rows` |
/// | `change: {NODE: KEYS or null}` | replaces those keys of the node, or deletes it |
/// | `write: {FILE: TEXT}` | writes files |
/// | `plan: empty` or `{has, lacks, destructive}` | matches patterns against the plan's stages and SQL |
/// | `deploy: ok`, `allow-data-loss` or `refused` | deploys; after a success the next plan must be empty |
/// | `sql: TEXT` | runs the SQL directly, outside a deploy or run |
/// | `check: TEXT` | `check` must fail and print the text |
/// | `command: [ARGUMENTS]` | runs any command |
///
/// A step that runs a command also takes `with: [ARGUMENTS]`, `says: [TEXTS]`, `never_says: [TEXTS]`, `status: N`,
/// and `fails: TEXT` for exit status 1 with that text. A `load` that fails must leave `T` as it was, unless it says
/// `unchanged: false`; one that succeeds must if it says `unchanged: true`.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scenario {
    name: String,
    /// Keys of `nodetype.yml`.
    #[serde(default)]
    settings: Value,
    #[serde(default)]
    files: IndexMap<String, String>,
    sources: Option<IndexMap<String, IndexMap<String, String>>>,
    #[serde(default)]
    nodes: IndexMap<String, Node>,
    /// `false` skips the deploy before the first step.
    deployed: Option<bool>,
    /// Why the Snowflake emulator cannot run the scenario.
    skip_on_emulator: Option<String>,
    /// Whether the scenario tests a DuckDB-only feature.
    #[serde(default)]
    duckdb_only: bool,
    steps: Vec<Step>,
}

#[derive(Clone, Debug, Deserialize)]
struct Step {
    #[serde(default)]
    with: Vec<String>,
    #[serde(default)]
    says: Vec<String>,
    #[serde(default)]
    never_says: Vec<String>,
    fails: Option<Value>,
    status: Option<u8>,
    unchanged: Option<bool>,
    rows: Option<Value>,
    /// The remaining key, which names the action.
    #[serde(flatten)]
    action: Map<String, Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Action {
    Load(Value),
    Expect(String),
    Change(IndexMap<String, Option<Node>>),
    Write(IndexMap<String, String>),
    Plan(Value),
    Deploy(String),
    Sql(String),
    Check(String),
    Command(Vec<String>),
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct PlanPatterns {
    has: Vec<String>,
    lacks: Vec<String>,
    destructive: bool,
}

/// The `main` of a test binary without a harness: each scenario of each `.yml` file in `directory` is a test.
pub fn run_scenarios(registry: &Registry, directory: &Path) -> Result<ExitCode> {
    let mut trials = Vec::new();
    for (file, scenario) in Scenario::read_directory(directory)? {
        let (registry, is_skipped) = (registry.clone(), scenario.is_skipped());
        let name = format!("{file}::{}", scenario.name);
        let test = move || scenario.run_steps(registry).map(drop).map_err(|error| format!("{error:#}").into());
        trials.push(Trial::test(name, test).with_ignored_flag(is_skipped));
    }
    Ok(libtest_mimic::run(&Arguments::from_args(), trials).exit_code())
}

impl Scenario {
    /// Reads every scenario in `directory`, with the stem of its file.
    pub fn read_directory(directory: &Path) -> Result<Vec<(String, Self)>> {
        let mut files = directory.read_dir()?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
        files.retain(|file| file.extension().is_some_and(|extension| extension == "yml"));
        files.sort();
        let mut scenarios = Vec::new();
        for file in files {
            let options = serde_saphyr::options! { strict_booleans: true, leading_zero_numbers_as_strings: true };
            let read: Vec<Self> = serde_saphyr::from_str_with_options(&std::fs::read_to_string(&file)?, options)
                .map_err(|error| anyhow::anyhow!("{}: {error}", file.display()))?;
            let stem = file.file_stem().unwrap_or_default().to_string_lossy();
            scenarios.extend(read.into_iter().map(|scenario| (stem.to_string(), scenario)));
        }
        Ok(scenarios)
    }

    fn is_skipped(&self) -> bool {
        let is_emulator = std::env::var_os("NODETYPE_TEST_EMULATOR").is_some();
        get_snowflake_connection().is_some() && (self.duckdb_only || is_emulator && self.skip_on_emulator.is_some())
    }

    /// Runs the steps, and returns the sandbox in its final state.
    pub fn run_steps(mut self, registry: Registry) -> Result<Sandbox> {
        let mut sandbox = Sandbox::new(registry)?;
        sandbox.write_settings(&self.settings)?;
        self.files.iter().try_for_each(|(file, text)| sandbox.write(file, text))?;
        if self.sources.is_none() {
            sandbox.source("SRC", [("ID", "NUMBER"), ("A", "VARCHAR"), ("B", "VARCHAR")])?;
        }
        for (name, columns) in self.sources.iter().flatten() {
            sandbox.source(name, columns.iter().map(|(name, kind)| (name.as_str(), kind.as_str())))?;
        }
        self.nodes.iter().try_for_each(|(name, node)| write_node(&sandbox, name, node))?;
        if self.deployed != Some(false) {
            sandbox.deploy().and_then(|()| check_plan(&sandbox, &json!("empty"), &[])).context("the first deploy")?;
        }
        for (step, number) in self.steps.iter().zip(1..) {
            step.run_action(&mut sandbox, &mut self.nodes).with_context(|| format!("step {number}"))?;
        }
        Ok(sandbox)
    }
}

fn write_node(sandbox: &Sandbox, name: &str, node: &Node) -> Result<()> {
    let mut node = node.clone();
    if !node.contains_key("sources") && !node.contains_key("sql") && node.get("type") != Some(&json!("source")) {
        node.entry("from").or_insert(json!("SRC"));
    }
    node.retain(|_, value| !value.is_null());
    sandbox.node(name, &serde_json::to_string_pretty(&node)?)
}

impl Step {
    fn run_action(&self, sandbox: &mut Sandbox, nodes: &mut IndexMap<String, Node>) -> Result<()> {
        let with: Vec<&str> = self.with.iter().map(String::as_str).collect();
        match Action::deserialize(Value::Object(self.action.clone()))? {
            Action::Load(rows) => self.load(sandbox, &rows, &with),
            Action::Expect(query) => {
                let is_whole = query.to_uppercase().starts_with("SELECT");
                let query = if is_whole { query } else { format!("SELECT {query} FROM {{{{ ref('T') }}}}") };
                sandbox.expect(&query, self.rows.as_ref().context("`expect` needs `rows`")?)
            }
            Action::Change(changes) => changes.into_iter().try_for_each(|(name, keys)| match keys {
                Some(keys) => {
                    let node = nodes.entry(name.clone()).or_default();
                    node.extend(keys);
                    write_node(sandbox, &name, node)
                }
                None => nodes.shift_remove(&name).context("no such node").and_then(|_| sandbox.remove_node(&name)),
            }),
            Action::Write(files) => files.iter().try_for_each(|(file, text)| sandbox.write(file, text)),
            Action::Plan(expected) => check_plan(sandbox, &expected, &with),
            Action::Deploy(how) => self.deploy(sandbox, &how, &with),
            Action::Sql(sql) => self.check_output(sandbox.command(&[&["query", &sql], &with[..]].concat()), 0),
            Action::Check(text) => {
                self.check_output(sandbox.command(&[&["check"], &with[..]].concat()).says(&text)?, 1)
            }
            Action::Command(arguments) => self.check_output(sandbox.command(&arguments), 0),
        }
    }

    fn load(&self, sandbox: &mut Sandbox, rows: &Value, with: &[&str]) -> Result<()> {
        match rows {
            Value::String(same) if same == "same" => {}
            Value::Object(sources) => sources.iter().try_for_each(|(source, rows)| sandbox.fill_table(source, rows))?,
            rows => sandbox.fill_table("SRC", rows)?,
        }
        let everything = "SELECT * FROM {{ ref('T') }}";
        let before =
            self.unchanged.unwrap_or(self.fails.is_some()).then(|| sandbox.run_query(everything)).transpose()?;
        self.check_output(sandbox.run(with), 0)?;
        before.map_or(Ok(()), |before| rows::expect_same(&sandbox.run_query(everything)?, &before).context("T changed"))
    }

    fn deploy(&self, sandbox: &Sandbox, how: &str, with: &[&str]) -> Result<()> {
        let (allowed_data_loss, status): (&[&str], _) = match how {
            "ok" => (&[], 0),
            "allow-data-loss" => (&["--allow-data-loss"], 0),
            "refused" => (&[], 1),
            other => bail!("`deploy: {other}` is none of ok, allow-data-loss and refused"),
        };
        let output = sandbox.try_deploy(&[allowed_data_loss, with].concat())?;
        let must_converge = output.status == 0
            && !with.iter().any(|argument| matches!(*argument, "--select" | "--exclude" | "--skip-broken"));
        self.check_output(output, status)?;
        if must_converge { check_plan(sandbox, &json!("empty"), &[]) } else { Ok(()) }
    }

    fn check_output(&self, output: Output, default_status: u8) -> Result<()> {
        let failure = self.fails.as_ref().map(|text| text.as_str().map_or_else(|| text.to_string(), str::to_owned));
        let output = output.exited(self.status.unwrap_or(if failure.is_some() { 1 } else { default_status }))?;
        let output = self.says.iter().chain(&failure).try_fold(output, |output, text| output.says(text))?;
        for text in &self.never_says {
            ensure!(
                !output.out.contains(text) && !output.err.contains(text),
                "the command said {text:?}:\n{}{}",
                output.err,
                output.out
            );
        }
        Ok(())
    }
}

fn check_plan(sandbox: &Sandbox, expected: &Value, with: &[&str]) -> Result<()> {
    let document = sandbox.command(&[&["plan", "--format", "json"], with].concat()).exited(0)?.json()?;
    let steps = document["steps"].as_array().context("a plan has steps")?;
    let lines =
        steps.iter().flat_map(|step| [&step["stage"]].into_iter().chain(step["sql"].as_array().into_iter().flatten()));
    let text = lines.filter_map(Value::as_str).collect::<Vec<_>>().join("\n");
    if expected == "empty" {
        ensure!(steps.is_empty(), "the plan is not empty:\n{text}");
        return Ok(());
    }
    let PlanPatterns { has, lacks, destructive } = PlanPatterns::deserialize(expected)?;
    for (pattern, is_expected) in has.iter().map(|has| (has, true)).chain(lacks.iter().map(|lacks| (lacks, false))) {
        let is_found =
            RegexBuilder::new(pattern).case_insensitive(true).dot_matches_new_line(true).build()?.is_match(&text);
        ensure!(is_found == is_expected, "the plan {} {pattern:?}:\n{text}", if is_found { "has" } else { "lacks" });
    }
    let is_destructive = steps.iter().any(|step| step["destructive"] == true);
    ensure!(is_destructive == destructive, "the plan is marked destructive: {is_destructive}\n{text}");
    Ok(())
}
