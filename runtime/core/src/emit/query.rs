//! The source query, which every node type shares.

use crate::column::Column;
use crate::name::ObjectName;
use crate::node::Node;
use crate::options::{Lookback, MultiSource, OrderBy};
use crate::sql;
use crate::sql::{Sql, all, cast, cast_in_utc, join, lines, list};

/// The source of the current time in SQL.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clock {
    /// The warehouse's clock, for SQL whose execution time is unknown.
    Live,
    /// The run timestamp, in UTC.
    Fixed(jiff::civil::DateTime),
}

/// A node whose SQL is being written.
#[derive(Clone, Copy, Debug)]
pub struct Context<'a> {
    /// The node.
    pub node: &'a Node,
    /// The source of the current time.
    pub clock: Clock,
}

impl<'a> Context<'a> {
    /// Returns the node's table or view.
    pub fn this(&self) -> &'a ObjectName {
        &self.node.object
    }

    /// Returns the time in UTC, as a timestamp without a zone.
    pub fn now(&self) -> Sql {
        match self.clock {
            Clock::Live => sql!("SYSDATE()"),
            Clock::Fixed(run_timestamp) => sql!("{run_timestamp}"),
        }
    }

    /// Builds the value in a new row of a `column` that no source supplies.
    pub fn build_default_value(&self, column: &Column) -> Sql {
        column.system.map_or_else(|| sql!("NULL"), |system| system.value_at(&self.now()))
    }

    /// Returns the columns that an insert fills: all but an identity.
    pub fn targets(&self) -> Sql {
        list(self.node.columns.iter().filter(|column| !column.is_identity()))
    }

    /// Returns the values of the [`targets`](Self::targets) in a new row, as a select list over
    /// [`source`](Self::source).
    pub fn values(&self) -> Sql {
        let value = |column: &Column| match column.is_selected() {
            true => sql!("{column}"),
            false => sql!("{value} AS {column}", value = self.build_default_value(column)),
        };
        lines(self.node.columns.iter().filter(|column| !column.is_identity()).map(value))
    }

    /// Returns the rows of all sources: the [selected columns](Node::selected_columns), under their names and in their
    /// types.
    ///
    /// In an incremental node they are the new rows, which the load's first stage has copied to a scratch table.
    pub fn source(&self) -> Sql {
        if self.node.settings.incremental.is_some() {
            self.select_snapshot(None)
        } else {
            self.select_unfiltered_sources()
        }
    }

    /// Like [`source`](Self::source), even where the node is incremental.
    pub fn select_unfiltered_sources(&self) -> Sql {
        let one = |index| self.select_whole_source(index);
        let union = match self.node.settings.multi_source {
            MultiSource::Union => "\nUNION\n",
            MultiSource::UnionAll | MultiSource::Insert => "\nUNION ALL\n",
        };
        match self.node.sources.len() {
            1 => one(0),
            count => join(union, (0..count).map(|index| sql!("({query})", query = one(index)))),
        }
    }

    /// Like [`source`](Self::source), for one of the node's sources.
    ///
    /// The user's query is nested unchanged inside the casts, which preserves its aliases, positions and `QUALIFY`.
    pub fn select_one_source(&self, index: usize) -> Sql {
        match self.node.settings.incremental {
            Some(_) => self.select_snapshot(Some(index)),
            None => self.select_whole_source(index),
        }
    }

    /// Builds the condition that `column` of a row `S` is at least the table's latest value minus `lookback`, or that
    /// either is NULL.
    ///
    /// Reserved and future-dated rows are excluded from the latest value, because they would filter out new rows.
    pub fn is_recent(&self, column: &Column, lookback: Lookback) -> Sql {
        self.is_recent_among(column, lookback, None)
    }

    /// Like [`is_recent`](Self::is_recent), where only the stored rows `T` that meet a condition count.
    pub fn is_recent_among(&self, column: &Column, lookback: Lookback, condition: Option<Sql>) -> Sql {
        let earliest = lookback.subtract_from(sql!("MAX({column})"), &column.data_type);
        let counted = all([self.counts_towards_latest(column)].into_iter().chain(condition));
        Self::is_at_least(column, &sql!("(SELECT {earliest} FROM {this} AS T WHERE {counted})", this = self.this()))
    }

    /// Builds a condition that is true where `column` of a row `S` is at least `lower_bound`, and where either is NULL.
    pub(super) fn is_at_least(column: &Column, lower_bound: &Sql) -> Sql {
        sql!("(S.{column} >= {lower_bound} OR S.{column} IS NULL OR {lower_bound} IS NULL)")
    }

    /// Builds a condition that is true for a stored row that is neither reserved nor in the future.
    pub(super) fn counts_towards_latest(&self, column: &Column) -> Sql {
        all([self.build_not_future_condition(column)].into_iter().chain(self.node.build_real_row_condition()))
    }

    /// Builds a condition that is false where `column` is later than the run timestamp.
    pub(super) fn build_not_future_condition(&self, column: &Column) -> Sql {
        all(column.data_type.is_time().then(|| sql!("{column} <= {now}", now = self.now())))
    }

    /// All rows of the source at `index`, even where the node is incremental.
    pub(super) fn select_whole_source(&self, index: usize) -> Sql {
        self.inline_views(self.select_from(index))
    }

    pub(super) fn select_from(&self, index: usize) -> Sql {
        let Node { settings, sources, .. } = self.node;
        let columns = self.node.selected_columns();
        let item = |column: &Column| match column.exprs.get(index).filter(|expr| !expr.sql.is_empty()) {
            Some(expr) => sql!("{expr.sql} AS {column}"),
            None => sql!("{value} AS {column}", value = self.build_default_value(column)),
        };
        let select = |is_distinct| if is_distinct { sql!("SELECT DISTINCT\n  ") } else { sql!("SELECT\n  ") };
        let listed = self.node.select_list(index);
        let needs_casts = listed.clone().any(|column| !column.is_selected() || column.needs_cast);
        let is_distinct_after_casts = settings.distinct && needs_casts && self.can_defer_distinct(index);
        let mut query = select(settings.distinct && !is_distinct_after_casts);
        query.push(&lines(listed.clone().map(item)));
        if let Some(source) = sources.get(index).filter(|source| !source.from.sql.is_empty()) {
            query.push_static("\nFROM ");
            query.push(&match settings.group_by_all {
                true => source.from.sql.with_clause(&sql!("GROUP BY ALL"), &["HAVING", "QUALIFY", "ORDER", "LIMIT"]),
                false => source.from.sql.clone(),
            });
        }
        if self.is_load() || settings.depends_on_column_order {
            query = self.node.expand_wildcards(query);
        }
        if !needs_casts {
            return query;
        }
        let typed = |column: &Column| match column.needs_cast {
            true => sql!("{value} AS {column}", value = self.cast_column(column, index)),
            false => sql!("{column}"),
        };
        let (select, items) = (select(is_distinct_after_casts), lines(columns.map(typed)));
        sql!("{select}{items}\nFROM (\n{query}\n) AS \"$RAW\"")
    }

    /// Returns `false` for the query of a deployed view or native object. The state stores a digest of that text.
    fn is_load(&self) -> bool {
        self.clock != Clock::Live || self.node.settings.loads_source
    }

    /// Returns whether `DISTINCT` can follow the casts of the source at `index`, and so compare in the target's types.
    fn can_defer_distinct(&self, index: usize) -> bool {
        const AFTER_DISTINCT: [&str; 6] = ["LIMIT", "FETCH", "UNION", "EXCEPT", "MINUS", "INTERSECT"];
        let source = self.node.sources.get(index);
        self.is_load() && source.is_none_or(|source| source.from.sql.find_keyword(&AFTER_DISTINCT).is_none())
    }

    /// Converts `column` of the source at `index` to its type. A load also applies UTC offsets and removes collations.
    fn cast_column(&self, column: &Column, index: usize) -> Sql {
        let data_type = &column.data_type;
        match column.zoned_sources.iter().find(|(source, _)| *source == index) {
            Some((_, source_type)) if self.is_load() => cast_in_utc(column, source_type, data_type),
            _ if self.is_load() && data_type.is_text() => sql!("COLLATE({text}, '')", text = cast(column, data_type)),
            _ => cast(column, data_type),
        }
    }

    /// Builds the `ORDER BY` of an insert, on its own line; empty if the node specifies no order.
    pub fn build_order_by(&self) -> Sql {
        // Only a Coalesce node passes `check` with a key that its type fills.
        let is_supplied = |key: &&OrderBy| !self.node.find_column(&key.column).is_some_and(Column::is_filled_by_type);
        let keys: Vec<&OrderBy> = self.node.settings.order_by.iter().filter(is_supplied).collect();
        if keys.is_empty() { Sql::default() } else { sql!("\nORDER BY {keys}") }
    }

    /// Builds an insert of `rows` in the node's order. Without `values`, `rows` must select the
    /// [`targets`](Self::targets).
    pub fn insert(&self, values: Option<Sql>, rows: &Sql) -> Sql {
        let (this, targets, order_by) = (self.this(), self.targets(), self.build_order_by());
        if values.is_none() && order_by.is_empty() {
            return sql!("INSERT INTO {this} ({targets})\n{rows}");
        }
        let values = values.unwrap_or_else(|| sql!("*"));
        sql!("INSERT INTO {this} ({targets})\nSELECT\n  {values}\nFROM (\n{rows}\n) AS \"$ROWS\"{order_by}")
    }

    /// Returns the usual query of a view: the sources, with the system columns around them.
    pub fn build_view_query(&self) -> Sql {
        let (source, columns) = (self.source(), &self.node.columns);
        if columns.iter().all(Column::is_selected) {
            return source;
        }
        let item = |column: &Column| {
            if column.is_selected() {
                return sql!("{column}");
            }
            let shown = column.system.is_some_and(|system| system.in_views);
            let value = if shown { self.build_default_value(column) } else { sql!("NULL") };
            sql!("{value} AS {column}", value = cast(value, &column.data_type))
        };
        sql!("SELECT\n  {items}\nFROM (\n{source}\n) AS \"$SOURCE\"", items = lines(columns.iter().map(item)))
    }
}
