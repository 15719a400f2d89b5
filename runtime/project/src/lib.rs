//! Turns a project's files into the [model](nodetype_check::spec::Project).
//!
//! [`ProjectConfig::open`] reads only the settings. [`ProjectConfig::read`] then reads the nodes in two parallel
//! passes: the reader for the project's format parses each file into specs, and once every name is known, linking
//! renders their Jinja.

mod coalesce;
mod context;
mod families;
mod files;
mod hash;
mod import;
mod jinja;
mod link;
mod names;
mod native;
mod parameters;
mod project_config;
mod project_index;
mod report;
mod secrets;
mod select;
mod template;
mod undeclared;
mod variables;
mod yaml;

pub use import::{Imported, Note, import_workspace};
pub use native::{ListedColumn, with_columns};
pub use project_config::{Loaded, Overrides, ProjectConfig, WarehouseConfig};
pub use project_index::ProjectIndex;
pub use secrets::{Secrets, TextKind};
pub use select::Selection;
pub use yaml::write as write_yaml;
