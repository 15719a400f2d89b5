//! A node as its file stores it. Ids are strings, regardless of their YAML type.

use std::path::Path;

use nodetype::{ColumnTest, Expectation, FilePosition, Name, NodeKey, OnFailure, Problem, Test};
use serde_json::{Map, Value};

use super::layout::members;
use super::leftover_mappings::remove_leftovers;
use crate::files;
use crate::link::unlinked;
use crate::report::LineError;
use crate::yaml::{self, Yaml};

/// The `sql_type` of a source.
pub const SOURCE_TYPE: &str = "Source";
/// The `sql_type` assigned to a node that is a `.sql` file.
pub const SQL_FILE_TYPE: &str = ".sql";

/// Keys of a column that are not attributes of its node's type.
#[rustfmt::skip]
const COLUMN_KEYS: [&str; 17] = [
    "name", "dataType", "nullable", "description", "defaultValue", "columnReference", "sourceColumnReferences", "config",
    "appliedColumnTests", "hashDetails", "hashedColumns", "hashColumns", "acceptedValues", "keyColumnType",
    "systemColumnType", "transform", "columnType",
];

#[derive(Debug, Default)]
pub struct RawNode {
    pub id: String,
    pub key: NodeKey,
    pub file_position: FilePosition,
    /// The error that prevented reading the file. The other fields are then inferred from its name and text.
    pub line_error: Option<LineError>,
    pub warnings: Vec<LineError>,
    pub sql_type: String,
    pub type_line: u32,
    pub materialization: String,
    pub description: String,
    pub disabled: bool,
    pub overrides_sql: bool,
    pub config: Map<String, Value>,
    pub config_line: u32,
    pub columns: Vec<RawColumn>,
    /// Indices into `columns`, sorted by column id.
    by_id: Vec<usize>,
    pub mappings: Vec<Mapping>,
    pub tests: Vec<Test>,
}

#[derive(Debug, Default)]
pub struct RawColumn {
    pub id: String,
    pub name: Name,
    pub line: u32,
    pub data_type: String,
    pub not_null: bool,
    pub description: String,
    pub default: String,
    pub tests: Vec<ColumnTest>,
    /// The column's flags and the values that node type options set on it, except false and blank ones.
    pub attributes: Map<String, Value>,
    pub hash: Option<Hash>,
    /// The column's value for each mapping, by mapping index.
    pub values: Vec<ColumnValue>,
}

#[derive(Debug)]
pub struct Hash {
    pub algorithm: String,
    /// The ids of columns of the same node.
    pub inputs: Vec<String>,
}

#[derive(Debug)]
pub struct ColumnValue {
    pub transform: String,
    pub line: u32,
    /// The upstream node id and column id, which are passed through unless there is a transform.
    pub upstream: Option<(String, String)>,
    /// The node and column ids of the transform's other declared inputs.
    pub further_inputs: Vec<(String, String)>,
}

/// One source of a node.
#[derive(Debug)]
pub struct Mapping {
    pub name: String,
    pub join: String,
    pub line: u32,
    pub dependencies: Vec<NodeKey>,
    /// Each alias of the join, with its node's id.
    pub aliases: Vec<(String, String)>,
    pub custom_sql: String,
}

impl RawNode {
    pub fn column(&self, id: &str) -> Option<&RawColumn> {
        let first = self.by_id.partition_point(|&index| self.columns[index].id.as_str() < id);
        self.columns.get(*self.by_id.get(first)?).filter(|column| column.id == id)
    }

    /// Returns the SQL that may override the node's create script.
    pub fn script(&self) -> Option<&str> {
        self.mappings.first().map(|mapping| mapping.custom_sql.trim()).filter(|script| !script.is_empty())
    }

    /// Returns `value` with each column id replaced by the result of `show`. A deleted column becomes null.
    pub fn with_columns(&self, value: &Value, show: &impl Fn(&RawColumn) -> Value) -> Value {
        match (value.get("columnCounter"), value) {
            (Some(id), _) => self.column(&id.as_str().map_or_else(|| id.to_string(), Into::into)).map(show).into(),
            (_, Value::Array(items)) => items.iter().map(|item| self.with_columns(item, show)).collect(),
            (_, Value::Object(map)) => map.iter().map(|(key, entry)| (key, self.with_columns(entry, show))).collect(),
            (_, scalar) => scalar.clone(),
        }
    }
}

impl RawColumn {
    pub fn flags(&self) -> impl Iterator<Item = &String> {
        self.attributes.iter().filter(|(_, value)| **value == true).map(|(flag, _)| flag)
    }
}

/// Returns the nodes of a file, which has one unless it is in the legacy layout.
pub fn read_file(root: &Path, path: &Path) -> Vec<RawNode> {
    let file_position = FilePosition { file: path.into(), line: 1 };
    let text = match files::read_text(&root.join(path)) {
        Ok(text) => text,
        Err(problem) => return vec![create_unreadable_node(file_position, "", LineError::new(1, problem))],
    };
    if files::has_extension(path, &["sql"]) {
        let id = text.split_once("@id(").and_then(|(_, rest)| rest.split(')').next()).unwrap_or_default();
        let id = id.trim_matches(['"', '\'', ' ']).to_owned();
        return vec![RawNode {
            id,
            sql_type: SQL_FILE_TYPE.to_owned(),
            type_line: 1,
            ..create_node_from_path(file_position)
        }];
    }
    let read = |document: &Yaml<'_>| match document.get("operation").is_null() {
        true => read_steps(document, &file_position),
        false => vec![read_node(document, document.get("id"), &file_position)],
    };
    match yaml::documents(&text).map(|documents| documents.iter().flat_map(read).collect::<Vec<_>>()) {
        Ok(nodes) if !nodes.is_empty() && nodes.iter().all(|node| !node.key.location.as_str().is_empty()) => nodes,
        Ok(_) => {
            let problem = Problem::new("the file is not a Coalesce node with an `operation` and its `locationName`");
            vec![create_unreadable_node(
                file_position,
                &text,
                LineError::new(1, problem.help("restore it from git, or remove it")),
            )]
        }
        Err(line_error) => vec![create_unreadable_node(file_position, &text, line_error)],
    }
}

/// Returns the nodes of the legacy layout's `steps`.
pub fn read_steps(document: &Yaml<'_>, file_position: &FilePosition) -> Vec<RawNode> {
    members(document.get("steps")).map(|(_, step)| read_node(step, step.get("stepCounter"), file_position)).collect()
}

fn create_node_from_path(file_position: FilePosition) -> RawNode {
    let stem = files::stem(&file_position.file);
    let (location, name) = stem.split_once('-').unwrap_or(("", &stem));
    RawNode {
        key: NodeKey { location: Name::exact(location), name: Name::exact(name) },
        file_position,
        ..RawNode::default()
    }
}

fn create_unreadable_node(file_position: FilePosition, text: &str, line_error: LineError) -> RawNode {
    let value = |key: &str| Some(text.lines().find_map(|line| line.strip_prefix(key))?.trim_matches([' ', '"', '\'']));
    let mut node = RawNode {
        id: value("id:").unwrap_or_default().into(),
        line_error: Some(line_error),
        ..create_node_from_path(file_position)
    };
    if let (Some(location), Some(name)) = (value("  locationName:"), value("name:")) {
        node.key = NodeKey { location: Name::exact(location), name: Name::exact(name) };
    }
    node
}

fn read_node(node: &Yaml<'_>, id: &Yaml<'_>, file_position: &FilePosition) -> RawNode {
    let operation = node.get("operation");
    let (metadata, config) = (operation.get("metadata"), operation.get("config"));
    let name = [operation.get("name"), node.get("name")].into_iter().find(|name| !name.text().is_empty());
    let is_source = operation.get("type").text() == "sourceInput";
    let columns: Vec<RawColumn> = metadata.get("columns").items().iter().map(read_column).collect();
    let mut by_id: Vec<usize> = (0..columns.len()).collect();
    by_id.sort_by_key(|&index| &columns[index].id);
    let mut read = RawNode {
        id: id.text().to_owned(),
        key: read_key(operation.get("locationName"), name.unwrap_or(Yaml::absent())),
        file_position: file_position.with_line(node.line),
        line_error: None,
        warnings: Vec::new(),
        sql_type: if is_source { SOURCE_TYPE } else { operation.get("sqlType").text() }.to_owned(),
        type_line: operation.get("sqlType").line,
        materialization: operation.get("materializationType").text().to_owned(),
        description: operation.get("description").text().trim_end().to_owned(),
        disabled: operation.get("deployEnabled").toggle() == Some(false),
        overrides_sql: operation.get("overrideSQL").toggle() == Some(true),
        config: config.entries().iter().map(|entry| (entry.key.to_string(), entry.value.to_json())).collect(),
        config_line: config.line,
        columns,
        by_id,
        mappings: metadata.get("sourceMapping").items().iter().map(read_mapping).collect(),
        tests: metadata.get("appliedNodeTests").items().iter().filter_map(read_test).collect(),
    };
    if !is_source {
        remove_leftovers(&mut read, operation.get("isMultisource").toggle());
    }
    read
}

fn read_key(location: &Yaml<'_>, name: &Yaml<'_>) -> NodeKey {
    NodeKey { location: Name::exact(location.text()), name: Name::exact(name.text()) }
}

fn read_column(column: &Yaml<'_>) -> RawColumn {
    let owned = |key| column.get(key).text().to_owned();
    let own_attributes = column.entries().iter().filter(|entry| !COLUMN_KEYS.contains(&&*entry.key));
    let attributes =
        own_attributes.chain(column.get("config").entries()).map(|entry| (&entry.key, entry.value.to_json()));
    let is_set = |value: &Value| !value.is_null() && *value != false && *value != "";
    let is_tested = |test: &str| column.get("appliedColumnTests").get(test).toggle() == Some(true);
    let tests = [("hasNull", Expectation::NotNull.into()), ("isDistinct", Expectation::Unique.into())];
    let hash = Some(column.get("hashDetails")).filter(|details| !details.is_null()).map(|details| Hash {
        algorithm: details.get("hashAlgorithm").text().to_owned(),
        inputs: column
            .get("hashedColumns")
            .items()
            .iter()
            .map(|input| input.get("columnCounter").text().into())
            .collect(),
    });
    RawColumn {
        id: column.get("columnReference").get("columnCounter").text().to_owned(),
        name: Name::exact(column.get("name").scalar().unwrap_or_default()),
        line: column.get("name").line,
        data_type: owned("dataType"),
        not_null: column.get("nullable").toggle() == Some(false),
        description: column.get("description").text().trim_end().to_owned(),
        default: owned("defaultValue"),
        tests: tests.into_iter().filter(|(id, _)| is_tested(id)).map(|(_, test)| test).collect(),
        attributes: attributes
            .filter(|(_, value)| is_set(value))
            .map(|(key, value)| (key.to_string(), value))
            .collect(),
        hash,
        values: column.get("sourceColumnReferences").items().iter().map(read_value).collect(),
    }
}

fn read_value(value: &Yaml<'_>) -> ColumnValue {
    let transform = value.get("transform");
    let mut inputs = value.get("columnReferences").items().iter().map(|input| {
        let (node, column) = (input.get("stepCounter").text(), input.get("columnCounter").text());
        // The editor stores the id `0` for a column that was never mapped.
        let is_mapped = ![node, column].iter().any(|id| ["", "0"].contains(id));
        is_mapped.then(|| (node.to_owned(), column.to_owned()))
    });
    ColumnValue {
        transform: transform.text().trim().to_owned(),
        line: transform.line.max(value.line),
        upstream: inputs.next().flatten(),
        further_inputs: inputs.flatten().collect(),
    }
}

fn read_mapping(mapping: &Yaml<'_>) -> Mapping {
    let join = mapping.get("join").get("joinCondition");
    let dependency = |node: &Yaml<'_>| read_key(node.get("locationName"), node.get("nodeName"));
    let has_name = |node: &&Yaml<'_>| !node.get("nodeName").text().is_empty();
    Mapping {
        name: mapping.get("name").text().to_owned(),
        join: join.text().to_owned(),
        line: join.line.max(mapping.line),
        dependencies: mapping.get("dependencies").items().iter().filter(has_name).map(dependency).collect(),
        aliases: members(mapping.get("aliases")).map(|(alias, id)| (alias.to_owned(), id.text().to_owned())).collect(),
        custom_sql: mapping.get("customSQL").get("customSQL").text().to_owned(),
    }
}

fn read_test(test: &Yaml<'_>) -> Option<Test> {
    let query = Some(test.get("templateString")).filter(|query| !query.text().trim().is_empty())?;
    Some(Test {
        name: Some(test.get("name").text()).filter(|name| !name.is_empty()).unwrap_or("Test").to_owned(),
        query: unlinked(query.text(), query.line),
        before: test.get("runOrder").text().eq_ignore_ascii_case("before"),
        on_failure: match test.get("continueOnFailure").toggle() {
            Some(false) => OnFailure::Halt,
            _ => OnFailure::Continue,
        },
    })
}
