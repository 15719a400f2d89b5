//! Converts between the planner's types and the [wire types](super::wire) that store them.

use std::collections::{BTreeMap, BTreeSet};

use nodetype::ddl::PrimaryKey;
use nodetype::options::RoleGrant;
use nodetype::{NodeKey, ObjectName, SchemaName};

use super::logic::{LoadRemoval, Logic};
use super::{ColumnNotes, ColumnStructure, Definition, Intent, ObjectRecord, ObjectStructure, Ownership, Record, wire};

/// Implements `From` both ways between two structs. Each entry is `model_field: wire_field`, with the function that
/// converts it if the types differ. The compiler rejects a field that is not listed.
macro_rules! convert_struct {
    ($model:ident, $wire:ident { $($field:ident: $stored:ident $(by $convert:path)?),+ $(,)? }) => {
        impl From<$model> for wire::$wire {
            fn from(model: $model) -> Self {
                Self { $($stored: $($convert)?(model.$field)),+ }
            }
        }

        impl From<wire::$wire> for $model {
            fn from(stored: wire::$wire) -> Self {
                Self { $($field: $($convert)?(stored.$stored)),+ }
            }
        }
    };
}

fn convert_option<A: Into<B>, B>(value: Option<A>) -> Option<B> {
    value.map(Into::into)
}

fn convert_list<A: Into<B>, B>(items: Vec<A>) -> Vec<B> {
    items.into_iter().map(Into::into).collect()
}

fn convert_set<A: Into<B>, B: Ord>(items: BTreeSet<A>) -> BTreeSet<B> {
    items.into_iter().map(Into::into).collect()
}

fn convert_values<K: Ord, A: Into<B>, B>(map: BTreeMap<K, A>) -> BTreeMap<K, B> {
    map.into_iter().map(|(key, value)| (key, value.into())).collect()
}

convert_struct!(Record, Record {
    key: key by Into::into,
    id: id,
    renamed_from: renamed_from by convert_option,
    definition: definition by convert_option,
    objects: objects by convert_values,
    unfinished: unfinished,
});
convert_struct!(NodeKey, NodeKey { location: location, name: name });
convert_struct!(SchemaName, SchemaName { database: database, name: name });
convert_struct!(ObjectName, ObjectName { schema: schema by convert_option, name: name });
convert_struct!(ObjectRecord, Object {
    name: name by Into::into,
    ownership: tenure by Into::into,
    seen: seen by convert_option,
    droppable_defaults: droppable_defaults,
    moved_columns: moved_columns,
    copy: copy by convert_option,
    intent: intent by convert_option,
});
convert_struct!(Definition, Definition {
    kind: r#type,
    structures: shapes by convert_values,
    columns: columns by convert_values,
    truncates: truncates,
    versioned: versioned,
    unique_key: unique_key,
    current_rows: current_rows,
    matched_by: matched_by,
    sources: sources,
    macro_output: macro_output,
    options: options,
    steps: steps,
    grants: grants by convert_set,
    logic: logic by convert_option,
});
convert_struct!(
    ColumnNotes,
    ColumnNotes {
        id: id,
        role: role,
        renamed_from: renamed_from,
        recipes: recipes,
        exprs: exprs,
        derivations: derivations,
    }
);
convert_struct!(RoleGrant, Grant { privilege: privilege, role: role });
convert_struct!(ObjectStructure, Structure {
    columns: columns by convert_list,
    transient: transient,
    primary_key: primary_key by convert_option,
    cluster_by: cluster_by,
    comment: comment,
    query: query,
});
convert_struct!(
    ColumnStructure,
    Column {
        name: name,
        data_type: r#type,
        not_null: not_null,
        default: default,
        identity: identity,
        comment: comment,
    }
);
convert_struct!(PrimaryKey, PrimaryKey { name: name, columns: columns });
convert_struct!(Logic, Logic {
    type_version: type_version,
    load: load,
    load_inputs: load_inputs,
    template_source: template_source,
    tests: tests,
    removals: removals by convert_list,
    row_origins: row_origins,
    has_unconverted_key: has_unconverted_key,
});
convert_struct!(LoadRemoval, Removal { table: table by Into::into, stage: stage, condition: condition, producer: producer });

impl From<Ownership> for wire::Ownership {
    fn from(model: Ownership) -> Self {
        match model {
            Ownership::Owned => Self::Owned,
            Ownership::Native(kind) => Self::Native(kind),
            Ownership::External => Self::External,
        }
    }
}

impl From<wire::Ownership> for Ownership {
    fn from(stored: wire::Ownership) -> Self {
        match stored {
            wire::Ownership::Owned => Self::Owned,
            wire::Ownership::Native(kind) => Self::Native(kind),
            wire::Ownership::External => Self::External,
        }
    }
}

impl From<Intent> for wire::Intent {
    fn from(model: Intent) -> Self {
        match model {
            Intent::Move(name) => Self::Move(name.into()),
            Intent::Replace(columns) => Self::Replace(columns),
            Intent::RenameColumn { column, from, to } => Self::RenameColumn { column, from, to },
        }
    }
}

impl From<wire::Intent> for Intent {
    fn from(stored: wire::Intent) -> Self {
        match stored {
            wire::Intent::Move(name) => Self::Move(name.into()),
            wire::Intent::Replace(columns) => Self::Replace(columns),
            wire::Intent::RenameColumn { column, from, to } => Self::RenameColumn { column, from, to },
        }
    }
}
