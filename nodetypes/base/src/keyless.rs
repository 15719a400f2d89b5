//! The load of a table without a key, where duplicate rows are distinguished only by row number.

use nodetype::ddl::ColumnDef;
use nodetype::options::Lookback;
use nodetype::sql::{all, any, list};
use nodetype::{Column, Load, ObjectName, Sql, sql};

use crate::append::{insert, insert_all};
use crate::key::describe_undated_guard;
use crate::merge::compare::{build_all_equal, is_not_newer};

#[derive(Default)]
pub(crate) struct Keyless<'a> {
    /// The `last_modified` columns.
    pub order: Vec<&'a Column>,
    pub lookback_days: Option<u16>,
    pub indicator: Option<&'a Column>,
    /// The columns on which a flagged row matches the rows that it deletes.
    pub identity: Vec<&'a Column>,
}

impl Keyless<'_> {
    pub fn emit_load(&self, load: &mut Load<'_>) {
        if self.order.is_empty() && self.indicator.is_none() && load.node.settings.incremental.is_none() {
            return insert_all(load);
        }
        let columns: Vec<&Column> = load.node.selected_columns().collect();
        let definitions = ColumnDef::holding(columns.iter().copied());
        let (batch, this) = (load.create_scratch_table("BATCH", definitions), load.this());
        let is_undated = any(self.order.iter().map(|column| sql!("S.{column} IS NULL")));
        let window = self.order.first().zip(self.lookback_days);
        let is_recent = all(window.map(|(column, days)| load.is_recent(column, Lookback::Count(days.into()))));

        // Deletes can lower the table's maximum `last_modified`, so the lookback window is computed after them.
        let (early_filter, late_filter) = match self.indicator {
            Some(indicator) => (
                sql!("TRUE"),
                sql!(
                    "NOT COALESCE(S.{indicator}, FALSE) AND {is_recent}\n\
                     AND NOT EXISTS (SELECT 1 FROM {batch} AS D WHERE {deletes})",
                    deletes = self.build_delete_condition(indicator, &sql!("S")),
                ),
            ),
            None => (sql!("{is_undated} OR {is_recent}"), sql!("TRUE")),
        };
        let read = sql!(
            "INSERT INTO {batch}\nSELECT * FROM (\n{source}\n) AS S\nWHERE {early_filter}",
            source = load.source()
        );
        load.stage("Read Sources").prepare(read);
        if !self.order.is_empty() {
            let (stage, problem) = describe_undated_guard(&self.order);
            load.stage(stage).add_guard(sql!("SELECT * FROM {batch} AS S WHERE {is_undated}"), problem);
        }
        if let Some(indicator) = self.indicator {
            let deletes = self.build_delete_condition(indicator, &sql!("T"));
            load.stage("Delete Flagged Rows")
                .write(sql!("DELETE FROM {this} AS T USING {batch} AS D\nWHERE {deletes}"));
        }
        let live = sql!("SELECT * FROM {batch} AS S\nWHERE {late_filter}");
        let statement = insert(load, &self.select_unstored_rows(load, &batch, live));
        load.stage("Insert Sources").write(statement);
    }

    /// Returns a condition that is true where the batch row `D` deletes the row `target_row`.
    fn build_delete_condition(&self, indicator: &Column, target_row: &Sql) -> Sql {
        let flagged = sql!("D");
        let not_stale = (!self.order.is_empty()).then(|| is_not_newer(&self.order, target_row, &flagged));
        all([sql!("D.{indicator}"), build_all_equal(&self.identity, target_row, &flagged)].into_iter().chain(not_stale))
    }

    /// Selects the last `n - m` of `n` duplicate `rows` of which `m` are stored, or all `rows` if the load appends.
    fn select_unstored_rows(&self, load: &Load<'_>, batch: &ObjectName, rows: Sql) -> Sql {
        let (node, this) = (load.node, load.this());
        let incremental =
            node.settings.incremental.as_ref().and_then(|incremental| node.find_column(&incremental.column));
        let Some(time) = self.order.first().copied().or(incremental) else { return rows };
        let compared: Vec<&Column> = node.data_columns().collect();
        let numbered = |rows: Sql| {
            let values = list(compared.iter().map(|column| column.build_comparable_value(sql!("R"))));
            sql!(
                "SELECT R.*, ROW_NUMBER() OVER (PARTITION BY {values} ORDER BY R.{time}) AS \"$COPY\"\nFROM ({rows}) AS R"
            )
        };
        sql!(
            "SELECT {columns}\nFROM ({new}) AS N\nWHERE NOT EXISTS (\n\
             SELECT 1 FROM ({stored}) AS T\nWHERE T.\"$COPY\" = N.\"$COPY\" AND {same}\n)",
            columns = list(node.selected_columns()),
            new = numbered(rows),
            stored = numbered(sql!(
                "SELECT {compared} FROM {this} WHERE {time} >= (SELECT MIN({time}) FROM {batch}) OR {time} IS NULL"
            )),
            same = build_all_equal(&compared, &sql!("N"), &sql!("T")),
        )
    }
}
