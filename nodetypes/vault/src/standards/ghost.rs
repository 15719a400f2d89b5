//! The two rows that represent unknown and invalid keys.

use nodetype::sql::cast;
use nodetype::{Column, DataType, Sql, ToSql, sql};
use serde::Deserialize;

use super::Standards;

/// One of the two ghost records.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ghost {
    /// The record that a missing key references.
    Unknown,
    /// The record that an invalid key references.
    Error,
}

impl Ghost {
    /// Both ghost records.
    pub const ALL: [Self; 2] = [Self::Unknown, Self::Error];
}

impl Standards {
    /// Returns a condition that is false where `load_timestamp`, of type `data_type`, is that of a ghost record.
    pub fn is_real_timestamp(&self, load_timestamp: impl ToSql, data_type: &DataType) -> Sql {
        let data_type = if data_type.is_time() { data_type } else { &DataType::Unknown };
        is_none_of(load_timestamp, [self.beginning_of_time, self.end_of_time].map(|time| cast(time, data_type)))
    }

    /// Returns a condition that is false where the hash key `column` is that of a ghost record.
    pub fn is_real_hash_key(&self, column: &Column) -> Sql {
        is_none_of(column, Ghost::ALL.map(|ghost| self.build_ghost_key(ghost, &column.data_type)))
    }

    /// Returns a condition that is false where the natural key `column` is that of a ghost record.
    ///
    /// Only the long ghost texts are unambiguous: `0`, `-1`, `u` and `e` can be real codes.
    pub fn is_real_natural_key(&self, column: &Column) -> Option<Sql> {
        let texts = [&self.unknown_text, &self.error_text].map(|[text, _]| sql!("{text}"));
        matches!(column.data_type, DataType::Text { .. }).then(|| is_none_of(column, texts))
    }

    /// Returns the value of `ghost` in a hash column of `data_type`.
    pub fn build_ghost_key(&self, ghost: Ghost, data_type: &DataType) -> Sql {
        let hex = if ghost == Ghost::Unknown { "00" } else { "ff" }.repeat(self.hash.byte_count() as usize);
        match data_type {
            DataType::Binary { .. } => sql!("TO_BINARY({hex}, 'HEX')"),
            _ => sql!("{hex}"),
        }
    }

    /// Returns the value of `ghost` in a non-hash column of `data_type`.
    pub fn build_ghost_value(&self, ghost: Ghost, data_type: &DataType) -> Sql {
        let (time, number) = match ghost {
            Ghost::Unknown => (self.beginning_of_time, 0),
            Ghost::Error => (self.end_of_time, -1),
        };
        match *data_type {
            DataType::Text { length } => sql!("{text}", text = self.find_ghost_text(ghost, length)),
            DataType::Date | DataType::Timestamp { .. } => cast(time, data_type),
            DataType::Number { precision, scale } if precision == scale => sql!("0"),
            DataType::Number { .. } | DataType::Float => sql!("{number}"),
            DataType::Boolean => sql!("FALSE"),
            _ => sql!("NULL"),
        }
    }

    /// Like [`build_ghost_value`](Self::build_ghost_value), for a `NOT NULL` column.
    pub fn build_non_null_ghost_value(&self, ghost: Ghost, data_type: &DataType) -> Sql {
        let (time, byte) = if ghost == Ghost::Unknown { ("00:00:00", "00") } else { ("23:59:59", "ff") };
        match data_type {
            DataType::Time { .. } => cast(time, data_type),
            DataType::Binary { .. } => sql!("TO_BINARY({byte}, 'HEX')"),
            DataType::Variant => sql!("TO_VARIANT({text})", text = self.build_ghost_value(ghost, &DataType::TEXT)),
            DataType::Array => sql!("ARRAY_CONSTRUCT()"),
            DataType::Object => sql!("OBJECT_CONSTRUCT()"),
            DataType::Geography | DataType::Geometry => cast("POINT(0 0)", data_type),
            _ => self.build_ghost_value(ghost, data_type),
        }
    }

    /// Returns `true` if the ghost records are NULL in a nullable column of the known type `data_type`.
    pub(crate) fn has_null_ghost_values(&self, data_type: &DataType) -> bool {
        *data_type != DataType::Unknown && self.build_ghost_value(Ghost::Unknown, data_type) == sql!("NULL")
    }

    /// Returns `true` if both ghost values of a `source_type` column can be cast to `target_type`.
    pub(crate) fn ghost_values_fit(&self, source_type: &DataType, target_type: &DataType) -> bool {
        use DataType::{Boolean, Date, Float, Number, Text, Time, Timestamp};
        match (source_type, target_type) {
            (Text { length: source_length }, Text { length }) => {
                let mut texts = Ghost::ALL.into_iter().filter_map(|ghost| self.find_ghost_text(ghost, *source_length));
                texts.all(|text| fits(text, *length))
            }
            (Text { .. }, Number { .. } | Float | Boolean | Date | Time { .. } | Timestamp { .. }) => false,
            (Text { .. }, other) => !other.is_spatial() && !matches!(other, DataType::Binary { .. }),
            (Number { precision, scale }, Number { .. }) if precision == scale => true,
            (Number { .. } | Float, Number { precision, scale }) => precision > scale,
            (Number { scale: 0, .. } | Float, Text { length }) => fits("-1", *length),
            (Number { scale, .. }, Text { length }) => fits("-1.", length.saturating_sub(u32::from(*scale))),
            (Boolean, Text { length }) => fits("false", *length),
            (Date, Text { length }) => fits("YYYY-MM-DD", *length),
            (Timestamp { .. }, Text { length }) => fits("YYYY-MM-DD HH:MI:SS.FFF", *length),
            _ => true,
        }
    }

    /// Returns the longest text of `ghost` that fits a column of `length` characters.
    fn find_ghost_text(&self, ghost: Ghost, length: u32) -> Option<&str> {
        let [text, short] = if ghost == Ghost::Unknown { &self.unknown_text } else { &self.error_text };
        // datavault4coalesce counts the two quotes of the literal too.
        let candidates = [(text, length.saturating_sub(2)), (short, length)];
        candidates.into_iter().find(|(text, length)| fits(text, *length)).map(|(text, _)| text.as_str())
    }
}

fn fits(text: &str, length: u32) -> bool {
    text.chars().count() <= length as usize
}

fn is_none_of(value: impl ToSql, [unknown, error]: [Sql; 2]) -> Sql {
    sql!("COALESCE({value} NOT IN ({unknown}, {error}), TRUE)")
}
