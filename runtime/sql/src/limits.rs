//! The size limits of users' SQL. They are measured on tokens, so that oversized SQL is rejected without parsing it.

use nodetype::Problem;
use nodetype::sql::{Token, TokenKind, tokenize_code};

/// Levels of parentheses, brackets and `CASE`. A subquery counts twice, and so does a level that follows an operator.
pub(crate) const MAX_NESTING: usize = 400;
/// Operations applied to each other's results, as in `a + b + c`, `a::T::U` or a series of joins.
pub(crate) const MAX_DEPTH: usize = 1_000;
/// Operands of the associative operators, which are translated as flat lists.
const MAX_CHAIN_LENGTH: usize = 50_000;

const ASSOCIATIVE_OPERATORS: [&str; 4] = ["|", "AND", "OR", "UNION"];
const OPERATORS: [&str; 16] =
    ["+", "-", "*", "/", "%", ":", "=", "<", ">", "[", "IS", "IN", "LIKE", "ILIKE", "NOT", "COLLATE"];
const RELATIONAL_OPERATORS: [&str; 4] = ["JOIN", "EXCEPT", "MINUS", "INTERSECT"];
const EXPRESSION_SEPARATORS: [&str; 10] =
    [",", "WHEN", "THEN", "ELSE", "SELECT", "FROM", "WHERE", "ON", "BY", "HAVING"];

/// The counts within one pair of parentheses or brackets, or one `CASE`.
#[derive(Default)]
struct Level {
    is_case: bool,
    nesting: usize,
    /// The depth of the enclosing expression where this level opens.
    outer_depth: usize,
    expression_depth: usize,
    /// Joins, CTEs and set operators other than `UNION`.
    relation_depth: usize,
    chain_length: usize,
    /// The dots of the current name or variant path.
    path_length: usize,
    /// The operators directly before the current token, which is nested in each of them.
    pending_operators: usize,
}

/// Returns the first limit that `sql` exceeds, with the line of that position, counted from 0.
pub fn find_exceeded_limit(sql: &str) -> Option<(u32, Problem)> {
    if sql.len() <= MAX_NESTING {
        return None;
    }
    let (mut level, mut outer_levels) = (Level::default(), Vec::new());
    let mut previous: Option<Token<'_>> = None;
    for token in tokenize_code(sql) {
        let nesting = level.nesting + level.pending_operators + 1;
        level.count(&token, previous.replace(token));
        if token.is_any(&["(", "[", "{", "CASE"]) {
            let outer_depth = level.outer_depth + level.expression_depth;
            let inner = Level { is_case: token.is("CASE"), nesting, outer_depth, ..Level::default() };
            outer_levels.push(std::mem::replace(&mut level, inner));
        } else if token.is_any(&[")", "]", "}"]) || level.is_case && token.is("END") {
            level = Level { pending_operators: 0, ..outer_levels.pop().unwrap_or_default() };
        } else if token.is(";") {
            (level, outer_levels) = Default::default();
        }
        if let Some(problem) = level.find_problem() {
            let line = sql[..token.start].matches('\n').count();
            return Some((u32::try_from(line).unwrap_or(u32::MAX), problem));
        }
    }
    None
}

/// Returns the error for SQL that is nested more than [`MAX_NESTING`] levels deep.
pub(crate) fn describe_excess_nesting() -> Problem {
    describe_excess(&format!("is nested more than {MAX_NESTING} levels deep"))
}

fn describe_excess(excess: &str) -> Problem {
    Problem::new(format!("the SQL {excess}")).help("split it into several columns or nodes")
}

impl Level {
    fn count(&mut self, token: &Token<'_>, previous: Option<Token<'_>>) {
        let follows = |texts: &[&str]| previous.is_some_and(|previous| previous.is_any(texts));
        let continues_operator =
            token.kind == TokenKind::Symbol && follows(&[":", "|", "<", ">"]) && token.is_any(&[":", "|", "=", ">"]);
        if continues_operator {
            return;
        }
        if token.is_any(&ASSOCIATIVE_OPERATORS) {
            self.chain_length += 1;
            self.expression_depth = 0;
            self.relation_depth *= usize::from(!token.is("UNION"));
        } else if token.is_any(&RELATIONAL_OPERATORS) || token.is("(") && follows(&["AS"]) {
            self.relation_depth += 1;
        } else if token.is_any(&OPERATORS) {
            self.expression_depth += 1;
        } else if token.is_any(&EXPRESSION_SEPARATORS) {
            self.expression_depth = 0;
            self.nesting += usize::from(token.is("SELECT") && follows(&["("]));
        }
        self.path_length =
            if token.is(".") || follows(&["."]) { self.path_length + usize::from(token.is(".")) } else { 0 };
        let is_operator = token.is_any(&OPERATORS) || token.is_any(&ASSOCIATIVE_OPERATORS);
        self.pending_operators = if is_operator { self.pending_operators + 1 } else { 0 };
    }

    fn find_problem(&self) -> Option<Problem> {
        let depth = (self.outer_depth + self.expression_depth).max(self.relation_depth).max(self.path_length);
        if self.nesting + self.pending_operators > MAX_NESTING {
            Some(describe_excess_nesting())
        } else if depth > MAX_DEPTH {
            Some(describe_excess(&format!("chains more than {MAX_DEPTH} operations, joins or CTEs")))
        } else if self.chain_length > MAX_CHAIN_LENGTH {
            Some(describe_excess(&format!(
                "chains more than {MAX_CHAIN_LENGTH} `||`, `AND`, `OR` or `UNION` operators"
            )))
        } else {
            None
        }
    }
}
