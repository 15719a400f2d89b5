//! The steps for sources, which the state does not record: creating missing ones, and changing their files.

use nodetype::ddl::{ColumnDef, Ddl, IfExists, Table};
use nodetype::{Column, DataType, Graph, Node, Problem};

use super::Request;
use super::plan_builder::PlanBuilder;
use super::table::count_affected_rows;
use crate::plan::{Action, Effect, Loss, Step};

/// Returns, by node index, the `selected` nodes and the sources and views that they read, directly or through views.
///
/// A deferred view reads the sources of its own environment.
pub fn find_needed_nodes(graph: &Graph, selected: &[bool]) -> Vec<bool> {
    let is_selected = |node: &Node| selected.get(node.index) == Some(&true) && !node.disabled;
    let mut needed_nodes: Vec<bool> = graph.nodes().iter().map(|node| is_selected(node)).collect();
    for node in graph.nodes().iter().rev() {
        if needed_nodes[node.index] {
            let parents =
                node.parents.iter().filter(|parent| parent.is_source() || parent.is_view() && !parent.deferred);
            parents.for_each(|parent| needed_nodes[parent.index] = true);
        }
    }
    needed_nodes
}

/// Adds a step for each needed source whose table exists and was not loaded from its `file`.
///
/// The step has no statement: a deploy loads every needed file before its first step.
pub(super) fn plan_file_changes(plan_builder: &mut PlanBuilder<'_>) {
    let Request { graph, scope, catalog, .. } = plan_builder.planner.request;
    let needed_nodes = find_needed_nodes(graph, scope.selected);
    for source in graph.nodes().iter().filter(|node| node.is_source() && needed_nodes[node.index]) {
        let Some(origin) = catalog.get_row_origin(&source.object) else { continue };
        let Some(change) = origin.describe_file_change(source) else { continue };
        let row_count = if origin.is_file_load(source) {
            None
        } else {
            count_affected_rows(plan_builder, &source.key, &source.object)
        };
        let what = format!("replaces the table {}, which has data that no file loaded", source.object);
        let loss = row_count.map(|rows| Loss { column: None, rows, what, hint: None });
        plan_builder
            .clearing
            .push(Step::new(&source.key, "Change Source File", Effect::Change, change).with_losses(loss));
    }
}

/// Creates missing sources, empty, so that a project can be built without its data.
pub(super) fn create_missing(plan_builder: &mut PlanBuilder<'_>) {
    let Request { graph, scope, catalog, .. } = plan_builder.planner.request;
    let is_read = |node: &Node| graph.children(node).any(|child| scope.includes(child) && !child.disabled);
    let is_needed = |node: &Node| node.is_source() && scope.includes(node) || is_read(node);
    // A node with `deploy_steps` creates its own object.
    let is_foreign = |node: &Node| node.settings.external && node.settings.deploy_steps.is_empty();
    let external = graph.nodes().iter().filter(|node| scope.create_sources && is_foreign(node) && !node.disabled);
    for node in external.filter(|node| !catalog.objects.contains_key(&node.object) && is_needed(node)) {
        if node.columns.is_empty() {
            let problem =
                Problem::new("the source table is missing, and cannot be created as the node lists no columns");
            plan_builder.warn(&node.key, problem.help("list them under `columns`"));
            continue;
        }
        plan_builder.ensure_schema(&node.key, &node.object);
        let table = Table {
            name: node.object.clone(),
            columns: node.columns.iter().map(define_column).collect(),
            ..Table::default()
        };
        let step = Step::new(&node.key, "Create Source Table", Effect::Create, node.object.to_string());
        plan_builder
            .clearing
            .push(step.with_actions([Action::Define(Ddl::CreateTable { table, if_exists: IfExists::Keep })]));
    }
}

fn define_column(column: &Column) -> ColumnDef {
    let data_type = if column.data_type == DataType::Unknown { DataType::TEXT } else { column.data_type.clone() };
    ColumnDef::new(column.name.clone(), data_type)
}
