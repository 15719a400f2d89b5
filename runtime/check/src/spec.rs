//! A project as its files state it: what every reader produces, and [`check`](crate::check()) consumes.
//!
//! Templates are already rendered and references resolved. Nothing has been compared with upstream nodes yet.

use std::path::PathBuf;

use nodetype::{
    AsWritten, ColumnTest, DataType, Diagnostic, Extensions, FilePosition, Fingerprint, Kind, Name, NodeKey,
    ObjectName, SchemaName, Snippet, Test,
};
use serde_json::Value;

/// All nodes of a project, resolved for one environment.
#[derive(Clone, Debug, Default)]
pub struct Project {
    /// The nodes, in any order.
    pub nodes: Vec<NodeSpec>,
    /// The schema that contains the state and the nodes' side tables.
    pub state_schema: SchemaName,
    /// The reader's diagnostics. An error that names a node makes that node invalid.
    pub diagnostics: Vec<Diagnostic>,
    /// Set when a file could not be read, so `nodes` may be incomplete.
    pub incomplete: bool,
}

/// One node.
#[derive(Clone, Debug, Default)]
pub struct NodeSpec {
    /// The node's location and name.
    pub key: NodeKey,
    /// An id that is stable across renames, if the format has one.
    pub id: Option<String>,
    /// The position of the node's definition.
    pub file_position: FilePosition,
    /// The separate file that contains the query, if any. Line numbers from its `line` on refer to that file.
    pub query_file: Option<FilePosition>,
    /// The node's table or view in this environment.
    pub object: ObjectName,
    /// The node's type. `None` only if an error was reported for it.
    pub kind: Option<Kind>,
    /// Becomes the object's comment.
    pub description: String,
    /// The node is not created, and is dropped if it was.
    pub disabled: bool,
    /// The object belongs to another environment, and is only read.
    pub deferred: bool,
    /// The node's previous key.
    pub renamed_from: Option<NodeKey>,
    /// Labels for selection.
    pub tags: Vec<String>,
    /// The CSV or Parquet file that supplies a source's rows on DuckDB, relative to the project.
    pub file: Option<PathBuf>,
    /// The sources of the node's rows.
    pub sources: Vec<SourceSpec>,
    /// The nodes that must load before this one. Each is in the project.
    pub dependencies: Vec<NodeKey>,
    /// The `dependencies` that only the type's SQL references. Set by checking.
    pub implied_dependencies: Vec<NodeKey>,
    /// The listed columns. If empty, or if a source is a whole query, the first source defines them.
    pub columns: Vec<ColumnSpec>,
    /// If the node is a view, its columns are not cast to their declared types.
    pub types_are_notes: bool,
    /// `columns` includes the node's system columns, so its type adds none.
    pub lists_system_columns: bool,
    /// Changes to the system columns that its type adds.
    pub system_columns: Vec<SystemColumnSpec>,
    /// The node's type's options.
    pub config: Vec<OptionSpec>,
    /// The settings of each registered [`Family`](nodetype::Family).
    pub families: Extensions,
    /// The node's tests.
    pub tests: Vec<Test>,
    /// The fingerprint of the SQL that the project's macros generated for the node, if any.
    pub macro_output: Option<Fingerprint>,
    /// See [`Node::template_use`](nodetype::Node::template_use).
    pub template_use: nodetype::TemplateUse,
    /// The node was read from a Coalesce workspace. Hidden options are then dropped without an error.
    pub from_coalesce: bool,
}

impl NodeSpec {
    /// Returns the file position of the node's `line`.
    pub fn file_position_of(&self, line: u32) -> FilePosition {
        self.file_position.resolve_line(line, self.query_file.as_ref())
    }
}

/// One of a node's sources.
#[derive(Clone, Debug, Default)]
pub struct SourceSpec {
    /// Names the source's load stage.
    pub name: String,
    /// The SQL that follows `FROM`, without that word; empty for a select list alone.
    pub from: Snippet,
    /// `from` is instead a whole `SELECT`, whose select list gives the node's columns.
    pub is_query: bool,
    /// Expressions that override the columns' own for this source.
    pub exprs: Vec<(Name, Snippet)>,
}

/// One listed column.
#[derive(Clone, Debug, Default)]
pub struct ColumnSpec {
    /// The column's name.
    pub name: Name,
    /// An id that is stable across renames, if the format has one.
    pub id: Option<String>,
    /// The line that lists the column.
    pub line: u32,
    /// The expression. `None` selects the upstream column of the same name.
    pub expr: Option<Snippet>,
    /// The declared type. If unknown, it is inferred from `expr`.
    pub data_type: DataType,
    /// Whether NULL is rejected.
    pub not_null: bool,
    /// The column's default.
    pub default: Option<Snippet>,
    /// The description. `None` inherits that of the upstream column.
    pub description: Option<String>,
    /// The column's previous name.
    pub renamed_from: Option<Name>,
    /// The column's tests.
    pub tests: Vec<ColumnTest>,
    /// The column replaces a Coalesce hash whose formula is not published, so the values may differ.
    pub unverified_hash: bool,
    /// The role of the system column that this is, in a node that lists them.
    pub role: Option<&'static str>,
    /// The properties that only templates read.
    pub as_written: AsWritten,
}

/// A change to a system column.
#[derive(Clone, Debug, Default)]
pub struct SystemColumnSpec {
    /// The column's role, or its default name.
    pub which: String,
    /// Overrides for the name, type, description or expression. An empty name keeps the default name.
    pub column: ColumnSpec,
}

/// One entry of a node's `config`.
#[derive(Clone, Debug, Default)]
pub struct OptionSpec {
    /// The option's name, as written.
    pub name: String,
    /// With templates rendered and nodes resolved: see [`Field::visit_fields`](nodetype::options::Field::visit_fields).
    pub value: Value,
    /// The user's own value, if rendering changed it.
    pub template: Option<Value>,
    /// The entry is a directory default, so it is dropped without an error if its rule hides it.
    pub is_inherited: bool,
    /// The line of the entry.
    pub line: u32,
}
