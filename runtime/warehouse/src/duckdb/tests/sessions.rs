use std::assert_matches;
use std::sync::atomic::{AtomicBool, Ordering};

use nodetype::ddl::Lifetime;

use super::*;
use crate::{Cell, Error, RowCounts};

fn create_numbers_fixture() -> Fixture {
    let fixture = Fixture::new();
    fixture.run("CREATE TABLE DW.T (A INT); INSERT INTO DW.T VALUES (1), (2), (3)");
    fixture
}

#[test]
fn a_merge_counts_each_kind_of_change() {
    let merge = sql!(
        "MERGE INTO DW.T USING (SELECT * FROM VALUES (1), (2), (3), (4), (5), (6)) S (A) ON T.A = S.A \
         WHEN MATCHED AND S.A = 1 THEN DELETE WHEN MATCHED THEN UPDATE SET B = NULL WHEN NOT MATCHED THEN INSERT (A) VALUES (S.A)"
    );
    for (rows, other) in [(3, "INT"), (150_000, "INT"), (150_000, "VECTOR(INT, 1)")] {
        let fixture = Fixture::new();
        fixture.run(&format!(
            "CREATE TABLE DW.T (A INT, B {other}); INSERT INTO DW.T (A) SELECT 2 - SEQ4() FROM TABLE(GENERATOR(ROWCOUNT => {rows}))"
        ));
        let mut session = fixture.session();
        run(&mut *session, "BEGIN; INSERT INTO DW.T (A) VALUES (3), (9); DELETE FROM DW.T WHERE A = 9").unwrap();
        assert_eq!(session.write(&merge).unwrap(), RowCounts { inserted: 3, updated: 2, deleted: 1 });
    }
}

#[test]
fn a_users_merge_counts_a_row_once_however_many_delete_it() {
    let merge = "MERGE INTO DW.T USING (SELECT * FROM VALUES (0), (0), (0), (1)) S (A) ON T.A = S.A";
    for rows in [3, 150_000] {
        for (clauses, counts) in [
            ("WHEN MATCHED THEN DELETE", "0|0|2"),
            ("WHEN MATCHED AND S.A = 0 THEN DELETE WHEN MATCHED THEN UPDATE SET A = -1", "0|1|1"),
        ] {
            let fixture = Fixture::new();
            fixture.run(&format!("CREATE TABLE DW.T AS SELECT SEQ4() AS A FROM TABLE(GENERATOR(ROWCOUNT => {rows}))"));
            assert_eq!(fixture.run(&format!("{merge} {clauses}")), [counts], "{rows} rows: {clauses}");
        }
    }
}

#[test]
fn a_users_merge_of_two_rows_into_one_fails() {
    let merge = "MERGE INTO DW.T USING (SELECT A FROM DW.T) S ON T.A = 1 WHEN MATCHED THEN UPDATE SET A = S.A";
    assert!(create_numbers_fixture().error(merge).contains("several source rows"));
}

#[test]
fn a_copy_keeps_its_originals_defaults_and_lengths() {
    let fixture = create_numbers_fixture();
    fixture.run("CREATE TABLE DW.A (N INT, S VARCHAR(2) DEFAULT 'no'); INSERT INTO DW.A VALUES (1, 'a')");
    fixture.run("CREATE TABLE DW.B LIKE DW.A; CREATE TABLE DW.C CLONE DW.A");
    fixture.run("INSERT INTO DW.B (N) VALUES (2); INSERT INTO DW.C (N) VALUES (3)");
    assert_eq!(
        fixture.run("SELECT N || S FROM DW.B UNION ALL SELECT N || S FROM DW.C ORDER BY 1"),
        ["1a", "2no", "3no"]
    );
    assert!(fixture.error("UPDATE DW.B SET S = 'long'").contains("too long"));
}

#[test]
fn a_users_ddl_commits_and_a_dropped_session_does_not() {
    let fixture = create_numbers_fixture();
    fixture.run("BEGIN; DELETE FROM DW.T WHERE A = 1; CREATE TABLE DW.U (A INT); ROLLBACK");
    fixture.run("BEGIN TRANSACTION; DELETE FROM DW.T");
    assert_eq!(fixture.run("SELECT A FROM DW.T"), ["2", "3"]);
}

#[test]
fn a_failed_transaction_cannot_be_committed() {
    let fixture = create_numbers_fixture();
    let mut session = fixture.session();
    run(&mut *session, "BEGIN; DELETE FROM DW.T; INSERT INTO DW.T VALUES ('x')").unwrap_err();
    assert!(session.commit().unwrap_err().to_string().contains("rolled back"));
    assert_eq!(run(&mut *session, "SELECT COUNT(*) FROM DW.T").unwrap(), ["3"]);
}

#[test]
fn a_temporary_table_hides_a_real_one_from_its_own_session_only() {
    let fixture = create_numbers_fixture();
    let mut session = fixture.session();
    let table = Table { lifetime: Lifetime::Temporary, ..table("DW.T", [column("B", "VARCHAR")]) };
    session.define(&Ddl::CreateTable { table, if_exists: IfExists::Replace }).unwrap();
    assert_eq!(run(&mut *session, "INSERT INTO DW.T VALUES ('own'); SELECT T.B FROM DW.T").unwrap(), ["own"]);
    assert_eq!(fixture.run("SELECT COUNT(*) FROM DW.T"), ["3"]);
    drop(session);
    assert_eq!(fixture.run("SELECT COUNT(A) FROM DW.T"), ["3"]);
}

#[test]
fn sessions_define_and_load_concurrently() {
    let fixture = create_numbers_fixture();
    let load = |number| {
        fixture.run(&format!(
            "CREATE SCHEMA IF NOT EXISTS NEW; CREATE TABLE NEW.T{number} (ID INT IDENTITY, A INT); \
             BEGIN; INSERT INTO NEW.T{number} (A) SELECT A FROM DW.T; COMMIT; SELECT MAX(ID) FROM NEW.T{number}"
        ))
    };
    std::thread::scope(|scope| (0..8).for_each(|number| _ = scope.spawn(move || assert_eq!(load(number), ["3"]))));
    assert_eq!(fixture.reopen_after("").database.catalog(&[schema("NEW")]).unwrap().objects.len(), 8);
}

#[test]
fn values_keep_their_kind_and_all_their_digits() {
    let query = sql!(
        "SELECT 12345678901234567890.123, 0.5::FLOAT, 'NaN'::FLOAT, TRUE, NULL, DATE '2040-01-02', TIME '03:04:05.5', \
         '1969-12-31 23:59:59.25'::TIMESTAMP, '2040-01-02 03:00:00+01:00'::TIMESTAMP_LTZ, TO_BINARY('0aff'), \
         PARSE_JSON('{{\"a\": [1, \"b c\"]}}') FROM DW.T"
    );
    let text = |text: &str| Cell::Text(text.into());
    let expected = [
        Cell::Number("12345678901234567890.123".into()),
        Cell::Number("0.5".into()),
        text("NaN"),
        Cell::Boolean(true),
        Cell::Null,
        text("2040-01-02"),
        text("03:04:05.5"),
        text("1969-12-31T23:59:59.25"),
        text("2040-01-02T02:00:00Z"),
        text("0AFF"),
        Cell::Json(r#"{"a":[1,"b c"]}"#.into()),
    ];
    assert_eq!(create_numbers_fixture().session().query(&query, 2).unwrap().rows, [expected.clone(), expected]);
}

#[test]
fn an_error_does_not_quote_the_translated_sql() {
    let error = create_numbers_fixture().error("SELECT ('x' || A)::NUMBER FROM DW.T");
    assert!(error.contains("x1") && !error.contains("LINE") && !error.contains("Error"), "{error}");
    assert!(create_numbers_fixture().error("SELECT (SELECT A FROM DW.T)").ends_with("a single row."));
}

#[test]
fn cancelling_stops_the_running_statement_only() {
    let (fixture, is_done) = (create_numbers_fixture(), AtomicBool::new(false));
    let mut session = fixture.session();
    let endless = sql!("WITH RECURSIVE R (N) AS (SELECT 1 UNION ALL SELECT N FROM R) SELECT COUNT(*) FROM R");
    let outcome = std::thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Ordering::SeqCst) {
                fixture.database.cancel();
                std::thread::sleep(std::time::Duration::from_millis(5));
            }
        });
        let outcome = session.query(&endless, 1);
        is_done.store(true, Ordering::SeqCst);
        outcome
    });
    assert_matches!(outcome, Err(Error::Cancelled));
    assert_eq!(run(&mut *session, "SELECT COUNT(*) FROM DW.T").unwrap(), ["3"]);
}
