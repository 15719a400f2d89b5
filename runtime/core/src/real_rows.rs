//! Distinguishes a node's real rows from reserved ones, such as a zero row or ghost records, and copies of those.

use std::collections::BTreeMap;

use crate::column::{Column, Origin};
use crate::name::Name;
use crate::node::Node;
use crate::sql;
use crate::sql::{Sql, TokenKind, all, any, list, tokenize, tokenize_code};

/// What a node knows about the reserved rows that it copies from its parents.
#[derive(Debug, Default)]
struct InheritedRows {
    /// Conditions on the node's own columns. A real row meets them all.
    conditions: Vec<Sql>,
    /// The node omits a column that identifies some of the reserved rows.
    has_unidentified_rows: bool,
    /// With unidentified rows, queries on ancestors by node index. If all are empty, the node has no real row.
    ancestor_queries: BTreeMap<usize, Sql>,
}

impl Node {
    /// Derives from column lineage which rows are copies of a parent's reserved rows. Checking calls it once.
    pub fn inherit_reserved_rows(&mut self) {
        if !self.parents.iter().any(|parent| parent.has_reserved_rows()) {
            return;
        }
        let mut inherited = InheritedRows::default();
        // Any other table keeps rows that its ancestors no longer have.
        let mut mirrors_ancestors = self.is_view() || self.settings.truncate;
        for source_index in 0..self.sources.len() {
            let parents = self.find_row_parents(source_index);
            if parents.is_empty() || !parents.iter().all(|parent| parent.has_reserved_rows()) {
                mirrors_ancestors = false;
                continue;
            }
            for parent in parents {
                inherited.add_parent(self, source_index, parent);
            }
        }
        if !(mirrors_ancestors && inherited.has_unidentified_rows) {
            inherited.ancestor_queries.clear();
        }
        self.settings.extensions.insert(inherited);
    }

    /// Returns the condition on the node's unqualified columns that is false for its own and its inherited reserved
    /// rows.
    pub fn build_real_row_condition(&self) -> Option<Sql> {
        let conditions: Vec<Sql> = self.get_real_row_conditions().map(|condition| sql!("({condition})")).collect();
        (!conditions.is_empty()).then(|| all(conditions))
    }

    /// Returns the query for the node's rows without the reserved ones. `None` if no row is known to be reserved.
    pub fn select_real_rows(&self) -> Option<Sql> {
        let ancestor_queries = self.get_inherited_rows().map(|inherited| &inherited.ancestor_queries);
        let has_real_ancestor = ancestor_queries
            .filter(|queries| !queries.is_empty())
            .map(|queries| any(queries.values().map(|query| sql!("EXISTS ({query})"))));
        let conditions: Vec<Sql> = self.build_real_row_condition().into_iter().chain(has_real_ancestor).collect();
        let columns = if self.columns.is_empty() { sql!("*") } else { list(&self.columns) };
        (!conditions.is_empty())
            .then(|| sql!("SELECT {columns} FROM {self.object} WHERE {real}", real = all(conditions)))
    }

    /// Returns whether the node copies reserved rows that none of its columns identifies.
    pub(crate) fn has_unidentified_reserved_rows(&self) -> bool {
        self.get_inherited_rows().is_some_and(|inherited| inherited.has_unidentified_rows)
    }

    pub(crate) fn has_reserved_rows(&self) -> bool {
        self.get_real_row_conditions().next().is_some() || self.has_unidentified_reserved_rows()
    }

    /// Returns the parents that supply the rows of a source: all that it reads, except in joined tables and in
    /// predicates.
    pub fn find_row_parents(&self, source_index: usize) -> Vec<&Self> {
        const LOOKUP_PREFIXES: [&str; 6] = ["JOIN", "IN", "EXISTS", "=", "<", ">"];
        let from = self.sources.get(source_index).map_or("", |source| source.from.sql.as_str());
        let mut mentions = self.find_parents_in(from).into_iter().peekable();
        // One entry for each open parenthesis: whether it is within a lookup.
        let (mut parents, mut lookups, mut follows_prefix) = (Vec::<&Self>::new(), Vec::new(), false);
        for token in tokenize_code(from) {
            let is_lookup = follows_prefix || lookups.last() == Some(&true);
            if let Some((range, parent)) = mentions.next_if(|(range, _)| range.start <= token.start) {
                let is_qualifier = from[range.end..].starts_with('.');
                let is_new = parents.iter().all(|known| known.index != parent.index);
                parents.extend((is_new && !is_lookup && !is_qualifier).then_some(parent));
            } else if token.is("(") {
                lookups.push(is_lookup);
            } else if token.is(")") {
                lookups.pop();
            }
            follows_prefix = LOOKUP_PREFIXES.iter().any(|prefix| token.is(prefix));
        }
        parents
    }

    fn get_inherited_rows(&self) -> Option<&InheritedRows> {
        self.settings.extensions.get()
    }

    fn get_real_row_conditions(&self) -> impl Iterator<Item = &Sql> {
        let inherited = self.get_inherited_rows().into_iter().flat_map(|inherited| &inherited.conditions);
        self.settings.real_rows.iter().chain(inherited)
    }

    /// Rewrites a `condition` on the columns of `parent` for the node's copies of them. `None` if one is not copied.
    fn translate_condition(&self, source_index: usize, parent: &Self, condition: &Sql) -> Option<Sql> {
        let mut translated = String::new();
        for token in tokenize(condition.as_str()) {
            match token.name().filter(|name| token.kind == TokenKind::QuotedName && parent.find_column(name).is_some())
            {
                Some(name) => {
                    let copy = self.find_copy(source_index, parent, &name)?;
                    translated.push_str(sql!("{copy}").as_str());
                }
                None => translated.push_str(token.text),
            }
        }
        Some(Sql::from_user_text(&translated))
    }

    /// Returns the column in which a source passes on the column `name` of `parent` unchanged.
    fn find_copy(&self, source_index: usize, parent: &Self, name: &Name) -> Option<&Column> {
        self.columns.iter().find(|column| {
            let is_origin = |origin: &Origin| {
                self.find_upstream_column(*origin).is_some_and(|(node, input)| {
                    node.index == parent.index && input.name == *name && input.data_type == column.data_type
                })
            };
            // `copy_of` describes only the first source.
            let is_column_reference =
                |expr: &Sql| tokenize_code(expr.as_str()).all(|token| token.name().is_some() || token.is("."));
            match source_index {
                0 => column.copy_of.as_ref().is_some_and(is_origin),
                _ => {
                    column.inputs.iter().any(is_origin)
                        && column.exprs.get(source_index).is_some_and(|expr| is_column_reference(&expr.sql))
                }
            }
        })
    }
}

impl InheritedRows {
    fn add_parent(&mut self, node: &Node, source_index: usize, parent: &Node) {
        self.has_unidentified_rows |= parent.has_unidentified_reserved_rows();
        for condition in parent.get_real_row_conditions() {
            match node.translate_condition(source_index, parent, condition) {
                Some(own) if self.conditions.contains(&own) || node.settings.real_rows.as_ref() == Some(&own) => {}
                Some(own) => self.conditions.push(own),
                None => self.has_unidentified_rows = true,
            }
        }
        match parent.get_inherited_rows().map(|inherited| &inherited.ancestor_queries) {
            Some(queries) if !queries.is_empty() => self.ancestor_queries.extend(queries.clone()),
            _ => {
                let real = all(parent.build_real_row_condition());
                self.ancestor_queries.insert(parent.index, sql!("SELECT 1 FROM {parent.object} WHERE {real}"));
            }
        }
    }
}
