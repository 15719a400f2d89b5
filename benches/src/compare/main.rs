//! Times nodetype against dbt, as whole processes: `compare NODETYPE DBT CHART.svg`. `cargo xtask bench` runs it.

mod chart;
mod jobs;
mod measure;

use std::path::Path;

use anyhow::{Result, bail};

use crate::jobs::Tools;
use crate::measure::Measurements;

/// One workload, with each tool's measurements. The first tool is the baseline.
struct Comparison {
    work: &'static str,
    contenders: Vec<(&'static str, Measurements)>,
}

fn main() -> Result<()> {
    match std::env::args_os().skip(1).collect::<Vec<_>>().as_slice() {
        [flag, program, arguments @ ..] if flag == measure::STOPWATCH => measure::stopwatch(program, arguments),
        [nodetype, dbt, chart] => compare(&Tools { nodetype: nodetype.as_ref(), dbt: dbt.as_ref() }, chart.as_ref()),
        _ => bail!("usage: compare NODETYPE DBT CHART.svg"),
    }
}

fn compare(tools: &Tools<'_>, chart: &Path) -> Result<()> {
    let mut comparisons = Vec::new();
    println!("| Work | Tool | Wall s | CPU s | Peak MiB | Times nodetype's wall |\n|---|---|---|---|---|---|");
    for job in [Tools::render, Tools::large_projects, Tools::type2_load, Tools::build] {
        let comparison = job(tools)?;
        let nodetype_side = comparison.contenders[0].1.wall;
        for (position, (tool, Measurements { wall, cpu, mib })) in comparison.contenders.iter().enumerate() {
            let work = if position == 0 { comparison.work } else { "" };
            let known =
                |figure: &Option<f64>, digits| figure.map(|figure| format!("{figure:.digits$}")).unwrap_or_default();
            println!(
                "| {work} | {tool} | {wall:.2} | {} | {} | {:.2} |",
                known(cpu, 2),
                known(mib, 0),
                wall / nodetype_side
            );
        }
        comparisons.push(comparison);
    }
    Ok(std::fs::write(chart, chart::svg(&comparisons))?)
}
