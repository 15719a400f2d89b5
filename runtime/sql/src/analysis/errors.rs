//! Error messages for unresolved names.

use std::borrow::Cow;

use nodetype::{Name, Problem, format_list, suggest_name};

use super::relation::{Case, Relation};
use super::scope::{Scope, Table};

/// The maximum number of names that one message lists.
const MAX_LISTED_NAMES: usize = 8;

pub(super) fn describe_unknown_column(name: &Name, scope: &Scope<'_>) -> Problem {
    let tables = || scope.levels().flat_map(|level| level.tables);
    let aliases = scope.levels().filter_map(|level| level.aliases).flat_map(Relation::names);
    let candidates: Vec<_> = tables().flat_map(|table| table.relation.names()).chain(aliases).collect();
    let nearest = scope.levels().map(|level| level.tables).find(|tables| !tables.is_empty());
    describe_missing_column(name, nearest.unwrap_or_default())
        .help(suggest_candidate(name, &candidates).unwrap_or_else(|| format_choices(&candidates)))
}

pub(super) fn describe_missing_source_column(name: &Name, tables: &[Table<'_>]) -> Problem {
    let candidates = tables.iter().flat_map(|table| table.relation.names()).map(Name::to_written);
    describe_missing_column(name, tables).with_suggestion(
        name.as_str(),
        candidates,
        "give the column an `expr`, or remove it",
    )
}

pub(super) fn describe_missing_table_column(name: &Name, table: &Table<'_>, scope: &Scope<'_>) -> Problem {
    let candidates: Vec<_> = table.relation.names().collect();
    let mut tables = scope.levels().flat_map(|level| level.tables);
    let elsewhere = tables.find(|other| other.relation.has(name)).and_then(|other| qualify_column(other, name));
    let help = elsewhere
        .map(|elsewhere| format!("did you mean `{elsewhere}`?"))
        .or_else(|| suggest_candidate(name, &candidates));
    describe_missing_column(name, std::slice::from_ref(table)).help(help.unwrap_or_else(|| format_choices(&candidates)))
}

pub(super) fn describe_unknown_table(alias: &Name, scope: &Scope<'_>) -> Problem {
    let tables = || scope.levels().flat_map(|level| level.tables);
    let aliases: Vec<_> = tables().filter_map(|table| table.alias.as_ref()).collect();
    let is_renamed = |table: &&Table<'_>| table.relation.parent().is_some_and(|node| node.object.name == *alias);
    let renamed = tables().find(is_renamed).and_then(|table| table.alias.as_ref());
    let help = match renamed {
        Some(own) => format!("the table has an alias here: write `{}`", format_identifier(own)),
        None if scope.column(std::slice::from_ref(alias)).is_ok_and(|column| column.data_type.is_semi_structured()) => {
            format!("a path into a column starts with a colon: `{}:field`", format_identifier(alias))
        }
        None if aliases.is_empty() => "join it in `from`".to_owned(),
        None => suggest_candidate(alias, &aliases).unwrap_or_else(|| format_choices(&aliases)),
    };
    Problem::new(format!("unknown table or alias `{}` in the query", format_identifier(alias))).help(help)
}

/// Builds the error for an ambiguous `name`. `is_bare` is true for a column without an expression.
pub(super) fn describe_ambiguous_column(name: &Name, tables: &[Table<'_>], is_bare: bool) -> Problem {
    let case = if is_bare { Case::Any } else { Case::Exact };
    let matching_tables: Vec<_> =
        tables.iter().filter_map(|table| Some((table, table.relation.find(name, case).next()?.name?))).collect();
    let problem =
        |reason: String| Problem::new(format!("the column `{}` is ambiguous: {reason}", format_identifier(name)));
    if let [(table, _)] = matching_tables.as_slice() {
        return problem(format!("{} has it more than once", format_table_label(table)))
            .help("rename one of them with `AS`");
    }
    let options = matching_tables.iter().filter_map(|(table, name)| qualify_column(table, name));
    let prefix = if is_bare { "expr: " } else { "" };
    let help = match join_with_conjunction(options.map(|option| format!("`{prefix}{option}`")), "or") {
        options if options.is_empty() => "give the subqueries aliases, and name one".to_owned(),
        options => format!("write {options}"),
    };
    problem(format!(
        "it is in {}",
        join_with_conjunction(matching_tables.iter().map(|(table, _)| format_table_label(table)), "and")
    ))
    .help(help)
}

/// Builds the error for an unknown `name` in a `clause` that selects from `candidates`, such as `EXCLUDE`.
pub(super) fn describe_unknown_clause_column(name: &Name, clause: &str, candidates: &[&Name]) -> Problem {
    Problem::new(format!("unknown column `{}` for {clause}", format_identifier(name)))
        .help(suggest_candidate(name, candidates).unwrap_or_else(|| format_choices(candidates)))
}

fn describe_missing_column(name: &Name, tables: &[Table<'_>]) -> Problem {
    Problem::new(match tables {
        [] => format!("unknown column `{}`, as the query reads no table", format_identifier(name)),
        _ => format!(
            "unknown column `{}` in {}",
            format_identifier(name),
            join_with_conjunction(tables.iter().map(format_table_label), "or")
        ),
    })
}

fn suggest_candidate(name: &Name, candidates: &[&Name]) -> Option<String> {
    let Some(other_case) = candidates.iter().find(|candidate| candidate.matches(name)) else {
        return suggest_name(name.as_str(), candidates.iter().copied().map(format_identifier));
    };
    let rule = match format_identifier(name) {
        Cow::Borrowed(_) => "a name without quotes is read in upper case",
        Cow::Owned(_) => "a name in quotes keeps its letter case",
    };
    Some(format!("did you mean `{}`? In SQL, {rule}", format_identifier(other_case)))
}

fn format_choices(candidates: &[&Name]) -> String {
    match candidates {
        [] => "name a node in `from`, or put text in single quotes".to_owned(),
        _ => format!(
            "use {}",
            join_with_conjunction(candidates.iter().map(|name| format!("`{}`", format_identifier(name))), "or")
        ),
    }
}

fn format_table_label(table: &Table<'_>) -> String {
    let alias = table.alias.as_ref().filter(|alias| !alias.as_str().starts_with('$'));
    match (table.relation.parent().map(|node| &node.key.name), alias) {
        (Some(node), Some(alias)) if node != alias => format!("`{node}` (as `{alias}`)"),
        (Some(name), _) | (None, Some(name)) => format!("`{name}`"),
        (None, None) => "the query".to_owned(),
    }
}

fn qualify_column(table: &Table<'_>, name: &Name) -> Option<String> {
    Some(format!("{}.{}", format_identifier(table.alias.as_ref()?), format_identifier(name)))
}

/// Formats `name` as an SQL identifier, quoted if necessary.
fn format_identifier(name: &Name) -> Cow<'_, str> {
    let text = name.as_str();
    let is_plain = |byte: u8| byte.is_ascii_uppercase() || byte.is_ascii_digit() || matches!(byte, b'_' | b'$');
    match text.bytes().all(is_plain) && !text.starts_with(|first: char| first.is_ascii_digit()) {
        true => text.into(),
        false => nodetype::sql!("{name}").to_string().into(),
    }
}

fn join_with_conjunction(mut items: impl Iterator<Item = String>, conjunction: &str) -> String {
    let mut shown: Vec<_> = items.by_ref().take(MAX_LISTED_NAMES).collect();
    shown.extend(items.next().map(|_| "others".to_owned()));
    match shown.split_last() {
        Some((last, before)) if !before.is_empty() => format!("{} {conjunction} {last}", format_list(before)),
        _ => shown.concat(),
    }
}
