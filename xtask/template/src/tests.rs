use nodetype_testkit::{Result, Sandbox, json};

#[test]
fn old_rows_are_pruned() -> Result<()> {
    let mut sandbox = Sandbox::new(nodetype_cli::builtin().with::<crate::Sightings>())?;
    sandbox.source("SRC", [("ID", "NUMBER")])?;
    sandbox.node("T", "{type: sightings, from: SRC, config: {prune: true, keep_days: 2}}")?;
    assert!(sandbox.rendered("T")?.contains("DATEADD(DAY, -2, SYSDATE())"));

    sandbox.deploy()?;
    for rows in [json!([[1]]), json!([[2], [2]]), json!([[3]])] {
        sandbox.load("SRC", &rows)?; // A day apart, from 2040-01-01 on.
    }
    sandbox.expect("SELECT ID, SEEN_AT FROM {{ ref('T') }}", &json!([[2, "2040-01-02"], [3, "2040-01-03"]]))
}
