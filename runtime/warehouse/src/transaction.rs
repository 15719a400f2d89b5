//! The state of a session's transaction, which both back ends track alike.

use nodetype::sql::tokenize_code;
use nodetype::{Problem, Sql};

use crate::{Result, Session};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Transaction {
    #[default]
    None,
    Open,
    /// A statement failed. On either warehouse, a `COMMIT` would now succeed without persisting every change.
    Failed,
}

impl Transaction {
    /// Returns `outcome`, and marks an open transaction as failed if it is an error.
    pub(crate) fn note<T>(&mut self, outcome: Result<T>) -> Result<T> {
        if outcome.is_err() && *self == Self::Open {
            *self = Self::Failed;
        }
        outcome
    }

    /// Fails inside a transaction, which DDL would commit.
    pub(crate) fn allow_ddl(self) -> Result<()> {
        if self == Self::None { Ok(()) } else { Err(Problem::new("DDL cannot run inside a transaction").into()) }
    }

    /// Rolls back and returns an error if the transaction has failed.
    pub(crate) fn allow_commit(self, session: &mut dyn Session) -> Result<()> {
        if self != Self::Failed {
            return Ok(());
        }
        session.rollback()?;
        Err(Problem::new("the transaction was rolled back, as one of its statements failed").into())
    }
}

/// A user's statement that starts or ends a transaction, which the session must track.
#[derive(Clone, Copy)]
pub(crate) enum Control {
    Begin,
    Commit,
    Rollback,
}

impl Control {
    pub(crate) fn of(statement: &Sql) -> Option<Self> {
        let words: Vec<_> = tokenize_code(statement.as_str()).take(5).map(|it| it.text.to_ascii_uppercase()).collect();
        match words.iter().map(String::as_str).collect::<Vec<_>>().as_slice() {
            ["BEGIN"] | ["BEGIN", "NAME", _] => Some(Self::Begin),
            ["BEGIN" | "START", "WORK" | "TRANSACTION", rest @ ..] if rest.len() < 3 => Some(Self::Begin),
            ["COMMIT"] | ["COMMIT", "WORK"] => Some(Self::Commit),
            ["ROLLBACK"] | ["ROLLBACK", "WORK"] => Some(Self::Rollback),
            _ => None,
        }
    }

    pub(crate) fn run(self, session: &mut dyn Session) -> Result<()> {
        match self {
            Self::Begin => session.begin(),
            Self::Commit => session.commit(),
            Self::Rollback => session.rollback(),
        }
    }
}
