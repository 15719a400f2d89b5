//! `nodetype plan`.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::PathBuf;

use nodetype::{NodeKey, Problem, Severity, format_count};
use nodetype_plan::{Affected, Effect, Plan, PlanDiagnostic, Step};

use crate::app::App;
use crate::connection::{Access, Connection};
use crate::failure::CommandResult;
use crate::files::write_file;
use crate::selection::SelectArgs;

/// The maximum number of downstream nodes in text output. JSON output lists all of them.
const MAX_DOWNSTREAM_SHOWN: usize = 20;

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  nodetype plan --env prod
  nodetype plan --sql --select DIM_CUSTOMER+
  nodetype plan --out plan.json && nodetype deploy --plan plan.json")]
pub struct Args {
    /// Save the plan, for `deploy --plan`
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Show each step's Snowflake SQL
    #[arg(long)]
    sql: bool,
    /// Plan to create missing sources, empty
    #[arg(long)]
    create_sources: bool,
    #[command(flatten)]
    selection: SelectArgs,
}

pub fn run(args: &Args, app: &App<'_>) -> CommandResult {
    let (connection, project) = Connection::with_project(app, Access::Read)?;
    let (project, selected) = args.selection.resolve(app, project, Some(&connection))?;
    let plan = project.environment(&connection).build_plan(&selected.scope(args.create_sources))?;
    if app.owns_process {
        // The connection is read-only, and closing a large DuckDB file is slow.
        std::mem::forget(connection);
    }
    if let Some(file) = &args.out {
        let text = plan.to_file().map_err(|cause| Problem::new(format!("the plan cannot be saved: {cause}")))?;
        write_file(file, text.as_bytes())?;
    }
    report(app, Severity::Warning, &plan.warnings);
    report(app, Severity::Error, &plan.rejections);
    if args.sql || app.globals.verbose || app.console.is_json() {
        return Ok(app.console.unredacted_result(&plan, |out| show(out, &plan, true))?);
    }
    Ok(app.console.result(&plan, |out| show(out, &plan, false))?)
}

pub fn report(app: &App<'_>, severity: Severity, plan_diagnostics: &[PlanDiagnostic]) {
    for PlanDiagnostic { node, problem } in plan_diagnostics {
        app.console.problem(severity, &problem.clone().with_context(node));
    }
}

fn show(out: &mut dyn Write, plan: &Plan, with_sql: bool) -> io::Result<()> {
    if plan.steps.is_empty() && plan.rejections.is_empty() {
        return writeln!(out, "No changes: the environment matches the project.");
    }
    for steps in plan.steps.chunk_by(|one, next| one.node == next.node) {
        writeln!(out, "{} {}", get_effect_symbol(merge_step_effects(steps)), steps[0].node)?;
        steps.iter().try_for_each(|step| show_step(out, step, with_sql))?;
    }
    show_downstream(out, &plan.downstream)?;
    writeln!(out, "\nPlan: {}.", format_summary(plan, ["to create", "to change", "to drop"]))?;
    let destructive = plan.steps.iter().filter(|step| step.destructive).count();
    if !plan.rejections.is_empty() {
        writeln!(out, "A deploy will reject this plan because of the errors above.")
    } else if destructive > 0 {
        writeln!(out, "A deploy needs `--allow-data-loss` for the {} marked `!`.", format_count(destructive, "step"))
    } else {
        Ok(())
    }
}

fn show_step(out: &mut dyn Write, step: &Step, with_sql: bool) -> io::Result<()> {
    write!(out, "  {} {}", if step.destructive { '!' } else { get_effect_symbol(step.effect) }, step.stage)?;
    match step.change.lines().collect::<Vec<_>>().as_slice() {
        [line] => writeln!(out, ": {line}")?,
        lines => writeln!(out).and_then(|()| lines.iter().try_for_each(|line| writeln!(out, "      {line}")))?,
    }
    step.losses.iter().try_for_each(|loss| writeln!(out, "      destructive: {loss}"))?;
    step.sql().filter(|_| with_sql).try_for_each(|statement| writeln!(out, "\n{statement};\n"))
}

fn show_downstream(out: &mut dyn Write, downstream: &[Affected]) -> io::Result<()> {
    if !downstream.is_empty() {
        writeln!(out, "\nDownstream:")?;
    }
    for Affected { node, columns } in downstream.iter().take(MAX_DOWNSTREAM_SHOWN) {
        match columns.iter().map(nodetype::Name::as_str).collect::<Vec<_>>().join(", ").as_str() {
            "" => writeln!(out, "  {node}")?,
            columns => writeln!(out, "  {node}: {columns}")?,
        }
    }
    match downstream.len().saturating_sub(MAX_DOWNSTREAM_SHOWN) {
        0 => Ok(()),
        more => writeln!(out, "  and {more} more"),
    }
}

/// Formats the numbers of created, changed and dropped nodes, each followed by its entry in `words`.
pub fn format_summary(plan: &Plan, words: [&str; 3]) -> String {
    let mut nodes: HashMap<&NodeKey, Effect> = HashMap::new();
    for step in &plan.steps {
        nodes
            .entry(&step.node)
            .and_modify(|effect| *effect = merge_effects(*effect, step.effect))
            .or_insert(step.effect);
    }
    let count = |requested: Effect| nodes.values().filter(|effect| **effect == requested).count();
    let counts = [Effect::Create, Effect::Change, Effect::Drop].map(count).into_iter().zip(words);
    counts.map(|(count, words)| format!("{count} {words}")).collect::<Vec<_>>().join(", ")
}

fn merge_step_effects(steps: &[Step]) -> Effect {
    steps.iter().map(|step| step.effect).reduce(merge_effects).unwrap_or(Effect::Change)
}

fn merge_effects(one: Effect, other: Effect) -> Effect {
    if one == other { one } else { Effect::Change }
}

fn get_effect_symbol(effect: Effect) -> char {
    match effect {
        Effect::Create => '+',
        Effect::Change => '~',
        Effect::Drop => '-',
    }
}
