//! `nodetype lineage` and `nodetype docs`, through project files and commands.

mod lineage;
mod site;

use nodetype_testkit::{Result, Sandbox};

/// Creates a project in which `A` and `B` read `SRC`, and `T` joins them.
fn create_diamond_project() -> Result<Sandbox> {
    let sandbox = Sandbox::new(nodetype_cli::builtin())?;
    sandbox.source("SRC", [("ID", "NUMBER"), ("TOWN", "VARCHAR")])?;
    sandbox.node("A", "{type: work, from: SRC, columns: [ID, {name: CITY, expr: UPPER(TOWN)}]}")?;
    sandbox.node("B", "{type: work, from: SRC}")?;
    sandbox.node(
        "T",
        r#"{type: work, from: "{{ ref('A') }} JOIN {{ ref('B') }} USING (ID)",
            columns: [ID, {name: BOTH, expr: CITY || TOWN}]}"#,
    )?;
    Ok(sandbox)
}
