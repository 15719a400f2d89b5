//! Renders DDL as Snowflake SQL.

use super::{Change, ColumnDef, Ddl, IfExists, Lifetime, ObjectKind, PrimaryKey, Table, View};
use crate::name::ObjectName;
use crate::sql;
use crate::sql::{Sql, ToSql, lines};

impl ToSql for Ddl {
    fn write_sql(&self, out: &mut Sql) {
        let guard = |if_exists: &bool| build_optional_clause(*if_exists, || sql!("IF EXISTS "));
        out.push(&match self {
            Self::CreateSchema(name) => sql!("CREATE SCHEMA IF NOT EXISTS {name}"),
            Self::DropSchema { name, if_exists } => sql!("DROP SCHEMA {guard}{name} CASCADE", guard = guard(if_exists)),
            Self::CreateTable { table, if_exists } => create_table(table, *if_exists, &Sql::default()),
            Self::CreateTableAs { table, query, if_exists } => {
                sql!("{create} AS\n{query}", create = create_table(table, *if_exists, &Sql::default()))
            }
            Self::CreateTableLike { table, source, with_rows, if_exists } => {
                let origin = if *with_rows { sql!(" CLONE {source}") } else { sql!(" LIKE {source}") };
                create_table(table, *if_exists, &origin)
            }
            Self::CreateView { view, if_exists } => create_view(view, *if_exists),
            Self::AlterTable { name, change } => sql!("ALTER TABLE {name} {change}"),
            Self::Drop { kind, name, if_exists } => sql!("DROP {kind} {guard}{name}", guard = guard(if_exists)),
        });
    }
}

fn build_optional_clause(present: bool, text: impl FnOnce() -> Sql) -> Sql {
    if present { text() } else { Sql::default() }
}

fn create(kind: &Sql, name: &ObjectName, if_exists: IfExists) -> Sql {
    match if_exists {
        IfExists::Fail => sql!("CREATE {kind} {name}"),
        IfExists::Keep => sql!("CREATE {kind} IF NOT EXISTS {name}"),
        IfExists::Replace => sql!("CREATE OR REPLACE {kind} {name}"),
    }
}

fn create_table(table: &Table, if_exists: IfExists, origin: &Sql) -> Sql {
    let kind = match table.lifetime {
        Lifetime::Permanent => sql!("TABLE"),
        Lifetime::Transient => sql!("TRANSIENT TABLE"),
        Lifetime::Temporary => sql!("TEMPORARY TABLE"),
    };
    let key = build_optional_clause(table.primary_key.is_some(), || sql!(",\n  {table.primary_key}"));
    sql!(
        "{create}{origin}{columns}{cluster}{comment}",
        create = create(&kind, &table.name, if_exists),
        columns = build_optional_clause(!table.columns.is_empty(), || sql!(
            " (\n  {columns}{key}\n)",
            columns = lines(&table.columns)
        )),
        cluster = build_optional_clause(!table.cluster_by.is_empty(), || sql!("\nCLUSTER BY ({table.cluster_by})")),
        comment = build_optional_clause(!table.comment.is_empty(), || sql!("\nCOMMENT = {table.comment}")),
    )
}

fn create_view(view: &View, if_exists: IfExists) -> Sql {
    let columns =
        lines(view.columns.iter().map(|column| sql!("{column.name}{note}", note = build_column_comment(column))));
    sql!(
        "{create}{columns}{grants}{comment}\nAS\n{view.query}",
        create = create(&sql!("VIEW"), &view.name, if_exists),
        columns = build_optional_clause(!columns.is_empty(), || sql!(" (\n  {columns}\n)")),
        grants = build_optional_clause(if_exists == IfExists::Replace, || sql!("\nCOPY GRANTS")),
        comment = build_optional_clause(!view.comment.is_empty(), || sql!("\nCOMMENT = {view.comment}")),
    )
}

fn build_column_comment(column: &ColumnDef) -> Sql {
    build_optional_clause(!column.comment.is_empty(), || sql!(" COMMENT {column.comment}"))
}

impl ToSql for ColumnDef {
    fn write_sql(&self, out: &mut Sql) {
        out.push(&self.name);
        out.push_static(" ");
        out.push(&self.data_type);
        if let Some(start) = self.identity_start {
            out.push(&sql!(" IDENTITY START {start} INCREMENT 1", start = Sql::from_user_text(&start.to_string())));
        } else if let Some(default) = &self.default {
            out.push(&sql!(" DEFAULT {default}"));
        }
        if self.not_null {
            out.push_static(" NOT NULL");
        }
        out.push(&build_column_comment(self));
    }
}

impl ToSql for PrimaryKey {
    fn write_sql(&self, out: &mut Sql) {
        let Self { name, columns } = self;
        out.push(&sql!("CONSTRAINT {name} PRIMARY KEY ({columns})"));
    }
}

impl ToSql for ObjectKind {
    fn write_sql(&self, out: &mut Sql) {
        out.push_static(match self {
            Self::Table => "TABLE",
            Self::View => "VIEW",
        });
    }
}

impl ToSql for Change {
    fn write_sql(&self, out: &mut Sql) {
        out.push(&match self {
            Self::RenameTo(name) => sql!("RENAME TO {name}"),
            Self::SetComment(comment) => sql!("SET COMMENT = {comment}"),
            Self::AddColumn(column) => sql!("ADD COLUMN {column}"),
            Self::DropColumn(column) => sql!("DROP COLUMN {column}"),
            Self::RenameColumn { from, to } => sql!("RENAME COLUMN {from} TO {to}"),
            Self::SetDataType { column, data_type } => sql!("ALTER COLUMN {column} SET DATA TYPE {data_type}"),
            Self::SetNotNull { column, not_null: true } => sql!("ALTER COLUMN {column} SET NOT NULL"),
            Self::SetNotNull { column, not_null: false } => sql!("ALTER COLUMN {column} DROP NOT NULL"),
            Self::DropDefault(column) => sql!("ALTER COLUMN {column} DROP DEFAULT"),
            Self::SetColumnComment { column, comment } => sql!("ALTER COLUMN {column} COMMENT {comment}"),
            Self::AddPrimaryKey(key) => sql!("ADD {key}"),
            Self::DropPrimaryKey => sql!("DROP PRIMARY KEY"),
            Self::ClusterBy(expressions) => sql!("CLUSTER BY ({expressions})"),
            Self::DropClusteringKey => sql!("DROP CLUSTERING KEY"),
            Self::ResumeRecluster => sql!("RESUME RECLUSTER"),
        });
    }
}
