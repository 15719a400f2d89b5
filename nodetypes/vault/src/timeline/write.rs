//! Step 4: the new versions, and the new sightings.

use nodetype::sql::{join, list};
use nodetype::{Column, Load, ObjectName, Sql, sql};

use super::changes::Action;
use super::{State, Timeline};
use crate::grain::{Grain, insert};

impl Timeline<'_> {
    pub(super) fn write_changes(&self, load: &mut Load<'_>, batch: &ObjectName, changes: &ObjectName) {
        let Grain { node, key, loaded, source } = &self.grain;
        let is_group = matches!(self.state, State::Group { .. });
        let select = if is_group { sql!("SELECT DISTINCT") } else { sql!("SELECT") };
        let same_key = key.build_equality(&sql!("S"), &sql!("C"));
        let rows = |values: &Sql, table: &ObjectName, at: Sql, action: Action| {
            sql!(
                "{select} {values}\nFROM {changes} AS C JOIN {table} AS S ON {same_key} AND S.{loaded} = C.{at}\n\
                 WHERE C.\"$ACTION\" = {action}"
            )
        };
        // Duplicates are rare, so only they are sorted.
        let one_of = |rows: Sql| match is_group {
            true => rows,
            false => sql!(
                "{rows}\nQUALIFY ROW_NUMBER() OVER (PARTITION BY {key}, C.{loaded} ORDER BY {order}) = 1",
                key = key.qualify_columns(&sql!("C")),
                order = self.grain.build_tie_breaker(&sql!("S")),
            ),
        };
        let staged = list(node.columns.iter().map(|column| sql!("S.{column}")));
        let mut versions = vec![rows(&staged, batch, sql!("{loaded}"), Action::Insert)];
        if let State::Hashdiff(_) = self.state {
            versions.push(one_of(rows(&staged, batch, sql!("{loaded}"), Action::InsertOne)));
        }
        if self.find_sightings_table().is_some() {
            let restored = |column: &Column| match &column.name {
                name if *name == loaded.name => sql!("C.{loaded}"),
                name if source.is_some_and(|source| source.name == *name) => sql!("C.\"$SOURCE\""),
                name => sql!("S.{name}"),
            };
            let values = list(node.columns.iter().map(restored));
            versions.push(one_of(rows(&values, &node.object, sql!("\"$VERSION\""), Action::Restore)));
        }
        insert(load.stage("Insert New Versions"), &join("\nUNION ALL\n", versions));
        if let Some(sightings) = self.find_sightings_table() {
            load.stage("Note Sightings").prepare(self.build_sightings_merge(&sightings, changes));
        }
    }

    /// Returns the `MERGE` that records sightings. A sighting already exists only if the source corrected a delivery.
    fn build_sightings_merge(&self, sightings: &ObjectName, changes: &ObjectName) -> Sql {
        let Grain { key, loaded, source, .. } = &self.grain;
        let (source_column, source_value) =
            source.map(|source| (sql!(", {source}"), sql!(", C.\"$SOURCE\""))).unwrap_or_default();
        sql!(
            "MERGE INTO {sightings} AS G\n\
             USING (SELECT * FROM {changes} WHERE \"$ACTION\" = {sight}) AS C ON {same_key} AND G.{loaded} = C.{loaded}\n\
             WHEN MATCHED THEN UPDATE SET \"$VERSION\" = C.\"$VERSION\"\n\
             WHEN NOT MATCHED THEN INSERT ({key}, {loaded}, \"$VERSION\"{source_column})\n  \
             VALUES ({sighted_key}, C.{loaded}, C.\"$VERSION\"{source_value})",
            sight = Action::Sight,
            same_key = key.build_equality(&sql!("G"), &sql!("C")),
            sighted_key = key.qualify_columns(&sql!("C")),
        )
    }
}
