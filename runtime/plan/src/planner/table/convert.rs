//! Converts stored values to another type, and detects lossy conversions.

use nodetype::sql::{any, cast};
use nodetype::{DataType, Name, Sql, Zone, sql};

/// The number of digits that a `FLOAT` is guaranteed to preserve.
const FLOAT_DIGITS: u32 = 15;

/// Returns `true` if Snowflake's `SET DATA TYPE` changes `from` to `to` regardless of the stored values.
pub(super) fn is_in_place(from: &DataType, to: &DataType) -> bool {
    match (from, to) {
        (DataType::Text { length: old }, DataType::Text { length: new }) => old <= new,
        (DataType::Number { precision: old, scale }, DataType::Number { precision: new, scale: new_scale }) => {
            old <= new && scale == new_scale
        }
        _ => from == to,
    }
}

/// Returns the SQL that converts `column` from type `from` to type `to`.
pub(super) fn convert_value(column: &Name, from: &DataType, to: &DataType) -> Sql {
    match (from, to) {
        _ if is_in_place(from, to) => sql!("{column}"),
        (DataType::Text { .. }, DataType::Text { length }) => sql!("LEFT({column}, {length})"),
        (DataType::Geography | DataType::Geometry, _) => cast(sql!("ST_ASWKT({column})"), to),
        _ => cast(column, to),
    }
}

/// Returns a SQL condition that is true for a value that the conversion rounds or truncates.
pub(super) fn changes_value(column: &Name, from: &DataType, to: &DataType) -> Sql {
    let new = convert_value(column, from, to);
    let differs_as = |wider: &DataType| sql!("{new} <> {old}", new = cast(&new, wider), old = cast(column, wider));
    let loses_zeros = sql!("(TRIM({column}) LIKE '0_%' AND TRIM({column}) NOT LIKE '0.%')");
    match (from, to) {
        (DataType::Text { .. }, DataType::Text { length }) => sql!("LENGTH({column}) > {length}"),
        (DataType::Text { .. }, DataType::Number { precision, scale }) => {
            let finest = DataType::Number { precision: 38, scale: (38 - precision + scale).min(37) };
            any([differs_as(&finest), differs_as(&DataType::Float), loses_zeros])
        }
        (DataType::Text { .. }, DataType::Float) => {
            let digits = FLOAT_DIGITS;
            any([sql!("(LENGTH({column}) > {digits} AND CAST({new} AS VARCHAR) <> {column})"), loses_zeros])
        }
        (DataType::Text { .. }, DataType::Date | DataType::Timestamp { .. }) => {
            let zone = if let DataType::Timestamp { zone, .. } = to { *zone } else { Zone::None };
            let finest = |zone| differs_as(&DataType::Timestamp { zone, precision: 9 });
            any([finest(zone), finest(Zone::Offset)])
        }
        (DataType::Text { .. }, DataType::Time { .. }) => differs_as(&DataType::Time { precision: 9 }),
        (DataType::Text { .. }, DataType::Boolean) => sql!("FALSE"),
        // Rounding up may overflow the old type, so the value is not cast back.
        (DataType::Number { precision, scale }, DataType::Number { .. }) if *precision < 38 => {
            differs_as(&DataType::Number { precision: 38, scale: *scale })
        }
        // These types cannot be compared, so any value may change.
        _ if [from, to].iter().any(|side| side.is_spatial() || matches!(side, DataType::Other(_))) => {
            sql!("{column} IS NOT NULL")
        }
        _ => sql!("{back} IS DISTINCT FROM {column}", back = cast(&new, from)),
    }
}
