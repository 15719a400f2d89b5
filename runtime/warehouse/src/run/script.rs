//! Runs one node's script in one session.

use nodetype::{FirstLoad, Node, OnFailure, Problem, Script, Sql, Stage, Step, sql};
use nodetype_sql::{RemovalExtent, find_removals};

use super::{Event, Failure, NodeReport, Run, RunMode, Status};
use crate::{Result, RowCounts, Rows, Session};

/// The maximum number of violating rows that a failed check shows.
const MAX_EXAMPLE_ROWS: usize = 5;
const FIRST_LOAD: &str = "First Load";

struct Execution<'a> {
    run: &'a Run<'a>,
    node: &'a Node,
    session: Box<dyn Session + 'a>,
    report: &'a mut NodeReport,
    in_transaction: bool,
}

/// Runs `script`. Fails only if the lease or the session is unavailable; other errors are added to `report`.
pub(super) fn execute(run: &Run<'_>, node: &Node, script: &Script, report: &mut NodeReport) -> Result<()> {
    if script.before.is_empty() && script.transaction.is_empty() && script.after.is_empty() {
        return Ok(());
    }
    let _lease = match run.run_mode {
        RunMode::Load { leases, .. } => Some(leases.acquire_node_lease(node)?),
        RunMode::Test => None,
    };
    let mut session = run.warehouse.session()?;
    if let RunMode::Load { log, .. } = run.run_mode {
        session.tag(&log.tag(node))?;
    }
    let mut execution = Execution { run, node, session, report, in_transaction: false };
    let is_ready = !run.warehouse.is_snowflake() || execution.run_stages(&script.session);
    _ = is_ready
        && execution.run_stages(&script.before)
        && execution.run_transaction(script)
        && execution.run_after_commit(&script.after);
    for step in script.cleanup.iter().flat_map(|stage| &stage.steps) {
        // Anything not dropped here is dropped when the session ends.
        _ = execution.run_step("Clean Up", step);
    }
    Ok(())
}

impl Execution<'_> {
    /// Runs `stages`. Returns `false` if the node has failed.
    fn run_stages(&mut self, stages: &[Stage]) -> bool {
        stages.iter().all(|stage| {
            stage.steps.iter().all(|step| {
                let outcome = self.run.check_interrupt().and_then(|()| self.run_step(&stage.name, step));
                self.record_outcome(&stage.name, outcome)
            })
        })
    }

    fn run_transaction(&mut self, script: &Script) -> bool {
        let status = if script.after.is_empty() { Status::Ok } else { Status::Committed };
        if script.transaction.is_empty() {
            return !script.loads_before || self.record_keys() && self.record(status);
        }
        self.in_transaction = true;
        let begun = self.session.begin();
        let is_committed = self.record_outcome("Begin", begun) && self.load(script) && self.record_keys() && {
            let committed = self.commit(status);
            self.record_outcome("Commit", committed)
        };
        self.in_transaction = false;
        if !is_committed {
            self.report.rows = RowCounts::default();
            // If the rollback also fails, the session is lost, and its transaction is discarded.
            _ = self.session.rollback();
        }
        is_committed
    }

    fn load(&mut self, script: &Script) -> bool {
        let Some((first, usual)) = &script.first_load else { return self.run_stages(&script.transaction) };
        let mut is_loaded = false;
        script.transaction.iter().enumerate().all(|(index, stage)| {
            if index == usual.start {
                let outcome = self.run_first_load(first).map(|has_loaded| is_loaded = has_loaded);
                if !self.record_outcome(FIRST_LOAD, outcome) {
                    return false;
                }
            }
            is_loaded && usual.contains(&index) || self.run_stages(std::slice::from_ref(stage))
        })
    }

    /// Runs the insert of `first` if the table has no stored rows. Returns `false` if no row was inserted.
    fn run_first_load(&mut self, first: &FirstLoad) -> Result<bool> {
        self.run.check_interrupt()?;
        let inserted = self.report.rows.inserted;
        if self.session.query(&first.stored, 1)?.rows.is_empty() {
            self.run_step(FIRST_LOAD, &Step::Write(first.insert.clone()))?;
        }
        Ok(self.report.rows.inserted > inserted)
    }

    /// Commits the log entry with the rows, so that a resumed run can determine exactly which loads are committed.
    fn commit(&mut self, status: Status) -> Result<()> {
        self.log(status)?;
        self.session.commit()
    }

    fn run_after_commit(&mut self, stages: &[Stage]) -> bool {
        let (hook, tests) = stages.split_at(stages.iter().take_while(|stage| !stage.is_test()).count());
        let status = if tests.is_empty() { Status::Ok } else { Status::Untested };
        (hook.is_empty() || self.run_stages(hook) && self.record(status)) && self.run_stages(tests)
    }

    /// Logs `status` for statements that ran outside a transaction, so that a resumed run does not repeat them.
    fn record(&mut self, status: Status) -> bool {
        let logged = self.log(status);
        self.record_outcome("Log", logged)
    }

    fn record_keys(&mut self) -> bool {
        let logged = match self.run.run_mode {
            RunMode::Load { log, .. } if self.report.rows.inserted > 0 => {
                log.record_keys(self.session.as_mut(), self.node)
            }
            _ => Ok(()),
        };
        self.record_outcome("Log", logged)
    }

    fn log(&mut self, status: Status) -> Result<()> {
        let RunMode::Load { log, .. } = self.run.run_mode else { return Ok(()) };
        log.record_load(self.session.as_mut(), self.node, status, self.report)
    }

    fn record_outcome(&mut self, stage: &str, outcome: Result<()>) -> bool {
        if let Err(error) = outcome {
            self.report.fail(stage, error);
        }
        self.report.status != Status::Failed
    }

    fn run_step(&mut self, stage: &str, step: &Step) -> Result<()> {
        let announce = |statement| (self.run.observer)(self.node, Event::Statement(stage, statement));
        match step {
            Step::Ddl(ddl) => {
                (self.run.observer)(self.node, Event::Statement(stage, &sql!("{ddl}")));
                self.session.define(ddl)?;
            }
            Step::Write(statement) => {
                announce(statement);
                self.report.rows += self.session.write(statement)?;
                self.report.query_ids.extend(self.session.last_query_id());
            }
            Step::Prepare(statement) => {
                announce(statement);
                self.session.write_uncounted(statement)?;
            }
            Step::User(statement) => {
                announce(statement);
                self.session.run_user(statement)?;
            }
            // Only a run verifies that a statement which removes rows has been deployed with consent.
            Step::Check(check) if matches!(self.run.run_mode, RunMode::Test) && modifies_data(&check.query) => {
                let problem = Problem::new("the test modifies data, and `nodetype test` only reads");
                return Err(problem.help("make it a query, or move it to `post_sql`").into());
            }
            Step::Check(check) => {
                announce(&check.query);
                let (problem, violating_rows) = match self.session.query(&check.query, MAX_EXAMPLE_ROWS) {
                    Ok(violating_rows) if violating_rows.rows.is_empty() => return Ok(()),
                    Ok(violating_rows) => (check.problem.clone(), violating_rows),
                    // If a test's failure would not halt the node, neither does an error in running it.
                    Err(error) if check.on_failure != OnFailure::Halt && !self.in_transaction => {
                        self.run.check_interrupt()?;
                        (error.into(), Rows::default())
                    }
                    Err(error) => return Err(error),
                };
                self.report.add(Failure { stage: stage.to_owned(), problem, violating_rows, effect: check.on_failure });
            }
        }
        Ok(())
    }
}

fn modifies_data(statement: &Sql) -> bool {
    let removes_data = || find_removals(statement).iter().any(|removal| removal.extent != RemovalExtent::Unknown);
    !statement.is_query() && (statement.is_query_or_dml() || removes_data())
}
