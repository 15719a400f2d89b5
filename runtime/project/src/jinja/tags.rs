//! A template's tags as the engine tokenizes them, and text edits that preserve line numbers.

use std::ops::Range;

use minijinja::machinery::{Token, tokenize};

pub(super) type Spanned<'t> = (Token<'t>, Range<usize>);

/// A `{% ... %}` or a `{{ ... }}`.
pub(super) struct Tag<'t> {
    pub is_block: bool,
    /// The tokens between the delimiters.
    pub code: Vec<Spanned<'t>>,
    pub range: Range<usize>,
}

impl<'t> Tag<'t> {
    /// Returns the word that starts a `{% ... %}`; otherwise empty.
    pub fn keyword(&self) -> &'t str {
        self.word(0).filter(|_| self.is_block).unwrap_or_default()
    }

    pub fn token(&self, index: usize) -> Option<&Token<'t>> {
        self.code.get(index).map(|(token, _)| token)
    }

    pub fn word(&self, index: usize) -> Option<&'t str> {
        if let Some(Token::Ident(word)) = self.token(index) { Some(word) } else { None }
    }
}

/// Returns the tags before the first syntax error, which the engine reports later.
pub(super) fn tags(template: &str) -> Vec<Tag<'_>> {
    let (mut tags, mut code, mut start) = (Vec::new(), Vec::new(), 0);
    for (token, span) in tokenize(template, false, Default::default()).map_while(Result::ok) {
        let range = span.start_offset as usize..span.end_offset as usize;
        match token {
            Token::TemplateData(_) => {}
            Token::BlockStart | Token::VariableStart => start = range.start,
            Token::BlockEnd | Token::VariableEnd => {
                let is_block = matches!(token, Token::BlockEnd);
                tags.push(Tag { is_block, code: std::mem::take(&mut code), range: start..range.end });
            }
            _ => code.push((token, range)),
        }
    }
    tags
}

/// Non-overlapping replacements in a text. Edits at the same offset apply in insertion order.
#[derive(Default)]
pub(super) struct Edits(Vec<(Range<usize>, String)>);

impl Edits {
    pub fn insert(&mut self, at: usize, text: impl Into<String>) {
        self.replace(at..at, text);
    }

    pub fn replace(&mut self, range: Range<usize>, text: impl Into<String>) {
        self.0.push((range, text.into()));
    }

    pub fn apply(mut self, text: &str) -> String {
        self.0.sort_by_key(|(range, _)| (range.start, range.end));
        let (mut out, mut copied) = (String::with_capacity(text.len()), 0);
        for (range, new) in &self.0 {
            out.extend([text.get(copied..range.start).unwrap_or_default(), new]);
            copied = range.end;
        }
        out + text.get(copied..).unwrap_or_default()
    }
}
