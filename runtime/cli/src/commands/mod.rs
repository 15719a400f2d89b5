//! The commands, one to a file. Each has its `Args` and a `run`.

mod add;
mod build;
mod check;
mod completions;
mod deploy;
mod destroy;
mod docs;
mod import;
mod init;
mod lineage;
mod plan;
mod query;
mod render;
mod resync;
mod run;
mod runs;
mod schema;
mod test;
mod types;
mod unlock;

use clap::Subcommand;

use crate::app::App;
use crate::failure::CommandResult;

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Create a small project that is ready to build
    Init(init::Args),
    /// Write a source from a file or a table, or a node that reads another
    Add(add::Args),
    /// Update the columns of sources and external nodes from their real objects
    Resync(resync::Args),
    /// Report every problem in the project, without a warehouse
    Check(check::Args),
    /// Show the Snowflake SQL that creates and loads each node
    Render(render::Args),
    /// Show what `deploy` would do, and why
    Plan(plan::Args),
    /// Create and alter the objects, with the least destructive steps
    Deploy(deploy::Args),
    /// Load the nodes in dependency order, and test them
    Run(run::Args),
    /// Deploy, then run
    Build(build::Args),
    /// Run only the tests
    Test(test::Args),
    /// List past runs
    Runs(runs::Args),
    /// Drop every object that an environment has deployed
    Destroy(destroy::Args),
    /// Release the leases of a deploy or a run that has crashed
    Unlock(unlock::Args),
    /// Run Snowflake SQL with Jinja, and show the last statement's rows
    Query(query::Args),
    /// Show the upstream and downstream lineage of a node or a column
    Lineage(lineage::Args),
    /// Write a static site with the graph and a page for each node
    Docs(docs::Args),
    /// List the node types, or one type's options
    Types(types::Args),
    /// Show or write the JSON Schemas, form layouts and option reference
    Schema(schema::Args),
    /// Rewrite a Coalesce workspace as a native project
    Import(import::Args),
    /// Write a shell's completion script
    Completions(completions::Args),
}

impl Command {
    pub fn has_wait_flag(&self) -> bool {
        match self {
            Self::Deploy(deploy::Args { deploy, .. }) | Self::Build(build::Args { deploy, .. }) => {
                deploy.data_loss.wait
            }
            Self::Run(run::Args { data_loss, .. }) | Self::Destroy(destroy::Args { data_loss }) => data_loss.wait,
            _ => false,
        }
    }

    pub fn run(&self, app: &App<'_>) -> CommandResult {
        match self {
            Self::Init(args) => init::run(args, app),
            Self::Add(args) => add::run(args, app),
            Self::Resync(args) => resync::run(args, app),
            Self::Check(args) => check::run(args, app),
            Self::Render(args) => render::run(args, app),
            Self::Plan(args) => plan::run(args, app),
            Self::Deploy(args) => deploy::run(args, app),
            Self::Run(args) => run::run(args, app),
            Self::Build(args) => build::run(args, app),
            Self::Test(args) => test::run(args, app),
            Self::Runs(args) => runs::run(args, app),
            Self::Destroy(args) => destroy::run(args, app),
            Self::Unlock(args) => unlock::run(args, app),
            Self::Query(args) => query::run(args, app),
            Self::Lineage(args) => lineage::run(args, app),
            Self::Docs(args) => docs::run(args, app),
            Self::Types(args) => types::run(args, app),
            Self::Schema(args) => schema::run(args, app),
            Self::Import(args) => import::run(args, app),
            Self::Completions(args) => completions::run(args, app),
        }
    }
}
