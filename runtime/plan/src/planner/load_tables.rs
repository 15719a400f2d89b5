//! Renames and drops the side tables that loads create for themselves, such as watermarks.
//!
//! The state does not record such a table, and a load works without it.

use std::collections::{BTreeMap, HashMap};

use nodetype::ObjectName;
use nodetype::ddl::{Change, Ddl, ObjectKind};

use super::change_detection::{ChangeKind, NodeChange};
use super::plan_builder::PlanBuilder;
use crate::plan::{Action, Effect, Step};

/// Renames or drops each load-created side table whose node's object the plan renames or drops.
pub(super) fn follow_objects(plan_builder: &mut PlanBuilder<'_>, node_changes: &[NodeChange<'_>]) {
    let (planner, state_schema) = (plan_builder.planner, &plan_builder.planner.request.graph.state_schema);
    let objects = &planner.request.catalog.objects;
    let mut released = HashMap::new();
    for node_change in node_changes {
        let node = if let ChangeKind::Deployed(target) = &node_change.change_kind { Some(target.node) } else { None };
        let object_record = node_change.record.and_then(|record| record.main());
        let moved = object_record.filter(|object_record| node.is_none_or(|node| node.object != object_record.name));
        released.extend(moved.map(|object_record| (object_record.name.to_string(), (node_change.key, node))));
    }
    let is_unrecorded =
        |table: &&ObjectName| table.schema.as_ref() == Some(state_schema) && !planner.holders.contains_key(table);
    let mut tables = BTreeMap::new();
    for table in objects.keys().filter(|_| !released.is_empty()).filter(is_unrecorded) {
        let Some((object, purpose)) = table.name.as_str().rsplit_once('$') else { continue };
        tables.extend(
            released.get(object).map(|(key, node)| (table, (*key, node.map(|node| node.side_table_name(purpose))))),
        );
    }
    for (table, (key, new_name)) in tables {
        let (stage, effect, ddl) = match new_name.filter(|new_name| !objects.contains_key(new_name)) {
            Some(new_name) => (
                "Rename Side Table",
                Effect::Change,
                Ddl::AlterTable { name: table.clone(), change: Change::RenameTo(new_name) },
            ),
            None => (
                "Drop Side Table",
                Effect::Drop,
                Ddl::Drop { kind: ObjectKind::Table, name: table.clone(), if_exists: true },
            ),
        };
        plan_builder
            .dropping
            .push(Step::new(key, stage, effect, table.to_string()).with_actions([Action::Define(ddl)]));
    }
}
