//! A node's document, without ids and default values.

use nodetype::options::TextKind;
use nodetype::{CheckStatus, Kind, Name, Node, Problem, Test};
use nodetype_check::spec::{NodeSpec, OptionSpec, SourceSpec};
use serde_json::{Map, Value};

use super::columns;
use super::sql::Rewriter;
use crate::link::source_name;
use crate::names::Reference;
use crate::template::EXACT_COLUMNS;

/// The node that is being written.
#[derive(Clone, Copy)]
pub(super) struct ImportedNode<'a> {
    pub spec: &'a NodeSpec,
    pub kind: &'a Kind,
    pub checked: &'a Node,
    /// The stem of its file.
    pub stem: &'a str,
    /// Templates read the node's columns, so the spelling of their types matters.
    pub is_seen_by_templates: bool,
    /// The node has a template type whose definition has `systemColumns`.
    pub has_template_system_columns: bool,
    /// Errors that the spec does not record, and that would otherwise be lost.
    pub line_errors: &'a [Problem],
}

/// A map that omits null values and empty collections.
#[derive(Default)]
pub(super) struct Document(pub Map<String, Value>);

impl Document {
    pub fn put(&mut self, key: &str, value: impl Into<Value>) {
        match value.into() {
            Value::Null => {}
            Value::Array(items) if items.is_empty() => {}
            Value::Object(entries) if entries.is_empty() => {}
            value => _ = self.0.insert(key.to_owned(), value),
        }
    }

    pub fn put_if(&mut self, is_needed: bool, key: &str, value: impl Into<Value>) {
        self.put(key, is_needed.then_some(value));
    }
}

pub(super) fn build_document(subject: &ImportedNode<'_>, sql: &mut Rewriter<'_>) -> Value {
    let (ImportedNode { spec, kind, checked, .. }, names) = (*subject, sql.jinja.names());
    let mut document = Document::default();
    document.put_if(Name::parse(subject.stem) != spec.key.name, "name", spec.key.name.to_written());
    document.put("type", kind.name());
    document.put_if(
        names.locations.names.first() != Some(&spec.key.location),
        "location",
        spec.key.location.to_written(),
    );
    document.put_if(!spec.description.is_empty(), "description", &*spec.description);
    document.put_if(checked.disabled, "deploy", false);
    document.put("broken", subject.line_errors.iter().map(|line_error| &*line_error.message).collect::<Vec<_>>());
    document.put("tags", spec.tags.clone());
    let mut sources: Vec<Value> =
        spec.sources.iter().enumerate().map(|listed| serialize_source(listed, spec, sql)).collect();
    match sources.as_mut_slice() {
        [from @ Value::String(_)] => document.put("from", from.take()),
        _ => document.put("sources", sources),
    }
    columns::add(subject, sql, &mut document);
    // A workspace keeps the values of hidden options, which are errors in a native project. Checking has dropped them.
    let is_checked = checked.check_status != CheckStatus::Invalid && !checked.columns.is_empty();
    let options =
        spec.config.iter().filter(|given| !is_checked || checked.config.iter().any(|(name, _)| *name == given.name));
    let mut config = Document(options.map(|given| (given.name.clone(), serialize_option(given, kind, sql))).collect());
    config.put_if(subject.has_template_system_columns, EXACT_COLUMNS, true);
    document.put("config", config.0);
    document.put("tests", spec.tests.iter().map(|given| serialize_test(given, sql)).collect::<Value>());
    sql.links.extend(checked.implied_parents.iter().cloned());
    let unlinked = checked.parents.iter().filter(|parent| !sql.links.contains(&parent.key));
    document.put("depends_on", unlinked.map(|parent| names.shortest(&parent.key)).collect::<Value>());
    document.0.into()
}

fn serialize_source((index, source): (usize, &SourceSpec), spec: &NodeSpec, sql: &mut Rewriter<'_>) -> Value {
    let from = sql.snippet(&source.from);
    let bare = Reference::parse(&from).and_then(|named| sql.jinja.names().find(&named, Some(&spec.key)).ok());
    sql.links.extend(bare.cloned());
    let mut document = Document::default();
    let first = bare.or(spec.dependencies.first().filter(|_| spec.sources.len() == 1));
    let is_unknown = first.is_none() && spec.sources.len() > 1;
    document.put_if(is_unknown || source.name != source_name(first, index), "name", &*source.name);
    document.put_if(!from.is_empty(), "from", &*from);
    document.put(
        "exprs",
        source.exprs.iter().map(|(name, expr)| (name.to_written(), sql.snippet(expr))).collect::<Value>(),
    );
    if document.0.len() == 1 && !from.is_empty() { from.into() } else { document.0.into() }
}

fn serialize_option(option: &OptionSpec, kind: &Kind, sql: &mut Rewriter<'_>) -> Value {
    let mut written = option.template.clone().unwrap_or_else(|| option.value.clone());
    let Some(field) = kind.field(&option.name) else { return written };
    let mut rendered = Vec::new();
    field.visit_fields(&mut option.value.clone(), &mut |_, text| rendered.push(text.clone()));
    let mut rendered = rendered.into_iter();
    field.visit_fields(&mut written, &mut |kind, text| match (kind, rendered.next()) {
        (TextKind::Sql, Some(rendered)) => *text = sql.text(text, &rendered),
        (TextKind::Node, _) => sql.links.extend(sql.jinja.names().find(&Reference::of(text), None).ok().cloned()),
        _ => {}
    });
    written
}

fn serialize_test(test: &Test, sql: &mut Rewriter<'_>) -> Value {
    let mut document = Document::default();
    document.put("name", &*test.name);
    document.put("sql", sql.snippet(&test.query));
    document.put_if(test.before, "when", "before");
    document.put_if(test.on_failure != nodetype::OnFailure::Halt, "continue_on_failure", true);
    document.0.into()
}
