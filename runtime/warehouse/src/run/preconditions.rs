//! What a run verifies and records before its first load.

use std::collections::{HashMap, HashSet};

use jiff::civil::DateTime;
use nodetype::ddl::{Ddl, IfExists};
use nodetype::{Node, NodeKey, Problem, format_list};
use nodetype_plan::{KeyLog, Scope, Undeployed};

use super::{RunLog, RunRecord};
use crate::{Environment, Result};

/// The maximum number of tables that one statement reads.
const TABLES_PER_STATEMENT: usize = 200;
/// The maximum number of nodes that an error lists.
const MAX_LISTED_NODES: usize = 5;

impl<'a> Environment<'a> {
    /// Returns the selected nodes that must be deployed before a run may load them, by index, each with the reason.
    pub fn find_undeployed(&self, selected: &[bool], is_protected: bool) -> Result<Vec<(usize, Problem)>> {
        let state = self.read_state_or_default()?;
        let (mut rejected, mut needs_plan) = (Vec::new(), vec![false; selected.len()]);
        let is_snowflake = self.warehouse.is_snowflake();
        for (index, difference) in
            nodetype_plan::find_undeployed(self.graph, &state, selected, is_snowflake, is_protected)
        {
            match difference {
                Undeployed::Incompatible(problem) => rejected.push((index, problem)),
                Undeployed::NeedsPlan => needs_plan[index] = true,
            }
        }
        if needs_plan.contains(&true) {
            let mut steps =
                self.build_plan(&Scope { selected: &needs_plan, is_everything: false, create_sources: false })?.steps;
            steps.sort_by_key(|step| !step.destructive);
            for step in steps {
                if let Some((node, problem)) = self.graph.get(&step.node).zip(step.reject_run(is_protected))
                    && std::mem::take(&mut needs_plan[node.index])
                {
                    rejected.push((node.index, problem));
                }
            }
        }
        Ok(rejected)
    }

    /// Rejects resuming `run` if a later run has loaded one of its nodes, as it would write over newer rows.
    pub fn permit_resume(&self, log: &RunLog, run: &RunRecord) -> Result<()> {
        let is_loaded = |key: &&NodeKey| self.graph.get(key).is_some_and(|node| node.is_loaded());
        let selected: HashSet<&NodeKey> = run.selected.iter().filter(is_loaded).collect();
        for later in log.read_later_runs(self.warehouse, run)? {
            let committed = later.nodes.iter().filter(|node| node.is_committed() && selected.contains(&node.key));
            let keys = format_list(committed.map(|node| &node.key).take(MAX_LISTED_NODES));
            if !keys.is_empty() {
                let message = format!("run {} cannot be resumed: the later run {} has loaded {keys}", run.id, later.id);
                return Err(Problem::new(message).help("start a new run").into());
            }
        }
        Ok(())
    }

    /// Returns an error for each selected node that requires its loads in order, and whose last load is after
    /// `timestamp`.
    pub fn find_backdated_loads(
        &self,
        log: &RunLog,
        selected: &[bool],
        timestamp: DateTime,
    ) -> Result<HashMap<NodeKey, Problem>> {
        let is_ordered = |node: &&Node| node.settings.requires_run_order && !node.settings.truncate;
        let mut nodes: Vec<&Node> = self.list_loaded_nodes(selected).filter(is_ordered).collect();
        let mut runs =
            if nodes.is_empty() { Vec::new() } else { log.read_runs_from_later_timestamp(self.warehouse, timestamp)? };
        runs.sort_by_key(|run| run.started);
        let mut last_loads: HashMap<&NodeKey, DateTime> = HashMap::new();
        for run in &runs {
            let committed = run.nodes.iter().filter(|node| node.is_committed());
            last_loads.extend(committed.map(|node| (&node.key, run.request.timestamp)));
        }
        let find_later_load = |node: &Node| {
            let last_load = [&node.key].into_iter().chain(&node.renamed_from).find_map(|key| last_loads.get(key));
            last_load.filter(|last_load| **last_load > timestamp)
        };
        nodes.retain(|node| find_later_load(node).is_some());
        let to_error = |node: &Node| {
            let message = format!(
                "the run's timestamp {timestamp} is before the node's latest load, at {}",
                find_later_load(node)?
            );
            let help = "pass a later `--now`, or take the stage's `load_timestamp` from the source";
            Some((node.key.clone(), Problem::new(message).help(help)))
        };
        Ok(self.filter_non_empty(nodes)?.into_iter().filter_map(to_error).collect())
    }

    /// Creates the key log, and adds the selected tables that it lacks, before a load can delete their highest keys.
    pub fn prepare_key_log(&self, selected: &[bool]) -> Result<()> {
        let generates_keys = |node: &&Node| node.columns.iter().any(nodetype::Column::is_identity);
        let mut nodes: Vec<&Node> = self.list_loaded_nodes(selected).filter(generates_keys).collect();
        if nodes.is_empty() {
            return Ok(());
        }
        let (log, mut session) = (self.key_log(), self.warehouse.session()?);
        session.define(&Ddl::CreateTable { table: log.define_table(), if_exists: IfExists::Keep })?;
        let rows = session.query(&log.select_names(), usize::MAX)?.rows;
        let logged: HashSet<String> = rows.iter().flatten().map(ToString::to_string).collect();
        nodes.retain(|node| !logged.contains(&node.object.to_string()));
        for statement in nodes.chunks(TABLES_PER_STATEMENT).filter_map(|nodes| log.record_keys(nodes.iter().copied())) {
            // A missing table must fail only its own node, which its load does.
            _ = session.write_uncounted(&statement);
        }
        Ok(())
    }

    pub(crate) fn key_log(&self) -> KeyLog<'a> {
        KeyLog::new(&self.graph.state_schema, self.project, self.name)
    }

    fn list_loaded_nodes(&self, selected: &[bool]) -> impl Iterator<Item = &'a Node> {
        let nodes = self.graph.nodes().iter().map(AsRef::as_ref);
        nodes.filter(move |node: &&Node| selected.get(node.index) == Some(&true) && !node.disabled && node.is_loaded())
    }
}
