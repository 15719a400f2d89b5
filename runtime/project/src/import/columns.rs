//! A node's `columns` and `system_columns`, without values inherited from upstream or from the node's type.

use nodetype::{Column, DataType, Problem, SystemColumn};
use nodetype_check::spec::ColumnSpec;
use serde_json::Value;

use super::node::{Document, ImportedNode};
use super::sql::Rewriter;
use crate::native::LISTED;

/// The values of a column whose entry omits them.
#[derive(Default)]
struct InheritedValues<'a> {
    data_type: DataType,
    description: &'a str,
}

pub(super) fn add(subject: &ImportedNode<'_>, sql: &mut Rewriter<'_>, document: &mut Document) {
    let ImportedNode { spec, kind, checked, .. } = *subject;
    let system_of = |column: &ColumnSpec| kind.system_columns().iter().find(|system| Some(system.role) == column.role);
    let (first, last): (Vec<&SystemColumn>, Vec<_>) = kind.system_columns().iter().partition(|system| system.identity);
    let data = spec.columns.iter().filter(|column| column.role.is_none()).map(|_| None);
    let role = |system: &&SystemColumn| Some(system.role);
    let default_roles = first.iter().map(role).chain(data).chain(last.iter().map(role));
    let has_own_exprs = spec
        .sources
        .iter()
        .flat_map(|source| &source.exprs)
        .any(|(name, _)| checked.find_column(name).is_some_and(|column| column.system.is_some()));
    let lists_all = has_own_exprs || !default_roles.eq(spec.columns.iter().map(|column| column.role));

    let (mut listed, mut changes) = (Vec::new(), Document::default());
    for (index, column) in spec.columns.iter().enumerate() {
        let resolved = checked.columns.get(index).filter(|resolved| resolved.name == column.name);
        let resolved = resolved.or_else(|| checked.find_column(&column.name));
        let mut entry = Document::default();
        match system_of(column).filter(|_| !lists_all) {
            Some(system) => {
                let default_column_name = system.resolve_name(&spec.key.name);
                entry.put_if(column.name != default_column_name, "name", column.name.to_written());
                let defaults = InheritedValues {
                    data_type: system.sql_type.parse().unwrap_or_default(),
                    description: system.description,
                };
                describe_column(subject, column, resolved, &defaults, sql, &mut entry);
                changes.put(&default_column_name.to_written(), simplify_entry(entry));
            }
            None => {
                entry.put("name", column.name.to_written());
                entry.put("role", column.role);
                describe_column(
                    subject,
                    column,
                    resolved,
                    &get_inherited_values(subject, column, resolved),
                    sql,
                    &mut entry,
                );
                listed.push(simplify_entry(entry));
            }
        }
    }
    let states_types = listed.iter().any(|column| column.get("type").is_some());
    document.put_if(checked.is_view() && states_types && !spec.sources.is_empty(), "cast", false);
    document.put("columns", listed);
    document.put("system_columns", if lists_all { LISTED.into() } else { Value::from(changes.0) });
}

fn get_inherited_values<'a>(
    subject: &ImportedNode<'a>,
    column: &ColumnSpec,
    resolved: Option<&Column>,
) -> InheritedValues<'a> {
    let upstream = resolved.and_then(|resolved| subject.checked.find_upstream_column(resolved.copy_of?));
    // Only a stated type converts a UTC offset that an upstream view leaves uncast.
    let converts_offset = resolved.is_some_and(|resolved| !resolved.zoned_sources.is_empty());
    let is_inherited = column.role.is_none() && !subject.checked.has_several_sources() && !converts_offset;
    let data_type = upstream.filter(|_| is_inherited).map(|(_, own)| own.data_type.clone()).unwrap_or_default();
    InheritedValues { data_type, description: upstream.map_or("", |(_, own)| &own.description) }
}

fn describe_column(
    subject: &ImportedNode<'_>,
    column: &ColumnSpec,
    resolved: Option<&Column>,
    defaults: &InheritedValues<'_>,
    sql: &mut Rewriter<'_>,
    entry: &mut Document,
) {
    let is_typed = ![&DataType::Unknown, &defaults.data_type].contains(&&column.data_type);
    let (standard, spelled) = (column.data_type.to_string(), column.as_written.format_name(&column.data_type));
    match subject.is_seen_by_templates && spelled != standard && column.data_type != DataType::Unknown {
        true => entry.put("type", spelled),
        false => entry.put_if(is_typed, "type", standard),
    }
    let is_computed_by_type = column.role.is_some() && resolved.is_some_and(|resolved| !resolved.is_selected());
    entry.put("expr", column.expr.as_ref().filter(|_| !is_computed_by_type).map(|expr| sql.snippet(expr)));
    entry.put_if(column.not_null, "nullable", false);
    entry.put("default", column.default.as_ref().map(|default| sql.snippet(default)));
    entry.put("description", column.description.as_deref().filter(|own| *own != defaults.description));
    entry.put("tests", column.tests.iter().map(|test| test.expects.keyword()).collect::<Value>());
    entry.put_if(column.unverified_hash, "unverified_hash", true);
    if column.unverified_hash {
        let problem = Problem::new(format!(
            "`{}` is nodetype's interpretation of Coalesce's hash, which is not published",
            column.name
        ));
        sql.note(problem.help("compare it with values that Coalesce stored, and then remove `unverified_hash`"));
    }
}

/// Returns the bare name if `entry` has no other key, and otherwise the map.
fn simplify_entry(Document(mut entry): Document) -> Value {
    if entry.len() == 1 && entry.contains_key("name") { entry["name"].take() } else { entry.into() }
}
