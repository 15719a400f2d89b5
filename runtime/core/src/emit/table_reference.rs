//! References to nodes in SQL text, and edits that replace them.

use std::ops::Range;

use crate::name::Name;
use crate::node::Node;
use crate::sql;
use crate::sql::{Sql, Token, TokenKind, tokenize_code};

/// The keywords that end a `FROM` clause.
#[rustfmt::skip]
const CLAUSE_KEYWORDS: [&str; 14] = [
    "CONNECT", "EXCEPT", "FETCH", "GROUP", "HAVING", "INTERSECT", "LIMIT", "MINUS", "OFFSET", "ORDER", "QUALIFY",
    "START", "UNION", "WHERE",
];
/// The other keywords that can follow a table without being its alias.
#[rustfmt::skip]
const TABLE_KEYWORDS: [&str; 17] = [
    "ASOF", "CROSS", "FULL", "INNER", "JOIN", "LEFT", "MATCH_CONDITION", "MATCH_RECOGNIZE", "NATURAL", "ON", "PIVOT",
    "RIGHT", "SAMPLE", "TABLESAMPLE", "UNPIVOT", "USING", "WHEN",
];

/// One occurrence of a node's object name.
pub(super) struct TableReference<'a> {
    pub node: &'a Node,
    pub range: Range<usize>,
    pub alias: Option<Name>,
    /// The token after the name and its alias.
    pub next: Option<Token<'a>>,
}

impl<'a> TableReference<'a> {
    /// Parses the reference to `node` whose name is at `range` in `text`.
    pub fn new(text: &'a str, range: Range<usize>, node: &'a Node) -> Self {
        let mut rest = tokenize_code(&text[range.end..]).peekable();
        let has_keyword = rest.next_if(|token| token.is("AS")).is_some();
        let is_alias = |token: &Token<'_>| {
            matches!(token.kind, TokenKind::Word | TokenKind::QuotedName)
                && (has_keyword || !token.is_any(&CLAUSE_KEYWORDS) && !token.is_any(&TABLE_KEYWORDS))
        };
        let alias = rest.next_if(is_alias).and_then(|token| token.name());
        Self { node, range, alias, next: rest.next() }
    }

    /// Returns the name that qualifies the table's columns.
    pub fn qualifier(&self) -> &Name {
        self.alias.as_ref().unwrap_or(&self.node.object.name)
    }

    /// Returns whether the name qualifies a column, as in `DW.ORDERS.ID`.
    pub fn is_column_prefix(&self) -> bool {
        self.next.is_some_and(|next| next.is("."))
    }

    /// Returns whether nothing follows the table in its `FROM` clause.
    pub fn ends_from_clause(&self) -> bool {
        self.next.is_none_or(|next| next.is(")") || next.is_any(&CLAUSE_KEYWORDS))
    }

    /// Puts `relation` in place of the table, under the same [`qualifier`](Self::qualifier).
    pub fn replace_with(&self, relation: &Sql, edits: &mut Edits) {
        let name = &self.node.object.name;
        let replacement = match self.alias {
            _ if self.is_column_prefix() => sql!("{name}"),
            Some(_) => relation.clone(),
            None => sql!("{relation} AS {name}"),
        };
        edits.replace(self.range.clone(), replacement);
    }
}

/// Replacements of byte ranges that do not overlap.
#[derive(Default)]
pub(super) struct Edits(Vec<(Range<usize>, Sql)>);

impl Edits {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn replace(&mut self, range: Range<usize>, replacement: Sql) {
        self.0.push((range, replacement));
    }

    pub fn apply(mut self, original: Sql) -> Sql {
        if self.is_empty() {
            return original;
        }
        self.0.sort_by_key(|(range, _)| range.start);
        let (text, mut edited, mut offset) = (original.as_str(), String::new(), 0);
        for (range, replacement) in &self.0 {
            edited.extend([text.get(offset..range.start).unwrap_or_default(), replacement.as_str()]);
            offset = range.end;
        }
        Sql::from_user_text(&(edited + &text[offset..]))
    }
}
