//! The expression that each of a stored node's columns has for each source.

use std::collections::HashMap;

use nodetype::sql::tokenize_code;
use nodetype::{Kind, Name, Problem, Snippet, Sql, sql};
use nodetype_check::spec::NodeSpec;

use super::Nodes;
use super::stored::{ColumnValue, Hash, Mapping, RawColumn, RawNode, SQL_FILE_TYPE};
use crate::link::unlinked;
use crate::report::{LineError, Report};

/// The maximum nesting depth of hashes, and the maximum length of the resulting expression.
const MAX_HASH_DEPTH: usize = 4;
const MAX_HASH_BYTES: usize = 1 << 20;

/// A column's expression, if it is mapped.
type Mapped = Result<Option<Snippet>, LineError>;

pub(super) struct Mapper<'a> {
    nodes: &'a Nodes,
    node: &'a RawNode,
    /// The node's type has a hash of its own.
    computes_hashes: bool,
    /// The qualifier of each upstream node, by source index and node id.
    qualifiers: HashMap<(usize, &'a str), Name>,
    warnings: Vec<LineError>,
}

impl<'a> Mapper<'a> {
    pub fn new(nodes: &'a Nodes, node: &'a RawNode, computes_hashes: bool) -> Self {
        Self { nodes, node, computes_hashes, qualifiers: HashMap::new(), warnings: Vec::new() }
    }

    /// Sets the columns' expressions in `spec`. Returns the columns that cannot be mapped, each with its error.
    pub fn map(mut self, kind: &Kind, spec: &mut NodeSpec, report: &mut Report) -> Vec<(&'a Name, LineError)> {
        let (node, mut line_errors) = (self.node, Vec::new());
        for (stored, column) in node.columns.iter().zip(&mut spec.columns) {
            let system = kind.system_columns().iter().find(|system| Some(system.role) == column.role);
            let is_replaced = |pattern| stored.values.iter().all(|value| matches_pattern(&value.transform, pattern));
            if system.is_some_and(|system| system.identity || is_replaced(system.replaces)) {
                continue;
            }
            column.unverified_hash = stored.hash.is_some() && !self.computes_hashes;
            // The node's type populates unmapped system columns, and the hashes that it computes.
            let is_computed = column.role.is_some() || stored.hash.is_some() && self.computes_hashes;
            let unmapped = (!is_computed).then(|| Snippet::from_sql(sql!("NULL"), stored.line));
            let expr = |source| {
                let expr = self.expr(stored, source).map_err(|line_error| line_errors.push((&stored.name, line_error)));
                expr.ok().flatten().or_else(|| unmapped.clone())
            };
            let exprs: Vec<Option<Snippet>> = (0..node.mappings.len()).map(expr).collect();
            if exprs
                .array_windows()
                .all(|[one, next]| one.as_ref().map(Snippet::written) == next.as_ref().map(Snippet::written))
            {
                column.expr = exprs.into_iter().next().flatten();
                continue;
            }
            for (source, expr) in spec.sources.iter_mut().zip(exprs) {
                source.exprs.extend(expr.map(|expr| (column.name.clone(), expr)));
            }
        }
        self.warnings.into_iter().for_each(|warning| report.warning(warning.line, warning.problem));
        line_errors
    }

    pub fn expr(&mut self, column: &RawColumn, source: usize) -> Mapped {
        self.expr_at(column, source, 0)
    }

    fn expr_at(&mut self, column: &RawColumn, source: usize, depth: usize) -> Mapped {
        if let Some(hash) = &column.hash {
            return (!self.computes_hashes).then(|| self.hash(column, hash, source, depth)).transpose();
        }
        let (Some(ColumnValue { transform, line, upstream, .. }), Some(mapping)) =
            (column.values.get(source), self.node.mappings.get(source))
        else {
            return Ok(None);
        };
        if !transform.is_empty() {
            return Ok(Some(unlinked(transform, *line)));
        }
        let Some((node_id, column_id)) = upstream else { return Ok(None) };
        let parent = self
            .nodes
            .by_id
            .get(node_id)
            .ok_or_else(|| create_mapping_error(column, *line, "a node that no longer exists"))?;
        let name = match parent.column(column_id) {
            Some(upstream) => upstream.name.clone(),
            None if parent.sql_type == SQL_FILE_TYPE => Name::exact(column_id),
            None if parent.line_error.is_some() => column.name.clone(),
            None => {
                return Err(create_mapping_error(
                    column,
                    *line,
                    &format!("a column that `{}` no longer has", parent.key),
                ));
            }
        };
        let known = self.qualifiers.entry((source, &parent.id));
        let qualifier = &*known.or_insert_with(|| resolve_qualifier(parent, mapping, &mut self.warnings));
        Ok(Some(Snippet::from_sql(sql!("{qualifier}.{name}"), *line)))
    }

    /// Returns the hash of the input columns' expressions for `source`.
    fn hash(&mut self, column: &RawColumn, hash: &Hash, source: usize, depth: usize) -> Result<Snippet, LineError> {
        let (mut parts, mut bytes) = (Vec::with_capacity(hash.inputs.len()), 0);
        for id in &hash.inputs {
            let missing_input =
                || create_mapping_error(column, column.line, "the hash of a column that the node no longer has");
            let input = self.node.column(id).ok_or_else(missing_input)?;
            if depth >= MAX_HASH_DEPTH || bytes > MAX_HASH_BYTES {
                let problem = Problem::new(format!("`{}` hashes itself, or too many other hashes", column.name));
                return Err(LineError::new(column.line, problem.help("hash plain columns")));
            }
            let value = self.expr_at(input, source, depth + 1)?;
            let value = value.map_or_else(|| sql!("NULL"), |expr| Sql::from_user_text(expr.written()));
            bytes += value.as_str().len();
            parts.push(value);
        }
        let digest =
            crate::hash::build_hash(&hash.algorithm, parts).map_err(|problem| LineError::new(column.line, problem))?;
        Ok(unlinked(digest.as_str(), column.line))
    }
}

/// Returns the error for a mapping to a deleted node or column. Coalesce would overwrite the stored values with NULL.
fn create_mapping_error(column: &RawColumn, line: u32, what: &str) -> LineError {
    let problem = Problem::new(format!("`{}` is mapped to {what}", column.name));
    LineError::new(line, problem.help("map it again, give it a transform (`NULL` if you mean that), or remove it"))
}

/// Returns the name of `parent`, or its alias if the join uses only the alias.
fn resolve_qualifier(parent: &RawNode, mapping: &Mapping, warnings: &mut Vec<LineError>) -> Name {
    let names = || tokenize_code(&mapping.join).filter_map(|token| token.name());
    let is_in_join = |name: &Name| names().any(|written| written.matches(name));
    let mut aliases = mapping.aliases.iter().filter(|(_, id)| *id == parent.id).map(|(alias, _)| Name::exact(alias));
    let only_alias = aliases.next().filter(|alias| *alias != parent.key.name && aliases.next().is_none());
    let as_written = |alias: Name| names().find(|name| name.matches(&alias));
    let Some(alias) = only_alias.filter(|_| !is_in_join(&parent.key.name)).and_then(as_written) else {
        return parent.key.name.clone();
    };
    let problem = Problem::new(format!("the join calls `{}` `{alias}`, so its columns are read from that", parent.key));
    warnings.push(LineError::new(mapping.line, problem.help("Coalesce itself needs the node's own name as the alias")));
    alias
}

/// Returns `true` if `transform` matches `pattern`, ignoring whitespace. `*` matches any text.
fn matches_pattern(transform: &str, pattern: &str) -> bool {
    let compact_text: String = transform.split_whitespace().collect();
    let Some((start, rest)) = pattern.split_once('*') else {
        return !compact_text.is_empty() && compact_text == pattern;
    };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = compact_text.strip_circumfix(start, end);
    between.and_then(|text| middle.split('*').try_fold(text, |text, part| Some(text.split_once(part)?.1))).is_some()
}
