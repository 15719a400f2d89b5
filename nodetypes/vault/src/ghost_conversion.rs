//! Ghost values for the columns whose type cannot store the stage's ghost values.

use nodetype::sql::cast;
use nodetype::{Column, DataType, Node, Snippet, Sql, sql};

use crate::lineage::{HashDefinition, StageDefinition, list_inputs, trace_copies};
use crate::standard_column::StandardColumn;
use crate::standards::{Ghost, Standards};

/// Rewrites the expressions of the table `node` so that each ghost record gets values that fit its columns.
pub(crate) fn convert_ghost_values(node: &mut Node) {
    let Some(loaded) = StandardColumn::LoadTimestamp.find(node).filter(|_| !node.is_view()) else { return };
    let convert = |(index, column): (usize, &Column)| {
        let mut source_types = vec![&column.source_type];
        if column.copy_of.is_some() && node.has_several_sources() {
            source_types.extend(list_inputs((node, column)).into_iter().map(|(_, input)| &input.data_type));
        }
        let conversion = GhostConversion::new((node, column), column, &source_types, loaded)?;
        let exprs = column.exprs.iter().zip(&loaded.exprs).map(|(expr, loaded)| conversion.apply(expr, &loaded.sql));
        Some((index, exprs.collect::<Vec<_>>()))
    };
    let converted: Vec<_> = node.columns.iter().enumerate().filter_map(convert).collect();
    for (index, exprs) in converted {
        node.columns[index].exprs = exprs;
    }
}

/// Replaces a column's ghost values with those of its own type, before the cast to that type.
pub(crate) struct GhostConversion {
    /// For each ghost record, its load timestamp and its value.
    cases: [(Sql, Sql); 2],
    /// The type of the expression: text if the source or the target is, as all ghost values have a text form.
    result_type: DataType,
    /// The source's ghost values are NULL, which the target rejects. Only a NULL is replaced.
    fills_nulls: bool,
}

impl GhostConversion {
    /// Returns `None` unless `column` has ghost values, of one of `source_types`, that `target` cannot store. `loaded`
    /// is the load timestamp of `node`.
    pub fn new(
        (node, column): (&Node, &Column),
        target: &Column,
        source_types: &[&DataType],
        loaded: &Column,
    ) -> Option<Self> {
        let (standards, target_type) = (Standards::from_node(node), &target.data_type);
        let fills_nulls =
            target.not_null && source_types.iter().all(|source_type| standards.has_null_ghost_values(source_type));
        let is_text = |data_type: &DataType| matches!(data_type, DataType::Text { .. });
        let overflows = |source_type: &&DataType| !standards.ghost_values_fit(source_type, target_type);
        let is_needed =
            if is_text(target_type) { source_types.iter().any(overflows) } else { source_types.iter().all(overflows) };
        if !is_needed && !fills_nulls || column.name == loaded.name || !column.is_selected() {
            return None;
        }
        let has_ghosts = |(owner, _): &(&Node, &Column)| {
            owner.index != node.index
                && owner.settings.extensions.get::<StageDefinition>().is_some_and(|stage| stage.has_ghost_records)
        };
        let is_hash = trace_copies((node, column)).into_iter().any(|copy| HashDefinition::find(copy).is_some());
        if is_hash || !trace_copies((node, loaded)).iter().any(has_ghosts) {
            return None;
        }
        let has_text = is_text(target_type) || source_types.iter().any(|source_type| is_text(source_type));
        let result_type = match source_types {
            [DataType::Variant, ..] if fills_nulls => DataType::Variant,
            _ if has_text => DataType::TEXT,
            _ if fills_nulls => target_type.clone(),
            _ => DataType::Unknown,
        };
        let time_type = if loaded.source_type.is_time() { &loaded.source_type } else { &loaded.data_type };
        let cases = Ghost::ALL.map(|ghost| {
            let value = match target.not_null {
                true => standards.build_non_null_ghost_value(ghost, target_type),
                false => standards.build_ghost_value(ghost, target_type),
            };
            (standards.build_ghost_value(ghost, time_type), cast(value, &result_type))
        });
        Some(Self { cases, result_type, fills_nulls })
    }

    /// Returns `expr` with its ghost values replaced. `load_timestamp` is evaluated in the same select list.
    pub fn apply(&self, expr: &Snippet, load_timestamp: &Sql) -> Snippet {
        let [(unknown_time, unknown), (error_time, error)] = &self.cases;
        let cases = sql!("CASE {load_timestamp} WHEN {unknown_time} THEN {unknown} WHEN {error_time} THEN {error}");
        let value = cast(&expr.sql, &self.result_type);
        let sql =
            if self.fills_nulls { sql!("COALESCE({value}, {cases} END)") } else { sql!("{cases} ELSE {value} END") };
        Snippet { sql, template: Some(expr.written().to_owned()), ..*expr }
    }
}
