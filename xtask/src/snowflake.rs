//! Runs a command beside the Snowflake emulator: fakesnow, with the adapter in `xtask/emulator`.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};

use crate::cargo::{root, run, target};
use crate::python::install;

/// Names the connection that scenarios run on in place of DuckDB.
pub const CONNECTION_VARIABLE: &str = "NODETYPE_TEST_SNOWFLAKE";
const CONNECTION: &str = "emulator";

/// Runs `command` with a fresh emulator as its only Snowflake connection.
pub fn with_emulator(command: &mut Command) -> Result<()> {
    let (adapter, directory) = (root().join("xtask/emulator"), target().join("emulator"));
    let python = install("python3".as_ref(), &adapter.join("requirements.txt"), &directory.join("venv"))?;
    let mut server = Command::new(python)
        .arg("-B")
        .arg(adapter.join("server.py"))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .context("cannot start the emulator")?;
    let first_line = server.stdout.take().and_then(|output| BufReader::new(output).lines().next());
    let port: u16 = first_line.context("the emulator did not start")??.trim().parse()?;

    let home = directory.join(port.to_string());
    fs::create_dir_all(&home)?;
    fs::write(home.join("connections.toml"), connection(port))?;
    // The developer's own settings must not send a test to a real account.
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("SNOWFLAKE_")) {
        command.env_remove(name);
    }
    command.env("SNOWFLAKE_HOME", &home).env(CONNECTION_VARIABLE, CONNECTION).env("NODETYPE_TEST_EMULATOR", "1");
    let outcome = run(command.env("NO_PROXY", "127.0.0.1"));
    // This closes the server's standard input, which ends it.
    server.wait()?;
    fs::remove_dir_all(&home)?;
    outcome
}

fn connection(port: u16) -> String {
    format!(
        "[{CONNECTION}]\nhost = '127.0.0.1'\nport = {port}\nprotocol = 'http'\n\
         account = 'test'\nuser = 'test'\npassword = 'test'\ndatabase = 'TEST'\n"
    )
}
