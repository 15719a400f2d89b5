//! Tests the parsing of user-written DDL.

use nodetype::ddl::{Change, ColumnDef, Ddl, IfExists, Lifetime, ObjectKind, PrimaryKey, Table, View};
use nodetype::{DataType, Name, SchemaName, Sql, sql};
use nodetype_sql::parse_ddl;

/// Parses `statement` and returns it rendered on one line, or its error.
fn parse_and_render(statement: &str) -> String {
    match parse_ddl(statement) {
        Ok(Some(statements)) => {
            let rendered = sql::join("; ", statements);
            rendered.as_str().replace('"', "").split_whitespace().collect::<Vec<_>>().join(" ")
        }
        Ok(None) => "not DDL".to_owned(),
        Err(error) => error.to_string(),
    }
}

#[test]
fn statements_parse_as_expected() {
    for case in include_str!("cases/ddl.txt").lines() {
        let (statement, expected) = case.split_once(" ==> ").unwrap();
        assert_eq!(parse_and_render(statement), expected, "{statement}");
    }
}

#[test]
fn rendered_ddl_round_trips() {
    let special_name = || Name::exact("it's \"odd\"");
    let comment = || "a 'note'; with \\ and\nlines".to_owned();
    let schema = SchemaName { database: Some(special_name()), name: Name::exact("PRIMARY") };
    let name = schema.qualify_object(special_name());
    let column = |data_type: &str| ColumnDef::new(special_name(), data_type.parse().unwrap());
    let default = Some(Sql::from_user_text("CASE WHEN 1 IS NOT NULL THEN NULL ELSE IFF(TRUE, 'a,b', ')') END"));
    let full = ColumnDef { default, not_null: true, comment: comment(), ..column("VARCHAR(9) COLLATE 'en-ci'") };
    let key = PrimaryKey { name: special_name(), columns: vec![special_name(), Name::exact("B")] };
    let cluster_by = vec![Sql::from_user_text("LEFT(a, 2)"), Sql::from_user_text("b")];
    let table = Table {
        name: name.clone(),
        lifetime: Lifetime::Transient,
        columns: vec![
            ColumnDef { identity_start: Some(7), ..column("INT") },
            ColumnDef { default: Some(Sql::from_user_text("NULL")), ..column("TIMESTAMP_TZ(3)") },
            column("VECTOR(FLOAT, 3)"),
            full.clone(),
        ],
        primary_key: Some(key.clone()),
        cluster_by: cluster_by.clone(),
        comment: comment(),
    };
    let query = Sql::from_user_text("-- first\nSELECT 1 AS a -- last");
    let scratch = Table { name: name.clone(), lifetime: Lifetime::Temporary, ..Table::default() };
    let columns = vec![ColumnDef { comment: comment(), ..ColumnDef::new(special_name(), DataType::Unknown) }];
    let view = View { name: name.clone(), columns, query: query.clone(), comment: comment() };
    let changes = [
        Change::RenameTo(name.clone()),
        Change::SetComment(comment()),
        Change::AddColumn(full),
        Change::DropColumn(special_name()),
        Change::RenameColumn { from: special_name(), to: Name::exact("TO") },
        Change::SetDataType { column: special_name(), data_type: DataType::INTEGER },
        Change::SetNotNull { column: special_name(), not_null: true },
        Change::SetNotNull { column: special_name(), not_null: false },
        Change::DropDefault(special_name()),
        Change::SetColumnComment { column: special_name(), comment: comment() },
        Change::AddPrimaryKey(key),
        Change::DropPrimaryKey,
        Change::ClusterBy(cluster_by),
        Change::DropClusteringKey,
        Change::ResumeRecluster,
    ];
    let others = [
        Ddl::CreateSchema(schema.clone()),
        Ddl::DropSchema { name: schema, if_exists: true },
        Ddl::CreateTable { table: table.clone(), if_exists: IfExists::Keep },
        Ddl::CreateTableAs { table, query: query.clone(), if_exists: IfExists::Fail },
        Ddl::CreateTableLike {
            table: scratch.clone(),
            source: name.clone(),
            with_rows: true,
            if_exists: IfExists::Fail,
        },
        Ddl::CreateTableLike {
            table: scratch.clone(),
            source: name.clone(),
            with_rows: false,
            if_exists: IfExists::Keep,
        },
        Ddl::CreateTableAs { table: scratch, query, if_exists: IfExists::Replace },
        Ddl::CreateView { view, if_exists: IfExists::Replace },
        Ddl::Drop { kind: ObjectKind::View, name: name.clone(), if_exists: false },
    ];
    for ddl in changes.into_iter().map(|change| Ddl::AlterTable { name: name.clone(), change }).chain(others) {
        assert_eq!(parse_ddl(sql!("{ddl}").as_str()), Ok(Some(vec![ddl])));
    }
}
