//! The loader of derived tables.

use nodetype::ddl::ColumnDef;
use nodetype::sql::{all, any, list};
use nodetype::{Column, DataType, Load, Name, Node, Sql, sql};

use crate::empty_source::EmptySourceOptions;
use crate::entity::{Entity, Role};
use crate::grain::{Grain, insert};
use crate::standards::{Ghost, Standards};

/// Makes the table equal to its source, and writes only the rows that differ. Rows are matched by `unique_key`.
///
/// Unless `prunes` is set, a stored row that is absent from the source is kept.
pub fn synchronize_table(load: &mut Load<'_>, prunes: bool, empty_source: &EmptySourceOptions) {
    let (node, this) = (load.node, load.this());
    let is_real = build_real_row_condition(node);
    guard_satellites(load, &is_real, empty_source);
    let is_key = |column: &&Column| node.settings.unique_key.contains(&column.name);
    let same_key =
        |left: Sql| all(node.columns.iter().filter(is_key).map(|column| column.build_equality(&left, sql!("T"))));
    let others = node.columns.iter().filter(|column| !is_key(column));
    let differs = others.map(|column| column.build_inequality(sql!("S"), sql!("T")));
    let value = |column: &Column| match is_key(&column) {
        true => sql!("COALESCE(S.{column}, T.{column})"),
        false => sql!("S.{column}"),
    };
    let mut columns = ColumnDef::holding(&node.columns);
    columns.extend(["$WANTED", "$STORED"].map(|flag| ColumnDef::new(Name::exact(flag), DataType::Boolean)));
    let delta = load.create_scratch_table("DELTA", columns);
    let find = sql!(
        "INSERT INTO {delta}\n\
         SELECT {values}, S.\"$WANTED\", T.\"$STORED\"\n\
         FROM (SELECT S.*, TRUE AS \"$WANTED\" FROM (\n{source}\n) AS S) AS S\n\
         {join} JOIN (SELECT T.*, TRUE AS \"$STORED\" FROM {this} AS T) AS T ON {same_key}\n\
         WHERE S.\"$WANTED\" IS NULL OR T.\"$STORED\" IS NULL OR {differs}",
        values = list(node.columns.iter().map(value)),
        source = load.source(),
        join = if prunes { sql!("FULL") } else { sql!("LEFT") },
        same_key = same_key(sql!("S")),
        differs = any(differs),
    );
    load.stage("Find Changes").prepare(find);
    load.stage("Delete Outdated Rows").write(sql!(
        "DELETE FROM {this} AS T USING {delta} AS D\nWHERE D.\"$STORED\" AND {same_key}",
        same_key = same_key(sql!("D"))
    ));
    let rows = sql!("SELECT {columns} FROM {delta} WHERE \"$WANTED\"", columns = list(&node.columns));
    insert(load.stage("Insert Rows"), &rows);
    let deleted_rows = sql!(
        "SELECT {key} FROM {delta} WHERE {is_real} AND NOT EXISTS (SELECT 1 FROM {this} WHERE {is_real})",
        key = list(&node.settings.unique_key),
    );
    empty_source.emit_guard(load, deleted_rows, "the join of the inputs is empty, so every row would be deleted");
}

/// Returns a condition that is false for the rows of a ghost key.
///
/// Unlike `real_rows`, it is also false for a natural key such as `0` or `u`, which at worst protects one row less.
fn build_real_row_condition(node: &Node) -> Sql {
    let is_natural_key = |column: &&Column| {
        let upstream = column.copy_of.and_then(|origin| node.find_upstream_column(origin));
        upstream.and_then(|(parent, input)| Some((Entity::from_node(parent)?, input))).is_some_and(|(entity, input)| {
            entity.role == Role::Keys && entity.key.is_natural && entity.key.columns.contains(&input.name)
        })
    };
    let differs_from = |ghost| {
        let to_condition = |column: &Column| {
            sql!(
                "{column} IS DISTINCT FROM {value}",
                value = Standards::from_node(node).build_ghost_value(ghost, &column.data_type)
            )
        };
        let conditions: Vec<Sql> = node.columns.iter().filter(is_natural_key).map(to_condition).collect();
        (!conditions.is_empty()).then(|| any(conditions))
    };
    all(node.settings.real_rows.clone().into_iter().chain(Ghost::ALL.into_iter().filter_map(differs_from)))
}

/// Fails the load if the table has values from a satellite that is empty now.
fn guard_satellites(load: &mut Load<'_>, is_real: &Sql, empty_source: &EmptySourceOptions) {
    let node = load.node;
    let is_satellite = |grain: &Grain<'_>| {
        Entity::from_node(grain.node).is_some_and(|entity| matches!(entity.role, Role::Versions | Role::Groups))
    };
    for satellite in node.parents.iter().filter_map(|parent| Grain::from_declared_node(parent)).filter(is_satellite) {
        let has_value = |column: &Column| {
            let (parent, input) = node.find_upstream_column(*column.inputs.first()?)?;
            let is_pointer = input.name == satellite.loaded.name;
            let is_copy = column.copy_of.is_some() && !satellite.includes_column(input);
            let is_real = is_pointer.then(|| Standards::from_node(node).is_real_timestamp(column, &column.data_type));
            let conditions = [sql!("{column} IS NOT NULL")].into_iter().chain(is_real);
            (parent.index == satellite.node.index && (is_pointer || is_copy)).then(|| all(conditions))
        };
        let query = sql!(
            "SELECT {key} FROM {node.object} WHERE {is_real} AND {has_value}\n\
             AND NOT EXISTS (SELECT 1 FROM {satellite.node.object} WHERE {is_real_version})",
            key = list(&node.settings.unique_key),
            has_value = any(node.columns.iter().filter_map(has_value)),
            is_real_version = satellite.is_real(),
        );
        empty_source.emit_guard(
            load,
            query,
            format!("`{}` is empty, so its values would be deleted", satellite.node.key),
        );
    }
}
