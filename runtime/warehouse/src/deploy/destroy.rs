//! Removes an environment.

use nodetype_plan::{Plan, Scope, Step};

use super::{DeployOptions, Environment};
use crate::lease::Leases;
use crate::{Error, Result, RunLog};

impl Environment<'_> {
    /// Drops every object that the state records, deletes the environment's runs and keys, and calls `clean_up`.
    ///
    /// The graph must be empty. One lease covers the whole operation.
    pub fn destroy_objects(
        &self,
        deploy_options: &DeployOptions,
        progress: &dyn Fn(&Step),
        clean_up: &dyn Fn() -> Result<()>,
    ) -> Result<Plan> {
        let leases = Leases::for_deploy(*self, deploy_options.waits)?;
        leases.keep_alive(|| {
            let scope = Scope { selected: &[], is_everything: true, create_sources: false };
            let plan =
                self.apply_plan::<Error>(&leases, &scope, None, deploy_options, progress, &|_| Ok(Vec::new()))?;
            RunLog::new(&self.graph.state_schema, self.project, self.name).delete_runs(self.warehouse)?;
            let key_log = self.key_log();
            if self.warehouse.catalog(key_log.table.schema.as_slice())?.objects.contains_key(&key_log.table) {
                self.warehouse.session()?.write_uncounted(&key_log.delete_rows())?;
            }
            leases.check()?;
            clean_up().map(|()| plan)
        })
    }
}
