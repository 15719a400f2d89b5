//! `--select`, `--exclude` and `--job`.

use nodetype_project::Selection;

use crate::{Checked, assert_patterns_match, shop};

fn project() -> Checked {
    let marts = "\
{name: DIM, type: dimension, from: STG, config: {business_key: ID}, tags: [daily, big sets]}
---
{name: FCT_A, type: fact, from: DIM, tags: daily}
---
{name: FCT_B, type: factless-fact, from: STG}
";
    let settings = "locations: [DW, RAW]\njobs: {nightly: {select: +FCT_*, exclude: [FCT_B, 'type:source']}}";
    shop(&[("nodetype.yml", settings), ("nodes/STG.yml", "type: work\nfrom: SRC"), ("nodes/marts/all.yml", marts)])
        .assert_valid()
}

pub fn select_names(project: &Checked, selection: &Selection) -> Result<String, String> {
    let chosen =
        project.project_index.select_nodes(&project.graph, selection).map_err(|problem| problem.to_string())?;
    let mut names: Vec<_> =
        project.graph.nodes().iter().filter(|node| chosen[node.index]).map(|node| node.key.name.as_str()).collect();
    names.sort_unstable();
    Ok(names.join(" "))
}

pub fn create_selection(selector: &str) -> Selection {
    Selection { select: vec![selector.to_owned()], ..Selection::default() }
}

#[test]
fn selectors_match_the_expected_nodes() {
    let project = project();
    for (selector, expected) in [
        ("dim", "DIM"),
        ("RAW.SRC", "SRC"),
        ("raw.*", "SRC"),
        (r#"RAW."SRC" "DW"."DIM"+1"#, "DIM FCT_A SRC"),
        ("D*", "DIM"),
        ("FCT_?", "FCT_A FCT_B"),
        ("+DIM", "DIM SRC STG"),
        ("1+DIM+", "DIM FCT_A STG"),
        ("SRC+1", "SRC STG"),
        ("SRC FCT_B", "FCT_B SRC"),
        ("SRC,FCT_B", "FCT_B SRC"),
        ("tag:daily,type:fact", "FCT_A"),
        ("type:factless_fact location:raw", "FCT_B SRC"),
        ("path:nodes/marts/", "DIM FCT_A FCT_B"),
        ("{*}", "DIM FCT_A FCT_B SRC STG"),
        ("{ location: DW name: \"S*\" }", "STG"),
        ("+{ name: STG } OR {subgraph: \"big sets\"}+", "DIM FCT_A SRC STG"),
        ("{ FCT_* } AND { nodeType: fact } || {name: SRC}, {STG}", "FCT_A SRC STG"),
    ] {
        assert_eq!(select_names(&project, &create_selection(selector)).as_deref(), Ok(expected), "{selector}");
    }
}

#[test]
fn a_job_intersects_with_the_selection_options() {
    let job = Selection { job: Some("Nightly".to_owned()), ..Selection::default() };
    assert_eq!(select_names(&project(), &job).unwrap(), "DIM FCT_A STG");
    assert_eq!(select_names(&project(), &Selection { exclude: vec!["DIM+".to_owned()], ..job }).unwrap(), "STG");
}

#[test]
fn a_selector_that_matches_nothing_is_an_error() {
    let project = project();
    for (selection, expected) in [
        (create_selection("STG +DMI"), "no node matches `+DMI`; did you mean `DIM`?"),
        (create_selection("tag:dayly"), "did you mean `daily`?"),
        (create_selection("tga:daily"), "did you mean `tag`?"),
        (create_selection("type:work,tag:daily"), "a comma asks for both"),
        (create_selection("+{name:}"), "lacks a name"),
        (create_selection("{name: \"A}"), "quote that is not closed"),
        (create_selection(""), "lacks a name"),
        (Selection { exclude: vec!["STGG".to_owned()], ..Selection::default() }, "did you mean `STG`?"),
        (Selection { exclude: vec!["STG".to_owned()], ..create_selection("STG") }, "leaves no node"),
        (Selection { job: Some("nigthly".to_owned()), ..Selection::default() }, "did you mean `nightly`?"),
    ] {
        assert_patterns_match(&[select_names(&project, &selection).unwrap_err()], &[expected]);
    }
}
