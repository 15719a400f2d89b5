//! The load timestamp and the record source.

use nodetype::sql::{CLOCKS, Token, cast_in_utc, drops_offset, tokenize_code};
use nodetype::{Column, DataType, Name, Node, Origin, Problem, Problems, Revision, Snippet, SqlText, Superseded, sql};
use nodetype_vault::{StandardColumn, Standards, find_source_node};

/// How the state stores the default record source, whose value depends on the environment.
const QUOTED_SOURCE_NAME: &str = "the source's name";
const UNQUOTED_SOURCE_NAME: &str = "the source's unquoted name";

/// Assigns the expressions of the two system columns. The load timestamp defaults to the run timestamp.
pub(crate) fn fill(node: &mut Node, load_timestamp: Option<&SqlText>, record_source: Option<&SqlText>) {
    if let Some(index) = assign_expression(node, StandardColumn::LoadTimestamp, load_timestamp) {
        convert_to_utc(node, index);
    }
    if let Some(index) = assign_expression(node, StandardColumn::RecordSource, record_source)
        && !node.columns[index].is_selected()
    {
        let role = node.columns[index].role().unwrap_or_default();
        node.columns[index].exprs = list_source_names(node, role);
    }
}

/// Assigns `option`, or else the expression of a same-named source column, to `standard_column`. Returns its index.
fn assign_expression(node: &mut Node, standard_column: StandardColumn, option: Option<&SqlText>) -> Option<usize> {
    let name = node.columns.iter().find(|column| standard_column.is(column))?.name.clone();
    let same_named_column =
        node.columns.iter().position(|column| column.system.is_none() && column.name.matches(&name));
    let same_named_column = same_named_column.map(|position| node.columns.remove(position));
    let index = node.columns.iter().position(|column| standard_column.is(column))?;
    let (exprs, zoned_type) = match (option, same_named_column) {
        (Some(option), _) => {
            let is_time = |_: &_| standard_column == StandardColumn::LoadTimestamp;
            let column = find_named_columns(node, option.as_str()).next().filter(is_time);
            let exprs = vec![Snippet::from_sql(sql!("{option}"), node.file_position.line); node.sources.len()];
            (exprs, column.map(|column| column.data_type.clone()))
        }
        (None, Some(same_named_column)) if !node.columns[index].is_selected() => {
            let to_written = |expr: &Snippet| Snippet { template: Some(expr.written().to_owned()), ..expr.clone() };
            (same_named_column.exprs.iter().map(to_written).collect(), Some(same_named_column.data_type))
        }
        (None, _) => (std::mem::take(&mut node.columns[index].exprs), None),
    };
    let inputs = exprs.iter().flat_map(|expr| find_inputs(node, expr.sql.as_str())).collect::<Vec<_>>();
    let zoned_type =
        zoned_type.filter(|data_type| data_type.is_time() && drops_offset(data_type, &DataType::TIMESTAMP));
    // Only plain columns are resolved, so that a workspace and its import give the same query.
    let to_zoned = |(source, expr): (usize, &Snippet)| {
        let data_type = find_common_type(node, expr.sql.as_str());
        let is_unconverted = zoned_type.is_none() && !expr.sql.is_empty();
        (is_unconverted && drops_offset(&data_type, &node.columns[index].data_type)).then_some((source, data_type))
    };
    let zoned_sources = exprs.iter().enumerate().filter_map(to_zoned).collect();
    let (column, zoned_type) = (&mut node.columns[index], zoned_type.unwrap_or_default());
    column.exprs =
        exprs.into_iter().map(|expr| Snippet { sql: sql::convert_to_utc(&expr.sql, &zoned_type), ..expr }).collect();
    column.zoned_sources = zoned_sources;
    column.inputs.extend(inputs);
    Some(index)
}

/// Returns the columns that `expr` can name if it is only a column, `TS` or `ORDERS.TS`, the likeliest first.
fn find_named_columns<'a>(node: &'a Node, expr: &str) -> impl Iterator<Item = &'a Column> + use<'a> {
    let (table, name) = parse_plain_column(expr).unzip();
    let table = table.flatten();
    let named =
        node.parents.iter().filter(move |parent| table.as_ref().is_some_and(|table| parent.key.name.matches(table)));
    let columns = named.flat_map(|parent| &parent.columns).chain(list_visible_columns(node));
    columns.filter(move |column| name.as_ref().is_some_and(|name| column.name.matches(name)))
}

/// Returns the type of `expr` if it is only a column, and every column that it can name has that type.
fn find_common_type(node: &Node, expr: &str) -> DataType {
    let mut types = find_named_columns(node, expr).map(|column| &column.data_type);
    types.next().filter(|first| types.all(|other| other == *first)).cloned().unwrap_or_default()
}

/// Returns the parents' columns that `expr` mentions by name.
fn find_inputs(node: &Node, expr: &str) -> Vec<Origin> {
    let names: Vec<Name> = tokenize_code(expr).filter_map(|token| token.name()).collect();
    let mut inputs = Vec::new();
    for (parent, parent_node) in (0..).zip(&node.parents) {
        let mentioned =
            (0..).zip(&parent_node.columns).filter(|(_, column)| names.iter().any(|name| column.name.matches(name)));
        inputs.extend(mentioned.map(|(column, _)| Origin { parent, column }));
    }
    inputs
}

/// Converts the load timestamp at `index` in the stage's own query, for each source that can give a UTC offset.
fn convert_to_utc(node: &mut Node, index: usize) {
    let column = &mut node.columns[index];
    let zoned_sources = std::mem::take(&mut column.zoned_sources);
    let role = column.role().unwrap_or_default();
    let zoned = || zoned_sources.iter().filter_map(|(source, data_type)| Some((column.exprs.get(*source)?, data_type)));
    let superseded = zoned().map(|(expr, _)| Superseded::Expression { role, written: expr.written().to_owned() });
    let mut revision = Revision::new("load timestamp in UTC", superseded.collect());
    // Any other expression is most likely a TIMESTAMP_NTZ, which the conversion does not change.
    if zoned().any(|(expr, data_type)| *data_type != DataType::Unknown || expr.written().to_uppercase().contains("TZ"))
    {
        let problem = Problem::new(format!("`{}` ignores UTC offsets, as it did when it was deployed", column.name));
        revision.warning = Some(problem.help("set `settings.data_vault.convert_load_timestamp` to `true` or `false`"));
    }
    let setting = Standards::from_node(node).convert_load_timestamp;
    if zoned_sources.is_empty() || !setting.unwrap_or_else(|| node.apply_revision(revision)) {
        return;
    }
    let column = &mut node.columns[index];
    for (source, data_type) in &zoned_sources {
        if let Some(expr) = column.exprs.get_mut(*source) {
            expr.template = Some(format!("{} in UTC", expr.written()));
            expr.sql = cast_in_utc(&expr.sql, data_type, &column.data_type);
        }
    }
}

/// Returns the default record source, whose system column has `role`, for each source.
fn list_source_names(node: &mut Node, role: &'static str) -> Vec<Snippet> {
    let superseded = Superseded::Expression { role, written: QUOTED_SOURCE_NAME.to_owned() };
    let setting = Standards::from_node(node).quote_record_source;
    let is_quoted =
        setting.unwrap_or_else(|| !node.apply_revision(Revision::new("unquoted record source", vec![superseded])));
    let to_snippet = |source| {
        let object = &find_source_node(node, source).unwrap_or(node).object;
        let (name, written) = match is_quoted {
            true => (sql!("{object}").to_string(), QUOTED_SOURCE_NAME),
            false => (object.to_string(), UNQUOTED_SOURCE_NAME),
        };
        Snippet { sql: sql!("{name}"), template: Some(written.to_owned()), ..Snippet::default() }
    };
    (0..node.sources.len()).map(to_snippet).collect()
}

/// Reports an error if `option` is an undefined bare name, which is typically a string literal without quotes.
pub(crate) fn check(node: &Node, option: &str, written: Option<&SqlText>, problems: &mut Problems) {
    let is_constant =
        |name: &Name| ["NULL", "CURRENT_DATE", "CURRENT_USER"].iter().chain(&CLOCKS).any(|word| *word == name.as_str());
    let column = written.and_then(|written| parse_plain_column(written.as_str()));
    let Some((None, name)) = column.filter(|(_, name)| !is_constant(name)) else { return };
    let reads_only_nodes = node.sources.iter().enumerate().all(|(index, source)| {
        find_source_node(node, index).is_some() && tokenize_code(source.from.sql.as_str()).all(|token| !token.is("("))
    });
    let is_known = reads_only_nodes && node.parents.iter().all(|parent| !parent.columns.is_empty());
    if is_known && list_visible_columns(node).all(|column| !column.name.matches(&name)) {
        let problem = Problem::new(format!("`{option}` names `{name}`, which is not a column of the source"));
        let columns = list_visible_columns(node).map(|column| &column.name);
        problems
            .option(option, problem.with_suggestion(name.as_str(), columns, format!("for text, write \"'{name}'\"")));
    }
}

/// Parses `expr` as a plain column reference, and returns its optional table and its name.
fn parse_plain_column(expr: &str) -> Option<(Option<Name>, Name)> {
    let tokens: Vec<_> = tokenize_code(expr).collect();
    let part = |part: &[Token<'_>]| if let [only] = part { only.name() } else { None };
    let mut path: Vec<Name> = tokens.split(|token| token.is(".")).map(part).collect::<Option<_>>()?;
    let name = path.pop()?;
    Some((path.pop(), name))
}

fn list_visible_columns(node: &Node) -> impl Iterator<Item = &Column> {
    node.parents.iter().flat_map(|parent| &parent.columns).chain(node.data_columns())
}
