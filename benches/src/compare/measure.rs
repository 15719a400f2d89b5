//! Measures a process in a fresh copy of its directory, so that no run uses the cache of an earlier one.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;
use wait4::Wait4;
use walkdir::WalkDir;

const RUNS: usize = 5;
/// The first argument that makes this program a [`stopwatch`].
pub const STOPWATCH: &str = "--stopwatch";

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Measurements {
    pub wall: f64,
    pub cpu: Option<f64>,
    pub mib: Option<f64>,
}

type Job<'a> = Box<dyn Fn(&Path) -> Result<Measurements> + 'a>;

pub struct Contender<'a> {
    name: &'static str,
    directory: &'a TempDir,
    job: Job<'a>,
}

impl<'a> Contender<'a> {
    pub fn new(name: &'static str, directory: &'a TempDir, job: impl Fn(&Path) -> Result<Measurements> + 'a) -> Self {
        Self { name, directory, job: Box::new(job) }
    }

    pub fn process(name: &'static str, directory: &'a TempDir, program: &'a Path, arguments: &'a [&str]) -> Self {
        Self::new(name, directory, move |copy| process(copy, program, arguments))
    }

    /// Calls `verify` with the directory after each run.
    pub fn verified(self, verify: fn(&Path) -> Result<()>) -> Self {
        Self::new(self.name, self.directory, move |copy| {
            (self.job)(copy).and_then(|figures| verify(copy).map(|()| figures))
        })
    }
}

/// Runs `program` in `directory` and returns its measurements. Fails on a nonzero exit status.
pub fn process(directory: &Path, program: &Path, arguments: &[&str]) -> Result<Measurements> {
    // Linux counts a parent's peak memory as its child's, so the parent must be a small, new process.
    let mut command = Command::new(std::env::current_exe()?);
    let ended = command.current_dir(directory).arg(STOPWATCH).arg(program).args(arguments).output()?;
    ensure!(ended.status.success(), "{}", String::from_utf8_lossy(&ended.stderr));
    Ok(serde_json::from_slice(&ended.stdout)?)
}

/// Runs `program` and prints its measurements as JSON.
pub fn stopwatch(program: &OsStr, arguments: &[OsString]) -> Result<()> {
    let log = tempfile::NamedTempFile::new()?;
    let mut command = Command::new(program);
    command.args(arguments).env("DO_NOT_TRACK", "1");
    command.stdout(log.reopen()?).stderr(File::options().append(true).open(log.path())?);
    let started = Instant::now();
    let ended = command.spawn()?.wait4()?;
    let (wall, usage) = (started.elapsed().as_secs_f64(), ended.rusage);
    ensure!(ended.status.success(), "{command:?} failed:\n{}", fs::read_to_string(log.path())?);
    let (cpu, mib) = (Some((usage.utime + usage.stime).as_secs_f64()), Some((usage.maxrss >> 20) as f64));
    Ok(serde_json::to_writer(std::io::stdout(), &Measurements { wall, cpu, mib })?)
}

/// Returns each contender's run with the median wall time. Runs are interleaved, so that system load affects all
/// equally.
pub fn measure_contenders(contenders: &[Contender<'_>]) -> Result<Vec<(&'static str, Measurements)>> {
    let mut runs = vec![Vec::new(); contenders.len()];
    for _ in 0..RUNS {
        for (contender, runs) in contenders.iter().zip(&mut runs) {
            runs.push((contender.job)(copy_directory(contender.directory)?.path())?);
        }
    }
    let median = |(contender, mut runs): (&Contender<'_>, Vec<Measurements>)| {
        runs.sort_by(|one, other| one.wall.total_cmp(&other.wall));
        (contender.name, runs[RUNS / 2])
    };
    Ok(contenders.iter().zip(runs).map(median).collect())
}

pub fn copy_directory(directory: &TempDir) -> Result<TempDir> {
    let copy = tempfile::tempdir()?;
    for entry in WalkDir::new(directory).min_depth(1) {
        let entry = entry?;
        let to = copy.path().join(entry.path().strip_prefix(directory)?);
        if entry.file_type().is_dir() { fs::create_dir(to)? } else { fs::copy(entry.path(), to).map(drop)? }
    }
    // Otherwise a job's first flush would also write the copied files.
    Command::new("sync").status()?;
    Ok(copy)
}
