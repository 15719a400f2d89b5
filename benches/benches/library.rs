//! Times each step from files to SQL, through the library.
#![expect(clippy::unwrap_used, reason = "a benchmark that cannot be set up should stop")]

use std::hint::black_box;
use std::path::Path;
use std::sync::atomic::AtomicBool;

use criterion::{BatchSize, BenchmarkId, Criterion, Throughput};
use nodetype::{Graph, Node, Step};
use nodetype_benches::{Warehouse, edit_node};
use nodetype_builtin::builtin;
use nodetype_plan::Scope;
use nodetype_project::{Overrides, ProjectConfig};
use nodetype_warehouse::{DeployOptions, DuckDb, Environment};
use rayon::prelude::*;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn open(root: &Path) -> ProjectConfig {
    ProjectConfig::open(root, &Overrides::default()).unwrap()
}

fn checked(root: &Path) -> Graph {
    let graph = nodetype_check::check(open(root).read(&builtin()).project);
    assert_eq!(graph.errors().next(), None);
    graph
}

fn render(node: &Node) {
    let stages = node.create_stages().into_iter().chain(node.load_stages());
    stages.flat_map(|stage| stage.steps).map(Step::to_standalone_sql).for_each(|statement| drop(black_box(statement)));
}

fn environment<'a>(warehouse: &'a DuckDb, graph: &'a Graph) -> Environment<'a> {
    static NEVER: AtomicBool = AtomicBool::new(false);
    Environment { warehouse, project: "bench", name: "dev", graph, interrupted: &NEVER }
}

fn project(criterion: &mut Criterion, size: usize) {
    let root = tempfile::tempdir().unwrap();
    Warehouse::generate(size).write_nodetype(root.path()).unwrap();
    let (registry, directory, graph) = (builtin(), open(root.path()), checked(root.path()));
    let id = |step| BenchmarkId::new(step, size);
    let mut group = criterion.benchmark_group("project");
    group.sample_size(10).throughput(Throughput::Elements(size as u64));

    group.bench_function(id("load"), |bencher| bencher.iter_with_large_drop(|| directory.read(&registry)));
    group.bench_function(id("check"), |bencher| {
        let check = |project| nodetype_check::check(project);
        bencher.iter_batched(|| directory.read(&registry).project, check, BatchSize::PerIteration);
    });
    group.bench_function(id("render"), |bencher| {
        bencher.iter(|| graph.nodes().par_iter().for_each(|node| render(node)));
    });

    let warehouse = DuckDb::open(&root.path().join("bench.duckdb")).unwrap();
    let scope = Scope { selected: &vec![true; graph.nodes().len()], is_everything: true, create_sources: true };
    environment(&warehouse, &graph).deploy_graph(&scope, None, &DeployOptions::default(), &|_| {}).unwrap();
    edit_node(root.path(), size / 3).unwrap();
    let edited = checked(root.path());
    group.bench_function(id("plan after one edit"), |bencher| {
        bencher.iter(|| assert_eq!(environment(&warehouse, &edited).build_plan(&scope).unwrap().steps.len(), 1));
    });
}

fn emitters(criterion: &mut Criterion) {
    let graph = checked(&Path::new(env!("CARGO_MANIFEST_DIR")).join("every-type"));
    for kind in builtin().kinds().iter().filter(|kind| !kind.info().is_source) {
        let node = graph.nodes().iter().find(|node| node.kind.name() == kind.name());
        let node = node.ok_or_else(|| format!("`every-type` has no {}", kind.name())).unwrap();
        criterion.bench_function(&format!("emitter/{}", kind.name()), |bencher| bencher.iter(|| render(node)));
    }
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    for size in [100, 1_000, 10_000] {
        project(&mut criterion, size);
    }
    emitters(&mut criterion);
    criterion.final_summary();
}
