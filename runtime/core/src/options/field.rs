//! The description of an option, and schema-guided traversal of its values.

use std::cell::RefCell;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::schema::{choices, has_list_for_map, normalize_choice, walk};
use super::{CreateAs, OptionValue, Options, Rule};
use crate::diagnostic::Problem;
use crate::system_column::SystemColumn;

/// The options and system columns that a type's struct declares.
#[derive(Clone, Debug, Default)]
pub struct Form {
    /// The options, in order.
    pub fields: Vec<Field>,
    /// The columns that the type adds.
    pub system_columns: Vec<SystemColumn>,
}

/// One option.
#[derive(Clone, Debug)]
pub struct Field {
    /// The option's key in `config`.
    pub name: &'static str,
    /// The option's label in forms and plans.
    pub title: &'static str,
    /// The option's doc comment.
    pub description: &'static str,
    /// The section of the form that contains it.
    pub group: &'static str,
    /// A node must set it.
    pub required: bool,
    /// The option affects the object's structure, not the load logic.
    pub structural: bool,
    /// The condition under which the option is shown; `None` for always.
    pub visible_if: Option<Rule>,
    /// The self-contained JSON Schema of its values.
    pub schema: Value,
    /// The value when the option is omitted.
    pub default: Value,
}

/// The kinds of string in an option that a reader resolves or renders.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextKind {
    /// A [`ColumnRef`](super::ColumnRef).
    Column,
    /// A [`NodeRef`](super::NodeRef). A reader replaces it by [`NodeRef::resolved`](super::NodeRef::resolved).
    Node,
    /// An [`SqlText`](super::SqlText). A reader renders its template.
    Sql,
}

impl TextKind {
    /// Returns the JSON Schema `format` that marks it.
    pub const fn format(self) -> &'static str {
        match self {
            Self::Column => "column",
            Self::Node => "node",
            Self::Sql => "sql",
        }
    }
}

impl Form {
    /// Adds the options of `G` except `omitted`, in the section `group` unless they name their own.
    pub fn flatten<G: Options>(&mut self, group: &'static str, visible_if: Option<&Rule>, omitted: &[&str]) {
        let first = self.fields.len();
        G::describe(self);
        self.fields.extract_if(first.., |field| omitted.contains(&field.name)).for_each(drop);
        for field in &mut self.fields[first..] {
            if field.group.is_empty() {
                field.group = group;
            }
            if let Some(rule) = visible_if {
                field.restrict(rule);
            }
        }
    }

    /// Adds `rule` to the visibility condition of the options in `names`.
    pub fn restrict(&mut self, names: &[&str], rule: &Rule) {
        self.fields.iter_mut().filter(|field| names.contains(&field.name)).for_each(|field| field.restrict(rule));
    }

    /// Records the type's defaults, and offers only the kinds of object that it can be.
    pub(crate) fn complete(&mut self, defaults: &mut dyn Options, create_as: &[CreateAs]) {
        let offered: Vec<Value> = create_as.iter().map(OptionValue::to_json).collect();
        if !create_as.contains(&CreateAs::View) {
            self.fields.retain(|field| field.name != "override_sql");
        }
        let defaults = RefCell::new(defaults);
        let default =
            |name: &str| defaults.borrow_mut().value_mut(name).map(|value| value.to_json()).unwrap_or_default();
        let names: Vec<&str> = self.fields.iter().map(|field| field.name).collect();
        let known = |test: &Rule, _| match test {
            Rule::Is("create_as", kind) if !offered.contains(kind) => Some(false),
            Rule::Is(name, value) if !names.contains(name) => Some(default(name) == *value),
            Rule::IsSet(name) if !names.contains(name) => {
                Some(![Value::Null, json!([]), json!({}), json!("")].contains(&default(name)))
            }
            _ => None,
        };
        for field in &mut self.fields {
            field.default = default(field.name);
            if let ("create_as", Some(Value::Array(variants))) = (field.name, field.schema.get_mut("oneOf")) {
                variants.retain(|variant| offered.contains(&variant["const"]));
            }
            // A rule that is never true is not simplified, so that messages can explain it.
            if let Some(rule) =
                field.visible_if.as_ref().map(|rule| rule.given(&known)).filter(|rule| *rule != Rule::NEVER)
            {
                field.visible_if = (rule != Rule::ALWAYS).then_some(rule);
            }
        }
    }
}

impl Field {
    /// Returns an option of type `T` that is always shown.
    pub fn new<T: JsonSchema>(name: &'static str, title: &'static str, description: &'static str) -> Self {
        let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
        let schema = T::json_schema(&mut settings.into_generator()).to_value();
        let (group, default) = ("", Value::Null);
        Self { name, title, description, group, required: false, structural: false, visible_if: None, schema, default }
    }

    fn restrict(&mut self, rule: &Rule) {
        self.visible_if = Some(match self.visible_if.take() {
            Some(own) => rule.clone().and(own),
            None => rule.clone(),
        });
    }

    /// Returns the values that it can take, if it is a choice.
    pub fn choices(&self) -> Vec<&str> {
        choices(&self.schema)
    }

    /// Calls `visit` with each column, node and piece of SQL in a value of this option, at any depth.
    pub fn visit_fields(&self, value: &mut Value, visit: &mut dyn FnMut(TextKind, &mut String)) {
        walk(&self.schema, value, &mut |schema, value| {
            let kinds = [TextKind::Column, TextKind::Node, TextKind::Sql];
            let kind = kinds.into_iter().find(|kind| schema["format"] == kind.format());
            if let (Some(kind), Value::String(text)) = (kind, value) {
                visit(kind, text);
            }
        });
    }

    /// Rejects a list where a map is expected, anywhere in `value`. Serde would read its items as positional fields.
    pub fn check_shape(&self, value: &Value) -> Result<(), Problem> {
        match has_list_for_map(&self.schema, value) {
            true => {
                Err(Problem::new(format!("`{}` has a list in place of a map", self.name)).help("write `key: value`"))
            }
            false => Ok(()),
        }
    }

    /// Normalizes each choice in `value` to its type's spelling, so that `Hard Delete` becomes `hard_delete`.
    pub fn normalize_choices(&self, value: &mut Value) {
        walk(&self.schema, value, &mut |schema, value| {
            if let Value::String(text) = value {
                let requested = normalize_choice(text);
                if let Some(choice) = choices(schema).into_iter().find(|choice| choice.eq_ignore_ascii_case(&requested))
                {
                    choice.clone_into(text);
                }
            }
        });
    }
}
