//! Tests the column names, size and limits of translated SQL.

use nodetype_sql::{translate_expression, translate_statement};

use crate::database::{Database, Result};

#[test]
fn columns_are_named_as_on_snowflake() -> Result<()> {
    let query = r#"SELECT a, t."b", a AS c, a "d", a + 1, count(*) OVER () FROM (SELECT 1 a, 2 "b") t"#;
    assert_eq!(Database::new()?.column_names(query)?, ["A", "b", "C", "d", "A + 1", "COUNT(*) OVER ()"]);
    Ok(())
}

#[test]
fn a_redundant_cast_adds_no_runtime_check() -> Result<()> {
    let database = Database::new()?;
    database.run("CREATE TABLE t (s VARCHAR, n NUMBER(9,2), ts TIMESTAMP)")?;
    let query = "SELECT s::VARCHAR(9) s, n::NUMBER(9,2) n, ts::TIMESTAMP_NTZ(9) ts, MD5(s)::CHAR(32) h FROM t";
    let twice = format!("SELECT s::VARCHAR(9) s, n::NUMBER(9,2) n, ts::TIMESTAMP ts, h::VARCHAR(32) h FROM ({query})");
    assert_eq!(translate_statement(&twice, &database)?.statements.concat().matches("CASE").count(), 1);
    Ok(())
}

#[test]
fn nested_calls_grow_linearly() -> Result<()> {
    let database = Database::new()?;
    for (call, expected) in [
        ("TRIM(UPPER(@))::VARCHAR(9)", "1"),
        ("GREATEST(NULLIF(@, 'x'), '0')", "1"),
        ("DECODE(@, NULL, 'x', '1', '1')", "1"),
        ("DIV0(@, 1)::INT::VARCHAR", "1"),
    ] {
        let nested = (0..30).fold("'1'".to_owned(), |inner, _| call.replace('@', &inner));
        assert!(translate_expression(&nested)?.len() < 30 * 1_000, "{call}");
        assert_eq!(database.run(&format!("SELECT {nested}"))?, expected, "{call}");
    }
    Ok(())
}

/// DuckDB would copy the operand of these at each level, which its length does not show. They must terminate.
#[test]
fn nested_calls_that_duckdb_expands_are_evaluated_once() -> Result<()> {
    let database = Database::new()?;
    for (call, expected) in [
        ("SPLIT_PART(@, ',', 1)", "x"),
        ("CASE @ WHEN 'y' THEN TO_CHAR(TO_NUMBER(a)) WHEN 'x' THEN a END", "x"),
        ("DECODE(@, a || a, a, a, a)", "x"),
        ("IFF(@ IN (a, 'y', 'z'), a, NULL)", "x"),
        ("IFF((@, 1) IN ((a, 1), (a, 2)), a, NULL)", "x"),
        ("IFF(@ LIKE ANY ('x', 'y'), a, NULL)", "x"),
        ("LEFT(CONCAT_WS(@, '', '', ''), 1)", "x"),
        ("IS_INTEGER(TO_VARIANT(@))::VARCHAR", "false"),
        ("OBJECT_PICK({'x': 1}, @)::VARCHAR", "{}"),
    ] {
        let nested = (0..24).fold("a".to_owned(), |inner, _| call.replace('@', &inner));
        assert_eq!(database.run(&format!("SELECT {nested} AS b FROM (SELECT 'x' AS a)"))?, expected, "{call}");
    }
    Ok(())
}

#[test]
fn long_chains_run() -> Result<()> {
    let database = Database::new()?;
    assert_eq!(database.run(&format!("SELECT LENGTH('a'{}) AS n", " || 'a'".repeat(4_000)))?, "4001");
    assert_eq!(database.run(&format!("SELECT FALSE{} OR TRUE", " OR 1 = 2".repeat(2_000)))?, "true");
    assert_eq!(
        database.run(&format!("SELECT COUNT(*) FROM (SELECT 1{})", " UNION ALL SELECT 1".repeat(2_000)))?,
        "2001"
    );
    Ok(())
}

#[test]
fn deep_input_is_translated_or_rejected() -> Result<()> {
    let database = Database::new()?;
    let nested = (0..100).fold("SELECT 1 a".to_owned(), |inner, _| format!("SELECT a FROM ({inner})"));
    assert_eq!(database.run(&nested)?, "1");
    for step in [" + 1", "::INT", " IS NULL", " = TRUE", "[0]", " IN (1)"] {
        let error = translate_expression(&format!("1{}", step.repeat(50_000))).unwrap_err();
        assert!(error.to_string().contains("1000"), "{step}: {error}");
    }
    Ok(())
}
