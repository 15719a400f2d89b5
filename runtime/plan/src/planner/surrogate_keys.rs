//! Keeps a new table's generator above every surrogate key that the node has issued.

use nodetype::ddl::Table;
use nodetype::sql::cast;
use nodetype::{DataType, Node, ObjectName, Problem, sql};

use super::node::ObjectContext;
use super::plan_builder::PlanBuilder;
use super::removed_data::find_stored_name;
use crate::key_log::KeyLog;
use crate::plan::Action;
use crate::probe_results::Probe;

/// Starts the identity columns of `table` above `highest_stored`, the key log, and the keys that other tables store.
///
/// Snowflake's generator ignores the keys that are copied into a table, and its position cannot be read.
pub(super) fn continue_keys(
    plan_builder: &mut PlanBuilder<'_>,
    object_context: ObjectContext<'_>,
    table: &mut Table,
    highest_stored: i128,
) {
    let node = object_context.target.node;
    for column in table.columns.iter_mut().filter(|column| column.identity_start.is_some()) {
        let highest = highest_stored
            .max(find_highest_logged(plan_builder, object_context))
            .max(find_highest_referenced(plan_builder, node));
        column.identity_start = i64::try_from(highest.saturating_add(1)).ok().or_else(|| {
            let problem =
                Problem::new(format!("the values of {} are too high to generate keys above them", column.name));
            plan_builder.reject(&node.key, problem.help("give the surrogate key another name with `system_columns`"));
            column.identity_start
        });
    }
}

/// Returns the action that keeps the key log's record of a table that is renamed.
pub(super) fn carry_keys(
    plan_builder: &PlanBuilder<'_>,
    old_name: &ObjectName,
    new_name: &ObjectName,
) -> Option<Action> {
    Some(Action::Bookkeep(find_key_log(plan_builder)?.copy_keys(old_name, new_name)))
}

fn find_key_log<'a>(plan_builder: &PlanBuilder<'a>) -> Option<KeyLog<'a>> {
    let request = &plan_builder.planner.request;
    let log = KeyLog::new(&request.graph.state_schema, request.project, request.environment);
    request.catalog.objects.contains_key(&log.table).then_some(log)
}

fn find_highest_logged(plan_builder: &mut PlanBuilder<'_>, object_context: ObjectContext<'_>) -> i128 {
    let names: Vec<&ObjectName> = object_context
        .object_record()
        .map(|object_record| &object_record.name)
        .into_iter()
        .chain([object_context.name])
        .collect();
    find_key_log(plan_builder).map_or(0, |log| plan_builder.number(object_context.part.key, log.probe_highest(&names)))
}

/// Returns the highest key of `node` that other tables store. The key log lacks the loads of other schedulers and of
/// format 1 releases.
fn find_highest_referenced(plan_builder: &mut PlanBuilder<'_>, node: &Node) -> i128 {
    if plan_builder.planner.request.state.records.is_empty() {
        return 0;
    }
    let probe_column = |(referrer, column): (&Node, &nodetype::Column)| {
        let table = find_stored_name(plan_builder, referrer)?;
        Some(Probe { value: cast(sql!("MAX({column})"), &DataType::INTEGER), from: sql!("{table}") })
    };
    let probes: Vec<Probe> =
        plan_builder.planner.request.graph.find_key_columns(node).into_iter().filter_map(probe_column).collect();
    // A probe fails if this deploy adds its column, which then stores no key.
    probes.into_iter().filter_map(|probe| plan_builder.probe_collector.number(probe).ok()).max().unwrap_or(0)
}
