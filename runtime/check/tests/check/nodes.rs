//! How checking applies the results of SQL analysis.

use nodetype::{CheckStatus, Severity};

use super::*;

fn with_sources(exprs: &[&str]) -> NodeSpec {
    let with_expr = |expr: &&str| SourceSpec { exprs: vec![(Name::exact("X"), snippet(expr))], ..source(JOINED) };
    NodeSpec { sources: exprs.iter().map(with_expr).collect(), ..node(JOINED, &["X"]) }
}

#[test]
fn a_column_has_the_common_type_of_its_sources() {
    for (exprs, expected) in [
        (&["O.SHOP", "AMOUNT"][..], "NUMBER(12,2)"),
        (&["\"note\"", "CITY", "\"note\""], "VARCHAR(40)"),
        (&["NULL", "DAY", "null"], "DATE"),
        (&["AMOUNT", "RATE"], "FLOAT"),
        (&["O.ID", "RATE"], "UNKNOWN"),
        (&["MY_FUNCTION()", "DAY"], "UNKNOWN"),
        (&["CITY", "DAY", "DAY"], "UNKNOWN"),
    ] {
        let node = checked(with_sources(exprs));
        assert_eq!(node.columns[0].data_type.to_string(), expected, "{exprs:?}");
        assert_eq!(node.check_status == CheckStatus::Valid, expected != "UNKNOWN", "{exprs:?}");
    }
}

#[test]
fn only_a_copy_of_the_same_type_is_not_cast() {
    let needs_cast = |spec| checked(spec).columns[0].needs_cast;
    assert!(!needs_cast(node("DW.ORDERS", &["SHOP"])));
    assert!(needs_cast(node("DW.ORDERS", &["X := ABS(SHOP)"])));
    assert!(needs_cast(node("DW.ORDERS UNION SELECT SHOP FROM DW.SHOPS", &["SHOP"])));
    assert!(needs_cast(with_sources(&["O.SHOP", "S.SHOP"])));
    let mut retyped = node("DW.ORDERS", &["SHOP"]);
    retyped.columns[0].data_type = "NUMBER(5)".parse().unwrap();
    assert!(needs_cast(retyped));
}

#[test]
fn an_error_is_not_reported_again_downstream() {
    let child = NodeSpec { sources: vec![source("DW.T")], dependencies: vec![key("T")], ..bare("CHILD") };
    let graph = check([node("DW.SHOPS", &["CITTY"]), child]);
    assert_eq!(graph.errors().map(|error| error.node.clone()).collect::<Vec<_>>(), [Some(key("T"))]);
    assert_eq!(graph.get(&key("CHILD")).unwrap().check_status, CheckStatus::Blocked(key("T")));
}

#[test]
fn a_query_of_unknown_columns_warns_that_only_the_listed_ones_are_kept() {
    let mut spec = node("SELECT * FROM ELSEWHERE", &["A"]);
    spec.columns[0].data_type = "DATE".parse().unwrap();
    let graph = check([spec]);
    assert_eq!(graph.diagnostics.iter().map(|found| found.severity).collect::<Vec<_>>(), [Severity::Warning]);
}

#[test]
fn sql_that_cannot_be_read_is_mentioned_only_where_it_leaves_a_type_unknown() {
    let mut spec = node("DW.SHOPS", &["X := 1 +\nID SHOP"]);
    let graph = check([spec.clone()]);
    let warning = graph.diagnostics.iter().find(|found| found.severity == Severity::Warning).unwrap();
    assert_eq!((warning.file_position.line, warning.problem.message.contains("found SHOP")), (2, true));
    spec.columns[0].data_type = "INT".parse().unwrap();
    assert_eq!(check([spec]).diagnostics, []);
}
