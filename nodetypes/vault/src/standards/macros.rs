//! Handles the calls from the macros in `macros.jinja`.

use nodetype::{DataType, Name, Problem, Sql, sql};
use serde::Deserialize;
use serde_json::Value;

use super::{Ghost, Standards, coalesce};
use crate::hash::{Algorithm, HashKind, Hasher, Input};
use crate::standard_column::StandardColumn;

#[derive(Deserialize)]
struct Call {
    #[serde(flatten)]
    request: Request,
    algorithm: Option<String>,
    data_type: Option<DataType>,
    alias: Option<String>,
}

#[derive(Deserialize)]
#[serde(tag = "of", rename_all = "snake_case")]
enum Request {
    Config,
    Literal { text: String },
    Function,
    GhostKey { ghost: Ghost },
    GhostValue { ghost: Ghost },
    Hash { columns: Vec<Column>, is_hashdiff: bool, members: Vec<Column>, group: Column },
}

/// A column's name, or Coalesce's description of it.
#[derive(Deserialize)]
#[serde(untagged)]
enum Column {
    Named(Name),
    Described { name: String },
}

impl Column {
    fn sql(&self) -> Sql {
        match self {
            Self::Named(name) => sql!("{name}"),
            Self::Described { name } => sql!("{name}", name = Name::exact(name)),
        }
    }
}

pub(super) fn call(standards: &Standards, arguments: Value) -> Result<Value, Problem> {
    let Call { request, algorithm, data_type, alias } = serde_json::from_value(arguments)
        .map_err(|cause| Problem::new(format!("a Data Vault macro got a wrong argument: {cause}")))?;
    let hash = algorithm.as_deref().map_or(Ok(standards.hash), Algorithm::from_name)?;
    let standards = &Standards { hash, ..standards.clone() };
    let data_type = data_type.unwrap_or_else(|| standards.hash_type());
    let value = match request {
        Request::Config => return Ok(coalesce::write(standards)),
        Request::Literal { text } => sql!("{text}"),
        Request::Function => hash.build_function_call(&data_type),
        Request::GhostKey { ghost } => standards.build_ghost_key(ghost, &data_type),
        Request::GhostValue { ghost } => standards.build_ghost_value(ghost, &data_type),
        Request::Hash { columns, is_hashdiff, members, group } => {
            let hasher =
                Hasher::new(standards, if is_hashdiff { HashKind::Hashdiff } else { HashKind::Key }, &data_type);
            let input = |column: &Column| Input { value: column.sql(), data_type: DataType::Unknown };
            let inputs: Vec<Input> = columns.iter().map(input).collect();
            if is_hashdiff && !members.is_empty() {
                let group =
                    sql!("{key}, {loaded}", key = group.sql(), loaded = StandardColumn::LoadTimestamp.name(standards));
                hasher.hash_group(&hasher.build_member_text(&inputs), &group, members.iter().map(Column::sql))
            } else {
                hasher.hash_row(&inputs)
            }
        }
    };
    Ok(alias.map_or(value.clone(), |alias| sql!("{value} AS {alias}", alias = Name::exact(alias))).as_str().into())
}
