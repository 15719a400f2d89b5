//! A stored node's columns, with their types and roles.

use std::collections::HashSet;

use nodetype::{AsWritten, DataType, Kind, Problem};
use nodetype_check::spec::ColumnSpec;

use super::Workspace;
use super::stored::{ColumnValue, RawColumn, RawNode};
use super::types::Resolved;
use crate::link::unlinked;
use crate::report::Report;

/// The maximum number of upstream columns searched for a missing type.
const MAX_TYPE_HOPS: usize = 32;

/// Returns the columns without their expressions. If `needs_types` is `false`, an invalid type is ignored.
pub(super) fn read_columns(node: &RawNode, needs_types: bool, report: &mut Report) -> Vec<ColumnSpec> {
    let mut ids = HashSet::with_capacity(node.columns.len());
    let mut columns = Vec::with_capacity(node.columns.len());
    for column in &node.columns {
        let data_type = match parse_data_type(column) {
            Err(_) if !needs_types => None,
            parsed => report.take(column.line, parsed),
        };
        columns.push(ColumnSpec {
            name: column.name.clone(),
            id: (!column.id.is_empty() && ids.insert(&column.id)).then(|| column.id.clone()),
            line: column.line,
            data_type: data_type.unwrap_or_default(),
            not_null: column.not_null,
            default: (!column.default.trim().is_empty()).then(|| unlinked(&column.default, column.line)),
            description: Some(column.description.clone()),
            tests: column.tests.clone(),
            as_written: AsWritten {
                data_type: column.data_type.as_str().into(),
                flags: column.flags().cloned().collect(),
            },
            ..ColumnSpec::default()
        });
    }
    columns
}

fn parse_data_type(column: &RawColumn) -> Result<DataType, Problem> {
    match column.data_type.trim() {
        text if text.is_empty() || text.eq_ignore_ascii_case("unknown") => Ok(DataType::Unknown),
        text => text.parse(),
    }
}

/// Infers the missing column types of an unanalysed node from the upstream columns that they pass through.
pub(super) fn infer_upstream_types(workspace: &Workspace, node: &RawNode, columns: &mut [ColumnSpec]) {
    let passthrough = |column: &&RawColumn| {
        let (node, column) = column.values.first().filter(|value| value.transform.is_empty())?.upstream.as_ref()?;
        workspace.nodes.by_id.get(node)?.column(column)
    };
    for (spec, column) in columns.iter_mut().zip(&node.columns).filter(|(spec, _)| spec.data_type == DataType::Unknown)
    {
        let lineage = std::iter::successors(passthrough(&column), passthrough).take(MAX_TYPE_HOPS);
        let mut types = lineage.filter_map(|upstream| parse_data_type(upstream).ok());
        spec.data_type = types.find(|found| *found != DataType::Unknown).unwrap_or_default();
    }
}

/// Assigns `VARCHAR` to each untyped table column that is always NULL.
pub(super) fn assign_null_column_types(
    workspace: &Workspace,
    node: &RawNode,
    columns: &mut [ColumnSpec],
    report: &mut Report,
) {
    for (spec, column) in columns.iter_mut().zip(&node.columns).filter(|(spec, _)| spec.data_type == DataType::Unknown)
    {
        if is_untyped_null(workspace, column, &mut { MAX_TYPE_HOPS }) {
            spec.data_type = DataType::TEXT;
            let problem = Problem::new(format!("`{}` has no type and is always NULL, so it is a VARCHAR", column.name));
            report.warning(column.line, problem.help("give it a type"));
        }
    }
}

fn is_untyped_null(workspace: &Workspace, column: &RawColumn, hops: &mut usize) -> bool {
    let is_null = |value: &ColumnValue| match &value.upstream {
        Some((node, upstream)) if value.transform.is_empty() => {
            // In any other node, an unmapped column can have values.
            let is_mapped = |parent: &&std::sync::Arc<RawNode>| {
                !parent.overrides_sql && matches!(workspace.types.get(&parent.sql_type), Resolved::Builtin(..))
            };
            let upstream = workspace.nodes.by_id.get(node).filter(is_mapped).and_then(|parent| parent.column(upstream));
            *hops = hops.saturating_sub(1);
            *hops > 0 && upstream.is_some_and(|own| is_untyped_null(workspace, own, hops))
        }
        _ => value.transform.is_empty() || value.transform.eq_ignore_ascii_case("NULL"),
    };
    // The node's type may populate a flagged column.
    let is_plain = || column.hash.is_none() && column.flags().next().is_none();
    parse_data_type(column) == Ok(DataType::Unknown) && is_plain() && column.values.iter().all(is_null)
}

/// Marks the system columns. Flags are copied downstream, so a column without an upstream column takes precedence.
pub(super) fn assign_roles(node: &RawNode, kind: &Kind, columns: &mut [ColumnSpec]) {
    for system in kind.system_columns() {
        let flagged = node.columns.iter().zip(&mut *columns);
        let flagged = flagged.filter(|(column, _)| column.flags().any(|flag| flag == system.coalesce));
        let has_upstream_column = |column: &RawColumn| column.values.iter().any(|value| value.upstream.is_some());
        if let Some((_, spec)) = flagged.min_by_key(|(column, _)| has_upstream_column(column)) {
            spec.role = Some(system.role);
            spec.description =
                spec.description.take().filter(|own| !own.is_empty()).or(Some(system.description.into()));
        }
    }
}
