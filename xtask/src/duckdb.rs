//! Fetches the DuckDB library that its makers publish on npm. Compiling it instead takes tens of minutes.

use std::env::consts::{ARCH, DLL_EXTENSION, OS};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use sha2::{Digest, Sha256};

use crate::cargo::run;

const VERSION: &str = "2.0.1-r.1";

/// Returns the platform suffix of the npm package, and the SHA-256 of its archive.
fn platform() -> Option<(&'static str, &'static str)> {
    Some(match (OS, ARCH) {
        ("linux", "x86_64") => ("linux-x64", "e060479ee5ed9d9fa7de33ee9985ea81833d9ada1994cfb4598ea4852119a6bf"),
        ("linux", "aarch64") => ("linux-arm64", "1dd419d164b0e035217173a85a79c6bfb40ffb2122368a5da4160e8b76914abb"),
        ("macos", "aarch64") => ("darwin-arm64", "bd3abea2a378faac722d74858fb89fa4f9dee23320b445f0409044bef872424e"),
        ("macos", "x86_64") => ("darwin-x64", "588bcc5354c6a74d51691ca3e6cc8f1abebb77503da8603c616771ec1b3131e9"),
        _ => return None,
    })
}

/// Returns the library's path, downloading it into `cache` if necessary, or `None` if npm cannot supply it.
pub fn fetch_prebuilt_library(cache: &Path) -> Result<Option<PathBuf>> {
    let (directory, name) = (cache.join(VERSION), format!("libduckdb.{DLL_EXTENSION}"));
    if directory.join(&name).exists() {
        return Ok(Some(directory.join(name)));
    }
    fs::create_dir_all(&directory)?;
    let Some((archive, checksum)) =
        platform().and_then(|(platform, checksum)| Some((download(platform, cache)?, checksum)))
    else {
        eprintln!("npm cannot supply a prebuilt DuckDB here, so it is compiled, which takes tens of minutes");
        return Ok(None);
    };
    let found: String = Sha256::digest(fs::read(&archive)?).iter().map(|byte| format!("{byte:02x}")).collect();
    ensure!(found == checksum, "{} has the checksum {found}, not {checksum}", archive.display());
    run(Command::new("tar").current_dir(cache).arg("-xzf").arg(&archive).arg(format!("package/{name}")))?;
    // The rename is atomic, so an incomplete library never has the final name.
    fs::rename(cache.join("package").join(&name), directory.join(&name))?;
    fs::remove_file(archive)?;
    Ok(Some(directory.join(name)))
}

fn download(platform: &str, directory: &Path) -> Option<PathBuf> {
    eprintln!("Fetching DuckDB {VERSION}");
    let package = format!("@duckdb/node-bindings-{platform}@{VERSION}");
    run(Command::new("npm").current_dir(directory).args(["pack", "--silent", &package]).stdout(Stdio::null())).ok()?;
    Some(directory.join(format!("duckdb-node-bindings-{platform}-{VERSION}.tgz")))
}
