//! A lexer that separates code from strings and comments, which is enough to split a script. It accepts any text.

use std::ops::Range;

use super::Sql;
use crate::name::Name;

/// The kind of a token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// A keyword, a plain identifier or the digits of a number.
    Word,
    /// An identifier in double quotes.
    QuotedName,
    /// A string literal, in single quotes or `$$`.
    Text,
    /// One character of punctuation.
    Symbol,
    /// A comment of any style.
    Comment,
    /// White space.
    Space,
    /// A string, name or comment that runs to the end of the text without closing.
    Unclosed,
}

/// A slice of SQL.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token<'a> {
    /// The token's kind.
    pub kind: TokenKind,
    /// The token's text, with any quotes.
    pub text: &'a str,
    /// The token's byte offset.
    pub start: usize,
}

impl Token<'_> {
    /// Returns whether the token is the keyword or symbol `text`, case-insensitively.
    pub fn is(&self, text: &str) -> bool {
        self.text.eq_ignore_ascii_case(text)
    }

    /// Returns whether this is one of the keywords or symbols in `texts`, case-insensitively.
    pub fn is_any(&self, texts: &[&str]) -> bool {
        texts.iter().any(|text| self.is(text))
    }

    /// Returns the token as a name, if it is a word or in double quotes.
    pub fn name(&self) -> Option<Name> {
        matches!(self.kind, TokenKind::Word | TokenKind::QuotedName).then(|| Name::parse(self.text))
    }

    /// Returns the byte offset just after it.
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub(super) fn is_line_comment(&self) -> bool {
        self.kind == TokenKind::Comment && !self.text.starts_with("/*")
    }
}

/// Returns every token of `text`. Their concatenation equals `text`.
pub fn tokenize(text: &str) -> impl Iterator<Item = Token<'_>> {
    let mut position = 0;
    std::iter::from_fn(move || {
        let (start, rest) = (position, &text[position..]);
        let (kind, length) = scan_first_token(rest)?;
        position += length;
        Some(Token { kind, text: &rest[..length], start })
    })
}

/// Returns the tokens that are neither comments nor white space.
pub fn tokenize_code(text: &str) -> impl Iterator<Item = Token<'_>> {
    tokenize(text).filter(|token| !matches!(token.kind, TokenKind::Comment | TokenKind::Space))
}

/// Splits `script` into statements, omitting those that contain only comments.
pub fn split_statements(script: &str) -> Vec<Sql> {
    let mut blocks = find_scripting_blocks(script).into_iter().peekable();
    let ends = tokenize_code(script).filter(|token| token.text == ";").map(|token| token.start).filter(|end| {
        while blocks.next_if(|block| block.end < *end).is_some() {}
        blocks.peek().is_none_or(|block| !block.contains(end))
    });
    let mut start = 0;
    ends.chain([script.len()])
        .map(|end| &script[std::mem::replace(&mut start, end + 1)..end])
        .filter(|statement| tokenize_code(statement).next().is_some())
        .map(Sql::from_user_text)
        .collect()
}

/// Returns the outermost blocks of Snowflake Scripting, each from its `DECLARE` or `BEGIN` to its `END`.
fn find_scripting_blocks(script: &str) -> Vec<Range<usize>> {
    let is_any = |token: Option<&Token<'_>>, words: &[&str]| token.is_some_and(|token| token.is_any(words));
    let (mut blocks, mut open, mut declared) = (Vec::<Range<usize>>::new(), Vec::new(), None);
    let (mut tokens, mut previous) = (tokenize_code(script).peekable(), None);
    while let Some(token) = tokens.next() {
        let (next, is_first) = (tokens.peek(), previous.replace(token).is_none_or(|before| before.is(";")));
        if token.is("DECLARE") {
            declared.get_or_insert(token.start);
        } else if token.is("BEGIN")
            && next.is_some_and(|next| next.kind == TokenKind::Word)
            && !is_any(next, &["TRANSACTION", "WORK", "NAME"])
        {
            open.push(declared.take().unwrap_or(token.start));
        } else if token.is("END")
            && is_first
            && !is_any(next, &["IF", "CASE", "FOR", "WHILE", "LOOP", "REPEAT"])
            && let Some(start) = open.pop()
        {
            blocks.truncate(blocks.partition_point(|inner| inner.start < start));
            blocks.push(start..token.start);
        }
    }
    blocks
}

fn scan_first_token(text: &str) -> Option<(TokenKind, usize)> {
    let first = text.chars().next()?;
    let run = |belongs: fn(char) -> bool| text.find(|next| !belongs(next)).unwrap_or(text.len());
    let closed = |kind, end: Option<usize>| end.map_or((TokenKind::Unclosed, text.len()), |end| (kind, end));
    let pair = |closing: &str| text[2..].find(closing).map(|inner| inner + 4);
    Some(match text.as_bytes() {
        [b'-', b'-', ..] | [b'/', b'/', ..] => (TokenKind::Comment, run(|next| next != '\n' && next != '\r')),
        [b'/', b'*', ..] => closed(TokenKind::Comment, pair("*/")),
        [b'$', b'$', ..] => closed(TokenKind::Text, pair("$$")),
        [b'\'', ..] => closed(TokenKind::Text, find_quoted_length(text.as_bytes(), b'\'')),
        [b'"', ..] => closed(TokenKind::QuotedName, find_quoted_length(text.as_bytes(), b'"')),
        _ if first.is_whitespace() => (TokenKind::Space, run(char::is_whitespace)),
        _ if is_word(first) => (TokenKind::Word, run(is_word)),
        _ => (TokenKind::Symbol, first.len_utf8()),
    })
}

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '$')
}

/// Returns the byte length of a quoted token. A doubled `quote` is an escape, as is a backslash in a string.
fn find_quoted_length(bytes: &[u8], quote: u8) -> Option<usize> {
    let mut index = 1;
    loop {
        match *bytes.get(index)? {
            b'\\' if quote == b'\'' => index += 2,
            byte if byte != quote => index += 1,
            _ if bytes.get(index + 1) == Some(&quote) => index += 2,
            _ => return Some(index + 1),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_semicolon_in_code_ends_a_statement() {
        let script = "SELECT 'a;\\';', \"b;\"\"\" /* ; */; ; SELECT $$;$$ -- ;\n; // only a comment";
        let found = split_statements(script);
        assert_eq!(
            found.iter().map(Sql::as_str).collect::<Vec<_>>(),
            ["SELECT 'a;\\';', \"b;\"\"\" /* ; */", "SELECT $$;$$ -- ;\n"]
        );
    }

    #[test]
    fn a_scripting_block_is_one_statement() {
        let block = "DECLARE N INT; BEGIN DELETE FROM X; IF (N > 0) THEN BEGIN RETURN 1; END; END IF; END";
        let found = split_statements(&format!("SELECT 1; {block}; SELECT 2; {block}"));
        assert_eq!(found.iter().map(Sql::as_str).collect::<Vec<_>>(), ["SELECT 1", block, "SELECT 2", block]);
        assert_eq!(split_statements("BEGIN TRANSACTION; SELECT BEGIN AS A, CASE WHEN A THEN 1 END; COMMIT").len(), 3);
    }

    #[test]
    fn tokenizing_is_lossless() {
        for text in ["'é\\", "/*/", "$$", "\"", "a—b", "--", "'\\é'"] {
            assert_eq!(tokenize(text).map(|token| token.text).collect::<String>(), text);
        }
    }
}
