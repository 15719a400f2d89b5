//! The `dynamic-table` node type.

mod lag;

use lag::Lag;
use nodetype::coalesce::Stored;
use nodetype::sql::lines;
use nodetype::{
    Clock, Context, CreateAs, DeployStep, LoadOptions, Name, NativeObject, Node, NodeType, Problem, Problems, Sql,
    SqlText, sql,
};
use nodetype_base::emit_append;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A table that Snowflake keeps up to date with its query. On DuckDB each run replaces its rows.
#[derive(Debug, NodeType)]
#[node(name = "dynamic-table", noun = "Dynamic", create_as(table, transient_table))]
#[node(configure = Self::configure_node, check = Self::check_definition, coalesce = Self::read_coalesce_options)]
#[stage("Insert", emit = |_, load| emit_append(load))]
#[coalesce(package = "dynamic-tables", id = "156", name = "Dynamic Table Work", table = "dynamic table")]
pub struct DynamicTable {
    /// The maximum staleness of the rows, such as `5 minutes`; or `downstream`, to refresh only for the dynamic tables
    /// that read this one.
    #[option(group = "Refresh", required)]
    target_lag: Option<Lag>,
    /// The name of the warehouse that refreshes the table, or a parameter that contains the name.
    #[option(group = "Refresh", required)]
    warehouse: SqlText,
    /// How much a refresh computes. Changing it replaces the table.
    #[option(group = "Refresh", structural)]
    refresh_mode: RefreshMode,
    /// When a new table gets its first rows.
    #[option(group = "Refresh", structural)]
    initialize: Initialize,
    #[option(flatten, omit(order_by, truncate_before, incremental, pre_sql, post_sql, snowflake.warehouse))]
    load: LoadOptions,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum RefreshMode {
    /// Snowflake chooses when it creates the table.
    #[default]
    Auto,
    /// Every row.
    Full,
    /// Only changed rows. Snowflake rejects a query that it cannot refresh incrementally.
    Incremental,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Initialize {
    /// During the deploy.
    #[default]
    OnCreate,
    /// At the first scheduled refresh. Until then the table cannot be read.
    OnSchedule,
}

impl DynamicTable {
    /// Declares the DDL. Lag and warehouse are altered in place; any other change replaces and recomputes the table.
    fn configure_node(&self, node: &mut Node) {
        let this = &node.object;
        let alterable = [
            ("Set Target Lag", sql!("TARGET_LAG = {lag}", lag = self.target_lag)),
            ("Set Warehouse", sql!("WAREHOUSE = {name}", name = self.parse_warehouse_name())),
        ];
        let alter = |(stage, setting): &(&str, Sql)| DeployStep {
            stage: (*stage).to_owned(),
            statements: vec![sql!("ALTER DYNAMIC TABLE {this} SET {setting}")],
            implied_by_create: true,
            snowflake_only: true,
        };
        let steps = alterable.each_ref().map(alter);
        let create = self.build_create_statement(node, &alterable.map(|(_, setting)| setting));
        node.settings.native =
            Some(NativeObject { kind: "DYNAMIC TABLE", create, fixed: self.build_create_statement(node, &[]) });
        node.settings.deploy_steps.extend(steps);
        node.settings.truncate = true;
    }

    fn build_create_statement(&self, node: &Node, alterable: &[Sql]) -> Sql {
        let (table, query) = (node.build_table(), Context { node, clock: Clock::Live }.source());
        let mut settings = alterable.to_vec();
        settings.push(match self.refresh_mode {
            RefreshMode::Auto => sql!("REFRESH_MODE = AUTO"),
            RefreshMode::Full => sql!("REFRESH_MODE = FULL"),
            RefreshMode::Incremental => sql!("REFRESH_MODE = INCREMENTAL"),
        });
        settings.push(match self.initialize {
            Initialize::OnCreate => sql!("INITIALIZE = ON_CREATE"),
            Initialize::OnSchedule => sql!("INITIALIZE = ON_SCHEDULE"),
        });
        settings.extend((!table.cluster_by.is_empty()).then(|| sql!("CLUSTER BY ({table.cluster_by})")));
        settings.extend((!table.comment.is_empty()).then(|| sql!("COMMENT = {table.comment}")));
        sql!(
            "CREATE OR REPLACE {transient}DYNAMIC TABLE {this} (\n  {columns}\n)\n{settings}\nAS\n{query}",
            transient = if self.load.create_as == CreateAs::TransientTable { sql!("TRANSIENT ") } else { sql!("") },
            this = node.object,
            columns = lines(&table.columns),
            settings = sql::join("\n", settings),
        )
    }

    fn parse_warehouse_name(&self) -> Name {
        Name::parse(self.warehouse.as_str())
    }

    /// Reports definitions that DuckDB accepts and that would fail only on Snowflake.
    fn check_definition(&self, node: &Node, problems: &mut Problems) {
        if self.parse_warehouse_name().as_str().is_empty() {
            problems
                .option("warehouse", Problem::new("`warehouse` is blank").help("name one of the account's warehouses"));
        }
        if node.sources.iter().all(|source| source.from.sql.is_empty()) {
            problems.node(Problem::new("a dynamic table must read a table").help("name a node in `from`"));
        }
        for column in node.columns.iter().filter(|column| column.default.is_some()) {
            let problem =
                Problem::new(format!("`{}` has a default, but only its query fills a dynamic table", column.name));
            problems.report_error_at(column.line, problem.help("put the value in the column's `expr`"));
        }
    }

    fn read_coalesce_options(&mut self, stored: &Stored<'_>) {
        self.target_lag = Lag::from_stored(stored);
        self.warehouse = stored.get_sql("warehouseName").unwrap_or_default();
        self.refresh_mode = stored.get_choice("refresh_mode").unwrap_or_default();
        self.initialize = stored.get_choice("initialize").unwrap_or_default();
    }
}
