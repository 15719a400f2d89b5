//! ASOF joins that options add to a node's `from`.

use nodetype::{Name, Node, NodeRef, Options, Problem, Problems, Sql, SqlText, sql};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The clauses that follow the joins of a `FROM`.
const AFTER_JOINS: [&str; 6] = ["WHERE", "GROUP", "HAVING", "QUALIFY", "ORDER", "LIMIT"];

/// The `asof_join` option. Coalesce's ASOF options only generate draft join text, so they are not imported.
#[derive(Debug, Options)]
#[options(prepare = Self::add_joins, check = Self::check_joins)]
pub struct AsofOptions {
    /// Joins each row to the nearest row in time of other nodes. A row without a match is kept.
    #[option(title = "ASOF Join")]
    asof_join: Vec<AsofJoin>,
}

/// One ASOF join.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct AsofJoin {
    /// The node to join. The conditions refer to it by its node name.
    table: NodeRef,
    /// Compares a time on the left with one on the right, as in `TRADES.AT >= QUOTES.AT`.
    match_condition: SqlText,
    /// Additional equality conditions.
    #[serde(skip_serializing_if = "Option::is_none")]
    on_condition: Option<SqlText>,
    /// Columns that both sides have and that must be equal, instead of `on_condition`.
    #[serde(skip_serializing_if = "Option::is_none")]
    using: Option<Names>,
}

/// One name, or a list.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
enum Names {
    One(String),
    Several(Vec<String>),
}

impl AsofOptions {
    fn add_joins(&self, node: &mut Node) {
        let joins: Vec<Sql> = self.asof_join.iter().filter_map(|join| join.build_clause(node)).collect();
        for source in &mut node.sources {
            for join in &joins {
                source.from.template = Some(source.from.written().to_owned());
                source.from.sql = source.from.sql.with_clause(join, &AFTER_JOINS);
            }
        }
    }

    fn check_joins(&self, _: &Node, problems: &mut Problems) {
        if self.asof_join.iter().any(|join| join.on_condition.is_some() && join.using.is_some()) {
            let problem = Problem::new("an ASOF join has both `on_condition` and `using`");
            problems.option("asof_join", problem.help("keep one of them"));
        }
    }
}

impl AsofJoin {
    fn build_clause(&self, node: &Node) -> Option<Sql> {
        let Self { table, match_condition, on_condition, using } = self;
        let right = node.find_parent(table)?;
        let names =
            |written: &[String]| written.iter().flat_map(|list| list.split(',')).map(Name::parse).collect::<Vec<_>>();
        let equalities = match (on_condition, using) {
            (Some(condition), _) => sql!(" ON {condition}"),
            (None, Some(Names::One(name))) => sql!(" USING ({names})", names = names(std::slice::from_ref(name))),
            (None, Some(Names::Several(several))) => sql!(" USING ({names})", names = names(several)),
            (None, None) => Sql::default(),
        };
        let table = right.select_real_rows().map_or_else(|| sql!("{right.object}"), |rows| sql!("({rows})"));
        Some(sql!("ASOF JOIN {table} AS {right.key.name} MATCH_CONDITION ({match_condition}){equalities}"))
    }
}
