//! The benchmarks of the library, and the comparison with dbt.

use anyhow::Result;

use crate::cargo::{Cargo, root, run, target};
use crate::python;

const PACKAGE: [&str; 2] = ["--package", "nodetype-benches"];
/// dbt 1.11 does not start on Python 3.14. The environment variable of this name overrides it.
const DBT_PYTHON: &str = "python3.12";

pub fn library(cargo: &Cargo, arguments: &[String]) -> Result<()> {
    run(cargo.command("bench").args(PACKAGE).arg("--").args(arguments))
}

/// Prints the measurements as a table, and writes their chart to the target directory.
pub fn compare_with_dbt(cargo: &Cargo) -> Result<()> {
    let nodetype = cargo.binary(true)?;
    let interpreter = std::env::var_os("DBT_PYTHON").unwrap_or_else(|| DBT_PYTHON.into());
    let python = python::install(&interpreter, &root().join("benches/dbt-requirements.txt"), &target().join("dbt"))?;
    let (dbt, chart) = (python.with_file_name("dbt"), target().join("performance.svg"));
    run(cargo.command("run").args(PACKAGE).args(["--release", "--"]).args([&nodetype, &dbt, &chart]))?;
    println!("\nThe chart is {}", chart.display());
    Ok(())
}
