//! Step 1: every known state of the staged keys.

use nodetype::sql::list;
use nodetype::{Column, ObjectName, Sql, ToSql, sql};

use super::{State, Timeline};
use crate::grain::Grain;
use crate::payload::Payload;
use crate::standards::Standards;

/// The origin of an entry. For equal timestamps, the earlier variant takes precedence.
#[derive(Clone, Copy)]
pub(super) enum Origin {
    Stored,
    Staged,
    Sighted,
}

impl ToSql for Origin {
    fn write_sql(&self, out: &mut Sql) {
        out.push(&(*self as u8));
    }
}

impl Timeline<'_> {
    /// Defines `$ENTRIES`: the key, the timestamp, `$SOURCE`, `$ORIGIN`, `$STATE` and a sighting's `$VERSION`.
    pub(super) fn define_entries(&self, batch: &ObjectName, payload: Option<&Payload<'_>>) -> Sql {
        let Grain { node, key, loaded, source } = &self.grain;
        let mut entries = sql!("SELECT *, CAST(NULL AS {loaded.data_type}) AS \"$VERSION\" FROM \"$STATES\"");
        if let Some(sightings) = self.find_sightings_table() {
            // Sightings from before the whole batch agree with the stored versions, and can be pruned.
            entries.push(&sql!(
                "\nUNION ALL\n\
                 SELECT {sighted_key}, G.{loaded}, {source}, {sighted}, V.\"$STATE\", G.\"$VERSION\"\n\
                 FROM {sightings} AS G\n\
                 JOIN \"$STATES\" AS V ON {same_key} AND V.{loaded} = G.\"$VERSION\"\n\
                 WHERE V.\"$ORIGIN\" = {stored}\n  \
                 AND G.{loaded} >= (SELECT MIN({loaded}) FROM {batch} WHERE {loaded} <> {beginning})",
                sighted_key = key.qualify_columns(&sql!("G")),
                source = source.map(|source| sql!("G.{source}")),
                same_key = key.build_equality(&sql!("V"), &sql!("G")),
                sighted = Origin::Sighted,
                stored = Origin::Stored,
                beginning = Standards::from_node(node).beginning_of_time,
            ));
        }
        sql!(
            "\"$OBSERVED\" AS (\n{observed}\n),\n{states},\n\"$ENTRIES\" AS (\n{entries}\n)",
            observed = self.select_observed(&sql!("{batch}")),
            states = self.define_states(batch, payload),
        )
    }

    /// Returns the staged and the stored states, as identified by their hashdiffs.
    fn select_observed(&self, batch: &Sql) -> Sql {
        match self.state {
            State::Hashdiff(hashdiff) => self.select_rows(batch, &sql!("{hashdiff} AS \"$STATE\"")),
            State::Flag(flag) => self.select_rows(batch, &sql!("IFF({flag}, 1, 0) AS \"$STATE\"")),
            State::Group { hashdiff, .. } => self.select_groups(batch, &[hashdiff]),
        }
    }

    /// Returns the staged and the stored groups, with a `$STATE` that represents their members and `compared` columns.
    pub(super) fn select_groups(&self, batch: &Sql, compared: &[&Column]) -> Sql {
        let Grain { key, loaded, .. } = &self.grain;
        // Numbering each key's distinct members compares them in their own types, with NULL equal to NULL.
        let columns = self.list_member_columns();
        let compared =
            columns.iter().chain(compared).map(|column| column.build_comparable_value(sql!("T"))).zip(1_usize..);
        let values = list(compared.clone().map(|(value, index)| sql!("{value} AS \"$M{index}\"")));
        let order = list(compared.map(|(_, index)| sql!("\"$M{index}\" NULLS LAST")));
        let is_deleted = match self.state {
            State::Group { deleted: Some(flag), .. } => sql!("{flag}"),
            _ => sql!("FALSE"),
        };
        sql!(
            "SELECT {key}, {loaded}, MIN(\"$SOURCE\") AS \"$SOURCE\", \"$ORIGIN\",\n  \
             LISTAGG(\"$MEMBER\", ',') WITHIN GROUP (ORDER BY \"$MEMBER\" NULLS LAST) AS \"$STATE\"\n\
             FROM (\n\
             SELECT {key}, {loaded}, MIN(\"$SOURCE\") AS \"$SOURCE\", \"$ORIGIN\", \"$MEMBER\"\n\
             FROM (\n\
             SELECT R.*, IFF(\"$DELETED\", NULL, DENSE_RANK() OVER (PARTITION BY {key} ORDER BY {order})) AS \"$MEMBER\"\n\
             FROM (\n{rows}\n) AS R\n\
             ) AS R GROUP BY {key}, {loaded}, \"$ORIGIN\", \"$MEMBER\"\n\
             ) AS R GROUP BY {key}, {loaded}, \"$ORIGIN\"",
            rows = self.select_rows(batch, &sql!("{values}, {is_deleted} AS \"$DELETED\"")),
        )
    }

    /// Selects the staged rows of `batch`, and the stored rows of their keys.
    fn select_rows(&self, batch: &Sql, values: &Sql) -> Sql {
        let Grain { node, key, loaded, source } = &self.grain;
        sql!(
            "SELECT {key}, {loaded}, {source} AS \"$SOURCE\", {staged} AS \"$ORIGIN\", {values} FROM {batch} AS T\n\
             UNION ALL\n\
             SELECT {key}, {loaded}, NULL, {stored}, {values} FROM {node.object} AS T\n\
             WHERE EXISTS (SELECT 1 FROM {batch} AS S WHERE {same_key})",
            staged = Origin::Staged,
            stored = Origin::Stored,
            same_key = key.build_equality(&sql!("S"), &sql!("T")),
        )
    }
}
