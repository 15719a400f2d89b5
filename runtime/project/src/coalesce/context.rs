//! The Jinja context for a stored node's joins, transforms, hooks, tests and override.

use std::sync::{Arc, OnceLock};

use minijinja::Value;
use minijinja::value::{Enumerator, Object, Serde};
use nodetype::NodeKey;
use serde_json::{Value as Json, json};

use super::Nodes;
use super::mapper::Mapper;
use super::stored::{RawColumn, RawNode};
use crate::context::{self, Described, MAPPING_ERROR};
use crate::jinja::Jinja;

const PARTS: [&str; 5] = ["node", "config", "columns", "sources", "storageLocations"];

pub(super) fn build_context(node: &Arc<RawNode>, nodes: &Arc<Nodes>, jinja: &Arc<Jinja>) -> Value {
    let (node, nodes, jinja) = (node.clone(), nodes.clone(), jinja.clone());
    Value::from_object(Context { node, nodes, jinja, parts: Default::default() })
}

/// Few nodes use the context, so each part is built lazily.
#[derive(Debug)]
struct Context {
    node: Arc<RawNode>,
    nodes: Arc<Nodes>,
    jinja: Arc<Jinja>,
    parts: [OnceLock<Value>; PARTS.len()],
}

impl Object for Context {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let key = key.as_str()?;
        if key == "desiredState" {
            return Some(Value::from_dyn_object(self.clone()));
        }
        let part = &self.parts[PARTS.iter().position(|part| *part == key)?];
        Some(part.get_or_init(|| Serde(self.part(key)).into()).clone())
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Str(&PARTS)
    }
}

impl Context {
    fn part(&self, name: &str) -> Json {
        let node = &*self.node;
        match name {
            "node" => {
                let script = node.script().filter(|_| node.overrides_sql);
                context::build_node(build_outline(node), node.mappings.len(), script, &node.tests, |test| {
                    test.query.written()
                })
            }
            "config" => {
                let column = |column: &RawColumn| self.column(&mut self.mapper(), column, 0, true);
                node.with_columns(&node.config.clone().into(), &column)
            }
            "columns" => self.columns(0),
            "sources" => (0..node.mappings.len()).map(|index| self.source(index)).collect(),
            _ => context::build_storage_locations(&self.jinja.names().locations),
        }
    }

    fn mapper(&self) -> Mapper<'_> {
        Mapper::new(&self.nodes, &self.node, false)
    }

    fn source(&self, index: usize) -> Json {
        let mapping = &self.node.mappings[index];
        // The stored list can be out of date.
        let mut keys: indexmap::IndexSet<NodeKey> = mapping.dependencies.iter().cloned().collect();
        keys.extend(self.jinja.find_links(&mapping.join, &self.node.key));
        let parents = keys.iter().filter_map(|key| self.nodes.by_key.get(key));
        let parents =
            parents.map(|parent| (build_outline(parent), parent.columns.iter().map(describe_column).collect()));
        context::build_source(&mapping.name, &mapping.join, parents, self.columns(index))
    }

    fn columns(&self, source: usize) -> Json {
        let mut mapper = self.mapper();
        self.node.columns.iter().map(|column| self.column(&mut mapper, column, source, true)).collect()
    }

    fn column(&self, mapper: &mut Mapper<'_>, column: &RawColumn, source: usize, with_hash_inputs: bool) -> Json {
        let (mut value, stored) = (describe_column(column), column.values.get(source));
        let expr = mapper.expr(column, source).unwrap_or_else(|line_error| {
            value[MAPPING_ERROR] = line_error.problem.message.into();
            None
        });
        if let Some(hash) = &column.hash {
            let inputs = hash.inputs.iter().filter_map(|id| self.node.column(id)).filter(|_| with_hash_inputs);
            let inputs: Json = inputs.map(|input| self.column(mapper, input, source, false)).collect();
            value["hashDetails"] = json!({"algorithm": hash.algorithm, "columns": inputs});
        }
        let inputs = stored.into_iter().flat_map(|stored| stored.upstream.iter().chain(&stored.further_inputs));
        let upstream = inputs.filter_map(|(node, column)| {
            let parent = self.nodes.by_id.get(node)?;
            Some((build_outline(parent), describe_column(parent.column(column)?)))
        });
        let transform = stored.map_or("", |stored| &stored.transform);
        context::build_mapped_column(value, transform, expr.as_ref().map_or("NULL", |expr| expr.written()), upstream)
    }
}

fn build_outline(node: &RawNode) -> Json {
    context::build_outline(&node.id, &node.key, &node.description, &node.materialization)
}

fn describe_column(column: &RawColumn) -> Json {
    let RawColumn { id, name, data_type, not_null, default, description, attributes, .. } = column;
    Described { id, name, data_type, not_null: *not_null, default, description, attributes: attributes.clone() }
        .into_json()
}
