//! The descriptive columns of a vault table, and how two rows are compared by them.
//!
//! A stored hashdiff is only comparable with a staged one while the hashdiff's inputs and their types are unchanged.
//! The stored columns are comparable across such a change.

use std::collections::{HashMap, HashSet};

use nodetype::sql::{all, any};
use nodetype::{Column, DataType, Name, Sql, sql};

use crate::grain::Grain;
use crate::hash::{HashKind, Hasher, Input};
use crate::lineage::{
    ColumnId, HashDefinition, NodeColumn, list_inputs, reads_source_column, to_column_id, trace_ancestry, trace_copies,
    trace_inputs,
};
use crate::standards::Standards;

/// The columns that make up a row's state. The generated SQL refers to a staged row `S` and a stored row `T`.
#[derive(Debug)]
pub(crate) struct Payload<'a> {
    pub columns: Vec<&'a Column>,
    /// The table stores every input of its hashdiff, so equal `columns` mean an equal state.
    pub is_complete: bool,
    /// The stage's hashdiff formula, applied to those of its inputs that `T` stores unchanged.
    pub rehash: Option<Rehash>,
}

/// A hashdiff that is recomputed from a stored row.
#[derive(Debug)]
pub(crate) struct Rehash {
    /// True where the result equals the stored hashdiff.
    pub matches_stored: Sql,
    /// No input is missing, so a mismatch proves that the row was hashed by an earlier formula.
    pub has_all_inputs: bool,
    /// The hash is a window function over the row's group.
    pub is_group: bool,
}

impl<'a> Payload<'a> {
    /// Returns the columns outside `grain` that depend on source data.
    pub fn from_grain(grain: &Grain<'a>) -> Self {
        let is_payload = |column: &&'a Column| {
            !grain.includes_column(column) && reads_source_column((grain.node, column), &HashSet::new())
        };
        let columns: Vec<_> = grain.node.columns.iter().filter(is_payload).collect();
        Self { is_complete: !columns.is_empty(), columns, rehash: None }
    }

    /// Returns the columns that `hashdiff` covers, or all descriptive columns unless its inputs are stored unchanged.
    pub fn from_hashdiff(grain: &Grain<'a>, hashdiff: &'a Column) -> Self {
        let node = grain.node;
        let inputs = find_hash_inputs((node, hashdiff));
        let rehash = Rehash::new(grain, hashdiff);
        let stores_inputs = rehash.as_ref().is_some_and(|rehash| rehash.has_all_inputs);
        let mut input_indexes: HashMap<ColumnId<'a>, Vec<usize>> = HashMap::new();
        for (index, &input) in inputs.iter().enumerate() {
            for copy in trace_copies(input) {
                input_indexes.entry(to_column_id(copy)).or_default().push(index);
            }
        }
        let (mut columns, mut stored_inputs) = (Vec::new(), HashSet::<usize>::new());
        for column in node.columns.iter().filter(|column| column.name != hashdiff.name) {
            let traced = trace_inputs((node, column), |column| !input_indexes.contains_key(&to_column_id(column)));
            let reached: Vec<_> =
                traced.into_iter().filter_map(|found| input_indexes.get(&to_column_id(found))).collect();
            let is_compared = !reached.is_empty() || !stores_inputs && !grain.includes_column(column);
            if is_compared && !grain.key.columns.contains(&column.name) {
                columns.push(column);
            }
            stored_inputs.extend(reached.into_iter().flatten());
        }
        Self { columns, is_complete: stored_inputs.len() == inputs.len(), rehash }
    }

    /// Returns a condition that is true where `S` and `T` are equal in every column.
    pub fn is_equal(&self) -> Sql {
        all(self.columns.iter().map(|column| column.build_equality(sql!("S"), sql!("T"))))
    }

    /// Returns a condition that is true where `T` may be `S` as it was stored before a column was added or widened.
    pub fn is_earlier_form(&self) -> Sql {
        all(self.columns.iter().map(|column| {
            let rounded: Vec<Sql> = match column.data_type {
                DataType::Number { scale, .. } => (0..scale).map(|scale| sql!("ROUND(S.{column}, {scale})")).collect(),
                DataType::Timestamp { .. } => [sql!("DAY"), sql!("SECOND"), sql!("MILLISECOND")]
                    .map(|part| sql!("DATE_TRUNC({part}, S.{column})"))
                    .into(),
                _ => Vec::new(),
            };
            let unrounded = [column.build_equality(sql!("S"), sql!("T")), sql!("T.{column} IS NULL")];
            any(unrounded.into_iter().chain(rounded.iter().map(|value| sql!("T.{column} = {value}"))))
        }))
    }
}

impl Rehash {
    /// Returns `None` unless one stage computes `hashdiff` and the table stores at least one of its inputs.
    fn new(grain: &Grain<'_>, hashdiff: &Column) -> Option<Self> {
        let node = grain.node;
        let copies = trace_copies((node, hashdiff)).into_iter();
        let stages: Vec<_> = copies.filter_map(|column| Some((column, HashDefinition::find(column)?))).collect();
        let [((stage, hash_column), definition)] = *stages else { return None };
        let mut stored_copies: HashMap<&Name, &Column> = HashMap::new();
        for column in &node.columns {
            let original = trace_ancestry(node, column).find(|(owner, _)| owner.index == stage.index);
            stored_copies.extend(original.map(|(_, original)| (&original.name, column)));
        }
        let to_input = |(name, data_type): &(Name, DataType)| {
            let column = stored_copies.get(name).filter(|column| has_same_text(&column.data_type, data_type))?;
            Some(Input { value: sql!("T.{column}"), data_type: data_type.clone() })
        };
        let inputs: Vec<Input> = definition.inputs.iter().filter_map(to_input).collect();
        if inputs.is_empty() {
            return None;
        }
        let hasher = Hasher::new(Standards::from_node(node), HashKind::Hashdiff, &hash_column.data_type);
        let hash = if definition.multi_active_keys.is_empty() {
            hasher.hash_row(&inputs)
        } else {
            let to_member = |name| stored_copies.get(name).map(|column| sql!("T.{column}"));
            let members: Vec<Sql> = definition.multi_active_keys.iter().map(to_member).collect::<Option<_>>()?;
            let group = sql!("{key}, T.{grain.loaded}", key = grain.key.qualify_columns(&sql!("T")));
            hasher.hash_group(&hasher.build_member_text(&inputs), &group, members.into_iter())
        };
        has_same_text(&hashdiff.data_type, &hash_column.data_type).then(|| Self {
            matches_stored: sql!("T.{hashdiff} = {hash}"),
            has_all_inputs: inputs.len() == definition.inputs.len(),
            is_group: !definition.multi_active_keys.is_empty(),
        })
    }
}

/// Returns `true` if a value has the same text, and so the same hash, in the types `left` and `right`.
fn has_same_text(left: &DataType, right: &DataType) -> bool {
    match (left, right) {
        (DataType::Text { .. }, DataType::Text { .. }) | (DataType::Binary { .. }, DataType::Binary { .. }) => true,
        (DataType::Number { scale: left, .. }, DataType::Number { scale: right, .. }) => left == right,
        _ => left == right,
    }
}

/// Returns the inputs of the expressions that compute `hash`, in whichever nodes they are.
fn find_hash_inputs(hash: NodeColumn<'_>) -> Vec<NodeColumn<'_>> {
    trace_copies(hash).into_iter().filter(|(_, column)| column.copy_of.is_none()).flat_map(list_inputs).collect()
}

/// Returns the columns that can change while `hashdiff`, the `grain` and the `tracked` columns stay the same.
pub(crate) fn find_untracked_columns<'a>(grain: &Grain<'a>, hashdiff: &'a Column, tracked: &[Name]) -> Vec<&'a Column> {
    let node = grain.node;
    if find_hash_inputs((node, hashdiff)).is_empty() {
        return Vec::new();
    }
    let is_tracked = |column: &&Column| {
        column.name == hashdiff.name || grain.includes_column(column) || tracked.contains(&column.name)
    };
    let tracked_columns = node.columns.iter().filter(is_tracked).map(|column| (node, column));
    let determinants = tracked_columns.flat_map(|column| find_hash_inputs(column).into_iter().chain([column]));
    let determined: HashSet<ColumnId<'a>> = determinants.flat_map(trace_copies).map(to_column_id).collect();
    node.columns.iter().filter(|column| reads_source_column((node, column), &determined)).collect()
}
