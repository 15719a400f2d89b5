//! The FROM clause: tables, subqueries and joins.

use std::sync::Arc;

use sqlparser::ast::{
    Expr, Join, JoinConstraint, JoinOperator, ObjectName, SelectItem, TableAlias, TableFactor, TableSampleKind,
    TableSampleUnit, TableWithJoins,
};

use super::query::rename;
use super::scope::{Column, Columns, Origin, Relation};
use super::translator::{Translator, last_name, name, reject, unsupported};
use super::types::Type;
use super::value::{list, quoted};
use crate::{Error, Result};

impl Translator<'_> {
    /// Returns ` KEYWORD tables`, or an empty string, and adds `tables` to the scope. Joins may use aliases from
    /// `items`.
    pub fn from(&mut self, keyword: &str, tables: &[TableWithJoins], items: &[SelectItem]) -> Result<String> {
        let tables = tables.iter().map(|table| self.joins(table, items)).collect::<Result<Vec<_>>>()?;
        Ok(if tables.is_empty() { String::new() } else { format!(" {keyword} {}", list(tables)) })
    }

    fn joins(&mut self, tables: &TableWithJoins, items: &[SelectItem]) -> Result<String> {
        let first = self.scope.relations.len();
        let mut sql = self.table_factor(&tables.relation)?;
        for join in &tables.joins {
            sql += &self.join(join, first, items)?;
        }
        Ok(sql)
    }

    /// Translates `join`, whose left side is the relations from index `first` on.
    fn join(&mut self, join: &Join, first: usize, items: &[SelectItem]) -> Result<String> {
        let right = self.scope.relations.len();
        let table = self.table_factor(&join.relation)?;
        let (kind, constraint) = match &join.join_operator {
            JoinOperator::Join(on) | JoinOperator::Inner(on) | JoinOperator::CrossJoin(on) => ("JOIN", on),
            JoinOperator::Left(on) | JoinOperator::LeftOuter(on) => ("LEFT JOIN", on),
            JoinOperator::Right(on) | JoinOperator::RightOuter(on) => ("RIGHT JOIN", on),
            JoinOperator::FullOuter(on) => ("FULL JOIN", on),
            JoinOperator::AsOf { match_condition, constraint } => {
                let keys = match constraint {
                    JoinConstraint::Using(columns) => self.build_using_equalities(columns, first, right)?,
                    JoinConstraint::On(on) => format!("{} AND ", self.join_condition(on, items)?),
                    _ => String::new(),
                };
                return Ok(format!(
                    " ASOF LEFT JOIN {table} ON {keys}{}",
                    self.join_condition(match_condition, items)?
                ));
            }
            _ => return Err(unsupported(join)),
        };
        let shared = match constraint {
            JoinConstraint::On(on) => return Ok(format!(" {kind} {table} ON {}", self.join_condition(on, items)?)),
            JoinConstraint::None => Vec::new(),
            JoinConstraint::Using(columns) => columns.iter().map(last_name).collect::<Result<_>>()?,
            JoinConstraint::Natural => {
                let mut names = self.columns_of(first..right).map(|column| column.name.clone()).collect::<Vec<_>>();
                let mut requested: std::collections::HashSet<_> =
                    self.columns_of(right..usize::MAX).map(|column| column.name.to_uppercase()).collect();
                names.retain(|name| requested.remove(&name.to_uppercase()));
                names
            }
            JoinConstraint::UsingAlias(..) => return Err(unsupported(join)),
        };
        if shared.is_empty() {
            return Ok(if kind == "JOIN" {
                format!(" CROSS JOIN {table}")
            } else {
                format!(" {kind} {table} ON true")
            });
        }
        self.merge_columns(&shared, first)?;
        Ok(format!(" {kind} {table} USING ({})", list(shared.iter().map(quoted))))
    }

    fn relations_in(&self, range: std::ops::Range<usize>) -> impl Iterator<Item = &Relation> {
        self.scope.relations.iter().take(range.end).skip(range.start)
    }

    fn columns_of(&self, range: std::ops::Range<usize>) -> impl Iterator<Item = &Column> {
        self.relations_in(range).flat_map(|relation| relation.columns.all())
    }

    fn merge_columns(&mut self, names: &[String], first: usize) -> Result<()> {
        let relations = first..self.scope.relations.len();
        let mut merged = Vec::new();
        for name in names {
            let sides =
                self.relations_in(relations.clone()).filter_map(|relation| relation.columns.get(name).transpose());
            let sides = sides.collect::<Result<Vec<_>>>()?;
            let ty = Type::common(sides.iter().map(|column| &column.ty))?;
            // DuckDB would round the variant to the number's scale.
            let rounds = ty == Type::Variant && sides.iter().any(|column| column.ty.digits().is_some());
            reject(&[(rounds, "joining a VARIANT to a NUMBER by name (write the condition with ON)")])?;
            merged.push((Column { name: name.clone(), ty }, relations.clone()));
        }
        let earlier = std::mem::replace(&mut self.scope.merged, merged);
        self.scope.merged.extend(earlier.into_iter().filter(|(column, _)| !names.contains(&column.name)));
        Ok(())
    }

    /// Translates the USING of an ASOF join to equalities. DuckDB would treat its last column as the inequality key.
    fn build_using_equalities(&self, columns: &[ObjectName], first: usize, right: usize) -> Result<String> {
        let equal = |column: &ObjectName| {
            let name = last_name(column)?;
            let side = |range| {
                let value = |relation: &Relation| Some(relation.value(relation.columns.get(&name).ok()??));
                let missing = || Error::invalid(format!("column {name} of USING is not on both sides"));
                self.relations_in(range).find_map(value).ok_or_else(missing)
            };
            Ok(format!("{} AND ", super::predicate::compare(side(first..right)?, "=", side(right..usize::MAX)?)?))
        };
        columns.iter().map(equal).collect()
    }

    #[recursive::recursive]
    pub fn table_factor(&mut self, factor: &TableFactor) -> Result<String> {
        match factor {
            TableFactor::Table { name, alias, args: None, version, sample, with_hints, json_path: None, .. } => {
                reject(&[
                    (version.is_some(), "time travel (AT, BEFORE or CHANGES)"),
                    (!with_hints.is_empty(), "a table hint"),
                ])?;
                let table = self.named_table(name, alias.as_ref())?;
                Ok(table + &self.sample(sample.as_ref())?)
            }
            TableFactor::Derived { lateral, subquery, alias, sample } => {
                let rows = self.query(subquery)?;
                let table = self.derived(rows.sql, rows.columns, alias.as_ref())?;
                Ok(format!("{}{table}{}", if *lateral { "LATERAL " } else { "" }, self.sample(sample.as_ref())?))
            }
            TableFactor::NestedJoin { table_with_joins, alias: None } => {
                Ok(format!("({})", self.joins(table_with_joins, &[])?))
            }
            TableFactor::Table { name, alias, args: Some(args), .. } => {
                self.table_function(name, &args.args, alias.as_ref())
            }
            TableFactor::Function { name, args, alias, .. } => self.table_function(name, args, alias.as_ref()),
            TableFactor::TableFunction { expr: Expr::Function(function), alias } => {
                self.table_function(&function.name, super::call::argument_list(function), alias.as_ref())
            }
            TableFactor::Pivot { alias, .. } | TableFactor::Unpivot { alias, .. } => {
                let rows = self.nested(|this| this.pivot(factor))?;
                self.derived(rows.sql, rows.columns, alias.as_ref())
            }
            TableFactor::MatchRecognize { .. } => Err(Error::unsupported("MATCH_RECOGNIZE")),
            _ => Err(unsupported(factor)),
        }
    }

    pub fn named_table(&mut self, table: &ObjectName, alias: Option<&TableAlias>) -> Result<String> {
        let path = crate::names::path(table)?;
        let (sql, columns) = match self.ctes.iter().rev().find(|cte| path == [cte.name.as_str()]) {
            Some(cte) => (quoted(&cte.name), Arc::clone(&cte.columns)),
            None if path == ["DUAL"] => {
                let column = Column { name: "COLUMN1".into(), ty: Type::Null };
                return self.derived("SELECT NULL AS COLUMN1".into(), vec![column], alias);
            }
            None => self.table(&path).map(|table| (table.sql.to_string(), table.columns))?,
        };
        Ok(sql + &self.add_relation(path, columns, alias, Origin::Rows)?)
    }

    pub fn derived(&mut self, mut query: String, columns: Vec<Column>, alias: Option<&TableAlias>) -> Result<String> {
        query.insert(0, '(');
        Ok(query
            + ")"
            + &self.add_relation(Vec::new(), Arc::new(columns.into_iter().collect()), alias, Origin::Rows)?)
    }

    /// Adds a relation to the scope and returns its ` AS alias`. Every relation is aliased, whatever its DuckDB name.
    pub fn add_relation(
        &mut self,
        path: Vec<String>,
        mut columns: Arc<Columns>,
        alias: Option<&TableAlias>,
        origin: Origin,
    ) -> Result<String> {
        let mut listed = String::new();
        if let Some(alias) = alias.filter(|alias| !alias.columns.is_empty()) {
            let mut renamed = columns.all().to_vec();
            listed = rename(&mut renamed, alias)?;
            columns = Arc::new(renamed.into_iter().collect());
        }
        let path = alias.map_or(path, |alias| vec![name(&alias.name)]);
        let requested = quoted(path.last().map_or("_", String::as_str));
        let visible_relations = || self.scopes().flat_map(|scope| &scope.relations);
        let alias = match visible_relations().any(|relation| relation.alias.eq_ignore_ascii_case(&requested)) {
            true => format!("{}#{}\"", &requested[..requested.len() - 1], visible_relations().count()),
            false => requested,
        };
        if !path.is_empty() && self.scope.relations.iter().any(|relation| relation.path == path) {
            return Err(Error::invalid(format!("duplicate alias {}", path.join("."))));
        }
        let sql = format!(" AS {alias}{listed}");
        self.scope.relations.push(Relation { path, alias, columns, origin });
        Ok(sql)
    }

    fn sample(&mut self, sample: Option<&TableSampleKind>) -> Result<String> {
        let Some(TableSampleKind::BeforeTableAlias(sample) | TableSampleKind::AfterTableAlias(sample)) = sample else {
            return Ok(String::new());
        };
        let quantity = sample.quantity.as_ref().filter(|_| sample.seed.is_none()).ok_or_else(|| unsupported(sample))?;
        let size = self.expr(&quantity.value)?;
        Ok(match quantity.unit {
            Some(TableSampleUnit::Rows) => format!(" TABLESAMPLE reservoir({size} ROWS)"),
            _ => format!(" TABLESAMPLE bernoulli({size} PERCENT)"),
        })
    }
}
