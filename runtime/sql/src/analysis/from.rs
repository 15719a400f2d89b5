//! `FROM` clauses: tables, subqueries, table functions and joins.

use std::rc::Rc;

use nodetype::{DataType, Name, ObjectName};
use sqlparser::ast::{
    self, Expr, FunctionArg, FunctionArguments, JoinConstraint, JoinOperator, TableFactor, TableWithJoins,
};

use super::query::Role;
use super::relation::{Layout, Relation};
use super::scope::{Scope, Table};
use super::value::Value;
use super::{Finding, Resolver, line_of, name_of};

/// The tables that a `FROM` clause adds to the scope.
#[derive(Default)]
pub(super) struct Tables<'a> {
    tables: Vec<Table<'a>>,
    merged: Option<Vec<Value>>,
    /// Deferred errors in join conditions, which a select-list alias may still resolve.
    pub deferred_findings: Vec<Finding>,
}

impl<'a> Tables<'a> {
    pub fn of(table: Table<'a>) -> Self {
        Self { tables: vec![table], ..Self::default() }
    }

    /// Accepts any name that does not resolve.
    pub fn allow_any_name(&mut self) {
        self.tables.push(Table::unknown(None));
    }

    pub fn scope<'s>(&'s self, outer: Option<&'s Scope<'s>>) -> Scope<'s> {
        Scope { tables: &self.tables, merged: self.merged.as_deref(), aliases: None, outer }
    }

    /// Returns the only table or subquery, if there is exactly one and its columns are declared.
    pub fn only_relation(&self) -> Option<&Relation<'a>> {
        let [Table { relation, .. }] = self.tables.as_slice() else { return None };
        let is_listed = !relation.is_open || relation.parent().is_some_and(|node| !node.columns.is_empty());
        is_listed.then_some(relation)
    }
}

/// Which side of a join a column of `USING` takes its values from.
#[derive(Clone, Copy)]
enum Side {
    Left,
    Right,
    Either,
}

impl<'a> Resolver<'a> {
    pub(super) fn tables(&mut self, from: &[TableWithJoins], outer: Option<&Scope<'_>>) -> Tables<'a> {
        let mut tables = Tables::default();
        for joined in from {
            self.add_joined(joined, &mut tables, outer);
        }
        tables
    }

    #[recursive::recursive]
    fn add_joined(&mut self, joined: &TableWithJoins, tables: &mut Tables<'a>, outer: Option<&Scope<'_>>) {
        let start = tables.tables.len();
        self.add_table(&joined.relation, tables, outer);
        for join in &joined.joins {
            let middle = tables.tables.len();
            self.add_table(&join.relation, tables, outer);
            let Some((constraint, side)) = get_join_constraint(&join.join_operator) else { continue };

            let before = self.findings.len();
            let (earlier, own) = tables.tables.split_at(start);
            let earlier = Scope { tables: earlier, outer, ..Scope::default() };
            let scope = Scope { tables: own, ..tables.scope(Some(&earlier)) };
            if let JoinOperator::AsOf { match_condition, .. } = &join.join_operator {
                self.expression(match_condition, &scope);
            }
            if let JoinConstraint::On(condition) = constraint {
                self.expression(condition, &scope);
            }
            let merged = self.merge_join_columns(constraint, side, &scope, middle - start);
            tables.deferred_findings.extend(self.findings.drain(before..));
            if let Some(mut merged) = merged {
                let mut older = tables.merged.take().unwrap_or_default();
                older.retain(|old| merged.iter().all(|new| new.name != old.name));
                merged.append(&mut older);
                tables.merged = Some(merged);
            }
        }
    }

    /// Returns the columns that a join merges. The first `left_count` tables of `scope` are its left side.
    fn merge_join_columns(
        &mut self,
        constraint: &JoinConstraint,
        side: Side,
        scope: &Scope<'_>,
        left_count: usize,
    ) -> Option<Vec<Value>> {
        let (left, right) = scope.tables.split_at(left_count);
        let left = Scope { tables: left, merged: Some(scope.merged.unwrap_or_default()), ..Scope::default() };
        let right = Scope { tables: right, merged: Some(&[]), ..Scope::default() };
        let names: Vec<(Name, u32)> = match constraint {
            JoinConstraint::Using(names) | JoinConstraint::UsingAlias(names, _) => {
                let idents = names.iter().filter_map(|name| name.0.last()?.as_ident());
                idents.map(|ident| (name_of(ident), line_of(ident))).collect()
            }
            JoinConstraint::Natural => {
                self.depends_on_column_order |=
                    scope.tables.iter().any(|table| table.relation.layout == Layout::Extended);
                let is_shared = |name: &&Name| right.tables.iter().any(|table| table.relation.has(name));
                let mut seen = std::collections::HashSet::new();
                let names = left.tables.iter().flat_map(|table| table.relation.names());
                names.filter(is_shared).filter(|name| seen.insert(*name)).map(|name| (name.clone(), 0)).collect()
            }
            JoinConstraint::On(_) | JoinConstraint::None => return None,
        };
        let merge = |(name, line): (Name, u32)| {
            let [left, right] = [&left, &right].map(|side| {
                side.column(std::slice::from_ref(&name)).unwrap_or_else(|problem| {
                    self.report(line, problem, None);
                    Value::default()
                })
            });
            let value = match side {
                Side::Left => left,
                Side::Right => right,
                Side::Either => left.or(right),
            };
            value.named(Some(name))
        };
        Some(names.into_iter().map(merge).collect())
    }

    fn add_table(&mut self, factor: &TableFactor, tables: &mut Tables<'a>, outer: Option<&Scope<'_>>) {
        let before = self.findings.len();
        let scope = tables.scope(outer);
        let (table, alias) = match factor {
            TableFactor::Table { name, alias, args: None, .. } => (self.resolve_named_table(name), alias),
            TableFactor::Table { name, alias, args: Some(ast::TableFunctionArgs { args, .. }), .. }
            | TableFactor::Function { name, args, alias, .. } => {
                (self.resolve_table_function(name, args, &scope), alias)
            }
            TableFactor::TableFunction { expr: Expr::Function(function), alias } => match &function.args {
                FunctionArguments::List(list) => {
                    (self.resolve_table_function(&function.name, &list.args, &scope), alias)
                }
                _ => (Table::unknown(None), alias),
            },
            TableFactor::Derived { subquery, alias, .. } => {
                let relation = Rc::new(self.query(subquery, Some(&scope), Role::Subquery));
                (Table { alias: None, relation }, alias)
            }
            TableFactor::NestedJoin { table_with_joins, alias: None } => {
                return self.add_joined(table_with_joins, tables, outer);
            }
            // For example `PIVOT`. A table without an alias matches any qualifier, as its inner tables may stay in
            // scope.
            _ => {
                self.depends_on_column_order = true;
                (Table::unknown(None), &None)
            }
        };
        if !matches!(factor, TableFactor::Derived { lateral: false, .. }) {
            tables.deferred_findings.extend(self.findings.drain(before..));
        }
        tables.tables.push(match alias {
            Some(alias) => {
                Table { alias: Some(name_of(&alias.name)), relation: self.rename_columns(table.relation, alias) }
            }
            None => table,
        });
    }

    fn resolve_named_table(&self, name: &ast::ObjectName) -> Table<'a> {
        let parts: Option<Vec<Name>> = name.0.iter().map(|part| part.as_ident().map(name_of)).collect();
        let parts = parts.unwrap_or_default();
        let cte = match parts.as_slice() {
            [name] => self.ctes.get(name).and_then(|relations| relations.last()).cloned(),
            _ => None,
        };
        let parent = || {
            let mut parents = (0..).zip(self.source.parents);
            let (position, node) = parents.find(|(_, node)| is_named(&node.object, &parts))?;
            Some(Rc::new(Relation::from_parent(position, node)))
        };
        let relation = cte.or_else(parent).unwrap_or_else(|| Rc::new(Relation::open()));
        Table { alias: parts.last().cloned(), relation }
    }

    fn resolve_table_function(&mut self, name: &ast::ObjectName, args: &[FunctionArg], scope: &Scope<'_>) -> Table<'a> {
        use DataType as Type;
        let name = super::functions::get_builtin_name(name);
        let columns: &[(&str, DataType)] = match name.as_ref().map(Name::as_str) {
            Some("FLATTEN") => &[
                ("SEQ", Type::INTEGER),
                ("KEY", Type::TEXT),
                ("PATH", Type::TEXT),
                ("INDEX", Type::INTEGER),
                ("VALUE", Type::Variant),
                ("THIS", Type::Variant),
            ],
            Some("SPLIT_TO_TABLE" | "STRTOK_SPLIT_TO_TABLE") => {
                &[("SEQ", Type::INTEGER), ("INDEX", Type::INTEGER), ("VALUE", Type::TEXT)]
            }
            _ => return Table::unknown(None),
        };
        let input = Value::computed(Type::Unknown, args.iter().map(|arg| self.argument(arg, scope)));
        let column = |(name, data_type): &(&str, DataType)| {
            Value::computed(data_type.clone(), [input.clone()]).named(Some(Name::exact(name)))
        };
        Table { alias: name, relation: Rc::new(columns.iter().map(column).collect()) }
    }
}

fn is_named(object: &ObjectName, parts: &[Name]) -> bool {
    let schema = object.schema.iter().flat_map(|schema| schema.database.iter().chain([&schema.name]));
    parts.last() == Some(&object.name) && schema.chain([&object.name]).eq(parts)
}

fn get_join_constraint(operator: &JoinOperator) -> Option<(&JoinConstraint, Side)> {
    match operator {
        JoinOperator::Join(constraint)
        | JoinOperator::Inner(constraint)
        | JoinOperator::Left(constraint)
        | JoinOperator::LeftOuter(constraint)
        | JoinOperator::CrossJoin(constraint)
        | JoinOperator::AsOf { constraint, .. } => Some((constraint, Side::Left)),
        JoinOperator::Right(constraint) | JoinOperator::RightOuter(constraint) => Some((constraint, Side::Right)),
        JoinOperator::FullOuter(constraint) => Some((constraint, Side::Either)),
        _ => None,
    }
}
