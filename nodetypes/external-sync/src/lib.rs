//! The `external-sync` node type.

use nodetype::coalesce::Stored;
use nodetype::{CreateAs, LoadOptions, MultiSource, Node, NodeType, Problem, Problems};
use nodetype_base::{AsofOptions, declare_append, emit_append};

/// An object that another pipeline manages. It is read-only unless its two toggles enable its DDL or its loading.
#[derive(Debug, NodeType)]
#[node(name = "external-sync", noun = "", configure = Self::configure_node, check = Self::warn_of_truncation, coalesce = Self::read_coalesce_options)]
#[stage("Insert", emit = |_, load| emit_append(load))]
#[coalesce(package = "base-node-types-advanced-deploy", id = "678", name = "External Sync")]
pub struct ExternalSync {
    /// Let deploys create, alter and drop the object.
    #[option(group = "Ownership")]
    deploy_execute: bool,
    /// Let runs load the table.
    #[option(group = "Ownership", visible_if = load.create_as != CreateAs::View)]
    run_execute: bool,
    #[option(
        flatten,
        default(multi_source = MultiSource::Insert),
        restrict(create_as, override_sql, cluster_by, visible_if = deploy_execute),
        restrict(multi_source, distinct, group_by_all, visible_if = run_execute || load.create_as == CreateAs::View),
        restrict(order_by, truncate_before, incremental, pre_sql, post_sql, visible_if = run_execute)
    )]
    load: LoadOptions,
    #[option(flatten, group = "Source", visible_if = run_execute || load.create_as == CreateAs::View)]
    asof: AsofOptions,
}

impl ExternalSync {
    fn configure_node(&self, node: &mut Node) {
        node.settings.external = !self.deploy_execute;
        node.settings.passive = !self.run_execute;
        declare_append(node, &self.load);
    }

    fn warn_of_truncation(&self, _: &Node, problems: &mut Problems) {
        if self.load.truncate_before && !self.deploy_execute {
            let problem = Problem::new("each run empties a table that this project does not own");
            problems.option_warning("truncate_before", problem.help("turn it off unless that is meant"));
        }
    }

    fn read_coalesce_options(&mut self, stored: &Stored<'_>) {
        self.deploy_execute = stored.get_bool("deployExecute");
        self.run_execute = stored.get_bool("runExecute") && self.load.create_as != CreateAs::View;
    }
}
