//! Declarations and checks for the key and ordering columns of all base types.

use std::collections::{HashMap, HashSet};

use nodetype::sql::all;
use nodetype::{Column, Columns, DataType, Name, Node, Problem, Problems, Sql, sql};

use crate::role;
use crate::validity::declare_validity;

/// Returns the columns of `node` listed in `names`, in the order of `names`.
pub(crate) fn find_columns<'a>(node: &'a Node, names: &Columns) -> Vec<&'a Column> {
    let by_name: HashMap<Name, &Column> = node.columns.iter().map(|column| (column.name.to_folded(), column)).collect();
    names.iter().filter_map(|name| by_name.get(&name.to_folded()).copied()).collect()
}

/// Returns the names of `columns` as a set.
pub(crate) fn collect_names<'a>(columns: &[&'a Column]) -> HashSet<&'a Name> {
    columns.iter().map(|column| &column.name).collect()
}

/// Returns a condition that is true for every row except the zero row. `prefix` qualifies the column.
///
/// Generated keys start at 1, so the condition also excludes a zero row stored under a previous `zero_key`.
pub(crate) fn is_real(node: &Node, zero_key: Option<i64>, prefix: &Sql) -> Option<Sql> {
    let (zero_key, column) = (zero_key?, node.find_system_column(role::SURROGATE_KEY)?);
    Some(match column.is_identity() && zero_key <= 0 {
        true => sql!("COALESCE({prefix}{column}, 1) > 0"),
        false => sql!("{prefix}{column} IS DISTINCT FROM {zero_key}"),
    })
}

/// Declares for deploys that the load keeps one current row for each `key`.
pub fn declare_key(node: &mut Node, key: &Columns, zero_key: Option<i64>) {
    let is_current = node.find_system_column(role::CURRENT_FLAG).map(|flag| sql!("{flag} = 'Y'"));
    node.settings.real_rows = is_real(node, zero_key, &Sql::default());
    let conditions: Vec<Sql> = is_current.into_iter().chain(node.settings.real_rows.clone()).collect();
    node.settings.unique_key = key.names();
    node.settings.current_rows = (!conditions.is_empty()).then(|| all(conditions));
    declare_validity(node);
}

/// Checks the `business_key` option.
pub fn check_key(node: &Node, key: &Columns, problems: &mut Problems) {
    check_data_columns(node, "business_key", key, problems);
    for column in find_columns(node, key).into_iter().filter(|column| column.data_type.is_spatial()) {
        let problem =
            Problem::new(format!("`{}` is a {} column, which cannot be a key", column.name, column.data_type));
        problems.option("business_key", problem.help("use a text form of it, such as its ST_ASWKT"));
    }
}

/// Checks the `last_modified` option.
pub(crate) fn check_last_modified(node: &Node, columns: &Columns, problems: &mut Problems) {
    check_data_columns(node, "last_modified", columns, problems);
    for Column { name, data_type, .. } in find_columns(node, columns) {
        if data_type.is_spatial() || data_type.is_semi_structured() || *data_type == DataType::Boolean {
            let problem = Problem::new(format!("`{name}` is a {data_type} column, which cannot order rows"));
            problems.option("last_modified", problem.help("name a timestamp, a date or a rising id"));
        }
    }
}

/// Reports an error for each system column in `columns`; `option` accepts only data columns.
pub(crate) fn check_data_columns(node: &Node, option: &str, columns: &Columns, problems: &mut Problems) {
    for column in find_columns(node, columns).into_iter().filter(|column| column.system.is_some()) {
        let problem = Problem::new(format!("`{option}` names `{}`, which is a system column", column.name));
        problems.option(option, problem.help("name a column that the source supplies"));
    }
}

/// Returns the stage name and the error for source rows with NULL in the `last_modified` `columns`.
pub(crate) fn describe_undated_guard(columns: &[&Column]) -> (String, Problem) {
    let names = columns.iter().map(|column| column.name.as_str()).collect::<Vec<_>>().join(" or ");
    let problem = Problem::new(format!("the source has rows whose {names} is NULL, so their order is unknown"));
    (format!("Checking NULL values for {names} column"), problem.help("give them a value, or filter them out"))
}
