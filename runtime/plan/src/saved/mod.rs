//! The plan file. It stores a digest of each step's SQL and never the SQL, which may contain parameter values.
//!
//! Applying a saved plan builds a new plan, and proceeds only if the two are equal.

mod wire;

use std::collections::HashSet;

use nodetype::ddl::{Ddl, IfExists};
use nodetype::{Graph, NodeKey, Problem, sql};

use self::wire::{FORMAT, File, Header, SavedStep};
use crate::digest::Digest;
use crate::plan::{Action, Plan, Step};
use crate::planner::Scope;

/// The inputs of a plan.
#[derive(Clone, Debug, Default)]
pub(crate) struct PlanMetadata {
    pub project: String,
    pub environment: String,
    /// `None` if no selector was given.
    pub selected: Option<Vec<NodeKey>>,
    pub create_sources: bool,
    pub state: Digest,
    /// Empty unless the plan was read from a file.
    steps: Vec<SavedStep>,
}

impl PlanMetadata {
    pub fn new(project: &str, environment: &str, graph: &Graph, scope: &Scope<'_>, state: Digest) -> Self {
        let selected = graph.nodes().iter().filter(|node| scope.includes(node)).map(|node| node.key.clone());
        Self {
            project: project.to_owned(),
            environment: environment.to_owned(),
            selected: (!scope.is_everything).then(|| selected.collect()),
            create_sources: scope.create_sources,
            state,
            steps: Vec::new(),
        }
    }
}

impl SavedStep {
    /// Returns the steps of `plan` except those that create missing schemas and sources, which loading a source's file
    /// may do at any time.
    fn all(plan: &Plan) -> impl Iterator<Item = Self> {
        let is_incidental = |action: &Action| {
            matches!(action, Action::Define(Ddl::CreateSchema(_) | Ddl::CreateTable { if_exists: IfExists::Keep, .. }))
        };
        plan.steps.iter().filter(move |step| !step.actions.iter().any(is_incidental)).map(Self::of)
    }

    fn of(step: &Step) -> Self {
        let statements = step.actions.iter().filter_map(|action| match action {
            // The identity start depends on later loads, and is not part of the reviewed plan.
            Action::Define(Ddl::CreateTable { table, if_exists }) => {
                let mut table = table.clone();
                table
                    .columns
                    .iter_mut()
                    .filter_map(|column| column.identity_start.as_mut())
                    .for_each(|start| *start = 1);
                Some(sql!("{ddl}", ddl = Ddl::CreateTable { table, if_exists: *if_exists }))
            }
            other => other.sql(),
        });
        let losses = step.losses.iter().map(|loss| loss.what.clone());
        Self {
            node: step.node.to_string(),
            stage: step.stage.clone(),
            change: step.change.clone(),
            destructive: step.destructive,
            sql_digest: Digest::of(statements.map(|sql| sql.to_string()).chain(losses)),
        }
    }
}

impl Plan {
    /// Serializes the plan as a plan file.
    pub fn to_file(&self) -> serde_json::Result<String> {
        let contents = PlanMetadata { steps: SavedStep::all(self).collect(), ..self.metadata.clone() };
        serde_json::to_string_pretty(&File::from(contents))
    }

    /// Reads a plan file. The result has no steps of its own, and serves only to [`verify_saved`](Self::verify_saved) a
    /// new plan.
    pub fn from_file(text: &str) -> Result<Self, Problem> {
        let text = text.trim_start_matches('\u{feff}');
        let unreadable =
            |cause| Problem::new(format!("the file is not a plan file: {cause}")).help("write one with `plan --out`");
        let Header { format } = serde_json::from_str(text).map_err(unreadable)?;
        if format != FORMAT {
            return Err(
                Problem::new(format!("unsupported plan file format {format}, expected {FORMAT}")).help("plan again")
            );
        }
        let file: File = serde_json::from_str(text).map_err(unreadable)?;
        Ok(Self { metadata: file.into(), ..Self::default() })
    }

    /// Calls `with` with the plan's saved scope, excluding the nodes that `allowed` does not include.
    pub fn in_scope<T>(&self, graph: &Graph, allowed: &Scope<'_>, with: impl FnOnce(&Scope<'_>) -> T) -> T {
        let PlanMetadata { selected: keys, create_sources, .. } = &self.metadata;
        let keys: Option<HashSet<&NodeKey>> = keys.as_ref().map(|keys| keys.iter().collect());
        let was_selected = |key| keys.as_ref().is_none_or(|keys| keys.contains(key));
        let selected: Vec<bool> =
            graph.nodes().iter().map(|node| allowed.includes(node) && was_selected(&node.key)).collect();
        with(&Scope {
            selected: &selected,
            is_everything: keys.is_none(),
            create_sources: *create_sources || allowed.create_sources,
        })
    }

    /// Fails if `fresh` differs from this saved plan.
    pub fn verify_saved(&self, fresh: &Self) -> Result<(), Problem> {
        let (old, new) = (&self.metadata, &fresh.metadata);
        let saved: Vec<SavedStep> = old.steps.iter().cloned().chain(SavedStep::all(self)).collect();
        let now: Vec<SavedStep> = SavedStep::all(fresh).collect();
        let same = saved.iter().zip(&now).take_while(|(saved, now)| saved == now).count();
        let cause = if (&old.project, &old.environment) != (&new.project, &new.environment) {
            format!("it was made for the environment `{}` of `{}`", old.environment, old.project)
        } else if old.state != new.state {
            "the environment has been deployed to since".to_owned()
        } else if let Some(SavedStep { node, stage, .. }) = saved.get(same).or(now.get(same)) {
            format!("the project, its parameters or the warehouse changed since, first in `{stage}` of {node}")
        } else {
            return Ok(());
        };
        Err(Problem::new(format!("the saved plan is stale: {cause}")).help("no step was applied; plan again"))
    }
}
