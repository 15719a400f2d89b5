//! Diagnoses SQL that the parser rejects. The parser is incomplete, so a rejection alone does not prove an error.

use nodetype::Problem;
use nodetype::sql::{Token, TokenKind, tokenize_code};
use sqlparser::keywords::ALL_KEYWORDS;

/// Reserved words that require a following operand.
const LEADING_WORDS: [&str; 13] =
    ["AND", "OR", "NOT", "IS", "IN", "LIKE", "ILIKE", "BETWEEN", "THEN", "ELSE", "WHERE", "ON", "FROM"];
/// Reserved words that no operand starts with.
const TRAILING_WORDS: [&str; 8] = ["AND", "OR", "THEN", "ELSE", "FROM", "WHERE", "HAVING", "QUALIFY"];
/// Reserved words that start a clause after the tables.
const CLAUSES: [&str; 5] = ["WHERE", "GROUP", "HAVING", "QUALIFY", "ORDER"];
/// Words after the tables that change what the select list means.
const RESHAPING_WORDS: [&str; 6] = ["UNION", "EXCEPT", "MINUS", "INTERSECT", "CONNECT", "START"];
/// Keywords whose misspellings are recognised.
const KEYWORDS: &str = "SELECT DISTINCT FROM WHERE GROUP ORDER HAVING QUALIFY LIMIT JOIN INNER LEFT RIGHT OUTER CROSS \
                        USING UNION WITH CASE WHEN THEN ELSE END AND BETWEEN LIKE NULL OVER PARTITION";
/// The maximum number of spelling corrections to try. Each attempt reparses the whole text.
const MAX_REWRITES: usize = 16;

/// Returns a definite syntax error in `text`, with its line. `parses` runs the parser that rejected `text`.
pub(super) fn find_syntax_error(text: &str, parses: impl Fn(&str) -> bool) -> Option<(u32, Problem)> {
    let tokens = tokenize_masking_fields(text);
    let (token, problem) = find_unclosed_token(&tokens)
        .or_else(|| find_misspelt_keyword(text, &tokens, parses))
        .or_else(|| find_unbalanced_delimiter(&tokens))
        .or_else(|| find_missing_operand(&tokens))?;
    Some((line_of(token, text), problem))
}

/// Returns an error if `text` ends in `AS name`. The column name is appended as an alias, so there would be two.
pub(super) fn find_trailing_alias(text: &str) -> Option<(u32, Problem)> {
    let tokens = tokenize_masking_fields(text);
    let [.., keyword, alias] = tokens.as_slice() else { return None };
    let problem = || Problem::new(format!("the expression ends in `AS {}`", alias.text));
    keyword.is("AS").then(|| (line_of(*keyword, text), problem().help("remove that: the column has its own name")))
}

/// Returns the tables and joins of `from` without the trailing clauses, if those only filter, group or sort.
pub(super) fn strip_trailing_clauses(from: &str) -> Option<&str> {
    let mut depth = 0_i64;
    let mut tokens = tokenize_masking_fields(from);
    tokens.retain(|token| {
        depth += i64::from(token.is("(")) - i64::from(token.is(")"));
        depth == 0
    });
    let clause = tokens.iter().find(|token| is_any(token, &CLAUSES))?;
    from.get(..clause.start).filter(|_| !tokens.iter().any(|token| is_any(token, &RESHAPING_WORDS)))
}

/// Returns the code tokens of `text`. A word after `.` or `:` is masked as a field, so it never matches a keyword.
fn tokenize_masking_fields(text: &str) -> Vec<Token<'_>> {
    let mut is_field = false;
    let hide_field = |token| match std::mem::replace(&mut is_field, is_any(&token, &[".", ":"])) {
        true if token.kind == TokenKind::Word => Token { kind: TokenKind::QuotedName, text: "field", ..token },
        _ => token,
    };
    tokenize_code(text).map(hide_field).collect()
}

fn find_unclosed_token<'t>(tokens: &[Token<'t>]) -> Option<(Token<'t>, Problem)> {
    let token = *tokens.last().filter(|last| last.kind == TokenKind::Unclosed)?;
    let (what, end) = match token.text.chars().next()? {
        '\'' => ("string", "'"),
        '"' => ("quoted name", "\""),
        '$' => ("string", "$$"),
        _ => ("comment", "*/"),
    };
    Some((token, Problem::new(format!("a {what} is never closed")).help(format!("end it with `{end}`"))))
}

/// Finds a word at edit distance 1 from a keyword whose substitution makes `text` parse.
fn find_misspelt_keyword<'t>(
    text: &str,
    tokens: &[Token<'t>],
    parses: impl Fn(&str) -> bool,
) -> Option<(Token<'t>, Problem)> {
    let corrections =
        tokens.iter().filter(|token| token.kind == TokenKind::Word && token.text.len() > 2).flat_map(|token| {
            let word = token.text.to_ascii_uppercase();
            let is_keyword = ALL_KEYWORDS.binary_search(&word.as_str()).is_ok();
            let is_near = move |keyword: &&str| !is_keyword && strsim::osa_distance(&word, keyword) == 1;
            KEYWORDS.split(' ').filter(is_near).map(move |keyword| (*token, keyword))
        });
    let (token, keyword) = corrections.take(MAX_REWRITES).find(|(token, keyword)| {
        parses(&[&text[..token.start], keyword, &text[token.start + token.text.len()..]].concat())
    })?;
    Some((token, Problem::new(format!("`{}` is not a keyword", token.text)).help(format!("did you mean `{keyword}`?"))))
}

fn find_unbalanced_delimiter<'t>(tokens: &[Token<'t>]) -> Option<(Token<'t>, Problem)> {
    const PAIRS: [(&str, &str); 3] = [("(", ")"), ("[", "]"), ("{", "}")];
    let never_closed = |(token, end): (Token<'t>, &str)| {
        (token, Problem::new(format!("a `{}` is never closed", token.text)).help(format!("add the missing `{end}`")))
    };
    let mut open: Vec<(Token<'t>, &str)> = Vec::new();
    for (position, &token) in tokens.iter().enumerate() {
        let innermost = open.last().map(|(_, end)| *end);
        if let Some((_, end)) = PAIRS.iter().find(|(start, _)| token.is(start)) {
            open.push((token, end));
        } else if token.is("CASE") && tokens.iter().skip(position + 1).take(8).any(|next| next.is("WHEN")) {
            open.push((token, "END"));
        } else if innermost.is_some_and(|end| token.is(end)) {
            open.pop();
        } else if PAIRS.iter().any(|(_, end)| token.is(end)) {
            let stray = || Problem::new(format!("a `{}` closes nothing", token.text)).help("remove it, or open it");
            return Some(open.pop().map_or_else(|| (token, stray()), never_closed));
        }
    }
    open.pop().map(never_closed)
}

fn find_missing_operand<'t>(tokens: &[Token<'t>]) -> Option<(Token<'t>, Problem)> {
    // Symbols mean other things in the path of a stage and in a row pattern.
    if tokens.iter().any(|token| token.is("@") || token.is("MATCH_RECOGNIZE")) {
        return None;
    }
    // An array literal may omit elements.
    let has_array = tokens.iter().any(|token| token.is("["));
    let lacks_operand = |(position, token): &(usize, &Token<'t>)| {
        let (previous, next) =
            (position.checked_sub(1).and_then(|before| tokens.get(before)), tokens.get(position + 1));
        let needs_operand = match token.text {
            "+" => !previous.is_some_and(|previous| previous.is("(")),
            "*" => next.is_none() && previous.is_some_and(|previous| !is_any(previous, &[".", ",", "SELECT"])),
            "-" | "/" | "%" | "|" | "=" | "<" | ">" => true,
            "." | ":" => return next.is_none() && !previous.is_some_and(is_number),
            "," => return next.is_some_and(|next| next.is(",")) && !has_array,
            _ => is_any(token, &LEADING_WORDS),
        };
        needs_operand && next.is_none_or(|next| is_any(next, &[")", "]", ","]) || is_any(next, &TRAILING_WORDS))
    };
    let (_, token) = tokens.iter().enumerate().find(lacks_operand)?;
    let problem = Problem::new(format!("something is missing after `{}`", token.text));
    Some((*token, problem.help("complete the expression, or remove the operator")))
}

fn is_number(token: &Token<'_>) -> bool {
    token.text.starts_with(|first: char| first.is_ascii_digit())
}

fn is_any(token: &Token<'_>, words: &[&str]) -> bool {
    words.iter().any(|word| token.is(word))
}

fn line_of(token: Token<'_>, text: &str) -> u32 {
    let newlines = text.bytes().take(token.start).filter(|&byte| byte == b'\n').count();
    u32::try_from(newlines).unwrap_or_default()
}
