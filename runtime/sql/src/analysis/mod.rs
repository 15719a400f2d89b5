//! Resolves a source's SQL against the nodes that it reads: errors, column lineage and result types.
//!
//! There are two invariants. SQL that Snowflake might accept is accepted, so an unsupported construct is unknown and
//! never an error. An inferred type can represent every value that Snowflake would return, or else it is unknown.

mod aggregation;
mod errors;
mod expression;
mod from;
mod functions;
mod interface;
mod items;
mod operators;
mod query;
mod relation;
mod row_tables;
mod scope;
mod star;
mod syntax;
mod value;

use std::collections::HashMap;
use std::rc::Rc;

use nodetype::{Name, Problem};
use sqlparser::ast::Ident;

pub use self::aggregation::find_aggregate;
use self::from::Tables;
pub use self::interface::{Analysis, AnalysisError, Query, Resolved};
use self::query::Role;
use self::relation::Relation;
pub use self::row_tables::{RowTables, find_row_tables};
use self::scope::Table;
use crate::limits::describe_excess_nesting;
use crate::{Error, parse};

/// Analyses `query`. An unsupported construct is treated as unknown and is never reported as an error.
pub fn analyze_query(query: &Query<'_>) -> Analysis {
    let mut resolver = Resolver::new(query);
    let values = resolver.source().into_values();
    let items = values.into_iter().zip(resolver.plain_names).map(|(value, name)| value.resolved(name)).collect();
    let mut errors: Vec<AnalysisError> = resolver.findings.into_iter().map(|finding| finding.analysis_error).collect();
    errors.sort_by_key(|analysis_error| (analysis_error.item, analysis_error.line));
    errors.dedup_by(|one, other| (one.item, one.line, &one.problem) == (other.item, other.line, &other.problem));
    let Resolver { star, depends_on_column_order, unread, .. } = resolver;
    Analysis { items, star, depends_on_column_order, errors, unread }
}

/// The state of one analysis. Each submodule implements one part of the grammar.
struct Resolver<'a> {
    source: &'a Query<'a>,
    /// The common table expressions in scope. The last of each name shadows the others.
    ctes: HashMap<Name, Vec<Rc<Relation<'a>>>>,
    /// The index of the item being analysed, or `None` for `from`.
    item: Option<usize>,
    /// For each item, the column of `from` that it directly references.
    plain_names: Vec<Option<Name>>,
    star: Option<Vec<Resolved>>,
    depends_on_column_order: bool,
    findings: Vec<Finding>,
    unread: Vec<AnalysisError>,
}

/// An error, with the unqualified name that caused it, if any.
struct Finding {
    analysis_error: AnalysisError,
    name: Option<Name>,
}

impl<'a> Resolver<'a> {
    fn new(source: &'a Query<'a>) -> Self {
        let plain_names = Vec::with_capacity(source.items.len());
        Self {
            source,
            ctes: HashMap::new(),
            item: None,
            plain_names,
            star: None,
            depends_on_column_order: false,
            findings: Vec::new(),
            unread: Vec::new(),
        }
    }

    /// Resolves the items against the part of `from` that parses.
    fn source(&mut self) -> Relation<'a> {
        let from = self.source.from;
        if nodetype::sql::tokenize_code(from).next().is_none() {
            return self.items(&Tables::default());
        }
        let error = match self.parse_from(from) {
            Ok(relation) => return relation,
            Err(error) => error,
        };
        self.depends_on_column_order = true;
        self.report_parse_failure(
            syntax::find_syntax_error(from, |text| parse::query(&wrap_from_clause(text), |_| ()).is_ok()),
            error,
        );
        let tables_alone = syntax::strip_trailing_clauses(from).and_then(|tables| self.parse_from(tables).ok());
        tables_alone.unwrap_or_else(|| self.items(&Tables::of(Table::unknown(None))))
    }

    fn parse_from(&mut self, from: &str) -> Result<Relation<'a>, Error> {
        parse::query(&wrap_from_clause(from), |query| self.query(query, None, Role::Source))
    }

    /// Reports the definite error `certain` in text that the parser rejected, or else records `error` in `unread`.
    fn report_parse_failure(&mut self, certain: Option<(u32, Problem)>, error: Error) {
        match (certain, error) {
            (_, Error::TooDeep) => self.report(0, describe_excess_nesting(), None),
            (Some((line, problem)), _) => self.report(line, problem, None),
            (None, Error::Syntax { message, position }) => {
                let problem = Problem::new(format!("this SQL cannot be analysed: {message}"))
                    .help("if it is valid, list the columns with their types");
                self.unread.push(AnalysisError { item: self.item, line: to_zero_based_line(position.line), problem });
            }
            (None, _) => {}
        }
    }

    fn report(&mut self, line: u32, problem: Problem, name: Option<Name>) {
        self.findings.push(Finding { analysis_error: AnalysisError { item: self.item, line, problem }, name });
    }
}

/// Wraps `from` in a query, preserving its line numbers.
fn wrap_from_clause(from: &str) -> String {
    format!("SELECT 1 FROM {from}")
}

fn name_of(ident: &Ident) -> Name {
    Name::exact(parse::identifier(ident))
}

fn line_of(ident: &Ident) -> u32 {
    to_zero_based_line(ident.span.start.line)
}

fn to_zero_based_line(line: u64) -> u32 {
    u32::try_from(line.saturating_sub(1)).unwrap_or_default()
}
