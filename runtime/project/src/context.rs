//! A node's Jinja context, with Coalesce's names. Type templates and a stored node's SQL receive the same structure.

use minijinja::value::Kwargs;
use minijinja::{Environment, Error, State, Value};
use nodetype::{Name, NodeKey, OnFailure, Problem, Sql, Test, sql};
use serde_json::{Map, Value as Json, json};

use crate::hash;
use crate::jinja::raise;
use crate::names::Locations;

/// The key of a column's expression, for `get_source_transform`.
const EXPRESSION: &str = "$expression";
/// The column attribute that contains the reason why the column has no expression.
pub const MAPPING_ERROR: &str = "mappingFault";

pub fn build_storage_locations(locations: &Locations) -> Json {
    let location = |location: &Name| {
        let schema = locations.schema(location);
        let database = schema.database.as_ref().map_or("", Name::as_str);
        json!({"name": location.as_str(), "database": database, "schema": schema.name.as_str()})
    };
    locations.names.iter().map(location).collect()
}

/// Returns the attributes common to all nodes.
pub fn build_outline(id: &str, key: &NodeKey, description: &str, materialization: &str) -> Json {
    json!({
        "id": id,
        "name": key.name.as_str(),
        "location": {"name": key.location.as_str()},
        "description": description,
        "materializationType": materialization,
    })
}

/// Returns the context of the current node. `query` returns a test's SQL.
pub fn build_node(
    mut outline: Json,
    sources: usize,
    script: Option<&str>,
    tests: &[Test],
    query: fn(&Test) -> &str,
) -> Json {
    let test = |test: &Test| {
        json!({
            "name": test.name, "templateString": query(test), "runOrder": if test.before { "Before" } else { "After" },
            "continueOnFailure": test.on_failure != OnFailure::Halt,
        })
    };
    outline["isMultisource"] = (sources > 1).into();
    outline["override"] = json!({"create": {"enabled": script.is_some(), "script": script.unwrap_or_default()}});
    outline["tests"] = tests.iter().map(test).collect();
    outline
}

/// Returns the context of one source. `dependencies` yields each parent's outline and columns.
pub fn build_source(name: &str, join: &str, dependencies: impl Iterator<Item = (Json, Json)>, columns: Json) -> Json {
    let dependency = |(mut node, columns): (Json, Json)| {
        node["columns"] = columns.clone();
        Json::from_iter([("node", node), ("columns", columns)])
    };
    let dependencies = dependencies.map(dependency).collect();
    Json::from_iter([
        ("name", name.into()),
        ("join", join.into()),
        ("dependencies", dependencies),
        ("columns", columns),
    ])
}

/// The attributes common to all columns.
pub struct Described<'a> {
    pub id: &'a str,
    pub name: &'a Name,
    pub data_type: &'a str,
    pub not_null: bool,
    pub default: &'a str,
    pub description: &'a str,
    pub attributes: Map<String, Json>,
}

impl Described<'_> {
    pub fn into_json(self) -> Json {
        let mut value = Json::from(self.attributes);
        value["id"] = self.id.into();
        value["name"] = self.name.as_str().into();
        value["dataType"] = self.data_type.into();
        value["nullable"] = (!self.not_null).into();
        value["defaultValue"] = self.default.into();
        value["description"] = self.description.into();
        value
    }
}

/// Returns `column` with its mapping for one source. `upstream` yields each input's node and column.
pub fn build_mapped_column(
    mut column: Json,
    transform: &str,
    expr: &str,
    upstream: impl Iterator<Item = (Json, Json)>,
) -> Json {
    column["transform"] = transform.into();
    column["sourceColumns"] = upstream.map(|(node, own)| Json::from_iter([("node", node), ("column", own)])).collect();
    column[EXPRESSION] = expr.into();
    column
}

pub fn add_functions(engine: &mut Environment<'_>) {
    engine.add_function("get_value_by_column_attribute", get_value_by_column_attribute);
    engine.add_function("get_source_transform", get_expression);
    engine.add_function("hash", hash_function);
}

/// Returns `attribute` (by default the name) of the node's first column that has `flag` set.
fn get_value_by_column_attribute(state: &State<'_, '_>, flag: &str, attribute: Option<&str>) -> Result<Value, Error> {
    let is_flagged = |column: &Value| column.get_attr(flag).is_ok_and(|value| value.is_true());
    let flagged = state.lookup("columns").unwrap_or_default().try_iter()?.find(is_flagged);
    flagged.map_or(Ok("".into()), |column| column.get_attr(attribute.unwrap_or("name")))
}

fn get_expression(column: &Value) -> Result<Value, Error> {
    match column.get_attr(MAPPING_ERROR)?.as_str() {
        Some(line_error) => {
            Err(raise(Problem::new(line_error).help("map it again, give it a transform, or remove it")))
        }
        None => column.get_attr(EXPRESSION),
    }
}

/// Implements `hash(columns, algo, datatype)`. `columns` contains columns or column names.
#[expect(clippy::needless_pass_by_value, reason = "the engine passes keyword arguments by value")]
fn hash_function(
    columns: &Value,
    algorithm: Option<&str>,
    data_type: Option<&str>,
    named: Kwargs,
) -> Result<String, Error> {
    let input = |column: Value| match get_expression(&column)?.as_str() {
        Some(expr) => Ok(Sql::from_user_text(expr)),
        None => Ok(sql!("{name}", name = Name::exact(column.to_string()))),
    };
    let inputs = columns.try_iter()?.map(input).collect::<Result<Vec<_>, Error>>()?;
    let algorithm = algorithm.or(named.get("algo")?).unwrap_or_default();
    let data_type = data_type.or(named.get("datatype")?).unwrap_or("STRING").parse();
    let cast = hash::build_hash(algorithm, inputs).and_then(|digest| Ok(sql::cast(digest, &data_type?)));
    cast.map(|cast| cast.to_string()).map_err(raise)
}
