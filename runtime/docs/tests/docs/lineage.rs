use nodetype_testkit::{Result, Sandbox, json};

use crate::create_diamond_project;

fn run_lineage(sandbox: &Sandbox, arguments: &str) -> Result<String> {
    let arguments: Vec<_> = ["lineage"].into_iter().chain(arguments.split(' ')).collect();
    Ok(sandbox.command(&arguments).exited(0)?.out)
}

#[test]
fn a_tree_expands_each_node_once() -> Result<()> {
    let sandbox = create_diamond_project()?;
    sandbox.node("V", "{type: work, from: T}")?;
    let expected = "\
RAW.SRC (source)

Upstream: none

Downstream
├─ DW.A (work)
│  └─ DW.T (work)
│     └─ DW.V (work)
└─ DW.B (work)
   └─ DW.T (work)  (expanded elsewhere)
";
    assert_eq!(run_lineage(&sandbox, "src")?, expected);
    Ok(())
}

#[test]
fn a_column_is_followed_through_its_expressions() -> Result<()> {
    let expected = "\
DW.T.BOTH = CITY || TOWN

Upstream
├─ DW.A.CITY = UPPER(TOWN)
│  └─ RAW.SRC.TOWN
└─ DW.B.TOWN
   └─ RAW.SRC.TOWN
";
    let sandbox = create_diamond_project()?;
    for target in ["t.both", "DW.T.\"BOTH\""] {
        assert_eq!(run_lineage(&sandbox, &format!("{target} --upstream"))?, expected);
    }
    Ok(())
}

#[test]
fn json_has_each_column_and_edge_within_the_depth() -> Result<()> {
    let document =
        create_diamond_project()?.command(&["lineage", "A.CITY", "--depth", "1", "--format", "json"]).json()?;
    let upstream = json!([{
        "id": "RAW.SRC.TOWN", "location": "RAW", "name": "SRC", "type": "source",
        "column": "TOWN", "data_type": "VARCHAR", "expressions": [], "depth": 1,
    }]);
    assert_eq!(document["upstream"], upstream);
    let edges = json!([{"from": "RAW.SRC.TOWN", "to": "DW.A.CITY"}, {"from": "DW.A.CITY", "to": "DW.T.BOTH"}]);
    assert_eq!(document["edges"], edges);
    let near = create_diamond_project()?
        .command(&["lineage", "T", "--upstream", "--depth", "1", "--format", "json"])
        .json()?;
    assert_eq!(near["edges"], json!([{"from": "DW.A", "to": "DW.T"}, {"from": "DW.B", "to": "DW.T"}]));
    Ok(())
}

#[test]
fn mermaid_labels_are_escaped() -> Result<()> {
    let sandbox = create_diamond_project()?;
    sandbox.node("V", r#"{type: work, from: SRC, columns: [{name: 'a."]<b>', expr: ID}]}"#)?;
    let expected = r#"flowchart LR
  n3c0["DW.V.a.#34;#93;#60;b#62;"]
  n0c0["RAW.SRC.ID"]
  n0c0 --> n3c0
  style n3c0 stroke-width:3px
"#;
    assert_eq!(run_lineage(&sandbox, r#"V."a.""]<b>" --mermaid"#)?, expected);
    Ok(())
}

#[test]
fn an_unknown_name_gets_a_suggestion() -> Result<()> {
    let sandbox = create_diamond_project()?;
    sandbox.node("OTHER", "{name: B, location: RAW, type: work, from: SRC}")?;
    for (target, expected) in [
        ("SRK", "did you mean `SRC`?"),
        ("RAW.SRK", "unknown node `SRK` in `RAW`"),
        ("A.CTY", "did you mean `CITY`?"),
        ("B.ID", "write `DW.B` or `RAW.B`"),
        ("A.B.C.D", "too many parts"),
    ] {
        sandbox.command(&["lineage", target]).exited(1)?.says(expected)?;
    }
    Ok(())
}

#[test]
fn an_invalid_project_has_lineage() -> Result<()> {
    let sandbox = create_diamond_project()?;
    sandbox.node("B", "{type: work, from: SRC, columns: [ID, TOWN, NOPE]}")?;
    sandbox.command(&["lineage", "B.TOWN"]).exited(0)?.says("DW.T.BOTH")?.says("the project has 1 error")?;
    Ok(())
}

#[test]
fn output_grows_with_the_graph_and_not_with_its_paths() -> Result<()> {
    const LEVELS: usize = 400;
    let sandbox = create_diamond_project()?;
    let node = |level: usize, side: &str| {
        let [left, right] =
            if level == 0 { ["A".into(), "B".into()] } else { ["L", "R"].map(|s| format!("{s}{}", level - 1)) };
        let from = format!("{{{{ ref('{left}') }}}} X, {{{{ ref('{right}') }}}} Y");
        json!({"name": format!("{side}{level}"), "type": "work", "from": from, "columns": [{"name": "ID", "expr": "X.ID + Y.ID"}]})
    };
    let ladder: Vec<_> = (0..LEVELS).flat_map(|level| ["L", "R"].map(|side| node(level, side).to_string())).collect();
    sandbox.node("LADDER", &ladder.join("\n---\n"))?;
    for target in ["SRC", "SRC.ID", "L399.ID"] {
        let tree = run_lineage(&sandbox, target)?;
        assert!((0..LEVELS - 1).all(|level| tree.contains(&format!("DW.R{level}"))));
        assert!(tree.lines().count() < 6 * LEVELS && tree.lines().all(|line| line.chars().count() < 120));
    }
    Ok(())
}
