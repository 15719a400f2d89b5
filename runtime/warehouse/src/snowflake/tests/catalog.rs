use nodetype::ddl::{Ddl, IfExists, ObjectKind};
use nodetype::{Name, SchemaName};
use nodetype_plan::Existing;

use super::*;

fn schema(name: &str) -> SchemaName {
    SchemaName { database: None, name: Name::exact(name) }
}

#[test]
fn a_thousand_tables_are_read_in_four_queries() {
    let (mock, snowflake) = connect_to_mock();
    let names = || (0..1000).map(|number| format!("T{number}"));
    let table = |name| json!(["DW", name, "BASE TABLE", "YES", "LINEAR(ID, SUBSTR(A, 1, 2))", "It's"]);
    let columns = |name| {
        [
            json!(["DW", name, "ID", "NUMBER", null, "38", "0", null, "NO", null, "YES", "5"]),
            json!(["DW", name, "A", "TEXT", "9", null, null, "en-ci", "YES", "'?'", "NO", null]),
        ]
    };
    let table_fields = &["TABLE_SCHEMA", "TABLE_NAME", "TABLE_TYPE", "IS_TRANSIENT", "CLUSTERING_KEY", "COMMENT"];
    #[rustfmt::skip]
    let column_fields = &[
        "TABLE_SCHEMA", "TABLE_NAME", "COLUMN_NAME", "DATA_TYPE", "CHARACTER_MAXIMUM_LENGTH", "NUMERIC_PRECISION",
        "NUMERIC_SCALE", "COLLATION_NAME", "IS_NULLABLE", "COLUMN_DEFAULT", "IS_IDENTITY", "IDENTITY_START",
    ];
    let key_fields = &["table_name", "column_name", "key_sequence", "constraint_name"];
    mock.on(".SCHEMATA", Reply::Rows(&["SCHEMA_NAME"], json!([["DW"]])));
    mock.on(".TABLES", Reply::Rows(table_fields, names().map(table).collect()));
    mock.on(".COLUMNS", Reply::Rows(column_fields, names().flat_map(columns).collect()));
    mock.on("PRIMARY KEYS", Reply::Rows(key_fields, json!([["T7", "ID", "2", "PK"], ["T7", "A", "1", "PK"]])));

    let mut catalog = snowflake.catalog(&[schema("DW"), schema("NEW")]).unwrap();
    assert_eq!((catalog.objects.len(), catalog.schemas, mock.requests().len()), (1000, [schema("DW")].into(), 4));
    let Some(Existing::Table(table)) = catalog.objects.remove(&schema("DW").qualify_object(Name::exact("T7"))) else {
        panic!()
    };
    assert_eq!(
        sql!("{ddl}", ddl = Ddl::CreateTable { table, if_exists: IfExists::Fail }).as_str(),
        r#"CREATE TRANSIENT TABLE "DW"."T7" (
  "ID" NUMBER(38,0) IDENTITY START 5 INCREMENT 1 NOT NULL,
  "A" VARCHAR(9) COLLATE 'en-ci' DEFAULT '?',
  CONSTRAINT "PK" PRIMARY KEY ("A", "ID")
)
CLUSTER BY (ID, SUBSTR(A, 1, 2))
COMMENT = 'It''s'"#
    );
}

#[test]
fn table_attachments_are_read() {
    let (mock, snowflake) = connect_to_mock();
    let streams =
        json!([["S", "DB", "CDC", "DB.DW.V", "DB.DW.U, DB.DW.T"], ["OTHER", "DB", "CDC", "DB.DW.T2", "DB.DW.T2"]]);
    let grants = json!([
        ["OWNERSHIP", "ROLE", "ADMIN", "true"],
        ["SELECT", "ROLE", "a b", "true"],
        ["INSERT", "DATABASE_ROLE", "R", "false"]
    ]);
    let tag_fields = &["TAG_DATABASE", "TAG_SCHEMA", "TAG_NAME", "TAG_VALUE", "LEVEL", "COLUMN_NAME"];
    let tags = json!([["G", "S", "PII", "name", "COLUMN", "A"], ["G", "S", "OWNER", "inherited", "SCHEMA", "A"]]);
    mock.on(
        "SHOW STREAMS",
        Reply::Rows(&["name", "database_name", "schema_name", "table_name", "base_tables"], streams),
    );
    mock.on("SHOW GRANTS", Reply::Rows(&["privilege", "granted_to", "grantee_name", "grant_option"], grants));
    mock.on(
        "POLICY_REFERENCES",
        Reply::Rows(&["POLICY_DB", "POLICY_SCHEMA", "POLICY_NAME"], json!([["G", "S", "MASK"]])),
    );
    mock.on("ALL_COLUMNS", Reply::Rows(tag_fields, tags));

    let table = [(ObjectKind::Table, schema("DW").qualify_object(Name::exact("T")))];
    let found = snowflake.attachments(&table).unwrap().remove(&table[0].1).unwrap();
    let grants: Vec<_> =
        found.grants.iter().map(|it| format!("{} {} {}", it.privilege, it.grantee, it.grant_option)).collect();
    let tags: Vec<_> =
        found.tags.iter().map(|it| format!("{} {} {}", it.column.as_ref().unwrap(), it.name, it.value)).collect();
    assert_eq!(grants, [r#"SELECT ROLE "a b" true"#, r#"INSERT DATABASE ROLE "DB"."R" false"#]);
    assert_eq!([tags, found.policies, found.streams], [["A G.S.PII name"], ["G.S.MASK"], ["DB.CDC.S"]]);

    mock.on("POLICY_REFERENCES", Reply::Error("003001", "Insufficient privileges"));
    assert!(snowflake.attachments(&table).is_err());
}
