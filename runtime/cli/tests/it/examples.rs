//! The example projects produce the expected rows.

use nodetype_testkit::Result;

use crate::binary::{checked_in, nodetype, stdout};

/// Builds an example from its two days of data, and returns each query's rows as CSV.
fn query_after_two_days<const N: usize>(example: &str, queries: [&str; N]) -> Result<[String; N]> {
    let (directory, example) = (tempfile::tempdir()?, checked_in(example));
    let file = directory.path().join("example.duckdb");
    let run = |arguments: &[&str]| {
        stdout(nodetype(&example).env("TZ", "Asia/Tokyo").arg("--duckdb").arg(&file).args(arguments))
    };
    run(&["build", "--now", "2027-01-03T22:00"]);
    run(&["build", "--now", "2027-01-04T06:00", "--sources", "data/day2"]);
    Ok(queries.map(|query| run(&["query", "--csv", query])))
}

#[test]
fn the_shop_keeps_history() -> Result<()> {
    let [history, sales] = query_after_two_days(
        "examples/shop",
        [
            "SELECT CITY, SYSTEM_END_DATE AS UNTIL FROM {{ ref('DIM_CUSTOMER') }} WHERE CUSTOMER_ID = 1 ORDER BY 2",
            "SELECT CITY, REVENUE FROM {{ ref('SALES_BY_CITY') }} ORDER BY 1",
        ],
    )?;
    assert_eq!(history, "CITY,UNTIL\nBristol,2027-01-04T05:59:59.999\nCardiff,2999-12-31T00:00:00\n");
    assert_eq!(sales, "CITY,REVENUE\nBristol,163.08\nCardiff,45.60\nLeeds,110.16\nSheffield,88.80\n");
    Ok(())
}

#[test]
fn every_invoice_finds_the_version_of_its_time() -> Result<()> {
    let [invoices] = query_after_two_days(
        "examples/change-feed",
        ["SELECT INVOICE_ID, A.ACCOUNT_ID, PLAN, SYSTEM_VERSION FROM {{ ref('FCT_INVOICE') }} \
         JOIN {{ ref('DIM_ACCOUNT') }} A USING (DIM_ACCOUNT_KEY) ORDER BY 1"],
    )?;
    let expected = [
        "9001,1,starter,1", // older than the account's first change
        "9002,1,starter,1", // within the last millisecond of a version
        "9003,1,team,2",
        "9004,2,team,1",
        "9005,2,team,1",
        "9006,0,UNKNOWN,1", // after the account was deleted
        "9007,1,business,3",
        "9008,0,UNKNOWN,1", // of an account that the feed never had
    ];
    assert_eq!(invoices.lines().skip(1).collect::<Vec<_>>(), expected);
    Ok(())
}
