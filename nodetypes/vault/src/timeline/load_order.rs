//! The order of loads in a satellite without sightings.
//!
//! Such a satellite does not record unchanged deliveries, so it cannot determine how long a late row is valid.

use nodetype::{Load, ObjectName, Problem, Sql, sql};

use super::{LOADS, State, Timeline};
use crate::grain::Grain;

impl Timeline<'_> {
    /// Fails the load if `changes` has a version dated before the latest load, and records the load of `batch`.
    pub(super) fn enforce_load_order(&self, load: &mut Load<'_>, batch: &ObjectName, changes: &ObjectName) {
        if self.find_sightings_table().is_some() || matches!(self.state, State::Flag(_)) {
            return;
        }
        let (Grain { node, loaded, .. }, is_real) = (&self.grain, self.grain.is_real());
        let loads = self.find_side_table(LOADS);
        let mut latest: Sql = self.grain.select_latest_timestamp();
        if let Some(loads) = &loads {
            load.prepare(self.grain.clear_if_emptied(loads));
            latest = sql!("(SELECT MAX({loaded}) FROM (SELECT {loaded} FROM {loads} UNION ALL SELECT {latest}) AS L)");
        }
        let problem = Problem::new(format!("the source has a change whose {} is before the latest load", loaded.name));
        let help = match node.settings.requires_run_order {
            true => "pass a later `--now`, or map the load timestamp from the source",
            false => "deliver it with a later load timestamp; late rows need `sightings` from the first load on",
        };
        let versions = self.select_new_versions(changes);
        load.add_guard(sql!("{versions} AND {is_real} AND {loaded} < {latest}"), problem.help(help));
        if let Some(loads) = &loads {
            load.stage("Record Load").prepare(sql!(
                "INSERT INTO {loads} ({loaded})\n\
                 SELECT {loaded} FROM (SELECT MAX({loaded}) AS {loaded} FROM {batch} WHERE {is_real}) AS S\n\
                 WHERE {loaded} > {latest}"
            ));
        }
    }
}
