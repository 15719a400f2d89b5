//! The types of values, as far as a translation depends on them.

use std::fmt;

use super::zone::Zone;
use crate::{Error, Result};

const MAX_PRECISION: u8 = 38;
/// The scale that Snowflake uses when it coerces text to a number.
const TEXT_SCALE: u8 = 5;
/// The digits that a double always keeps.
const FLOAT_DIGITS: u8 = 15;
/// The maximum scale that can still represent every 64-bit integer.
const VARIANT_SCALE: u8 = 18;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    /// The literal NULL.
    Null,
    Boolean,
    /// Stored in DuckDB as an integer or as a decimal of exactly this scale.
    Number {
        precision: u8,
        scale: u8,
    },
    Float,
    /// Text with its maximum length in characters, if known.
    Text(Option<u32>),
    Binary,
    Date,
    Time,
    Timestamp,
    TimestampTz(Zone),
    /// A VARIANT, OBJECT or ARRAY, as JSON text. Equal values can have different text: see [`json`](super::json).
    Variant,
    Geospatial,
    /// A vector with its DuckDB type, such as `FLOAT[3]`.
    Vector(Box<str>),
    /// A DuckDB type that Snowflake lacks.
    Other,
}

impl Type {
    pub const TEXT: Self = Self::Text(None);
    pub const UTC: Self = Self::TimestampTz(Zone::Utc);
    pub const BIGINT: Self = Self::integer(18);

    pub const fn integer(precision: u8) -> Self {
        Self::Number { precision, scale: 0 }
    }

    /// Returns the number type with `whole` integer digits and `scale`, capped at the maximum precision.
    pub fn number(whole: u8, scale: u8) -> Self {
        Self::Number { precision: whole.saturating_add(scale).clamp(1, MAX_PRECISION), scale }
    }

    /// Returns a number's integer digit count and scale.
    pub fn digits(&self) -> Option<(u8, u8)> {
        match *self {
            Self::Number { precision, scale } => Some((precision.saturating_sub(scale), scale)),
            _ => None,
        }
    }

    /// Returns the widest type of the same family.
    pub fn widest(&self) -> Self {
        match self {
            Self::Number { scale, .. } => Self::number(MAX_PRECISION, *scale),
            Self::Text(_) | Self::Null => Self::TEXT,
            other => other.clone(),
        }
    }

    /// Returns the type outside the scope of the value's source row.
    pub fn detached(self) -> Self {
        match self {
            Self::TimestampTz(zone) => Self::TimestampTz(zone.detached()),
            other => other,
        }
    }

    /// Returns the type that Snowflake coerces `types` to. A variant combined with a number stays a variant, and so
    /// keeps its digits.
    pub fn common<'a>(types: impl IntoIterator<Item = &'a Self>) -> Result<Self> {
        Self::common_or(types, |_, _| Self::Variant)
    }

    /// Returns the comparison type of `types`. A variant compared with a number becomes a number wide enough for its
    /// digits.
    pub fn compared<'a>(types: impl IntoIterator<Item = &'a Self>) -> Result<Self> {
        Self::common_or(types, |precision, scale| match precision {
            ..=FLOAT_DIGITS => Self::Float,
            _ => Self::number(MAX_PRECISION, scale.max(VARIANT_SCALE)),
        })
    }

    /// Returns the common type of `types`. `with_variant` returns it for a variant and a number's precision and scale.
    fn common_or<'a>(types: impl IntoIterator<Item = &'a Self>, with_variant: fn(u8, u8) -> Self) -> Result<Self> {
        let (variants, others): (Vec<_>, Vec<_>) = types.into_iter().partition(|ty| **ty == Self::Variant);
        others.into_iter().chain(variants.into_iter().take(1)).try_fold(Self::Null, |common, next| {
            if let (Self::Number { precision, scale }, Self::Variant) = (&common, next) {
                return Ok(with_variant(*precision, *scale));
            }
            let (low, high) = if common.rank() <= next.rank() { (&common, next) } else { (next, &common) };
            high.absorb(low).ok_or_else(|| Error::invalid(format!("{common} and {next} have no common type")))
        })
    }

    /// Returns the coercion rank. A value is converted to the type of higher rank.
    fn rank(&self) -> u8 {
        match self {
            Self::Null => 0,
            Self::Variant => 1,
            Self::Text(_) => 2,
            Self::Number { .. } | Self::Date => 3,
            Self::Float | Self::Timestamp => 4,
            Self::Other => 6,
            _ => 5,
        }
    }

    fn absorb(&self, lower: &Self) -> Option<Self> {
        use Type::*;
        Some(match (self, lower) {
            _ if self == lower => self.clone(),
            (Text(one), Text(two)) => Text(one.zip(*two).map(|(one, two)| one.max(two))),
            (Text(_), Variant) => Self::TEXT,
            (Number { .. }, Number { .. }) => {
                let (one, two) = self.digits().zip(lower.digits())?;
                Self::number(one.0.max(two.0), one.1.max(two.1))
            }
            (Number { scale, .. }, Text(_)) => Self::number(MAX_PRECISION, TEXT_SCALE.max(*scale)),
            (TimestampTz(Zone::Utc), Text(_) | Variant | Date | Timestamp) => Self::UTC,
            (TimestampTz(_), TimestampTz(_) | Text(_) | Variant | Date | Timestamp) => TimestampTz(Zone::Lost),
            (_, Null | Text(_) | Variant)
            | (Float, Number { .. })
            | (Boolean, Number { .. } | Float)
            | (Timestamp, Date)
            | (Other, _) => self.clone(),
            _ => return None,
        })
    }

    pub fn duckdb(&self) -> String {
        match self {
            Self::Number { precision, scale } => return format!("DECIMAL({precision},{scale})"),
            Self::Boolean => "BOOLEAN",
            Self::Float => "DOUBLE",
            Self::Null | Self::Text(_) | Self::Other => "VARCHAR",
            Self::Binary => "BLOB",
            Self::Date => "DATE",
            Self::Time => "TIME",
            Self::Timestamp => "TIMESTAMP",
            Self::TimestampTz(_) => "TIMESTAMP WITH TIME ZONE",
            Self::Variant => "JSON",
            Self::Geospatial => "GEOMETRY",
            Self::Vector(duckdb) => duckdb,
        }
        .into()
    }

    pub fn from_duckdb(name: &str) -> Self {
        let decimal = || {
            let (precision, scale) = name.strip_circumfix("DECIMAL(", ')')?.split_once(',')?;
            Some(Self::Number { precision: precision.parse().ok()?, scale: scale.trim().parse().ok()? })
        };
        match name {
            "VARCHAR" => Self::TEXT,
            "BOOLEAN" => Self::Boolean,
            "TINYINT" | "UTINYINT" => Self::integer(3),
            "SMALLINT" | "USMALLINT" => Self::integer(5),
            "INTEGER" | "UINTEGER" => Self::integer(10),
            "BIGINT" => Self::integer(19),
            "UBIGINT" | "HUGEINT" => Self::integer(MAX_PRECISION),
            "DOUBLE" | "FLOAT" => Self::Float,
            "BLOB" => Self::Binary,
            "DATE" => Self::Date,
            "TIME" => Self::Time,
            "TIMESTAMP" | "TIMESTAMP_S" | "TIMESTAMP_MS" | "TIMESTAMP_NS" => Self::Timestamp,
            "TIMESTAMP WITH TIME ZONE" => Self::UTC,
            "JSON" => Self::Variant,
            "\"NULL\"" | "NULL" => Self::Null,
            _ if name.starts_with("GEOMETRY") => Self::Geospatial,
            _ if name.starts_with("FLOAT[") || name.starts_with("INTEGER[") => Self::Vector(name.into()),
            _ => decimal().unwrap_or(Self::Other),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Number { precision, scale } => return write!(f, "NUMBER({precision},{scale})"),
            Self::Null => "NULL",
            Self::Float => "FLOAT",
            Self::Binary => "BINARY",
            Self::Timestamp => "TIMESTAMP_NTZ",
            Self::TimestampTz(_) => "TIMESTAMP_TZ",
            Self::Variant => "VARIANT",
            Self::Geospatial => "GEOGRAPHY",
            Self::Vector(_) => "VECTOR",
            Self::Other => "a DuckDB type",
            Self::Boolean | Self::Text(_) | Self::Date | Self::Time => return f.write_str(&self.duckdb()),
        })
    }
}
