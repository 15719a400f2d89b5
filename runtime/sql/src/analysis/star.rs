//! `*` and `alias.*`, with `EXCLUDE`, `REPLACE` and `RENAME`.

use std::collections::{HashMap, HashSet};

use nodetype::Name;
use sqlparser::ast::{
    ExcludeSelectItem, Ident, ObjectName, RenameSelectItem, SelectItemQualifiedWildcardKind, WildcardAdditionalOptions,
};

use super::relation::Relation;
use super::scope::Scope;
use super::value::Value;
use super::{Resolver, errors, line_of, name_of};

impl<'a> Resolver<'a> {
    pub(super) fn star(
        &mut self,
        table: Option<&SelectItemQualifiedWildcardKind>,
        options: &WildcardAdditionalOptions,
        scope: &Scope<'_>,
    ) -> Relation<'a> {
        let all = match table {
            _ if options.opt_ilike.is_some() || options.opt_except.is_some() => Relation::open(),
            None => expand_wildcard(scope),
            Some(SelectItemQualifiedWildcardKind::ObjectName(table)) => self.expand_qualified_wildcard(table, scope),
            Some(SelectItemQualifiedWildcardKind::Expr(_)) => Relation::open(),
        };
        let excluded = match &options.opt_exclude {
            Some(ExcludeSelectItem::Single(name)) => std::slice::from_ref(name),
            Some(ExcludeSelectItem::Multiple(names)) => names,
            None => &[],
        };
        let renamed = match &options.opt_rename {
            Some(RenameSelectItem::Single(item)) => std::slice::from_ref(item),
            Some(RenameSelectItem::Multiple(items)) => items,
            None => &[],
        };
        let excluded: HashSet<Name> = (excluded.iter().filter_map(|name| name.0.last()?.as_ident()))
            .map(|ident| self.resolve_clause_column(ident, "EXCLUDE", &all))
            .collect();
        let renamed: HashMap<Name, Name> = renamed
            .iter()
            .map(|item| (self.resolve_clause_column(&item.ident, "RENAME", &all), name_of(&item.alias)))
            .collect();
        let replaced: HashMap<Name, Value> = (options.opt_replace.iter().flat_map(|replace| &replace.items))
            .map(|item| {
                (self.resolve_clause_column(&item.column_name, "REPLACE", &all), self.expression(&item.expr, scope))
            })
            .collect();

        let (is_open, layout) = (all.is_open, all.layout);
        let adjusted = |mut value: Value| match value.name.take() {
            Some(name) if excluded.contains(&name) => None,
            Some(name) => {
                let value = replaced.get(&name).cloned().unwrap_or(value);
                Some(value.named(Some(renamed.get(&name).cloned().unwrap_or(name))))
            }
            None => Some(value),
        };
        let mut selected: Relation<'a> = all.into_values().into_iter().filter_map(adjusted).collect();
        (selected.is_open, selected.layout) = (is_open, layout);
        selected
    }

    /// Expands `table.*`.
    pub(super) fn expand_qualified_wildcard(&mut self, table: &ObjectName, scope: &Scope<'_>) -> Relation<'a> {
        let idents: Vec<&Ident> = table.0.iter().filter_map(|part| part.as_ident()).collect();
        let qualifier: Vec<Name> = idents.iter().copied().map(name_of).collect();
        let Some(table) = scope.levels().find_map(|level| level.table(&qualifier)) else {
            if let (Some(problem), Some(first)) = (scope.describe_unknown_table(&qualifier), idents.first()) {
                self.report(line_of(first), problem, None);
            }
            return Relation::open();
        };
        let mut columns: Relation<'a> = table.relation.values().collect();
        (columns.is_open, columns.layout) = (table.relation.is_open, table.relation.layout);
        columns
    }

    /// Returns the name of `ident` in the wildcard's `clause`, and reports an error if it is not a column of `all`.
    fn resolve_clause_column(&mut self, ident: &Ident, clause: &str, all: &Relation<'_>) -> Name {
        let name = name_of(ident);
        if all.knows_all_names() && !all.has(&name) {
            self.report(
                line_of(ident),
                errors::describe_unknown_clause_column(&name, clause, &all.names().collect::<Vec<_>>()),
                None,
            );
        }
        name
    }
}

/// Expands `*`. Columns merged by joins come first and appear once.
pub(super) fn expand_wildcard<'a>(scope: &Scope<'_>) -> Relation<'a> {
    let merged = scope.merged.unwrap_or_default();
    let merged_names: HashSet<_> = merged.iter().map(|value| &value.name).collect();
    let others = scope.tables.iter().flat_map(|table| table.relation.values());
    let mut all: Relation<'a> =
        merged.iter().cloned().chain(others.filter(|value| !merged_names.contains(&value.name))).collect();
    all.is_open = scope.tables.iter().any(|table| table.relation.is_open);
    all.layout = scope.tables.iter().map(|table| table.relation.layout).max().unwrap_or_default();
    all
}
