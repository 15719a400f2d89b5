//! The options of a template type: those that its definition lists, and any other that its templates read.

use std::collections::HashSet;
use std::sync::LazyLock;

use nodetype::options::{Field, TextKind};
use nodetype::{ColumnRef, Columns, SqlText};
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::Definition;
use crate::jinja::JinjaFile;
use crate::yaml::{self, Yaml};

/// The option that sets `node.materializationType`.
pub const MATERIALIZATION: &str = "materialization";
/// The option that sets `node.override.create`.
pub const OVERRIDE_SQL: &str = "override_sql";
/// The option that enables or disables the node's tests. Templates read it as `config.testsEnabled`.
pub const ENABLE_TESTS: &str = "testsEnabled";
/// The option that maps columns to their template attributes other than name and type.
pub const COLUMN_ATTRIBUTES: &str = "column_attributes";
/// The option whose entries are copied to `config` verbatim. A null entry makes an option undefined.
pub const RAW_CONFIG: &str = "raw_config";
/// The option that prevents adding or flagging the definition's `systemColumns` in the node's columns.
pub const EXACT_COLUMNS: &str = "exact_columns";
/// The attribute of a column that lists the sources, from 0, for which even a plain name or `NULL` is a transform.
pub const TRANSFORM_IN: &str = "transformIn";

/// How an option is exposed to templates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Widget {
    /// As its value, in `config`.
    Plain,
    /// As true or false, in `config`.
    Toggle,
    /// As a column, in `config`.
    Column,
    /// As a flag on each column that it lists.
    Flag,
    /// As `{items: [...]}`, in `config`.
    Table,
    /// Not in `config`: the runtime defines the option.
    Own,
}

impl Widget {
    /// Returns `true` if the option accepts `stored`, the value that Coalesce stored under its name.
    pub fn takes(self, stored: &Value) -> bool {
        match self {
            Self::Toggle => stored.is_boolean(),
            Self::Column => stored.is_object(),
            _ => true,
        }
    }
}

/// A column that the definition adds to each new node.
#[derive(Debug)]
pub struct SystemColumn {
    pub name: String,
    pub flag: String,
    pub data_type: String,
    pub transform: String,
    pub is_first: bool,
}

#[derive(Debug, Default)]
pub struct OptionList {
    pub fields: Vec<Field>,
    /// For each field, its widget and its default value in a native node.
    pub widgets: Vec<(Widget, Value)>,
    pub system_columns: Vec<SystemColumn>,
    /// The templates or macros access `config` with a key that is not statically known.
    pub reads_any_name: bool,
}

impl OptionList {
    /// Reads the options of `definition`. If it does not parse, they are inferred from the templates alone.
    pub(super) fn read(definition: &Definition, macros: &[JinjaFile]) -> Self {
        // Real definitions contain tab-only lines, which YAML forbids.
        let lines = definition.options.lines().map(|line| if line.trim().is_empty() { "" } else { line });
        let text = lines.collect::<Vec<_>>().join("\n");
        let documents = yaml::documents(&text).unwrap_or_default();
        let spec = documents.first().unwrap_or(Yaml::absent());
        let items = || spec.get("config").items().iter().flat_map(|group| group.get("items").items());

        let mut list = Self::default();
        let selector = items().find(|item| item.get("type").text().ends_with("rializationSelector"));
        let materialization = selector.map(|item| item.get("default").text()).filter(|text| !text.is_empty());
        list.add(field::<String>(MATERIALIZATION), Widget::Own, materialization.unwrap_or("table").into());
        list.add(Field { structural: true, ..field::<SqlText>(OVERRIDE_SQL) }, Widget::Own, Value::Null);
        list.add(field::<bool>(ENABLE_TESTS), Widget::Toggle, true.into());
        list.add(field::<serde_json::Map<String, Value>>(COLUMN_ATTRIBUTES), Widget::Own, Value::Null);
        list.add(field::<serde_json::Map<String, Value>>(RAW_CONFIG), Widget::Own, Value::Null);
        list.add(Field { structural: true, ..field::<bool>(EXACT_COLUMNS) }, Widget::Own, false.into());
        items().for_each(|item| list.add_item(item));
        for name in definition.templates().chain(macros).flat_map(|file| read_names(&file.text)) {
            match name {
                Some(name) => list.add(create_untyped_field(name), Widget::Plain, Value::Null),
                None => list.reads_any_name = true,
            }
        }
        list.system_columns = spec.get("systemColumns").items().iter().map(system_column).collect();
        list
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.fields.iter().position(|field| field.name.eq_ignore_ascii_case(name))
    }

    /// Returns the options that templates find in `config`, each with its widget and default.
    pub fn shown(&self) -> impl Iterator<Item = (&'static str, Widget, &Value)> {
        let all =
            self.fields.iter().zip(&self.widgets).map(|(field, (widget, default))| (field.name, *widget, default));
        all.filter(|(_, widget, _)| !matches!(widget, Widget::Flag | Widget::Own))
    }

    fn add(&mut self, field: Field, widget: Widget, default: Value) {
        if !field.name.is_empty() && self.position(field.name).is_none() {
            self.fields.push(field);
            self.widgets.push((widget, default));
        }
    }

    fn add_item(&mut self, item: &Yaml<'_>) {
        let (name, default) = (get_attribute_name(item), item.get("default").to_json());
        match item.get("type").text() {
            "businessKeyColumns" => self.add(field::<Columns>("isBusinessKey"), Widget::Flag, Value::Null),
            "changeTrackingColumns" => self.add(field::<Columns>("isChangeTracking"), Widget::Flag, Value::Null),
            "columnSelector" => self.add(field::<Columns>(name), Widget::Flag, Value::Null),
            "columnDropdownSelector" => self.add(field::<ColumnRef>(name), Widget::Column, Value::Null),
            "tabular" => self.add(create_untyped_field(name), Widget::Table, json!([])),
            "toggleButton" => self.add(field::<bool>(name), Widget::Toggle, default),
            _ => self.add(create_untyped_field(name), Widget::Plain, default),
        }
    }
}

/// Returns the `attributeName` of `item`. The key is case-insensitive, as real definitions vary.
fn get_attribute_name<'y>(item: &'y Yaml<'_>) -> &'y str {
    let entry = item.entries().iter().find(|entry| entry.key.eq_ignore_ascii_case("attributeName"));
    entry.map_or("", |entry| entry.value.text())
}

fn system_column(item: &Yaml<'_>) -> SystemColumn {
    SystemColumn {
        name: item.get("displayName").text().to_owned(),
        flag: get_attribute_name(item).to_owned(),
        data_type: item.get("dataType").text().to_owned(),
        transform: item.get("transform").text().to_owned(),
        is_first: item.get("placement").text() == "beginning",
    }
}

/// Returns each `X` of `config.X`, `config['X']` and `config.get('X')`, and `None` for any other use of `config`.
fn read_names(template: &str) -> impl Iterator<Item = Option<&str>> {
    let is_boundary = |next: char| !next.is_alphanumeric() && next != '_';
    template.split("config").skip(1).filter(move |after| after.starts_with(is_boundary)).map(move |after| {
        let quoted = [".get(", "["].iter().find_map(|open| after.strip_prefix(open)?.strip_prefix(['\'', '"']));
        let named = quoted.or_else(|| after.strip_prefix('.'))?;
        let (name, rest) = named.split_at(named.find(is_boundary).unwrap_or(named.len()));
        let is_whole = match quoted {
            Some(_) => rest.get(1..).is_some_and(|rest| rest.trim_start().starts_with([']', ')', ','])),
            None => !rest.starts_with('('),
        };
        is_whole.then_some(name)
    })
}

fn field<T: schemars::JsonSchema>(name: &str) -> Field {
    let name = intern_name(name);
    Field::new::<T>(name, name, "an option of the type's templates")
}

/// Returns an untyped option. A text value may contain Jinja.
fn create_untyped_field(name: &str) -> Field {
    Field { schema: json!({"format": TextKind::Sql.format()}), ..field::<Value>(name) }
}

/// Interns `name`, as fields need static names. Each name is leaked once, however often a project is read.
fn intern_name(name: &str) -> &'static str {
    static NAMES: LazyLock<Mutex<HashSet<&'static str>>> = LazyLock::new(Mutex::default);
    let mut names = NAMES.lock();
    let known = names.get(name).copied().unwrap_or_else(|| name.to_owned().leak());
    names.insert(known);
    known
}
