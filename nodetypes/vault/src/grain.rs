//! The columns that identify a vault table's rows, and the reading of its source.

use nodetype::ddl::ColumnDef;
use nodetype::sql::{all, any, list};
use nodetype::{Column, ColumnRef, Columns, Load, Name, Node, ObjectName, Problem, Problems, Sql, ToSql, sql};

use crate::entity::Entity;
use crate::standard_column::StandardColumn;
use crate::standards::Standards;

/// The columns that identify the entity that a row describes. Renders in SQL as a column list.
#[derive(Clone, Debug, Default)]
pub struct Key {
    /// The columns, in order.
    pub columns: Vec<Name>,
    /// The key is unhashed source data, so it may contain NULL, which then matches NULL.
    pub is_natural: bool,
}

impl Key {
    /// Creates a key from the hash key `column`.
    pub fn from_hash_key(column: &ColumnRef) -> Self {
        Self { columns: vec![Name::clone(column)], is_natural: false }
    }

    /// Creates a natural key from `columns`.
    pub fn from_natural_key(columns: &Columns) -> Self {
        Self { columns: columns.names(), is_natural: true }
    }

    /// Returns a condition that is true where the rows `left` and `right` have the same key.
    pub fn build_equality(&self, left: &Sql, right: &Sql) -> Sql {
        self.same_as(left, self, right)
    }

    /// Like [`build_equality`](Self::build_equality), where the row `right` has the key columns of `other`.
    pub fn same_as(&self, left: &Sql, other: &Self, right: &Sql) -> Sql {
        let equals = if self.is_natural { sql!("IS NOT DISTINCT FROM") } else { sql!("=") };
        let by_name = self.columns.iter().all(|column| other.columns.contains(column));
        let pairs = self.columns.iter().zip(if by_name { &self.columns } else { &other.columns });
        all(pairs.map(|(one, two)| sql!("{left}.{one} {equals} {right}.{two}")))
    }

    /// Returns the key's columns, each qualified with `alias`.
    pub fn qualify_columns(&self, alias: &Sql) -> Sql {
        list(self.columns.iter().map(|column| sql!("{alias}.{column}")))
    }
}

impl ToSql for Key {
    fn write_sql(&self, out: &mut Sql) {
        out.push(&self.columns);
    }
}

/// A vault table's key, with its load timestamp and record source.
#[derive(Clone, Debug)]
pub struct Grain<'a> {
    /// The table's node.
    pub node: &'a Node,
    /// The table's key.
    pub key: Key,
    /// The load timestamp column.
    pub loaded: &'a Column,
    /// The record source column, if any.
    pub source: Option<&'a Column>,
}

/// Marks a node whose loads must read every row of a delivery.
struct WholeDeliveries;

impl<'a> Grain<'a> {
    /// Returns the grain of `node` with `key`, or `None` if `node` has no load timestamp, which fails its check.
    pub fn from_node(node: &'a Node, key: Key) -> Option<Self> {
        Some(Self {
            node,
            key,
            loaded: StandardColumn::LoadTimestamp.find(node)?,
            source: StandardColumn::RecordSource.find(node),
        })
    }

    /// Returns the grain of `node` if it has declared an [`Entity`].
    pub fn from_declared_node(node: &'a Node) -> Option<Self> {
        Self::from_node(node, Entity::from_node(node)?.key.clone())
    }

    /// Returns `true` if `column` is part of the key, the load timestamp or the record source.
    pub fn includes_column(&self, column: &Column) -> bool {
        self.key.columns.contains(&column.name)
            || self.source.into_iter().chain([self.loaded]).any(|own| own.name == column.name)
    }

    /// Checks that the key and the load timestamp are usable.
    pub fn check(node: &Node, key: &Key, problems: &mut Problems) {
        let Some(loaded) = StandardColumn::LoadTimestamp.find(node) else { return };
        if !loaded.data_type.is_time() && !node.is_view() {
            let problem = Problem::new(format!("`{}` is a {} column", loaded.name, loaded.data_type));
            problems.report_error_at(loaded.line, problem.help("a load timestamp must be a TIMESTAMP"));
        }
        for column in key.columns.iter().filter_map(|name| node.find_column(name)) {
            let is_standard_column =
                StandardColumn::RecordSource.find(node).into_iter().chain([loaded]).any(|own| own.name == column.name);
            if is_standard_column || column.system.is_some() || column.data_type.is_spatial() {
                let problem = Problem::new(format!("`{}` cannot be part of the key", column.name));
                problems.report_error_at(
                    column.line,
                    problem.help("name the columns that identify what the rows are about"),
                );
            }
        }
    }

    /// Declares that a row's absence from a delivery is significant, so `incremental` must not read a partial delivery.
    pub fn declare_whole_deliveries(node: &mut Node) {
        let cut_at = node.settings.incremental.as_ref().map(|incremental| &*incremental.column);
        node.settings.deletes_by_absence =
            cut_at != StandardColumn::LoadTimestamp.find(node).map(|loaded| &loaded.name);
        node.settings.extensions.insert(WholeDeliveries);
    }

    /// Returns `true` if the node has [declared](Self::declare_whole_deliveries) that it reads whole deliveries.
    pub(crate) fn has_whole_deliveries(&self) -> bool {
        self.node.settings.extensions.get::<WholeDeliveries>().is_some()
    }

    /// Returns the key's columns.
    pub fn key_columns(&self) -> impl Iterator<Item = &'a Column> + Clone {
        self.key.columns.iter().filter_map(|name| self.node.find_column(name))
    }

    /// Returns a condition that is true for a row that is not a ghost record.
    pub fn is_real(&self) -> Sql {
        Standards::from_node(self.node).is_real_timestamp(self.loaded, &self.loaded.data_type)
    }

    /// Returns a subquery for the table's latest load timestamp, excluding ghost records.
    pub fn select_latest_timestamp(&self) -> Sql {
        let (Self { node, loaded, .. }, is_real) = (self, self.is_real());
        let beginning = Standards::from_node(node).beginning_of_time;
        sql!("(SELECT COALESCE(MAX({loaded}), {beginning}) FROM {node.object} WHERE {is_real})")
    }

    /// Returns a statement that clears `side_table` if the table is empty, as its rows are then obsolete.
    pub fn clear_if_emptied(&self, side_table: &ObjectName) -> Sql {
        sql!("DELETE FROM {side_table} WHERE (SELECT COUNT(*) FROM {self.node.object}) = 0")
    }

    /// Copies the rows of `query` to a scratch table. Fails the load on a NULL hash key, timestamp or `required` value.
    pub fn stage_source(
        &self,
        load: &mut Load<'_>,
        columns: Vec<ColumnDef>,
        query: &Sql,
        required: Option<&Column>,
    ) -> ObjectName {
        let batch = load.create_scratch_table("BATCH", columns);
        load.stage("Read Source").prepare(sql!("INSERT INTO {batch}\n{query}"));
        let hashed = self.key_columns().filter(|_| !self.key.is_natural);
        let required: Vec<&Column> = hashed.chain([self.loaded]).chain(required).collect();
        let names = required.iter().map(|column| column.name.as_str()).collect::<Vec<_>>().join(" or ");
        load.stage("Check Source").add_guard(
            sql!(
                "SELECT {shown} FROM {batch} WHERE {is_null}",
                shown = list(self.node.selected_columns()),
                is_null = any(required.iter().map(|column| sql!("{column} IS NULL")))
            ),
            Problem::new(format!("the source has rows whose {names} is NULL"))
                .help("give them a value, or filter them out"),
        );
        batch
    }

    /// Returns deterministic sort keys for rows `alias` that have the same key and timestamp.
    pub fn build_tie_breaker(&self, alias: &Sql) -> Sql {
        let others = self.node.selected_columns().filter(|column| !self.includes_column(column));
        let order = [self.loaded].into_iter().chain(self.source).chain(others);
        list(order.map(|column| sql!("{value} NULLS LAST", value = column.build_comparable_value(alias))))
    }
}

/// Adds the statement that inserts the rows of `query`, which must select all the node's columns in order.
pub fn insert(load: &mut Load<'_>, query: &Sql) {
    load.write(load.insert(None, query));
}
