use std::assert_matches;

use nodetype::ddl::{Change, Ddl, IfExists, Lifetime, Table};
use nodetype::{Name, ObjectName};

use super::mock::EXPIRED;
use super::*;
use crate::{Error, RowCounts};

fn name(text: &str) -> ObjectName {
    ObjectName { schema: None, name: Name::exact(text) }
}

#[test]
fn a_read_is_retried_until_it_succeeds() {
    let (mock, snowflake) = connect_to_mock();
    [Reply::Lose, Reply::Http(503, ""), Reply::Http(200, "{\"cut")]
        .into_iter()
        .for_each(|reply| mock.on("SELECT", reply));
    assert_eq!(snowflake.session().unwrap().query(&sql!("SELECT 1"), 9).unwrap().rows.len(), 1);
    assert_eq!(mock.requests(), ["1: SELECT 1"; 4]);
    (0..9).for_each(|_| mock.on("SELECT", Reply::Lose));
    assert!(
        snowflake.session().unwrap().query(&sql!("SELECT 1"), 9).unwrap_err().to_string().contains("answer was lost")
    );
    assert_eq!(mock.requests().len(), 6);
}

#[test]
fn a_write_whose_response_is_lost_is_aborted_and_rolled_back() {
    let (mock, snowflake) = connect_to_mock();
    let mut session = snowflake.session().unwrap();
    mock.on("INSERT", Reply::Lose);
    session.begin().unwrap();
    assert!(session.write(&sql!("INSERT")).unwrap_err().to_string().contains("may or may not"));
    assert!(session.commit().unwrap_err().to_string().contains("rolled back"));
    assert_eq!(mock.requests(), ["1: BEGIN", "1: INSERT", "ABORT", "1: ROLLBACK"]);
}

#[test]
fn a_lost_commit_or_rename_is_not_retried_but_a_comment_is() {
    let (mock, snowflake) = connect_to_mock();
    let mut session = snowflake.session().unwrap();
    ["RENAME", "COMMENT", "COMMIT"].into_iter().for_each(|text| mock.on(text, Reply::Lose));
    session.define(&Ddl::AlterTable { name: name("A"), change: Change::RenameTo(name("B")) }).unwrap_err();
    session.define(&Ddl::AlterTable { name: name("A"), change: Change::SetComment("x".into()) }).unwrap();
    session.begin().and_then(|()| session.commit()).unwrap_err();
    let requests = mock.requests();
    let count = |text| requests.iter().filter(|request| request.contains(text)).count();
    assert_eq!(["RENAME", "COMMENT", "COMMIT"].map(count), [1, 2, 1]);
}

#[test]
fn an_undelivered_write_is_retried() {
    let (mock, snowflake) = connect_to_mock();
    mock.on("MERGE", Reply::Http(429, ""));
    mock.on("MERGE", EXPIRED);
    mock.on("MERGE", Reply::Running);
    mock.on(
        "POLL",
        Reply::Rows(&["number of rows inserted:fixed", "number of rows deleted:fixed"], json!([["2", "3"]])),
    );
    let mut session = snowflake.session().unwrap();
    session.tag("load").unwrap();
    assert_eq!(session.write(&sql!("MERGE")).unwrap(), RowCounts { inserted: 2, updated: 0, deleted: 3 });
    let [first, second] = [1, 2].map(|login| format!("{login}: ALTER SESSION SET QUERY_TAG = 'load'"));
    assert_eq!(mock.requests(), [&first, "1: MERGE", "1: MERGE", &second, "2: MERGE", "POLL"]);
    assert_eq!(session.last_query_id().as_deref(), Some("q1"));
}

#[test]
fn a_write_that_was_running_when_the_token_expired_is_not_retried() {
    let (mock, snowflake) = connect_to_mock();
    mock.on("INSERT", Reply::Running);
    mock.on("POLL", EXPIRED);
    let error = snowflake.session().unwrap().write(&sql!("INSERT")).unwrap_err().to_string();
    assert!(error.contains("expired (query q1)") && error.contains("may or may not"), "{error}");
    assert_eq!(mock.requests(), ["1: INSERT", "POLL"]);
}

#[test]
fn work_never_moves_to_a_session_without_its_transaction_or_its_scratch_table() {
    let table = Table { name: name("T"), lifetime: Lifetime::Temporary, ..Table::default() };
    for scratch in [None, Some(Ddl::CreateTable { table, if_exists: IfExists::Replace })] {
        let (mock, snowflake) = connect_to_mock();
        let mut session = snowflake.session().unwrap();
        match &scratch {
            Some(ddl) => session.define(ddl).unwrap(),
            None => session.begin().unwrap(),
        }
        ["INSERT", "ROLLBACK"].into_iter().for_each(|text| mock.on(text, EXPIRED));
        assert!(session.write(&sql!("INSERT")).unwrap_err().to_string().contains("expired"));
        drop(session);
        snowflake.session().unwrap().query(&sql!("SELECT 1"), 1).unwrap();
        assert_eq!(mock.requests()[1..], ["1: INSERT", "1: ROLLBACK", "2: SELECT 1"]);
    }
}

#[test]
fn a_session_is_reused_unless_a_user_may_have_changed_it() {
    let (mock, snowflake) = connect_to_mock();
    for statement in [sql!("BEGIN"), sql!("USE SCHEMA X"), sql!("SELECT 1")] {
        snowflake.session().unwrap().run_user(&statement).unwrap();
    }
    assert_eq!(mock.requests(), ["1: BEGIN", "1: ROLLBACK", "1: USE SCHEMA X", "1: ROLLBACK", "2: SELECT 1"]);
}

#[test]
fn cancelling_aborts_the_running_statement_only() {
    let (mock, snowflake) = connect_to_mock();
    mock.on("UPDATE", Reply::Hang);
    let mut session = snowflake.session().unwrap();
    std::thread::scope(|scope| {
        let running = scope.spawn(|| session.write(&sql!("UPDATE")));
        mock.wait_for("UPDATE");
        snowflake.cancel();
        assert_matches!(running.join().unwrap(), Err(Error::Cancelled));
    });
    assert_eq!(session.query(&sql!("SELECT 1"), 1).unwrap().rows.len(), 1);
}

#[test]
fn values_read_as_they_do_from_duckdb() {
    let (mock, snowflake) = connect_to_mock();
    let columns =
        &["a:fixed", "b:real", "c:boolean", "d:date", "e:time", "f:timestamp_ntz", "g:timestamp_tz", "h:object", "i"];
    let row =
        json!(["1.50", "1e3", "1", "-1", "3723.5", "-0.750000000", "0.000 1380", "{\n  \"a\": \"\\\" b\"\n}", null]);
    mock.on("SELECT", Reply::Rows(columns, json!([row, row])));
    let rows = snowflake.session().unwrap().query(&sql!("SELECT"), 1).unwrap().rows;
    assert_eq!(
        rows.concat().iter().map(ToString::to_string).collect::<Vec<_>>().join("|"),
        r#"1.50|1000.0|true|1969-12-31|01:02:03.5|1969-12-31T23:59:59.25|1969-12-31T23:00:00-01:00|{"a":"\" b"}|NULL"#
    );
}
