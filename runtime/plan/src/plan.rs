//! A plan: the changes shown to users, and the actions that a deploy executes.

use std::fmt;

use nodetype::ddl::Ddl;
use nodetype::{Name, NodeKey, Problem, Sql, format_count, sql};
use serde::{Serialize, Serializer};

use crate::allowed_data_loss::AllowedDataLoss;
use crate::saved::PlanMetadata;
use crate::state::{Journal, Note};

/// The steps from the deployed state to the desired state.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Plan {
    /// The steps in execution order. Empty if nothing changes.
    pub steps: Vec<Step>,
    /// Errors that block the plan, regardless of `--allow-data-loss`.
    #[serde(rename = "refusals")]
    pub rejections: Vec<PlanDiagnostic>,
    /// Diagnostics that do not block the plan.
    pub warnings: Vec<PlanDiagnostic>,
    /// The nodes that read a changed node, directly or transitively.
    pub downstream: Vec<Affected>,
    /// The nodes that the warehouse rejected, in a deploy that continued without them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub failures: Vec<PlanDiagnostic>,
    /// The index from which each step affects only its own node, and only that node's descendants depend on it.
    #[serde(skip)]
    pub first_independent: usize,
    #[serde(skip)]
    pub(crate) journal: Journal,
    #[serde(skip)]
    pub(crate) metadata: PlanMetadata,
}

/// One change to one node.
#[derive(Clone, Debug, Serialize)]
pub struct Step {
    /// The node.
    #[serde(flatten, serialize_with = "as_location_and_node")]
    pub node: NodeKey,
    /// Such as `Add Column`.
    pub stage: String,
    /// The step's effect on the node.
    pub effect: Effect,
    /// A summary of the change, which may be empty or have several lines.
    pub change: String,
    /// The actions that a deploy executes, serialized as Snowflake SQL.
    #[serde(rename = "sql", serialize_with = "as_statements")]
    pub actions: Vec<Action>,
    /// Whether `losses` is non-empty.
    pub destructive: bool,
    /// The data that the step would lose.
    pub losses: Vec<Loss>,
}

/// What a step does to its node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    /// Creates an object.
    Create,
    /// Alters or replaces an object.
    Change,
    /// Drops an object.
    Drop,
}

/// One operation of a deploy.
#[derive(Clone, Debug)]
pub enum Action {
    /// Runs DDL.
    Define(Ddl),
    /// Runs generated DML.
    Write(Sql),
    /// Runs DML on a table of the state schema. Plans do not show it.
    Bookkeep(Sql),
    /// Runs a statement that the planner has no type for.
    Run(Sql),
    /// Runs nothing. The statement is a no-op whose comments are for readers.
    Show(Sql),
    /// Adds a note to the [`Journal`], which must be saved before the next statement.
    Note(Note),
}

/// Data that a step would lose.
#[derive(Clone, Debug, Serialize)]
pub struct Loss {
    /// The column whose values would be lost, or `None` for whole rows.
    pub column: Option<Name>,
    /// The number of affected rows. `None` if a policy may hide rows from the current role.
    pub rows: Option<i128>,
    /// A description of the loss, such as `drops the column B`.
    pub what: String,
    /// How to avoid the loss.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
}

/// An error or warning about a node.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct PlanDiagnostic {
    /// The node.
    #[serde(flatten, serialize_with = "as_location_and_node")]
    pub node: NodeKey,
    /// The cause and the fix.
    #[serde(rename = "message", serialize_with = "as_text")]
    pub problem: Problem,
}

/// A node downstream of a change.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Affected {
    /// The node.
    #[serde(flatten, serialize_with = "as_location_and_node")]
    pub node: NodeKey,
    /// The node's columns that are computed from a changed column.
    pub columns: Vec<Name>,
}

impl Plan {
    /// Fails if the plan has `rejections`, or a loss that `allowed_data_loss` does not cover.
    pub fn check_allowed(&self, allowed_data_loss: &AllowedDataLoss) -> Result<(), Problem> {
        let mut reasons: Vec<String> = self.rejections.iter().map(PlanDiagnostic::to_string).collect();
        let mut needed = Vec::new();
        let losses = || self.steps.iter().flat_map(|step| step.losses.iter().map(move |loss| (&step.node, loss)));
        let covered =
            allowed_data_loss.covers(&losses().map(|(node, loss)| (node, loss.column.as_ref())).collect::<Vec<_>>());
        for ((node, loss), _) in losses().zip(covered).filter(|(_, is_covered)| !is_covered) {
            reasons.push(format!("{node}: {loss}"));
            needed.push(loss.column.as_ref().map_or(node.to_string(), |column| format!("{node}.{column}")));
        }
        if reasons.is_empty() {
            return Ok(());
        }
        needed.dedup();
        let problem =
            Problem::new(format!("the deploy is rejected before its first step:\n  {}", reasons.join("\n  ")));
        Err(match self.rejections.is_empty() {
            true => problem.help(format!("if that data may go, add `--allow-data-loss={}`", needed.join(","))),
            false => problem,
        })
    }

    /// Takes the journal in which a deploy of this plan records its notes.
    pub fn take_journal(&mut self) -> Journal {
        std::mem::take(&mut self.journal)
    }
}

impl Step {
    pub(crate) fn new(node: &NodeKey, stage: impl Into<String>, effect: Effect, change: impl Into<String>) -> Self {
        let (node, stage, change) = (node.clone(), stage.into(), change.into());
        Self { node, stage, effect, change, actions: Vec::new(), destructive: false, losses: Vec::new() }
    }

    pub(crate) fn with_actions(mut self, actions: impl IntoIterator<Item = Action>) -> Self {
        self.actions.extend(actions);
        self
    }

    pub(crate) fn with_losses(mut self, losses: impl IntoIterator<Item = Loss>) -> Self {
        self.losses.extend(losses);
        self.destructive = !self.losses.is_empty();
        self
    }

    /// Returns the step's statements, as Snowflake SQL.
    pub fn sql(&self) -> impl Iterator<Item = Sql> {
        self.actions.iter().filter_map(Action::sql)
    }
}

impl Action {
    pub(crate) fn sql(&self) -> Option<Sql> {
        match self {
            Self::Define(ddl) => Some(sql!("{ddl}")),
            Self::Write(sql) | Self::Run(sql) | Self::Show(sql) => Some(sql.clone()),
            Self::Bookkeep(_) | Self::Note(_) => None,
        }
    }

    /// Returns `true` if the action sends a statement to the warehouse.
    pub fn is_statement(&self) -> bool {
        matches!(self, Self::Define(_) | Self::Write(_) | Self::Bookkeep(_) | Self::Run(_))
    }
}

impl Loss {
    /// Appends `addition` to the hint.
    pub(crate) fn add_hint(self, addition: Option<String>) -> Self {
        Self { hint: self.hint.into_iter().chain(addition).reduce(|hint, next| format!("{hint}; {next}")), ..self }
    }
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.rows {
            Some(rows) => write!(f, "{} ({} at stake)", self.what, format_count(rows, "row"))?,
            None => write!(f, "{} (a policy may hide its rows from this role)", self.what)?,
        }
        self.hint.iter().try_for_each(|hint| write!(f, "; {hint}"))
    }
}

impl fmt::Display for PlanDiagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.node, self.problem)
    }
}

fn as_text<S: Serializer>(value: &impl fmt::Display, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(value)
}

fn as_location_and_node<S: Serializer>(key: &NodeKey, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map([("location", key.location.as_str()), ("node", key.name.as_str())])
}

fn as_statements<S: Serializer>(actions: &[Action], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(actions.iter().filter_map(Action::sql))
}
