//! What a node type can add to a deploy: statements of its own, and a kind of object that the planner does not know.

use crate::sql::Sql;

/// Statements that a deploy runs once the node's object exists, and again whenever they change.
///
/// An interrupted deploy repeats them, so they must be idempotent.
///
/// ```
/// use nodetype::{DeployStep, Node, NodeType, sql};
///
/// /// A table with its own Time Travel period.
/// #[derive(NodeType)]
/// #[node(name = "retained", create_as(table), configure = Self::retain)]
/// struct Retained {
///     /// How long old states are kept.
///     #[option(default = 1, structural)]
///     days: u8,
/// }
///
/// impl Retained {
///     fn retain(&self, node: &mut Node) {
///         let alter = sql!("ALTER TABLE {node.object} SET DATA_RETENTION_TIME_IN_DAYS = {days}", days = self.days);
///         let step = DeployStep { stage: "Set Retention".into(), statements: vec![alter], ..Default::default() };
///         node.settings.deploy_steps.push(DeployStep { snowflake_only: true, ..step });
///     }
/// }
/// # nodetype::Registry::default().with::<Retained>().validate().unwrap();
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct DeployStep {
    /// The step's name, unique within the node.
    pub stage: String,
    /// The statements, in order.
    pub statements: Vec<Sql>,
    /// The statement that creates the object has the same effect, so a new object does not need them.
    pub implied_by_create: bool,
    /// Other warehouses skip them.
    pub snowflake_only: bool,
}

/// An object that only Snowflake has and that computes its own rows, such as a dynamic table.
///
/// Like a view it is replaced, not altered, and losing it loses no data. Settings that can change in place are
/// [`DeployStep`]s. On any other warehouse the node is a plain table, which its type loads.
#[derive(Clone, Debug, PartialEq)]
pub struct NativeObject {
    /// The object type's keywords after `DROP`.
    pub kind: &'static str,
    /// The object's `CREATE OR REPLACE` statement.
    pub create: Sql,
    /// The parts of `create` that cannot be altered. The object is replaced when they or its columns change.
    pub fixed: Sql,
}
