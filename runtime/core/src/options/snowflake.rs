//! The options that apply only to Snowflake.

use indexmap::IndexMap;

use super::SqlText;
use crate::deploy::DeployStep;
use crate::diagnostic::{Problem, Problems};
use crate::name::{Name, ObjectName};
use crate::node::Node;
use crate::sql::Sql;
use crate::{Options, sql};

/// Where a node loads, who may use it, and what else its deploy does. DuckDB environments ignore these.
#[derive(Debug, Options)]
#[options(configure = Self::apply, check = Self::check_privileges)]
pub struct SnowflakeOptions {
    /// The virtual warehouse that loads and tests the node, if not the connection's.
    pub warehouse: Option<SqlText>,
    /// The roles that get each privilege, as in `{select: [ANALYST]}`. A role that leaves the list loses it.
    #[option(structural)]
    pub grants: IndexMap<String, Vec<SqlText>>,
    /// Statements to run once the object is created, and again when they change. Running them twice must be harmless.
    #[option(title = "Post-deploy SQL", structural)]
    pub post_deploy_sql: Option<SqlText>,
}

/// One privilege on a node's object, for one role.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RoleGrant {
    /// Such as `SELECT`.
    pub privilege: String,
    /// The role that gets it.
    pub role: Name,
}

const PRIVILEGES: [&str; 8] =
    ["SELECT", "INSERT", "UPDATE", "DELETE", "TRUNCATE", "REFERENCES", "EVOLVE SCHEMA", "APPLYBUDGET"];

impl RoleGrant {
    /// Returns the `GRANT` statement for `object`. Snowflake accepts `TABLE` for a view too.
    pub fn to_grant_sql(&self, object: &ObjectName) -> Sql {
        sql!("GRANT {privilege} ON TABLE {object} TO ROLE {role}", privilege = self.privilege(), role = self.role)
    }

    /// Returns the `REVOKE` statement for `object`.
    pub fn to_revoke_sql(&self, object: &ObjectName) -> Sql {
        sql!("REVOKE {privilege} ON TABLE {object} FROM ROLE {role}", privilege = self.privilege(), role = self.role)
    }

    fn privilege(&self) -> Sql {
        Sql::from_user_text(find_privilege(&self.privilege).unwrap_or_default())
    }
}

fn find_privilege(privilege: &str) -> Option<&'static str> {
    PRIVILEGES.into_iter().find(|known| known.eq_ignore_ascii_case(&privilege.replace('_', " ")))
}

impl SnowflakeOptions {
    fn apply(&self, node: &mut Node) {
        let settings = &mut node.settings;
        settings.warehouse = self.warehouse.as_ref().map(|name| Name::parse(name.as_str()));
        for (privilege, roles) in
            self.grants.iter().filter_map(|(privilege, roles)| Some((find_privilege(privilege)?, roles)))
        {
            let grant =
                |role: &SqlText| RoleGrant { privilege: privilege.to_owned(), role: Name::parse(role.as_str()) };
            settings.grants.extend(roles.iter().map(grant));
        }
        settings.deploy_steps.extend(self.post_deploy_sql.as_ref().map(|script| DeployStep {
            stage: "Post-deploy SQL".to_owned(),
            statements: script.split_statements(),
            snowflake_only: true,
            ..DeployStep::default()
        }));
    }

    fn check_privileges(&self, _: &Node, problems: &mut Problems) {
        for privilege in self.grants.keys().filter(|privilege| find_privilege(privilege).is_none()) {
            let problem = Problem::new(format!("`{privilege}` is not a privilege that `grants` can give"));
            problems.option(
                "grants",
                problem.with_suggestion(privilege, PRIVILEGES, format!("choose from {}", PRIVILEGES.join(", "))),
            );
        }
    }
}
