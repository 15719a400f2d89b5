//! Tests that the schemas and the parser accept the same random configs of every type.
#![cfg(test)]

use jsonschema::draft7;
use nodetype::options::{Form, OptionValue};
use nodetype::{CheckStatus, ColumnRef, Graph, Kind, Node, NodeType, Options, Registry, TypeInfo};
use nodetype_schema::{build_config_schema, build_node_schema, build_project_schema, build_ui_schema};
use serde_json::{Value, json};

use crate::random::{NAMES, generate_configs, generate_near_schema, invalid_scalars, sample};

const CASES: usize = 300;

/// Covers edge cases that no built-in type has.
#[derive(NodeType)]
#[node(name = "corners")]
struct Corners {
    /// On unless turned off.
    #[option(default = true)]
    enabled: bool,
    /// Required only while it is shown.
    #[option(required, visible_if = enabled)]
    key: ColumnRef,
    /// Set unless it is emptied, under a name that is a keyword.
    #[option(default = vec![1])]
    r#type: Vec<u16>,
    /// Never null, as null means the default.
    #[option(default = Some(7))]
    limit: Option<i32>,
    /// Has a rule of every form.
    #[option(visible_if = !(r#type.is_empty() || limit == Some(3)) && (limit.is_none() || !enabled))]
    note: String,
    /// Depends on text.
    #[option(visible_if = note != "A")]
    count: u8,
}

/// A type's options and rules, without its own checks of upstream nodes.
struct Parsed(Box<dyn NodeType>);

impl Options for Parsed {
    fn describe(_: &mut Form) {}

    fn value_mut(&mut self, name: &str) -> Option<&mut dyn OptionValue> {
        self.0.value_mut(name)
    }

    fn hidden(&self, node: &Node, shown: bool, hidden: &mut Vec<&'static str>) {
        self.0.hidden(node, shown, hidden);
    }

    fn configure(&self, node: &mut Node) {
        let columns = node.columns.clone();
        self.0.configure(node);
        node.columns = columns;
    }
}

impl NodeType for Parsed {
    fn info() -> TypeInfo {
        TypeInfo::default()
    }
}

fn build_registry() -> Registry {
    nodetype_builtin::builtin().with::<Corners>()
}

fn list_names() -> Vec<Value> {
    [NAMES.map(Value::from).into(), invalid_scalars()].concat()
}

/// Builds a node for each of `configs`. Each has several sources and only time columns, so every fact is true.
fn build_nodes(kind: &Kind, configs: &[Value]) -> Vec<Value> {
    let node = |(index, config)| json!({ "name": format!("N{index}"), "type": kind.name(), "sources": NAMES, "columns": list_names(), "config": config });
    configs.iter().enumerate().map(node).collect()
}

fn parse(kind: &Kind, nodes: &[Value]) -> Graph {
    let (real, form) = (kind.clone(), Form { fields: kind.fields().to_vec(), system_columns: Vec::new() });
    let parsed = Kind::new(TypeInfo { is_source: false, ..kind.info().clone() }, form, move || {
        Box::new(Parsed(real.create_default()))
    });
    let columns: Value = list_names().iter().map(|name| json!({ "name": name, "type": "TIMESTAMP" })).collect();
    let sources: Vec<_> =
        list_names().iter().map(|name| json!({ "name": name, "type": "upstream", "columns": columns })).collect();
    crate::check(&Registry::default().with::<Upstream>().with_kind(parsed), &json!({}), &[&sources, nodes].concat())
        .unwrap()
}

/// A source.
#[derive(NodeType)]
#[node(name = "upstream", source)]
struct Upstream {}

fn get_node(graph: &Graph, index: usize) -> &Node {
    graph.nodes().iter().find(|node| node.key.name.as_str() == format!("N{index}")).unwrap()
}

/// Returns whether `value` contains one of `invalid_scalars`. YAML coerces those to strings, and JSON does not.
fn may_have_bare_text(value: &Value, schema: &Value) -> bool {
    let within = |entry: &Value, key: &str| {
        schema["properties"].get(key).is_none_or(|own| own["x-widget"] != "toggle")
            && may_have_bare_text(entry, &Value::Null)
    };
    match value {
        Value::Array(items) => items.iter().any(|item| may_have_bare_text(item, &Value::Null)),
        Value::Object(entries) => entries.iter().any(|(key, entry)| within(entry, key)),
        scalar => invalid_scalars().contains(scalar),
    }
}

#[test]
fn schemas_accept_what_the_parser_accepts() {
    let registry = build_registry();
    let for_editors = draft7::new(&build_node_schema(&registry)).unwrap();
    for kind in registry.kinds() {
        let (configs, schema) = (generate_configs(kind, CASES), build_config_schema(kind));
        let (nodes, for_forms) = (build_nodes(kind, &configs), draft7::new(&schema).unwrap());
        let (graph, mut accepted) = (parse(kind, &nodes), 0);
        for (index, (config, written)) in configs.iter().zip(&nodes).enumerate() {
            let node = get_node(&graph, index);
            let (is_valid, mut errors) = (node.check_status == CheckStatus::Valid, graph.errors());
            let error = errors.find(|error| error.node.as_ref() == Some(&node.key)).map(ToString::to_string);
            assert_eq!(for_editors.is_valid(written), is_valid, "the node schema on {written}: {error:?}");
            let agrees = for_forms.is_valid(config) == is_valid || is_valid && may_have_bare_text(config, &schema);
            assert!(agrees, "the type's schema on {written}: {error:?}");
            accepted += usize::from(is_valid);
        }
        assert!((CASES / 20..CASES).contains(&accepted), "{kind:?}: {accepted} accepted configs prove little");
    }
}

#[test]
fn forms_show_what_the_predicates_show() {
    for kind in build_registry().kinds() {
        let (graph, layout) = (parse(kind, &build_nodes(kind, &[json!({})])), build_ui_schema(kind));
        let rule =
            |element: &Value| draft7::new(element.pointer("/rule/condition/schema").unwrap_or(&json!(true))).unwrap();
        let children = |element: &Value| element["elements"].as_array().cloned().unwrap();
        let mut controls = Vec::new();
        for group in children(&layout) {
            controls.extend(
                children(&group).iter().map(|control| (control["scope"].clone(), [rule(&group), rule(control)])),
            );
        }
        assert_eq!(controls.len(), kind.fields().len());
        for mut config in generate_configs(kind, CASES) {
            let (mut options, mut hidden) = (kind.create_default(), Vec::new());
            let parses = |name: &String, value: &mut Value| {
                value.is_null() || options.value_mut(name).is_some_and(|option| option.read(value).is_ok())
            };
            config.as_object_mut().unwrap().retain(parses);
            options.hidden(get_node(&graph, 0), true, &mut hidden);
            for (scope, rules) in &controls {
                let is_hidden = hidden.iter().any(|name| *scope == format!("#/properties/{name}"));
                assert_eq!(
                    rules.iter().all(|rule| rule.is_valid(&config)),
                    !is_hidden,
                    "{kind:?}: {scope} with {config}"
                );
            }
        }
    }
}

#[test]
fn the_project_schema_accepts_the_settings_that_parse() {
    let registry = build_registry();
    let schema = draft7::new(&build_project_schema(&registry)).unwrap();
    for family in registry.families() {
        for settings in sample(&generate_near_schema(&family.field.schema), CASES) {
            let result = family.read(settings.clone(), &mut nodetype::Extensions::default());
            assert_eq!(
                schema.is_valid(&json!({ "settings": { family.field.name: settings } })),
                result.is_ok(),
                "{settings}: {result:?}"
            );
        }
    }
}
