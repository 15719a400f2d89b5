//! Two writers on one shared warehouse.

use std::sync::mpsc;
use std::thread;

use nodetype::{Node, sql};
use nodetype_plan::{AllowedDataLoss, Step};
use nodetype_testkit::{Result, Sandbox};
use nodetype_warehouse::{DeployOptions, Warehouse};

use super::double::Double;
use super::{Project, database, loaded};

/// Creates a project in which `T` has a column to rename, and `U` is new.
fn create_shared_project() -> Result<(Sandbox, Project, Double)> {
    let sandbox = loaded("{type: fact, from: SRC}")?;
    sandbox.node("T", "{type: fact, from: SRC, columns: [ID, {name: B, expr: A, renamed_from: A}, {name: A, expr: B, renamed_from: B}]}")?;
    sandbox.node("U", "{type: fact, from: SRC}")?;
    let (project, warehouse) =
        (Project::read(&sandbox), Double { is_shared: true, ..Double::open(&database(&sandbox)) });
    Ok((sandbox, project, warehouse))
}

fn node<'a>(project: &'a Project, name: &str) -> &'a Node {
    project.graph.nodes().iter().find(|node| node.key.name.as_str() == name).unwrap()
}

fn get_rejection<T>(outcome: nodetype_warehouse::Result<T>) -> String {
    outcome.err().expect("the second comer must stop").to_string()
}

#[test]
fn two_loads_of_one_table_do_not_overlap_but_others_do() -> Result<()> {
    let (_sandbox, project, warehouse) = create_shared_project()?;
    let (first, second) =
        (project.on(&warehouse).acquire_leases(false)?, project.on(&warehouse).acquire_leases(false)?);
    let lease = first.acquire_node_lease(node(&project, "T"))?;
    let message = get_rejection(second.acquire_node_lease(node(&project, "T")));
    assert!(
        message.contains("DW.T is held by a run") && message.contains(&std::process::id().to_string()),
        "{message}"
    );
    second.acquire_node_lease(node(&project, "U"))?;
    drop(lease);
    second.acquire_node_lease(node(&project, "T"))?;
    Ok(())
}

#[test]
fn a_deploy_excludes_runs_and_deploys_and_a_saved_plan_is_applied_once() -> Result<()> {
    let (_sandbox, project, warehouse) = create_shared_project()?;
    let (environment, scope, saved) = (project.on(&warehouse), project.scope(), project.plan(&warehouse));
    let deploy =
        |progress: &dyn Fn(&Step)| environment.deploy_graph(&scope, Some(&saved), &DeployOptions::default(), progress);
    let run = environment.acquire_leases(false)?;
    assert!(get_rejection(deploy(&|_| {})).contains("held by a run"));
    drop(run);

    deploy(&|_| {
        assert!(get_rejection(deploy(&|_| {})).contains("held by a deploy"));
        assert!(get_rejection(environment.acquire_leases(false)).contains("held by a deploy"));
    })?;
    assert!(get_rejection(deploy(&|_| {})).contains("stale"));
    let rows = warehouse.session()?.query(&sql!("SELECT A FROM DW.T ORDER BY ID"), 1)?.rows;
    assert_eq!(rows[0][0].as_text(), Some("p"));
    Ok(())
}

#[test]
fn a_waiting_deploy_proceeds_once_the_lease_is_released() -> Result<()> {
    let (_sandbox, project, warehouse) = create_shared_project()?;
    let environment = project.on(&warehouse);
    let run = environment.acquire_leases(false)?;
    warehouse.take_sent();
    let (step_done, steps) = mpsc::channel();
    thread::scope(|threads| {
        let waiting = threads.spawn(|| {
            environment.deploy_graph(
                &project.scope(),
                None,
                &DeployOptions { waits: true, ..DeployOptions::default() },
                &|_| {
                    step_done.send(()).unwrap();
                },
            )
        });
        while warehouse.sent.lock().unwrap().iter().filter(|statement| *statement == "COMMIT").count() < 2 {
            thread::yield_now();
        }
        assert!(steps.try_recv().is_err());
        drop(run);
        waiting.join().unwrap()
    })?;
    assert!(project.plan(&warehouse).steps.is_empty());
    Ok(())
}

#[test]
fn a_dead_holders_lease_expires_unless_it_is_renewed() -> Result<()> {
    let (_sandbox, project, warehouse) = create_shared_project()?;
    let holder = project.on(&warehouse).acquire_leases(false)?;
    let pass = |seconds: i32| {
        warehouse.session()?.write(&sql!("UPDATE NODETYPE.LEASES SET EXPIRES = DATEADD(second, -{seconds}, EXPIRES)"))
    };
    pass(100)?;
    holder.renew()?;
    pass(100)?;
    assert!(get_rejection(project.deploy(&warehouse, &AllowedDataLoss::None)).contains("held by"));

    pass(100)?;
    project.deploy(&warehouse, &AllowedDataLoss::None)?;
    holder.renew()?;
    assert!(get_rejection(holder.acquire_node_lease(node(&project, "T"))).contains("expired"));
    Ok(())
}

#[test]
fn unlock_releases_a_lease_and_its_holder_detects_it() -> Result<()> {
    let (_sandbox, project, warehouse) = create_shared_project()?;
    let environment = project.on(&warehouse);
    assert_eq!(environment.release_leases()?, Vec::<String>::new());
    let holder = environment.acquire_leases(false)?;
    assert_eq!(environment.release_leases()?.len(), 1);
    assert!(get_rejection(holder.acquire_node_lease(node(&project, "T"))).contains("unlock"));
    project.deploy(&warehouse, &AllowedDataLoss::None)?;
    Ok(())
}
