//! Step 2: determines the action for each entry.

use nodetype::ddl::ColumnDef;
use nodetype::{DataType, Load, Name, ObjectName, Sql, ToSql, sql};

use super::states::Origin;
use super::{State, Timeline, VERSION};
use crate::grain::Grain;
use crate::payload::Payload;
use crate::standards::Standards;

/// The action of a load for one key and timestamp.
#[derive(Clone, Copy)]
pub(super) enum Action {
    /// Store the staged row or group.
    Insert,
    /// Store one of several staged rows that have the same state.
    InsertOne,
    /// Store a copy of the version that a sighting repeated.
    Restore,
    /// Record that the staged state was delivered unchanged.
    Sight,
    /// Fail: two states are staged.
    Tie,
    /// Fail or warn: the staged state is not the stored one.
    Conflict,
}

impl ToSql for Action {
    fn write_sql(&self, out: &mut Sql) {
        out.push(match self {
            Self::Insert => "insert",
            Self::InsertOne => "insert one",
            Self::Restore => "restore",
            Self::Sight => "sight",
            Self::Tie => "tie",
            Self::Conflict => "conflict",
        });
    }
}

impl Timeline<'_> {
    /// Fills a scratch table with each key and timestamp that requires an `$ACTION`.
    ///
    /// An entry is `$REPEATED` if the same state is staged for the previous timestamp. It is then inserted only because
    /// the version stored there lacks a column that was added since.
    pub(super) fn find_changes(
        &self,
        load: &mut Load<'_>,
        batch: &ObjectName,
        payload: Option<&Payload<'_>>,
    ) -> ObjectName {
        let Grain { loaded, source, .. } = &self.grain;
        let own = |name, data_type: &DataType| ColumnDef::new(Name::exact(name), data_type.clone());
        let mut columns = ColumnDef::holding(self.grain.key_columns().chain([*loaded]));
        columns.extend([
            own("$SOURCE", source.map_or(&DataType::TEXT, |source| &source.data_type)),
            own("$ACTION", &DataType::TEXT),
            own(VERSION, &loaded.data_type),
            own("$LATE", &DataType::Boolean),
            own("$REPEATED", &DataType::Boolean),
        ]);
        let changes = load.create_scratch_table("CHANGES", columns);
        load.stage("Find Changes").prepare(sql!(
            "INSERT INTO {changes}\n\
             WITH {entries},\n\
             \"$KEYS\" AS (\n{keys}\n),\n\
             \"$INSTANTS\" AS (\n{timestamps}\n)\n\
             SELECT * FROM (\n{routine}\nUNION ALL\n{others}\n) AS C WHERE \"$ACTION\" IS NOT NULL",
            entries = self.define_entries(batch, payload),
            keys = self.select_keys(),
            timestamps = self.select_timestamps(),
            routine = self.select_routine_changes(),
            others = self.select_other_changes(),
        ));
        changes
    }

    /// Selects one row for each key. A key is `$ROUTINE` if it has one staged entry, later than all its other entries.
    ///
    /// Most keys are `$ROUTINE` and need no sorting: the staged state is only compared with the latest stored one.
    fn select_keys(&self) -> Sql {
        let Grain { key, loaded, .. } = &self.grain;
        let [stored, staged] =
            [Origin::Stored, Origin::Staged].map(|origin| sql!("IFF(\"$ORIGIN\" = {origin}, {loaded}, NULL)"));
        sql!(
            "SELECT {key}, MAX({staged}) AS \"$AT\", MAX({stored}) AS \"$LATEST\",\n  \
             MAX_BY(\"$STATE\", {staged}) AS \"$STAGED\", MAX_BY(\"$STATE\", {stored}) AS \"$STORED\",\n  \
             MAX_BY(\"$SOURCE\", {staged}) AS \"$STAGED_SOURCE\",\n  \
             COUNT({staged}) = 1 AND COALESCE(MAX(IFF(\"$ORIGIN\" <> {origin}, {loaded}, NULL)) < MAX({staged}), TRUE) AS \"$ROUTINE\"\n\
             FROM \"$ENTRIES\" GROUP BY {key}",
            origin = Origin::Staged,
        )
    }

    fn select_routine_changes(&self) -> Sql {
        sql!(
            "SELECT {self.grain.key}, \"$AT\", \"$STAGED_SOURCE\", IFF(\"$STAGED\" = \"$STORED\", {unchanged}, {insert}) AS \"$ACTION\",\n  \
             \"$LATEST\", FALSE AS \"$LATE\", FALSE AS \"$REPEATED\"\n\
             FROM \"$KEYS\" WHERE \"$ROUTINE\"",
            unchanged = self.find_sightings_table().map(|_| Action::Sight),
            insert = Action::Insert,
        )
    }

    /// Compares each timestamp of the keys that are not `$ROUTINE` with the previous one.
    fn select_other_changes(&self) -> Sql {
        let Grain { key, loaded, .. } = &self.grain;
        let in_time = sql!("PARTITION BY {key} ORDER BY {loaded} NULLS LAST");
        let (stored, staged) = (Origin::Stored, Origin::Staged);
        let version = match self.find_sightings_table() {
            Some(_) => sql!(
                "IFF(\"$CHANGED\", \"$VERSION\", MAX(IFF(\"$BEST\" = {stored} OR \"$CHANGED\", {loaded}, NULL))\n    \
                 OVER ({in_time} ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW))"
            ),
            None => sql!("\"$VERSION\""),
        };
        sql!(
            "SELECT {key}, {loaded}, \"$SOURCE\",\n  {action},\n  {version},\n  \"$LATE\", \"$REPEATED\"\n\
             FROM (\n\
             SELECT I.*, {state} IS DISTINCT FROM LAG({state}) OVER ({in_time}) AS \"$CHANGED\",\n  {is_late} AS \"$LATE\",\n  \
             COALESCE(\"$STAGED\" = LAG(\"$STAGED\") OVER ({in_time}), FALSE) AS \"$REPEATED\"\n\
             FROM \"$INSTANTS\" AS I\n\
             ) AS I",
            state = sql!(
                "CASE \"$BEST\" WHEN {stored} THEN \"$STORED\" WHEN {staged} THEN \"$STAGED\" ELSE \"$SIGHTED\" END"
            ),
            is_late = self.is_late(),
            action = self.build_action(),
        )
    }

    /// Selects one row for each timestamp of the keys that are not `$ROUTINE`, with its state from each origin.
    fn select_timestamps(&self) -> Sql {
        let Grain { key, loaded, .. } = &self.grain;
        let state_of = |origin: Origin| sql!("IFF(\"$ORIGIN\" = {origin}, \"$STATE\", NULL)");
        sql!(
            "SELECT {key}, {loaded}, MIN(\"$ORIGIN\") AS \"$BEST\", MIN(\"$SOURCE\") AS \"$SOURCE\", MIN(\"$VERSION\") AS \"$VERSION\",\n  \
             MIN({stored}) AS \"$STORED\", MIN({sighted}) AS \"$SIGHTED\",\n  \
             MIN({staged}) AS \"$STAGED\", MAX({staged}) AS \"$RIVAL\", COUNT({staged}) AS \"$ROWS\"\n\
             FROM \"$ENTRIES\" AS E WHERE EXISTS (SELECT 1 FROM \"$KEYS\" AS K WHERE {same_key} AND NOT K.\"$ROUTINE\")\n\
             GROUP BY {key}, {loaded}",
            same_key = key.build_equality(&sql!("K"), &sql!("E")),
            stored = state_of(Origin::Stored),
            staged = state_of(Origin::Staged),
            sighted = state_of(Origin::Sighted),
        )
    }

    fn build_action(&self) -> Sql {
        let sighting = match self.find_sightings_table() {
            Some(_) => sql!(
                "\n    WHEN \"$ROWS\" > 0 AND \"$STAGED\" IS DISTINCT FROM \"$SIGHTED\" THEN {sight}",
                sight = Action::Sight
            ),
            None => Sql::default(),
        };
        sql!(
            "CASE\n    \
             WHEN \"$STAGED\" <> \"$RIVAL\" THEN {tie}\n    \
             WHEN \"$BEST\" = {stored} THEN IFF(\"$STAGED\" <> \"$STORED\", {conflict}, NULL)\n    \
             WHEN \"$CHANGED\" THEN CASE \"$ROWS\" WHEN 0 THEN {restore} WHEN 1 THEN {insert} ELSE {insert_one} END\
             {sighting}\n  END",
            stored = Origin::Stored,
            tie = Action::Tie,
            conflict = Action::Conflict,
            restore = Action::Restore,
            insert = Action::Insert,
            insert_one = Action::InsertOne,
        )
    }

    /// Returns a condition that is true where a version precedes a group that was carried forward without it.
    fn is_late(&self) -> Sql {
        let Grain { node, key, loaded, .. } = &self.grain;
        match self.state {
            State::Group { deleted: Some(_), .. } => sql!(
                "{loaded} <> {beginning} AND {loaded} < MAX(IFF(\"$BEST\" <> {staged}, {loaded}, NULL)) OVER (PARTITION BY {key})",
                beginning = Standards::from_node(node).beginning_of_time,
                staged = Origin::Staged,
            ),
            _ => sql!("FALSE"),
        }
    }
}
