//! The table `KEY_LOG`, which keeps the highest surrogate key that each table has had.
//!
//! A new table's generator starts above it, so no key is issued twice even if its row or its table is gone. Rows are
//! only inserted, because an update would lock the table for the length of each load's transaction.

use nodetype::ddl::{ColumnDef, Table};
use nodetype::sql::cast;
use nodetype::{DataType, Name, Node, ObjectName, SchemaName, Sql, sql};

use crate::probe_results::Probe;

/// The statements on the key log of one environment.
#[derive(Clone, Debug)]
pub struct KeyLog<'a> {
    /// The table's name.
    pub table: ObjectName,
    project: &'a str,
    environment: &'a str,
}

impl<'a> KeyLog<'a> {
    /// Creates a handle to the key log in `state_schema`.
    pub fn new(state_schema: &SchemaName, project: &'a str, environment: &'a str) -> Self {
        Self { table: state_schema.qualify_object(Name::exact("KEY_LOG")), project, environment }
    }

    /// Returns the table's definition.
    pub fn define_table(&self) -> Table {
        let texts = ["PROJECT", "ENVIRONMENT", "OBJECT_NAME"].map(|name| (name, DataType::TEXT));
        let columns = texts.into_iter().chain([("HIGHEST_KEY", DataType::INTEGER)]);
        let columns = columns.map(|(name, data_type)| ColumnDef::new(Name::exact(name), data_type)).collect();
        Table { name: self.table.clone(), columns, ..Table::default() }
    }

    /// Returns the statement that logs the highest stored key of each of `nodes`; `None` if none generates keys.
    pub fn record_keys<'n>(&self, nodes: impl IntoIterator<Item = &'n Node>) -> Option<Sql> {
        let Self { table, project, environment } = self;
        let select_highest = |node: &Node| {
            let key = node.columns.iter().find(|column| column.is_identity())?;
            let (name, highest) = (node.object.to_string(), cast(sql!("MAX({key})"), &DataType::INTEGER));
            Some(sql!("SELECT {project}, {environment}, {name}, {highest} FROM {node.object}"))
        };
        let rows = sql::join("\nUNION ALL ", nodes.into_iter().filter_map(select_highest));
        (!rows.is_empty()).then(|| sql!("INSERT INTO {table}\n{rows}"))
    }

    /// Returns the query for the name of each table that has a row in the log.
    pub fn select_names(&self) -> Sql {
        sql!("SELECT DISTINCT OBJECT_NAME FROM {table}", table = self.table)
    }

    /// Returns the statement that deletes the environment's rows.
    pub fn delete_rows(&self) -> Sql {
        let Self { table, project, environment } = self;
        sql!("DELETE FROM {table} WHERE PROJECT = {project} AND ENVIRONMENT = {environment}")
    }

    /// Returns an idempotent statement that copies the highest key of `old_name` to the table `new_name`.
    pub(crate) fn copy_keys(&self, old_name: &ObjectName, new_name: &ObjectName) -> Sql {
        let Self { table, project, environment } = self;
        let (Probe { value, from }, new_name) = (self.probe_highest(&[old_name]), new_name.to_string());
        sql!("INSERT INTO {table} SELECT {project}, {environment}, {new_name}, {value} FROM {from}")
    }

    pub(crate) fn probe_highest(&self, names: &[&ObjectName]) -> Probe {
        let names: Vec<String> = names.iter().map(ToString::to_string).collect();
        Probe {
            value: sql!("MAX(HIGHEST_KEY)"),
            from: sql!("{table} WHERE OBJECT_NAME IN ({names})", table = self.table),
        }
    }
}
