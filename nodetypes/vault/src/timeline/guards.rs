//! Step 3: the checks that fail a load before it writes.

use nodetype::{Load, ObjectName, Problem, Sql, sql};

use super::changes::Action;
use super::{State, Timeline};
use crate::conflict::{Conflicts, RowComparison};
use crate::grain::Grain;
use crate::payload::Payload;

impl Timeline<'_> {
    pub(super) fn add_guards(
        &self,
        load: &mut Load<'_>,
        batch: &ObjectName,
        changes: &ObjectName,
        payload: Option<&Payload<'_>>,
    ) {
        let Grain { key, loaded, .. } = &self.grain;
        let keys_with = |action: Action| sql!("SELECT {key}, {loaded} FROM {changes} WHERE \"$ACTION\" = {action}");
        load.stage("Check Changes");
        let member_columns = self.list_member_columns();
        if !matches!(self.state, State::Group { .. }) {
            let problem = Problem::new(format!("the source has two states of one key at the same {}", loaded.name));
            load.add_guard(
                keys_with(Action::Tie),
                problem.help("map a finer load timestamp, or use a multi-active satellite"),
            );
        }
        let comparison = payload.map(|payload| RowComparison { batch, payload, member_columns });
        let conflicts = Conflicts { grain: &self.grain, query: keys_with(Action::Conflict) };
        conflicts.report_conflicts(load, self.options, comparison.as_ref());
        if let State::Group { deleted: Some(_), .. } = self.state {
            let problem = Problem::new("a member's change is older than a group that was built without it");
            let late = sql!("{versions} AND \"$LATE\"", versions = self.select_new_versions(changes));
            load.add_guard(late, problem.help("deliver it with a later load timestamp"));
        }
    }

    /// Returns the key and load timestamp of each staged change that will be inserted. The query ends in its `WHERE`.
    pub(super) fn select_new_versions(&self, changes: &ObjectName) -> Sql {
        sql!(
            "SELECT {self.grain.key}, {self.grain.loaded} FROM {changes}\n\
             WHERE \"$ACTION\" IN ({insert}, {insert_one}) AND NOT \"$REPEATED\"",
            insert = Action::Insert,
            insert_one = Action::InsertOne
        )
    }
}
