//! Nodes and columns that have ids, as Coalesce's do.

use nodetype_plan::AllowedDataLoss;
use nodetype_testkit::{Result, Sandbox, json};

use super::double::Double;
use super::{Project, database, loaded, specs};

/// Deploys with an id on the one node that is not a source, and on its columns by their positions.
fn deploy_with_ids(sandbox: &Sandbox) -> Result<Vec<String>> {
    let mut project = specs(sandbox, &nodetype_cli::builtin());
    for node in project.nodes.iter_mut().filter(|node| node.key.name.as_str() != "SRC") {
        node.id = Some("node".to_owned());
        node.columns.iter_mut().zip(1..).for_each(|(column, number)| column.id = Some(format!("column {number}")));
    }
    let plan = Project::check(project).deploy(&Double::open(&database(sandbox)), &AllowedDataLoss::None)?;
    Ok(plan.steps.into_iter().map(|step| step.stage).collect())
}

#[test]
fn ids_follow_renames_and_are_added_and_removed_without_a_step() -> Result<()> {
    let sandbox = loaded("{type: fact, from: SRC, columns: [ID, A, B]}")?;
    assert_eq!(deploy_with_ids(&sandbox)?, Vec::<String>::new());

    sandbox.node("T", "{name: U, type: fact, from: SRC, columns: [ID, {name: B, expr: A}, {name: A, expr: B}]}")?;
    assert!(deploy_with_ids(&sandbox)?.contains(&"Rename Table".to_owned()));
    sandbox.expect("SELECT A, B FROM DW.U", &json!([["p", "a"], ["q", "b"]]))?;
    sandbox.command(&["plan"]).says("No changes").map(drop)
}
