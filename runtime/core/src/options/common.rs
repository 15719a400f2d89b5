//! The options that the runtime implements for any node type.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ColumnRef, Incremental, SnowflakeOptions, SqlText};
use crate::coalesce::Stored;
use crate::diagnostic::{Problem, Problems};
use crate::name::Name;
use crate::node::Node;
use crate::sql::{Sql, ToSql, tokenize_code};
use crate::{Options, sql};

/// The kind of object that a node is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CreateAs {
    /// A permanent table.
    #[default]
    Table,
    /// A table without Fail-safe, which costs less to store.
    TransientTable,
    /// A view, which needs no load.
    View,
}

/// How the rows of several sources are combined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum MultiSource {
    /// One insert for each source. In a view, and in a type that merges, it means `union_all`.
    Insert,
    /// Rows that are equal in every column count once.
    Union,
    /// Every row counts.
    #[default]
    UnionAll,
}

/// One sort key.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OrderBy {
    /// The column to sort by.
    pub column: ColumnRef,
    /// Which way to sort.
    #[serde(default)]
    pub direction: Direction,
}

/// Which way a sort goes. NULL is the highest value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    /// Lowest first.
    #[default]
    Asc,
    /// Highest first.
    Desc,
}

impl ToSql for OrderBy {
    fn write_sql(&self, out: &mut Sql) {
        out.push(&self.column);
        out.push_static(match self.direction {
            Direction::Asc => " ASC NULLS LAST",
            Direction::Desc => " DESC NULLS FIRST",
        });
    }
}

/// How a node is created, selected, loaded and tested. Flatten it into a type to offer all of these.
#[derive(Debug, Options)]
#[options(configure = Self::apply, check = Self::check_columns, coalesce = Self::read_coalesce_options)]
pub struct LoadOptions {
    /// The kind of object to create.
    #[option(group = "Create", structural)]
    pub create_as: CreateAs,
    /// A whole `CREATE VIEW` script, in place of the generated one.
    #[option(group = "Create", title = "Override SQL", structural, visible_if = create_as == CreateAs::View)]
    pub override_sql: Option<SqlText>,
    /// The columns or expressions of Snowflake's clustering key.
    #[option(group = "Create", title = "Cluster Key", structural, visible_if = create_as != CreateAs::View)]
    pub cluster_by: Vec<SqlText>,
    /// How the rows of several sources are combined.
    #[option(group = "Source", visible_if = node.has_several_sources() && override_sql.is_none())]
    pub multi_source: MultiSource,
    /// Select each source with `DISTINCT`.
    #[option(group = "Source", visible_if = !group_by_all && override_sql.is_none())]
    pub distinct: bool,
    /// Group each source by every column that is not an aggregate.
    #[option(group = "Source", visible_if = !distinct && override_sql.is_none())]
    pub group_by_all: bool,
    /// The order in which rows are inserted.
    #[option(group = "Source", visible_if = create_as != CreateAs::View)]
    pub order_by: Vec<OrderBy>,
    /// Empty the table at the start of each load.
    #[option(group = "Load", visible_if = create_as != CreateAs::View)]
    pub truncate_before: bool,
    /// Read each source only from its latest loaded value of a column on.
    #[option(group = "Load", visible_if = create_as != CreateAs::View && !truncate_before)]
    pub incremental: Option<Incremental>,
    /// Statements to run before the load.
    #[option(group = "Load", title = "Pre-SQL", visible_if = create_as != CreateAs::View)]
    pub pre_sql: Option<SqlText>,
    /// Statements to run after the load.
    #[option(group = "Load", title = "Post-SQL", visible_if = create_as != CreateAs::View)]
    pub post_sql: Option<SqlText>,
    /// Run the tests of the node and of its columns.
    #[option(group = "Load", default = true)]
    pub enable_tests: bool,
    /// What only Snowflake has a use for.
    #[option(flatten, group = "Snowflake")]
    pub snowflake: SnowflakeOptions,
}

impl LoadOptions {
    fn apply(&self, node: &mut Node) {
        let statements = |script: &Option<SqlText>| script.iter().flat_map(SqlText::split_statements).collect();
        let key_part = |part: &SqlText| {
            node.find_column(&Name::parse(part.as_str())).map_or_else(|| sql!("{part}"), |column| sql!("{column}"))
        };
        node.settings.cluster_by = self.cluster_by.iter().map(key_part).collect();
        let settings = &mut node.settings;
        settings.create_as = self.create_as;
        settings.override_sql = self.override_sql.as_ref().map(|script| sql!("{script}"));
        settings.multi_source = self.multi_source;
        settings.distinct = self.distinct;
        settings.group_by_all = self.group_by_all;
        settings.order_by = self.order_by.clone();
        settings.truncate = self.truncate_before && self.create_as != CreateAs::View;
        settings.incremental = self.incremental.clone();
        settings.pre_sql = statements(&self.pre_sql);
        settings.post_sql = statements(&self.post_sql);
        settings.skip_tests = !self.enable_tests;
    }

    fn check_columns(&self, node: &Node, problems: &mut Problems) {
        self.check_cluster_key(node, problems);
        self.check_order(node, problems);
        self.incremental.iter().for_each(|incremental| incremental.check(node, problems));
    }

    fn check_order(&self, node: &Node, problems: &mut Problems) {
        let keys = self.order_by.iter().filter_map(|key| node.find_column(&key.column));
        for column in keys.filter(|column| column.is_filled_by_type()) {
            let problem =
                Problem::new(format!("`{}` gets its value in the insert, so it cannot order it", column.name));
            let problem = problem.help("name a column that the source supplies");
            problems.report(node.severity_unless_tolerated(), problems.line_of("order_by"), problem);
        }
    }

    /// Checks `cluster_by`. DuckDB has no clustering, so an error in it would appear only on Snowflake.
    fn check_cluster_key(&self, node: &Node, problems: &mut Problems) {
        for part in self.cluster_by.iter().map(SqlText::as_str) {
            let mut names = tokenize_code(part).filter_map(|token| token.name()).chain([Name::parse(part)]);
            if names.all(|name| node.find_column(&name).is_none()) {
                let columns = node.columns.iter().map(|column| &column.name);
                let problem = Problem::new(format!("the cluster key `{part}` uses no column of this node"));
                problems.option("cluster_by", problem.with_suggestion(part, columns, "name one of its columns"));
            }
        }
    }

    fn read_coalesce_options(&mut self, stored: &Stored<'_>) {
        let node = stored.node;
        self.create_as = match node.materialization.trim() {
            _ if node.origin.view => CreateAs::View,
            "" => CreateAs::Table,
            kind => stored
                .variant("materializationType", &kind.to_lowercase().replace(node.origin.table, "table"))
                .unwrap_or_default(),
        };
        self.override_sql = node.override_sql.clone().map(SqlText::from);
        if node.sources > 1 {
            self.multi_source = stored.get_choice("insertStrategy").unwrap_or(self.multi_source);
        }
        self.distinct = stored.get_bool("selectDistinct");
        self.group_by_all = stored.get_bool("groupByAll") && !self.distinct;
        self.enable_tests = stored.get_bool("testsEnabled");
        if self.create_as == CreateAs::View {
            return;
        }
        self.truncate_before = stored.get_bool("truncateBefore");
        self.pre_sql = stored.get_sql("preSQL");
        self.post_sql = stored.get_sql("postSQL");
        if stored.get_bool("orderby") {
            let key = |row: Stored<'_>| {
                let direction = row.get_choice("sortOrder").unwrap_or(Direction::Desc);
                Some(OrderBy { column: row.get_column("sortColName")?, direction })
            };
            self.order_by = stored.get_rows("orderbycolumn").filter_map(key).collect();
        }
        if stored.get_bool("clusterKey") {
            self.cluster_by = read_cluster_key(stored);
        }
    }
}

fn read_cluster_key(stored: &Stored<'_>) -> Vec<SqlText> {
    let bare = |column: ColumnRef| SqlText::from(column.to_written().into_owned());
    if !stored.get_bool("clusterKeyExpressions") {
        return stored.get_rows("clusterKeyConfig").filter_map(|row| row.get_column("columnName").map(bare)).collect();
    }
    let part = |row: Stored<'_>| {
        row.get_column("columnNameExpressions")
            .map(|column| row.get_sql("sqlExpression").unwrap_or_else(|| bare(column)))
    };
    stored.get_rows("clusterKeyConfigExpressions").filter_map(part).collect()
}
