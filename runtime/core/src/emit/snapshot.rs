//! Copies the sources' rows to a scratch table in one statement, so that all stages of a load see the same rows.

use super::watermarks::Watermarks;
use super::{Context, Load};
use crate::column::Column;
use crate::data_type::DataType;
use crate::ddl::ColumnDef;
use crate::name::Name;
use crate::options::MultiSource;
use crate::sql;
use crate::sql::{Sql, any, join, list};

const PURPOSE: &str = "SOURCE_ROWS";
const INDEX_COLUMN: &str = "$SOURCE_INDEX";

impl Context<'_> {
    /// Returns the query for the snapshot's rows: those of the source at `source_index`, or else of all sources.
    pub(super) fn select_snapshot(&self, source_index: Option<usize>) -> Sql {
        let (columns, table) = (list(self.node.selected_columns()), self.this().with_suffix(PURPOSE));
        let is_union = self.node.has_several_sources() && self.node.settings.multi_source == MultiSource::Union;
        match source_index {
            Some(index) => {
                sql!("SELECT {columns} FROM {table} WHERE {name} = {index}", name = Name::exact(INDEX_COLUMN))
            }
            None if is_union => sql!("SELECT DISTINCT {columns} FROM {table}"),
            None => sql!("SELECT {columns} FROM {table}"),
        }
    }

    /// Returns the rows `S` of each source that meet the condition for its index, with that index as a last column.
    fn select_indexed_rows(&self, build_condition: impl Fn(usize) -> Sql) -> Sql {
        let select = |index: usize| {
            sql!(
                "SELECT S.*, {index} AS {name} FROM (\n{rows}\n) AS S\nWHERE {condition}",
                name = Name::exact(INDEX_COLUMN),
                rows = self.select_whole_source(index),
                condition = build_condition(index),
            )
        };
        join("\nUNION ALL\n", (0..self.node.sources.len().max(1)).map(select))
    }

    /// Returns the rows of each source from its own watermark on, and those as old as the new rows of one of its
    /// branches.
    ///
    /// A load without a key compares or replaces the stored rows of all sources, so it also gets the other sources' rows
    /// that are as old as the new ones. Rows that contain only each branch's new values follow, under its index.
    fn select_increment(&self, watermarks: &Watermarks<'_>) -> Sql {
        let (column, index_column) = (watermarks.column, Name::exact(INDEX_COLUMN));
        let is_new = |index: usize| {
            let own_branches = watermarks.get_branches().filter(|(_, source_index, _)| *source_index == index);
            let indexes = list(own_branches.map(|(index, ..)| index));
            let in_branch = (!indexes.is_empty())
                .then(|| self.is_as_old_as(column, &sql!("\"$BRANCHES\" WHERE {index_column} IN ({indexes})")));
            any([Self::is_at_least(column, &watermarks.select_lower_bound(index))].into_iter().chain(in_branch))
        };
        let new_rows = self.select_indexed_rows(is_new);
        let old_rows = (self.node.has_several_sources() && self.node.settings.unique_key.is_empty()).then(|| {
            let is_needed = self.is_as_old_as(column, &sql!("\"$NEW\""));
            self.select_indexed_rows(|index| sql!("NOT {is_new} AND {is_needed}", is_new = is_new(index)))
        });
        let branch_values = self.select_branch_values(watermarks);
        if old_rows.is_none() && branch_values.is_none() {
            return new_rows;
        }
        // A table upstream can be older than its sources, whose later values must not raise a watermark.
        let branch_rows = branch_values.is_some().then(|| {
            let values = self.node.selected_columns().map(|other| (other.name == column.name).then_some(other));
            sql!(
                "SELECT {values}, {index_column} FROM \"$BRANCHES\" WHERE {column} IN (SELECT {column} FROM \"$NEW\")",
                values = list(values),
            )
        });
        sql!(
            "WITH {branches}\"$NEW\" AS (\n{new_rows}\n)\n{rows}",
            branches = branch_values.map(|values| sql!("\"$BRANCHES\" AS (\n{values}\n),\n")).unwrap_or_default(),
            rows = join(
                "\nUNION ALL\n",
                [Some(sql!("SELECT * FROM \"$NEW\"")), old_rows, branch_rows].into_iter().flatten()
            ),
        )
    }

    /// Returns the values of the incremental column in each branch from its own watermark on. `None` without branches.
    fn select_branch_values(&self, watermarks: &Watermarks<'_>) -> Option<Sql> {
        let column = watermarks.column;
        let queries = watermarks.get_branches().map(|(index, _, branch)| {
            sql!(
                "SELECT DISTINCT S.{column}, {index} AS {name} FROM (\n{rows}\n) AS S\n\
                 WHERE S.{column} IS NOT NULL AND {is_new}",
                name = Name::exact(INDEX_COLUMN),
                rows = self.inline_views(branch.query.clone()),
                is_new = Self::is_at_least(column, &watermarks.select_lower_bound(index)),
            )
        });
        Some(join("\nUNION ALL\n", queries)).filter(|query| !query.is_empty())
    }

    /// Builds a condition that is true for a row `S` that the load needs beside `rows`, the text after a `FROM`.
    ///
    /// A load that neither has a key nor matches rows by their values may replace all from the oldest of `rows` on.
    fn is_as_old_as(&self, column: &Column, rows: &Sql) -> Sql {
        let settings = &self.node.settings;
        match settings.matched_by.is_empty() && settings.unique_key.is_empty() {
            true => sql!("COALESCE(S.{column} >= (SELECT MIN({column}) FROM {rows}), FALSE)"),
            false => sql!("S.{column} IN (SELECT {column} FROM {rows})"),
        }
    }
}

impl Load<'_> {
    /// Adds the stage that fills the snapshot. For an incremental node it also moves the watermarks.
    pub(super) fn take_snapshot(&mut self) {
        let (context, index_column) = (**self, Name::exact(INDEX_COLUMN));
        let columns = ColumnDef::holding(context.node.selected_columns()).into_iter();
        let table = self
            .create_scratch_table(PURPOSE, columns.chain([ColumnDef::new(index_column.clone(), DataType::INTEGER)]));
        self.has_snapshot = true;
        self.stage("Snapshot Sources");
        match Watermarks::from_context(context) {
            Some(watermarks) => {
                self.tables.push(watermarks.define_table());
                watermarks.build_reset().into_iter().for_each(|statement| self.prepare(statement));
                self.prepare(sql!("INSERT INTO {table}\n{rows}", rows = context.select_increment(&watermarks)));
                self.prepare(watermarks.build_advance(&table, &index_column));
                if let Some((first_index, ..)) = watermarks.get_branches().next() {
                    self.prepare(sql!("DELETE FROM {table} WHERE {index_column} >= {first_index}"));
                }
            }
            None => {
                self.prepare(sql!("INSERT INTO {table}\n{rows}", rows = context.select_indexed_rows(|_| sql!("TRUE"))));
            }
        }
        self.stage("Load");
    }
}
