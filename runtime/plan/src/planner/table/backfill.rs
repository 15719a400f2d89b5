//! Computes an added column from stored columns, if the node's type defines a backfill.

use nodetype::sql::lines;
use nodetype::{Backfill, Name, Sql, sql};

use super::Comparison;
use crate::state::MAIN;

impl Comparison<'_> {
    /// Replaces the values of the backfilled columns in `rows`, a query whose select list gives `columns`.
    pub(super) fn apply_backfills(&self, columns: &[&Name], rows: Sql) -> Sql {
        if columns.iter().all(|column| self.find_backfill(column).is_none()) {
            return rows;
        }
        let build_item = |column: &&Name| match self.find_backfill(column) {
            Some(Backfill { value, .. }) => sql!("{value} AS {column}"),
            None => sql!("T.{column}"),
        };
        sql!("SELECT\n  {items}\nFROM (\n{rows}\n) AS T ({columns})", items = lines(columns.iter().map(build_item)))
    }

    /// Returns the first backfill of `column` whose input is stored. `None` unless `column` is new.
    fn find_backfill(&self, column: &Name) -> Option<&Backfill> {
        let is_stored = |name: &Name| self.list_kept_columns().any(|(pair, _)| pair.desired.name == *name);
        let mut backfills = self
            .object_context
            .target
            .node
            .settings
            .backfills
            .iter()
            .filter(|_| self.object_context.part.purpose == MAIN);
        backfills.find(|backfill| backfill.column == *column && !is_stored(column) && is_stored(&backfill.input))
    }
}
