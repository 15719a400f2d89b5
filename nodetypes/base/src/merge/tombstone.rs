//! The closed row that records a soft delete which arrives before its key's insert.

use nodetype::sql::cast;
use nodetype::{Column, DataType, Sql, sql};

use super::Merge;
use crate::date_time_literal::DateTimeLiteral;

impl Merge<'_> {
    /// Returns a condition that is true for the first event `S` of an unknown key whose events are all deletes, or
    /// `None` if the load stores no tombstones.
    pub(super) fn opens_tombstone(&self, in_order: &Sql) -> Option<Sql> {
        self.stores_tombstones().then(|| {
            sql!(
                "NOT S.\"$KNOWN\" AND MIN(S.\"$DELETE\") OVER ({by_key}) AND ROW_NUMBER() OVER ({in_order}) = 1",
                by_key = self.build_key_partition()
            )
        })
    }

    /// Returns the value of `column` in the delta for a row `S` of `$VERSIONS`.
    ///
    /// Many change feeds send only the key with a delete, so a tombstone gets a placeholder in a `NOT NULL` column.
    pub(super) fn build_delta_value(&self, column: &Column) -> Sql {
        let is_in = |columns: &[&Column]| columns.iter().any(|other| other.name == column.name);
        let needs_placeholder = self.stores_tombstones() && column.not_null && !is_in(&self.key) && !is_in(&self.order);
        match needs_placeholder.then(|| get_placeholder(column)).flatten() {
            Some(value) => sql!("IFF(S.{column} IS NULL AND NOT S.\"$HAS_DATA\", {value}, S.{column})"),
            None => sql!("S.{column}"),
        }
    }
}

/// Returns the default of `column`, or else the empty value of its type.
fn get_placeholder(column: &Column) -> Option<Sql> {
    let value = match (&column.default, &column.data_type) {
        (Some(default), _) => default.sql.clone(),
        (None, DataType::Text { .. }) => sql!("''"),
        (None, DataType::Binary { .. }) => sql!("TO_BINARY('', 'HEX')"),
        (None, DataType::Number { .. } | DataType::Float) => sql!("0"),
        (None, DataType::Boolean) => sql!("FALSE"),
        (None, DataType::Date | DataType::Timestamp { .. }) => sql!("{start}", start = DateTimeLiteral::START_OF_1900),
        (None, DataType::Time { .. }) => sql!("'00:00:00'"),
        (None, DataType::Variant | DataType::Object) => sql!("OBJECT_CONSTRUCT()"),
        (None, DataType::Array) => sql!("ARRAY_CONSTRUCT()"),
        (None, _) => return None,
    };
    Some(cast(value, &column.data_type))
}
