use std::assert_matches;

use nodetype::ddl::{Lifetime, ObjectKind, PrimaryKey, View};

use super::*;

fn build_complex_table() -> Table {
    let types =
        ["TIMESTAMP_LTZ(3)", "TIMESTAMP_TZ", "TIME(0)", "BINARY(16)", "OBJECT", "ARRAY", "FLOAT", "VECTOR(INT,2)"];
    let columns = [
        ColumnDef { identity_start: Some(7), not_null: true, ..column("ID", "NUMBER") },
        ColumnDef { comment: "Bob's \\ town".into(), ..with_default(column("\"city\"", "VARCHAR(4)"), "'\\\\?'") },
    ];
    let others = types.iter().enumerate().map(|(index, data_type)| column(&format!("C{index}"), data_type));
    Table {
        lifetime: Lifetime::Transient,
        primary_key: Some(PrimaryKey { name: Name::exact("pk_t"), columns: vec![Name::exact("ID")] }),
        cluster_by: vec![sql!("TO_DATE(C0)")],
        comment: "It's; -- a table".into(),
        ..table("DW.T", columns.into_iter().chain(others))
    }
}

#[test]
fn a_table_reads_back_as_it_was_defined() {
    let (fixture, table) = (Fixture::new(), build_complex_table());
    fixture.create(&table);
    assert_eq!(fixture.table("DW.T"), table);
    let fixture = fixture.reopen_after(
        "SELECT error('not the description') FROM duckdb_tables() WHERE table_name = 'T' AND comment <> 'It''s; -- a table'",
    );
    assert_eq!(fixture.table("DW.T"), table);
    let script = "INSERT INTO DW.T (C6) VALUES (1); INSERT INTO DW.T (ID) VALUES (7); SELECT ID, \"city\" FROM DW.T";
    assert_eq!(fixture.run(script), ["7|\\?", "7|\\?"]);
}

#[test]
fn every_write_respects_a_text_length() {
    let fixture = Fixture::new();
    fixture.create(&table("DW.T", [column("A", "VARCHAR(2)")]));
    fixture.run("INSERT INTO DW.T VALUES ('éé')");
    for statement in [
        "INSERT INTO DW.T VALUES ('abc')",
        "UPDATE DW.T SET A = A || 'x'",
        "INSERT OVERWRITE INTO DW.T SELECT A || 'x' FROM DW.T",
        "MERGE INTO DW.T USING (SELECT 1 AS N) S ON TRUE WHEN MATCHED THEN UPDATE SET A = 'abc'",
    ] {
        assert_eq!(fixture.error(statement), "a value is too long for column A of T, which is VARCHAR(2)");
    }
    assert_eq!(fixture.run("SELECT A FROM DW.T"), ["éé"]);
}

#[test]
fn an_external_table_can_be_read_and_altered() {
    let fixture = Fixture::new().reopen_after(
        "CREATE TABLE dw.t (id INTEGER PRIMARY KEY, \"Order no\" VARCHAR(3), seen TIMESTAMPTZ, price DECIMAL(9,2)); \
         INSERT INTO dw.t VALUES (1, 'a', NULL, 1.5)",
    );
    let found = fixture.table("DW.T");
    assert_eq!(
        types(&found.columns),
        ["ID NUMBER(10,0)", "Order no VARCHAR", "SEEN TIMESTAMP_TZ", "PRICE NUMBER(9,2)"]
    );
    assert_eq!(found.primary_key.unwrap().columns, [Name::exact("ID")]);
    fixture.alter(Change::SetDataType { column: Name::exact("ID"), data_type: "NUMBER".parse().unwrap() }).unwrap();
    let script = "INSERT INTO DW.T (ID) VALUES (1), (12345678901); SELECT ID, PRICE FROM DW.T";
    assert_eq!(fixture.run(script), ["1|1.50", "1|NULL", "12345678901|NULL"]);
}

#[test]
fn external_changes_to_a_managed_table_are_visible() {
    let fixture = Fixture::new();
    fixture.create(&table("DW.T", [column("A", "VARCHAR(2)"), column("B", "OBJECT"), column("C", "DATE")]));
    let fixture = fixture.reopen_after("ALTER TABLE dw.t DROP c; ALTER TABLE dw.t ADD d DOUBLE");
    assert_eq!(types(&fixture.table("DW.T").columns), ["A VARCHAR(2)", "B OBJECT", "D FLOAT"]);
    let fixture = fixture.reopen_after("CREATE OR REPLACE TABLE dw.t (a VARCHAR, b DATE)");
    assert_eq!(types(&fixture.table("DW.T").columns), ["A VARCHAR", "B DATE"]);
    let fixture = fixture.reopen_after("DROP TABLE dw.t");
    assert_eq!(fixture.find("DW.T"), None);
    fixture.create(&build_complex_table());
    assert_eq!(fixture.reopen_after("").table("DW.T"), build_complex_table());
}

#[test]
fn a_table_can_be_replaced_by_a_query_that_reads_it() {
    let fixture = Fixture::new();
    fixture.run("CREATE TABLE DW.T AS SELECT 'a' AS A; CREATE OR REPLACE TABLE DW.T (B VARCHAR(2)) AS SELECT A || 'b' FROM DW.T");
    assert!(fixture.error("CREATE OR REPLACE TABLE DW.T (C VARCHAR(1)) AS SELECT B FROM DW.T").contains("C of T,"));
    assert_eq!(types(&fixture.table("DW.T").columns), ["B VARCHAR(2)"]);
    assert_eq!(fixture.run("SELECT * FROM DW.T"), ["ab"]);
}

#[test]
fn a_view_follows_its_table_and_reads_the_same_after_reopening() {
    let fixture = Fixture::new();
    fixture.run("CREATE TABLE DW.T (A INT); INSERT INTO DW.T VALUES (1); CREATE VIEW DW.V (B) AS SELECT A * 2 FROM T");
    let Some(Existing::View(before)) = fixture.find("DW.V") else { panic!("no view") };
    let fixture = fixture.reopen_after("");
    assert_matches!(fixture.find("DW.V"), Some(Existing::View(after)) if after.query == before.query);
    assert_eq!(fixture.run("SELECT B FROM DW.V"), ["2"]);
    assert_eq!(fixture.error("CREATE OR REPLACE TABLE DW.V (A INT)"), "view DW.V already exists");
    assert!(fixture.error("DROP TABLE DW.T; SELECT * FROM DW.V").starts_with("view DW.V is broken"));
}

#[test]
fn replace_and_drop_match_names_case_sensitively() {
    let fixture = Fixture::new();
    fixture.run("CREATE TABLE DW.T AS SELECT 1 AS A; DROP TABLE IF EXISTS DW.\"t\"");
    assert!(fixture.error("CREATE OR REPLACE TABLE DW.\"t\" (A INT)").contains("only in letter case"));
    assert_eq!(fixture.run("SELECT A FROM DW.T"), ["1"]);
}

#[test]
fn schemas_may_have_the_names_of_duckdbs_databases() {
    let fixture = Fixture::new();
    for name in ["TEMP", "SYSTEM", "MEMORY", "MAIN", "RAW"] {
        fixture.session().define(&Ddl::CreateSchema(schema(name))).unwrap();
        let identity = ColumnDef { identity_start: Some(1), ..column("ID", "INT") };
        fixture.create(&table(&format!("{name}.T"), [identity, column("A", "INT")]));
        assert_eq!(fixture.run(&format!("INSERT INTO {name}.T (A) VALUES (5); SELECT * FROM {name}.T")), ["1|5"]);
        fixture.session().define(&Ddl::DropSchema { name: schema(name), if_exists: false }).unwrap();
        assert_eq!(fixture.find(&format!("{name}.T")), None);
    }
}

#[test]
fn a_list_of_statements_stops_at_the_one_that_fails() {
    let fixture = Fixture::new();
    let create = |name| Ddl::CreateTable { table: table(name, [column("A", "INT")]), if_exists: IfExists::Fail };
    let drop = Ddl::Drop { kind: ObjectKind::Table, name: object("DW.NONE"), if_exists: false };
    let stopped = fixture.session().define_all(&[create("DW.A"), drop, create("DW.B")]).unwrap_err();
    assert_eq!((stopped.done, stopped.error.to_string().as_str()), (1, "DW.NONE does not exist"));
    assert_eq!((fixture.find("DW.A").is_some(), fixture.find("DW.B").is_some()), (true, false));
}

#[test]
fn reading_creates_and_changes_nothing() {
    let Fixture { database, directory } = Fixture::new();
    drop(database);
    let missing = directory.path().join("missing.duckdb");
    assert!(DuckDb::open_read_only(&missing).unwrap().catalog(&[schema("DW")]).unwrap().schemas.is_empty());
    assert!(!missing.exists());
    let reader = DuckDb::open_read_only(&directory.path().join("raw.duckdb")).unwrap();
    assert_eq!(reader.catalog(&[schema("DW")]).unwrap().schemas.len(), 1);
    assert!(reader.session().unwrap().define(&Ddl::CreateSchema(schema("NEW"))).is_err());
}

#[test]
fn a_long_chain_of_views_keeps_its_queries_and_comments() {
    let fixture = Fixture::new();
    fixture.run("CREATE TABLE DW.V0 AS SELECT 0 AS N, NULL::VARIANT AS J");
    let create_view = |index: usize| {
        let query = sql!("SELECT N + 1 AS N, J FROM {parent}", parent = object(&format!("DW.V{}", index - 1)));
        let view = View { name: object(&format!("DW.V{index}")), columns: Vec::new(), query, comment: "kept".into() };
        Ddl::CreateView { view, if_exists: IfExists::Replace }
    };
    let copy = nodetype_sql::parse_ddl("CREATE TABLE DW.COPY AS SELECT N FROM DW.V30").unwrap().unwrap();
    let statements: Vec<Ddl> = (1..=30).map(create_view).chain(copy).chain((31..=40).map(create_view)).collect();
    fixture.session().define_all(&statements).unwrap();
    let fixture = fixture.reopen_after(
        "SELECT error('lost the comment') FROM duckdb_views() WHERE NOT internal AND comment IS DISTINCT FROM 'kept'",
    );
    assert_eq!(fixture.run("SELECT C.N, V.N FROM DW.COPY C, DW.V40 V"), ["30|40"]);
}
