//! Deploys of third-party node types.

use nodetype::{ColumnRef, DeployStep, NativeObject, Node, NodeType, Registry, SideTable, sql};
use nodetype_plan::AllowedDataLoss;
use nodetype_testkit::{Result, Sandbox, json};

use super::double::Double;
use super::{Project, database, sandbox};

/// A table that Snowflake refreshes by itself.
#[derive(NodeType)]
#[node(name = "refreshed", create_as(table), configure = Self::describe_object)]
#[stage("Insert", sql = "INSERT INTO {this} ({columns}) SELECT * FROM {source}")]
struct Refreshed {
    /// The maximum lag.
    #[option(default = "1 hour", structural)]
    lag: String,
}

impl Refreshed {
    fn describe_object(&self, node: &mut Node) {
        let (this, lag) = (&node.object, &self.lag);
        let query = nodetype::Context { node, clock: nodetype::Clock::Live }.source();
        let create = sql!("CREATE OR REPLACE DYNAMIC TABLE {this}\nTARGET_LAG = {lag}\nAS {query}");
        let statements = vec![sql!("ALTER DYNAMIC TABLE {this} SET TARGET_LAG = {lag}")];
        node.settings.truncate = true;
        node.settings.native = Some(NativeObject { kind: "DYNAMIC TABLE", create, fixed: query });
        node.settings.deploy_steps =
            vec![DeployStep { stage: "Set Lag".into(), statements, implied_by_create: true, snowflake_only: true }];
    }
}

/// A table with a computed key, which a side table repeats.
#[derive(NodeType)]
#[node(name = "keyed", create_as(table), configure = Self::describe_key)]
#[stage("Insert", sql = "INSERT INTO {this} ({columns}) SELECT * FROM {source}")]
struct Keyed {
    /// The key.
    key: ColumnRef,
    /// How the key is computed.
    algorithm: String,
}

impl Keyed {
    fn describe_key(&self, node: &mut Node) {
        if let Some(key) = node.columns.iter_mut().find(|column| column.name == *self.key) {
            key.recipes = [(String::new(), self.algorithm.clone())].into();
            node.settings.side_tables.push(SideTable { purpose: "SEEN", columns: vec![key.to_definition()] });
        }
    }
}

fn create_registry() -> Registry {
    nodetype_cli::builtin().with::<Refreshed>().with::<Keyed>()
}

/// Deploys `T` as if to Snowflake, and returns the first line of each of the plan's statements.
fn deploy_natively(sandbox: &Sandbox, node: &str) -> Result<Vec<String>> {
    sandbox.node("T", node)?;
    let (project, warehouse) = (
        Project::read_with(sandbox, &create_registry()),
        Double { is_snowflake: true, ..Double::open(&database(sandbox)) },
    );
    let plan = project.deploy(&warehouse, &AllowedDataLoss::None)?;
    assert!(project.plan(&warehouse).steps.is_empty());
    let statements = plan.steps.iter().flat_map(nodetype_plan::Step::sql);
    Ok(statements
        .filter_map(|sql| sql.as_str().lines().next().filter(|line| !line.starts_with("--")).map(str::to_owned))
        .collect())
}

#[test]
fn a_native_object_is_created_altered_replaced_and_dropped_with_its_own_ddl() -> Result<()> {
    let sandbox = sandbox(create_registry())?;
    sandbox.node("OTHER", "{type: work, from: SRC}")?;
    sandbox.deploy()?;
    sandbox.fill_table("SRC", &json!([[1, "a", "p"]]))?;
    let create = r#"CREATE OR REPLACE DYNAMIC TABLE "DW"."T""#;
    assert_eq!(deploy_natively(&sandbox, "{type: refreshed, from: SRC}")?, [create]);
    assert_eq!(
        deploy_natively(&sandbox, "{type: refreshed, from: SRC, config: {lag: 1 day}}")?,
        [r#"ALTER DYNAMIC TABLE "DW"."T" SET TARGET_LAG = '1 day'"#]
    );
    assert_eq!(deploy_natively(&sandbox, "{type: refreshed, from: SRC, columns: [ID]}")?, [create]);
    assert_eq!(
        deploy_natively(&sandbox, "{type: work, from: SRC}")?,
        [r#"DROP DYNAMIC TABLE IF EXISTS "DW"."T""#, r#"CREATE TABLE "DW"."T" ("#]
    );
    Ok(())
}

#[test]
fn a_native_object_is_a_plain_table_on_duckdb() -> Result<()> {
    let mut sandbox = sandbox(create_registry())?;
    sandbox.node("T", "{type: refreshed, from: SRC}")?;
    sandbox.deploy()?;
    sandbox.node("T", "{type: refreshed, from: SRC, config: {lag: 1 day}}")?;
    sandbox.deploy()?;
    sandbox.load("SRC", &json!([[1, "a", "p"]]))?;
    sandbox.load("SRC", &json!([[2, "b", "q"]]))?;
    sandbox.expect("SELECT ID FROM DW.T", &json!([[2]]))
}

#[test]
fn a_new_recipe_needs_allowed_data_loss_for_every_table_that_stores_the_key() -> Result<()> {
    let mut sandbox = sandbox(create_registry())?;
    sandbox.node("T", "{type: keyed, from: SRC, config: {key: A, algorithm: md5}}")?;
    sandbox.node("COPY", "{type: fact, from: T}")?;
    sandbox.deploy()?;
    sandbox.load("SRC", &json!([[1, "a", "p"]]))?;
    sandbox.node("T", "{type: keyed, from: SRC, config: {key: A, algorithm: sha1}}")?;
    sandbox.run(&[]).exited(1)?.says("how a stored key is computed")?;
    sandbox.command(&["deploy", "--allow-data-loss=T"]).exited(1)?.says("--allow-data-loss=DW.COPY.A")?;
    sandbox.command(&["deploy", "--allow-data-loss=T,COPY.A"]).exited(0).map(drop)
}

#[test]
fn a_side_table_follows_its_nodes_renames_and_drop() -> Result<()> {
    let sandbox = sandbox(create_registry())?;
    sandbox.node("T", "{type: keyed, from: SRC, config: {key: A}}")?;
    sandbox.deploy()?;
    sandbox.run_query(r#"INSERT INTO NODETYPE."DW.T$SEEN" VALUES ('a')"#)?;
    let renamed = "{name: U, renamed_from: T, type: keyed, from: SRC, columns: [{name: K, expr: A, renamed_from: A}], config: {key: K}}";
    sandbox.node("T", renamed)?;
    sandbox.deploy()?;
    let seen = r#"SELECT K FROM NODETYPE."DW.U$SEEN""#;
    sandbox.expect(seen, &json!([["a"]]))?;

    sandbox.remove_node("T")?;
    sandbox.command(&["deploy", "--allow-data-loss=U"]).exited(0)?;
    sandbox.command(&["query", seen]).exited(1).map(drop)
}
