//! Derives the states of keys from the keys that each delivery contains.
//!
//! A delivery is a load timestamp, within one driving key if there is one. At each delivery the table correctly records
//! which keys were present. A late delivery therefore needs only the list of past deliveries: it changes the state from
//! its own timestamp up to the next delivery, where the stored state resumes.

use nodetype::ddl::ColumnDef;
use nodetype::sql::{all, join, list};
use nodetype::{Column, Load, ObjectName, Problem, SideTable, Sql, sql};
use nodetype_vault::{Grain, Key, Standards};

const PURPOSE: &str = "DELIVERIES";

/// The deliveries of one effectivity satellite.
pub(crate) struct Deliveries<'a> {
    pub grain: Grain<'a>,
    /// The driving key, which may have no columns.
    pub scope: Key,
    pub is_active: &'a Column,
}

impl Deliveries<'_> {
    pub fn build_side_table(&self) -> SideTable {
        SideTable { purpose: PURPOSE, columns: ColumnDef::holding(self.columns()) }
    }

    /// Returns the columns that identify a delivery.
    fn columns(&self) -> impl Iterator<Item = &Column> {
        self.scope.columns.iter().filter_map(|name| self.grain.node.find_column(name)).chain([self.grain.loaded])
    }

    fn get_history_table(&self) -> ObjectName {
        self.grain.node.side_table_name(PURPOSE)
    }

    /// Clears the delivery history if the table is empty, as the history is meaningless without the table's rows.
    pub fn clear_history_if_empty(&self, load: &mut Load<'_>) {
        load.prepare(self.grain.clear_if_emptied(&self.get_history_table()));
    }

    /// Fails the load if `batch` contains several deliveries that are later than all previous ones.
    pub fn require_single_delivery(&self, load: &mut Load<'_>, batch: &ObjectName) {
        let (loaded, history_table, latest) =
            (self.grain.loaded, self.get_history_table(), self.grain.select_latest_timestamp());
        load.add_guard(
            sql!(
                "SELECT {loaded} FROM (\n\
                 SELECT DISTINCT {loaded} FROM {batch}\n\
                 WHERE {loaded} > {latest} AND {loaded} > (SELECT COALESCE(MAX({loaded}), {beginning}) FROM {history_table})\n\
                 ) AS S QUALIFY COUNT(*) OVER () > 1",
                beginning = Standards::from_node(self.grain.node).beginning_of_time,
            ),
            Problem::new(format!("the source should be a single batch, but its new rows differ in {}", loaded.name))
                .help("turn `source_is_single_batch` off if each load timestamp is a full extract"),
        );
    }

    /// Fills a scratch table with the state of each key at each delivery where the batch may have changed it.
    pub fn compute_states(&self, load: &mut Load<'_>, batch: &ObjectName) -> ObjectName {
        let Self { grain: Grain { node, key, loaded, .. }, scope, is_active } = self;
        if !scope.columns.is_empty() {
            load.add_guard(
                sql!(
                    "SELECT {scope}, {loaded} FROM {batch} GROUP BY {scope}, {loaded} HAVING COUNT(DISTINCT {key}) > 1"
                ),
                Problem::new(format!("the source gives a driving key two partners at the same {}", loaded.name))
                    .help("map a finer load timestamp, or widen `driving_key`"),
            );
        }
        let states = load.create_scratch_table("STATES", ColumnDef::holding(&node.columns));
        let same_scope = scope.build_equality(&sql!("D"), &sql!("S"));
        let statement = sql!(
            "INSERT INTO {states}\n\
             WITH \"$STORED\" AS (\n\
             SELECT T.*, LEAD({loaded}) OVER (PARTITION BY {key} ORDER BY {loaded} NULLS LAST) AS \"$UNTIL\"\n\
             FROM {node.object} AS T WHERE {is_real} AND {in_scope}\n),\n\
             \"$DELIVERIES\" AS (\n{deliveries}\n),\n\
             \"$STATES\" AS (\n\
             SELECT {present}, 1 AS \"$RANK\" FROM {batch} AS S\n\
             UNION ALL\n\
             SELECT {resumed}, 2 FROM \"$STORED\" AS S JOIN \"$DELIVERIES\" AS D ON {same_scope} AND D.{loaded} >= S.{loaded}\n\
             WHERE S.{is_active} AND (S.\"$UNTIL\" IS NULL OR D.{loaded} < S.\"$UNTIL\")\n\
             UNION ALL\n\
             SELECT {gone}, 3 FROM {batch} AS S JOIN \"$DELIVERIES\" AS D ON {same_scope} AND D.{loaded} = S.{loaded}\n\
             WHERE D.\"$NEXT\" IS NOT NULL\n)\n\
             SELECT {columns} FROM \"$STATES\" AS S\n\
             QUALIFY ROW_NUMBER() OVER (PARTITION BY {key}, {loaded} ORDER BY \"$RANK\" NULLS LAST, {tie_break}) = 1",
            is_real = self.grain.is_real(),
            in_scope = self.build_scope_condition(batch),
            deliveries = self.select_affected_deliveries(batch),
            present = self.build_row(&sql!("S.{loaded}"), &sql!("TRUE")),
            resumed = self.build_row(&sql!("D.{loaded}"), &sql!("NOT D.\"$STAGED\"")),
            gone = self.build_row(&sql!("D.\"$NEXT\""), &sql!("FALSE")),
            columns = list(&node.columns),
            tie_break = self.grain.build_tie_breaker(&sql!("S")),
        );
        load.stage("Compare Deliveries").prepare(statement);
        states
    }

    /// Selects the staged deliveries and the successor of each, with `$STAGED` and the `$NEXT` delivery's timestamp.
    fn select_affected_deliveries(&self, batch: &ObjectName) -> Sql {
        let (loaded, scope, columns) = (self.grain.loaded, &self.scope, list(self.columns()));
        let partition = if scope.columns.is_empty() { Sql::default() } else { sql!("PARTITION BY {scope} ") };
        let in_time = sql!("{partition}ORDER BY {loaded} NULLS LAST");
        sql!(
            "SELECT {columns}, \"$NEW\" = 1 AS \"$STAGED\", LEAD({loaded}) OVER ({in_time}) AS \"$NEXT\"\n\
             FROM (\n\
             SELECT {columns}, MAX(\"$IS_NEW\") AS \"$NEW\" FROM (\n\
             SELECT {columns}, 1 AS \"$IS_NEW\" FROM {batch}\n\
             UNION ALL SELECT {columns}, 0 FROM \"$STORED\"\n\
             UNION ALL SELECT {columns}, 0 FROM {history_table} AS T\n\
             WHERE {loaded} >= (SELECT MIN({loaded}) FROM {batch}) AND {in_scope}\n\
             ) AS D GROUP BY {columns}\n\
             ) AS D\n\
             QUALIFY \"$NEW\" = 1 OR LAG(\"$NEW\") OVER ({in_time}) = 1",
            history_table = self.get_history_table(),
            in_scope = self.build_scope_condition(batch),
        )
    }

    /// Returns a condition that is true where `batch` covers the driving key of the row `T`.
    fn build_scope_condition(&self, batch: &ObjectName) -> Sql {
        let same_scope = self.scope.build_equality(&sql!("S"), &sql!("T"));
        let has_scope = !self.scope.columns.is_empty();
        all(has_scope.then(|| sql!("EXISTS (SELECT 1 FROM {batch} AS S WHERE {same_scope})")))
    }

    /// Returns the values of the row `S` with the given `timestamp` and `is_active`.
    fn build_row(&self, timestamp: &Sql, is_active: &Sql) -> Sql {
        let Grain { node, loaded, source, .. } = &self.grain;
        let system = &Standards::from_node(node).system_record_source;
        list(node.columns.iter().map(|column| match &column.name {
            name if *name == loaded.name => sql!("{timestamp} AS {name}"),
            name if *name == self.is_active.name => sql!("{is_active} AS {name}"),
            name if source.is_some_and(|own| own.name == *name) => {
                sql!("IFF({is_active}, S.{name}, {system}) AS {name}")
            }
            name => sql!("S.{name}"),
        }))
    }

    /// Returns the `new_versions` that end a key at a staged extract to which one of several sources gave no row.
    pub fn select_ended_by_empty_source(
        &self,
        load: &Load<'_>,
        states: &ObjectName,
        new_versions: &Sql,
    ) -> Option<Sql> {
        let Self { grain: Grain { node, key, loaded, .. }, scope, is_active } = self;
        let mut is_incomplete = self.grain.has_empty_source(load).filter(|_| scope.columns.is_empty())?;
        if node.has_several_sources() {
            let select_extracts =
                |index| sql!("SELECT DISTINCT {loaded} FROM (\n{rows}\n) AS S", rows = load.select_one_source(index));
            is_incomplete.push(&sql!(
                " OR S.{loaded} IN (\nSELECT {loaded} FROM (\n{extracts}\n) AS E GROUP BY {loaded} HAVING COUNT(*) < {count})",
                extracts = join("\nUNION ALL\n", (0..node.sources.len()).map(select_extracts)),
                count = node.sources.len(),
            ));
        }
        Some(sql!(
            "SELECT {ended_key}, S.{loaded} FROM {states} AS S\n\
             JOIN (\n{new_versions}\n) AS V ON {same_key} AND V.{loaded} = S.{loaded}\n\
             WHERE NOT S.{is_active} AND ({is_incomplete})",
            ended_key = key.qualify_columns(&sql!("S")),
            same_key = key.build_equality(&sql!("V"), &sql!("S")),
        ))
    }

    /// Records the deliveries of `batch` in the history table.
    pub fn record_deliveries(&self, load: &mut Load<'_>, batch: &ObjectName) {
        let (history_table, columns) = (self.get_history_table(), list(self.columns()));
        load.stage("Note Deliveries").prepare(sql!(
            "INSERT INTO {history_table} ({columns})\n\
             SELECT {columns} FROM (SELECT DISTINCT {columns} FROM {batch}) AS S\n\
             WHERE NOT EXISTS (SELECT 1 FROM {history_table} AS T WHERE {same})",
            same = all(self.columns().map(|column| column.build_equality(sql!("T"), sql!("S")))),
        ));
    }
}
