//! Step 1, continued: the stored versions whose hashdiff was computed from other inputs than the staged ones.

use nodetype::sql::{all, any};
use nodetype::{Column, ObjectName, Sql, sql};

use super::states::Origin;
use super::{State, Timeline};
use crate::grain::Grain;
use crate::payload::Payload;

impl Timeline<'_> {
    /// Defines `$STATES`: `$OBSERVED`, in which a stored version takes the state of a staged one with the same payload.
    pub(super) fn define_states(&self, batch: &ObjectName, payload: Option<&Payload<'_>>) -> Sql {
        let Grain { node, key, loaded, .. } = &self.grain;
        let (definitions, rehashed) = match (&self.state, payload) {
            (State::Hashdiff(hashdiff), Some(payload)) if !payload.columns.is_empty() => {
                let relations = [sql!("{batch}"), sql!("{node.object}")];
                (Sql::default(), self.select_rehashed(&relations, &sql!("{hashdiff}"), payload.is_equal(), payload))
            }
            (State::Group { hashdiff, .. }, Some(payload)) => {
                let relations = [Origin::Staged, Origin::Stored]
                    .map(|origin| sql!("(SELECT * FROM \"$PAYLOADS\" WHERE \"$ORIGIN\" = {origin})"));
                let same_payload = sql!("S.\"$PAYLOAD\" = T.\"$PAYLOAD\"");
                let rehashed = self.select_rehashed(&relations, &sql!("\"$STATE\""), same_payload, payload);
                (self.define_group_payloads(batch, hashdiff, payload), rehashed)
            }
            _ => return sql!("\"$STATES\" AS (SELECT * FROM \"$OBSERVED\")"),
        };
        sql!(
            "{definitions}\"$STATES\" AS (\n\
             SELECT {observed_key}, O.{loaded}, O.\"$SOURCE\", O.\"$ORIGIN\", COALESCE(R.\"$STATE\", O.\"$STATE\") AS \"$STATE\"\n\
             FROM \"$OBSERVED\" AS O LEFT JOIN (\n{rehashed}\n) AS R ON {same_entry}\n)",
            observed_key = key.qualify_columns(&sql!("O")),
            same_entry = self.is_same_entry(&sql!("R"), &sql!("O")),
        )
    }

    /// Returns the stored versions whose `state` is not staged but whose payload is, each with that staged `$STATE`.
    fn select_rehashed(
        &self,
        [staged, stored]: &[Sql; 2],
        state: &Sql,
        same_payload: Sql,
        payload: &Payload<'_>,
    ) -> Sql {
        let Grain { key, loaded, .. } = &self.grain;
        let same_key = key.build_equality(&sql!("S"), &sql!("T"));
        // An input that is not stored may have changed, unless the delivery is the same or its hashdiff lacked that input.
        let rehash =
            payload.rehash.as_ref().filter(|rehash| !rehash.is_group && matches!(self.state, State::Hashdiff(_)));
        let proofs =
            [sql!("S.{loaded} = T.{loaded}")].into_iter().chain(rehash.map(|rehash| rehash.matches_stored.clone()));
        sql!(
            "SELECT {stored_key}, T.{loaded}, {origin} AS \"$ORIGIN\", MIN(S.{state}) AS \"$STATE\"\n\
             FROM (\n\
             SELECT * FROM {stored} AS T\n\
             WHERE NOT EXISTS (SELECT 1 FROM {staged} AS S WHERE {same_key} AND S.{state} = T.{state})\n\
             ) AS T JOIN {staged} AS S ON {is_match}\n\
             GROUP BY {stored_key}, T.{loaded}",
            stored_key = key.qualify_columns(&sql!("T")),
            origin = Origin::Stored,
            is_match =
                all([same_key.clone(), same_payload].into_iter().chain((!payload.is_complete).then(|| any(proofs)))),
        )
    }

    /// Defines `$PAYLOADS`: the groups of `$OBSERVED` with their `$PAYLOAD`, which compares like their `$STATE`.
    ///
    /// This requires a sort, so it includes only the keys for which a stored member is staged with another hashdiff.
    fn define_group_payloads(&self, batch: &ObjectName, hashdiff: &Column, payload: &Payload<'_>) -> Sql {
        let Grain { node, key, loaded, .. } = &self.grain;
        let (staged, stored) = (sql!("S"), sql!("T"));
        let same_key = key.build_equality(&staged, &stored);
        let same_member = self.list_member_columns().into_iter().map(|column| column.build_equality(&staged, &stored));
        sql!(
            "\"$CANDIDATES\" AS (\n\
             SELECT * FROM {batch} AS C WHERE EXISTS (SELECT 1 FROM (\n\
             SELECT {staged_key} FROM {batch} AS S JOIN {node.object} AS T ON {same_row} AND S.{hashdiff} <> T.{hashdiff}\n\
             ) AS K WHERE {is_candidate})\n),\n\
             \"$PAYLOADS\" AS (\n\
             SELECT {observed_key}, O.{loaded}, O.\"$ORIGIN\", O.\"$STATE\", P.\"$STATE\" AS \"$PAYLOAD\"\n\
             FROM \"$OBSERVED\" AS O JOIN (\n{payloads}\n) AS P ON {same_entry}\n),\n",
            staged_key = key.qualify_columns(&staged),
            same_row = all([same_key, payload.is_equal()].into_iter().chain(same_member)),
            is_candidate = key.build_equality(&sql!("K"), &sql!("C")),
            observed_key = key.qualify_columns(&sql!("O")),
            payloads = self.select_groups(&sql!("\"$CANDIDATES\""), &payload.columns),
            same_entry = self.is_same_entry(&sql!("P"), &sql!("O")),
        )
    }

    fn is_same_entry(&self, left: &Sql, right: &Sql) -> Sql {
        let (loaded, same_key) = (self.grain.loaded, self.grain.key.build_equality(left, right));
        sql!("{same_key} AND {left}.{loaded} = {right}.{loaded} AND {left}.\"$ORIGIN\" = {right}.\"$ORIGIN\"")
    }
}
