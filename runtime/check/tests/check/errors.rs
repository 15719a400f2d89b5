use std::assert_matches;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

#[test]
fn a_name_that_does_not_resolve_is_reported_with_its_fix() {
    for (from, item, expected) in [
        ("DW.SHOPS", "CITTY", "1: unknown column `CITTY` in `SHOPS`; did you mean `CITY`?"),
        ("DW.SHOPS", "REGION", "1: unknown column `REGION` in `SHOPS`; give the column an `expr`, or remove it"),
        ("DW.SHOPS", "X := UPPER(\n  CTY)", "2: unknown column `CTY` in `SHOPS`; did you mean `CITY`?"),
        (
            "DW.SHOPS",
            "X := \"city\"",
            "1: unknown column `\"city\"` in `SHOPS`; did you mean `CITY`? In SQL, a name in quotes keeps its \
             letter case",
        ),
        (
            "DW.SHOPS",
            "X := note",
            "1: unknown column `NOTE` in `SHOPS`; did you mean `\"note\"`? In SQL, a name without quotes is read in \
             upper case",
        ),
        (JOINED, "X := O.CITY", "1: unknown column `CITY` in `ORDERS` (as `O`); did you mean `S.CITY`?"),
        (
            JOINED,
            "X := ORDERS.ID",
            "1: unknown table or alias `ORDERS` in the query; the table has an alias here: write `O`",
        ),
        (JOINED, "X := ZZ.ID", "1: unknown table or alias `ZZ` in the query; use `O` or `S`"),
        (
            JOINED,
            "X := DOC.sku",
            "1: unknown table or alias `DOC` in the query; a path into a column starts with a colon: `DOC:field`",
        ),
        (
            JOINED,
            "ID",
            "1: the column `ID` is ambiguous: it is in `ORDERS` (as `O`) and `SHOPS` (as `S`); write `expr: O.ID` or \
             `expr: S.ID`",
        ),
        (
            "(SELECT O.ID, S.ID FROM DW.ORDERS O, DW.SHOPS S) Q",
            "X := ID + 1",
            "1: the column `ID` is ambiguous: `Q` has it more than once; rename one of them with `AS`",
        ),
        (
            "",
            "X := web",
            "1: unknown column `WEB`, as the query reads no table; name a node in `from`, or put text in single quotes",
        ),
    ] {
        assert_eq!(find_errors(from, &[item]), [expected]);
    }
}

#[test]
fn every_clause_is_checked() {
    for from in [
        "DW.ORDERS\nWHERE NOPE > 1",
        "DW.ORDERS\nGROUP BY NOPE",
        "DW.ORDERS GROUP BY ALL\nHAVING SUM(NOPE) > 0",
        "DW.ORDERS\nQUALIFY RANK() OVER (ORDER BY NOPE) = 1",
        "DW.ORDERS\nORDER BY NOPE",
        "DW.ORDERS O JOIN DW.SHOPS S\nON S.NOPE = O.ID",
        "DW.ORDERS JOIN (SELECT 1 AS NOPE)\nUSING (NOPE)",
        "DW.ORDERS O ASOF JOIN DW.SHOPS S\nMATCH_CONDITION (O.NOPE >= S.ID)",
        "DW.ORDERS,\nLATERAL FLATTEN(input => NOPE)",
        "DW.ORDERS WHERE ID IN (\nSELECT NOPE FROM DW.SHOPS)",
        "DW.ORDERS UNION ALL\nSELECT NOPE FROM DW.SHOPS",
        "(SELECT *\nEXCLUDE NOPE FROM DW.ORDERS)",
        "(SELECT AMOUNT,\nNOPE.* FROM DW.ORDERS)",
        "WITH A AS (SELECT\nNOPE, AMOUNT FROM DW.ORDERS) SELECT * FROM A",
    ] {
        let found = find_errors(from, &["AMOUNT"]);
        assert_matches!(&*found, [only] if only.starts_with("2: ") && only.contains("`NOPE`"), "{from}");
    }
}

#[test]
fn only_an_expression_sees_the_columns_before_it() {
    let count = |items| find_errors("DW.ORDERS", items).len();
    assert_eq!(count(&["A := AMOUNT", "B := A + 1"]), 0);
    assert_eq!(count(&["B := A + 1", "A := AMOUNT"]), 1);
    assert_eq!(count(&["A := A"]), 1);
    assert!(find_errors("DW.ORDERS", &["\"a\" := AMOUNT", "A"])[0].contains("unknown column `A`"));
}

#[test]
fn sql_that_no_grammar_accepts_is_reported() {
    for (expr, expected) in [
        ("UPPER(CITY", "1: a `(` is never closed"),
        ("CITY\n)", "2: a `)` closes nothing"),
        ("[(1]", "1: a `(` is never closed"),
        ("CITY ||\n'x", "2: a string is never closed"),
        ("\"CITY", "1: a quoted name is never closed"),
        ("CASE WHEN OPEN THEN 1", "1: a `CASE` is never closed"),
        ("CASE WHEN OPEN THNE 1 END", "1: `THNE` is not a keyword; did you mean `THEN`?"),
        ("ID +", "1: something is missing after `+`"),
        ("ID *", "1: something is missing after `*`"),
        ("IFF(ID = , 1, 2)", "1: something is missing after `=`"),
        ("NVL(ID,, 2)", "1: something is missing after `,`"),
        ("OPEN AND", "1: something is missing after `AND`"),
        ("ID::", "1: something is missing after `:`"),
        ("UPPER(CITY) AS TOWN", "1: the expression ends in `AS TOWN`"),
    ] {
        let found = find_errors("DW.SHOPS", &[&format!("X := {expr}")]);
        assert_matches!(&*found, [only] if only.starts_with(expected), "{expr}");
    }
    for (from, expected) in [
        ("DW.SHOPS\nWHERE", "2: something is missing after `WHERE`"),
        ("DW.SHOPS\nwher ID > 1", "2: `wher` is not a keyword; did you mean `WHERE`?"),
        ("DW.ORDERS LEFT JION DW.SHOPS USING (ID)", "1: `JION` is not a keyword"),
        ("SELECT ID FORM DW.SHOPS", "1: `FORM` is not a keyword"),
        ("DW.SHOPS WHERE ID > AND OPEN", "1: something is missing after `>`"),
        ("SELECT (ID FROM DW.SHOPS", "1: a `(` is never closed"),
        ("SELECT ID, COUNT(*) FROM DW.SHOPS", "1: column 2 of the query has no name"),
    ] {
        let found = find_errors(from, &["ID"]);
        assert_matches!(&*found, [only] if only.starts_with(expected), "{from}");
    }
}

fn generate_token_sequence() -> impl Strategy<Value = String> {
    const WORDS: &str = "SELECT FROM WHERE JOIN ON USING AS UNION CASE WHEN END DW.ORDERS DW.SHOPS ID O * ( ) [ ] , . : + \
                         ' \" 1 é NULL ROUND DECODE FLATTEN ->";
    let words = prop::sample::select(WORDS.split(' ').collect::<Vec<_>>());
    prop::collection::vec(words, 0..9).prop_map(|words| words.join(" "))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::with_cases(1_000) })]

    #[test]
    fn origins_are_valid_for_any_text(from in generate_token_sequence(), expr in generate_token_sequence()) {
        let node = checked(node(&format!("DW.ORDERS {from}"), &[&format!("X := {expr}"), "AMOUNT"]));
        for column in &node.columns {
            prop_assert!(column.inputs.iter().all(|origin| node.find_upstream_column(*origin).is_some()));
            prop_assert!(column.copy_of.is_none_or(|origin| column.inputs.contains(&origin)));
        }
    }
}
