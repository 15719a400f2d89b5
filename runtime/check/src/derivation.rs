//! What each column is computed from, as a fingerprint that a deploy can compare with the deployed one.
//!
//! The fingerprint is computed from tokens, not from the parsed query, so that parser changes do not affect it.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use nodetype::sql::{Token, TokenKind, tokenize_code};
use nodetype::{Column, Fingerprint, Name, Node, Snippet};

/// Adds the derivations for `source`, whose expressions must be set. `copies` contains those of unchanged copies.
pub(crate) fn add(node: &Node, columns: &mut [Column], source: usize, copies: &[Option<Fingerprint>]) {
    let is_computed = |(column, copy): &(&Column, &Option<Fingerprint>)| copy.is_none() && column.system.is_none();
    let computed: Vec<&Column> = columns.iter().zip(copies).filter(is_computed).map(|(column, _)| column).collect();
    let mut found = Vec::with_capacity(computed.len());
    if !computed.is_empty() {
        let from: Vec<Token<'_>> = tokenize_code(node.sources[source].from.stable_text()).collect();
        let exprs = computed.iter().map(|column| column.exprs.get(source).map_or("", Snippet::stable_text));
        let exprs: Vec<Vec<Token<'_>>> = exprs.map(|expr| tokenize_code(expr).collect()).collect();
        let names = Names {
            in_subqueries: collect_aliases(&from),
            siblings: computed.iter().zip(&exprs).map(|(column, expr)| (column.name.to_folded(), &**expr)).collect(),
        };
        found.extend(computed.iter().zip(&exprs).map(|(column, expr)| names.derive(node, column, expr)));
    }
    let mut found = found.into_iter();
    for (column, copy) in columns.iter_mut().zip(copies).filter(|(column, _)| column.system.is_none()) {
        column.derivations.extend(copy.or_else(|| found.next()));
    }
}

type Expression<'a> = &'a [Token<'a>];

/// The expressions that a name may refer to, by case-folded name.
struct Names<'a> {
    in_subqueries: HashMap<Name, Vec<Expression<'a>>>,
    /// The node's own computed columns, which count only where nothing upstream has the name.
    siblings: HashMap<Name, Expression<'a>>,
}

impl<'a> Names<'a> {
    fn derive(&self, node: &Node, column: &Column, expr: Expression<'a>) -> Fingerprint {
        let upstream = column.inputs.iter().rev().filter_map(|&origin| node.find_upstream_column(origin));
        let inputs: HashMap<Name, Fingerprint> =
            upstream.map(|(parent, input)| (input.name.to_folded(), parent.compute_derivation(input, 0))).collect();
        let (mut parts, mut pending, mut followed) = (Vec::new(), vec![strip_qualifiers(expr)], HashSet::new());
        while let Some(expr) = pending.last_mut() {
            let Some((token, may_be_column)) = expr.next() else {
                pending.pop();
                continue;
            };
            let Some(name) = token.name().filter(|_| may_be_column).map(|name| name.to_folded()) else {
                parts.push(Fingerprint::from_token(token));
                continue;
            };
            let sibling =
                self.siblings.get(&name).filter(|_| !column.name.matches(&name) && !inputs.contains_key(&name));
            match self.in_subqueries.get(&name).map(Vec::as_slice).or(sibling.map(std::slice::from_ref)) {
                Some(definitions) if followed.insert(name.clone()) => {
                    pending.extend(definitions.iter().map(|definition| strip_qualifiers(definition)));
                }
                _ => parts.push(inputs.get(&name).copied().unwrap_or_else(|| Fingerprint::from_name(&name))),
            }
        }
        Fingerprint::from_parts(parts)
    }
}

/// Returns the tokens of `expr` without table qualifiers, each with whether it can be a column name.
fn strip_qualifiers<'a>(expr: Expression<'a>) -> impl Iterator<Item = (&'a Token<'a>, bool)> {
    let (mut in_path, mut skips_dot) = (false, false);
    expr.iter().enumerate().filter_map(move |(position, token)| {
        let is_name = token.name().is_some() && !token.text.starts_with(|first: char| first.is_ascii_digit());
        // After a colon comes a type, or a variant's path with dots of its own.
        let follows_symbol = position > 0 && expr[position - 1].kind == TokenKind::Symbol;
        in_path = token.is(":") || in_path && (is_name && follows_symbol || token.is("."));
        let precedes = |symbol| expr.get(position + 1).is_some_and(|next| next.is(symbol));
        let (is_table, may_be_column) = (is_name && !in_path && precedes("."), !in_path && !precedes("("));
        (!std::mem::replace(&mut skips_dot, is_table) && !is_table).then_some((token, may_be_column))
    })
}

/// Returns the select items with an alias, in all the subqueries of a `FROM` clause.
fn collect_aliases<'a>(from: Expression<'a>) -> HashMap<Name, Vec<Expression<'a>>> {
    let mut aliases: HashMap<_, Vec<_>> = HashMap::new();
    for item in find_select_items(from) {
        let (expr, alias) = match &from[item] {
            [expr @ .., keyword, alias] if keyword.is("AS") => (expr, alias),
            [.., last, alias]
                if alias.is("END") || !(last.is(")") || last.is("END") || last.kind == TokenKind::Text) =>
            {
                continue;
            }
            [expr @ .., alias] if !expr.is_empty() => (expr, alias),
            _ => continue,
        };
        alias.name().into_iter().for_each(|name| aliases.entry(name.to_folded()).or_default().push(expr));
    }
    aliases
}

fn find_select_items(tokens: &[Token<'_>]) -> Vec<Range<usize>> {
    // The start of the current item, at this parenthesis depth and at each outer one.
    let (mut items, mut start, mut outer) = (Vec::new(), None, Vec::new());
    for (position, token) in tokens.iter().enumerate() {
        let follows = |word| position.checked_sub(1).is_some_and(|before| tokens[before].is(word));
        if token.is("(") || token.is("[") {
            outer.push(start.take());
        } else if token.is("SELECT") || token.is("DISTINCT") && follows("SELECT") {
            items.extend(start.replace(position + 1).filter(|start| *start < position).map(|start| start..position));
        } else if token.is(",") {
            items.extend(start.map(|start| start..position));
            start = start.map(|_| position + 1);
        } else if token.is(")") || token.is("]") {
            items.extend(start.map(|start| start..position));
            start = outer.pop().flatten();
        } else if token.is("UNION") || token.is("FROM") && !follows("DISTINCT") {
            items.extend(start.take().map(|start| start..position));
        }
    }
    items
}
