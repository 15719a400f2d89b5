//! The state of one translation. Each kind of syntax adds its methods in its own file.

use std::sync::Arc;

use sqlparser::ast::{self, Ident};

use super::catalog::{Catalog, Table};
use super::scope::{Columns, Scope, unknown_column};
use super::value::{Value, quoted};
use crate::{Error, Result, parse};

/// The maximum length of an expression that replaces its alias. A chain of aliases could double it at each step.
const MAX_INLINED_BYTES: usize = 64 * 1024;

pub struct Translator<'a> {
    catalog: &'a dyn Catalog,
    /// The innermost query's scope, and those around it.
    pub scope: Scope,
    outer: Vec<Scope>,
    /// The common table expressions in scope, innermost last.
    pub ctes: Vec<Cte>,
    /// How many expressions enclose the one being translated.
    pub depth: usize,
    /// The arguments of the lambda expressions being translated, innermost last.
    pub lambda_arguments: Vec<(String, Value)>,
}

pub struct Cte {
    pub name: String,
    pub columns: Arc<Columns>,
}

impl<'a> Translator<'a> {
    pub fn new(catalog: &'a dyn Catalog) -> Self {
        Self {
            catalog,
            scope: Scope::default(),
            outer: Vec::new(),
            ctes: Vec::new(),
            depth: 0,
            lambda_arguments: Vec::new(),
        }
    }

    /// Runs `translate` in a new, empty scope inside the current one.
    pub fn nested<T>(&mut self, translate: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.outer.push(std::mem::take(&mut self.scope));
        let result = translate(self);
        self.scope = self.outer.pop().unwrap_or_default();
        result
    }

    /// Returns the scopes, innermost first.
    pub fn scopes(&self) -> impl Iterator<Item = &Scope> {
        std::iter::once(&self.scope).chain(self.outer.iter().rev())
    }

    /// Resolves `parts` to a column, or else to a select-list alias.
    pub fn reference(&self, parts: &[Ident]) -> Result<Value> {
        let path = names(parts);
        let (name, qualifier) = path.split_last().ok_or_else(|| Error::invalid("a column has no name"))?;
        if let Some((_, value)) = self.lambda_arguments.iter().rev().find(|(argument, _)| path == [argument.as_str()]) {
            return Ok(value.clone());
        }
        for (depth, scope) in self.scopes().enumerate() {
            if let Some(value) = scope.column(qualifier, name)? {
                return Ok(value);
            }
            match scope.alias(name).filter(|_| qualifier.is_empty()) {
                Some((_, value)) if depth == 0 && value.sql.len() <= MAX_INLINED_BYTES => return Ok(value.clone()),
                Some((_, value)) => return Ok(Value::new(value.ty.clone(), quoted(name))),
                None => {}
            }
        }
        if name.starts_with(['$', ':', '?']) && qualifier.is_empty() {
            return Err(Error::unsupported(format!("the variable {name}")));
        }
        if name == "NEXTVAL" {
            return Err(Error::unsupported(format!("the sequence {}", qualifier.join("."))));
        }
        let relations = || self.scopes().flat_map(|scope| &scope.relations);
        if !qualifier.is_empty() && !relations().any(|relation| relation.is_named(qualifier)) {
            let (column, table) = (path.join("."), qualifier.join("."));
            return Err(Error::invalid(format!("column {column} does not exist: nothing in FROM is named {table}")));
        }
        Err(unknown_column(&path.join("."), relations().flat_map(|relation| relation.columns.all())))
    }

    pub fn find_table(&self, path: &[String]) -> Result<Option<Table>> {
        self.catalog.table(&crate::names::object_name(path)?).map_err(Error::Invalid)
    }

    pub fn table(&self, path: &[String]) -> Result<Table> {
        self.find_table(path)?.ok_or_else(|| Error::invalid(format!("table {} does not exist", path.join("."))))
    }
}

pub fn name(ident: &Ident) -> String {
    parse::identifier(ident).into_owned()
}

pub fn names(idents: &[Ident]) -> Vec<String> {
    idents.iter().map(name).collect()
}

/// Returns the last part of the possibly qualified `name`.
pub fn last_name(name: &ast::ObjectName) -> Result<String> {
    crate::names::path(name)?.pop().ok_or_else(|| Error::invalid("a column has no name"))
}

/// Rejects the first of `clauses` that is present.
pub fn reject(clauses: &[(bool, &str)]) -> Result<()> {
    clauses.iter().find(|(present, _)| *present).map_or(Ok(()), |(_, clause)| Err(Error::unsupported(*clause)))
}

/// Returns an error that rejects `construct` and quotes its first characters.
pub fn unsupported(construct: &impl ToString) -> Error {
    let text = construct.to_string();
    let start: String = text.chars().take(60).collect();
    Error::unsupported(format!("`{start}{}`", if start.len() < text.len() { " ..." } else { "" }))
}
