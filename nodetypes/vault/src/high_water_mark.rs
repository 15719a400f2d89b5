//! The source rows that a load reads: all, or with `high_water_mark` those after each source's mark.

use nodetype::sql::{all, join};
use nodetype::{Load, Sql, sql};

use crate::grain::Grain;
use crate::lineage::trace_copies;
use crate::options::LoaderOptions;

impl Grain<'_> {
    /// Returns the rows of all sources that the load reads.
    pub fn select_unread(&self, load: &Load<'_>, options: &LoaderOptions) -> Sql {
        let node = self.node;
        // A mark for each source could split a delivery, and its unread part would count as absent.
        if !options.high_water_mark || self.has_whole_deliveries() && node.has_several_sources() {
            return load.source();
        }
        join("\nUNION ALL\n", (0..node.sources.len()).map(|index| self.select_unread_from(load, options, index)))
    }

    /// Like [`select_unread`](Self::select_unread), for the source at `index`.
    ///
    /// Ghost records and rows without a load timestamp are always read. Neither ghost records nor rows dated after the
    /// run advance the mark.
    pub(crate) fn select_unread_from(&self, load: &Load<'_>, options: &LoaderOptions, index: usize) -> Sql {
        let (Self { node, key, loaded, source }, rows) = (self, load.select_one_source(index));
        // Sources that were merged upstream are indistinguishable, and a shared mark would skip a lagging one.
        let is_merged_upstream = || {
            node.settings.union_parents.get(index).is_some_and(|parents| !parents.is_empty())
                || trace_copies((node, loaded))
                    .iter()
                    .any(|(owner, _)| owner.index != node.index && owner.merges_rows())
        };
        if !options.high_water_mark || is_merged_upstream() {
            return rows;
        }
        let (staged, stored) = (sql!("S"), sql!("T"));
        let is_from_source = node.has_several_sources().then(|| {
            let same_row = [key.build_equality(&staged, &stored), sql!("S.{loaded} = T.{loaded}")];
            let same_row =
                all(same_row.into_iter().chain(source.map(|source| source.build_equality(&staged, &stored))));
            sql!("EXISTS (SELECT 1 FROM (\n{rows}\n) AS S WHERE {same_row})")
        });
        let is_counted =
            [self.is_real(), sql!("{loaded} <= {now}", now = load.now())].into_iter().chain(is_from_source);
        sql!(
            "SELECT S.* FROM (\n{rows}\n) AS S\n\
             CROSS JOIN (SELECT MAX({loaded}) AS \"$MARK\" FROM {node.object} AS T WHERE {is_counted}) AS M\n\
             WHERE COALESCE({loaded} > M.\"$MARK\", TRUE) OR NOT {is_real}",
            is_counted = all(is_counted),
            is_real = self.is_real(),
        )
    }
}
