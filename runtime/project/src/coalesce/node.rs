//! Converts a stored node to its spec.

use std::collections::HashSet;
use std::sync::Arc;

use nodetype::coalesce::{CoalesceType, StoredColumn, StoredNode};
use nodetype::sql::tokenize_code;
use nodetype::{Kind, Name, NodeKey, Problem, Severity, Snippet, sql};
use nodetype_check::spec::{NodeSpec, OptionSpec, SourceSpec};

use super::mapper::Mapper;
use super::stored::{Mapping, RawColumn, RawNode};
use super::types::Resolved;
use super::{Workspace, columns, context, template_config};
use crate::link::{Linked, Linker, strip_from_keyword, unlinked};
use crate::names::Reference;
use crate::report::Report;
use crate::template::OptionList;

/// The result of reading a stored node.
pub(super) struct Read {
    pub spec: NodeSpec,
    pub linked: Linked,
    /// The errors that the spec does not record.
    pub line_errors: Vec<Problem>,
}

/// Reads `node`. `is_only_read` is `true` if `node` is not deployed and a deployed node reads it.
pub(super) fn read(workspace: &Workspace, node: &Arc<RawNode>, is_only_read: bool) -> Read {
    let mut report = Report::new(node.file_position.file.clone());
    let mut spec = NodeSpec {
        key: node.key.clone(),
        id: Some(node.id.clone()).filter(|id| !id.is_empty()),
        file_position: node.file_position.clone(),
        description: node.description.clone(),
        disabled: node.disabled && !is_only_read,
        tags: workspace.subgraphs.get(&node.id).cloned().unwrap_or_default(),
        families: workspace.families.of(&node.sql_type).clone(),
        from_coalesce: true,
        lists_system_columns: true,
        types_are_notes: true,
        ..NodeSpec::default()
    };
    match (&node.line_error, workspace.types.get(&node.sql_type)) {
        (Some(line_error), _) => report.error(line_error.line, line_error.problem.clone()),
        (None, Resolved::Source) => configure_source(workspace, node, &mut spec, &mut report),
        (None, _) if is_only_read => {
            let problem =
                Problem::new("the node is not deployed but other nodes read it, so it is treated as a source");
            report.warning(node.type_line, problem.help("turn `deployEnabled` on for it, or off for them"));
            configure_source(workspace, node, &mut spec, &mut report);
        }
        (None, Resolved::Missing(why)) => {
            let message = format!("{}, so the node is left alone and read like a source", why.message);
            report.warning(node.type_line, Problem { message, ..why.clone() });
            configure_source(workspace, node, &mut spec, &mut report);
        }
        (None, Resolved::Builtin(kind, origin)) => {
            configure_builtin(workspace, node, (kind, origin), &mut spec, &mut report);
        }
        (None, Resolved::Template(kind, template)) => {
            configure_template(workspace, node, (kind, &template.options), &mut spec, &mut report);
        }
    }
    let scope = workspace.jinja.scope(Some(&node.key)).with_context(context::build_context(
        node,
        &workspace.nodes,
        &workspace.jinja,
    ));
    let mut linked = Linker::new(&workspace.jinja, scope).link(&mut spec);
    if spec.kind.as_ref().is_some_and(|kind| !kind.info().is_source) {
        add_stored_dependencies(workspace, node, &mut spec, &mut report);
        node.warnings.iter().for_each(|warning| report.warning(warning.line, warning.problem.clone()));
    }
    let found = report.finish(Some(&node.key));
    let errors = found.iter().filter(|found| found.severity == Severity::Error);
    let line_errors = errors.map(|error| error.problem.clone()).collect();
    linked.diagnostics.extend(found);
    Read { spec, linked, line_errors }
}

fn configure_source(workspace: &Workspace, node: &RawNode, spec: &mut NodeSpec, report: &mut Report) {
    spec.kind.clone_from(&workspace.types.source);
    if spec.kind.is_none() {
        report.error(node.type_line, Problem::new("no type for sources is registered").help("register one"));
    }
    spec.columns = columns::read_columns(node, false, report);
    columns::infer_upstream_types(workspace, node, &mut spec.columns);
}

fn configure_template(
    workspace: &Workspace,
    node: &RawNode,
    (kind, options): (&Kind, &OptionList),
    spec: &mut NodeSpec,
    report: &mut Report,
) {
    spec.columns = columns::read_columns(node, true, report);
    if !node.materialization.to_ascii_lowercase().contains("view") {
        columns::assign_null_column_types(workspace, node, &mut spec.columns, report);
    }
    spec.sources = node.mappings.iter().map(source).collect();
    // An unmappable column fails the node only if a template reads its expression.
    let line_errors = Mapper::new(&workspace.nodes, node, false).map(kind, spec, report);
    line_errors.iter().for_each(|(_, line_error)| report.warning(line_error.line, line_error.problem.clone()));
    let line_errors =
        line_errors.into_iter().map(|(column, line_error)| (column, line_error.problem.message)).collect();
    (spec.config, spec.tests) = (template_config::build_config(node, options, &line_errors), node.tests.clone());
    spec.kind = Some(kind.clone());
}

fn configure_builtin(
    workspace: &Workspace,
    node: &RawNode,
    (kind, origin): (&Kind, &CoalesceType),
    spec: &mut NodeSpec,
    report: &mut Report,
) {
    let is_view = origin.view || node.materialization.eq_ignore_ascii_case("view");
    let mut stored = StoredNode {
        origin: *origin,
        materialization: node.materialization.clone(),
        override_sql: get_override_script(node, is_view, report),
        sources: node.mappings.len(),
        columns: node.columns.iter().map(|column| build_stored_column(node, column)).collect(),
        config: node.config.clone(),
        problems: Vec::new().into(),
    };
    spec.columns = columns::read_columns(node, !is_view, report);
    columns::assign_roles(node, kind, &mut spec.columns);
    if !is_view {
        columns::assign_null_column_types(workspace, node, &mut spec.columns, report);
    }
    if stored.override_sql.is_none() {
        spec.sources = node.mappings.iter().map(source).collect();
        for (_, line_error) in Mapper::new(&workspace.nodes, node, origin.hashes).map(kind, spec, report) {
            report.error(line_error.line, line_error.problem);
        }
        if extract_distinct(spec) && !stored.stored().get_bool("groupByAll") {
            stored.config.insert("selectDistinct".to_owned(), true.into());
        }
        simplify_sources(workspace, spec);
        // A source name is needed only to distinguish several sources.
        if let [only] = spec.sources.as_mut_slice() {
            only.name.clear();
        }
    }
    if node.mappings.len() > 1 && stored.stored().get_text("insertStrategy").is_none() {
        let problem =
            Problem::new("the node has several sources and no `insertStrategy`, so all their rows are loaded");
        report.warning(node.config_line, problem.help("choose a strategy if you want another"));
    }
    if node.tests.is_empty() && node.columns.iter().all(|column| column.tests.is_empty()) {
        stored.config.insert("testsEnabled".to_owned(), true.into());
    }
    spec.config = build_config(kind, &stored, node.config_line);
    stored.problems.take().into_iter().for_each(|problem| report.error(node.config_line, problem));
    spec.tests.clone_from(&node.tests);
    if !stored.stored().get_bool("testsEnabled") {
        spec.tests.iter_mut().for_each(|test| test.on_failure = nodetype::OnFailure::Continue);
    }
    spec.kind = Some(kind.clone());
}

fn build_stored_column(node: &RawNode, column: &RawColumn) -> StoredColumn {
    let inputs = column.hash.iter().flat_map(|hash| &hash.inputs);
    StoredColumn {
        id: column.id.clone(),
        name: column.name.clone(),
        flags: column.flags().cloned().collect(),
        hashed: inputs.filter_map(|id| Some(node.column(id)?.name.clone())).collect(),
    }
}

/// Returns the script that replaces a view's `CREATE`. For a table Coalesce hides the option.
fn get_override_script(node: &RawNode, is_view: bool, report: &mut Report) -> Option<String> {
    let cause = match (node.overrides_sql, is_view, node.script()) {
        (false, ..) | (_, false, None) => return None,
        (true, true, Some(script)) => return Some(script.to_owned()),
        (true, true, None) => "the node has no script",
        (true, false, Some(_)) => "it applies only to a view",
    };
    let problem = Problem::new(format!("`overrideSQL` is on, but {cause}, so the object is generated"));
    report.warning(node.config_line, problem.help("turn it off"));
    None
}

fn source(mapping: &Mapping) -> SourceSpec {
    let (from, skipped_lines) = strip_from_keyword(&mapping.join);
    let from = unlinked(from, mapping.line + skipped_lines);
    SourceSpec { name: mapping.name.clone(), from, ..SourceSpec::default() }
}

/// If each join is a single node aliased to its own name, rewrites the sources as bare names, as in a native file.
fn simplify_sources(workspace: &Workspace, spec: &mut NodeSpec) {
    let names = workspace.jinja.names();
    let find_single_node = |source: &SourceSpec| {
        let (call, alias) = source.from.written().strip_prefix("{{")?.split_once("}}")?;
        let arguments = call.trim().strip_circumfix("ref(", ')')?.split_once(',')?;
        let [location, name] = <[_; 2]>::from(arguments).map(|text| Name::exact(text.trim().trim_matches('\'')));
        let key = names.find(&Reference { location: Some(location), name }, None).ok()?;
        (alias.trim() == sql!("{key.name}").as_str() && *key != spec.key).then_some(key)
    };
    let Some(keys) = spec.sources.iter().map(find_single_node).collect::<Option<Vec<_>>>() else { return };
    let is_passthrough = |key: &NodeKey, name: &Name, expr: &Snippet| expr.sql == sql!("{key.name}.{name}");
    let system: HashSet<&Name> =
        spec.columns.iter().filter(|column| column.role.is_some()).map(|column| &column.name).collect();
    for (source, key) in spec.sources.iter_mut().zip(&keys) {
        source.from = unlinked(&names.shortest(key), source.from.line);
        source.exprs.retain(|(name, expr)| system.contains(name) || !is_passthrough(key, name, expr));
    }
    for column in spec.columns.iter_mut().filter(|column| column.role.is_none()) {
        column.expr.take_if(|expr| keys.iter().all(|key| is_passthrough(key, &column.name, expr)));
    }
}

/// Removes a leading `DISTINCT` from the first transform. Returns `true` if it did: the whole select is then distinct.
fn extract_distinct(spec: &mut NodeSpec) -> bool {
    let Some(expr) = spec.columns.iter_mut().find_map(|column| column.expr.as_mut()) else { return false };
    let after_keyword = |expr: &Snippet| {
        let keyword = tokenize_code(expr.written()).next().filter(|token| token.is("DISTINCT"))?;
        Some(unlinked(&expr.written()[keyword.start + keyword.text.len()..], expr.line))
    };
    after_keyword(expr).map(|rest| *expr = rest).is_some()
}

/// Adds the references that Coalesce stores for each join. Coalesce uses that list even if it is stale.
fn add_stored_dependencies(workspace: &Workspace, node: &RawNode, spec: &mut NodeSpec, report: &mut Report) {
    // Joins that a script overrides are not executed, but still declare dependencies.
    for mapping in node.mappings.iter().skip(spec.sources.len()) {
        spec.dependencies.extend(workspace.jinja.find_links(&mapping.join, &node.key));
    }
    let mut known: HashSet<NodeKey> = spec.dependencies.iter().cloned().collect();
    for mapping in &node.mappings {
        for NodeKey { location, name } in &mapping.dependencies {
            let reference = Reference { location: Some(location.clone()), name: name.clone() };
            let Ok(key) = workspace.jinja.names().find(&reference, None) else { continue };
            if known.insert(key.clone()) {
                spec.dependencies.push(key.clone());
                if !mapping.join.contains(name.as_str()) {
                    let problem = Problem::new(format!("`dependencies` lists `{key}`, which the join does not name"));
                    report.warning(
                        mapping.line,
                        problem.help("the dependency still loads first; remove it if it need not"),
                    );
                }
            }
        }
    }
}

/// Returns the `config` equivalent to `stored`, without default values. Problems are recorded in `stored`.
fn build_config(kind: &Kind, stored: &nodetype::coalesce::StoredNode, line: u32) -> Vec<OptionSpec> {
    let mut options = kind.create_default();
    options.read_coalesce(&stored.stored());
    let given = |field: &nodetype::options::Field| {
        let value = options.value_mut(field.name)?.to_json();
        (value != field.default).then(|| OptionSpec {
            name: field.name.to_owned(),
            value,
            line,
            ..OptionSpec::default()
        })
    };
    kind.fields().iter().filter_map(given).collect()
}
