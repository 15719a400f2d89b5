//! Deploys on a warehouse that crashes, is shared, or has features that DuckDB lacks.

#![cfg(test)]

mod attachments;
mod crash_recovery;
mod destroy;
mod double;
mod edits;
mod ids;
mod leases;
mod own_types;
mod saved;
mod type_releases;

use std::path::PathBuf;
use std::sync::atomic::AtomicBool;

use nodetype::{Graph, Registry};
use nodetype_check::spec;
use nodetype_plan::{AllowedDataLoss, Plan, Scope};
use nodetype_project::{Overrides, ProjectConfig};
use nodetype_testkit::{Result, Sandbox, json};
use nodetype_warehouse::{DeployOptions, Environment, Warehouse};

const PROJECT: &str = "shop";

/// Creates a project with the source `SRC(ID, A, B)`, always on DuckDB.
fn sandbox(registry: Registry) -> Result<Sandbox> {
    let sandbox = Sandbox::new(registry)?;
    sandbox.write_settings(&json!({ "name": PROJECT, "environments": { "dev": { "duckdb": "shop.duckdb" } } }))?;
    sandbox.source("SRC", [("ID", "NUMBER"), ("A", "VARCHAR"), ("B", "VARCHAR")])?;
    Ok(sandbox)
}

/// Creates a sandbox whose node `T` is deployed and contains two rows.
fn loaded(node: &str) -> Result<Sandbox> {
    let mut sandbox = sandbox(nodetype_cli::builtin())?;
    sandbox.node("T", node)?;
    sandbox.deploy()?;
    sandbox.load("SRC", &json!([[1, "a", "p"], [2, "b", "q"]]))?;
    Ok(sandbox)
}

fn database(sandbox: &Sandbox) -> PathBuf {
    sandbox.path().join("shop.duckdb")
}

fn specs(sandbox: &Sandbox, registry: &Registry) -> spec::Project {
    ProjectConfig::open(sandbox.path(), &Overrides::default()).unwrap().read(registry).project
}

/// A sandbox's nodes as they are now, to deploy without the command line.
struct Project {
    graph: Graph,
    selected: Vec<bool>,
}

impl Project {
    fn read(sandbox: &Sandbox) -> Self {
        Self::read_with(sandbox, &nodetype_cli::builtin())
    }

    fn read_with(sandbox: &Sandbox, registry: &Registry) -> Self {
        Self::check(specs(sandbox, registry))
    }

    fn check(specs: spec::Project) -> Self {
        let graph = nodetype_check::check(specs);
        assert_eq!(graph.errors().next(), None);
        Self { selected: vec![true; graph.nodes().len()], graph }
    }

    fn on<'a>(&'a self, warehouse: &'a dyn Warehouse) -> Environment<'a> {
        static NEVER: AtomicBool = AtomicBool::new(false);
        Environment { warehouse, project: PROJECT, name: "dev", graph: &self.graph, interrupted: &NEVER }
    }

    fn scope(&self) -> Scope<'_> {
        Scope { selected: &self.selected, is_everything: true, create_sources: true }
    }

    fn plan(&self, warehouse: &dyn Warehouse) -> Plan {
        self.on(warehouse).build_plan(&self.scope()).unwrap()
    }

    fn deploy(
        &self,
        warehouse: &dyn Warehouse,
        allowed_data_loss: &AllowedDataLoss,
    ) -> nodetype_warehouse::Result<Plan> {
        self.on(warehouse).deploy_graph(
            &self.scope(),
            None,
            &DeployOptions { allowed_data_loss: allowed_data_loss.clone(), ..DeployOptions::default() },
            &|_| {},
        )
    }
}
