//! What `destroy` removes, and what it keeps.

use nodetype::{Name, SchemaName};
use nodetype_testkit::{Result, json};
use nodetype_warehouse::{DuckDb, Warehouse};

use super::{PROJECT, database, sandbox};

#[test]
fn destroy_drops_only_the_schemas_that_it_leaves_empty() -> Result<()> {
    let mut sandbox = sandbox(nodetype_cli::builtin())?;
    let review = json!({ "duckdb": "shop.duckdb", "schema_prefix": "PR_" });
    sandbox.write_settings(&json!({ "name": PROJECT, "environments": { "review": review } }))?;
    sandbox.node("T", "{type: dimension, from: SRC, config: {business_key: ID, incremental: {column: ID}}}")?;
    sandbox.node("U", "{type: work, location: OTHER, from: SRC}")?;
    sandbox.deploy()?;
    sandbox.load("SRC", &json!([[1, "a", "p"]]))?;
    duckdb::Connection::open(database(&sandbox))?.execute_batch("CREATE MACRO PR_OTHER.DOUBLED(X) AS 2 * X")?;

    sandbox.command(&["destroy"]).exited(1)?.says("--allow-data-loss")?;
    sandbox.command(&["destroy", "--allow-data-loss"]).exited(0)?.says("Kept the schema")?;
    sandbox.expect("SELECT COUNT(*) FROM NODETYPE.KEY_LOG", &json!([[0]]))?;
    let schemas = ["PR_DW", "PR_OTHER", "NODETYPE"].map(|name| SchemaName { database: None, name: Name::exact(name) });
    let catalog = DuckDb::open(&database(&sandbox))?.catalog(&schemas)?;
    assert_eq!(schemas.each_ref().map(|schema| catalog.schemas.contains(schema)), [false, true, true]);
    let mut tables: Vec<&str> = catalog.objects.keys().map(|table| table.name.as_str()).collect();
    tables.sort_unstable();
    assert_eq!(tables, ["KEY_LOG", "NODES", "RUN_LOG"]);
    duckdb::Connection::open(database(&sandbox))?.execute_batch("SELECT PR_OTHER.DOUBLED(1)")?;
    Ok(())
}
