//! Completes the joins that the `as_of_join` macro writes, once the joined node's columns and options are known.

use std::ops::Range;
use std::sync::Arc;

use nodetype::sql::{Token, TokenKind, all, cast, list, tokenize, tokenize_code};
use nodetype::{Column, DataType, Name, Node, Sql, Validity, sql};

/// The comment that precedes the macro's output.
pub(crate) const MARKER: &str = "/*as_of_join*/";
const DEFAULT_START: &str = "SYSTEM_START_DATE";
const DEFAULT_END: &str = "SYSTEM_END_DATE";
const MILLISECOND: u64 = 1_000;
const DAY: u64 = 24 * 60 * 60 * 1_000 * MILLISECOND;

/// The arguments of one call of the macro.
struct AsOfJoin {
    alias: Name,
    on: Sql,
    at: Sql,
    start: Name,
    end: Name,
}

/// Rewrites each of the macro's joins in `text` that reads one of `nodes`.
pub(crate) fn complete_joins(text: &str, nodes: &[Arc<Node>]) -> Sql {
    let (mut completed, mut copied_length) = (String::new(), 0);
    for marker in tokenize(text).filter(|token| token.kind == TokenKind::Comment && token.text == MARKER) {
        let complete_join = |node: &Arc<Node>| {
            let arguments = text[marker.end()..].strip_prefix(sql!(" LEFT JOIN {node.object} ").as_str())?;
            let (join, length) = AsOfJoin::parse(arguments)?;
            Some((join.build_join(node)?, text.len() - arguments.len() + length))
        };
        if let Some((join, end)) = nodes.iter().find_map(complete_join).filter(|_| marker.start >= copied_length) {
            completed.extend([&text[copied_length..marker.start], join.as_str()]);
            copied_length = end;
        }
    }
    Sql::from_user_text(&(completed + &text[copied_length..]))
}

impl AsOfJoin {
    /// Parses what follows the table's name in the macro's output, and returns its length in bytes too.
    fn parse(text: &str) -> Option<(Self, usize)> {
        let mut tokens = tokenize_code(text);
        // AS alias ON (on) AND (at) >= alias.start AND (at) < DATEADD(millisecond, 1, alias.end)
        let alias = tokens.nth(1)?.name()?;
        let on = find_parenthesized(&mut tokens)?;
        let at = find_parenthesized(&mut tokens)?;
        let start = tokens.nth(4)?.name()?;
        find_parenthesized(&mut tokens)?;
        let end_arguments = find_parenthesized(&mut tokens)?;
        let end = tokenize_code(&text[end_arguments.clone()]).last()?.name()?;
        Some((
            Self { alias, on: Sql::from_user_text(&text[on]), at: Sql::from_user_text(&text[at]), start, end },
            end_arguments.end + 1,
        ))
    }

    /// Returns `None` if `node` lacks a validity column. The macro's output is then kept, and `check` reports the
    /// column.
    fn build_join(&self, node: &Node) -> Option<Sql> {
        let Self { alias, on, at, .. } = self;
        let validity = find_validity(node);
        let find_column = |given: &Name, default: &str, declared: Option<&Name>| {
            node.find_column(declared.filter(|_| given.as_str() == default).unwrap_or(given))
        };
        let start = find_column(&self.start, DEFAULT_START, validity.as_ref().map(|validity| &validity.start))?;
        let end = find_column(&self.end, DEFAULT_END, validity.as_ref().map(|validity| &validity.end))?;
        let validity = validity.filter(|validity| validity.start == start.name && validity.end == end.name);
        let versions = Versions { node, start, end, validity };
        Some(sql!(
            "LEFT JOIN {table} AS {alias} ON ({on}) AND ({at}) >= {alias}.{start} \
             AND ({alias}.{end} IS NULL OR YEAR({alias}.{end}) >= 2999 OR ({at}) < {after_end})",
            table = versions.build_table(),
            after_end = add_microseconds(sql!("{alias}.{end}"), versions.get_step().cast_signed()),
        ))
    }
}

/// Returns the range of the text within the next pair of parentheses.
fn find_parenthesized<'a>(tokens: &mut impl Iterator<Item = Token<'a>>) -> Option<Range<usize>> {
    let (start, mut depth) = (tokens.find(|token| token.is("("))?.end(), 1);
    let closing = tokens.find(|token| {
        depth += i64::from(token.is("(")) - i64::from(token.is(")"));
        depth == 0
    })?;
    Some(start..closing.start)
}

/// The rows of a joined node, each valid from `start` through `end`.
struct Versions<'a> {
    node: &'a Node,
    start: &'a Column,
    end: &'a Column,
    /// `None` unless `start` and `end` are the columns that a node type maintains.
    validity: Option<Validity>,
}

impl Versions<'_> {
    /// Returns the node's real rows, with end dates clipped so that no version overlaps the next one of its key.
    fn build_table(&self) -> Sql {
        let (Self { node, .. }, real) = (self, self.node.build_real_row_condition());
        let clipped_end = self.build_clipped_end();
        if real.is_none() && clipped_end.is_none() {
            return sql!("{node.object}");
        }
        let build_item = |column: &Column| match &clipped_end {
            Some(value) if column.name == self.end.name => sql!("{value} AS {column}"),
            _ => sql!("{column}"),
        };
        let items = list(node.columns.iter().map(build_item));
        sql!("(SELECT {items} FROM {node.object} AS T WHERE {real})", real = all(real))
    }

    /// Returns the end of the version `T`, clipped to before the next start.
    ///
    /// Versions overlap where a DATE column rounds their times, and where another tool ends one at the next start.
    fn build_clipped_end(&self) -> Option<Sql> {
        let Self { node, start, end, .. } = self;
        let key = self.validity.as_ref().filter(|validity| !validity.key.is_empty())?.key.iter();
        let key =
            list(key.filter_map(|name| node.find_column(name)).map(|column| column.build_comparable_value(sql!("T"))));
        let next_start =
            sql!("LEAD(T.{start}) OVER (PARTITION BY {key} ORDER BY T.{start} NULLS FIRST, T.{end} NULLS LAST)");
        let (step, end_step) = (self.get_step().cast_signed(), self.get_resolution(end).cast_signed());
        let data_type = if step < end_step { &start.data_type } else { &end.data_type };
        let before_next = cast(add_microseconds(next_start, -step), data_type);
        let own_end = cast(add_microseconds(sql!("T.{end}"), end_step - step), data_type);
        Some(cast(sql!("COALESCE(LEAST({own_end}, {before_next}), {own_end}, {before_next})"), data_type))
    }

    /// Returns the microseconds from the end date used in the join to the first time that the version does not cover.
    fn get_step(&self) -> u64 {
        let is_clipped = self.validity.as_ref().is_some_and(|validity| !validity.key.is_empty());
        self.get_resolution(self.end).min(if is_clipped { self.get_resolution(self.start) } else { DAY })
    }

    /// Returns the smallest interval between an end and the next start that `column` can store, in microseconds.
    fn get_resolution(&self, column: &Column) -> u64 {
        let gap = self.validity.as_ref().map_or(MILLISECOND, |validity| validity.gap_microseconds.into());
        match column.data_type {
            DataType::Date => DAY,
            DataType::Timestamp { precision, .. } => gap.max(10_u64.pow(6_u32.saturating_sub(precision.into()))),
            _ => gap,
        }
    }
}

/// Adds `microseconds` to `time`. Whole days are added as days, so that a date stays a date.
fn add_microseconds(time: Sql, microseconds: i64) -> Sql {
    match microseconds {
        0 => time,
        _ if microseconds.unsigned_abs() == DAY => sql!("DATEADD(day, {days}, {time})", days = microseconds.signum()),
        _ => sql!("DATEADD(microsecond, {microseconds}, {time})"),
    }
}

/// Returns the validity columns of `node`, or its copies of an ancestor's. The key is empty unless fully copied.
fn find_validity(node: &Node) -> Option<Validity> {
    if node.settings.validity.is_some() {
        return node.settings.validity.clone();
    }
    let origins: Vec<_> = node.columns.iter().filter_map(|column| Some((column, find_origin(node, column)?))).collect();
    origins.iter().find_map(|(start, (ancestor, origin))| {
        let validity = ancestor.settings.validity.as_ref().filter(|validity| validity.start == origin.name)?;
        let find_copy = |name: &Name| {
            let copy =
                origins.iter().find(|(_, (other, origin))| other.index == ancestor.index && origin.name == *name);
            copy.map(|(column, _)| column.name.clone())
        };
        // A join or a union can give a version several rows, which are not each other's successors.
        let has_one_row_per_version = has_single_path(node, ancestor);
        let key = validity.key.iter().map(find_copy).collect::<Option<_>>().filter(|_| has_one_row_per_version);
        let end = find_copy(&validity.end)?;
        Some(Validity { key: key.unwrap_or_default(), start: start.name.clone(), end, ..validity.clone() })
    })
}

/// Returns the nearest ancestor with validity columns from which `column` is copied, and its column there.
fn find_origin<'a>(node: &'a Node, column: &'a Column) -> Option<(&'a Node, &'a Column)> {
    std::iter::successors(Some((node, column)), |(node, column)| node.find_upstream_column(column.copy_of?))
        .find(|(node, _)| node.settings.validity.is_some())
}

/// Returns `true` if each node from `node` up to `ancestor` has one source and one parent.
fn has_single_path(node: &Node, ancestor: &Node) -> bool {
    let mut path = std::iter::successors(Some(node), |node| match node.parents.as_slice() {
        [parent] if !node.has_several_sources() => Some(parent.as_ref()),
        _ => None,
    });
    path.any(|node| node.index == ancestor.index)
}
