//! One node's document.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use nodetype::{FilePosition, Kind, Name, NodeKey, Problem, Snippet};
use nodetype_check::spec::{NodeSpec, SourceSpec};

use super::defaults::Inherited;
use super::{Reader, columns, config, data_tests};
use crate::files;
use crate::link::unlinked;
use crate::names::Reference;
use crate::project_config::ReadResult;
use crate::report::Report;
use crate::yaml::{Yaml, YamlKind};

/// The file that contains a document.
pub(super) struct Context<'a> {
    pub reader: Reader<'a>,
    pub file: &'a Arc<Path>,
    pub text: &'a str,
    /// The `.sql` file of the same stem.
    pub query: Option<&'a Path>,
    /// The file also contains other nodes.
    pub is_shared: bool,
}

#[rustfmt::skip]
const KEYS: [&str; 19] = [
    "name", "type", "location", "description", "deploy", "from", "sources", "sql", "columns", "system_columns",
    "config", "tests", "file", "renamed_from", "tags", "depends_on", "broken", "cast", "freshness",
];

pub(super) fn read(context: &Context<'_>, document: &Yaml<'_>) -> ReadResult {
    let mut report = Report::new(context.file.clone());
    #[rustfmt::skip]
    let [
        name, kind, location, description, deploy, from, sources, sql, listed, system_columns,
        options, tests, file, renamed_from, tags, depends_on, broken, cast, freshness,
    ] = report.keys(document, "a node", KEYS);
    let inherited = Inherited::by(context.file, context.reader.defaults);
    let key = read_key(context, name, &inherited.location(location, document.line), &mut report);
    let renamed_from =
        report.text(renamed_from, "`renamed_from`").map(|former| parse_previous_key(context, former, &key));
    // A misspelt key may be the one that names the node.
    let incomplete = report.has_errors();
    let is_map = matches!(document.kind, YamlKind::Map(_));
    let kind =
        is_map.then(|| read_kind(context, &inherited.kind(kind, document.line), document.line, &mut report)).flatten();
    let lists_system_columns = system_columns.text().eq_ignore_ascii_case(columns::LISTED);
    let listable = kind.iter().flat_map(Kind::system_columns).filter(|_| lists_system_columns);
    let roles: Vec<_> = listable.map(|system| (system.role, system.role)).collect();
    for reason in report.items(broken, "`broken`") {
        let problem = Problem::new(format!("the node is marked as broken: {}", reason.text()));
        report.error(reason.line, problem.help("fix that, and then remove `broken`"));
    }
    let mut spec = NodeSpec {
        lists_system_columns,
        types_are_notes: report.toggle(cast, "`cast`") == Some(false),
        dependencies: report
            .items(depends_on, "`depends_on`")
            .filter_map(|item| read_dependency(item, &mut report))
            .collect(),
        file_position: report.file_position(document.line),
        description: report.text(description, "`description`").unwrap_or_default().trim_end().to_owned(),
        disabled: report.toggle(deploy, "`deploy`") == Some(false),
        renamed_from,
        tags: report.items(tags, "`tags`").filter_map(|tag| Some(report.text(tag, "a tag")?.to_owned())).collect(),
        file: report.text(file, "`file`").map(|file| PathBuf::from(file.trim().replace('\\', "/"))),
        columns: columns::read(listed, &roles, &mut report),
        system_columns: columns::read_system(
            if lists_system_columns { Yaml::absent() } else { system_columns },
            &mut report,
        ),
        config: config::read(options, kind.as_ref(), &mut report),
        tests: report
            .items(tests, "`tests`")
            .zip(1..)
            .filter_map(|test| data_tests::read_node_test(test, &mut report))
            .collect(),
        key,
        kind,
        ..NodeSpec::default()
    };
    spec.tags.extend(inherited.tags());
    spec.kind.iter().for_each(|kind| inherited.complete(&mut spec.config, kind, document.line, &mut report));
    data_tests::add_freshness(freshness, &mut spec.columns, &mut report);
    add_sources(context, [from, sources, sql], &mut spec, &mut report);
    ReadResult { diagnostics: report.finish(Some(&spec.key)), nodes: vec![spec], incomplete }
}

fn read_key(context: &Context<'_>, name: &Yaml<'_>, location: &Yaml<'_>, report: &mut Report) -> NodeKey {
    let locations = context.reader.locations;
    let name = report.name(name, "`name`").unwrap_or_else(|| Name::parse(&files::stem(context.file)));
    let location = match report.name(location, "`location`") {
        Some(stated) => report.take(location.line, locations.find(&stated)).cloned().unwrap_or(stated),
        None => locations.names.first().cloned().unwrap_or_default(),
    };
    NodeKey { location, name }
}

fn read_kind(context: &Context<'_>, kind: &Yaml<'_>, node_line: u32, report: &mut Report) -> Option<Kind> {
    let Some(name) = report.text(kind, "`type`") else {
        let problem = Problem::new("the node has no `type`");
        report.error(node_line, problem.help("give it one; `nodetype types` lists them"));
        return None;
    };
    report.take(kind.line, context.reader.registry.find(name)).cloned()
}

fn read_dependency(item: &Yaml<'_>, report: &mut Report) -> Option<NodeKey> {
    let Reference { location, name } = Reference::of(report.text(item, "a dependency")?);
    Some(NodeKey { location: location.unwrap_or_default(), name })
}

/// Parses the `renamed_from` key. Its location need not be declared any more.
fn parse_previous_key(context: &Context<'_>, written: &str, key: &NodeKey) -> NodeKey {
    let Reference { location, name } = Reference::of(written);
    let known = |location| context.reader.locations.find(&location).cloned().unwrap_or(location);
    NodeKey { location: location.map_or_else(|| key.location.clone(), known), name }
}

fn add_sources(context: &Context<'_>, [from, sources, sql]: [&Yaml<'_>; 3], spec: &mut NodeSpec, report: &mut Report) {
    let query_name = context.query.and_then(Path::file_name);
    let names_query = query_name.is_some_and(|name| name == sql.text().trim());
    let sql = if names_query { Yaml::absent() } else { sql };
    spec.sources.extend(read_source(from, sql, report));
    if let (Some(_), Some(first)) = (spec.sources.first(), sources.items().first()) {
        let problem = Problem::new("`sources` takes the place of `from` and `sql`");
        report.error(first.line, problem.help("make that one an item of `sources`"));
    }
    for item in report.items(sources, "`sources`") {
        let source = read_listed_source(item, report);
        spec.sources.extend(source);
    }
    let belongs_to_node = |_: &&Path| {
        names_query || !context.is_shared || spec.key.name.matches(&Name::parse(&files::stem(context.file)))
    };
    let Some(query) = context.query.filter(belongs_to_node) else { return };
    let text = match spec.sources.is_empty() {
        true => files::read_text(&context.reader.root.join(query)),
        false => Err(Problem::new("the node has a source of its own too").help("remove one of them")),
    };
    let in_query = |problem: Problem| problem.with_context(query.display());
    if let Some(text) = report.take(spec.file_position.line, text.map_err(in_query)) {
        let start = FilePosition { file: query.into(), line: context.text.lines().count() as u32 + 1 };
        let blank_lines = text[..text.len() - text.trim_start().len()].matches('\n').count() as u32;
        let from = unlinked(text.trim_start(), start.line + blank_lines);
        spec.sources.push(SourceSpec { from, is_query: true, ..SourceSpec::default() });
        spec.query_file = Some(start);
    }
}

fn read_source(from: &Yaml<'_>, sql: &Yaml<'_>, report: &mut Report) -> Option<SourceSpec> {
    let (from, query) = (read_sql(from, "`from`", report), read_sql(sql, "`sql`", report));
    if let Some(query) = &query {
        if from.is_some() {
            report.error(query.line, Problem::new("`sql` takes the place of `from`").help("remove one of them"));
        } else if query.written().ends_with(".sql") && !query.written().contains(' ') {
            let problem = Problem::new(format!("`{}` is not beside this file, under its stem", query.written()));
            report.error(query.line, problem.help("give the two files one name, and omit `sql`"));
        }
    }
    Some(SourceSpec { is_query: query.is_some(), from: query.or(from)?, ..SourceSpec::default() })
}

fn read_listed_source(item: &Yaml<'_>, report: &mut Report) -> Option<SourceSpec> {
    if item.scalar().is_some() {
        return read_source(item, Yaml::absent(), report);
    }
    let [name, from, sql, exprs] = report.keys(item, "a source", ["name", "from", "sql", "exprs"]);
    let create_empty_source = || SourceSpec { from: unlinked("", item.line), ..SourceSpec::default() };
    let mut source = read_source(from, sql, report).unwrap_or_else(create_empty_source);
    report.text(name, "a source's `name`").unwrap_or_default().clone_into(&mut source.name);
    for entry in report.entries(exprs, "`exprs`") {
        source.exprs.extend(columns::read_expr(&entry.value, report).map(|expr| (Name::parse(&entry.key), expr)));
    }
    Some(source)
}

/// Returns `value` as SQL, or `None` if it is blank. Records an error for a non-scalar.
pub(super) fn read_sql(value: &Yaml<'_>, what: &str, report: &mut Report) -> Option<Snippet> {
    report.text(value, what).map(|text| unlinked(text, value.line))
}
