//! A plan under construction, and the order of its phases.

use std::collections::HashSet;

use nodetype::ddl::{Change, Ddl};
use nodetype::{NodeKey, ObjectName, Problem, SchemaName};

use super::Planner;
use super::creation_order::order_steps;
use super::pairing::fold_object_name;
use super::renames::{TEMPORARY_SUFFIX, order_renames};
use crate::plan::{Action, Effect, Plan, PlanDiagnostic, Step};
use crate::probe_results::{Probe, ProbeCollector, ProbeRequests, ProbeResults};
use crate::state::{Entry, Intent, Note};

/// The phases run in field order, so that each name is released before it is reused and rows are dropped last.
pub(super) struct PlanBuilder<'a> {
    pub planner: &'a Planner<'a>,
    pub probe_collector: ProbeCollector<'a>,
    pub plan: Plan,
    /// Releases the names of recorded objects that do not exist.
    pub releases: Vec<Action>,
    /// Creates schemas and sources, and drops objects whose names conflict.
    pub clearing: Vec<Step>,
    /// Renames tables.
    pub moves: Vec<(Part<'a>, ObjectName, ObjectName)>,
    /// Marks every node that is about to change, in one write.
    pub claims: Vec<Action>,
    /// Creates and alters, each node after its parents.
    pub building: Vec<Step>,
    /// Drops the remaining obsolete objects.
    pub dropping: Vec<Step>,
    new_schemas: HashSet<SchemaName>,
    helper_names: HashSet<ObjectName>,
}

/// One of a node's objects.
#[derive(Clone, Copy)]
pub(super) struct Part<'a> {
    pub key: &'a NodeKey,
    pub slot: u64,
    pub purpose: &'a str,
}

impl Part<'_> {
    pub fn note(&self, entry: Entry) -> Action {
        Action::Note(Note { slot: self.slot, purpose: self.purpose.to_owned(), entry })
    }

    /// Returns `ddl`, which changes names, between the notes from which the next deploy determines whether it ran.
    pub fn wrap_with_intent(&self, intent: Intent, ddl: Ddl) -> [Action; 3] {
        [self.note(Entry::Intend(intent)), Action::Define(ddl), self.note(Entry::Fulfil)]
    }

    pub fn rename(&self, from: &ObjectName, to: &ObjectName) -> [Action; 3] {
        self.wrap_with_intent(
            Intent::Move(to.clone()),
            Ddl::AlterTable { name: from.clone(), change: Change::RenameTo(to.clone()) },
        )
    }

    pub fn step(&self, stage: impl Into<String>, effect: Effect, change: impl Into<String>) -> Step {
        let change = match (self.purpose, change.into()) {
            ("", change) => change,
            (purpose, change) => format!("{change} (its {purpose} table)"),
        };
        Step::new(self.key, stage, effect, change)
    }
}

impl<'a> PlanBuilder<'a> {
    pub fn new(planner: &'a Planner<'a>, probe_results: &'a ProbeResults) -> Self {
        Self {
            planner,
            probe_collector: ProbeCollector::new(probe_results),
            plan: Plan::default(),
            releases: Vec::new(),
            clearing: Vec::new(),
            moves: Vec::new(),
            claims: Vec::new(),
            building: Vec::new(),
            dropping: Vec::new(),
            new_schemas: HashSet::new(),
            helper_names: HashSet::new(),
        }
    }

    pub fn reject(&mut self, node: &NodeKey, problem: Problem) {
        add_diagnostic(&mut self.plan.rejections, node, problem);
    }

    pub fn warn(&mut self, node: &NodeKey, problem: Problem) {
        add_diagnostic(&mut self.plan.warnings, node, problem);
    }

    /// Returns the result of `probe`. If the probe failed, rejects the plan, whose safety cannot be verified.
    pub fn number(&mut self, node: &NodeKey, probe: Probe) -> i128 {
        self.probe_collector.number(probe).unwrap_or_else(|cause| {
            self.reject(node, Problem::new(format!("the node's rows cannot be examined: {cause}")));
            0
        })
    }

    /// Adds a step that creates the schema of `object` if it is missing. The state schema exists before any step runs.
    pub fn ensure_schema(&mut self, node: &NodeKey, object: &ObjectName) {
        let request = &self.planner.request;
        let is_missing =
            |schema: &&SchemaName| !request.catalog.schemas.contains(*schema) && **schema != request.graph.state_schema;
        if let Some(schema) = object.schema.as_ref().filter(is_missing)
            && self.new_schemas.insert(schema.clone())
        {
            let step = Step::new(node, "Create Schema", Effect::Create, schema.to_string());
            self.clearing.push(step.with_actions([Action::Define(Ddl::CreateSchema(schema.clone()))]));
        }
    }

    /// Returns a name in the schema of `beside` that no existing or desired object has.
    pub fn reserve_helper_name(&mut self, beside: &ObjectName, suffix: &str) -> ObjectName {
        let (mut name, mut number) = (beside.with_suffix(suffix), 1);
        while self.planner.request.catalog.objects.contains_key(&name)
            || self.planner.desired_names.contains(&fold_object_name(&name))
            || !self.helper_names.insert(fold_object_name(&name))
        {
            number += 1;
            name = beside.with_suffix(&format!("{suffix}{number}"));
        }
        name
    }

    pub fn finish(mut self) -> Result<Plan, ProbeRequests> {
        let moves = std::mem::take(&mut self.moves);
        let names: Vec<_> = moves.iter().map(|(_, from, to)| (from.clone(), to.clone())).collect();
        let ordered = order_renames(&names, fold_object_name, |index| {
            self.reserve_helper_name(&names[index].0, TEMPORARY_SUFFIX)
        });
        let renaming = ordered.into_iter().map(|(index, from, to)| {
            let part = moves[index].0;
            part.step("Rename Table", Effect::Change, format!("{from} -> {to}")).with_actions(part.rename(&from, &to))
        });
        self.probe_collector.finish()?;

        let mut steps = self.clearing;
        steps.extend(renaming);
        let first_building = steps.len();
        steps.extend(order_steps(self.planner.request.graph, self.building).into_iter().chain(self.dropping));
        for (position, notes) in [(first_building, self.claims), (0, self.releases)] {
            if let Some(step) = steps.get_mut(position) {
                step.actions.splice(..0, notes);
            }
        }
        Ok(Plan { steps, first_independent: first_building, ..self.plan })
    }
}

fn add_diagnostic(plan_diagnostics: &mut Vec<PlanDiagnostic>, node: &NodeKey, problem: Problem) {
    let plan_diagnostic = PlanDiagnostic { node: node.clone(), problem };
    if plan_diagnostics.last() != Some(&plan_diagnostic) {
        plan_diagnostics.push(plan_diagnostic);
    }
}
