//! Hash keys and hashdiffs: from typed values to text, and from text to a digest.

use nodetype::sql::{all, join, list};
use nodetype::{DataType, Problem, Sql, Zone, sql};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::standards::{Ghost, Standards};

/// A digest algorithm.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Algorithm {
    /// 128 bits.
    #[default]
    Md5,
    /// 160 bits.
    Sha1,
    /// 256 bits.
    Sha256,
}

/// The rules that turn values into the text that is hashed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Profile {
    /// Hash keys are datavault4coalesce's, with all fractional seconds. A hashdiff changes whenever any input does.
    #[default]
    Nodetype,
    /// Keys and hashdiffs are case-insensitive, and ignore outer spaces, tabs and line breaks.
    Datavault4coalesce,
    /// As release 1.18 of that package: only hashdiffs are case-insensitive.
    #[serde(rename = "datavault4dbt_1")]
    Datavault4dbt1,
    /// As release 2.0 of that package: only keys are case-insensitive.
    #[serde(rename = "datavault4dbt_2")]
    Datavault4dbt2,
}

/// The purpose of a hash.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HashKind {
    /// Identifies a business key, or a combination of business keys.
    Key,
    /// Distinguishes the states of a key.
    Hashdiff,
}

/// One input value of a hash.
#[derive(Clone, Debug)]
pub struct Input {
    /// The SQL expression, which is evaluated several times.
    pub value: Sql,
    /// The type of `value`. If unknown, the session's formats convert the value to text.
    pub data_type: DataType,
}

/// Writes the SQL of one kind of hash.
#[derive(Clone, Copy, Debug)]
pub struct Hasher<'a> {
    standards: &'a Standards,
    data_type: &'a DataType,
    /// [`Profile::Nodetype`] only for a hashdiff.
    profile: Profile,
    ignores_case: bool,
    /// The fractional seconds that a package's format truncates are appended to its text, unless they are all zero.
    extends_fractions: bool,
}

impl Algorithm {
    /// Parses an algorithm `name` as datavault4coalesce accepts it.
    pub fn from_name(name: &str) -> Result<Self, Problem> {
        match name.to_uppercase().trim_end_matches("_HEX") {
            "MD5" => Ok(Self::Md5),
            "SHA" | "SHA1" => Ok(Self::Sha1),
            "SHA2" | "SHA256" => Ok(Self::Sha256),
            _ => Err(Problem::new(format!("unknown hash algorithm `{name}`")).help("choose MD5, SHA1 or SHA256")),
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Md5 => "MD5",
            Self::Sha1 => "SHA1",
            Self::Sha256 => "SHA2",
        }
    }

    pub fn byte_count(self) -> u32 {
        match self {
            Self::Md5 => 16,
            Self::Sha1 => 20,
            Self::Sha256 => 32,
        }
    }

    /// Returns the name of the SQL function that computes a digest of `data_type`.
    pub fn build_function_call(self, data_type: &DataType) -> Sql {
        let mut name = Sql::default();
        name.push_static(self.name());
        name.push_static(if matches!(data_type, DataType::Binary { .. }) { "_BINARY" } else { "" });
        name
    }
}

impl<'a> Hasher<'a> {
    /// Creates a hasher for columns of `data_type`: bytes if it is binary, otherwise hexadecimal text.
    pub fn new(standards: &'a Standards, kind: HashKind, data_type: &'a DataType) -> Self {
        let profile = match (standards.hash_profile, kind) {
            (Profile::Nodetype, HashKind::Key) => Profile::Datavault4coalesce,
            (profile, _) => profile,
        };
        let ignores_case = match kind {
            HashKind::Key => standards.keys_ignore_case.unwrap_or(profile != Profile::Datavault4dbt1),
            HashKind::Hashdiff => standards
                .hashdiffs_ignore_case
                .unwrap_or(!matches!(profile, Profile::Nodetype | Profile::Datavault4dbt2)),
        };
        let extends_fractions =
            standards.hash_fractional_seconds.unwrap_or(standards.hash_profile == Profile::Nodetype);
        Self { standards, data_type, profile, ignores_case, extends_fractions }
    }

    /// Returns a hasher that truncates fractional seconds as the packages do.
    #[must_use]
    pub fn with_package_formats(self) -> Self {
        Self { extends_fractions: false, ..self }
    }

    /// Returns `true` if values of `data_type` can hash differently [with package formats](Self::with_package_formats).
    pub fn extends_format_of(&self, data_type: &DataType) -> bool {
        self.extends_fractions
            && self.profile != Profile::Nodetype
            && matches!(data_type, DataType::Timestamp { .. } | DataType::Time { .. })
    }

    /// Returns the hash of one row's `inputs`.
    pub fn hash_row(&self, inputs: &[Input]) -> Sql {
        let unknown_key = self.standards.build_ghost_key(Ghost::Unknown, self.data_type);
        self.replace_if_all_null(inputs, self.build_digest(&self.build_row_text(inputs)), &unknown_key)
    }

    /// Returns the text that one row contributes to its group's hash; NULL if it contributes nothing.
    pub fn build_member_text(&self, inputs: &[Input]) -> Sql {
        self.replace_if_all_null(inputs, self.build_row_text(inputs), &sql!("NULL"))
    }

    /// Returns the hash of the [`build_member_text`](Self::build_member_text) of all rows with the same `group`,
    /// ordered by `members`.
    pub fn hash_group(&self, text: &Sql, group: &Sql, members: impl Iterator<Item = Sql>) -> Sql {
        let separator = match self.profile {
            Profile::Nodetype => ";",
            Profile::Datavault4dbt2 => ",",
            Profile::Datavault4coalesce | Profile::Datavault4dbt1 => "",
        };
        let order = list(members.chain([text.clone()]).map(|key| sql!("{key} NULLS LAST")));
        self.build_digest(&sql!(
            "LISTAGG({text}, {separator}) WITHIN GROUP (ORDER BY {order}) OVER (PARTITION BY {group})"
        ))
    }

    /// Returns `true` if a duplicate row changes its group's hash.
    pub fn counts_repeats(&self) -> bool {
        self.profile != Profile::Nodetype
    }

    /// Returns `true` if the text of a `data_type` value is the same on every warehouse, and unique to the value.
    pub fn is_faithful_to(&self, data_type: &DataType) -> bool {
        match data_type {
            DataType::Timestamp { zone, .. } => *zone == Zone::None || self.profile == Profile::Nodetype,
            other => *other != DataType::Float && !other.is_semi_structured(),
        }
    }

    /// Describes how the hash is computed, excluding its inputs. The text changes only if the hashes would.
    pub fn describe_recipe(&self) -> String {
        let rules = match self.profile {
            Profile::Nodetype => "nodetype",
            Profile::Datavault4coalesce => "datavault4coalesce",
            Profile::Datavault4dbt1 => "datavault4dbt_1",
            Profile::Datavault4dbt2 => "datavault4dbt_2",
        };
        let case = if self.ignores_case { "upper case" } else { "case kept" };
        format!("{} ({rules}, {case})", self.standards.hash.build_function_call(self.data_type))
    }

    fn build_digest(&self, text: &Sql) -> Sql {
        sql!("{function}({text})", function = self.standards.hash.build_function_call(self.data_type))
    }

    fn replace_if_all_null(&self, inputs: &[Input], value: Sql, otherwise: &Sql) -> Sql {
        if self.profile == Profile::Nodetype {
            return value;
        }
        let is_empty = all(inputs.iter().map(|input| sql!("{input.value} IS NULL")));
        sql!("IFF({is_empty}, {otherwise}, {value})")
    }

    fn build_row_text(&self, inputs: &[Input]) -> Sql {
        let (null, separator) = if self.profile == Profile::Nodetype { ("", ",") } else { ("^^", "||") };
        let parts = inputs
            .iter()
            .map(|input| sql!("COALESCE('\"' || {text} || '\"', {null})", text = self.normalize_input(input)));
        match inputs {
            [_] => list(parts),
            _ => sql!("CONCAT_WS({separator},\n    {parts})", parts = join(",\n    ", parts)),
        }
    }

    /// Returns the normalized text of `input`, without the enclosing quotes.
    fn normalize_input(&self, input: &Input) -> Sql {
        let text = self.format_input(input);
        // Numbers and dates contain nothing to trim, escape or case-fold.
        if matches!(input.data_type, DataType::Number { .. } | DataType::Time { .. }) || input.data_type.is_time() {
            return text;
        }
        let fold = |text: Sql| if self.ignores_case { sql!("UPPER({text})") } else { text };
        let (escapes, deleted): (&[(&str, &str)], &[u8]) = match self.profile {
            Profile::Nodetype => return fold(sql!("REPLACE({text}, '\"', '\"\"')")),
            Profile::Datavault4coalesce => (&[("^^", "--")], b"\n\t\r"),
            Profile::Datavault4dbt1 => (&[("^^", "--")], b"\n\t\r\x0b"),
            Profile::Datavault4dbt2 => (
                &[
                    ("\"", "dv4dbt-quote-replacement"),
                    ("||", "dv4dbt-concat-replacement"),
                    ("^^", "dv4dbt-null-replacement"),
                ],
                b"\n\t\r\x0b",
            ),
        };
        let escape = |text, (from, to): &(&str, &str)| sql!("REPLACE({text}, {from}, {to})");
        let escaped = [("\\", "\\\\")].iter().chain(escapes).fold(sql!("TRIM({text}, ' ')"), escape);
        deleted.iter().fold(fold(escaped), |text, code| sql!("REPLACE({text}, CHR({code}), '')"))
    }

    /// Formats `value` as text. The packages' casts use the session's formats; these are Snowflake's defaults.
    fn format_input(&self, Input { value, data_type }: &Input) -> Sql {
        let is_exact = self.profile == Profile::Nodetype;
        let format = match (data_type, is_exact) {
            (DataType::Text { .. }, _) => return value.clone(),
            (DataType::Binary { .. }, _) => return sql!("HEX_ENCODE({value})"),
            (DataType::Geography | DataType::Geometry, _) => return sql!("ST_ASWKT({value})"),
            // The text of a float is rounded, so the rounding error is appended.
            (DataType::Float, true) => {
                let text = sql!("CAST({value} AS VARCHAR)");
                return sql!("{text} || COALESCE(' ' || CAST({value} - TRY_TO_DOUBLE({text}) AS VARCHAR), '')");
            }
            (DataType::Variant | DataType::Object | DataType::Array, true) => return sql!("TO_JSON({value})"),
            (DataType::Timestamp { zone: Zone::Local | Zone::Offset, .. }, true) => {
                return sql!("TO_CHAR(CONVERT_TIMEZONE('UTC', {value}), 'YYYY-MM-DD HH24:MI:SS.FF9')");
            }
            (DataType::Timestamp { zone: Zone::None, .. }, true) => "YYYY-MM-DD HH24:MI:SS.FF9",
            (DataType::Timestamp { zone: Zone::None, .. }, false) => "YYYY-MM-DD HH24:MI:SS.FF3",
            (DataType::Timestamp { .. }, false) => "YYYY-MM-DD HH24:MI:SS.FF3 TZHTZM",
            (DataType::Date, _) => "YYYY-MM-DD",
            (DataType::Time { .. }, true) => "HH24:MI:SS.FF9",
            (DataType::Time { .. }, false) => "HH24:MI:SS",
            _ => return sql!("CAST({value} AS VARCHAR)"),
        };
        let text = sql!("TO_CHAR({value}, {format})");
        match data_type {
            _ if !self.extends_format_of(data_type) => text,
            DataType::Time { .. } => sql!("REPLACE(TO_CHAR({value}, 'HH24:MI:SS.FF9'), '.000000000', '')"),
            _ => sql!(
                "IFF({value} = DATE_TRUNC(MILLISECOND, {value}), {text}, TO_CHAR({value}, {full_format}))",
                full_format = format.replace("FF3", "FF9")
            ),
        }
    }
}
