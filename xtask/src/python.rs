//! Python packages, installed under the target directory.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::cargo::run;

/// Returns the Python of a virtual environment of `interpreter` that has the pinned packages.
pub fn install(interpreter: &OsStr, requirements: &Path, venv: &Path) -> Result<PathBuf> {
    let python = venv.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" });
    let installed = venv.join("requirements.txt");
    if fs::read(&installed).ok() != Some(fs::read(requirements)?) {
        eprintln!("Installing {} into {}", requirements.display(), venv.display());
        run(Command::new(interpreter).args(["-m", "venv", "--clear"]).arg(venv))?;
        run(Command::new(&python).args(["-m", "pip", "install", "--quiet", "--requirement"]).arg(requirements))?;
        fs::copy(requirements, installed)?;
    }
    Ok(python)
}
