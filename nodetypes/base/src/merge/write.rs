//! The statements that apply the delta. Both strategies are made from the same list of changes.

use nodetype::sql::{all, join, list};
use nodetype::{Column, Load, ObjectName, Refresh, Sql, sql};

use super::delta::Action;
use super::{Deletes, Merge, UpdateStrategy, Versioning, add_milliseconds};
use crate::key::collect_names;
use crate::role;

/// One kind of change to stored rows.
struct Change {
    /// Selects the affected pairs of a delta row `S` and a stored row `T` with the same key.
    condition: Sql,
    /// The `SET` list; `None` deletes the row.
    assignments: Option<Sql>,
}

impl Merge<'_> {
    pub(super) fn write_delta(&self, load: &mut Load<'_>, delta: &ObjectName) {
        let (this, order_by, matches) = (load.this(), load.build_order_by(), self.build_match_condition(&sql!("S")));
        let changes = self.list_changes(load);
        let columns = load.targets();
        let timeline = |role: &str| match role {
            role::VERSION => Some(sql!("S.\"$VERSION\"")),
            role::CURRENT_FLAG => Some(sql!("S.\"$FLAG\"")),
            role::START_DATE => Some(sql!("S.\"$START\"")),
            role::END_DATE => Some(sql!("S.\"$END\"")),
            _ => None,
        };
        let values = self.build_new_row(load, timeline);
        let insert = |rows: Sql| {
            sql!("INSERT INTO {this} ({columns})\nSELECT {values}\nFROM {delta} AS S WHERE {rows}{order_by}")
        };

        if self.strategy == UpdateStrategy::InsertUpdate {
            load.stage("INSERT/UPDATE Sources");
            for Change { condition, assignments } in changes {
                load.write(match assignments {
                    Some(set) => {
                        sql!("UPDATE {this} AS T SET {set}\nFROM {delta} AS S\nWHERE {matches} AND {condition}")
                    }
                    None => sql!("DELETE FROM {this} AS T USING {delta} AS S\nWHERE {matches} AND {condition}"),
                });
            }
            return load.write(insert(sql!("S.\"$INSERT\"")));
        }

        let clause = |Change { condition, assignments }| match assignments {
            Some(set) => sql!("WHEN MATCHED AND {condition} THEN UPDATE SET {set}\n"),
            None => sql!("WHEN MATCHED AND {condition} THEN DELETE\n"),
        };
        load.stage("MERGE Sources").write(sql!(
            "MERGE INTO {this} AS T\n\
             USING (SELECT * FROM {delta} WHERE \"$ACTION\" IS NOT NULL OR NOT \"$KNOWN\"{order_by}) AS S\n\
             ON {matches}\n{clauses}WHEN NOT MATCHED AND S.\"$INSERT\" THEN INSERT ({columns})\nVALUES ({values})",
            clauses = join("", changes.into_iter().map(clause)),
        ));
        // One row of a MERGE cannot both end a version and insert its successor.
        if self.is_versioned() {
            load.write(insert(sql!("S.\"$INSERT\" AND S.\"$KNOWN\"")));
        }
    }

    fn list_changes(&self, load: &Load<'_>) -> Vec<Change> {
        let copied = |column: &&Column| sql!("{column} = S.{column}");
        let set = |role: &str, value: Sql| self.find_system_column(role).map(|column| sql!("{column} = {value}"));
        let state = || [set(role::CURRENT_FLAG, sql!("S.\"$FLAG\"")), set(role::END_DATE, sql!("S.\"$END\""))];
        let state = || state().into_iter().flatten().filter(|_| self.has_timeline());
        let touched = self
            .find_system_column(role::UPDATE_DATE)
            .map(|column| sql!("{column} = {now}", now = self.build_new_value(load, column)));
        let update = |action: Action, assignments: Vec<Sql>| {
            let condition = all([sql!("S.\"$ACTION\" = {action}")].into_iter().chain(self.is_latest_row()));
            (!assignments.is_empty()).then(|| Change { condition, assignments: Some(list(assignments)) })
        };

        let ended =
            [set(role::CURRENT_FLAG, sql!("'N'")), set(role::END_DATE, add_milliseconds(sql!("S.\"$START\""), -1))];
        let expire = update(Action::Expire, ended.into_iter().flatten().filter(|_| self.is_versioned()).collect());
        let can_rewrite = self.can_rewrite(load);
        let rewritten = self.payload.iter().map(copied).chain(state()).chain(touched.clone());
        let rewrite = update(Action::Rewrite, rewritten.filter(|_| can_rewrite).collect());
        let delete = match self.get_delete_effect() {
            Deletes::NoDelete => None,
            Deletes::SoftDelete => {
                let touched = touched.filter(|_| self.marker.is_some() && !self.is_versioned());
                update(
                    Action::Close,
                    self.list_audit_columns().iter().map(copied).chain(state()).chain(touched).collect(),
                )
            }
            Deletes::HardDelete => {
                Some(Change { condition: sql!("S.\"$ACTION\" = {purge}", purge = Action::Purge), assignments: None })
            }
        };
        [expire, rewrite, delete].into_iter().flatten().collect()
    }

    /// Returns `false` if every change starts a version. A `MERGE` reads the columns of an update clause even if no row
    /// matches it.
    fn can_rewrite(&self, load: &Load<'_>) -> bool {
        let Versioning::OnChangeOf(tracked) = &self.versioning else { return true };
        let tracked = collect_names(tracked);
        self.is_ordered()
            || load.refresh == Refresh::Reprocess
            || self.payload.iter().any(|column| !tracked.contains(&column.name))
    }

    /// Returns a condition that is true where `T` is the row that the delta was computed against, not an older version.
    fn is_latest_row(&self) -> Option<Sql> {
        let flag = self.find_system_column(role::CURRENT_FLAG)?;
        let version =
            self.find_system_column(role::VERSION).map(|column| sql!("COALESCE(T.{column}, 0) = S.\"$VERSION\""));
        let start = self
            .find_system_column(role::START_DATE)
            .map(|column| sql!("T.{column} IS NOT DISTINCT FROM S.\"$OLD_START\""));
        let id = self.build_closed_row_id(&sql!("T")).map(|(id, _)| sql!("{id} IS NOT DISTINCT FROM S.\"$OLD_ID\""));
        let is_last = all([version, start, id].into_iter().flatten());
        Some(sql!("IFF(S.\"$LIVE\", T.{flag} = 'Y', {is_last})"))
    }

    /// Returns the values of the load's target columns for the row `S`. `timeline` supplies version, flag and dates.
    pub(super) fn build_new_row(&self, load: &Load<'_>, timeline: impl Fn(&str) -> Option<Sql>) -> Sql {
        let value = |column: &Column| {
            let timeline_value = column.role().filter(|_| self.has_timeline()).and_then(&timeline);
            timeline_value.unwrap_or_else(|| self.build_new_value(load, column))
        };
        list(self.node.columns.iter().filter(|column| !column.is_identity()).map(value))
    }
}
