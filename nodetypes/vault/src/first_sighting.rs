//! The loader of hubs, links and other tables that store each key once.

use nodetype::coalesce::Stored;
use nodetype::ddl::ColumnDef;
use nodetype::sql::{join, list};
use nodetype::{DataType, Load, Name, Node, ObjectName, Options, Problem, Sql, sql};

use crate::conflict::{Conflicts, RowComparison, StateOptions};
use crate::entity::{Entity, Role};
use crate::grain::{Grain, Key, insert};
use crate::options::LoaderOptions;
use crate::payload::Payload;

/// Inserts the earliest row of each key that is not stored yet. The first source that has the key takes precedence.
#[derive(Debug)]
pub struct FirstSighting<'a> {
    key: Key,
    options: &'a LoaderOptions,
    /// Set for a table whose rows have a payload.
    non_historized: Option<&'a NonHistorizedOptions>,
}

/// All options of a non-historized link or satellite except its key.
#[derive(Debug, Options)]
#[options(coalesce = Self::read_coalesce_options)]
pub struct NonHistorizedOptions {
    /// Insert a new key's row of every load timestamp, and not only its earliest.
    #[option(group = "Data Vault")]
    source_is_single_batch: bool,
    #[option(flatten)]
    state: StateOptions,
}

impl NonHistorizedOptions {
    /// Returns the loader of a table with these options and `key`.
    pub fn to_loader(&self, key: Key) -> FirstSighting<'_> {
        FirstSighting { key, options: &self.state.loader, non_historized: Some(self) }
    }

    fn read_coalesce_options(&mut self, stored: &Stored<'_>) {
        self.source_is_single_batch = stored.get_bool("source_is_single_batch");
    }

    /// Fails the load if `batch` has two payloads for one key and load timestamp, or contradicts a stored row.
    fn check_batch(&self, load: &mut Load<'_>, grain: &Grain<'_>, batch: &ObjectName) {
        let (Grain { node, key, loaded, .. }, staged) = (grain, sql!("S"));
        let others: Vec<_> = node.selected_columns().filter(|column| !grain.includes_column(column)).collect();
        if others.is_empty() {
            return;
        }
        let problem = Problem::new(format!("the source has different rows with one key and the same {}", loaded.name));
        load.stage("Check Changes").add_guard(
            sql!(
                "SELECT {key}, {loaded} FROM (\n\
                 SELECT {key}, {loaded} FROM {batch} AS S GROUP BY {key}, {loaded}, {values}\n\
                 ) AS S GROUP BY {key}, {loaded} HAVING COUNT(*) > 1",
                values = list(others.iter().map(|column| column.build_comparable_value(&staged))),
            ),
            problem.help("add the columns that distinguish the rows to the hash key"),
        );
        let payload = Payload::from_grain(grain);
        let query = sql!(
            "SELECT {staged_key}, S.{loaded} FROM {batch} AS S\n\
             JOIN {node.object} AS T ON {same_key} AND S.{loaded} = T.{loaded}\n\
             GROUP BY {staged_key}, S.{loaded} HAVING MAX(IFF({is_equal}, 1, 0)) = 0",
            staged_key = key.qualify_columns(&staged),
            same_key = key.build_equality(&staged, &sql!("T")),
            is_equal = payload.is_equal(),
        );
        // Ghost values depend on a column's type, which may have changed.
        let query = sql!("SELECT * FROM (\n{query}\n) AS C WHERE {is_real}", is_real = grain.is_real());
        let comparison = RowComparison { batch, payload: &payload, member_columns: Vec::new() };
        Conflicts { grain, query }.report_conflicts(load, &self.state, Some(&comparison));
    }
}

impl<'a> FirstSighting<'a> {
    /// Returns the loader of a table that stores only keys.
    pub fn new(key: Key, options: &'a LoaderOptions) -> Self {
        Self { key, options, non_historized: None }
    }

    /// Declares the table's key and `role` for deploys and downstream nodes.
    pub fn configure_node(self, node: &mut Node, role: Role) {
        if !self.keeps_every_timestamp() {
            node.settings.unique_key.clone_from(&self.key.columns);
        }
        Entity::configure_node(node, role, self.key);
    }

    /// Adds the stages of the load.
    pub fn emit_load(self, load: &mut Load<'_>) {
        let node = load.node;
        let Some(grain) = Grain::from_node(node, self.key.clone()) else { return };
        let ranked = |rank: usize| {
            let rows = grain.select_unread_from(load, self.options, rank);
            sql!("SELECT S.*, {rank} AS \"$RANK\" FROM (\n{rows}\n) AS S")
        };
        let rows = join("\nUNION ALL\n", (0..node.sources.len()).map(ranked));
        let mut columns = ColumnDef::holding(node.selected_columns());
        columns.push(ColumnDef::new(Name::exact("$RANK"), DataType::INTEGER));
        let new_rows = if let Some(options) = self.non_historized {
            // The rows of stored keys are checked too.
            let batch = grain.stage_source(load, columns, &rows, None);
            options.check_batch(load, &grain, &batch);
            sql!("(\n{rows}\n)", rows = select_new_keys(&grain, &sql!("{batch}")))
        } else {
            let batch = grain.stage_source(load, columns, &select_new_keys(&grain, &sql!("(\n{rows}\n)")), None);
            sql!("{batch}")
        };
        let (Grain { key, loaded, .. }, order) = (&grain, grain.build_tie_breaker(&sql!("S")));
        let is_first = match self.keeps_every_timestamp() {
            true => sql!(
                "\"$RANK\" = MIN(\"$RANK\") OVER (PARTITION BY {key})\n  \
                 AND ROW_NUMBER() OVER (PARTITION BY {key}, {loaded} ORDER BY \"$RANK\" NULLS LAST, {order}) = 1"
            ),
            false => sql!("ROW_NUMBER() OVER (PARTITION BY {key} ORDER BY \"$RANK\" NULLS LAST, {order}) = 1"),
        };
        let rows = sql!("SELECT {columns} FROM {new_rows} AS S\nQUALIFY {is_first}", columns = list(&node.columns));
        insert(load.stage("Insert New Keys"), &rows);
    }

    fn keeps_every_timestamp(&self) -> bool {
        self.non_historized.is_some_and(|options| options.source_is_single_batch)
    }
}

/// Returns the rows of `relation` whose key is not stored, and those without a load timestamp, which fail the load.
fn select_new_keys(Grain { node, key, loaded, .. }: &Grain<'_>, relation: &Sql) -> Sql {
    sql!(
        "SELECT S.* FROM {relation} AS S\n\
         LEFT JOIN (SELECT {key}, TRUE AS \"$STORED\" FROM {node.object}) AS T ON {same_key}\n\
         WHERE T.\"$STORED\" IS NULL OR S.{loaded} IS NULL",
        same_key = key.build_equality(&sql!("T"), &sql!("S")),
    )
}
