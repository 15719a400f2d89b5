//! Ctrl-C: the first stops the running statements cleanly, and the second ends the process.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use nodetype_warehouse::Warehouse;

use crate::app::App;

/// The exit status of a process that SIGINT terminated.
const KILLED_BY_INTERRUPT: i32 = 130;
const POLL_INTERVAL: Duration = Duration::from_millis(50);

pub static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Makes the first Ctrl-C set [`INTERRUPTED`].
pub fn install_handler(app: &App<'_>) {
    if app.owns_process {
        // This fails only if the handler is already installed, as in the second half of `build`.
        _ = ctrlc::set_handler(|| {
            if INTERRUPTED.swap(true, Ordering::Relaxed) {
                std::process::exit(KILLED_BY_INTERRUPT);
            }
        });
    }
}

/// Calls `operation` with a flag that Ctrl-C sets. Ctrl-C also cancels the statements running on `warehouse`.
pub fn run_cancellable<T>(app: &App<'_>, warehouse: &dyn Warehouse, operation: impl FnOnce(&AtomicBool) -> T) -> T {
    install_handler(app);
    let (working, finished) = mpsc::channel::<()>();
    thread::scope(|scope| {
        scope.spawn(move || {
            while finished.recv_timeout(POLL_INTERVAL) == Err(mpsc::RecvTimeoutError::Timeout) {
                if INTERRUPTED.load(Ordering::Relaxed) {
                    app.console.status("Stopping", "press Ctrl-C again to quit at once");
                    return warehouse.cancel();
                }
            }
        });
        let _working = working;
        operation(&INTERRUPTED)
    })
}
