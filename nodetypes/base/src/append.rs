//! The plain insert.

use nodetype::{Load, LoadOptions, MultiSource, Node, Sql};

use crate::keyless::Keyless;

/// Inserts the rows of every source. An incremental node rereads some rows, and skips those already stored.
pub fn emit_append(load: &mut Load<'_>) {
    Keyless::default().emit_load(load);
}

/// Declares the columns by which [`emit_append`] matches stored rows, for deploys and checks.
pub fn declare_append(node: &mut Node, options: &LoadOptions) {
    if options.incremental.is_some() {
        declare_all_matched(node);
    }
}

pub(crate) fn declare_all_matched(node: &mut Node) {
    node.settings.matched_by = node.data_columns().map(|column| column.name.clone()).collect();
}

pub(crate) fn insert_all(load: &mut Load<'_>) {
    let sources = &load.node.sources;
    match (load.node.settings.multi_source, sources.len()) {
        (MultiSource::Insert, 1..) => {
            for (index, source) in sources.iter().enumerate() {
                let statement = insert(load, &load.select_one_source(index));
                load.stage(format!("Insert {}", source.name).trim_end()).write(statement);
            }
        }
        (strategy, count) => {
            let statement = insert(load, &load.source());
            load.stage(match strategy {
                _ if count <= 1 => "Insert Sources",
                MultiSource::Union => "UNION Sources",
                _ => "UNION ALL Sources",
            })
            .write(statement);
        }
    }
}

/// Returns a statement that inserts the rows of `query`, which must select the node's selected columns in order.
pub(crate) fn insert(load: &Load<'_>, query: &Sql) -> Sql {
    let fills_some = load.node.columns.iter().any(|column| !column.is_selected() && !column.is_identity());
    load.insert(fills_some.then(|| load.values()), query)
}
