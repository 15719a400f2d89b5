//! `examples/vault`, as its guide runs it.

use std::path::Path;

use nodetype_testkit::{Result, Sandbox};

#[test]
fn the_vault_example_takes_a_late_delivery() -> Result<()> {
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/vault");
    let sandbox = Sandbox::new(nodetype_cli::builtin())?;
    let database = sandbox.path().join("vault.duckdb").to_string_lossy().into_owned();
    let nodetype = |arguments: &[&str]| {
        sandbox.run_command_in(&example, &[&["--duckdb", &database], arguments].concat()).exited(0).map(|done| done.out)
    };
    for day in ["monday", "wednesday", "tuesday"] {
        nodetype(&["build", "--sources", &example.join("data").join(day).to_string_lossy()])?;
    }
    let history =
        "SELECT DAY(SDTS) AS DAY, CITY, PHONES FROM {{ ref('CUSTOMER_DAYS') }} WHERE CUSTOMER_ID = 1 ORDER BY 1";
    assert_eq!(nodetype(&["query", "--csv", history])?, "DAY,CITY,PHONES\n6,Bristol,2\n7,Cardiff,2\n8,Bristol,1\n");
    let current =
        "SELECT CUSTOMER_ID, CITY, TEAM FROM {{ ref('DIM_CUSTOMER') }} WHERE SYSTEM_CURRENT_FLAG = 'Y' ORDER BY 1";
    assert_eq!(
        nodetype(&["query", "--csv", current])?,
        "CUSTOMER_ID,CITY,TEAM\n1,Bristol,NORTH\n2,York,SOUTH\n3,Bath,SOUTH\n"
    );
    Ok(())
}
