//! The single entry point to the Snowflake SQL parser.
//!
//! A chain such as `a || b || ...` produces a tree as deep as the chain is long, and even dropping it recurses. So each
//! tree is passed to a closure by reference and dropped on a sufficiently large stack. Code that traverses a tree uses
//! `sqlparser`'s visitors or marks its recursion with `#[recursive::recursive]`, and does not clone it.
//!
//! String literals and quoted names keep their escapes in the tree: read them with [`string`] and [`identifier`].

use std::borrow::Cow;
use std::iter::Peekable;
use std::str::Chars;

use sqlparser::ast::{Expr, Ident, Query, Statement, Value};
use sqlparser::dialect::SnowflakeDialect;
use sqlparser::parser::{Parser, ParserError, ParserOptions};
use sqlparser::tokenizer::{Location, Token, TokenWithSpan, Tokenizer, Whitespace};

use crate::limits::MAX_NESTING;
use crate::{Error, Position};

/// The nesting limit of user SQL, plus the levels that a load adds around it.
const RECURSION_LIMIT: usize = MAX_NESTING + 50;
/// The base stack size for parsing, and the bytes per token needed to drop the deepest possible tree.
const BASE_STACK: usize = 512 * 1024;
const STACK_PER_TOKEN: usize = 128;

/// The name that `NTH_VALUE(...) FROM LAST` has in the tree.
pub const NTH_FROM_LAST: &str = "NTH_VALUE:LAST";

/// Parses `sql` as one statement and passes the tree to `read`.
pub fn statement<T>(sql: &str, read: impl FnOnce(&Statement) -> T) -> Result<T, Error> {
    whole(sql, Parser::parse_statement, read)
}

/// Parses `sql` as one query and passes the tree to `read`.
pub fn query<T>(sql: &str, read: impl FnOnce(&Query) -> T) -> Result<T, Error> {
    whole(sql, Parser::parse_query, |query| read(query))
}

/// Parses `sql` as one expression and passes the tree to `read`.
pub fn expression<T>(sql: &str, read: impl FnOnce(&Expr) -> T) -> Result<T, Error> {
    whole(sql, Parser::parse_expr, read)
}

/// Parses all of `sql`, except trailing semicolons, with `rule` and passes the tree to `read`.
pub fn whole<'a, Tree, T>(
    sql: &str,
    rule: impl FnOnce(&mut Parser<'a>) -> Result<Tree, ParserError>,
    read: impl FnOnce(&Tree) -> T,
) -> Result<T, Error> {
    let tokens = Tokenizer::new(&SnowflakeDialect, sql)
        .with_unescape(false)
        .tokenize_with_location()
        .map_err(|error| Error::Syntax { message: error.message, position: position(error.location) })?;
    let end = tokens.last().map_or(Location::new(1, 1), |token| token.span.end);
    let stack = BASE_STACK + tokens.len() * STACK_PER_TOKEN;
    stacker::maybe_grow(stack, 2 * stack, || {
        let mut parser = Parser::new(&SnowflakeDialect)
            .with_options(ParserOptions::new().with_unescape(false))
            .with_recursion_limit(RECURSION_LIMIT)
            .with_tokens_with_locations(strip_nth_value_direction(tokens));
        let tree = rule(&mut parser).and_then(|tree| expect_end(&mut parser).map(|()| tree));
        match tree {
            Ok(tree) => Ok(read(&tree)),
            Err(error) => {
                let next = parser.peek_token_ref();
                Err(to_syntax_error(error, if next.token == Token::EOF { end } else { next.span.start }))
            }
        }
    })
}

/// Removes `FROM FIRST` and `FROM LAST`, which the parser does not support, from each `NTH_VALUE` call.
fn strip_nth_value_direction(mut tokens: Vec<TokenWithSpan>) -> Vec<TokenWithSpan> {
    let is = |token: &TokenWithSpan, word: &str| matches!(&token.token, Token::Word(found) if found.quote_style.is_none() && found.value.eq_ignore_ascii_case(word));
    if !tokens.iter().any(|token| is(token, "NTH_VALUE")) {
        return tokens;
    }
    tokens.retain(|token| !matches!(token.token, Token::Whitespace(_)));
    // The index of the token before each open parenthesis.
    let mut open = Vec::new();
    for index in 0..tokens.len() {
        match &tokens[index..] {
            [first, ..] if first.token == Token::LParen => open.push(index.saturating_sub(1)),
            [first, rest @ ..] if first.token == Token::RParen => {
                if let Some(name) = open.pop().filter(|name| is(&tokens[*name], "NTH_VALUE"))
                    && let [from, end, ..] = rest
                    && is(from, "FROM")
                    && (is(end, "FIRST") || is(end, "LAST"))
                {
                    if is(end, "LAST") {
                        tokens[name].token = Token::make_word(NTH_FROM_LAST, None);
                    }
                    tokens[index + 1..index + 3]
                        .iter_mut()
                        .for_each(|word| word.token = Token::Whitespace(Whitespace::Space));
                }
            }
            _ => {}
        }
    }
    tokens
}

fn expect_end(parser: &mut Parser<'_>) -> Result<(), ParserError> {
    while parser.consume_token(&Token::SemiColon) {}
    match parser.peek_token_ref() {
        next if next.token == Token::EOF => Ok(()),
        next => parser.expected_ref("the end", next),
    }
}

fn position(location: Location) -> Position {
    Position { line: location.line, column: location.column }
}

fn to_syntax_error(error: ParserError, stopped_at: Location) -> Error {
    let message = match error {
        ParserError::TokenizerError(message) | ParserError::ParserError(message) => message,
        ParserError::RecursionLimitExceeded => return Error::TooDeep,
    };
    // The parser reports a position only as the end of its message.
    let located = message.rsplit_once(" at Line: ").and_then(|(message, file_position)| {
        let (line, column) = file_position.split_once(", Column: ")?;
        Some((message, Position { line: line.parse().ok()?, column: column.parse().ok()? }))
    });
    let (message, position) = located.unwrap_or((&message, position(stopped_at)));
    Error::Syntax { message: message.replace("Expected: ", "expected ").replace("found: ", "found "), position }
}

/// Returns the name that `ident` represents: unchanged if it is quoted, otherwise in upper case.
pub fn identifier(ident: &Ident) -> Cow<'_, str> {
    match ident.quote_style {
        Some(_) if ident.value.contains('"') => ident.value.replace("\"\"", "\"").into(),
        None if ident.value.chars().any(char::is_lowercase) => ident.value.to_uppercase().into(),
        _ => Cow::Borrowed(&ident.value),
    }
}

/// Returns the unescaped text of `value`, or `None` if it is not a string literal.
pub fn string(value: &Value) -> Option<Cow<'_, str>> {
    match value {
        Value::SingleQuotedString(raw) | Value::NationalStringLiteral(raw) => Some(unescape(raw)),
        Value::DollarQuotedString(raw) => Some(Cow::Borrowed(&raw.value)),
        _ => None,
    }
}

/// Decodes the escapes in `raw`, the content of a single-quoted literal.
pub fn unescape(raw: &str) -> Cow<'_, str> {
    if !raw.contains(['\\', '\'']) {
        return Cow::Borrowed(raw);
    }
    let mut text = String::with_capacity(raw.len());
    let mut chars = raw.chars().peekable();
    while let Some(next) = chars.next() {
        text.extend(match next {
            '\'' => chars.next(),
            '\\' => decode_escape(&mut chars),
            plain => Some(plain),
        });
    }
    text.into()
}

/// Decodes the escape sequence after a backslash. An unknown escape yields its character without the backslash.
fn decode_escape(chars: &mut Peekable<Chars<'_>>) -> Option<char> {
    for (prefix, digits, radix) in [("", 3, 8), ("x", 2, 16), ("u", 4, 16)] {
        let mut ahead = chars.clone();
        if let Some(found) =
            parse_code_point(&mut ahead, prefix, digits, radix).and_then(|code| decode_code_point(code, &mut ahead))
        {
            *chars = ahead;
            return Some(found);
        }
    }
    Some(match chars.next()? {
        '0' => '\0',
        'b' => '\u{8}',
        'f' => '\u{c}',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        other => other,
    })
}

fn parse_code_point(chars: &mut Peekable<Chars<'_>>, prefix: &str, digits: usize, radix: u32) -> Option<u32> {
    prefix.chars().try_for_each(|expected| chars.next_if_eq(&expected).map(drop))?;
    (0..digits).try_fold(0, |code, _| Some(code * radix + chars.next()?.to_digit(radix)?))
}

/// Decodes the code point `first`. If it is a high surrogate, reads the low surrogate from `rest`.
fn decode_code_point(first: u32, rest: &mut Peekable<Chars<'_>>) -> Option<char> {
    char::from_u32(first).or_else(|| {
        let pair = [u16::try_from(first).ok()?, u16::try_from(parse_code_point(rest, "\\u", 4, 16)?).ok()?];
        char::decode_utf16(pair).next()?.ok()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_have_a_position() {
        let position = |sql| match statement(sql, |_| ()) {
            Err(Error::Syntax { position, .. }) => (position.line, position.column),
            other => panic!("{other:?}"),
        };
        assert_eq!(position("SELECT 1\nFROM t WHERE )"), (2, 14));
        assert_eq!(position("SELECT 'open"), (1, 8));
        assert_eq!(position("SELECT 1 +"), (1, 11));
        assert_eq!(position("SELECT 1; SELECT 2"), (1, 11));
    }

    #[test]
    fn deep_input_does_not_overflow_the_stack() {
        assert!(expression(&format!("a{}", "||a".repeat(100_000)), |_| ()).is_ok());
        assert!(query(&format!("SELECT 1{}", " UNION SELECT 1".repeat(20_000)), |_| ()).is_ok());
        assert!(expression(&format!("{}1{}", "(".repeat(5_000), ")".repeat(5_000)), |_| ()).is_err());
    }

    #[test]
    fn escape_sequences_are_decoded() {
        assert_eq!(unescape(r"a''b\'\\\n\d\x41\101\u00e9\ud83d\ude00\0"), "a'b'\\\ndAAé😀\0");
    }
}
