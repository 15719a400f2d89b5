//! Resolves a node's columns, which can inherit their list, types and descriptions from upstream.

use std::collections::{HashMap, HashSet};

use nodetype::{CheckStatus, Column, DataType, Name, Node, Problem, Problems, Severity, Snippet, sql};
use nodetype_sql::analysis::{Analysis, AnalysisError, Query, Resolved, analyze_query};

use crate::derivation;
use crate::spec::{ColumnSpec, NodeSpec, SourceSpec};

/// Sets the columns of `node` from the listed ones and from its sources. Returns `false` if they are unknown.
pub(crate) fn resolve(node: &mut Node, spec: &mut NodeSpec, problems: &mut Problems) -> bool {
    let mut listed = std::mem::take(&mut spec.columns);
    for column in listed.iter_mut().filter(|column| column.expr.is_none() && !spec.sources.is_empty()) {
        if node.settings.computed_columns.iter().any(|name| name.matches(&column.name)) {
            column.expr = Some(Snippet::from_sql(sql!("NULL"), column.line));
        }
    }
    if !node.sources.iter().all(|source| source.from.sql.is_empty())
        && spec.sources.first().is_some_and(|source| listed.is_empty() || source.is_query)
    {
        let is_query = spec.sources.iter().any(|source| source.is_query);
        let is_optional = node.kind.info().is_template && !is_query;
        let mut ignored = Problems::new(node.key.clone(), node.file_position.clone(), Vec::new());
        match inherit_columns(node, listed, is_query, if is_optional { &mut ignored } else { problems }) {
            Some(inherited) => listed = inherited,
            None if is_optional => listed = Vec::new(),
            None => return false,
        }
    }
    node.columns = Vec::with_capacity(listed.len() + node.kind.system_columns().len());
    node.columns.extend(listed.iter_mut().map(declared));
    for (column, listed) in node.columns.iter_mut().zip(&listed) {
        column.exprs.reserve_exact(spec.sources.len());
        column.system = node.kind.system_columns().iter().find(|system| Some(system.role) == listed.role).copied();
        column.type_is_a_note = spec.types_are_notes || listed.data_type == DataType::Unknown;
    }
    for (index, source) in spec.sources.iter().enumerate() {
        add_source(node, index, source, &listed, problems);
    }
    if spec.sources.is_empty() {
        for (column, listed) in node.columns.iter_mut().zip(listed) {
            column.exprs.extend(listed.expr);
        }
    }
    true
}

/// Returns the columns of the first source, annotated by `listed`, which only a whole query can have here.
fn inherit_columns(
    node: &Node,
    listed: Vec<ColumnSpec>,
    is_query: bool,
    problems: &mut Problems,
) -> Option<Vec<ColumnSpec>> {
    let from = &node.sources.first()?.from;
    let query = Query { items: &[], from: from.sql.as_str(), parents: &node.parents, wants_star: true };
    let Analysis { star, errors, unread, .. } = analyze_query(&query);
    let Some(star) = star else {
        if !errors.is_empty() {
            errors.into_iter().for_each(|analysis_error| {
                problems.report_error_at(from.line + analysis_error.line, analysis_error.problem);
            });
            return None;
        }
        for AnalysisError { line, problem, .. } in unread {
            problems.report(Severity::Warning, from.line + line, problem);
        }
        if listed.is_empty() {
            let unknown = Problem::new("the node lists no columns, and they cannot be told from its source");
            problems.report_error_at(from.line, unknown.help("list them under `columns`"));
            return None;
        }
        let partial = Problem::new("the query's columns cannot be told, so the node has only those that it lists");
        problems.report(Severity::Warning, from.line, partial.help("select each column by name, in place of `*`"));
        return Some(listed);
    };
    let is_inherited = |found: &Resolved| {
        let system = found.copy_of.and_then(|origin| node.find_upstream_column(origin)?.1.system);
        is_query || system.is_none_or(|system| system.inherited)
    };
    let mut notes: HashMap<Name, ColumnSpec> =
        listed.into_iter().map(|column| (column.name.to_folded(), column)).collect();
    let mut columns: Vec<ColumnSpec> = (star.into_iter().filter(is_inherited).filter_map(|found| found.name))
        .map(|name| {
            notes.remove(&name.to_folded()).unwrap_or(ColumnSpec { name, line: from.line, ..ColumnSpec::default() })
        })
        .collect();
    columns.extend(node.settings.computed_columns.iter().filter_map(|name| notes.remove(&name.to_folded())));
    for unselected in notes.into_values() {
        let problem = Problem::new(format!("the query selects no column `{}`", unselected.name));
        let selected = columns.iter().map(|column| &column.name);
        problems.report_error_at(
            unselected.line,
            problem.with_suggestion(unselected.name.as_str(), selected, "select it, or remove it from `columns`"),
        );
    }
    Some(columns)
}

/// Returns a column with only the properties that `spec` declares.
pub(crate) fn declared(spec: &mut ColumnSpec) -> Column {
    Column {
        name: spec.name.clone(),
        id: spec.id.take(),
        line: spec.line,
        data_type: spec.data_type.clone(),
        not_null: spec.not_null,
        unverified_hash: spec.unverified_hash,
        default: spec.default.take(),
        description: spec.description.clone().unwrap_or_default(),
        renamed_from: spec.renamed_from.take(),
        tests: std::mem::take(&mut spec.tests),
        as_written: std::mem::take(&mut spec.as_written),
        ..Column::default()
    }
}

/// Adds each column's expression for the source at `index`, and the type and lineage derived from it.
fn add_source(node: &mut Node, index: usize, source: &SourceSpec, listed: &[ColumnSpec], problems: &mut Problems) {
    let exprs = collect_source_exprs(source, listed, problems);
    let from = &node.sources[index].from;
    // The type fills a system column that has no expression, so there is nothing to look up.
    let items: Vec<_> = (listed.iter().zip(&exprs))
        .map(|(column, expr)| (&column.name, expr.map(|expr| expr.sql.as_str()).or(column.role.and(Some("NULL")))))
        .collect();
    let query = Query { items: &items, from: from.sql.as_str(), parents: &node.parents, wants_star: false };
    let analysis = analyze_query(&query);
    node.settings.depends_on_column_order |= analysis.depends_on_column_order;
    let lacks_type = |item: usize| {
        let is_unknown = |data_type: Option<&DataType>| data_type == Some(&DataType::Unknown);
        is_unknown(listed.get(item).map(|column| &column.data_type))
            && is_unknown(analysis.items.get(item).map(|found| &found.data_type))
    };
    let matters = |unread: &AnalysisError| unread.item.map_or_else(|| (0..listed.len()).any(lacks_type), lacks_type);
    let warnings = analysis.unread.into_iter().filter(matters).map(|unread| (Severity::Warning, unread));
    // A template may put the expressions and the join in any query, or in none.
    let severity = if node.kind.info().is_template { Severity::Warning } else { Severity::Error };
    for (severity, analysis_error) in
        analysis.errors.into_iter().map(|analysis_error| (severity, analysis_error)).chain(warnings)
    {
        let line_of = |item: usize| Some(exprs.get(item)?.map_or(listed.get(item)?.line, |expr| expr.line));
        problems.report(
            severity,
            analysis_error.item.and_then(line_of).unwrap_or(from.line) + analysis_error.line,
            analysis_error.problem,
        );
    }

    let mut columns = std::mem::take(&mut node.columns);
    let mut copies = Vec::with_capacity(columns.len());
    let found = analysis.items.into_iter().chain(std::iter::repeat_with(Resolved::default));
    for (((column, listed), expr), found) in columns.iter_mut().zip(listed).zip(exprs).zip(found) {
        let upstream = found.copy_of.and_then(|origin| node.find_upstream_column(origin));
        copies.push(upstream.map(|(parent, upstream)| parent.compute_derivation(upstream, 0)));
        if !expr.is_some_and(is_null) {
            add_zoned_source(column, index, &found.data_type, upstream);
        }
        column.value_origins.extend(found.value_origins.into_iter().chain(found.copy_of.filter(|_| index > 0)));
        if index == 0 {
            column.copy_of = found.copy_of;
            column.source_type = found.data_type.clone();
            if let (None, Some((_, upstream))) = (&listed.description, upstream) {
                column.description.clone_from(&upstream.description);
            }
        }
        column.recipes.extend(upstream.iter().flat_map(|(_, upstream)| upstream.recipes.clone()));
        // NULL is compatible with any type, so it does not affect the inferred type.
        if listed.data_type == DataType::Unknown && !expr.is_some_and(is_null) {
            let is_first = column.exprs.iter().all(is_null);
            column.data_type =
                if is_first { found.data_type } else { column.data_type.find_common_type(&found.data_type) };
        }
        let mut inputs = found.inputs.iter().filter_map(|&input| node.find_upstream_column(input));
        column.unverified_hash |= inputs.any(|(_, input)| input.unverified_hash);
        column.inputs.extend(found.inputs);
        let bare_name =
            || Snippet::from_sql(sql!("{name}", name = found.name.as_ref().unwrap_or(&column.name)), column.line);
        column.exprs.push(match expr {
            Some(expr) => expr.clone(),
            None if listed.role.is_some() => Snippet::default(),
            None => bare_name(),
        });
        // Only a managed table is guaranteed to have the types that its node declares.
        let is_same = |(parent, upstream): (&Node, &Column)| {
            !parent.settings.external && !parent.is_view() && upstream.data_type == column.data_type
        };
        column.needs_cast |= index > 0 || listed.role.is_some() || !upstream.is_some_and(is_same);
    }
    derivation::add(node, &mut columns, index, &copies);
    node.columns = columns;
}

/// Records whether the source at `index`, which has `source_type` and may copy `upstream`, can have a UTC offset.
fn add_zoned_source(column: &mut Column, index: usize, source_type: &DataType, upstream: Option<(&Node, &Column)>) {
    // A view does not cast to a type that it only states, so its values can have another.
    let is_uncast = |(parent, upstream): (&Node, &Column)| {
        parent.is_view() && !upstream.needs_cast && !upstream.zoned_sources.is_empty()
    };
    let source_type = if upstream.is_some_and(is_uncast) { &DataType::Unknown } else { source_type };
    if sql::drops_offset(source_type, &column.data_type) {
        column.zoned_sources.push((index, source_type.clone()));
    }
}

fn is_null(expr: &Snippet) -> bool {
    expr.sql.as_str().eq_ignore_ascii_case("NULL")
}

/// Returns each listed column's expression for one source.
fn collect_source_exprs<'a>(
    source: &'a SourceSpec,
    listed: &'a [ColumnSpec],
    problems: &mut Problems,
) -> Vec<Option<&'a Snippet>> {
    let mut own: HashMap<Name, &Snippet> = source.exprs.iter().map(|(name, expr)| (name.to_folded(), expr)).collect();
    let mut expr_of = |column: &'a ColumnSpec| match own.is_empty() {
        true => column.expr.as_ref(),
        false => own.remove(&column.name.to_folded()).or(column.expr.as_ref()),
    };
    let exprs = listed.iter().map(&mut expr_of).collect();
    for (name, expr) in own {
        let problem = Problem::new(format!("`exprs` names `{name}`, which is not a column of this node"));
        let columns = listed.iter().map(|column| &column.name);
        problems.report_error_at(expr.line, problem.with_suggestion(name.as_str(), columns, "add it to `columns`"));
    }
    exprs
}

/// Runs the checks that need all columns and the node's settings.
pub(crate) fn finish(node: &mut Node, problems: &mut Problems) {
    let needs_types = !node.is_view() && !node.settings.external;
    if node.is_view() {
        let is_note = |column: &&mut Column| column.system.is_none() && column.type_is_a_note;
        node.columns.iter_mut().filter(is_note).for_each(|column| column.needs_cast = false);
    }
    let is_scripted = node.settings.override_sql.is_some() || node.kind.info().is_template;
    let is_filled = node.settings.external && node.settings.passive || is_scripted;
    if node.sources.is_empty() && !is_filled && node.data_columns().any(|column| !column.is_selected()) {
        problems.node(Problem::new("the node has no source").help("name a node in `from`, or give `sources` or `sql`"));
    }
    if node.columns.is_empty() && !node.settings.passive && !is_filled {
        problems
            .node(Problem::new("the node has no columns").help("name a node in `from`, or list them under `columns`"));
    }
    if needs_types && !is_filled {
        reject_certain_nulls(node, problems);
    }
    // An error here or upstream leaves types unknown, and has been reported.
    let is_explained =
        problems.has_errors() || node.parents.iter().any(|parent| parent.check_status != CheckStatus::Valid);
    let mut seen = HashSet::with_capacity(node.columns.len());
    for column in &mut node.columns {
        let name = &column.name;
        if !(1..=Name::MAX_LENGTH).contains(&name.as_str().chars().count()) {
            problems.report_error_at(
                column.line,
                Problem::new("a column's name must have 1 to 255 characters").help("rename it"),
            );
        } else if !seen.insert(name.to_folded()) {
            let help = match column.system {
                Some(_) => "the type adds this column itself: omit it, or rename one with `system_columns`",
                None => "rename or remove one of them",
            };
            problems
                .report_error_at(column.line, Problem::new(format!("there are two columns named `{name}`")).help(help));
        } else if column.data_type == DataType::Unknown && needs_types && !is_explained {
            let problem = Problem::new(match column.exprs.iter().filter(|expr| !is_null(expr)).count() {
                ..=1 => format!("the type of `{name}` cannot be told from its expression"),
                _ => format!("no common type is known for the sources' values of `{name}`"),
            });
            problems.report_error_at(column.line, problem.help("give it a `type`"));
        }
        column.needs_cast &= column.data_type != DataType::Unknown;
        column.inputs.sort_unstable();
        column.inputs.dedup();
    }
}

/// Rejects NULL for a non-nullable column in a source that reads no table, because it always returns a row.
fn reject_certain_nulls(node: &Node, problems: &mut Problems) {
    for (index, source) in node.sources.iter().enumerate().filter(|(_, source)| source.from.sql.is_empty()) {
        let is_blank = |column: &&Column| column.not_null && column.exprs.get(index).is_some_and(is_null);
        if let Some(column) = node.data_columns().find(is_blank) {
            let problem = format!("`{}` is not nullable, and the source `{}` gives it NULL", column.name, source.name);
            problems.report_error_at(
                column.line,
                Problem::new(problem).help("give it a value there, or remove that source"),
            );
        }
    }
}
