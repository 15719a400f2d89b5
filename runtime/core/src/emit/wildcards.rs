//! Makes `*` over a node mean its declared columns in their declared order.
//!
//! The table itself may differ: a deploy appends new columns, and a source may declare only some of its table's.

use std::collections::HashMap;
use std::ops::Range;

use super::table_reference::{Edits, TableReference};
use crate::name::Name;
use crate::node::Node;
use crate::sql;
use crate::sql::{Sql, Token, list, tokenize_code};

/// The wildcards and the node references of one `SELECT`, without those of its subqueries.
#[derive(Default)]
struct Select<'a> {
    /// The number of enclosing parentheses.
    depth: usize,
    /// `EXISTS` ignores the select list.
    is_existence_test: bool,
    wildcards: Vec<Wildcard>,
    tables: Vec<&'a TableReference<'a>>,
    /// The `FROM` clause is one node and nothing else.
    has_single_table: bool,
}

struct Wildcard {
    range: Range<usize>,
    qualifier: Option<Name>,
    /// A whole select item, without `EXCLUDE` or another modifier.
    is_plain: bool,
}

impl Node {
    /// Rewrites each wildcard in `statement` that covers this node or one of its parents.
    pub(super) fn expand_wildcards(&self, statement: Sql) -> Sql {
        let text = statement.as_str();
        if !text.contains('*') {
            return statement;
        }
        let nodes = self.parents.iter().map(AsRef::as_ref).chain([self]).filter(|node| node.declares_all_columns());
        let references: Vec<TableReference<'_>> = (Self::find_references(nodes, text).into_iter())
            .map(|(range, node)| TableReference::new(text, range, node))
            .collect();
        let tokens: Vec<Token<'_>> = tokenize_code(text).collect();
        let (mut edits, mut projected) = (Edits::default(), Vec::new());
        for select in find_selects(&tokens, &references).iter().filter(|select| !select.is_existence_test) {
            projected.extend(select.expand(&mut edits));
        }
        for prefix in references.iter().filter(|reference| reference.is_column_prefix()) {
            if projected.contains(&prefix.node.index) {
                prefix.replace_with(&Sql::default(), &mut edits);
            }
        }
        if let Some(target) = references.first().filter(|first| !edits.is_empty() && is_insert_target(&tokens, first)) {
            let end = target.range.end;
            edits.replace(end..end, sql!(" ({target.node.columns})"));
        }
        edits.apply(statement)
    }

    /// Returns whether `columns` is known and complete. It is not where a user's script creates the object.
    pub fn declares_all_columns(&self) -> bool {
        let is_scripted = self.kind.info().is_template && self.settings.external && !self.deferred;
        !self.columns.is_empty() && self.settings.override_sql.is_none() && !is_scripted
    }
}

impl Select<'_> {
    /// Lists the columns in place of the wildcards where that is exact, so that other clauses can still read undeclared
    /// columns. Otherwise replaces the tables with projections, and returns the indexes of those nodes.
    fn expand(&self, edits: &mut Edits) -> Vec<usize> {
        let covers = |wildcard: &Wildcard, table: &TableReference<'_>| {
            wildcard.qualifier.as_ref().is_none_or(|qualifier| qualifier == table.qualifier())
        };
        let mut projected = Vec::new();
        for table in &self.tables {
            let wildcards = || self.wildcards.iter().filter(|wildcard| covers(wildcard, table));
            let has_arguments = table.next.is_some_and(|next| next.is("("));
            let is_listable = |wildcard: &Wildcard| {
                wildcard.is_plain && !has_arguments && (self.has_single_table || wildcard.qualifier.is_some())
            };
            if self.tables.iter().filter(|other| other.qualifier() == table.qualifier()).count() > 1 {
                // The tables differ only in their schemas, and a projection has no schema.
            } else if wildcards().all(is_listable) {
                wildcards()
                    .for_each(|wildcard| edits.replace(wildcard.range.clone(), wildcard.list_columns(table.node)));
            } else if !(has_arguments && table.alias.as_ref().is_some_and(is_time_travel)) {
                table.replace_with(&sql!("(SELECT {table.node.columns} FROM {table.node.object})"), edits);
                projected.push(table.node.index);
            }
        }
        projected
    }
}

impl Wildcard {
    /// Parses `tokens[index]`, which is a `*`. Returns `None` for a multiplication and for `COUNT(*)`.
    fn parse(tokens: &[Token<'_>], index: usize) -> Option<Self> {
        let (before, qualifier) = match &tokens[..index] {
            [before @ .., name, dot] if dot.is(".") => (before, Some(name.name()?)),
            before => (before, None),
        };
        let is_argument = match before {
            [.., function, open] if function.is("COUNT") && open.is("(") && qualifier.is_none() => return None,
            [.., last] if last.is_any(&["(", "{"]) => true,
            [.., last] if last.is_any(&["SELECT", "DISTINCT", "ALL", ",", "."]) => false,
            [.., top, _] if top.is("TOP") => false,
            _ => return None,
        };
        let is_plain = !is_argument && tokens.get(index + 1).is_some_and(|next| next.is_any(&[",", "FROM"]));
        Some(Self { range: tokens[index].start..tokens[index].end(), qualifier, is_plain })
    }

    /// Returns the text that replaces the `*`. The qualifier before it stays, and qualifies the first column.
    fn list_columns(&self, node: &Node) -> Sql {
        list(node.columns.iter().enumerate().map(|(index, column)| match &self.qualifier {
            Some(qualifier) if index > 0 => sql!("{qualifier}.{column}"),
            _ => sql!("{column}"),
        }))
    }
}

fn find_selects<'a>(tokens: &[Token<'_>], references: &'a [TableReference<'a>]) -> Vec<Select<'a>> {
    let tables = references.iter().filter(|reference| !reference.is_column_prefix());
    let tables: HashMap<usize, _> = tables.map(|table| (table.range.start, table)).collect();
    let (mut closed, mut open, mut depth) = (Vec::new(), Vec::<Select<'a>>::new(), 0_usize);
    for (index, token) in tokens.iter().enumerate() {
        let follows = |distance: usize, word| index.checked_sub(distance).is_some_and(|index| tokens[index].is(word));
        if token.is("(") {
            depth += 1;
        } else if token.is_any(&[")", ";", "SELECT"]) {
            closed.extend(open.pop_if(|select| select.depth == depth));
            depth = depth.saturating_sub(usize::from(token.is(")")));
            if token.is("SELECT") {
                open.push(Select { depth, is_existence_test: follows(2, "EXISTS"), ..Select::default() });
            }
        } else if let Some(select) = open.last_mut() {
            if token.is("*") {
                select.wildcards.extend(Wildcard::parse(tokens, index));
            } else if let Some(table) = tables.get(&token.start) {
                select.has_single_table = follows(1, "FROM") && table.ends_from_clause();
                select.tables.push(table);
            }
        }
    }
    closed.append(&mut open);
    closed
}

/// Returns whether `alias` is a clause such as `AT(...)`, which parses as an alias with a column list.
fn is_time_travel(alias: &Name) -> bool {
    ["AT", "BEFORE", "CHANGES"].contains(&alias.as_str())
}

/// Returns whether the statement is an `INSERT` of a query into `table` without a column list.
fn is_insert_target(tokens: &[Token<'_>], table: &TableReference<'_>) -> bool {
    let (before, _) = tokens.split_at(tokens.partition_point(|token| token.start < table.range.start));
    let mut after = tokens.iter().skip_while(|token| token.start < table.range.end || token.is("("));
    before.iter().all(|token| token.is_any(&["INSERT", "OVERWRITE", "INTO"]))
        && after.next().is_some_and(|token| token.is_any(&["SELECT", "WITH"]))
}
