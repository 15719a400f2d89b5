//! A checked node: what node types, the planner and the executor read.

use std::any::Any;
use std::collections::HashMap;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use crate::column::{Column, Origin};
use crate::data_test::Test;
use crate::diagnostic::{FilePosition, Severity};
use crate::emit::DeferredView;
use crate::family::Extensions;
use crate::fingerprint::Fingerprint;
use crate::kind::{Kind, NodeType};
use crate::name::{Name, NodeKey, ObjectName, SchemaName};
use crate::options::{CreateAs, NodeRef};
use crate::settings::Settings;
use crate::snippet::{Snippet, TemplateUse};
use crate::sql;
use crate::sql::{Token, tokenize_code};

/// A node with its options parsed and its columns resolved.
pub struct Node {
    /// The node's index in the [`Graph`](crate::Graph), greater than those of its dependencies.
    pub index: usize,
    /// The node's location and name.
    pub key: NodeKey,
    /// An id that is stable across renames, if the format has one.
    pub id: Option<String>,
    /// The position of the node's definition.
    pub file_position: FilePosition,
    /// The file that contains its query, if that is a separate file: see [`FilePosition::resolve_line`].
    pub query_file: Option<FilePosition>,
    /// The node's table or view.
    pub object: ObjectName,
    /// The schema of its side tables.
    pub state_schema: SchemaName,
    /// The node's type.
    pub kind: Kind,
    /// Whether the node can be deployed and loaded.
    pub check_status: CheckStatus,
    /// Becomes the object's comment.
    pub description: String,
    /// The object is not created, and is dropped if it exists.
    pub disabled: bool,
    /// The object belongs to another environment, and is only read.
    pub deferred: bool,
    /// For a deferred view that loads [inline](Settings::is_inlined): its definition in the other environment.
    pub deferred_view: OnceLock<DeferredView>,
    /// The node's previous key.
    pub renamed_from: Option<NodeKey>,
    /// Labels for selection.
    pub tags: Vec<String>,
    /// The file that supplies a source's rows on DuckDB, relative to the project.
    pub file: Option<PathBuf>,
    /// The node was read from a Coalesce workspace.
    pub from_coalesce: bool,
    /// The nodes that it depends on.
    pub parents: Vec<Arc<Node>>,
    /// The `parents` that only the type's SQL references: see [`Settings::reads`].
    pub implied_parents: Vec<NodeKey>,
    /// The sources of the node's rows.
    pub sources: Vec<Source>,
    /// All its columns in order, system columns included.
    pub columns: Vec<Column>,
    /// The node's tests.
    pub tests: Vec<Test>,
    /// The project's settings for each [`Family`](crate::Family), unless they could not be read.
    pub families: Extensions,
    /// The runtime settings that the node's options configure.
    pub settings: Settings,
    /// The options that differ from their defaults, as the user wrote them.
    pub config: Vec<(&'static str, serde_json::Value)>,
    /// The SQL of each option that may contain a parameter's or a variable's value, and the template of that SQL.
    pub rendered_options: Vec<(String, String)>,
    /// The line of each option that the node's file sets.
    pub option_lines: Vec<(&'static str, u32)>,
    /// The fingerprint of the SQL that the project's macros generated for the node, if any.
    pub macro_output: Option<Fingerprint>,
    /// What its Jinja depends on besides the node's own text.
    pub template_use: TemplateUse,
    /// The node's type's struct, with the options filled in.
    pub options: Box<dyn NodeType>,
}

/// Whether a node passed its checks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CheckStatus {
    /// The node and all its ancestors passed.
    Valid,
    /// The node has errors.
    Invalid,
    /// The node depends on this invalid node.
    Blocked(NodeKey),
}

/// One of a node's sources.
#[derive(Clone, Debug)]
pub struct Source {
    /// Names the source's load stage.
    pub name: String,
    /// The SQL that follows `FROM`; empty for a select list alone.
    pub from: Snippet,
}

impl Node {
    /// Returns whether the node only declares an existing table.
    pub fn is_source(&self) -> bool {
        self.kind.info().is_source
    }

    /// Returns whether the node is a view.
    pub fn is_view(&self) -> bool {
        self.settings.create_as == CreateAs::View
    }

    /// Returns whether the node or one of its columns has a test.
    pub fn has_tests(&self) -> bool {
        !self.tests.is_empty() || self.columns.iter().any(|column| !column.tests.is_empty())
    }

    /// Returns whether a run writes to the node's table.
    pub fn is_loaded(&self) -> bool {
        !self.is_view() && !self.settings.passive
    }

    /// Returns the column `name`, or else the one that matches it case-insensitively.
    pub fn find_column(&self, name: &Name) -> Option<&Column> {
        let exact = self.columns.iter().find(|column| column.name == *name);
        exact.or_else(|| self.columns.iter().find(|column| column.name.matches(name)))
    }

    /// Returns the system column with this role.
    pub fn find_system_column(&self, role: &str) -> Option<&Column> {
        self.columns.iter().find(|column| column.role() == Some(role))
    }

    /// Returns the columns that are not system columns.
    pub fn data_columns(&self) -> impl Iterator<Item = &Column> + Clone {
        self.columns.iter().filter(|column| column.system.is_none())
    }

    /// Returns the columns that the sources supply: data columns, and system columns with an expression.
    pub fn selected_columns(&self) -> impl Iterator<Item = &Column> + Clone {
        self.columns.iter().filter(|column| column.is_selected())
    }

    /// Returns the parent that an option names.
    pub fn find_parent(&self, named: &NodeRef) -> Option<&Node> {
        self.parents.iter().map(Arc::as_ref).find(|parent| named.names(&parent.key))
    }

    /// Returns the byte range of each reference to a parent's object in `text`, outside comments and strings.
    pub fn find_parents_in(&self, text: &str) -> Vec<(Range<usize>, &Node)> {
        Self::find_references(self.parents.iter().map(Arc::as_ref), text)
    }

    /// Returns the byte range of each reference to one of `nodes` in `text`, in order.
    pub(crate) fn find_references<'a>(
        nodes: impl Iterator<Item = &'a Self>,
        text: &str,
    ) -> Vec<(Range<usize>, &'a Self)> {
        let mut by_name: HashMap<&Name, Vec<&Node>> = HashMap::new();
        nodes.for_each(|node| by_name.entry(&node.object.name).or_default().push(node));
        let mention = |token: Token<'_>| {
            by_name.get(&token.name()?)?.iter().find_map(|node| {
                let before = text[..token.end()].strip_suffix(sql!("{node.object}").as_str())?;
                (!before.ends_with('.')).then(|| (before.len()..token.end(), *node))
            })
        };
        tokenize_code(text).filter_map(mention).collect()
    }

    /// Returns the parent and the column that `origin` refers to.
    pub fn find_upstream_column(&self, origin: Origin) -> Option<(&Node, &Column)> {
        let parent = self.parents.get(origin.parent as usize)?;
        Some((parent, parent.columns.get(origin.column as usize)?))
    }

    /// Returns `text`, which the node's type built from its options, with the template of each rendered option.
    pub fn restore_option_templates(&self, text: &str) -> String {
        self.rendered_options.iter().fold(text.to_owned(), |text, (sql, template)| text.replace(sql, template))
    }

    /// Returns the name of one of its [`SideTable`](crate::SideTable)s.
    pub fn side_table_name(&self, purpose: &str) -> ObjectName {
        self.state_schema.qualify_object(Name::exact(self.object.to_string())).with_suffix(purpose)
    }

    /// Returns the node's options, if its type is `T`.
    pub fn options<T: NodeType>(&self) -> Option<&T> {
        (self.options.as_ref() as &dyn Any).downcast_ref()
    }

    /// Returns the severity of an error that Coalesce accepts: a warning for its nodes, so its workspaces still open.
    pub fn severity_unless_tolerated(&self) -> Severity {
        if self.from_coalesce { Severity::Warning } else { Severity::Error }
    }

    /// Returns whether the node has more than one source. Used in `visible_if` rules.
    pub fn has_several_sources(&self) -> bool {
        self.sources.len() > 1
    }

    /// Returns whether the first column of `option` is a date or a timestamp. Used in `visible_if` rules.
    pub fn is_time<'a, C: AsRef<Name> + 'a>(&self, option: impl IntoIterator<Item = &'a C>) -> bool {
        let column = option.into_iter().next().and_then(|name| self.find_column(name.as_ref()));
        column.is_some_and(|column| column.data_type.is_time())
    }
}

impl std::fmt::Debug for Node {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Node").field("key", &self.key).field("kind", &self.kind).finish_non_exhaustive()
    }
}
