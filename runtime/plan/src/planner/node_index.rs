//! Finds the nodes whose objects a statement names, whether through `ref`, `ref_no_link` or a literal name.

use std::collections::HashMap;

use nodetype::sql::{Token, tokenize_code};
use nodetype::{Name, Node, Sql};

/// Nodes by the folded name of their object.
#[derive(Default)]
pub(super) struct NodeIndex<'a>(HashMap<Name, Vec<&'a Node>>);

impl<'a> NodeIndex<'a> {
    pub fn insert(&mut self, node: &'a Node) {
        self.0.entry(node.object.name.to_folded()).or_default().push(node);
    }

    /// Returns the indexed nodes that `statement` names as `SCHEMA.NAME` or `DATABASE.SCHEMA.NAME`.
    pub fn find_named_nodes(&self, statement: &Sql) -> Vec<&'a Node> {
        let tokens: Vec<Token<'_>> = tokenize_code(statement.as_str()).collect();
        let paths = tokens.chunk_by(|token, next| token.is(".") || next.is("."));
        paths.filter_map(|path| self.find_node(path)).collect()
    }

    fn find_node(&self, path: &[Token<'_>]) -> Option<&'a Node> {
        let [qualifiers @ .., schema, _, name] = path else { return None };
        let candidates = self.0.get(&name.name()?.to_folded())?;
        let (database, schema) = (qualifiers.first().and_then(Token::name), schema.name()?);
        candidates.iter().copied().find(|node| {
            node.object.schema.as_ref().is_some_and(|own| {
                own.name.matches(&schema) && own.database.iter().zip(&database).all(|(own, named)| own.matches(named))
            })
        })
    }
}
