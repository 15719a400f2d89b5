//! Requires consent when a node's statements start to remove stored data, in its load or in the deploy itself.

use nodetype::{Node, ObjectName, Sql};
use nodetype_sql::RemovalExtent;

use super::change_detection::DesiredNode;
use super::orphans::describe_referrers;
use super::plan_builder::PlanBuilder;
use super::table::count_affected_rows;
use crate::catalog::Existing;
use crate::plan::{Effect, Loss, Step};
use crate::probe_results::Probe;
use crate::state::{Definition, LoadRemoval, Record};

/// Adds a destructive step for each removal in the load that the deployed load does not have.
///
/// The deploy removes nothing itself, but it is the last command before a run does.
pub(super) fn guard_load(plan_builder: &mut PlanBuilder<'_>, target: &DesiredNode<'_>, record: Option<&Record>) {
    let DesiredNode { node, definition, .. } = target;
    let deployed = record.and_then(|record| record.definition.as_ref());
    let deployed_name = |table: &ObjectName| {
        let node = plan_builder.planner.effects.find_node(table);
        let object_record = node
            .and_then(|node| plan_builder.planner.find_record(node)?.main())
            .filter(|object_record| object_record.is_owned());
        object_record.map_or(table, |object_record| &object_record.name).clone()
    };
    let removals = definition.list_new_removals(deployed, deployed_name);
    let mut has_own_loss = false;
    for removal in removals {
        let Some(rows) = count_removable_rows(plan_builder, node, &removal.table) else { continue };
        let is_own = removal.table == node.object;
        if !(is_own && std::mem::replace(&mut has_own_loss, true)) {
            let loss = Loss {
                column: None,
                rows,
                what: describe_removal(removal),
                hint: describe_orphans(plan_builder, &removal.table),
            };
            let step = Step::new(&node.key, "Start Deleting", Effect::Change, removal.table.to_string());
            plan_builder.building.push(step.with_losses([loss]));
        }
    }
    if !has_own_loss
        && definition.narrows_rows(deployed)
        && let Some(rows) = count_removable_rows(plan_builder, node, &node.object)
    {
        let what = format!("the next run deletes the rows that no longer reach {}", node.object);
        let hint = "a source, join or filter differs from the deployed one, in this node or upstream".to_owned();
        let step = Step::new(&node.key, "Change Deleted Rows", Effect::Change, node.object.to_string());
        let loss = Loss { column: None, rows, what, hint: Some(hint) }.add_hint(describe_referrers(plan_builder, node));
        plan_builder.building.push(step.with_losses([loss]));
    }
}

/// Returns what a deploy loses by running the `statements` of `node`.
pub(super) fn find_deploy_losses(plan_builder: &mut PlanBuilder<'_>, node: &Node, statements: &[Sql]) -> Vec<Loss> {
    let effects = &plan_builder.planner.effects;
    let to_loss = |(table, extent)| {
        let rows = count_removable_rows(plan_builder, node, &table)?;
        let what = match extent {
            RemovalExtent::All => format!("a statement removes all rows of {table}"),
            RemovalExtent::Partial(_) => format!("a statement removes rows or columns of {table}"),
            RemovalExtent::Unknown => format!("a statement that cannot be classified names {table}"),
        };
        Some(Loss { column: None, rows, what, hint: describe_orphans(plan_builder, &table) })
    };
    statements.iter().flat_map(|statement| effects.find_removals(statement)).filter_map(to_loss).collect()
}

fn describe_orphans(plan_builder: &PlanBuilder<'_>, table: &ObjectName) -> Option<String> {
    describe_referrers(plan_builder, plan_builder.planner.effects.find_node(table)?)
}

fn describe_removal(LoadRemoval { table, stage, condition, .. }: &LoadRemoval) -> String {
    match condition {
        None => format!("every run will remove all rows of {table}, in the stage `{stage}`"),
        Some(_) => format!("every run may remove data from {table}, in the stage `{stage}`"),
    }
}

/// Returns the name under which the table of `node` exists before the deploy.
pub(super) fn find_stored_name(plan_builder: &PlanBuilder<'_>, node: &Node) -> Option<ObjectName> {
    let objects = &plan_builder.planner.request.catalog.objects;
    let owned =
        plan_builder.planner.find_record(node).and_then(Record::main).filter(|object_record| object_record.is_owned());
    let mut names = owned.map(|object_record| &object_record.name).into_iter().chain([&node.object]);
    names.find(|name| matches!(objects.get(name), Some(Existing::Table(_)))).cloned()
}

/// Returns the row count of `table` as [`count_affected_rows`] does, and `None` if it is missing or every run replaces
/// it.
fn count_removable_rows(plan_builder: &mut PlanBuilder<'_>, owner: &Node, table: &ObjectName) -> Option<Option<i128>> {
    let (planner, node) = (plan_builder.planner, plan_builder.planner.effects.find_node(table));
    if let Some(node) = node {
        let deployed: Option<&Definition> = planner.find_record(node).and_then(|record| record.definition.as_ref());
        let is_read_from_file = node.file.is_some() && !planner.request.is_snowflake;
        if is_read_from_file || deployed.is_some_and(|deployed| deployed.truncates) {
            return None;
        }
    }
    let catalog = planner.request.catalog;
    let stored_name = match node {
        Some(node) => find_stored_name(plan_builder, node),
        None => matches!(catalog.objects.get(table), Some(Existing::Table(_))).then(|| table.clone()),
    };
    if let Some(name) = stored_name {
        return count_affected_rows(plan_builder, &owner.key, &name);
    }
    let is_known_missing = table.schema.as_ref().is_some_and(|schema| catalog.schemas.contains(schema))
        || node.is_some_and(|node| planner.request.scope.includes(node) && !node.is_source());
    // The catalog does not cover the schema of `table`. The probe fails if the table does not exist.
    let row_count = (!is_known_missing).then(|| plan_builder.probe_collector.number(Probe::rows(table)).ok()).flatten();
    row_count.filter(|count| *count > 0).map(Some)
}
