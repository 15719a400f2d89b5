//! The context that a type's templates receive for a node, with Coalesce's names.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use minijinja::value::{Serde, merge_maps};
use minijinja::{Value, context};
use nodetype::sql::tokenize_code;
use nodetype::{AsWritten, Clock, Column, ColumnTest, Name, Node, Snippet, Source, Sql};
use serde_json::{Map, Value as Json, json};

use super::options::{
    COLUMN_ATTRIBUTES, MATERIALIZATION, OVERRIDE_SQL, RAW_CONFIG, SystemColumn, TRANSFORM_IN, Widget,
};
use super::{TemplateNode, script};
use crate::context::{self as shapes, Described};
use crate::jinja::Jinja;
use crate::names::Reference;

/// The column flags that represent options of the built-in types.
const OPTION_FLAGS: [(&str, &str); 2] = [("business_key", "isBusinessKey"), ("change_tracking", "isChangeTracking")];

/// Each column's attributes other than its name and type, by case-folded column name.
type Attributes = HashMap<Name, Map<String, Json>>;

pub(super) fn build_context(options: &TemplateNode, node: &Node, jinja: &Jinja) -> Value {
    let parents = node.sources.iter().map(|source| find_source_parents(node, source)).collect();
    let upstream = node.parents.iter().map(|parent| (parent.index, collect_parent_attributes(parent))).collect();
    let view = View { options, node, attributes: collect_attributes(options, node), parents, upstream };
    // Templates compare options with literals, and a secret marker would make them unequal.
    let mut config = view.config();
    jinja.secrets().remove_markers(&mut config);
    let state = Value::from(Serde(json!({
        "node": view.node(),
        "config": config,
        "columns": view.columns(0),
        "sources": (0..node.sources.len()).map(|index| view.source(index)).collect::<Json>(),
        "storageLocations": shapes::build_storage_locations(&jinja.names().locations),
    })));
    // The planner computes changes from deployed state, so templates get no `currentState` and create from scratch.
    let functions = context! {
        desiredState => state.clone(),
        stage => Value::from_function(script::stage),
        test_stage => Value::from_function(script::test_stage),
    };
    merge_maps([state, functions])
}

/// Adds the definition's system columns, which in Coalesce the editor does.
pub(super) fn add_system_columns(options: &TemplateNode, node: &mut Node) {
    let system_columns = options.get_system_columns(node);
    let listed = if system_columns.is_empty() { Attributes::new() } else { collect_attributes(options, node) };
    for system in system_columns {
        let name = system.resolve_column_name(node);
        let is_flagged =
            |column: &Column| listed.get(&column.name.to_folded()).is_some_and(|on| on.contains_key(&system.flag));
        if !node.columns.iter().any(is_flagged) {
            let transform = Some(system.transform.trim()).filter(|text| !text.is_empty()).unwrap_or("NULL");
            let exprs = vec![
                Snippet::from_sql(Sql::from_user_text(transform), node.file_position.line);
                node.sources.len().max(1)
            ];
            let data_type = system.data_type.parse().unwrap_or_default();
            let as_written = AsWritten { data_type: system.data_type.as_str().into(), flags: Box::default() };
            let column =
                Column { name, line: node.file_position.line, data_type, exprs, as_written, ..Column::default() };
            node.columns.insert(if system.is_first { 0 } else { node.columns.len() }, column);
        }
    }
}

impl SystemColumn {
    fn resolve_column_name(&self, node: &Node) -> Name {
        Name::exact(self.name.replace("{{NODE_NAME}}", node.key.name.as_str()))
    }
}

fn collect_attributes(options: &TemplateNode, node: &Node) -> Attributes {
    let (list, mut attributes) = (&options.shared.options, Attributes::new());
    for (name, own) in options.value(COLUMN_ATTRIBUTES).as_object().into_iter().flatten() {
        attributes.insert(Name::parse(name).to_folded(), own.as_object().cloned().unwrap_or_default());
    }
    let mut flag =
        |name: Name, flag: &str| attributes.entry(name.to_folded()).or_default().insert(flag.into(), true.into());
    for ((field, (widget, _)), value) in list.fields.iter().zip(&list.widgets).zip(&options.values) {
        let names = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter_map(Json::as_str);
        names.filter(|_| *widget == Widget::Flag).for_each(|name| _ = flag(Name::parse(name), field.name));
    }
    let added = options
        .get_system_columns(node)
        .iter()
        .filter(|system| node.find_column(&system.resolve_column_name(node)).is_some());
    added.for_each(|system| _ = flag(system.resolve_column_name(node), &system.flag));
    attributes
}

fn collect_parent_attributes(parent: &Node) -> Attributes {
    if let Some(options) = parent.options::<TemplateNode>() {
        return collect_attributes(options, parent);
    }
    let mut attributes = Attributes::new();
    let mut flag =
        |name: &Name, flag: &str| attributes.entry(name.to_folded()).or_default().insert(flag.into(), true.into());
    for column in &parent.columns {
        column.as_written.flags.iter().for_each(|own| _ = flag(&column.name, own));
    }
    for (option, own) in OPTION_FLAGS {
        let lists = parent.config.iter().filter(|(name, _)| *name == option).filter_map(|(_, value)| value.as_array());
        lists.flatten().filter_map(Json::as_str).for_each(|name| _ = flag(&Name::parse(name), own));
    }
    attributes
}

fn find_source_parents<'a>(node: &'a Node, source: &Source) -> IndexMap<usize, &'a Node> {
    let named = node.find_parents_in(source.from.sql.as_str()).into_iter().map(|(_, parent)| parent);
    let implied: HashSet<_> = node.implied_parents.iter().collect();
    let unnamed = node.parents.iter().map(AsRef::as_ref);
    let unnamed = unnamed.filter(|parent| !node.has_several_sources() && !implied.contains(&parent.key));
    named.chain(unnamed).map(|parent| (parent.index, parent)).collect()
}

struct View<'a> {
    options: &'a TemplateNode,
    node: &'a Node,
    attributes: Attributes,
    /// For each source, the parents that it reads, by their indices in the graph.
    parents: Vec<IndexMap<usize, &'a Node>>,
    /// The attributes of each parent's columns, by its index in the graph.
    upstream: HashMap<usize, Attributes>,
}

impl View<'_> {
    /// Returns an option's value, or else its default.
    fn option(&self, name: &str) -> &Json {
        let list = &self.options.shared.options;
        let default = list.position(name).and_then(|index| list.widgets.get(index)).map(|(_, default)| default);
        match (self.options.value(name), default) {
            (Json::Null, Some(default)) => default,
            (value, _) => value,
        }
    }

    fn node(&self) -> Json {
        let (node, script) = (self.node, self.option(OVERRIDE_SQL).as_str());
        let mut outline = build_outline(node);
        outline["materializationType"] = self.option(MATERIALIZATION).clone();
        shapes::build_node(outline, node.sources.len(), script, &node.tests, |test| test.query.sql.as_str())
    }

    fn config(&self) -> Json {
        let entry = |(name, widget, _): (&str, Widget, _)| {
            let value = match (widget, self.option(name)) {
                (Widget::Column, Json::String(name)) => self.with_columns(&json!({"column": name})),
                (Widget::Table, rows @ Json::Array(_)) => json!({"items": self.with_columns(rows)}),
                (_, value) => self.with_columns(value),
            };
            (name.to_owned(), value)
        };
        let mut config: Map<_, _> = self.options.shared.options.shown().map(entry).collect();
        let raw = self.option(RAW_CONFIG).as_object().into_iter().flatten();
        config.extend(raw.map(|(name, value)| (name.clone(), self.with_columns(value))));
        config.retain(|_, value| !value.is_null());
        config.into()
    }

    /// Returns `value` with each `{column: NAME}` replaced by that column's context.
    fn with_columns(&self, value: &Json) -> Json {
        let named = value["column"].as_str().and_then(|name| self.node.find_column(&Name::parse(name)));
        match (value, named) {
            (Json::Object(entries), Some(column)) if entries.len() == 1 => self.column(column, 0, true),
            (Json::Object(entries), _) => entries.iter().map(|(key, entry)| (key, self.with_columns(entry))).collect(),
            (Json::Array(items), _) => items.iter().map(|item| self.with_columns(item)).collect(),
            (scalar, _) => scalar.clone(),
        }
    }

    fn source(&self, index: usize) -> Json {
        #[rustfmt::skip]
        const CLAUSES: [&str; 14] = [
            "WHERE", "JOIN", "LEFT", "RIGHT", "FULL", "INNER", "CROSS", "GROUP", "HAVING", "QUALIFY", "ORDER", "LIMIT",
            "WITH", "SELECT",
        ];
        let Some(source) = self.node.sources.get(index) else { return Json::Null };
        let from = source.from.sql.as_str();
        let has_table = tokenize_code(from).next().is_some_and(|first| !CLAUSES.iter().any(|clause| first.is(clause)));
        let dependency = |parent: &&Node| {
            (build_outline(parent), parent.columns.iter().map(|column| self.upstream_column(parent, column)).collect())
        };
        let join = if has_table { format!("FROM {from}") } else { from.to_owned() };
        shapes::build_source(&source.name, &join, self.parents[index].values().map(dependency), self.columns(index))
    }

    fn upstream_column(&self, parent: &Node, column: &Column) -> Json {
        describe_column(column, self.upstream.get(&parent.index))
    }

    fn columns(&self, source: usize) -> Json {
        self.node.columns.iter().map(|column| self.column(column, source, true)).collect()
    }

    fn column(&self, column: &Column, source: usize, with_hash_inputs: bool) -> Json {
        let expr = column.exprs.get(source).map_or("NULL", |expr| expr.sql.as_str());
        let passthrough = self.find_passthrough_column(expr, source);
        let is_read =
            |(parent, _): &(&Node, _)| self.parents.get(source).is_none_or(|read| read.contains_key(&parent.index));
        let inputs = column.inputs.iter().filter_map(|&origin| self.node.find_upstream_column(origin)).filter(is_read);
        let upstream = passthrough.map_or_else(|| inputs.collect(), |passthrough| vec![passthrough]).into_iter();
        let upstream = upstream.map(|(parent, own)| (build_outline(parent), self.upstream_column(parent, own)));
        let test = |test: &ColumnTest| {
            let (name, query) =
                nodetype::Context { node: self.node, clock: Clock::Live }.build_column_test(column, &test.expects);
            json!({"name": name, "templateString": query})
        };
        let value = describe_column(column, Some(&self.attributes));
        let is_stated = value[TRANSFORM_IN].as_array().is_some_and(|sources| sources.contains(&source.into()));
        let is_blank = !is_stated && (passthrough.is_some() || expr == "NULL") || value.get("hashDetails").is_some();
        let mut value = shapes::build_mapped_column(value, if is_blank { "" } else { expr }, expr, upstream);
        value["tests"] = column.tests.iter().map(test).collect();
        if let Some(Json::Array(inputs)) = value.pointer_mut("/hashDetails/columns").filter(|_| with_hash_inputs) {
            let named = inputs.iter().filter_map(|name| self.node.find_column(&Name::parse(name.as_str()?)));
            *inputs = named.map(|input| self.column(input, source, false)).collect();
        }
        value
    }

    /// Returns the upstream column that `expr` references without a transformation.
    fn find_passthrough_column(&self, expr: &str, source: usize) -> Option<(&Node, &Column)> {
        let Reference { location: table, name } = Reference::parse(expr)?;
        let mut parents = self
            .parents
            .get(source)?
            .values()
            .filter(|parent| table.as_ref().is_none_or(|table| parent.key.name == *table));
        parents.find_map(|parent| Some((&**parent, parent.find_column(&name)?)))
    }
}

fn build_outline(node: &Node) -> Json {
    let id = node.id.clone().unwrap_or_else(|| node.key.to_string());
    shapes::build_outline(&id, &node.key, &node.description, if node.is_view() { "view" } else { "table" })
}

fn describe_column(column: &Column, attributes: Option<&Attributes>) -> Json {
    let mut attributes = attributes.and_then(|all| all.get(&column.name.to_folded())).cloned().unwrap_or_default();
    if let Some(system) = column.system.filter(|system| !system.coalesce.is_empty()) {
        attributes.insert(system.coalesce.to_owned(), true.into());
    }
    let described = Described {
        id: column.id.as_deref().unwrap_or(column.name.as_str()),
        name: &column.name,
        data_type: &column.as_written.format_name(&column.data_type),
        not_null: column.not_null,
        default: column.default.as_ref().map_or("", |default| default.sql.as_str()),
        description: &column.description,
        attributes,
    };
    described.into_json()
}
