//! The zero row: the member that facts reference when their member is unknown.

use std::borrow::Cow;

use indexmap::IndexMap;
use nodetype::coalesce::Stored;
use nodetype::sql::{all, any, cast, lines, list};
use nodetype::{Column, Columns, DataType, Load, Name, Node, Problem, Problems, ReservedRowOption, Sql, sql};
use nodetype_base::{DateTimeLiteral, role};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::Value;

/// Whether there is a zero row, and its values.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum ZeroKey {
    /// `true` adds the row with default values.
    Usual(bool),
    /// Custom values.
    Custom(ZeroRow),
}

/// The zero row's values, by the type of each column. Numbers are 0, and other types NULL.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ZeroRow {
    /// The zero row's surrogate key.
    pub surrogate_key: i64,
    /// For text, truncated to the column's length.
    string: String,
    /// For dates.
    date: DateTimeLiteral,
    /// For timestamps.
    timestamp: DateTimeLiteral,
    /// For booleans.
    boolean: bool,
    /// For individual columns, by name. In a non-text column, a string that is not a plain value is treated as SQL.
    values: IndexMap<String, Value>,
}

impl Default for ZeroKey {
    fn default() -> Self {
        Self::Usual(false)
    }
}

/// Implemented manually, so that an error in a custom row is reported specifically, not as "no variant matched".
impl<'de> Deserialize<'de> for ZeroKey {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::Bool(on) => Ok(Self::Usual(on)),
            row @ Value::Object(_) => ZeroRow::deserialize(row).map(Self::Custom).map_err(de::Error::custom),
            _ => Err(de::Error::custom("expected `true`, `false` or a map of values")),
        }
    }
}

impl Default for ZeroRow {
    fn default() -> Self {
        let (date, string) = (DateTimeLiteral::START_OF_1900, "UNKNOWN".to_owned());
        Self { surrogate_key: 0, string, date, timestamp: date, boolean: true, values: IndexMap::new() }
    }
}

impl ZeroKey {
    pub fn row(&self) -> Option<Cow<'_, ZeroRow>> {
        match self {
            Self::Usual(on) => on.then(|| Cow::Owned(ZeroRow::default())),
            Self::Custom(row) => Some(Cow::Borrowed(row)),
        }
    }

    pub fn from_stored(stored: &Stored<'_>) -> Self {
        if !stored.get_bool("insertZeroKey") {
            return Self::Usual(false);
        }
        let defaults = ZeroRow::default();
        let read_date_time = |key: &str| {
            let text = stored.get_text(key)?;
            DateTimeLiteral::parse_day_first(&text)
                .or_else(|_| text.parse())
                .map_err(|problem| stored.report_problem(problem))
                .ok()
        };
        let custom = |row: Stored<'_>| {
            Some((
                row.get_column("columnNameDefault")?.to_written().into_owned(),
                row.get_text("columnValueDefault")?.into(),
            ))
        };
        let row = ZeroRow {
            surrogate_key: stored.get_number("insertZeroKeySurrogateKey").unwrap_or(defaults.surrogate_key),
            string: stored.get_text("insertZeroKeyStr").unwrap_or_else(|| defaults.string.clone()),
            date: read_date_time("insertZeroKeyDate").unwrap_or(defaults.date),
            timestamp: read_date_time("insertZeroKeyTimestamp").unwrap_or(defaults.timestamp),
            boolean: stored.get_text("insertZeroKeyBol").is_none() || stored.get_bool("insertZeroKeyBol"),
            values: match stored.get_bool("insertZeroKeyAdvanced") {
                true => stored.get_rows("customZeroKeyValues").filter_map(custom).collect(),
                false => IndexMap::new(),
            },
        };
        if row == defaults { Self::Usual(true) } else { Self::Custom(row) }
    }
}

impl ZeroRow {
    pub fn check(&self, node: &Node, problems: &mut Problems) {
        let mut report = |problem| problems.option("zero_key", problem);
        if node.find_system_column(role::SURROGATE_KEY).is_none() {
            report(Problem::new("the zero row needs a surrogate key column").help("add one, or turn the zero key off"));
        }
        for name in self.values.keys().filter(|name| node.find_column(&Name::parse(name)).is_none()) {
            let problem = Problem::new(format!("`values` names `{name}`, which is not a column of this node"));
            report(problem.with_suggestion(
                name,
                node.columns.iter().map(|column| &column.name),
                "name one of its columns",
            ));
        }
        for column in node.data_columns().filter(|column| column.not_null && self.build_value(column).is_none()) {
            let problem =
                Problem::new(format!("the zero row has no value for `{}`, which cannot be NULL", column.name));
            report(problem.help("give it one under `values`"));
        }
    }

    /// Describes the `zero_key` option. Returns `None` if `node` has no surrogate key, which fails its check.
    pub fn describe_option(&self, node: &Node) -> Option<ReservedRowOption> {
        let is_other =
            sql!("{key} IS DISTINCT FROM {self.surrogate_key}", key = node.find_system_column(role::SURROGATE_KEY)?);
        let is_current = node.find_system_column(role::CURRENT_FLAG).map(|flag| sql!("{flag} = 'Y'"));
        Some(ReservedRowOption { name: "zero_key", other_current_rows: all(is_current.into_iter().chain([is_other])) })
    }

    /// Inserts the zero row, or updates it if its values have changed.
    pub fn emit(&self, load: &mut Load<'_>, business_key: &Columns, first_valid_from: Option<DateTimeLiteral>) {
        let (node, this, surrogate_key) = (load.node, load.this(), self.surrogate_key);
        let Some(key) = node.find_system_column(role::SURROGATE_KEY) else { return };
        let item = |column: &Column| {
            let value = match (column.role(), self.find_custom_value(column), first_valid_from) {
                (Some(role::SURROGATE_KEY), ..) => sql!("{surrogate_key}"),
                (Some(role::START_DATE), None, Some(start)) => sql!("{start}"),
                (Some(_), None, _) => load.build_default_value(column),
                _ => sql!("{value}", value = self.build_value(column)),
            };
            sql!("{value} AS {column}", value = cast(value, &column.data_type))
        };
        let row = sql!("(SELECT\n  {items}\n)", items = lines(node.columns.iter().map(item)));
        let differs = |column: &Column| column.build_inequality(sql!("S"), sql!("T"));

        // Generated keys are positive too, so one may collide with `surrogate_key`.
        if surrogate_key > 0 {
            let other_key = any(node.data_columns().filter(|column| business_key.includes(&column.name)).map(differs));
            load.add_guard(
                sql!("SELECT T.* FROM {this} AS T JOIN {row} AS S ON S.{key} = T.{key} WHERE {other_key}"),
                Problem::new(format!("a real row has the zero row's surrogate key, {surrogate_key}"))
                    .help("choose a `surrogate_key` of 0 or less"),
            );
        } else if let Some(ReservedRowOption { other_current_rows, .. }) = &node.settings.reserved_row_option {
            load.add_guard(
                sql!(
                    "SELECT {business_key} FROM {this} WHERE {other_current_rows}\n\
                     AND (SELECT COUNT(*) FROM {this} WHERE {key} = {surrogate_key}) = 0\n\
                     GROUP BY {business_key} HAVING COUNT(*) > 1"
                ),
                Problem::new(format!(
                    "with the zero row at {surrogate_key}, a key would have more than one current row"
                ))
                .help("restore the former `surrogate_key`, or delete the former zero row"),
            );
        }
        let updated = node.data_columns().chain(node.find_system_column(role::UPDATE_DATE));
        load.write(sql!(
            "MERGE INTO {this} AS T\nUSING {row} AS S\nON S.{key} = T.{key}\n\
             WHEN MATCHED AND {changed} THEN UPDATE SET {updates}\n\
             WHEN NOT MATCHED THEN INSERT ({node.columns}) VALUES ({values})",
            changed = any(node.data_columns().map(differs)),
            updates = list(updated.map(|column| sql!("{column} = S.{column}"))),
            values = list(node.columns.iter().map(|column| sql!("S.{column}"))),
        ));
    }

    fn find_custom_value(&self, column: &Column) -> Option<&Value> {
        self.values.iter().find(|(name, _)| Name::parse(name).matches(&column.name)).map(|(_, value)| value)
    }

    /// Returns the zero row's value for `column`; `None` represents NULL.
    fn build_value(&self, column: &Column) -> Option<Sql> {
        let Self { string, date, timestamp, boolean, .. } = self;
        Some(match (self.find_custom_value(column), &column.data_type) {
            (Some(Value::Null), _) => return None,
            (Some(Value::String(text)), DataType::Text { .. }) => sql!("{text}"),
            // As SQL, 2000-01-01 would be a subtraction.
            (Some(Value::String(text)), _) if is_date_or_time(text) => sql!("{text}"),
            (Some(Value::String(expression)), _) => Sql::from_user_text(expression),
            (Some(other), kind) if kind.is_semi_structured() => sql!("PARSE_JSON({json})", json = other.to_string()),
            (Some(other), _) => sql!("{text}", text = other.to_string()),
            (None, DataType::Text { length }) => {
                sql!("{text}", text = string.chars().take(*length as usize).collect::<String>())
            }
            (None, DataType::Number { .. } | DataType::Float) => sql!("0"),
            (None, DataType::Boolean) => sql!("{boolean}"),
            (None, DataType::Date) => sql!("{date}"),
            (None, DataType::Timestamp { .. }) => sql!("{timestamp}"),
            (None, DataType::Time { .. }) => sql!("'00:00:00'"),
            (None, _) => return None,
        })
    }
}

fn is_date_or_time(text: &str) -> bool {
    let is_time_of_day = text.starts_with(|first: char| first.is_ascii_digit()) && text.get(2..3) == Some(":");
    is_time_of_day || text.contains('-') && text.parse::<DateTimeLiteral>().is_ok()
}
