//! Step 4: computes the changes to apply to the table.

use nodetype::ddl::ColumnDef;
use nodetype::sql::{all, lines, list};
use nodetype::{Column, DataType, Load, Name, ObjectName, Sql, ToSql, Zone, sql};

use super::compare::build_all_equal;
use super::guards::GuardViolation;
use super::{Deletes, Merge, VersionDates, add_milliseconds};
use crate::key::collect_names;
use crate::role;

/// The action of a delta row on its key's stored rows. At most one row per key has an action.
#[derive(Clone, Copy)]
pub(super) enum Action {
    /// Ends the current row, because a new version follows.
    Expire,
    /// Overwrites the latest row.
    Rewrite,
    /// Soft-deletes the latest row.
    Close,
    /// Removes every row.
    Purge,
}

impl ToSql for Action {
    fn write_sql(&self, out: &mut Sql) {
        out.push(match self {
            Self::Expire => "expire",
            Self::Rewrite => "rewrite",
            Self::Close => "close",
            Self::Purge => "purge",
        });
    }
}

/// A control column that the delta has in addition to the node's columns.
struct Instruction {
    name: &'static str,
    data_type: DataType,
    /// The value for a row `S` of `$VERSIONS`.
    present: Sql,
    /// The value for a stored row `T` whose key is absent from the source.
    absent: Sql,
}

fn build_instruction(name: &'static str, data_type: DataType, present: Sql, absent: Sql) -> Instruction {
    Instruction { name, data_type, present, absent }
}

impl Merge<'_> {
    /// Fills the scratch table, in the load's only read of its source.
    pub(super) fn find_changes(&self, load: &mut Load<'_>) -> ObjectName {
        let columns: Vec<&Column> = self.node.selected_columns().collect();
        let instructions: Vec<Instruction> =
            self.build_action_columns(load).into_iter().chain(self.build_timeline_columns(load)).collect();
        let own = ColumnDef::holding(columns.iter().copied()).into_iter();
        let added = instructions.iter().map(|added| ColumnDef::new(Name::exact(added.name), added.data_type.clone()));
        let delta = load.create_scratch_table("DELTA", own.chain(added));

        let mut statement = sql!(
            "INSERT INTO {delta}\nWITH {batch},\n{events},\n{versions}\nSELECT\n  {columns},\n  {values}\nFROM \"$VERSIONS\" AS S",
            columns = lines(columns.iter().map(|column| self.build_delta_value(column))),
            batch = self.define_batch(load),
            events = self.define_events(load),
            versions = self.define_versions(load),
            values = lines(instructions.iter().map(|added| &added.present)),
        );
        if self.absent.deletes_rows() {
            let key = collect_names(&self.key);
            let in_key = |column: &&Column| key.contains(&column.name);
            statement.push(&sql!(
                "\nUNION ALL\nSELECT\n  {key},\n  {values}\nFROM (\n{stored}\n) AS T\n\
                 WHERE {deletable} AND NOT EXISTS (SELECT 1 FROM \"$SOURCE\" AS S WHERE {same_key})",
                key = list(columns.iter().map(|column| in_key(column).then(|| sql!("T.{column}")))),
                values = lines(instructions.iter().map(|added| &added.absent)),
                stored = self.select_stored_rows(load),
                deletable = all((self.absent == Deletes::SoftDelete).then(|| sql!("T.\"$LIVE\""))),
                same_key = build_all_equal(&self.key, &sql!("S"), &sql!("T")),
            ));
        }
        load.stage("Find Changes").prepare(statement);
        delta
    }

    fn build_action_columns(&self, load: &Load<'_>) -> [Instruction; 4] {
        let delete = if self.get_delete_effect() == Deletes::HardDelete { Action::Purge } else { Action::Close };
        let action = sql!(
            "CASE WHEN NOT S.\"$KNOWN\" THEN NULL \
             WHEN S.\"$STEP\" > 0 THEN IFF(S.\"$FIRST\" AND S.\"$LIVE\", {expire}, NULL) \
             WHEN S.\"$HAS_DATA\" THEN {rewrite} ELSE {delete} END",
            expire = Action::Expire,
            rewrite = Action::Rewrite,
        );
        let empty_source = if self.absent.deletes_rows() && !self.allow_empty_source {
            let is_empty = load.has_empty_source_in(&sql!("\"$SOURCE\""));
            sql!("IFF({is_empty}, {violation}, NULL)", violation = GuardViolation::EmptySource)
        } else {
            sql!("NULL")
        };
        [
            build_instruction("$FAULT", DataType::TEXT, sql!("S.\"$FAULT\""), empty_source),
            build_instruction("$ACTION", DataType::TEXT, action, sql!("{delete}")),
            build_instruction("$INSERT", DataType::Boolean, sql!("S.\"$STEP\" > 0"), sql!("FALSE")),
            build_instruction("$KNOWN", DataType::Boolean, sql!("S.\"$KNOWN\""), sql!("TRUE")),
        ]
    }

    /// Returns the version, flag and date columns of the inserted row or, if none is inserted, of the stored row.
    fn build_timeline_columns(&self, load: &Load<'_>) -> Vec<Instruction> {
        if !self.has_timeline() {
            return Vec::new();
        }
        let deleted = self.deleted_flag;
        let [version, start, end] =
            [role::VERSION, role::START_DATE, role::END_DATE].map(|role| self.build_stored_value(role));
        let number = sql!("IFF(S.\"$PURGED\", 0, S.\"$OLD_VERSION\") + S.\"$STEP\"");
        let flag = sql!("CASE WHEN S.\"$DELETED\" THEN {deleted} WHEN S.\"$NEXT_START\" IS NULL THEN 'Y' ELSE 'N' END");
        let new_start = match self.first_valid_from {
            Some(first) => {
                sql!(
                    "IFF(S.\"$STEP\" = 1 AND (S.\"$PURGED\" OR NOT S.\"$KNOWN\"), LEAST({first}, S.\"$START\"), S.\"$START\")"
                )
            }
            None => sql!("S.\"$START\""),
        };
        // With source dates, a version may start after the run that detects its key's absence.
        let deleted_at = match (add_milliseconds(load.now(), -1), self.version_dates) {
            (just_before, VersionDates::LastModified) => sql!("GREATEST({just_before}, {start})"),
            (just_before, VersionDates::LoadTime) => just_before,
        };
        let mut instructions = vec![
            build_instruction("$LIVE", DataType::Boolean, sql!("S.\"$LIVE\""), sql!("T.\"$LIVE\"")),
            build_instruction("$VERSION", DataType::Number { precision: 18, scale: 0 }, number, version),
            build_instruction("$FLAG", DataType::TEXT, flag, sql!("{deleted}")),
            build_instruction("$START", self.get_time_type(role::START_DATE), new_start, sql!("NULL")),
            build_instruction("$END", self.get_time_type(role::END_DATE), self.build_end_date(load), deleted_at),
            build_instruction("$OLD_START", self.get_time_type(role::START_DATE), sql!("S.\"$OLD_START\""), start),
            build_instruction(
                "$OLD_END",
                self.get_time_type(role::END_DATE),
                sql!("IFF(S.\"$PURGED\", NULL, S.\"$OLD_END\")"),
                end,
            ),
        ];
        let old_id =
            |(_, data_type)| build_instruction("$OLD_ID", data_type, sql!("S.\"$OLD_ID\""), sql!("T.\"$OLD_ID\""));
        instructions.extend(self.build_closed_row_id(&sql!("T")).map(old_id));
        instructions
    }

    /// Returns the delta's type for the column with `role`. Snowflake inserts a zoned time into no other type.
    fn get_time_type(&self, role: &str) -> DataType {
        match self.find_system_column(role).map(|column| &column.data_type) {
            Some(zoned @ DataType::Timestamp { zone: Zone::Offset, .. }) => zoned.clone(),
            _ => DataType::TIMESTAMP,
        }
    }

    fn build_end_date(&self, load: &Load<'_>) -> Sql {
        let open = self.find_system_column(role::END_DATE).map(|column| self.build_new_value(load, column));
        let before_next = add_milliseconds(sql!("S.\"$NEXT_START\""), -1);
        if self.marker.is_none() {
            return sql!("COALESCE({before_next}, {open})");
        }
        sql!(
            "CASE WHEN NOT S.\"$DELETED\" THEN COALESCE({before_next}, {open}) \
             WHEN S.\"$STEP\" = 0 AND NOT S.\"$LIVE\" AND NOT S.\"$HAS_DATA\" THEN S.\"$OLD_END\" \
             WHEN S.\"$NEXT_START\" < S.\"$DELETED_AT\" THEN {before_next} \
             WHEN S.\"$STEP\" > 0 THEN GREATEST(S.\"$START\", {before_delete}) ELSE {before_delete} END",
            before_delete = add_milliseconds(sql!("S.\"$DELETED_AT\""), -1),
        )
    }

    /// Returns the value of `column` in a new row: that of the row `S`, unless the node type populates the column.
    pub(super) fn build_new_value(&self, load: &Load<'_>, column: &Column) -> Sql {
        if column.is_selected() { sql!("S.{column}") } else { load.build_default_value(column) }
    }
}
