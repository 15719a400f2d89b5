//! The watermarks of an incremental node: for each source, the latest value that a load has read from it.
//!
//! They are in a table of the state schema that the load creates and the state does not track. The table can be missing
//! or outdated, so a watermark never exceeds the latest value of the node's own table, and a source without one is read
//! from the beginning.
//!
//! Each [branch](super::branches) of a source has a watermark too, under an index after those of the sources.

use super::Context;
use super::branches::Branch;
use super::source_ids::SourceId;
use crate::column::Column;
use crate::data_type::{DataType, Zone};
use crate::ddl::{ColumnDef, Table};
use crate::name::{Name, ObjectName};
use crate::node::Node;
use crate::options::Lookback;
use crate::sql;
use crate::sql::{Sql, cast, list};

const ZONED_TIMESTAMP: DataType = DataType::Timestamp { zone: Zone::Offset, precision: 9 };

pub(super) struct Watermarks<'a> {
    context: Context<'a>,
    pub column: &'a Column,
    lookback: Lookback,
    table: ObjectName,
    /// The column of `table` that can store the values of `column`.
    storage: ColumnDef,
    /// The branches of all sources, each with the index of its source.
    branches: Vec<(usize, Branch<'a>)>,
}

impl Node {
    /// Returns the table in which the node's load keeps its watermarks, if the node is or was incremental.
    pub fn get_watermark_table(&self) -> ObjectName {
        self.side_table_name("WATERMARKS")
    }
}

impl<'a> Watermarks<'a> {
    /// Returns `None` unless the node is incremental.
    pub fn from_context(context: Context<'a>) -> Option<Self> {
        let incremental = context.node.settings.incremental.as_ref()?;
        let column = context.node.find_column(&incremental.column)?;
        let [number, time, zoned_time] = define_storage_columns();
        let storage = match column.data_type {
            DataType::Date | DataType::Timestamp { zone: Zone::None, .. } => time,
            DataType::Timestamp { .. } => zoned_time,
            _ => number,
        };
        let list_branches = |index| context.list_branches(index).into_iter().map(move |branch| (index, branch));
        Some(Self {
            context,
            column,
            lookback: incremental.lookback,
            table: context.node.get_watermark_table(),
            storage,
            branches: (0..context.node.sources.len()).flat_map(list_branches).collect(),
        })
    }

    /// Returns each branch with the index of its watermark and the index of its source.
    pub fn get_branches(&self) -> impl Iterator<Item = (usize, usize, &Branch<'a>)> {
        let indexes = self.context.node.sources.len()..;
        indexes.zip(&self.branches).map(|(index, (source_index, branch))| (index, *source_index, branch))
    }

    /// Defines the watermark table. Its columns are the same for every node, so no node change has to alter it.
    pub fn define_table(&self) -> Table {
        let source =
            [("SOURCE_ID", DataType::TEXT), ("LINEAGE_ID", DataType::TEXT), ("SOURCE_INDEX", DataType::INTEGER)];
        let columns = source.into_iter().map(define_column).chain(define_storage_columns()).collect();
        Table { name: self.table.clone(), columns, ..Table::default() }
    }

    /// Returns the statements that leave one row for each current source, with the watermark that this load reads from.
    pub fn build_reset(&self) -> [Sql; 2] {
        let (Self { context, column, table, .. }, latest) = (self, &self.storage.name);
        let node = context.node;
        let mut ids = SourceId::from_sources(node, column);
        ids.extend(self.branches.iter().map(|(source_index, branch)| {
            SourceId::from_origins(&branch.origins, node.compute_derivation(column, *source_index).and("branch"))
        }));
        let source_ids = SourceId::format_unique(&ids);
        let format_row = |(index, (id, text)): (usize, (&SourceId, &String))| {
            sql!("({text}, {lineage}, {index})", lineage = id.lineage.to_string())
        };
        // Where no watermark was ever stored, the table's rows are taken to come from its only source.
        let initial = sql!(
            "IFF({has_one_source} AND S.WATERMARK_COUNT = 0, S.{latest}, LEAST(S.INHERITED, S.{latest}))",
            has_one_source = !node.has_several_sources(),
        );
        let upsert = sql!(
            "MERGE INTO {table} AS W\nUSING (\n\
             SELECT V.*, T.{latest}, C.WATERMARK_COUNT, R.INHERITED\n\
             FROM (VALUES {sources}) AS V (SOURCE_ID, LINEAGE_ID, SOURCE_INDEX)\n\
             CROSS JOIN (SELECT {maximum} AS {latest} FROM {this} AS T WHERE {counted}) AS T\n\
             CROSS JOIN (SELECT COUNT(*) AS WATERMARK_COUNT FROM {table}) AS C\n\
             LEFT JOIN (\n\
             SELECT LINEAGE_ID, MIN({latest}) AS INHERITED FROM {table} WHERE SOURCE_ID NOT IN ({source_ids}) GROUP BY 1\n\
             ) AS R ON R.LINEAGE_ID = V.LINEAGE_ID\n\
             ) AS S\nON W.SOURCE_ID = S.SOURCE_ID\n\
             WHEN MATCHED THEN UPDATE SET LINEAGE_ID = S.LINEAGE_ID, SOURCE_INDEX = S.SOURCE_INDEX, \
             {latest} = LEAST(W.{latest}, S.{latest})\n\
             WHEN NOT MATCHED THEN INSERT (SOURCE_ID, LINEAGE_ID, SOURCE_INDEX, {latest}) \
             VALUES (S.SOURCE_ID, S.LINEAGE_ID, S.SOURCE_INDEX, {initial})",
            sources = list(ids.iter().zip(&source_ids).enumerate().map(format_row)),
            maximum = self.build_maximum(),
            this = context.this(),
            counted = context.counts_towards_latest(column),
        );
        [upsert, sql!("DELETE FROM {table} WHERE SOURCE_ID NOT IN ({source_ids})")]
    }

    /// Returns the statement that raises each watermark to the latest of `rows`, whose `index_column` identifies the
    /// source.
    pub fn build_advance(&self, rows: &ObjectName, index_column: &Name) -> Sql {
        let (Self { column, table, .. }, latest) = (self, &self.storage.name);
        sql!(
            "UPDATE {table} AS W SET {latest} = N.{latest}\n\
             FROM (SELECT {index_column}, {maximum} AS {latest} FROM {rows} WHERE {not_future} GROUP BY 1) AS N\n\
             WHERE W.SOURCE_INDEX = N.{index_column} AND (W.{latest} IS NULL OR W.{latest} < N.{latest})",
            maximum = self.build_maximum(),
            not_future = self.context.build_not_future_condition(column),
        )
    }

    /// Returns the subquery for the lowest value that is read from a source. It is NULL where the whole source is read.
    pub fn select_lower_bound(&self, source_index: usize) -> Sql {
        let bound = self.lookback.subtract_from(sql!("MAX({self.storage.name})"), &self.column.data_type);
        sql!("(SELECT {bound} FROM {self.table} WHERE SOURCE_INDEX = {source_index})")
    }

    /// Builds the column's maximum. A number is rounded down, which can only make the next load read more.
    fn build_maximum(&self) -> Sql {
        let maximum = sql!("MAX({self.column})");
        cast(if self.column.data_type.is_time() { maximum } else { sql!("FLOOR({maximum})") }, &self.storage.data_type)
    }
}

fn define_column((name, data_type): (&str, DataType)) -> ColumnDef {
    ColumnDef::new(Name::exact(name), data_type)
}

fn define_storage_columns() -> [ColumnDef; 3] {
    [("LATEST_NUMBER", DataType::INTEGER), ("LATEST_TIME", DataType::TIMESTAMP), ("LATEST_ZONED_TIME", ZONED_TIMESTAMP)]
        .map(define_column)
}
