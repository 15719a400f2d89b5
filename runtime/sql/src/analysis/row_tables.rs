//! Finds the tables that supply the rows of a query.

use std::collections::HashSet;

use nodetype::ObjectName;
use sqlparser::ast::{Cte, Query, SetExpr, SetOperator, TableFactor};

use super::name_of;
use crate::{names, parse};

/// The tables whose rows become the rows of a query.
#[derive(Debug, Default)]
pub struct RowTables {
    /// The first table of each `FROM` that feeds the result. A joined table or a predicate's subquery is a lookup.
    pub tables: Vec<ObjectName>,
    /// Whether a `UNION` feeds the result.
    pub has_union: bool,
}

/// Follows subqueries, CTEs and both operands of each `UNION`. A query that does not parse has no tables.
pub fn find_row_tables(query: &str) -> RowTables {
    let search_query = |query: &Query| {
        let mut search = Search::default();
        search.visit_query(query, &[]);
        search.found
    };
    parse::query(query, search_query).unwrap_or_default()
}

#[derive(Default)]
struct Search {
    found: RowTables,
    visited_ctes: HashSet<*const Cte>,
}

impl Search {
    fn visit_query(&mut self, query: &Query, outer_ctes: &[&Cte]) {
        let own_ctes = query.with.iter().flat_map(|with| &with.cte_tables);
        let ctes: Vec<&Cte> = outer_ctes.iter().copied().chain(own_ctes).collect();
        self.visit_body(&query.body, &ctes);
    }

    #[recursive::recursive]
    fn visit_body(&mut self, body: &SetExpr, ctes: &[&Cte]) {
        match body {
            SetExpr::Select(select) => {
                select.from.iter().take(1).for_each(|from| self.visit_table(&from.relation, ctes));
            }
            SetExpr::Query(query) => self.visit_query(query, ctes),
            SetExpr::SetOperation { left, op, right, .. } => {
                self.visit_body(left, ctes);
                if *op == SetOperator::Union {
                    self.found.has_union = true;
                    self.visit_body(right, ctes);
                }
            }
            _ => {}
        }
    }

    fn visit_table(&mut self, table: &TableFactor, ctes: &[&Cte]) {
        match table {
            TableFactor::Derived { subquery, .. } => self.visit_query(subquery, ctes),
            TableFactor::NestedJoin { table_with_joins, .. } => self.visit_table(&table_with_joins.relation, ctes),
            TableFactor::Table { name, .. } => {
                let Ok(table) = names::path(name).and_then(|path| names::object_name(&path)) else { return };
                let is_named = |cte: &&Cte| table.schema.is_none() && name_of(&cte.alias.name) == table.name;
                match ctes.iter().rposition(is_named) {
                    Some(index) if self.visited_ctes.insert(ctes[index]) => {
                        self.visit_query(&ctes[index].query, &ctes[..index]);
                    }
                    Some(_) => {}
                    None => self.found.tables.push(table),
                }
            }
            _ => {}
        }
    }
}
