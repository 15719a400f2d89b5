//! The checks of one node, in order.

use std::sync::{Arc, LazyLock, OnceLock};

use nodetype::options::OptionValue;
use nodetype::sql::tokenize_code;
use nodetype::{
    CheckStatus, Diagnostic, Kind, Name, Node, NodeType, Problem, Problems, SchemaName, Settings, Snippet, Source, sql,
};

use crate::config::Config;
use crate::spec::{NodeSpec, SourceSpec};
use crate::{aggregates, columns, completion, hooks, limits, matching, system_columns, unions};

/// A spec with its index and parents in the graph.
pub(crate) struct UncheckedNode {
    pub spec: NodeSpec,
    pub index: usize,
    pub parents: Vec<Arc<Node>>,
    /// An error has already been reported for the node.
    pub is_broken: bool,
}

/// The fallback for a type that could not be found.
#[derive(NodeType)]
#[node(name = "unknown")]
struct UnknownType {}

static UNKNOWN_TYPE: LazyLock<Kind> = LazyLock::new(Kind::of::<UnknownType>);

pub(crate) fn check(unchecked_node: UncheckedNode, state_schema: &SchemaName) -> (Node, Vec<Diagnostic>) {
    let UncheckedNode { mut spec, index, parents, is_broken } = unchecked_node;
    let option_lines = spec.config.iter().map(|option| (option.name.clone(), option.line)).collect();
    let mut problems = Problems::new(spec.key.clone(), spec.file_position.clone(), option_lines);
    let mut node = build_initial_node(&mut spec, index, parents, state_schema);
    let has_type = spec.kind.is_some();
    let is_within_limits = limits::check(&node, &spec, &mut problems);

    let mut config =
        Config::read(&node.kind, if has_type { std::mem::take(&mut spec.config) } else { Vec::new() }, &mut problems);
    check_outline(&node, has_type, &mut problems);
    completion::complete_sources(&mut node);
    config.options().prepare(&mut node);
    let upstream_is_known = !is_broken
        && node.parents.iter().all(|parent| parent.check_status == CheckStatus::Valid || !parent.columns.is_empty());
    // If upstream columns are unknown, column errors may only be a consequence of that.
    let mut suppressed_problems = Problems::new(node.key.clone(), node.file_position.clone(), Vec::new());
    let column_problems = if upstream_is_known { &mut problems } else { &mut suppressed_problems };
    let is_complete = is_within_limits && columns::resolve(&mut node, &mut spec, column_problems) && upstream_is_known;
    system_columns::add(&mut node, &spec, &mut problems);
    config.apply_rules(&mut node, &mut problems);
    completion::complete_statements(&mut node);
    node.inherit_reserved_rows();
    node.settings.reads_clock = node.is_clock_view();
    node.settings.loads_source = !node.is_view() && node.settings.native.is_none();
    hooks::schedule(&mut node, &mut problems);

    if is_complete {
        config.check_columns(&node, &mut problems);
        // A type that computes all its columns reports the more specific error if there are none.
        let is_checked = node.columns.is_empty() && node.sources.is_empty() && !problems.has_errors();
        if is_checked {
            config.options().check(&node, &mut problems);
        }
        if !is_checked || !problems.has_errors() {
            columns::finish(&mut node, &mut problems);
        }
        node.settings.union_parents = unions::find_union_parents(&node);
        check_create_as(&node, &mut problems);
        matching::check(&node, &mut problems);
        aggregates::check(&node, &mut problems);
        if spec.types_are_notes && !node.from_coalesce && !node.is_view() {
            problems.node(Problem::new("a table always casts its columns").help("remove `cast`, or make it a view"));
        }
        if !is_checked && !problems.has_errors() {
            config.options().check(&node, &mut problems);
        }
    } else {
        node.columns.clear();
    }
    node.revise_offset_casts();
    node.settings.is_inlined = node.needs_inlining();
    node.settings.external |= node.deferred;
    node.settings.passive |= node.deferred;
    node.option_lines = config.lines();
    (node.options, node.config) = config.finish();
    node.check_status = compute_check_status(&node, is_broken || !has_type || problems.has_errors());
    let mut diagnostics = problems.into_diagnostics();
    diagnostics.iter_mut().for_each(|found| found.file_position = spec.file_position_of(found.file_position.line));
    (node, diagnostics)
}

fn build_initial_node(spec: &mut NodeSpec, index: usize, parents: Vec<Arc<Node>>, state_schema: &SchemaName) -> Node {
    use std::mem::take;
    let kind = spec.kind.clone().unwrap_or_else(|| UNKNOWN_TYPE.clone());
    let is_source = kind.info().is_source;
    let create_as = kind.info().create_as.first().copied().unwrap_or_default();
    Node {
        index,
        key: take(&mut spec.key),
        id: spec.id.take(),
        file_position: spec.file_position.clone(),
        query_file: spec.query_file.clone(),
        object: take(&mut spec.object),
        state_schema: state_schema.clone(),
        check_status: CheckStatus::Valid,
        description: take(&mut spec.description),
        disabled: spec.disabled && !is_source,
        deferred: spec.deferred,
        deferred_view: OnceLock::new(),
        renamed_from: spec.renamed_from.take(),
        tags: take(&mut spec.tags),
        file: spec.file.take(),
        from_coalesce: spec.from_coalesce,
        parents,
        implied_parents: take(&mut spec.implied_dependencies),
        sources: spec.sources.iter_mut().map(source).collect(),
        columns: Vec::new(),
        tests: take(&mut spec.tests),
        families: take(&mut spec.families),
        settings: Settings { create_as, external: is_source, passive: is_source, ..Settings::default() },
        config: Vec::new(),
        rendered_options: Vec::new(),
        option_lines: Vec::new(),
        macro_output: spec.macro_output,
        template_use: spec.template_use,
        options: Box::new(UnknownType {}),
        kind,
    }
}

/// Builds a source from `spec`. A whole query becomes a subquery, so that later code handles one form.
fn source(spec: &mut SourceSpec) -> Source {
    let mut from = std::mem::take(&mut spec.from);
    if spec.is_query {
        let template = Some(from.written().to_owned());
        from = Snippet { sql: sql!("({from.sql}) AS \"$QUERY\""), template, ..from };
    }
    Source { name: std::mem::take(&mut spec.name), from }
}

/// Runs the checks that do not need the columns.
fn check_outline(node: &Node, has_type: bool, problems: &mut Problems) {
    if !(1..=Name::MAX_LENGTH).contains(&node.key.name.as_str().chars().count()) {
        problems.node(Problem::new("a node's name must have 1 to 255 characters").help("rename it"));
    }
    if node.is_source() && !node.sources.is_empty() {
        problems.node(Problem::new("a source reads from no other node").help("remove `from`, or choose another type"));
    }
    if has_type && !node.is_source() && node.file.is_some() {
        problems.node(
            Problem::new("only a source can have a `file`").help("put the file in a source, and name that in `from`"),
        );
    }
    for parent in node.parents.iter().filter(|parent| parent.disabled && !node.disabled) {
        let problem = Problem::new(format!("the node depends on `{}`, which is not deployed", parent.key));
        problems.node(problem.help("deploy that node too, or neither"));
    }
    for test in node.tests.iter().filter(|test| tokenize_code(test.query.sql.as_str()).any(|token| token.is(";"))) {
        let problem = Problem::new(format!("the test `{}` has several statements", test.name));
        problems.report_error_at(test.query.line, problem.help("make each query a test of its own"));
    }
}

fn check_create_as(node: &Node, problems: &mut Problems) {
    let offered = &node.kind.info().create_as;
    if !offered.contains(&node.settings.create_as) {
        let (kind, requested, offered) = (node.kind.name(), node.settings.create_as.to_json(), offered.to_json());
        let problem = Problem::new(format!("`create_as` cannot be {requested} for a `{kind}` node"));
        problems.option("create_as", problem.help(format!("choose one of {offered}")));
    }
}

pub(crate) fn compute_check_status(node: &Node, is_broken: bool) -> CheckStatus {
    let blocker = |parent: &Arc<Node>| match &parent.check_status {
        CheckStatus::Valid => None,
        CheckStatus::Invalid => Some(parent.key.clone()),
        CheckStatus::Blocked(by) => Some(by.clone()),
    };
    match node.parents.iter().find_map(blocker) {
        _ if is_broken => CheckStatus::Invalid,
        Some(by) => CheckStatus::Blocked(by),
        None => CheckStatus::Valid,
    }
}
