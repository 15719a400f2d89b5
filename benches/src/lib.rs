//! A seeded warehouse of any size, which can be written as a nodetype project or as a dbt one.

mod dbt;
mod native;

use std::path::Path;
use std::{fs, io};

pub use dbt::write_dbt_settings;
use fastrand::Rng;
pub use native::edit_node;

/// Column types that DuckDB and Snowflake spell alike, each with an expression that keeps the type and a sample value.
const TYPES: [(&str, &str, &str); 5] = [
    ("BIGINT", "COALESCE(#, 0) + 1", "n"),
    ("VARCHAR", "LOWER(TRIM(#))", "'text ' || n"),
    ("VARCHAR", "CASE WHEN # = '' THEN NULL ELSE # END", "'code ' || n % 7"),
    ("DECIMAL(18,2)", "ROUND(# * 1.2, 2)", "n / 4"),
    ("DATE", "COALESCE(#, CAST('2000-01-01' AS DATE))", "DATE '2026-01-01' + CAST(n AS INTEGER)"),
];
/// Each layer's kind and its share of the nodes, in percent. A layer reads the last staging layer before it.
const LAYERS: [(Kind, usize); 7] = [
    (Kind::Source, 10),
    (Kind::Work, 15),
    (Kind::Work, 15),
    (Kind::Work, 15),
    (Kind::Type1, 10),
    (Kind::Type2, 10),
    (Kind::Fact, 25),
];

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Source,
    Work,
    Type1,
    Type2,
    Fact,
}

/// Besides its `columns`, every node has `id` and `loaded_at`. Its parents are joined on `id`.
struct Node {
    name: String,
    kind: Kind,
    parents: Vec<usize>,
    columns: Vec<Column>,
}

struct Column {
    name: String,
    /// An index into [`TYPES`].
    data_type: usize,
    /// An expression over the parents' aliases `t0`, `t1` and so on.
    expr: String,
}

/// Sources, three layers of work tables, dimensions of both types, and facts; 10 to 40 columns each.
pub struct Warehouse(Vec<Node>);

impl Warehouse {
    /// Generates a warehouse deterministically from `size`.
    pub fn generate(size: usize) -> Self {
        let (mut random, mut nodes, mut staged) = (Rng::with_seed(7), Vec::<Node>::new(), 0..0);
        for (kind, share) in LAYERS {
            let first = nodes.len();
            for index in first..first + (size * share).div_ceil(100) {
                let joined = if matches!(kind, Kind::Work | Kind::Fact) { random.usize(1..=3) } else { 1 };
                let parents: Vec<usize> = (0..joined).filter_map(|_| random.choice(staged.clone())).collect();
                let columns =
                    (0..random.usize(8..=38)).map(|number| column(number, &parents, &nodes, &mut random)).collect();
                nodes.push(Node { name: format!("node_{index}"), kind, parents, columns });
            }
            if matches!(kind, Kind::Source | Kind::Work) {
                staged = first..nodes.len();
            }
        }
        Self(nodes)
    }

    /// Returns each source's name, with a DuckDB query that generates `rows` rows.
    pub fn source_rows(&self, rows: usize) -> impl Iterator<Item = (&str, String)> {
        self.0.iter().filter(|node| node.kind == Kind::Source).map(move |node| {
            let value = |Column { name, data_type, .. }: &Column| {
                let (data_type, _, sample) = TYPES[*data_type];
                format!(", CAST({sample} AS {data_type}) AS {name}")
            };
            let values: String = node.columns.iter().map(value).collect();
            let select = "SELECT n AS id, TIMESTAMP '2026-01-01' + to_hours(n) AS loaded_at";
            (node.name.as_str(), format!("{select}{values} FROM range({rows}) numbers(n)"))
        })
    }

    /// Returns the body of the `FROM` clause of `node`. `table` formats each parent's name.
    fn joins(&self, node: &Node, table: impl Fn(&Node) -> String) -> String {
        let join = |(position, parent): (usize, &usize)| match (position, table(&self.0[*parent])) {
            (0, table) => format!("{table} t0"),
            (_, table) => format!(" LEFT JOIN {table} t{position} ON t{position}.id = t0.id"),
        };
        node.parents.iter().enumerate().map(join).collect()
    }
}

/// About a third of the columns that have a parent are computed, and the rest are copied.
fn column(number: usize, parents: &[usize], nodes: &[Node], random: &mut Rng) -> Column {
    let name = format!("c{number}");
    let Some(position) = random.choice(0..parents.len()) else {
        return Column { name, data_type: random.usize(..TYPES.len()), expr: String::new() };
    };
    let offered = &nodes[parents[position]].columns;
    let input = &offered[random.usize(..offered.len())];
    let form = if random.u8(..3) == 0 { TYPES[input.data_type].1 } else { "#" };
    Column { name, data_type: input.data_type, expr: form.replace('#', &format!("t{position}.{}", input.name)) }
}

impl Node {
    /// Returns each column's name, type and expression.
    fn all_columns(&self) -> impl Iterator<Item = (&str, &str, &str)> {
        let own =
            self.columns.iter().map(|column| (column.name.as_str(), TYPES[column.data_type].0, column.expr.as_str()));
        [("id", "BIGINT", "t0.id"), ("loaded_at", "TIMESTAMP", "t0.loaded_at")].into_iter().chain(own)
    }

    fn tracked(&self) -> Vec<&str> {
        self.columns.iter().map(|column| column.name.as_str()).collect()
    }
}

/// Writes `text` to `file` in `directory`, and creates missing parent directories.
pub fn write(directory: &Path, file: &str, text: &str) -> io::Result<()> {
    let path = directory.join(file);
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(path, text)
}
