//! The query of a stage.

use std::collections::HashMap;

use nodetype::sql::{cast, lines, list};
use nodetype::{Column, Context, DataType, Name, Node, Sql, sql};
use nodetype_vault::{Ghost, HashKind, Hasher, StandardColumn, Standards};

use crate::VaultStage;
use crate::hashes::{Hash, MultiActive};

/// The SQL of each hash column, by its folded name.
type HashValues = HashMap<Name, Sql>;

impl VaultStage {
    pub(crate) fn build_query(&self, context: &Context<'_>) -> Sql {
        let node = context.node;
        let mut rows = context.source();
        if let Some(clock) =
            node.columns.iter().find(|column| StandardColumn::LoadTimestamp.is(column) && !column.is_selected())
        {
            rows = append_columns(&rows, [sql!("{now} AS {clock}", now = cast(context.now(), &clock.data_type))]);
        }
        let mut hashes = HashValues::new();
        for (hash, hasher) in self.list_hashers(node) {
            hashes.insert(hash.name.to_folded(), hasher.hash_row(&hash.list_inputs(node)));
        }
        if let Some(grouping) = &self.hashes.multi_active {
            rows = self.hash_groups(node, grouping, &rows, &mut hashes);
        }
        let item = |column: &Column| match hashes.get(&column.name.to_folded()) {
            Some(hash) => sql!("{hash} AS {column}"),
            None => sql!("{column}"),
        };
        let mut query = sql!("SELECT\n  {items}\nFROM (\n{rows}\n) AS S", items = lines(node.columns.iter().map(item)));
        for ghost in Ghost::ALL.into_iter().filter(|_| self.ghost_records) {
            let value =
                |column: &Column| build_ghost_value(node, ghost, column, hashes.contains_key(&column.name.to_folded()));
            query.push(&sql!("\nUNION ALL\nSELECT {values}", values = list(node.columns.iter().map(value))));
        }
        query
    }

    fn list_hashers<'a>(&'a self, node: &'a Node) -> impl Iterator<Item = (Hash<'a>, Hasher<'a>)> {
        self.hashes.all().filter_map(|hash| {
            let hasher = hash.to_hasher(node, &node.find_column(&hash.name)?.data_type);
            Some((hash, hasher))
        })
    }

    /// Replaces each hashdiff in `hashes` with its group's hash, and returns `rows` with the required helper columns.
    fn hash_groups(&self, node: &Node, grouping: &MultiActive, rows: &Sql, hashes: &mut HashValues) -> Sql {
        let value_of = |name: &Name| hashes.get(&name.to_folded()).cloned().unwrap_or_else(|| sql!("{name}"));
        let members = || (1..=grouping.keys.len()).map(|index| sql!("\"$MEMBER{index}\""));
        let mut helpers = vec![sql!("{key} AS \"$GROUP\"", key = value_of(&grouping.hash_key))];
        let named = |(key, member)| sql!("{value} AS {member}", value = value_of(key));
        helpers.extend(grouping.keys.iter().map(AsRef::as_ref).zip(members()).map(named));
        let group = sql!("\"$GROUP\", {loaded}", loaded = StandardColumn::LoadTimestamp.find(node));
        let mut copies = Vec::new();
        for (index, (hash, hasher)) in
            self.list_hashers(node).filter(|(hash, _)| hash.kind == HashKind::Hashdiff).enumerate()
        {
            let mut text = sql!("\"$TEXT{index}\"");
            helpers.push(sql!("{value} AS {text}", value = hasher.build_member_text(&hash.list_inputs(node))));
            if !hasher.counts_repeats() {
                copies.push(sql!(
                    "IFF(ROW_NUMBER() OVER (PARTITION BY {group}, {members}, {text} ORDER BY {text} NULLS LAST) = 1, \
                     {text}, NULL) AS \"$ONCE{index}\"",
                    members = list(members())
                ));
                text = sql!("\"$ONCE{index}\"");
            }
            hashes.insert(hash.name.to_folded(), hasher.hash_group(&text, &group, members()));
        }
        let rows = append_columns(rows, helpers);
        if copies.is_empty() { rows } else { append_columns(&rows, copies) }
    }
}

fn append_columns(rows: &Sql, items: impl IntoIterator<Item = Sql>) -> Sql {
    sql!("SELECT\n  S.*,\n  {items}\nFROM (\n{rows}\n) AS S", items = lines(items))
}

fn build_ghost_value(node: &Node, ghost: Ghost, column: &Column, is_hash: bool) -> Sql {
    let (standards, data_type) = (Standards::from_node(node), &column.data_type);
    if is_hash || !column.recipes.is_empty() {
        return standards.build_ghost_key(ghost, data_type);
    }
    let value = match column.not_null && !node.is_view() {
        true => standards.build_non_null_ghost_value(ghost, data_type),
        false => standards.build_ghost_value(ghost, data_type),
    };
    // A bare -1 would widen the column.
    if matches!(data_type, DataType::Number { .. }) { cast(value, data_type) } else { value }
}
