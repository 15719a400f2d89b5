use super::*;

#[test]
fn expression_types_are_inferred() {
    for (expected, expressions) in [
        ("NUMBER(12,2)", &["AMOUNT", "-AMOUNT", "ABS(AMOUNT)", "COALESCE(AMOUNT, 0)", "MAX(AMOUNT)"][..]),
        ("NUMBER(13,3)", &["NVL(AMOUNT, 0.125)"]),
        ("NUMBER(6,0)", &["CASE WHEN OPEN THEN O.SHOP WHEN FALSE THEN NULL ELSE S.SHOP END"]),
        ("NUMBER(38,0)", &["1", "-1", "IFF(OPEN, 1, 0)", "O.SHOP * 2", "COUNT(*)", "DAY - DAY", "FLOOR(AMOUNT)"]),
        ("NUMBER(38,0)", &["ROUND(AMOUNT)", "DATEDIFF(day, DAY, AT)", "YEAR(AT)", "TO_NUMBER(CITY, '999')"]),
        ("NUMBER(38,1)", &["1.5", "ROUND(AMOUNT, 1)", "CEIL(AMOUNT, 1)"]),
        ("NUMBER(38,2)", &["AMOUNT + 1", "SUM(AMOUNT)", "ROUND(AMOUNT, O.SHOP)", "AMOUNT % 2"]),
        ("NUMBER(38,4)", &["AMOUNT * AMOUNT"]),
        ("NUMBER(38,6)", &["O.ID / 3", "DIV0(1, AMOUNT)"]),
        ("NUMBER(38,8)", &["AMOUNT / 3", "AVG(AMOUNT)"]),
        ("NUMBER(38,12)", &["AMOUNT / 3 * (AMOUNT / 3)"]),
        ("NUMBER(9,3)", &["CITY::DECIMAL(9, 3)", "TRY_CAST(CITY AS NUMBER(9,3))", "TRY_TO_NUMBER(CITY, '9.9', 9, 3)"]),
        ("FLOAT", &["AMOUNT * RATE", "SQRT(AMOUNT)", "ROUND(RATE, 2)", "COALESCE(O.ID, RATE)"]),
        ("VARCHAR(40)", &["NULLIF(CITY, '')", "COALESCE(\"note\", CITY)", "LAG(CITY) OVER (ORDER BY DAY)"]),
        ("VARCHAR", &["'a'", "UPPER(CITY)", "CITY || O.ID", "COALESCE(\"note\", 'a longer text')", "DOC:a::STRING"]),
        ("VARCHAR", &["SUBSTR(CITY, 2)", "TRIM(CITY)", "DECODE(O.ID, 1, 'one', 2, NULL, CITY)", "MD5(LOGO)"]),
        ("BINARY", &["LOGO || LOGO", "SUBSTR(LOGO, 1, 2)", "MD5_BINARY(CITY)"]),
        ("BOOLEAN", &["TRUE", "NOT OPEN", "AMOUNT > 0", "CITY IN ('a')", "CITY LIKE 'a'", "DAY IS NULL"]),
        ("DATE", &["DAY + 1", "DATEADD(month, 1, DAY)", "DATE_TRUNC('week', DAY)", "NVL(DAY, '2000-01-01')"]),
        ("DATE", &["DAY - INTERVAL '1 year, 2 days'", "CURRENT_DATE", "DATE '2024-01-01'", "TO_DATE(CITY)"]),
        ("TIMESTAMP_NTZ", &["DATEADD(hour, 1, DAY)", "DATEADD('m', 1, DAY)", "DAY + INTERVAL '1 day, 5'", "SYSDATE()"]),
        ("TIMESTAMP_TZ", &["DATEADD(ns, 1, AT)", "CONVERT_TIMEZONE('UTC', AT)"]),
        ("TIMESTAMP_TZ(3)", &["GREATEST(DAY, AT)"]),
        ("TIMESTAMP_LTZ", &["CURRENT_TIMESTAMP", "CURRENT_TIMESTAMP()"]),
        ("VARIANT", &["DOC:a.b", "DOC[0]", "PARSE_JSON(CITY)"]),
        ("ARRAY", &["[1]", "ARRAY_AGG(CITY)", "MAX_BY(CITY, DAY, 3)"]),
        ("UNKNOWN", &["NULL", "MY_FUNCTION(AMOUNT)", "DW.UPPER(CITY)", "CITY + 1", "NVL(AMOUNT, CITY)", "SUM(DOC:a)"]),
        ("UNKNOWN", &["NVL(AT, SYSDATE())", "IFF(OPEN, AMOUNT, MY_FUNCTION())", "LEFT(MY_FUNCTION(), 1)", "1e-9"]),
    ] {
        for expression in expressions {
            let node = checked(node(JOINED, &[&format!("X := {expression}")]));
            assert_eq!(node.columns[0].data_type.to_string(), expected, "{expression}");
        }
    }
}

#[test]
fn every_branch_of_a_query_affects_its_type() {
    for (query, expected) in [
        ("SELECT SHOP AS X FROM DW.ORDERS UNION SELECT AMOUNT FROM DW.ORDERS", "NUMBER(12,2)"),
        ("SELECT NULL AS X UNION SELECT CITY FROM DW.SHOPS", "VARCHAR(40)"),
        ("SELECT 1 AS X UNION SELECT * FROM ELSEWHERE", "UNKNOWN"),
        ("SELECT COLUMN1 AS X FROM VALUES (1), (2.25), (NULL)", "NUMBER(38,2)"),
        ("WITH R (X) AS (SELECT 1 UNION ALL SELECT X / 2 FROM R) SELECT X FROM R", "UNKNOWN"),
    ] {
        assert_eq!(checked(node(query, &[])).columns[0].data_type.to_string(), expected, "{query}");
    }
}
