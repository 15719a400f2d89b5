//! A new release of a third party's node type changes the load of nodes whose files are unchanged.

use nodetype::{NodeType, Registry};
use nodetype_plan::AllowedDataLoss;
use nodetype_testkit::{Result, Sandbox, json};
use nodetype_warehouse::DuckDb;

use super::{Project, database, sandbox};

/// Replaces the rows with an id above 1.
#[derive(NodeType)]
#[node(name = "window", create_as(table))]
#[stage("Delete", sql = "DELETE FROM {this} WHERE ID > 1")]
#[stage("Insert", sql = "INSERT INTO {this} ({columns}) SELECT * FROM {source}")]
struct FirstRelease {}

/// Like the first release, without repeated rows.
#[derive(NodeType)]
#[node(name = "window", create_as(table))]
#[stage("Delete", sql = "DELETE FROM {this} WHERE ID > 1")]
#[stage("Insert", sql = "INSERT INTO {this} ({columns}) SELECT DISTINCT * FROM {source}")]
struct DistinctRelease {}

/// Replaces every row.
#[derive(NodeType)]
#[node(name = "window", create_as(table))]
#[stage("Delete", sql = "DELETE FROM {this}")]
#[stage("Insert", sql = "INSERT INTO {this} ({columns}) SELECT * FROM {source}")]
struct ReplacingRelease {}

fn register<T: NodeType + Default>() -> Registry {
    nodetype_cli::builtin().with::<T>()
}

fn load_first_release() -> Result<Sandbox> {
    let mut sandbox = sandbox(register::<FirstRelease>())?;
    sandbox.node("T", "{type: window, from: SRC}")?;
    sandbox.deploy()?;
    sandbox.load("SRC", &json!([[1, "a", "p"]]))?;
    Ok(sandbox)
}

#[test]
fn a_release_that_changes_the_load_is_planned() -> Result<()> {
    let sandbox = load_first_release()?;
    let (project, warehouse) =
        (Project::read_with(&sandbox, &register::<DistinctRelease>()), DuckDb::open(&database(&sandbox))?);
    let steps = project.deploy(&warehouse, &AllowedDataLoss::None)?.steps;
    assert!(matches!(steps.as_slice(), [step] if step.change.starts_with("Generated load")), "{steps:?}");
    assert!(project.plan(&warehouse).steps.is_empty());
    Ok(())
}

#[test]
fn a_release_that_deletes_every_row_needs_allowed_data_loss() -> Result<()> {
    let sandbox = load_first_release()?;
    let (project, warehouse) =
        (Project::read_with(&sandbox, &register::<ReplacingRelease>()), DuckDb::open(&database(&sandbox))?);
    let count_rejected = || project.on(&warehouse).find_undeployed(&project.selected, false).unwrap().len();
    assert_eq!(count_rejected(), 1);
    let error = project.deploy(&warehouse, &AllowedDataLoss::None).unwrap_err();
    assert!(error.to_string().contains("remove all rows"), "{error}");
    project.deploy(&warehouse, &AllowedDataLoss::All)?;
    assert_eq!(count_rejected(), 0);
    Ok(())
}
