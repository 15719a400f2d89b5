//! Runs independent nodes concurrently, each after its dependencies.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use nodetype::{Graph, Node};
use parking_lot::Mutex;

use super::{NodeReport, Status};

/// Parsing and translating deeply nested SQL needs more than the default thread stack size.
const STACK_BYTES: usize = 16 << 20;

type Task<'a> = dyn Fn(&Node, Option<&Node>) -> NodeReport + Sync + 'a;

struct Schedule<'a> {
    graph: &'a Graph,
    is_included: &'a (dyn Fn(&Node) -> bool + Sync),
    task: &'a Task<'a>,
    /// For each node, the number of unfinished parents.
    pending_parent_counts: Vec<AtomicUsize>,
    /// For each node, an ancestor that failed.
    failed_ancestor: Vec<OnceLock<usize>>,
    reports: Mutex<Vec<NodeReport>>,
}

/// Calls `task` for each node for which `is_included` is true, with a failed ancestor if there is one.
///
/// Other nodes complete immediately, so that ordering and failures propagate through them.
pub(super) fn run_in_order(
    graph: &Graph,
    threads: usize,
    is_included: &(dyn Fn(&Node) -> bool + Sync),
    task: &Task<'_>,
) -> Vec<NodeReport> {
    let nodes = graph.nodes();
    let schedule = Schedule {
        graph,
        is_included,
        task,
        pending_parent_counts: nodes.iter().map(|node| AtomicUsize::new(node.parents.len())).collect(),
        failed_ancestor: nodes.iter().map(|_| OnceLock::new()).collect(),
        reports: Mutex::default(),
    };
    let start = || {
        rayon::scope_fifo(|scope| {
            for root in nodes.iter().filter(|node| node.parents.is_empty()) {
                scope.spawn_fifo(|scope| schedule.visit(root, scope));
            }
        });
    };
    match rayon::ThreadPoolBuilder::new().num_threads(threads.max(1)).stack_size(STACK_BYTES).build() {
        Ok(pool) => pool.install(start),
        Err(_) => start(),
    }
    let mut reports = schedule.reports.into_inner();
    reports.sort_by_key(|report| report.node);
    reports
}

impl Schedule<'_> {
    fn visit<'s>(&'s self, node: &'s Node, scope: &rayon::ScopeFifo<'s>) {
        let mut failed = self.failed_ancestor[node.index].get().copied();
        if (self.is_included)(node) {
            let report = (self.task)(node, failed.map(|index| &*self.graph.nodes()[index]));
            failed = failed.or((report.status == Status::Failed).then_some(node.index));
            self.reports.lock().push(report);
        }
        for child in self.graph.children(node) {
            if let Some(ancestor) = failed {
                self.failed_ancestor[child.index].get_or_init(|| ancestor);
            }
            if self.pending_parent_counts[child.index].fetch_sub(1, Ordering::AcqRel) == 1 {
                scope.spawn_fifo(|scope| self.visit(child, scope));
            }
        }
    }
}
