//! A node's `config`. Each option's schema determines the type of an ambiguous YAML scalar such as `1` or `no`.

use nodetype::Kind;
use nodetype::options::schema::{get_entry, list_alternatives};
use nodetype_check::spec::OptionSpec;
use serde_json::Value;

use crate::report::Report;
use crate::yaml::{Entry, Yaml, YamlKind};

pub(super) fn read(map: &Yaml<'_>, kind: Option<&Kind>, report: &mut Report) -> Vec<OptionSpec> {
    let option = |Entry { key, line, value }: &Entry<'_>| {
        let schema = kind.and_then(|kind| kind.field(key)).map(|field| &field.schema);
        OptionSpec {
            name: key.to_string(),
            value: convert_value(value, &ExpectedSchemas::of(schema)),
            line: *line,
            ..OptionSpec::default()
        }
    };
    report.entries(map, "`config`").iter().map(option).collect()
}

/// Alternative schemas, one of which a value should match.
struct ExpectedSchemas<'s>(Vec<&'s Value>);

impl<'s> ExpectedSchemas<'s> {
    fn of(schemas: impl IntoIterator<Item = &'s Value>) -> Self {
        let (mut all, mut next): (Vec<_>, _) = (schemas.into_iter().collect(), 0);
        while let Some(&schema) = all.get(next) {
            all.extend(list_alternatives(schema));
            next += 1;
        }
        Self(all)
    }

    fn allows(&self, name: &str) -> bool {
        let is_named =
            |types: &Value| types == name || types.as_array().is_some_and(|all| all.iter().any(|one| one == name));
        self.0.iter().any(|schema| is_named(&schema["type"]))
    }

    fn item(&self) -> Self {
        Self::of(self.0.iter().map(|schema| &schema["items"]))
    }

    fn entry(&self, key: &str) -> Self {
        Self::of(self.0.iter().map(|schema| get_entry(schema, key)))
    }
}

fn convert_value(value: &Yaml<'_>, expected: &ExpectedSchemas<'_>) -> Value {
    let requires_list =
        || expected.allows("array") && !["string", "object", "boolean"].iter().any(|own| expected.allows(own));
    match &value.kind {
        _ if value.is_null() => Value::Null,
        YamlKind::List(items) => {
            let expected = expected.item();
            items.iter().map(|item| convert_value(item, &expected)).collect()
        }
        _ if requires_list() => Value::Array(vec![convert_value(value, &expected.item())]),
        YamlKind::Map(entries) => entries
            .iter()
            .map(|entry| (&*entry.key, convert_value(&entry.value, &expected.entry(&entry.key))))
            .collect(),
        YamlKind::Plain(text) | YamlKind::Quoted(text) => {
            let may_convert = matches!(value.kind, YamlKind::Plain(_)) || !expected.allows("string");
            let toggle = value.toggle().filter(|_| expected.allows("boolean")).map(Value::Bool);
            let is_numeric = expected.allows("integer") || expected.allows("number");
            let number = is_numeric.then(|| text.trim().parse().ok().map(Value::Number)).flatten();
            let text = || if expected.allows("string") { Value::from(&**text) } else { value.to_json() };
            toggle.or(number).filter(|_| may_convert).unwrap_or_else(text)
        }
    }
}
