//! Why a command ends with exit status 1.

use std::io;
use std::path::Path;

use nodetype::{Diagnostic, Problem};

pub type CommandResult<T = ()> = Result<T, Failure>;

#[derive(Debug)]
pub enum Failure {
    /// Errors in the project's files.
    Diagnostics(Vec<Diagnostic>),
    /// An error that has no file position.
    Problem(Problem),
    /// A write to standard output failed.
    Output(Problem),
    /// The command has already printed the error.
    Reported,
    /// The reader closed standard output, as `head` does.
    ClosedPipe,
}

impl Failure {
    /// Returns a `map_err` callback that reports a failure to `verb` the file at `path`.
    pub fn file(verb: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Problem::new(format!("cannot {verb} `{}`: {cause}", path.display())).into()
    }
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        Self::Problem(problem)
    }
}

impl From<Vec<Diagnostic>> for Failure {
    fn from(diagnostics: Vec<Diagnostic>) -> Self {
        Self::Diagnostics(diagnostics)
    }
}

impl From<nodetype_warehouse::Error> for Failure {
    fn from(error: nodetype_warehouse::Error) -> Self {
        Self::Problem(error.into())
    }
}

/// An error in writing standard output.
impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::Output(Problem::new(format!("cannot write the output: {error}"))),
        }
    }
}
