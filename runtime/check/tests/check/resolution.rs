use super::*;

#[test]
fn an_expression_resolves_to_its_upstream_columns() {
    for (from, item, expected) in [
        ("DW.SHOPS", "city", "= SHOPS.CITY"),
        ("DW.SHOPS", "NOTE", "= SHOPS.note"),
        ("\"DW\".\"SHOPS\"", "X := dw.shops.\"note\"", "= SHOPS.note"),
        (JOINED, "X := s . id -- the shop's", "= SHOPS.ID"),
        (JOINED, "X := (CITY)", "= SHOPS.CITY"),
        (JOINED, "X := DISTINCT O.ID", "= ORDERS.ID"),
        (JOINED, "X := IFF(OPEN, AMOUNT, 0)", "ORDERS.AMOUNT SHOPS.OPEN"),
        (JOINED, "X := DATEADD(day, 1, AT)", "ORDERS.AT"),
        (JOINED, "X := SUM(AMOUNT) OVER (PARTITION BY CITY ORDER BY DAY)", "ORDERS.AMOUNT ORDERS.DAY SHOPS.CITY"),
        (JOINED, "X := O.DOC:lines[S.ID].price", "ORDERS.DOC SHOPS.ID"),
        (JOINED, "X := O.DOC[0]['a']", "ORDERS.DOC"),
        (JOINED, "X := FILTER(DOC, ID -> ID > RATE)", "ORDERS.RATE ORDERS.DOC"),
        (JOINED, "X := COUNT(*)", ""),
        ("(SELECT CITY, OPEN FROM DW.SHOPS)", "X := HASH(*)", "SHOPS.CITY SHOPS.OPEN"),
        ("DW.ORDERS LEFT JOIN DW.SHOPS USING (SHOP)", "SHOP", "= ORDERS.SHOP"),
        ("DW.ORDERS RIGHT JOIN DW.SHOPS USING (SHOP)", "SHOP", "= SHOPS.SHOP"),
        ("DW.ORDERS FULL JOIN DW.SHOPS USING (SHOP)", "SHOP", "ORDERS.SHOP SHOPS.SHOP"),
        ("DW.ORDERS NATURAL JOIN DW.SHOPS", "ID", "= ORDERS.ID"),
        ("(DW.ORDERS O JOIN DW.SHOPS S ON O.ID = S.ID)", "X := S.ID", "= SHOPS.ID"),
        ("DW.ORDERS O, LATERAL FLATTEN(input => O.DOC:lines) F", "X := F.VALUE:sku", "ORDERS.DOC"),
        ("DW.SHOPS, TABLE(SPLIT_TO_TABLE(CITY, ','))", "VALUE", "SHOPS.CITY"),
        ("DW.SHOPS S (A, B)", "B", "= SHOPS.SHOP"),
        ("DW.ORDERS O", "X := (SELECT MAX(CITY) FROM DW.SHOPS WHERE SHOP = O.SHOP)", "SHOPS.CITY"),
        ("DW.ORDERS UNION ALL SELECT SHOP FROM DW.SHOPS", "SHOP", "ORDERS.SHOP SHOPS.SHOP"),
        ("DW.SHOPS JOIN ELSEWHERE.T ON TRUE", "CITY", "= SHOPS.CITY"),
        ("OTHER.SHOPS", "CITY", ""),
        ("DW.SHOPS WHERE CITY SOME FUTURE SYNTAX", "CITY", "= SHOPS.CITY"),
    ] {
        assert_eq!(find_errors(from, &[item]), [""; 0], "{item} from {from}");
        let node = checked(node(from, &[item]));
        assert_eq!(lineage(&node, &node.columns[0]), expected, "{item} from {from}");
    }
}

#[test]
fn a_query_defines_its_columns() {
    for (query, expected) in [
        ("SELECT id, S.city AS \"Town\" FROM DW.SHOPS S", "ID = SHOPS.ID, Town = SHOPS.CITY"),
        ("SELECT AMOUNT * 2 AS A, A + RATE AS B FROM DW.ORDERS", "A ORDERS.AMOUNT, B ORDERS.AMOUNT ORDERS.RATE"),
        ("SELECT RATE AS ID, ID AS X FROM DW.ORDERS", "ID = ORDERS.RATE, X = ORDERS.ID"),
        (
            "SELECT * EXCLUDE (\"note\", LOGO, OPEN) REPLACE (SHOP + ID AS SHOP) RENAME CITY AS TOWN FROM DW.SHOPS",
            "ID = SHOPS.ID, SHOP SHOPS.ID SHOPS.SHOP, TOWN = SHOPS.CITY",
        ),
        (
            "WITH A AS (SELECT DAY, ID FROM DW.ORDERS), B (ID, C) AS (SELECT ID, CITY FROM DW.SHOPS)
             SELECT * FROM A JOIN B USING (ID)",
            "ID = ORDERS.ID, DAY = ORDERS.DAY, C = SHOPS.CITY",
        ),
        (
            "WITH A AS (SELECT ID FROM DW.ORDERS)
             SELECT B.*, A.ID AS O FROM (WITH A AS (SELECT ID FROM DW.SHOPS) SELECT * FROM A) B, A",
            "ID = SHOPS.ID, O = ORDERS.ID",
        ),
        ("SELECT ID FROM DW.ORDERS UNION SELECT SHOP FROM DW.SHOPS", "ID ORDERS.ID SHOPS.SHOP"),
        ("SELECT ID FROM DW.ORDERS EXCEPT SELECT ID FROM DW.SHOPS", "ID = ORDERS.ID"),
        (
            "SELECT ID FROM DW.ORDERS UNION ALL BY NAME SELECT CITY, ID FROM DW.SHOPS",
            "ID ORDERS.ID SHOPS.ID, CITY SHOPS.CITY",
        ),
        ("SELECT * FROM VALUES (1, 'a'), (2, 'b')", "COLUMN1 , COLUMN2 "),
    ] {
        assert_eq!(find_errors(query, &[]), [""; 0], "{query}");
        let node = checked(node(query, &[]));
        let columns = node.columns.iter().map(|column| format!("{} {}", column.name, lineage(&node, column)));
        assert_eq!(columns.collect::<Vec<_>>().join(", "), expected, "{query}");
    }
}

#[test]
fn valid_snowflake_sql_is_accepted() {
    let expressions = [
        "CURRENT_DATE",
        "current_user",
        "DW.SEQ.NEXTVAL",
        "$1",
        "O.$2",
        "$variable",
        "METADATA$ROW_ID",
        "DATEDIFF(hour, AT, LOCALTIMESTAMP)",
        "LAST_DAY(DAY, month)",
        "EXTRACT(epoch_second FROM AT)",
        "DATE_PART(dayofweekiso, AT)",
        "REDUCE(DOC, 0, (total, next) -> total + next:price)",
        "TRANSFORM(DOC, x INT -> x + 1)",
        "DOC:from.where::STRING",
        "{'a': O.ID, 'b': [1, 2]}",
        "GET_PRESIGNED_URL(@files, CITY)",
        "MY_SCHEMA.MY_FUNCTION(size => AMOUNT)",
        "IDENTIFIER('CITY')",
        "LISTAGG(DISTINCT CITY, ',') WITHIN GROUP (ORDER BY CITY)",
        "LAG(CITY) IGNORE NULLS OVER (ORDER BY DAY)",
        "CITY ILIKE ANY ('a%', 'b%')",
        "CITY COLLATE 'en-ci'",
        "DAY + INTERVAL '1 day'",
        "MODEL!PREDICT(AMOUNT)",
        "OBJECT_CONSTRUCT(S.* EXCLUDE LOGO)",
        "[1, , 2]",
        "1.",
    ];
    for expression in expressions {
        assert_eq!(find_errors(JOINED, &[&format!("X := {expression}")]), [""; 0], "{expression}");
    }
    for from in [
        "DW.ORDERS WHERE X > 0 GROUP BY X HAVING X > 1 QUALIFY X > 2 ORDER BY X, 1 LIMIT 5",
        "DW.ORDERS GROUP BY ALL",
        "DW.ORDERS GROUP BY ROLLUP (DAY, SHOP)",
        "DW.ORDERS JOIN DW.SHOPS S ON S.ID = X",
        "DW.ORDERS, LATERAL FLATTEN(X) F WHERE F.INDEX = 0",
        "DW.ORDERS O, DW.SHOPS S WHERE O.SHOP = S.SHOP(+)",
        "DW.ORDERS O ASOF JOIN DW.SHOPS S MATCH_CONDITION (O.ID >= S.ID) ON O.SHOP = S.SHOP",
        "DW.ORDERS O JOIN DW.SHOPS A ON CITY = 'x' JOIN DW.SHOPS B ON B.ID = A.ID",
        "DW.ORDERS O WHERE EXISTS (SELECT 1 FROM DW.SHOPS WHERE ID = O.ID AND RATE > 0)",
        "DW.ORDERS O, LATERAL (SELECT O.ID AS N) L WHERE L.N > 0",
        "DW.ORDERS, TABLE(MY_FUNCTION(1)) M WHERE M.ANYTHING AND WHATEVER",
        "DW.ORDERS, IDENTIFIER('T') WHERE T.ANYTHING",
        "DW.ORDERS PIVOT (SUM(RATE) FOR SHOP IN (1, 2)) P WHERE P.\"1\" > 0",
        "DW.ORDERS AT (OFFSET => -60) SAMPLE (10)",
        "DW.ORDERS START WITH SHOP = 1 CONNECT BY SHOP = PRIOR ID ORDER BY LEVEL",
        "DW.ORDERS MATCH_RECOGNIZE (ORDER BY ID PATTERN ({- A+ -} B*) DEFINE A AS RATE > 0)",
        "@files/2024/ (FILE_FORMAT => 'csv')",
        "(SELECT AMOUNT, COUNT(*) FROM DW.ORDERS GROUP BY 1) WHERE \"COUNT(*)\" > 1",
        "(WITH RECURSIVE R AS (SELECT 1 AS AMOUNT UNION ALL SELECT AMOUNT + 1 FROM R) SELECT * FROM R)",
    ] {
        assert_eq!(find_errors(from, &["X := AMOUNT"]), [""; 0], "{from}");
    }
}

#[test]
fn a_wide_node_resolves_like_a_narrow_one() {
    let columns: Vec<_> = (0..2_000).map(|number| format!("\"c{number}\" NUMBER({})", number % 38 + 1)).collect();
    let items: Vec<_> = (0..2_000).rev().map(|number| format!("C{number}")).chain(["X := C7".to_owned()]).collect();
    let items: Vec<_> = items.iter().map(String::as_str).collect();
    let reader = NodeSpec { dependencies: vec![key("WIDE")], ..node("DW.WIDE", &items) };
    let graph = check([parent("WIDE", &columns.join("; ")), reader]);
    assert_eq!(graph.diagnostics, []);
    let origins = graph.get(&key("T")).unwrap().columns.iter().map(|column| column.copy_of.unwrap().column);
    assert!(origins.eq((0..2_000).rev().chain([7])));
}

#[test]
fn deep_sql_does_not_overflow_the_stack() {
    let nested = |open: &str, inner: &str, depth| format!("{}{inner}{}", open.repeat(depth), ")".repeat(depth));
    for (from, expr) in [
        ("DW.SHOPS".to_owned(), format!("CITY{}", " || CITY".repeat(30_000))),
        ("DW.SHOPS".to_owned(), format!("CITY{}", "::TEXT".repeat(1_000))),
        ("DW.SHOPS".to_owned(), nested("UPPER(", "CITY", 300)),
        (nested("(SELECT * FROM ", "DW.SHOPS", 150), "CITY".to_owned()),
        (format!("DW.SHOPS{}", " UNION SELECT CITY FROM DW.SHOPS".repeat(5_000)), "CITY".to_owned()),
    ] {
        let node = checked(node(&from, &[&format!("X := {expr}")]));
        assert_eq!(lineage(&node, &node.columns[0]).trim_start_matches("= "), "SHOPS.CITY");
    }
}

#[test]
fn sql_over_a_size_limit_is_an_error() {
    let nest = |open: &str, close: &str, depth| format!("{}CITY{}", open.repeat(depth), close.repeat(depth));
    let chain = |link: &str, length| format!("CITY{}", link.repeat(length));
    for (expr, expected) in [
        (nest("(", ")", 401), "nested more than 400 levels"),
        (nest("(SELECT ", ")", 201), "nested more than 400 levels"),
        (nest("CASE WHEN TRUE THEN ", " END", 401), "nested more than 400 levels"),
        (nest("1 + (", ")", 201), "nested more than 400 levels"),
        (nest("NOT ", "", 500), "nested more than 400 levels"),
        (chain(" + 1", 1_001), "more than 1000 operations"),
        (chain("::TEXT", 1_001), "more than 1000 operations"),
        (format!("CITY:a{}", ".a".repeat(1_001)), "more than 1000 operations"),
        (format!("(SELECT 1 FROM T{})", " JOIN T".repeat(1_001)), "more than 1000 operations"),
        (chain(" || CITY", 50_001), "more than 50000"),
    ] {
        let errors = find_errors("DW.SHOPS", &[&format!("X := {expr}")]);
        assert!(matches!(errors.as_slice(), [only] if only.contains(expected)), "{}: {errors:?}", &expr[..40]);
    }
}

#[test]
fn long_flat_sql_is_within_the_size_limits() {
    let branches = " WHEN S.CITY = 'a' THEN S.CITY".repeat(2_000);
    let columns = ", S.CITY::TEXT".repeat(2_000);
    let words = " AND S.CITY LIKE S.CITY".repeat(2_000);
    for expr in [format!("CASE{branches} END"), format!("COALESCE(S.CITY{columns})"), format!("TRUE{words}")] {
        assert_eq!(find_errors("DW.SHOPS S", &[&format!("X := {expr}")]), Vec::<String>::new());
    }
}
