//! The columns that a node's type adds, with the user's changes.

use nodetype::{Column, DataType, Name, Node, Problem, Problems, Snippet, SystemColumn, sql};

use crate::columns::declared;
use crate::spec::{ColumnSpec, NodeSpec, SystemColumnSpec};

/// Adds the type's system columns, unless the node lists them itself.
pub(crate) fn add(node: &mut Node, spec: &NodeSpec, problems: &mut Problems) {
    let (kind, name) = (node.kind.clone(), node.key.name.clone());
    let names = |change: &SystemColumnSpec, system: &SystemColumn| {
        change.which.eq_ignore_ascii_case(system.role)
            || Name::parse(&change.which).matches(&system.resolve_name(&name))
    };
    for change in &spec.system_columns {
        if spec.kind.is_some() && !kind.system_columns().iter().any(|system| names(change, system)) {
            let known = kind.system_columns().iter().map(|system| system.resolve_name(&name));
            let problem = Problem::new(format!("`{}` has no system column `{}`", kind.name(), change.which));
            let listing = format!("`nodetype types {}` lists them", kind.name());
            problems.report_error_at(change.column.line, problem.with_suggestion(&change.which, known, listing));
        }
    }
    for system in kind.system_columns().iter().filter(|_| !spec.lists_system_columns) {
        let change = spec.system_columns.iter().find(|change| names(change, system));
        let unchanged = || ColumnSpec { line: node.file_position.line, ..ColumnSpec::default() };
        let column = build(node, system, change.map_or_else(unchanged, |change| change.column.clone()), problems);
        node.columns.insert(if system.identity { 0 } else { node.columns.len() }, column);
    }
    node.columns.iter_mut().for_each(clear_stock_expressions);
}

fn build(node: &Node, system: &SystemColumn, mut spec: ColumnSpec, problems: &mut Problems) -> Column {
    if spec.name.as_str().is_empty() {
        spec.name = system.resolve_name(&node.key.name);
    }
    if spec.data_type == DataType::Unknown {
        spec.data_type = system.sql_type.parse().map_err(|problem| problems.node(problem)).unwrap_or_default();
    }
    spec.description.get_or_insert_with(|| system.description.to_owned());
    let exprs = spec.expr.take().map(|expr| vec![expr; node.sources.len().max(1)]).unwrap_or_default();
    // The expressions are not analysed, so their type is unknown.
    let may_drop_offset = sql::drops_offset(&DataType::Unknown, &spec.data_type);
    let zoned_sources = (0..exprs.len()).filter(|_| may_drop_offset).map(|index| (index, DataType::Unknown)).collect();
    Column { exprs, zoned_sources, needs_cast: true, system: Some(*system), ..declared(&mut spec) }
}

/// Clears stock expressions, which read the warehouse's clock, because a load must use the run timestamp.
fn clear_stock_expressions(column: &mut Column) {
    let Some(system) = column.system else { return };
    for stock in column.exprs.iter_mut().filter(|expr| system.is_default_value(expr.sql.as_str())) {
        *stock = Snippet::default();
    }
    column.zoned_sources.retain(|(index, _)| column.exprs.get(*index).is_some_and(|expr| !expr.sql.is_empty()));
    if column.exprs.iter().all(|expr| expr.sql.is_empty()) {
        column.exprs.clear();
    }
}
