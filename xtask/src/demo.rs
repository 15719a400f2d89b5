//! Builds `examples/shop` from two days of data, and prints the results.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;

use crate::cargo::{root, run, target};

const HISTORY: &str = "SELECT CUSTOMER_ID AS ID, NAME, CITY, SYSTEM_VERSION AS VERSION, SYSTEM_CURRENT_FLAG AS IS_CURRENT, \
    SYSTEM_START_DATE AS VALID_FROM, SYSTEM_END_DATE AS VALID_TO FROM {{ ref('DIM_CUSTOMER') }} ORDER BY ID, VERSION";
const SALES: &str = "SELECT * FROM {{ ref('SALES_BY_CITY') }} ORDER BY REVENUE DESC";

pub fn show(binary: &Path) -> Result<()> {
    let directory = target().join("demo");
    if directory.exists() {
        fs::remove_dir_all(&directory)?;
    }
    fs::create_dir_all(&directory)?;
    let nodetype = |heading: &str, arguments: &[&str]| {
        println!("\n== {heading}");
        let mut command = Command::new(binary);
        run(command
            .current_dir(root().join("examples/shop"))
            .arg("--duckdb")
            .arg(directory.join("shop.duckdb"))
            .args(arguments))
    };
    nodetype("Day 1: create the tables and load them", &["build", "--now", "2027-01-03T22:00"])?;
    nodetype("Day 2: load the next extract", &["build", "--now", "2027-01-04T06:00", "--sources", "data/day2"])?;
    nodetype("A customer who moved has two versions", &["query", HISTORY])?;
    nodetype("Each sale counts for the city that its customer was in at the time", &["query", SALES])
}
