//! Classifies a failed request: whether its statement ran, and which error to report.

use std::error::Error as _;
use std::io;

use nodetype::Problem;
use nodetype::ddl::{Change, Ddl, IfExists};
use snowflake_connector_rs::{Error as ClientError, ErrorKind};

use crate::Error;

/// The codes for a session that no longer exists, or whose token has expired.
const SESSION_ENDED: [&str; 4] = ["390104", "390111", "390112", "390114"];

/// Whether a statement is idempotent.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Repeat {
    Safe,
    Unsafe,
}

impl Repeat {
    pub fn of(ddl: &Ddl) -> Self {
        let is_safe = match ddl {
            Ddl::CreateSchema(_) => true,
            Ddl::DropSchema { if_exists, .. } | Ddl::Drop { if_exists, .. } => *if_exists,
            Ddl::CreateTable { if_exists, .. } | Ddl::CreateView { if_exists, .. } => *if_exists != IfExists::Fail,
            // The query may read the table that it replaces.
            Ddl::CreateTableAs { .. } | Ddl::CreateTableLike { .. } => false,
            Ddl::AlterTable { change, .. } => matches!(
                change,
                Change::SetComment(_)
                    | Change::SetColumnComment { .. }
                    | Change::SetDataType { .. }
                    | Change::SetNotNull { .. }
                    | Change::ClusterBy(_)
                    | Change::ResumeRecluster
            ),
        };
        if is_safe { Self::Safe } else { Self::Unsafe }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    /// Snowflake rejected the request, and a retry would fail too.
    Rejected,
    Cancelled,
    /// The request was not accepted, so the statement did not run.
    NotDelivered,
    /// No response arrived. The statement may have run, or still be running.
    Lost,
    /// The session has ended, either before the statement or while it ran.
    Expired {
        was_running: bool,
    },
}

impl Failure {
    pub fn of(error: &ClientError) -> Self {
        let was_running = error.query_id().is_some();
        let is_rejected = |cause: &io::Error| cause.kind() == io::ErrorKind::ConnectionRefused;
        let is_undelivered = parse_http_status(error) == Some(429)
            || list_causes(error).any(|it| it.downcast_ref().is_some_and(is_rejected));
        match error.kind() {
            ErrorKind::Cancelled => Self::Cancelled,
            _ if error.snowflake_code().is_some_and(|code| SESSION_ENDED.contains(&code)) => {
                Self::Expired { was_running }
            }
            _ if parse_http_status(error) == Some(401) => Self::Expired { was_running },
            ErrorKind::Network if is_undelivered && !was_running => Self::NotDelivered,
            ErrorKind::Network if matches!(parse_http_status(error), Some(400 | 403 | 404)) && !was_running => {
                Self::Rejected
            }
            ErrorKind::Network | ErrorKind::Timeout | ErrorKind::Protocol => Self::Lost,
            _ => Self::Rejected,
        }
    }

    pub fn allows_retry(self, repeat: Repeat) -> bool {
        !matches!(self, Self::Rejected | Self::Cancelled) && (repeat == Repeat::Safe || !self.is_uncertain())
    }

    /// Returns `true` for a transient network or service error.
    pub fn is_transient(self) -> bool {
        matches!(self, Self::NotDelivered | Self::Lost)
    }

    /// Returns `true` if the statement may have run.
    fn is_uncertain(self) -> bool {
        matches!(self, Self::Lost | Self::Expired { was_running: true })
    }

    /// Returns the error for a statement that will not be retried.
    pub fn report(self, error: &ClientError, repeat: Repeat) -> Error {
        let help = "the statement may or may not have taken effect and was not retried; see Snowflake's query history";
        let mut problem = match self {
            Self::Cancelled => return Error::Cancelled,
            Self::Rejected => Problem::new(describe(error)),
            Self::NotDelivered => Problem::new(format!("cannot reach Snowflake: {}", describe(error))),
            Self::Lost => Problem::new(format!("Snowflake's answer was lost: {}", describe(error))),
            Self::Expired { .. } => Problem::new("the Snowflake session expired")
                .help("run the command again; one node's load must end within the hour that a session lasts"),
        };
        if self.is_uncertain() && repeat == Repeat::Unsafe {
            problem = problem.help(help);
        }
        if let Some(id) = error.query_id() {
            problem.message += &format!(" (query {id})");
        }
        problem.into()
    }
}

/// Describes `error` from known parts only, as the client's message may quote a response that contains a token.
pub fn describe(error: &ClientError) -> String {
    if let Some(message) = error.snowflake_message() {
        return message.split_whitespace().collect::<Vec<_>>().join(" ");
    }
    match (error.kind(), parse_http_status(error)) {
        (_, Some(status)) => format!("HTTP status {status}"),
        (ErrorKind::Auth, _) if error.source().is_some() => {
            "the private key is not an RSA key in PKCS #8 form, or its passphrase is wrong".to_owned()
        }
        (ErrorKind::Network, _) => {
            list_causes(error).skip(1).last().map_or_else(|| "network error".to_owned(), ToString::to_string)
        }
        (ErrorKind::Protocol, _) => "the response was not understood".to_owned(),
        _ => error.to_string(),
    }
}

fn list_causes(error: &ClientError) -> impl Iterator<Item = &(dyn std::error::Error + 'static)> {
    std::iter::successors(error.source(), |cause| (*cause).source())
}

/// Parses the HTTP status of `error`, which the client exposes only in its message.
fn parse_http_status(error: &ClientError) -> Option<u16> {
    error.to_string().strip_prefix("HTTP ")?.split_once(':')?.0.parse().ok()
}
