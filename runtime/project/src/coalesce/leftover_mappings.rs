//! Removes the mappings that Coalesce's editor leaves in a node's file, and that would load rows of NULLs.

use nodetype::{Problem, format_count};

use super::stored::{Mapping, RawNode};
use crate::report::LineError;

/// Removes each leftover mapping of `node`, and adds a warning for it. `is_multisource` is the stored toggle.
pub(super) fn remove_leftovers(node: &mut RawNode, is_multisource: Option<bool>) {
    let stored_count = node.mappings.len();
    let has_any_join = node.mappings.iter().any(has_join);
    for index in (0..stored_count).rev() {
        let (is_joined, is_mapped) = (has_join(&node.mappings[index]), maps_data_column(node, index));
        let is_leftover = match is_multisource {
            Some(false) => !is_mapped || !is_joined && has_any_join,
            _ => !is_mapped && !is_joined,
        };
        let has_script = index == 0 && node.overrides_sql;
        if is_leftover && node.mappings.len() > 1 && !has_script {
            let Mapping { name, line, .. } = node.mappings.remove(index);
            let columns = node.columns.iter_mut().filter(|column| index < column.values.len());
            columns.for_each(|column| _ = column.values.remove(index));
            let lacking = if is_mapped { "has no join" } else { "maps no column" };
            let problem = Problem::new(format!("the mapping `{name}` {lacking}, so it is not loaded"));
            node.warnings.push(LineError::new(line, problem.help("remove it from `sourceMapping`")));
        }
    }
    let outcome = match is_multisource {
        Some(false) if node.mappings.len() > 1 => "is false, but the node loads",
        Some(true) if stored_count == 1 => "is true, but the node has only",
        _ => return,
    };
    let problem = Problem::new(format!("`isMultisource` {outcome} {}", format_count(node.mappings.len(), "mapping")));
    node.warnings
        .push(LineError::new(node.file_position.line, problem.help("change `isMultisource` or `sourceMapping`")));
}

fn has_join(mapping: &Mapping) -> bool {
    nodetype::sql::tokenize_code(&mapping.join).next().is_some()
}

/// Returns `true` if the mapping sets a non-system column. The editor prefills system columns in every new mapping.
fn maps_data_column(node: &RawNode, mapping_index: usize) -> bool {
    let is_system_flag = |flag: &String| flag.starts_with("isSystem") || flag.starts_with("is_system");
    let data_columns = node.columns.iter().filter(|column| !column.flags().any(is_system_flag));
    let mut values = data_columns.filter_map(|column| column.values.get(mapping_index));
    values.any(|value| value.upstream.is_some() || !value.transform.is_empty())
}
