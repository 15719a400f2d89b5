//! INSERT, UPDATE, DELETE, MERGE and TRUNCATE.

use sqlparser::ast::{
    Assignment, AssignmentTarget, Delete, Expr, FromTable, Insert, Merge, MergeAction, MergeClause, MergeClauseKind,
    MergeInsertKind, MergeUpdateKind, ObjectName, SetExpr, TableFactor, TableObject, TableWithJoins, Truncate, Update,
    UpdateTableFromKind, Values,
};

use super::scope::{Column, Columns, Relation};
use super::translator::{Translator, last_name, reject, unsupported};
use super::value::{list, quoted};
use super::{StatementKind, Translated, convert};
use crate::names::{object_name, path};
use crate::{Error, Result};

impl Translator<'_> {
    pub fn insert(&mut self, insert: &Insert) -> Result<Translated> {
        reject(&[
            (insert.multi_table_insert_type.is_some(), "INSERT ALL or INSERT FIRST"),
            (insert.returning.is_some() || insert.output.is_some(), "RETURNING"),
            (
                insert.on.is_some() || insert.or.is_some() || insert.ignore || insert.replace_into,
                "INSERT with a conflict rule",
            ),
            (insert.by_name || insert.partitioned.is_some() || insert.overriding.is_some(), "this form of INSERT"),
        ])?;
        let (TableObject::TableName(name), Some(source)) = (&insert.table, &insert.source) else {
            return Err(unsupported(insert));
        };
        let table = self.table(&path(name)?)?;
        let (listed, columns) = resolve_insert_columns(&table.columns, &insert.columns)?;
        let rows = match &*source.body {
            SetExpr::Values(values) if source.with.is_none() && source.limit_clause.is_none() => {
                self.translate_insert_values(values, &columns)?
            }
            _ => {
                let types: Vec<_> = columns.iter().map(|column| column.ty.clone()).collect();
                self.query(source)?.convert(&types, convert::assign)?.sql
            }
        };
        let target = &table.sql;
        let fill = |rows: &str| format!("INSERT INTO {target}{listed} {rows}");
        let empty = format!("DELETE FROM {target}");
        let statements = match (insert.overwrite, &*source.body) {
            (false, _) => vec![fill(&rows)],
            (true, SetExpr::Values(_)) if !rows.contains("SELECT") => vec![empty, fill(&rows)],
            // The query may read the target, possibly through a view, so its rows are staged first.
            (true, _) => vec![
                format!("CREATE OR REPLACE TEMPORARY TABLE {OVERWRITE} AS FROM ({rows})"),
                empty,
                fill(&format!("FROM {OVERWRITE}")),
            ],
        };
        Ok(Translated { statements, kind: StatementKind::Insert(object_name(&path(name)?)?), check: None })
    }

    fn translate_insert_values(&mut self, values: &Values, columns: &[&Column]) -> Result<String> {
        let mut rows = Vec::new();
        for row in &values.rows {
            if row.content.len() != columns.len() {
                return Err(Error::invalid(format!(
                    "INSERT has {} values for {} columns",
                    row.content.len(),
                    columns.len()
                )));
            }
            let cells =
                row.content.iter().zip(columns).map(|(cell, column)| self.translate_assigned_value(cell, column));
            rows.push(format!("({})", list(cells.collect::<Result<Vec<_>>>()?)));
        }
        Ok(format!("VALUES {}", list(rows)))
    }

    /// Translates `value` for assignment to `column`.
    fn translate_assigned_value(&mut self, value: &Expr, column: &Column) -> Result<String> {
        match value {
            Expr::Identifier(word) if word.quote_style.is_none() && word.value.eq_ignore_ascii_case("DEFAULT") => {
                Ok("DEFAULT".into())
            }
            _ => Ok(convert::convert(self.expr(value)?, &column.ty)?.sql),
        }
    }

    pub fn update(&mut self, update: &Update) -> Result<Translated> {
        reject(&[
            (update.returning.is_some() || update.output.is_some(), "RETURNING"),
            (update.limit.is_some() || !update.order_by.is_empty() || update.or.is_some(), "this form of UPDATE"),
        ])?;
        let (table, target) = self.add_single_target(std::slice::from_ref(&update.table))?;
        let from = match &update.from {
            Some(UpdateTableFromKind::BeforeSet(tables) | UpdateTableFromKind::AfterSet(tables)) => {
                self.from("FROM", tables, &[])?
            }
            None => String::new(),
        };
        let set = self.assignments(&update.assignments, &target.columns)?;
        let filter = self.clause("WHERE", update.selection.as_ref())?;
        Ok(Translated::one(StatementKind::Update, format!("UPDATE {table} SET {set}{from}{filter}")))
    }

    pub fn delete(&mut self, delete: &Delete) -> Result<Translated> {
        reject(&[
            (delete.returning.is_some() || delete.output.is_some(), "RETURNING"),
            (delete.limit.is_some() || !delete.order_by.is_empty() || !delete.tables.is_empty(), "this form of DELETE"),
        ])?;
        let (FromTable::WithFromKeyword(tables) | FromTable::WithoutKeyword(tables)) = &delete.from;
        let (table, _) = self.add_single_target(tables)?;
        let using = self.from("USING", delete.using.as_deref().unwrap_or_default(), &[])?;
        let filter = self.clause("WHERE", delete.selection.as_ref())?;
        Ok(Translated::one(StatementKind::Delete, format!("DELETE FROM {table}{using}{filter}")))
    }

    pub fn truncate(&mut self, truncate: &Truncate) -> Result<Translated> {
        let [target] = truncate.table_names.as_slice() else { return Err(unsupported(truncate)) };
        let name = path(&target.name)?;
        let table = if truncate.if_exists { self.find_table(&name)? } else { Some(self.table(&name)?) };
        let statements = table.iter().map(|table| format!("DELETE FROM {}", table.sql)).collect();
        Ok(Translated { statements, kind: StatementKind::Delete, check: None })
    }

    pub fn merge(&mut self, merge: &Merge) -> Result<Translated> {
        reject(&[(merge.output.is_some(), "RETURNING")])?;
        let source = self.table_factor(&merge.source)?;
        let sources = self.scope.relations.len();
        let (table, target) = self.target(&merge.table)?;
        let on = self.condition(&merge.on)?;
        let mut sql = format!("MERGE INTO {table} USING {source} ON {on}");
        // Whether the first clause that takes a matched pair of rows updates.
        let mut updates = String::new();
        for clause in &merge.clauses {
            let (when, is_matched) = match clause.clause_kind {
                MergeClauseKind::Matched => ("MATCHED", true),
                MergeClauseKind::NotMatched => ("NOT MATCHED", false),
                _ => return Err(Error::invalid(format!("Snowflake has no WHEN {}", clause.clause_kind))),
            };
            self.scope.relations.truncate(sources);
            self.scope.relations.extend(is_matched.then(|| target.clone()));
            let condition = clause.predicate.as_ref().map(|condition| self.condition(condition)).transpose()?;
            let and = list(condition.iter().map(|condition| format!(" AND {condition}")));
            sql += &format!(" WHEN {when}{and} THEN {}", self.merge_action(clause, &target.columns)?);
            if is_matched {
                updates += &format!(" WHEN true{and} THEN {}", matches!(clause.action, MergeAction::Update(_)));
            }
        }
        let check = merge.clauses.iter().any(|clause| matches!(clause.action, MergeAction::Update(_))).then(|| {
            format!(
                "SELECT error('Duplicate row detected during DML action: several source rows match one target row') \
                 FROM (SELECT {}.rowid AS target, CASE{updates} END AS updates FROM {table} JOIN {source} ON {on}) \
                 GROUP BY target HAVING count(updates) > 1 AND bool_or(updates)",
                target.alias
            )
        });
        let TableFactor::Table { name, .. } = &merge.table else { return Err(unsupported(&merge.table)) };
        let deletes = merge.clauses.iter().any(|clause| matches!(clause.action, MergeAction::Delete { .. }));
        let kind = StatementKind::Merge { target: object_name(&path(name)?)?, deletes };
        Ok(Translated { statements: vec![sql], kind, check })
    }

    fn merge_action(&mut self, clause: &MergeClause, columns: &Columns) -> Result<String> {
        match &clause.action {
            MergeAction::Delete { .. } => Some("DELETE".to_owned()),
            MergeAction::Update(update) if update.update_predicate.is_none() && update.delete_predicate.is_none() => {
                let MergeUpdateKind::Set(assignments) = &update.kind else { return Err(unsupported(clause)) };
                Some(format!("UPDATE SET {}", self.assignments(assignments, columns)?))
            }
            MergeAction::Insert(insert) if insert.insert_predicate.is_none() => {
                let MergeInsertKind::Values(values) = &insert.kind else { return Err(unsupported(clause)) };
                let (listed, columns) = resolve_insert_columns(columns, &insert.columns)?;
                Some(format!("INSERT{listed} {}", self.translate_insert_values(values, &columns)?))
            }
            _ => None,
        }
        .ok_or_else(|| unsupported(clause))
    }

    fn assignments(&mut self, assignments: &[Assignment], columns: &Columns) -> Result<String> {
        let assign = |assignment: &Assignment| {
            let AssignmentTarget::ColumnName(name) = &assignment.target else { return Err(unsupported(assignment)) };
            let column = columns.require(&last_name(name)?)?;
            Ok(format!("{} = {}", quoted(&column.name), self.translate_assigned_value(&assignment.value, column)?))
        };
        Ok(list(assignments.iter().map(assign).collect::<Result<Vec<_>>>()?))
    }

    fn add_single_target(&mut self, tables: &[TableWithJoins]) -> Result<(String, Relation)> {
        match tables {
            [table] if table.joins.is_empty() => self.target(&table.relation),
            _ => Err(Error::invalid("a statement writes to one table")),
        }
    }

    /// Adds the target `table` to the scope.
    fn target(&mut self, table: &TableFactor) -> Result<(String, Relation)> {
        let TableFactor::Table { name, alias, args: None, version: None, sample: None, .. } = table else {
            return Err(unsupported(table));
        };
        let sql = self.named_table(name, alias.as_ref())?;
        Ok((sql, self.scope.relations.last().cloned().ok_or_else(|| unsupported(table))?))
    }
}

/// The temporary table that stores the new rows of an INSERT OVERWRITE.
const OVERWRITE: &str = "\"#overwrite\"";

/// Returns the column list of an INSERT and its target columns.
fn resolve_insert_columns<'c>(columns: &'c Columns, listed: &[ObjectName]) -> Result<(String, Vec<&'c Column>)> {
    if listed.is_empty() {
        return Ok((String::new(), columns.all().iter().collect()));
    }
    let filled = listed.iter().map(|name| columns.require(&last_name(name)?)).collect::<Result<Vec<_>>>()?;
    Ok((format!(" ({})", list(filled.iter().map(|column| quoted(&column.name)))), filled))
}
