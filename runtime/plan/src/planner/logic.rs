//! Informational steps, which execute nothing and describe how a node's load changes.

use std::collections::BTreeSet;

use nodetype::options::Value;
use nodetype::{Column, Name, Node, Sql, format_list, sql};

use super::change_detection::DesiredNode;
use crate::plan::{Action, Effect, Step};
use crate::state::{Definition, Logic, MAIN, Record, is_changed_default};

const METADATA_UPDATE: &str = "Metadata Update";
/// The maximum number of characters of a value in the one-line summary of a change.
const SUMMARY_WIDTH: usize = 60;

struct Difference {
    title: String,
    was: String,
    is: String,
}

/// Returns the informational steps for `target`. `has_steps` is true if the plan has other steps for the node, and
/// `is_rewritten` if those steps contain its new logic.
pub(super) fn build_notices(
    target: &DesiredNode<'_>,
    record: Option<&Record>,
    has_steps: bool,
    is_rewritten: bool,
) -> Vec<Step> {
    let DesiredNode { node, definition, .. } = target;
    let deployed = record.and_then(|record| record.definition.as_ref());
    let mut steps = Vec::new();
    if let Some(deployed) = deployed {
        if deployed.kind != definition.kind {
            let difference =
                Difference { title: "Node Type".into(), was: deployed.kind.clone(), is: definition.kind.clone() };
            steps.push(build_notice(node, "Warning! Node Type Switching Detected", &[difference]));
        }
        let is_imported = record.is_some_and(|record| record.id.is_some()) && !node.from_coalesce;
        let mut differences =
            if is_rewritten { Vec::new() } else { list_differences(node, deployed, definition, is_imported) };
        if let Some((old, new)) = deployed.logic.as_ref().zip(definition.logic.as_ref()).filter(|_| !is_imported) {
            differences.extend(compare_tests(old, new));
            // Any other change of the node explains a different load.
            if differences.is_empty() && steps.is_empty() && !has_steps && new.changes_load(old) {
                differences.push(compare_loads(old, new));
            }
        }
        if !differences.is_empty() {
            steps.push(build_notice(node, METADATA_UPDATE, &differences));
        }
    }
    // A run would reject the node, so the plan must not be empty.
    let is_behind = record.is_none_or(|record| {
        record.unfinished || record.main().is_none_or(|object_record| object_record.name != node.object)
    }) || deployed.is_none_or(|deployed| definition.needs_deploy(deployed).is_some());
    if steps.is_empty() && !has_steps && is_behind {
        let change = match definition.structures.contains_key(MAIN) {
            true => "the object is as wanted, and is only recorded",
            false => "the object is someone else's, and the node is only recorded",
        };
        let step = Step::new(&node.key, METADATA_UPDATE, Effect::Change, change);
        steps.push(step.with_actions([build_no_op(&Sql::from_comment(change))]));
    }
    steps
}

fn build_notice(node: &Node, stage: &str, differences: &[Difference]) -> Step {
    let mut comments = Sql::default();
    for Difference { title, was, is } in differences {
        comments.push(&Sql::from_comment(&format!("{title}\n  was: {was}\n  is:  {is}")));
    }
    let summary = differences
        .iter()
        .map(|Difference { title, was, is }| format!("{title}: {} -> {}", summarize_text(was), summarize_text(is)));
    Step::new(&node.key, stage, Effect::Change, summary.collect::<Vec<_>>().join("\n"))
        .with_actions([build_no_op(&comments)])
}

fn build_no_op(comments: &Sql) -> Action {
    Action::Show(sql!("{comments}SELECT 1 WHERE FALSE"))
}

fn summarize_text(text: &str) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(SUMMARY_WIDTH) {
        Some((end, _)) => format!("{}...", &line[..end]),
        None => line,
    }
}

fn list_differences(node: &Node, old: &Definition, new: &Definition, is_imported: bool) -> Vec<Difference> {
    let mut found = Vec::new();
    let mut compare = |title: String, was: String, is: String| {
        // A checkout on another operating system may change line endings.
        let has_same_lines = |was: &str| was.lines().eq(is.lines());
        // Format 1 stored the rendered SQL of an option where the type had copied it.
        if !has_same_lines(&was) && !has_same_lines(&node.restore_option_templates(&was)) {
            found.push(Difference { title, was, is });
        }
    };
    for column in &node.columns {
        if let Some((was, is)) = find_expression_change(column, old, new) {
            compare(format!("Transformation of {}", column.name), was, is);
        }
    }
    let count = old.sources.len().max(new.sources.len());
    for index in 0..count {
        let from = |definition: &Definition| {
            definition.sources.get(index).cloned().unwrap_or_else(|| format_value(&Value::Null))
        };
        compare(
            if count > 1 { format!("Join of source {}", index + 1) } else { "Join".to_owned() },
            from(old),
            from(new),
        );
    }
    let mut names: BTreeSet<&str> = old.options.keys().chain(new.options.keys()).map(String::as_str).collect();
    // An import omits `enable_tests` if the node has no tests.
    if is_imported && node.tests.is_empty() && node.columns.iter().all(|column| column.tests.is_empty()) {
        names.remove("enable_tests");
    }
    if old.logic.is_none() {
        names.retain(|name| !is_changed_default(name, old.options.get(*name), new.options.get(*name)));
    }
    for name in names {
        let field = node.kind.field(name);
        let default = field.map_or(&Value::Null, |field| &field.default);
        let value = |definition: &Definition| format_value(definition.options.get(name).unwrap_or(default));
        compare(field.map_or(name, |field| field.title).to_owned(), value(old), value(new));
    }
    // Types differ in whether they truncate by default.
    if old.options.get("truncate_before") == new.options.get("truncate_before") {
        compare("Truncates".to_owned(), old.truncates.to_string(), new.truncates.to_string());
    }
    // The state stores no rendered SQL to show. An import may expand a macro and produce the same SQL.
    if found.is_empty() && !is_imported && old.macro_output != new.macro_output {
        found.push(Difference { title: "SQL from macros".into(), was: "as deployed".into(), is: "changed".into() });
    }
    found
}

fn compare_tests<'a>(old: &'a Logic, new: &'a Logic) -> impl Iterator<Item = Difference> + 'a {
    let titles: BTreeSet<&String> = old.tests.keys().chain(new.tests.keys()).collect();
    titles.into_iter().filter_map(move |title| {
        let [was, is] =
            [old, new].map(|logic| logic.tests.get(title).cloned().unwrap_or_else(|| format_value(&Value::Null)));
        (!was.lines().eq(is.lines())).then(|| Difference { title: title.clone(), was, is })
    })
}

/// Describes two loads by version and fingerprint, as the state stores no rendered SQL.
fn compare_loads(old: &Logic, new: &Logic) -> Difference {
    let [was, is] = [old, new].map(|logic| {
        let version = (!logic.type_version.is_empty()).then(|| format!("type version {}", logic.type_version));
        let templates = logic.template_source.map(|source| format!("templates {source}"));
        let load = logic.load.as_ref().map(|load| format!("SQL {load:.8}"));
        format_list([version, templates, load].into_iter().flatten())
    });
    Difference { title: "Generated load".to_owned(), was, is }
}

/// Returns the old and new expressions of `column`, if it is not new and they differ.
pub(super) fn find_expression_change(column: &Column, old: &Definition, new: &Definition) -> Option<(String, String)> {
    let existed = |name: &&Name| old.structures.get(MAIN).is_none_or(|structure| structure.column(name).is_some());
    let is_used = old.columns.get(&column.name).is_some_and(|notes| notes.renamed_from == column.renamed_from);
    let old_name = column.renamed_from.as_ref().filter(|_| !is_used).into_iter().chain([&column.name]).find(existed)?;
    let text = |definition: &Definition, name: &Name| match definition.columns.get(name) {
        Some(notes) if !notes.exprs.is_empty() => notes.exprs.join("\n"),
        _ => name.to_written().into_owned(),
    };
    Some((text(old, old_name), text(new, &column.name))).filter(|(was, is)| was != is)
}

fn format_value(value: &Value) -> String {
    match value {
        Value::Null => "(none)".to_owned(),
        Value::String(text) => text.trim().to_owned(),
        Value::Array(items) => format!("[{}]", items.iter().map(format_value).collect::<Vec<_>>().join(", ")),
        Value::Object(entries) => {
            let entries: Vec<String> =
                entries.iter().map(|(key, value)| format!("{key}: {}", format_value(value))).collect();
            format!("{{{}}}", entries.join(", "))
        }
        other => other.to_string(),
    }
}
