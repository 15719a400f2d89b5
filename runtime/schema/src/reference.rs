//! The option reference, in Markdown.

use indexmap::IndexMap;
use nodetype::options::{Field, TextKind};
use nodetype::{Kind, Registry, SystemColumn};
use serde_json::Value;

use crate::value::{Widget, list_alternatives, to_portable_schema};
use crate::{GENERATED, file_stem, group_options};

/// Renders a page for each type and an index with each family's settings, keyed by file name.
pub fn render_reference(registry: &Registry) -> IndexMap<String, String> {
    let mut pages = IndexMap::new();
    let mut rows = Vec::new();
    for kind in registry.kinds() {
        let (file, info) = (format!("{}.md", file_stem(kind)), kind.info());
        rows.push([
            format!("[`{}`]({file})", info.name),
            info.description.lines().next().unwrap_or_default().to_owned(),
        ]);
        pages.insert(file, render_type_page(kind));
    }
    let mut index = format!("# Node types\n{}", render_table(["Type", "What it is"], rows));
    for family in registry.families() {
        let Field { name, description, schema, .. } = &family.field;
        index += &format!("\n## Settings of `{name}`\n\n{description}\n");
        index += &render_details(&format!("settings.{name}"), &to_portable_schema(schema.clone()));
    }
    pages.insert("README.md".to_owned(), index);
    pages.into_iter().map(|(file, page)| (file, format!("<!-- {GENERATED} -->\n{page}"))).collect()
}

fn render_type_page(kind: &Kind) -> String {
    let info = kind.info();
    let mut page = format!("# {}\n\n`type: {}`\n\n{}\n", info.title, info.name, info.description);
    for (group, fields) in group_options(kind) {
        page += &format!("\n## {group}\n");
        page += &render_table(
            ["Option", "Value", "Default", "Meaning", "Only if"],
            fields.iter().copied().map(render_option_row),
        );
        page.extend(fields.iter().map(|field| render_details(field.name, &to_portable_schema(field.schema.clone()))));
    }
    if !kind.system_columns().is_empty() {
        let row = |column: &SystemColumn| {
            [
                format_code(column.name),
                format_code(column.role),
                format_code(column.sql_type),
                column.description.to_owned(),
            ]
        };
        page += "\n## System columns\n";
        page += &render_table(["Name", "Role", "Type", "Meaning"], kind.system_columns().iter().map(row));
    }
    page
}

fn render_option_row(field: &Field) -> [String; 5] {
    let default = if field.required { "required".to_owned() } else { format_value(&field.default) };
    let rule = field.visible_if.as_ref().map(ToString::to_string).unwrap_or_default();
    [
        format_code(field.name),
        describe_value_type(&to_portable_schema(field.schema.clone())),
        default,
        field.description.to_owned(),
        rule,
    ]
}

/// Renders a table for each set of choices and each map within `schema`.
fn render_details(path: &str, schema: &Value) -> String {
    let meaning = |part: &Value| part["description"].as_str().unwrap_or_default().to_owned();
    match Widget::of(schema) {
        Widget::Select if schema["oneOf"].is_array() => {
            let choices = list_alternatives(schema).filter(|choice| !choice["const"].is_null());
            render_table(
                [&format_code(path), "Meaning"],
                choices.map(|choice| [format_value(&choice["const"]), meaning(choice)]),
            )
        }
        Widget::Object => {
            let keys = || schema["properties"].as_object().into_iter().flatten();
            let row = |(key, part): (&String, &Value)| {
                let is_required = schema["required"].as_array().is_some_and(|all| all.iter().any(|one| one == key));
                let default = if is_required { "required".to_owned() } else { format_value(&part["default"]) };
                [format_code(key), describe_value_type(part), default, meaning(part)]
            };
            let own = render_table([&format!("Key of `{path}`"), "Value", "Default", "Meaning"], keys().map(row));
            keys().fold(own, |text, (key, part)| text + &render_details(&format!("{path}.{key}"), part))
        }
        Widget::List => render_details(path, &schema["items"]),
        Widget::Map => render_details(&format!("{path}.*"), &schema["additionalProperties"]),
        _ => list_alternatives(schema).map(|alternative| render_details(path, alternative)).collect(),
    }
}

fn describe_value_type(schema: &Value) -> String {
    match Widget::of(schema) {
        Widget::Toggle => "`true`, `false`".to_owned(),
        Widget::Select => {
            let listed = schema["enum"].as_array().into_iter().flatten();
            let choices = listed.chain(list_alternatives(schema).map(|choice| &choice["const"]));
            choices.filter(|choice| !choice.is_null()).map(format_value).collect::<Vec<_>>().join(", ")
        }
        Widget::Special(TextKind::Sql) => "SQL".to_owned(),
        Widget::List => format!("list of {}", describe_value_type(&schema["items"])),
        Widget::Map => format!("map to {}", describe_value_type(&schema["additionalProperties"])),
        Widget::Object => "keys below".to_owned(),
        Widget::Any if list_alternatives(schema).next().is_some() => {
            list_alternatives(schema).map(describe_value_type).collect::<Vec<_>>().join(" or ")
        }
        widget => widget.name().to_owned(),
    }
}

/// Formats `value` as inline code, or as an empty string if it is null or empty.
fn format_value(value: &Value) -> String {
    match value.as_str().map_or_else(|| value.to_string(), str::to_owned).as_str() {
        "" | "null" | "[]" | "{}" => String::new(),
        text => format_code(text),
    }
}

fn format_code(text: &str) -> String {
    format!("`{text}`")
}

/// Renders a Markdown table, preceded by an empty line.
fn render_table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let line = |cells: [String; N]| {
        format!("| {} |\n", cells.map(|cell| cell.replace('|', "\\|").replace('\n', " ")).join(" | "))
    };
    let head = format!("\n{}|{}\n", line(header.map(str::to_owned)), "---|".repeat(N));
    rows.into_iter().map(line).fold(head, |text, row| text + &row)
}
