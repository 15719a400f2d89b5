//! Executes a plan's steps, and saves the journal before each statement that depends on it.

use std::collections::HashSet;

use nodetype::ddl::Ddl;
use nodetype::{NodeKey, Problem};
use nodetype_plan::{Action, Journal, PlanDiagnostic, Step};

use super::Environment;
use crate::lease::Leases;
use crate::{Error, Result, Session, Stopped};

/// The maximum DDL batch size on an embedded warehouse. A shared one is slow, so it runs and reports each statement
/// separately.
const MAX_BATCH_SIZE: usize = 500;

pub(super) struct Applier<'a> {
    environment: Environment<'a>,
    leases: &'a Leases<'a>,
    progress: &'a dyn Fn(&Step),
    session: Box<dyn Session + 'a>,
    journal: Journal,
    steps: &'a [Step],
    /// The number of completed or skipped steps.
    done: usize,
    /// The queued DDL statements, and the step index of each.
    queue: (Vec<Ddl>, Vec<usize>),
    /// The nodes that the warehouse rejected, their descendants and, after the first failure, the deleted nodes.
    skipped_nodes: HashSet<&'a NodeKey>,
}

impl<'a> Applier<'a> {
    pub fn new(
        environment: Environment<'a>,
        leases: &'a Leases<'a>,
        progress: &'a dyn Fn(&Step),
        steps: &'a [Step],
        journal: Journal,
    ) -> Result<Self> {
        let (session, queue, skipped_nodes) = (environment.warehouse.session()?, Default::default(), HashSet::new());
        Ok(Self { environment, leases, progress, session, journal, steps, done: 0, queue, skipped_nodes })
    }

    /// Executes the steps. From index `may_fail` on, a rejected step only skips its node. Returns the failed nodes.
    pub fn apply(mut self, may_fail: usize) -> Result<Vec<PlanDiagnostic>> {
        let mut failures = Vec::new();
        while let Err(error) = self.apply_remaining_steps() {
            let can_continue = self.done >= may_fail && self.check().is_ok();
            match (error, self.steps.get(self.done)) {
                (Error::Failed(cause), Some(Step { node, stage, .. })) if can_continue => {
                    let problem = Problem::new(format!("the stage `{stage}` failed: {cause}"));
                    if failures.is_empty() {
                        self.keep_deleted_nodes();
                    }
                    failures.push(PlanDiagnostic { node: node.clone(), problem });
                    self.environment.graph.add_with_descendants(node, &mut self.skipped_nodes);
                    self.done += 1;
                }
                (error, _) => return Err(self.describe_failure(error)),
            }
        }

        self.journal.abandon_nodes(&self.skipped_nodes, &failures.iter().map(|failure| &failure.node).collect());
        let has_statements = self.steps.iter().flat_map(|step| &step.actions).any(Action::is_statement);
        let catalog =
            has_statements.then(|| self.environment.warehouse.catalog(&self.journal.schemas())).transpose()?;
        self.journal.finish(catalog.as_ref());
        self.leases.check()?;
        self.environment.save_state(self.session.as_mut(), &mut self.journal).map(|()| failures)
    }

    /// Skips the remaining steps of deleted nodes, as a skipped node may still read their objects.
    fn keep_deleted_nodes(&mut self) {
        let is_deleted = |key: &&NodeKey| self.environment.graph.get(key).is_none_or(|node| node.disabled);
        self.skipped_nodes.extend(self.steps[self.done..].iter().map(|step| &step.node).filter(is_deleted));
    }

    /// Executes the remaining steps.
    fn apply_remaining_steps(&mut self) -> Result<()> {
        for (index, step) in self.steps.iter().enumerate().skip(self.done) {
            if !self.skipped_nodes.contains(&step.node) {
                step.actions.iter().try_for_each(|action| self.apply_action(index, action))?;
            }
        }
        self.flush_queue(self.steps.len())
    }

    fn apply_action(&mut self, step: usize, action: &Action) -> Result<()> {
        let can_queue = matches!(action, Action::Define(_))
            && self.queue.0.len() < MAX_BATCH_SIZE
            && !self.environment.warehouse.is_shared();
        if action.is_statement() && (self.journal.has_unsaved() || !can_queue) {
            self.flush_queue(step)?;
            self.check()?;
            self.environment.save_state(self.session.as_mut(), &mut self.journal)?;
        }
        match action {
            Action::Define(ddl) => self.queue.extend([(ddl.clone(), step)]),
            Action::Write(statement) | Action::Bookkeep(statement) => _ = self.session.write(statement)?,
            Action::Run(statement) => _ = self.session.run_user(statement)?,
            // A note may record that an earlier statement has run, so the queue is flushed first.
            Action::Note(note) => self.flush_queue(step).map(|()| self.journal.add(note))?,
            Action::Show(_) => {}
        }
        Ok(())
    }

    fn check(&self) -> Result<()> {
        self.environment.check_interrupt().and_then(|()| self.leases.check())
    }

    /// Runs the queue, which completes every step before `step`.
    fn flush_queue(&mut self, step: usize) -> Result<()> {
        let (statements, steps) = std::mem::take(&mut self.queue);
        let outcome = if statements.is_empty() { Ok(()) } else { self.session.define_all(&statements) };
        let reached = outcome.as_ref().err().and_then(|stopped| steps.get(stopped.done).copied()).unwrap_or(step);
        let completed = self.steps[self.done..reached].iter().filter(|step| !self.skipped_nodes.contains(&step.node));
        completed.for_each(self.progress);
        self.done = reached;
        outcome.map_err(|Stopped { error, .. }| error)
    }

    fn describe_failure(&self, error: Error) -> Error {
        let applied = format!("{} of {} steps were applied", self.done, self.steps.len());
        // A lost lease surfaces as the cancellation that it causes, so the lease error takes precedence.
        let problem = match (self.leases.check().err().unwrap_or(error), self.steps.get(self.done)) {
            (Error::Failed(cause), Some(Step { node, stage, .. })) => {
                Problem::new(format!("{node}: the stage `{stage}` failed: {cause}"))
                    .help(format!("{applied}; fix the cause and deploy again"))
            }
            _ => Problem::new("the deploy was interrupted").help(format!("{applied}; deploy again to finish it")),
        };
        problem.into()
    }
}
