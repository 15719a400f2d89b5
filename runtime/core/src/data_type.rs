//! Snowflake's column types, with every synonym reduced to one value.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::diagnostic::{Problem, suggest_name};
use crate::sql::{self, TokenKind};

/// A column's type. Snowflake's synonyms for one type compare equal.
///
/// ```
/// # use nodetype::DataType;
/// assert_eq!("bigint".parse(), Ok(DataType::INTEGER));
/// let (price, count): (DataType, DataType) = ("NUMBER(6,2)".parse()?, "DECIMAL(9)".parse()?);
/// assert_eq!(price.find_common_type(&count).to_string(), "NUMBER(11,2)");
/// # Ok::<(), nodetype::Problem>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the variants are Snowflake's types of the same names")]
pub enum DataType {
    Number {
        precision: u8,
        scale: u8,
    },
    Float,
    Text {
        length: u32,
    },
    Binary {
        length: u32,
    },
    Boolean,
    Date,
    Time {
        precision: u8,
    },
    Timestamp {
        zone: Zone,
        precision: u8,
    },
    Variant,
    Object,
    Array,
    Geography,
    Geometry,
    /// A type that is passed through, such as `VECTOR(FLOAT,3)` or text with a collation.
    Other(Box<str>),
    /// Neither declared nor inferred. Only views and sources may have such columns.
    #[default]
    Unknown,
}

/// How a timestamp relates to time zones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Zone {
    /// `TIMESTAMP_NTZ`: a wall-clock time.
    None,
    /// `TIMESTAMP_LTZ`: an absolute time, shown in the session's zone.
    Local,
    /// `TIMESTAMP_TZ`: an absolute time with its own offset.
    Offset,
}

const DEFAULT_TEXT_LENGTH: u32 = 16_777_216;
const DEFAULT_BINARY_LENGTH: u32 = 8_388_608;
const NANOSECONDS: u8 = 9;
const COMMON_SPELLINGS: [&str; 14] = [
    "NUMBER",
    "DECIMAL",
    "INTEGER",
    "BIGINT",
    "FLOAT",
    "DOUBLE",
    "VARCHAR",
    "STRING",
    "BINARY",
    "BOOLEAN",
    "DATE",
    "TIME",
    "TIMESTAMP",
    "VARIANT",
];

impl DataType {
    /// `NUMBER(38,0)`, which every integer type means.
    pub const INTEGER: Self = Self::Number { precision: 38, scale: 0 };
    /// `VARCHAR` without a length.
    pub const TEXT: Self = Self::Text { length: DEFAULT_TEXT_LENGTH };
    /// `BINARY` without a length.
    pub const BINARY: Self = Self::Binary { length: DEFAULT_BINARY_LENGTH };
    /// `TIMESTAMP_NTZ`, which a bare `TIMESTAMP` means.
    pub const TIMESTAMP: Self = Self::Timestamp { zone: Zone::None, precision: NANOSECONDS };

    /// Returns whether values are text.
    pub fn is_text(&self) -> bool {
        matches!(self, Self::Text { .. })
    }

    /// Returns whether values are dates or timestamps.
    pub fn is_time(&self) -> bool {
        matches!(self, Self::Date | Self::Timestamp { .. })
    }

    /// Returns whether values are geospatial, which Snowflake can neither compare nor order.
    pub fn is_spatial(&self) -> bool {
        matches!(self, Self::Geography | Self::Geometry)
    }

    /// Returns whether values are JSON-like.
    pub fn is_semi_structured(&self) -> bool {
        matches!(self, Self::Variant | Self::Object | Self::Array)
    }

    /// Returns the narrowest type that represents all values of `self` and `other` exactly; unknown if none does.
    pub fn find_common_type(&self, other: &Self) -> Self {
        match (self, other) {
            _ if self == other => self.clone(),
            (Self::Text { length: one }, Self::Text { length: two }) => Self::Text { length: *one.max(two) },
            (Self::Binary { length: one }, Self::Binary { length: two }) => Self::Binary { length: *one.max(two) },
            (Self::Number { precision: p1, scale: s1 }, Self::Number { precision: p2, scale: s2 }) => {
                let (whole, scale) = (p1.saturating_sub(*s1).max(p2.saturating_sub(*s2)), *s1.max(s2));
                Self::Number { precision: whole.saturating_add(scale).min(38), scale }
            }
            // A float keeps 15 digits.
            (Self::Number { precision: ..=15, .. }, Self::Float)
            | (Self::Float, Self::Number { precision: ..=15, .. }) => Self::Float,
            (Self::Time { precision: one }, Self::Time { precision: two }) => Self::Time { precision: *one.max(two) },
            (Self::Date, time @ Self::Timestamp { .. }) | (time @ Self::Timestamp { .. }, Self::Date) => time.clone(),
            (Self::Timestamp { zone, precision: one }, Self::Timestamp { zone: other_zone, precision: two })
                if zone == other_zone =>
            {
                Self::Timestamp { zone: *zone, precision: *one.max(two) }
            }
            _ => Self::Unknown,
        }
    }

    fn named(name: &str, sizes: &[u32]) -> Option<Result<Self, &'static str>> {
        let length = |default: u32, max_length: u32| match *sizes {
            [] => Ok(default),
            [length] if (1..=max_length).contains(&length) => Ok(length),
            _ => Err("the length is out of range"),
        };
        let precision = || match *sizes {
            [] => Ok(NANOSECONDS),
            [digits @ 0..=9] => Ok(digits as u8),
            _ => Err("the precision must be 0 to 9"),
        };
        let timestamp = |zone| precision().map(|precision| Self::Timestamp { zone, precision });
        let bare = |data_type| if sizes.is_empty() { Ok(data_type) } else { Err("the type takes no size") };
        Some(match name {
            "NUMBER" | "DECIMAL" | "DEC" | "NUMERIC" => match *sizes {
                [] => Ok(Self::INTEGER),
                [precision @ 1..=38] => Ok(Self::Number { precision: precision as u8, scale: 0 }),
                [precision @ 1..=38, scale @ 0..=37] if scale <= precision => {
                    Ok(Self::Number { precision: precision as u8, scale: scale as u8 })
                }
                _ => Err("the precision must be 1 to 38, and the scale no greater"),
            },
            "INT" | "INTEGER" | "BIGINT" | "SMALLINT" | "TINYINT" | "BYTEINT" => bare(Self::INTEGER),
            "FLOAT" | "FLOAT4" | "FLOAT8" | "DOUBLE" | "DOUBLE PRECISION" | "REAL" => Ok(Self::Float),
            "VARCHAR" | "STRING" | "TEXT" | "VARCHAR2" | "NVARCHAR" | "NVARCHAR2" | "CHAR VARYING"
            | "CHARACTER VARYING" | "NCHAR VARYING" => {
                length(DEFAULT_TEXT_LENGTH, 8 * DEFAULT_TEXT_LENGTH).map(|length| Self::Text { length })
            }
            "CHAR" | "CHARACTER" | "NCHAR" => length(1, 8 * DEFAULT_TEXT_LENGTH).map(|length| Self::Text { length }),
            "BINARY" | "VARBINARY" => {
                length(DEFAULT_BINARY_LENGTH, 8 * DEFAULT_BINARY_LENGTH).map(|length| Self::Binary { length })
            }
            "BOOLEAN" | "BOOL" => bare(Self::Boolean),
            "DATE" => bare(Self::Date),
            "TIME" => precision().map(|precision| Self::Time { precision }),
            "TIMESTAMP" | "DATETIME" | "TIMESTAMP_NTZ" | "TIMESTAMPNTZ" | "TIMESTAMP WITHOUT TIME ZONE" => {
                timestamp(Zone::None)
            }
            "TIMESTAMP_LTZ" | "TIMESTAMPLTZ" | "TIMESTAMP WITH LOCAL TIME ZONE" => timestamp(Zone::Local),
            "TIMESTAMP_TZ" | "TIMESTAMPTZ" | "TIMESTAMP WITH TIME ZONE" => timestamp(Zone::Offset),
            "VARIANT" => bare(Self::Variant),
            "OBJECT" => bare(Self::Object),
            "ARRAY" => bare(Self::Array),
            "GEOGRAPHY" => bare(Self::Geography),
            "GEOMETRY" => bare(Self::Geometry),
            _ => return None,
        })
    }

    /// Parses and normalizes a vector, structured or collated text type. Rejects tokens that could end the type.
    fn parse_passthrough_type(text: &str) -> Option<Self> {
        let mut spelling = String::new();
        let mut depth = 0_u32;
        for token in sql::tokenize_code(text) {
            match (token.kind, token.text) {
                (TokenKind::Symbol, "(") => depth += 1,
                (TokenKind::Symbol, ")") => depth = depth.checked_sub(1)?,
                (TokenKind::Symbol, ",") if depth > 0 => {}
                (TokenKind::Word | TokenKind::Text, _) if !spelling.ends_with(['(', ',']) => spelling.push(' '),
                (TokenKind::Word | TokenKind::Text, _) => {}
                _ => return None,
            }
            match token.kind {
                TokenKind::Word => spelling.push_str(&token.text.to_ascii_uppercase()),
                _ => spelling.push_str(token.text),
            }
        }
        let spelling = spelling.trim_start();
        let is_known = ["VECTOR(", "ARRAY(", "OBJECT(", "MAP("].iter().any(|start| spelling.starts_with(start))
            || matches!(spelling, "FILE" | "UUID" | "DECFLOAT")
            || spelling.contains(" COLLATE '");
        (is_known && depth == 0).then(|| Self::Other(spelling.into()))
    }
}

impl FromStr for DataType {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        let text = text.trim();
        let (name, sizes) = match text.strip_suffix(')').and_then(|open| open.split_once('(')) {
            Some((name, sizes)) => (name, sizes.split(',').map(|size| size.trim().parse().ok()).collect()),
            None => (text, Some(Vec::new())),
        };
        let mut name = compact_str::CompactString::new(name.trim_end());
        name.make_ascii_uppercase();
        match sizes.and_then(|sizes| Self::named(&name, &sizes)) {
            Some(named) => named.map_err(|why| Problem::new(format!("`{text}` is not a valid type: {why}"))),
            None => Self::parse_passthrough_type(text).ok_or_else(|| {
                let usual = || "use a type such as VARCHAR(40), NUMBER(12,2), DATE or TIMESTAMP".to_owned();
                Problem::new(format!("`{text}` is not a Snowflake type"))
                    .help(suggest_name(&name, COMMON_SPELLINGS).unwrap_or_else(usual))
            }),
        }
    }
}

impl fmt::Display for DataType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, size) = match self {
            Self::Number { precision, scale } => return write!(f, "NUMBER({precision},{scale})"),
            Self::Float => ("FLOAT", None),
            Self::Text { length } => ("VARCHAR", (*length != DEFAULT_TEXT_LENGTH).then_some(*length)),
            Self::Binary { length } => ("BINARY", (*length != DEFAULT_BINARY_LENGTH).then_some(*length)),
            Self::Boolean => ("BOOLEAN", None),
            Self::Date => ("DATE", None),
            Self::Time { precision } => ("TIME", (*precision != NANOSECONDS).then_some(u32::from(*precision))),
            Self::Timestamp { zone, precision } => {
                let name = match zone {
                    Zone::None => "TIMESTAMP_NTZ",
                    Zone::Local => "TIMESTAMP_LTZ",
                    Zone::Offset => "TIMESTAMP_TZ",
                };
                (name, (*precision != NANOSECONDS).then_some(u32::from(*precision)))
            }
            Self::Variant => ("VARIANT", None),
            Self::Object => ("OBJECT", None),
            Self::Array => ("ARRAY", None),
            Self::Geography => ("GEOGRAPHY", None),
            Self::Geometry => ("GEOMETRY", None),
            Self::Other(spelling) => (&**spelling, None),
            Self::Unknown => ("UNKNOWN", None),
        };
        f.write_str(name)?;
        size.map_or(Ok(()), |size| write!(f, "({size})"))
    }
}

impl Serialize for DataType {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Unknown => serializer.serialize_none(),
            known => serializer.collect_str(known),
        }
    }
}

impl<'de> Deserialize<'de> for DataType {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = Option::<compact_str::CompactString>::deserialize(deserializer)?;
        text.map_or(Ok(Self::Unknown), |text| text.parse().map_err(de::Error::custom))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn synonyms_normalize_and_round_trip() {
        for (written, spelling) in [
            ("int", "NUMBER(38,0)"),
            ("number (12, 2)", "NUMBER(12,2)"),
            ("VARCHAR(16777216)", "VARCHAR"),
            ("char", "VARCHAR(1)"),
            ("DateTime", "TIMESTAMP_NTZ"),
            ("timestamp_tz(3)", "TIMESTAMP_TZ(3)"),
            ("double precision", "FLOAT"),
            ("vector(float, 3)", "VECTOR(FLOAT,3)"),
            ("varchar(9) collate 'en-ci'", "VARCHAR(9) COLLATE 'en-ci'"),
        ] {
            let parsed: DataType = written.parse().unwrap();
            assert_eq!(parsed.to_string(), spelling);
            assert_eq!(spelling.parse::<DataType>().unwrap(), parsed);
        }
    }

    #[test]
    fn invalid_types_are_rejected() {
        for written in
            ["", "VARCHR", "NUMBER(39)", "NUMBER(2,3)", "VARCHAR(0)", "ARRAY(INT)); DROP", "ARRAY(INT), B INT"]
        {
            assert!(written.parse::<DataType>().is_err(), "{written}");
        }
    }
}
