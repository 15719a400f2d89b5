//! `nodetype types`.

use std::io::{self, Write};

use nodetype::Kind;
use nodetype::options::Field;
use serde_json::{Value, json};

use crate::app::App;
use crate::failure::CommandResult;

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  nodetype types\n  nodetype types dimension")]
pub struct Args {
    /// The type whose options to list
    name: Option<String>,
}

pub fn run(args: &Args, app: &App<'_>) -> CommandResult {
    if let Some(name) = &args.name {
        let kind = app.registry.find(name)?;
        return Ok(app.console.result(&build_document(kind), |out| describe_type(kind, out))?);
    }
    let kinds = app.registry.kinds();
    let width = kinds.iter().map(|kind| kind.name().len()).max().unwrap_or_default();
    Ok(app.console.result(&json!({ "types": kinds.iter().map(build_document).collect::<Vec<_>>() }), |out| {
        kinds.iter().try_for_each(|kind| {
            writeln!(out, "{:width$}  {}", kind.name(), kind.info().description.lines().next().unwrap_or_default())
        })
    })?)
}

fn build_document(kind: &Kind) -> Value {
    let option = |field: &Field| {
        json!({
            "name": field.name,
            "title": field.title,
            "description": field.description,
            "group": field.group,
            "required": field.required,
            "default": field.default,
            "choices": field.choices(),
            "visible_if": field.visible_if.as_ref().map(ToString::to_string),
        })
    };
    let columns = kind
        .system_columns()
        .iter()
        .map(|column| json!({ "role": column.role, "name": column.name, "type": column.sql_type }));
    json!({
        "name": kind.name(),
        "title": kind.info().title,
        "description": kind.info().description,
        "options": kind.fields().iter().map(option).collect::<Vec<_>>(),
        "system_columns": columns.collect::<Vec<_>>(),
    })
}

fn describe_type(kind: &Kind, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{}: {}", kind.name(), kind.info().description)?;
    for field in kind.fields() {
        let default = if field.required { "required".to_owned() } else { format!("default: {}", field.default) };
        writeln!(out, "\n  {} ({default})\n      {}", field.name, field.description)?;
        if let choices @ [_, ..] = field.choices().as_slice() {
            writeln!(out, "      One of {}.", choices.join(", "))?;
        }
        if let Some(rule) = &field.visible_if {
            writeln!(out, "      Only if {rule}.")?;
        }
    }
    if !kind.system_columns().is_empty() {
        writeln!(out, "\nSystem columns:")?;
    }
    kind.system_columns()
        .iter()
        .try_for_each(|column| writeln!(out, "  {} {} ({})", column.name, column.sql_type, column.role))
}
