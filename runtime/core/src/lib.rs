//! The API for node types: the model, the derives, and SQL building.
//!
//! Checking turns a project into a [`Graph`] of [`Node`]s; each node then generates its desired [`Object`] and the
//! [`Script`] that loads it. This crate reads no file, parses no SQL, opens no connection and names no node type.
//!
//! To write a type, start at the derive [`macro@NodeType`].
//!
//! ```
//! use nodetype::{LoadOptions, NodeType, Registry};
//!
//! /// Keeps every row that it has seen, once.
//! #[derive(NodeType)]
//! #[node(name = "archive", create_as(table))]
//! #[stage("Insert", sql = "INSERT INTO {this} ({columns}) SELECT * FROM {source} EXCEPT SELECT {columns} FROM {this}")]
//! struct Archive {
//!     #[option(flatten, omit(order_by, truncate_before))]
//!     load: LoadOptions,
//! }
//!
//! let registry = Registry::default().with::<Archive>();
//! assert_eq!(registry.find("archive")?.info().description, "Keeps every row that it has seen, once.");
//! # Ok::<(), nodetype::Problem>(())
//! ```

// The derives generate `::nodetype` paths, and this crate uses them too.
extern crate self as nodetype;

pub mod coalesce;
mod column;
mod data_test;
mod data_type;
pub mod ddl;
mod deploy;
mod diagnostic;
mod emit;
mod family;
mod fingerprint;
mod graph;
mod history;
mod kind;
mod name;
mod node;
pub mod options;
mod positions;
mod real_rows;
mod revision;
mod settings;
mod snippet;
pub mod sql;
mod surrogate_keys;
mod system_column;
mod utc_casts;

pub use column::{AsWritten, Column, Origin};
pub use data_test::{ColumnTest, Expectation, Test};
pub use data_type::{DataType, Zone};
pub use deploy::{DeployStep, NativeObject};
pub use diagnostic::{Diagnostic, FilePosition, Problem, Problems, Severity, format_count, format_list, suggest_name};
pub use emit::{
    Check, Clock, Context, DeferredView, FirstLoad, HookSchedule, Load, Object, OnFailure, Refresh, Script, Stage, Step,
};
pub use family::{Extensions, Family, FamilyKind};
pub use fingerprint::Fingerprint;
pub use graph::Graph;
pub use history::{Backfill, ReservedRowOption, Validity};
pub use kind::{Kind, NodeType, Registry, TypeInfo};
pub use name::{Name, NodeKey, ObjectName, SchemaName};
pub use node::{CheckStatus, Node, Source};
pub use nodetype_macros::{NodeType, Options, sql};
pub use options::{ColumnRef, Columns, CreateAs, LoadOptions, MultiSource, NodeRef, Options, SqlText};
pub use revision::{RetainedRevisions, Revision, Superseded};
pub use settings::{Settings, SideTable};
pub use snippet::{Snippet, TemplateUse};
pub use sql::{Sql, ToSql};
pub use system_column::SystemColumn;
