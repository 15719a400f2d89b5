//! Runs cargo against the prebuilt DuckDB, or with the bundled one where there is none.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::duckdb;

pub struct Cargo {
    /// The prebuilt library's file.
    library: Option<PathBuf>,
}

/// Returns the repository root.
pub fn root() -> &'static Path {
    let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
    xtask.parent().unwrap_or(xtask)
}

/// Returns Cargo's target directory.
pub fn target() -> PathBuf {
    root().join(env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into()))
}

/// Runs a command, which must succeed.
pub fn run(command: &mut Command) -> Result<()> {
    let program = command.get_program().display().to_string();
    let status = command.status().with_context(|| format!("cannot start {program}"))?;
    ensure!(status.success(), "{program} failed: {status}");
    Ok(())
}

/// Returns a cargo subcommand in the checkout, for crates that need no DuckDB.
pub fn create_cargo_command(subcommand: &str) -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    command.current_dir(root()).arg(subcommand);
    command
}

impl Cargo {
    pub fn new() -> Result<Self> {
        Ok(Self { library: duckdb::fetch_prebuilt_library(&target().join("duckdb"))? })
    }

    /// Returns a cargo subcommand whose builds, and the programs that they run, find DuckDB.
    pub fn command(&self, subcommand: &str) -> Command {
        let mut command = create_cargo_command(subcommand);
        if let Some(directory) = self.library.as_deref().and_then(Path::parent) {
            let search_path = if cfg!(target_os = "macos") { "DYLD_FALLBACK_LIBRARY_PATH" } else { "LD_LIBRARY_PATH" };
            command.arg("--no-default-features").env("DUCKDB_LIB_DIR", directory).env(search_path, directory);
        }
        command
    }

    /// Returns a cargo subcommand for the whole workspace.
    pub fn on_workspace(&self, subcommand: &str) -> Command {
        let mut command = self.command(subcommand);
        command.arg("--workspace");
        command
    }

    /// Returns a cargo subcommand for the crate in `directory`. A standalone crate without a lockfile gets a copy of
    /// the repository's.
    pub fn on_plugin(&self, directory: &Path, subcommand: &str) -> Result<Command> {
        let (manifest, lock) = (directory.join("Cargo.toml"), directory.join("Cargo.lock"));
        let text = fs::read_to_string(&manifest).with_context(|| format!("cannot read {}", manifest.display()))?;
        if text.parse::<toml::Table>()?.contains_key("workspace") && !lock.exists() {
            fs::copy(root().join("Cargo.lock"), lock)?;
        }
        let mut command = self.command(subcommand);
        command.current_dir(".").env("CARGO_TARGET_DIR", target()).arg("--manifest-path").arg(manifest);
        Ok(command)
    }

    /// Builds the `nodetype` binary, with the library beside it.
    pub fn binary(&self, release: bool) -> Result<PathBuf> {
        // A debug build takes the whole workspace's features, and so shares its dependencies with the tests.
        let scope: &[&str] = if release { &["--release", "--package", "nodetype-cli"] } else { &["--workspace"] };
        run(self.command("build").args(scope).args(["--bin", "nodetype"]))?;
        let directory = target().join(if release { "release" } else { "debug" });
        if let Some((library, name)) = self.library.as_ref().and_then(|library| Some((library, library.file_name()?))) {
            // A library from an earlier build may be of another version.
            _ = fs::remove_file(directory.join(name));
            fs::hard_link(library, directory.join(name))?;
        }
        Ok(directory.join("nodetype").with_extension(env::consts::EXE_EXTENSION))
    }
}
