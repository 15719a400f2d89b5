//! A third party's type that reads its source in several statements sees the same rows in each.

use nodetype::{LoadOptions, NodeType};
use nodetype_testkit::{Result, Sandbox, json};

/// Replaces the stored rows from the source's earliest `AT` on.
#[derive(NodeType)]
#[node(name = "replace-window", create_as(table))]
#[stage("Delete", sql = "DELETE FROM {this} WHERE AT >= (SELECT MIN(AT) FROM {source})")]
#[stage("Insert", sql = "INSERT INTO {this} ({columns}) SELECT * FROM {source}")]
struct ReplaceWindow {
    #[option(flatten)]
    load: LoadOptions,
}

const QUERY: &str = "SELECT AT FROM {{ ref('T') }}";

fn deploy_node(node: &str) -> Result<Sandbox> {
    let sandbox = Sandbox::new(nodetype_cli::builtin().with::<ReplaceWindow>())?;
    sandbox.source("WEB", [("AT", "NUMBER")])?;
    sandbox.source("TILL", [("AT", "NUMBER")])?;
    sandbox.node("T", node)?;
    sandbox.deploy()?;
    Ok(sandbox)
}

#[test]
fn a_delete_does_not_move_the_watermark_of_a_later_stage() -> Result<()> {
    let node = "{type: replace-window, sources: [WEB, TILL], columns: [AT], config: {incremental: {column: AT}}}";
    let mut sandbox = deploy_node(node)?;
    sandbox.fill_table("TILL", &json!([[2]]))?;
    for _ in 0..3 {
        sandbox.load("WEB", &json!([[1], [3], [4]]))?;
        sandbox.expect(QUERY, &json!([[1], [2], [3], [4]]))?;
    }
    Ok(())
}

#[test]
fn a_source_that_reads_the_node_is_evaluated_before_the_first_write() -> Result<()> {
    let from = "{{ ref('WEB') }} WHERE AT >= (SELECT COALESCE(MAX(AT), 0) FROM {{ this }})";
    let mut sandbox = deploy_node(&json!({ "type": "replace-window", "from": from }).to_string())?;
    for _ in 0..2 {
        sandbox.load("WEB", &json!([[1], [2], [3]]))?;
        sandbox.expect(QUERY, &json!([[1], [2], [3]]))?;
    }
    Ok(())
}

#[test]
fn a_rendered_script_keeps_the_watermarks_too() -> Result<()> {
    let node =
        "{type: fact, sources: [WEB, TILL], columns: [AT], config: {business_key: AT, incremental: {column: AT}}}";
    let sandbox = deploy_node(node)?;
    let script = sandbox.rendered("T")?;
    sandbox.fill_table("WEB", &json!([[9]]))?;
    for till_rows in [json!([[3]]), json!([[2], [3], [4]])] {
        sandbox.fill_table("TILL", &till_rows)?;
        sandbox.command(&["query", "--", &script]).exited(0)?;
    }
    sandbox.expect(QUERY, &json!([[3], [4], [9]]))
}
