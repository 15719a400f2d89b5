//! The warehouse as a dbt project on DuckDB.

use std::io;
use std::path::Path;

use crate::{Kind, Node, Warehouse, write};

/// Writes the files of a dbt project whose database is `bench.duckdb`. dbt gets as many threads as there are cores.
pub fn write_dbt_settings(directory: &Path) -> io::Result<()> {
    let threads = std::thread::available_parallelism()?;
    let output = format!("{{type: duckdb, path: bench.duckdb, schema: dw, threads: {threads}}}");
    write(directory, "profiles.yml", &format!("bench: {{target: dev, outputs: {{dev: {output}}}}}\n"))?;
    write(directory, "dbt_project.yml", "name: bench\nprofile: bench\nflags: {send_anonymous_usage_stats: false}\n")
}

impl Warehouse {
    /// Writes the warehouse as a dbt project, with each column's type declared as in the nodetype one.
    pub fn write_dbt(&self, directory: &Path) -> io::Result<()> {
        write_dbt_settings(directory)?;
        self.0.iter().try_for_each(|node| {
            let name = &node.name;
            let columns =
                node.all_columns().map(|(name, data_type, _)| format!("{{name: {name}, data_type: '{data_type}'}}"));
            let described = format!("[{{name: {name}, columns: [{}]}}]", columns.collect::<Vec<_>>().join(", "));
            let section = match node.kind {
                Kind::Source => {
                    let declared = format!("sources: [{{name: {name}, schema: raw, tables: {described}}}]");
                    return write(directory, &format!("models/{name}.yml"), &declared);
                }
                Kind::Type2 => "snapshots",
                _ => "models",
            };
            write(directory, &format!("{section}/{name}.yml"), &format!("{section}: {described}"))?;
            write(directory, &format!("{section}/{name}.sql"), &self.model(node))
        })
    }

    fn model(&self, node: &Node) -> String {
        let table = |Node { name, kind, .. }: &Node| match kind {
            Kind::Source => format!("{{{{ source('{name}', '{name}') }}}}"),
            _ => format!("{{{{ ref('{name}') }}}}"),
        };
        let items: Vec<String> = node.all_columns().map(|(name, _, expr)| format!("{expr} AS {name}")).collect();
        let query = format!("SELECT {}\nFROM {}\n", items.join(",\n  "), self.joins(node, table));
        let incremental = "{{ config(materialized='incremental', unique_key='id') }}";
        let newer =
            "{% if is_incremental() %} WHERE t0.loaded_at > (SELECT MAX(loaded_at) FROM {{ this }}) {% endif %}";
        match node.kind {
            Kind::Type2 => {
                let config =
                    format!("{{{{ config(unique_key='id', strategy='check', check_cols={:?}) }}}}", node.tracked());
                format!("{{% snapshot {} %}}\n{config}\n{query}{{% endsnapshot %}}\n", node.name)
            }
            Kind::Type1 => format!("{incremental}\n{query}"),
            Kind::Fact => format!("{incremental}\n{query}{newer}\n"),
            Kind::Source | Kind::Work => format!("{{{{ config(materialized='table') }}}}\n{query}"),
        }
    }
}
