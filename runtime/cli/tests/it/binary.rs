//! Running the real binary.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub const BINARY: &str = env!("CARGO_BIN_EXE_nodetype");

/// Resolves `path` relative to the repository root.
pub fn checked_in(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

pub fn nodetype(directory: &Path) -> Command {
    let mut command = Command::new(BINARY);
    command.current_dir(directory).stdin(Stdio::null());
    command
}

/// Returns the standard output of a command that must succeed.
#[cfg(test)]
pub fn stdout(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success(), "{out}{err}");
    out
}

/// Copies the text files under `directory` into the sandbox's project, except the output of earlier builds.
pub fn copy_files(directory: &Path, sandbox: &nodetype_testkit::Sandbox) -> nodetype_testkit::Result<()> {
    let is_source = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        name != "target" && !name.contains(".duckdb")
    };
    for entry in walkdir::WalkDir::new(directory).into_iter().filter_entry(is_source) {
        let path = entry?.into_path();
        if path.is_file() {
            sandbox.write(&path.strip_prefix(directory)?.to_string_lossy(), &std::fs::read_to_string(&path)?)?;
        }
    }
    Ok(())
}
