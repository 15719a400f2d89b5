//! `ALTER TABLE`. If DuckDB's `ALTER TABLE` cannot make a change, the table is copied.

use nodetype::ddl::{Change, ColumnDef, IfExists, ObjectKind};
use nodetype::{DataType, Name, ObjectName, format_list};

use super::batch::Batch;
use super::object_metadata::{Key, ObjectMetadata};
use super::quote::identifier;
use super::rules::{self, check};
use crate::Result;

/// How a change is applied to the DuckDB table.
enum Method {
    /// The change affects only the stored record.
    Record,
    Statement(String),
    /// An action of DuckDB's `ALTER TABLE`.
    Alter(String),
    Copy,
}

impl Batch<'_> {
    pub fn alter(&mut self, name: &ObjectName, change: &Change) -> Result<()> {
        let old = self.scope.require(name, ObjectKind::Table)?;
        let mut new = ObjectMetadata::clone(&old);
        let method = self.apply(change, &mut new)?;
        let unused: Vec<_> = old.sequences().filter(|number| new.sequences().all(|kept| kept != *number)).collect();
        self.forget(&old);
        match method {
            Method::Record => self.put(new),
            Method::Statement(statement) => {
                self.push(statement);
                self.put(new);
            }
            // A copy also removes the table's dependency on a sequence that will be dropped.
            Method::Alter(action) if !old.is_indexed && unused.is_empty() => {
                self.push(format!("ALTER TABLE {} {action}", old.path()));
                self.put(new);
            }
            Method::Alter(_) | Method::Copy => self.copy(&old, new, change),
        }
        self.drop_sequences(unused);
        match change {
            Change::AddColumn(ColumnDef { name, comment, .. }) if !comment.is_empty() => {
                self.push(old.column_comment_statement(name, comment));
            }
            _ => {}
        }
        Ok(())
    }

    /// Applies `change` to the metadata `table`. Fails if Snowflake would reject the change.
    fn apply(&mut self, change: &Change, table: &mut ObjectMetadata) -> Result<Method> {
        match change {
            Change::RenameTo(name) => self.rename(table, name),
            Change::AddColumn(column) => self.add_column(table, column),
            Change::DropColumn(name) => drop_column(table, name),
            Change::RenameColumn { from, to } => rename_column(table, from, to),
            Change::SetDataType { column, data_type } => set_type(table, column, data_type),
            Change::SetNotNull { column, not_null } => self.set_not_null(table, column, *not_null),
            Change::DropDefault(name) => drop_default(table, name),
            Change::SetComment(comment) => {
                table.header.comment.clone_from(comment);
                Ok(Method::Statement(table.comment_statement()))
            }
            Change::SetColumnComment { column, comment } => {
                table.column_mut(column)?.definition.comment.clone_from(comment);
                Ok(Method::Statement(table.column_comment_statement(column, comment)))
            }
            Change::AddPrimaryKey(key) => {
                key.columns.iter().try_for_each(|column| table.column_mut(column).map(drop))?;
                let old = table.header.primary_key.replace(key.clone());
                check(old.is_none(), || format!("{} has a primary key already", table.name())).map(|()| Method::Record)
            }
            Change::DropPrimaryKey => {
                let old = table.header.primary_key.take();
                check(old.is_some(), || format!("{} has no primary key", table.name()))?;
                Ok(if table.is_indexed { Method::Copy } else { Method::Record })
            }
            Change::ClusterBy(expressions) => {
                table.header.cluster_by.clone_from(expressions);
                Ok(Method::Record)
            }
            Change::DropClusteringKey => {
                table.header.cluster_by.clear();
                Ok(Method::Record)
            }
            Change::ResumeRecluster => Ok(Method::Record),
        }
    }

    fn rename(&self, table: &mut ObjectMetadata, to: &ObjectName) -> Result<Method> {
        let (old, new) = (table.key(), Key::new(to, table.is_temporary()));
        if old != new {
            self.should_create(to, &new, ObjectKind::Table, IfExists::Fail)?;
        }
        table.header.name = to.clone();
        let stays = old.schema == new.schema;
        Ok(if stays { Method::Alter(format!("RENAME TO {}", table.bare_name())) } else { Method::Copy })
    }

    fn add_column(&mut self, table: &mut ObjectMetadata, column: &ColumnDef) -> Result<Method> {
        check_name_is_free(table, &column.name)?;
        rules::check_added_column(column, || self.has_rows(table))?;
        let mut column = self.new_column(column)?;
        column.added_with_default = column.definition.default.is_some();
        let method = match column.length_check() {
            None if column.sequence.is_none() => Method::Alter(format!("ADD COLUMN {}", column.declaration())),
            _ => Method::Copy,
        };
        table.columns.push(column);
        Ok(method)
    }

    fn set_not_null(&mut self, table: &mut ObjectMetadata, name: &Name, not_null: bool) -> Result<Method> {
        let column = &mut table.column_mut(name)?.definition;
        column.not_null = not_null;
        let needs_empty_table = not_null && column.data_type.is_semi_structured();
        check(!needs_empty_table || !self.has_rows(table)?, || {
            format!("cannot make the semi-structured column {name} NOT NULL in a table that has rows")
        })?;
        let verb = if not_null { "SET" } else { "DROP" };
        Ok(Method::Alter(format!("ALTER COLUMN {} {verb} NOT NULL", identifier(name))))
    }

    fn has_rows(&mut self, table: &ObjectMetadata) -> Result<bool> {
        Ok(self.flush()?.connection.prepare(&format!("SELECT 1 FROM {} LIMIT 1", table.path()))?.exists([])?)
    }

    fn copy(&mut self, old: &ObjectMetadata, new: ObjectMetadata, change: &Change) {
        let kept = old.columns.iter().map(|column| &column.definition.name).filter_map(|name| match change {
            Change::DropColumn(dropped) if dropped.matches(name) => None,
            Change::RenameColumn { from, to } if from.matches(name) => {
                Some(format!("{} AS {}", identifier(name), identifier(to)))
            }
            _ => Some(identifier(name)),
        });
        let staging_table = self.create_staging_table(&new);
        self.push(format!(
            "INSERT INTO {} BY NAME SELECT {} FROM {}",
            staging_table.path(),
            format_list(kept),
            old.path()
        ));
        self.push(format!("DROP TABLE {}", old.path()));
        self.promote(&staging_table, new);
    }
}

fn drop_column(table: &mut ObjectMetadata, name: &Name) -> Result<Method> {
    table.column_mut(name)?;
    rules::check_not_clustered_by(&table.header, name)?;
    table.columns.retain(|column| !column.definition.name.matches(name));
    check(!table.columns.is_empty(), || format!("cannot drop {name}, the only column of {}", table.name()))?;
    table.header.primary_key.take_if(|key| key.columns.iter().any(|column| column.matches(name)));
    Ok(Method::Alter(format!("DROP COLUMN {}", identifier(name))))
}

fn rename_column(table: &mut ObjectMetadata, from: &Name, to: &Name) -> Result<Method> {
    rules::check_not_clustered_by(&table.header, from)?;
    if !from.matches(to) {
        check_name_is_free(table, to)?;
    }
    table.column_mut(from)?.definition.name = to.clone();
    let in_key = table.header.primary_key.iter_mut().flat_map(|key| &mut key.columns);
    in_key.filter(|column| column.matches(from)).for_each(|column| *column = to.clone());
    Ok(Method::Alter(format!("RENAME COLUMN {} TO {}", identifier(from), identifier(to))))
}

fn set_type(table: &mut ObjectMetadata, name: &Name, data_type: &DataType) -> Result<Method> {
    let column = table.column_mut(name)?;
    rules::check_type_change(&column.definition, data_type)?;
    let old_check = column.length_check();
    column.definition.data_type = data_type.clone();
    column.duckdb_type = nodetype_sql::to_duckdb_type(data_type)?;
    Ok(match column.length_check() == old_check {
        true => Method::Alter(format!("ALTER COLUMN {} SET DATA TYPE {}", identifier(name), column.duckdb_type)),
        false => Method::Copy,
    })
}

fn drop_default(table: &mut ObjectMetadata, name: &Name) -> Result<Method> {
    let column = table.column_mut(name)?;
    check(!column.added_with_default, || format!("cannot drop the default of {name}, as ADD COLUMN gave it"))?;
    (column.definition.default, column.definition.identity_start) = (None, None);
    (column.duckdb_default, column.sequence) = (None, None);
    Ok(Method::Alter(format!("ALTER COLUMN {} DROP DEFAULT", identifier(name))))
}

fn check_name_is_free(table: &ObjectMetadata, name: &Name) -> Result<()> {
    let is_taken = table.columns.iter().any(|column| column.definition.name.matches(name));
    check(!is_taken, || format!("{} has a column {name} already", table.name()))
}
