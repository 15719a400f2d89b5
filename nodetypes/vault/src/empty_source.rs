//! The guard of the types that delete or end what their source lacks.

use nodetype::{Load, Options, Problem, Sql};

use crate::grain::Grain;

/// The `allow_empty_source` option.
#[derive(Debug, Options)]
pub struct EmptySourceOptions {
    /// Let an empty source delete or end the rows that it lacks. Otherwise the load fails.
    #[option(group = "Load")]
    allow_empty_source: bool,
}

impl EmptySourceOptions {
    /// Fails the load if `violation_query` returns a row, unless `allow_empty_source` is set.
    ///
    /// `message` names the empty source and the consequence.
    pub fn emit_guard(&self, load: &mut Load<'_>, violation_query: Sql, message: impl Into<String>) {
        if !self.allow_empty_source {
            let problem = Problem::new(message).help("fill the source, or set `allow_empty_source`");
            load.stage("Check Empty Sources").add_guard(violation_query, problem);
        }
    }
}

impl Grain<'_> {
    /// Returns a condition that is true if one of several sources is empty, or `None` if there is only one source.
    ///
    /// The sources of a stage are included, as a stage contains only their current rows.
    pub fn has_empty_source(&self, load: &Load<'_>) -> Option<Sql> {
        self.node.merges_rows().then(|| load.has_empty_source())
    }
}
