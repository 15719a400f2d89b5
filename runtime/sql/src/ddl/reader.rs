//! Reads a statement token by token, keeping the text of the expressions and queries in it.

use nodetype::sql::{Token, TokenKind, tokenize_code};
use nodetype::{DataType, Name, ObjectName, SchemaName, Sql};

use crate::{Error, Position, Result, names, parse};

pub struct Reader<'a> {
    text: &'a str,
    tokens: Vec<Token<'a>>,
    next: usize,
}

impl<'a> Reader<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut tokens: Vec<_> = tokenize_code(text).collect();
        while tokens.pop_if(|last| last.is(";")).is_some() {}
        Self { text, tokens, next: 0 }
    }

    pub fn peek(&self) -> Option<&Token<'a>> {
        self.tokens.get(self.next)
    }

    /// Returns whether the next tokens are the space-separated `words`.
    pub fn is_next(&self, words: &str) -> bool {
        words
            .split(' ')
            .enumerate()
            .all(|(ahead, word)| self.tokens.get(self.next + ahead).is_some_and(|token| token.is(word)))
    }

    pub fn is_next_any(&self, choices: &[&str]) -> bool {
        choices.iter().any(|words| self.is_next(words))
    }

    /// Consumes the space-separated `words` if they are the next tokens.
    pub fn take(&mut self, words: &str) -> bool {
        let found = self.is_next(words);
        if found {
            self.next += words.split(' ').count();
        }
        found
    }

    pub fn take_any(&mut self, choices: &[&str]) -> bool {
        choices.iter().any(|words| self.take(words))
    }

    pub fn expect(&mut self, words: &str) -> Result<()> {
        if self.take(words) { Ok(()) } else { Err(self.expected(words)) }
    }

    pub fn expected(&self, what: &str) -> Error {
        let (found, offset) = self.peek().map_or(("the end", self.text.len()), |token| (token.text, token.start));
        let before = &self.text[..offset];
        let column = before.rsplit('\n').next().unwrap_or_default().chars().count();
        let position = Position { line: before.matches('\n').count() as u64 + 1, column: column as u64 + 1 };
        Error::Syntax { message: format!("expected {what}, found {found}"), position }
    }

    /// Returns an error that rejects the next clause of `statement` and quotes its first words.
    pub fn unsupported(&self, statement: &str) -> Error {
        let words = self.tokens.iter().skip(self.next).take(3).take_while(|token| token.kind == TokenKind::Word);
        match words.map(|word| word.text.to_uppercase()).collect::<Vec<_>>().join(" ") {
            words if words.is_empty() => self.expected(&format!("a clause of {statement}")),
            words => Error::unsupported(format!("`{statement} {words}`")),
        }
    }

    fn token<T>(&mut self, what: &str, read: impl FnOnce(&Token<'_>) -> Option<T>) -> Result<T> {
        let value = self.peek().and_then(read).ok_or_else(|| self.expected(what))?;
        self.next += 1;
        Ok(value)
    }

    pub fn name(&mut self) -> Result<Name> {
        self.token("a name", |token| match token.kind {
            TokenKind::Word => Some(Name::exact(token.text.to_uppercase())),
            TokenKind::QuotedName => Some(Name::parse(token.text)),
            _ => None,
        })
    }

    pub fn path(&mut self) -> Result<Vec<String>> {
        let mut parts = vec![self.name()?.to_string()];
        while self.take(".") {
            parts.push(if self.is_next(".") { String::new() } else { self.name()?.to_string() });
        }
        Ok(parts)
    }

    pub fn object_name(&mut self) -> Result<ObjectName> {
        names::object_name(&self.path()?)
    }

    pub fn schema_name(&mut self) -> Result<SchemaName> {
        names::schema_name(&self.path()?)
    }

    pub fn string(&mut self) -> Result<String> {
        self.token("a string", |token| {
            let within = |quote| token.text.strip_circumfix(quote, quote);
            within("'").map(|raw| parse::unescape(raw).into_owned()).or_else(|| within("$$").map(str::to_owned))
        })
    }

    pub fn integer(&mut self) -> Result<i64> {
        let sign = if self.take("-") { "-" } else { "" };
        self.token("a whole number", |token| format!("{sign}{}", token.text).parse().ok())
    }

    /// Parses `(item, ...)`.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.expect("(")?;
        let mut items = vec![item(self)?];
        while self.take(",") {
            items.push(item(self)?);
        }
        self.expect(")")?;
        Ok(items)
    }

    /// Consumes the text up to a comma, a closing parenthesis or, after the first token, one of `ends`. Nested tokens
    /// do not terminate it.
    pub fn text_until(&mut self, ends: &[&str]) -> &'a str {
        let (first, mut depth) = (self.next, 0_usize);
        while let Some(token) = self.peek() {
            if depth == 0 && (token.is(",") || token.is(")") || self.next > first && self.is_next_any(ends)) {
                break;
            }
            if ["(", "[", "{", "CASE"].iter().any(|open| token.is(open)) {
                depth += 1;
            } else if [")", "]", "}", "END"].iter().any(|close| token.is(close)) {
                depth = depth.saturating_sub(1);
            }
            self.next += 1;
        }
        self.text_from(first)
    }

    fn text_from(&self, first: usize) -> &'a str {
        let read = self.tokens.get(first..self.next).unwrap_or_default();
        read.first().zip(read.last()).map_or("", |(first, last)| &self.text[first.start..last.start + last.text.len()])
    }

    pub fn expression(&mut self, ends: &[&str]) -> Result<Sql> {
        Some(self.text_until(ends))
            .filter(|text| !text.is_empty())
            .map(Sql::from_user_text)
            .ok_or_else(|| self.expected("an expression"))
    }

    pub fn data_type(&mut self, ends: &[&str]) -> Result<DataType> {
        match self.text_until(ends) {
            "" => Err(self.expected("a type")),
            written => names::data_type(&written.split_whitespace().collect::<Vec<_>>().join(" ")),
        }
    }

    /// Consumes and returns the text after the last consumed token.
    pub fn rest(&mut self) -> Result<Sql> {
        let last = self.next.checked_sub(1).and_then(|last| self.tokens.get(last)).filter(|_| self.peek().is_some());
        let start = last.map(|last| last.start + last.text.len()).ok_or_else(|| self.expected("a query"))?;
        self.next = self.tokens.len();
        Ok(Sql::from_user_text(&self.text[start..]))
    }
}
