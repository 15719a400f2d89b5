//! The workloads, each with the same setup for every tool.

use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};
use duckdb::Connection;
use nodetype_benches::{Warehouse, edit_node, write, write_dbt_settings};
use tempfile::{TempDir, tempdir};

use crate::Comparison;
use crate::measure::{Contender, Measurements, copy_directory, measure_contenders, process};

const RENDER: [&str; 3] = ["render", "--format", "json"];
const MEMBERS: u64 = 1_000_000;
/// The dimension's attributes. `moved` is true for 5% of the members on the second day.
const ATTRIBUTES: [(&str, &str, &str); 11] = [
    ("name", "VARCHAR", "'Member ' || hash(id, 'name') % 9000000"),
    ("email", "VARCHAR", "id || '@mail.example'"),
    ("street", "VARCHAR", "hash(id, 'street', moved) % 900 || ' Station Road'"),
    ("town", "VARCHAR", "'Town ' || hash(id, 'town') % 4000"),
    ("region", "VARCHAR", "'R' || hash(id, 'region') % 40"),
    ("tier", "VARCHAR", "CASE WHEN moved <> (id % 6 = 0) THEN NULL ELSE 'T' || id % 5 END"),
    ("credit", "DECIMAL(18,2)", "hash(id, 'credit') % 500000 / 100"),
    ("visits", "DECIMAL(9,0)", "hash(id, 'visits') % 700"),
    ("born", "DATE", "DATE '1960-01-01' + CAST(hash(id, 'born') % 15000 AS INTEGER)"),
    ("joined", "TIMESTAMP", "TIMESTAMP '2021-01-01' + to_minutes(CAST(hash(id, 'joined') % 2000000 AS BIGINT))"),
    ("opted_in", "BOOLEAN", "id % 3 = 0"),
];

pub struct Tools<'a> {
    pub nodetype: &'a Path,
    pub dbt: &'a Path,
}

impl Tools<'_> {
    pub fn render(&self) -> Result<Comparison> {
        let ([nodetype_side, dbt_side], large) = (write_projects(&Warehouse::generate(1_000))?, tempdir()?);
        Warehouse::generate(10_000).write_nodetype(large.path())?;
        let contenders = measure_contenders(&[
            Contender::process("nodetype `render`", &nodetype_side, self.nodetype, &RENDER),
            Contender::process("dbt `compile`", &dbt_side, self.dbt, &["compile"]),
            Contender::process("nodetype `render`, 10,000 nodes", &large, self.nodetype, &RENDER),
        ])?;
        Ok(Comparison { work: "Render 1,000 nodes", contenders })
    }

    /// Compares nodetype's other commands, and a project ten times the size, with its `render`.
    pub fn large_projects(&self) -> Result<Comparison> {
        let (large, huge) = (tempdir()?, tempdir()?);
        Warehouse::generate(10_000).write_nodetype(large.path())?;
        Warehouse::generate(100_000).write_nodetype(huge.path())?;
        let edited = copy_directory(&large)?;
        process(edited.path(), self.nodetype, &["deploy", "--create-sources"])?;
        edit_node(edited.path(), 3333)?;
        let contenders = measure_contenders(&[
            Contender::process("nodetype `render`", &large, self.nodetype, &RENDER),
            Contender::process("nodetype `check`", &large, self.nodetype, &["check"]),
            Contender::process("nodetype `lineage`", &large, self.nodetype, &["lineage", "node_3333"]),
            Contender::process("nodetype `plan` after one edit", &edited, self.nodetype, &["plan"]),
            Contender::process("nodetype `render`, 100,000 nodes", &huge, self.nodetype, &RENDER),
        ])?;
        Ok(Comparison { work: "10,000 nodes", contenders })
    }

    pub fn build(&self) -> Result<Comparison> {
        let (warehouse, data) = (Warehouse::generate(200), tempdir()?);
        let [nodetype_side, dbt_side] = write_projects(&warehouse)?;
        let sources: Vec<_> = warehouse.source_rows(100).collect();
        self.fill_sources(&sources, &data, &dbt_side)?;
        process(
            nodetype_side.path(),
            self.nodetype,
            &["deploy", "--select", "type:source", "--sources", &data.path().to_string_lossy()],
        )?;
        let contenders = measure_contenders(&[
            Contender::process("nodetype `build`", &nodetype_side, self.nodetype, &["build"]),
            Contender::process("dbt `build`", &dbt_side, self.dbt, &["build"]),
        ])?;
        Ok(Comparison { work: "Build 200 nodes of 100 rows", contenders })
    }

    pub fn type2_load(&self) -> Result<Comparison> {
        let [nodetype_side, dbt_side, baseline, data] = [tempdir()?, tempdir()?, tempdir()?, tempdir()?];
        write_dimension(nodetype_side.path(), dbt_side.path())?;
        let sources = data.path().to_string_lossy();

        self.fill_sources(&[("members", members(1))], &data, &dbt_side)?;
        process(nodetype_side.path(), self.nodetype, &["build", "--sources", &sources])?;
        process(dbt_side.path(), self.dbt, &["snapshot"])?;
        std::fs::remove_dir_all(dbt_side.path().join("target"))?;
        self.fill_sources(&[("members", members(2))], &data, &dbt_side)?;
        process(nodetype_side.path(), self.nodetype, &["deploy", "--sources", &sources])?;
        let history = format!(
            "SELECT *, TIMESTAMP '2027-01-01' AS since, CAST(NULL AS TIMESTAMP) AS until FROM ({})",
            members(1)
        );
        let tables =
            format!("CREATE SCHEMA dw; CREATE TABLE dw.dim AS {history}; CREATE TABLE members AS {}", members(2));
        database(baseline.path())?.execute_batch(&tables)?;

        let contenders = [
            Contender::process("nodetype `run`", &nodetype_side, self.nodetype, &["run"]),
            Contender::process("dbt `snapshot`", &dbt_side, self.dbt, &["snapshot"]),
            Contender::new("Hand-written SQL", &baseline, run_baseline_load),
        ];
        let contenders = measure_contenders(&contenders.map(|contender| contender.verified(check_version_count)))?;
        Ok(Comparison { work: "Type 2 load of 1M rows, 5% changed, 1% new", contenders })
    }

    /// Writes each source as a Parquet file, and loads it into dbt's database with dbt's own version of DuckDB.
    fn fill_sources(&self, sources: &[(&str, String)], data: &TempDir, dbt_project: &TempDir) -> Result<()> {
        let mut load = "CREATE SCHEMA IF NOT EXISTS raw;".to_owned();
        for (name, query) in sources {
            let file = data.path().join(format!("{name}.parquet")).to_string_lossy().replace('\'', "''");
            Connection::open_in_memory()?.execute_batch(&format!("COPY ({query}) TO '{file}'"))?;
            load += &format!("CREATE OR REPLACE TABLE raw.{name} AS FROM '{file}';");
        }
        let script =
            "import duckdb, sys\nwith duckdb.connect('bench.duckdb') as database: database.execute(sys.argv[1])";
        process(dbt_project.path(), &self.dbt.with_file_name("python"), &["-c", script, &load]).map(drop)
    }
}

fn write_projects(warehouse: &Warehouse) -> Result<[TempDir; 2]> {
    let [nodetype_side, dbt_side] = [tempdir()?, tempdir()?];
    warehouse.write_nodetype(nodetype_side.path())?;
    warehouse.write_dbt(dbt_side.path())?;
    Ok([nodetype_side, dbt_side])
}

fn database(directory: &Path) -> Result<Connection> {
    Ok(Connection::open(directory.join("bench.duckdb"))?)
}

fn members(day: u8) -> String {
    let values: String =
        ATTRIBUTES.iter().map(|(name, data_type, value)| format!(", CAST({value} AS {data_type}) AS {name}")).collect();
    let count = if day == 1 { MEMBERS } else { MEMBERS + MEMBERS / 100 };
    let ids = format!("SELECT id, {day} = 2 AND id % 20 = 7 AS moved FROM range({count}) ids(id)");
    format!("SELECT CAST(id AS DECIMAL(18,0)) AS id{values} FROM ({ids})")
}

fn write_dimension(nodetype_side: &Path, dbt_side: &Path) -> Result<()> {
    let tracked = ATTRIBUTES.map(|(name, ..)| name);
    let columns: String =
        ATTRIBUTES.iter().map(|(name, data_type, _)| format!(", {{name: {name}, type: '{data_type}'}}")).collect();
    write(nodetype_side, "nodetype.yml", "name: bench\nlocations: [DW, RAW]\n")?;
    write(
        nodetype_side,
        "nodes/members.yml",
        &format!("{{type: source, location: RAW, columns: [{{name: id, type: 'DECIMAL(18,0)'}}{columns}]}}"),
    )?;
    write(
        nodetype_side,
        "nodes/dim.yml",
        &format!("{{type: dimension, from: members, config: {{business_key: id, change_tracking: {tracked:?}}}}}"),
    )?;
    write_dbt_settings(dbt_side)?;
    let config = format!("{{{{ config(unique_key='id', strategy='check', check_cols={tracked:?}) }}}}");
    Ok(write(
        dbt_side,
        "snapshots/dim.sql",
        &format!("{{% snapshot dim %}}{config} SELECT * FROM raw.members {{% endsnapshot %}}"),
    )?)
}

/// Runs the baseline load, with no process startup, surrogate key, state or duplicate key check.
fn run_baseline_load(directory: &Path) -> Result<Measurements> {
    let differs = ATTRIBUTES.map(|(name, ..)| format!("m.{name} IS DISTINCT FROM d.{name}")).join(" OR ");
    let started = Instant::now();
    database(directory)?.execute_batch(&format!(
        "BEGIN;
         CREATE TEMP TABLE news AS
           SELECT m.* FROM members m LEFT JOIN dw.dim d ON d.id = m.id AND d.until IS NULL WHERE d.id IS NULL OR {differs};
         UPDATE dw.dim SET until = '2027-01-02' WHERE until IS NULL AND id IN (SELECT id FROM news);
         INSERT INTO dw.dim SELECT *, '2027-01-02', NULL FROM news;
         COMMIT"
    ))?;
    Ok(Measurements { wall: started.elapsed().as_secs_f64(), cpu: None, mib: None })
}

fn check_version_count(directory: &Path) -> Result<()> {
    let rows: u64 = database(directory)?.query_row("SELECT COUNT(*) FROM dw.dim", [], |row| row.get(0))?;
    ensure!(rows == MEMBERS + MEMBERS / 100 + MEMBERS / 20, "the dimension has {rows} rows");
    Ok(())
}
