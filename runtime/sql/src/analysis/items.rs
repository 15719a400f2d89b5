//! A node's own select list, whose items are separate texts.

use nodetype::sql::{Token, TokenKind, tokenize_code};
use nodetype::{Name, Problem};
use sqlparser::keywords::Keyword;
use sqlparser::parser::Parser;

use super::from::Tables;
use super::interface::Resolved;
use super::relation::Relation;
use super::scope::Scope;
use super::value::Value;
use super::{Resolver, syntax};
use crate::parse;

/// Keywords that never resolve to a column, even if a column has that name.
const RESERVED: [&str; 9] = [
    "NULL",
    "TRUE",
    "FALSE",
    "CURRENT_DATE",
    "CURRENT_TIME",
    "CURRENT_TIMESTAMP",
    "CURRENT_USER",
    "LOCALTIME",
    "LOCALTIMESTAMP",
];

impl<'a> Resolver<'a> {
    /// Resolves each item to one column.
    pub(super) fn items(&mut self, tables: &Tables<'a>) -> Relation<'a> {
        if self.source.wants_star {
            self.star = tables.only_relation().and_then(|relation| self.inherit_columns(relation));
        }
        let mut selected = Relation::with_capacity(self.source.items.len());
        for (index, &(name, expr)) in self.source.items.iter().enumerate() {
            self.item = Some(index);
            let scope = Scope { aliases: Some(&selected), ..tables.scope(None) };
            let mut value = match expr {
                Some(expr) => self.resolve_item_expression(expr, &scope),
                None => scope.resolve_source_column(name).unwrap_or_else(|problem| {
                    self.report(0, problem, None);
                    Value::default()
                }),
            };
            self.plain_names.push(value.name.take());
            selected.push(value.named(Some(name.clone())));
        }
        self.item = None;
        selected
    }

    /// Returns the columns that a node inherits from `relation` when it declares none.
    fn inherit_columns(&mut self, relation: &Relation<'_>) -> Option<Vec<Resolved>> {
        let inherit = |(mut value, position): (Value, usize)| {
            let Some(name) = value.name.take() else {
                let problem = Problem::new(format!("column {position} of the query has no name"));
                self.report(0, problem.help("add `AS` and a name to its expression"), None);
                return None;
            };
            Some(value.resolved(Some(name)))
        };
        relation.values().zip(1..).map(inherit).collect()
    }

    fn resolve_item_expression(&mut self, text: &str, scope: &Scope<'_>) -> Value {
        if let Some(value) = self.resolve_plain_column(text, scope) {
            return value;
        }
        let is_first = self.item == Some(0);
        let rule = |parser: &mut Parser<'_>| {
            if is_first {
                // The first item follows `SELECT`, so it may start with the query's `DISTINCT`.
                let _ = parser.parse_one_of_keywords(&[Keyword::DISTINCT, Keyword::ALL]);
            }
            parser.parse_expr()
        };
        parse::whole(text, rule, |expr| self.expression(expr, scope)).unwrap_or_else(|error| {
            let parses = |text: &str| parse::whole(text, rule, |_| ()).is_ok();
            self.report_parse_failure(
                syntax::find_syntax_error(text, parses).or_else(|| syntax::find_trailing_alias(text)),
                error,
            );
            Value::default()
        })
    }

    /// Resolves `column` or `alias.column` without the parser. Most items have one of these forms.
    fn resolve_plain_column(&mut self, text: &str, scope: &Scope<'_>) -> Option<Value> {
        let mut tokens = tokenize_code(text);
        let first = tokens.next()?;
        match tokens.next() {
            None if !RESERVED.iter().any(|word| first.is(word)) => {
                Some(self.column(&[parse_identifier(first)?], 0, scope))
            }
            Some(dot) if dot.text == "." => {
                let last = tokens.next().filter(|_| tokens.next().is_none())?;
                Some(self.column(&[parse_identifier(first)?, parse_identifier(last)?], 0, scope))
            }
            _ => None,
        }
    }
}

fn parse_identifier(token: Token<'_>) -> Option<Name> {
    let is_word = token.text.is_ascii() && token.text.starts_with(|first: char| first.is_alphabetic() || first == '_');
    (is_word || token.kind == TokenKind::QuotedName).then(|| Name::parse(token.text))
}
