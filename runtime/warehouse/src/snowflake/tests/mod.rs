//! Every connection here names a mock on loopback, and reads no real file or variable.

mod catalog;
mod connections;
mod mock;
mod requests;

use std::time::Duration;

use nodetype::sql;
use serde_json::json;
use tempfile::TempDir;

use self::mock::{Mock, Reply};
use super::Snowflake;
use crate::{Result, Warehouse};

/// Connects with `files` in Snowflake's configuration directory. `{folder}` in a file expands to that directory.
fn connect(mock: &Mock, name: &str, files: &[(&str, &str)], variables: &[(&str, &str)]) -> Result<Snowflake> {
    let directory = TempDir::new().unwrap();
    let (home, port) = (directory.path().to_str().unwrap(), mock.port.to_string());
    for (file, text) in files {
        std::fs::write(directory.path().join(file), text.replace("{folder}", home)).unwrap();
    }
    let loopback = [
        ("SNOWFLAKE_HOME", home),
        ("SNOWFLAKE_HOST", "127.0.0.1"),
        ("SNOWFLAKE_PORT", &port),
        ("SNOWFLAKE_PROTOCOL", "http"),
    ];
    let environment =
        |expected: &str| loopback.iter().chain(variables).find(|(name, _)| *name == expected).map(|it| it.1.to_owned());
    Snowflake::connect_in(name, &environment, Duration::ZERO)
}

fn connect_to_mock() -> (Mock, Snowflake) {
    let mock = Mock::start();
    let file = ("connections.toml", "[test]\naccount = 'a'\nuser = 'u'\npassword = 'p'");
    let snowflake = connect(&mock, "test", &[file], &[]).unwrap();
    mock.requests();
    (mock, snowflake)
}
