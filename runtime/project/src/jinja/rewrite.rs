//! Rewrites syntax that Python's Jinja supports and the engine lacks as calls to internal functions.

use std::borrow::Cow;
use std::ops::Range;

use minijinja::machinery::Token;

use super::python::MUTATORS;
use super::tags::{Edits, Tag, tags};

/// After these words `[` opens a literal. After any other word it opens a subscript.
const KEYWORDS: [&str; 8] = ["in", "if", "elif", "else", "and", "or", "not", "do"];
/// The maximum number of arguments in a macro's `varargs`.
const MAX_VARARGS: usize = 64;

/// Returns whether text that nothing else includes may need [`rewrite_template`].
pub(super) fn is_needed(text: &str) -> bool {
    let is_call = |method: &&str| text.split('.').skip(1).any(|after| after.starts_with(method));
    let is_format = |(at, _)| text[..at].trim_end().ends_with(['\'', '"']) && !text[at..].starts_with("%}");
    let may_use_parameter = text.contains("parameters") && text.contains(['|', '~', '+', '=', '(', '[']);
    may_use_parameter
        || text.contains("varargs")
        || MUTATORS.iter().any(is_call)
        || text.match_indices('%').any(is_format)
}

pub(super) fn rewrite_template(template: &str) -> Cow<'_, str> {
    if !template.contains(['[', '%']) && !template.contains("{}") && !is_needed(template) {
        return template.into();
    }
    let (tags, mut edits) = (tags(template), Edits::default());
    for tag in &tags {
        rewrite_literals(tag, &mut edits);
        rewrite_parameters(tag, &mut edits);
        rewrite_formats(tag, &mut edits);
    }
    rewrite_varargs(&tags, &mut edits);
    edits.apply(template).into()
}

/// Makes each `[...]` and `{...}` literal mutable. The engine's literals are immutable.
fn rewrite_literals(tag: &Tag<'_>, edits: &mut Edits) {
    let mut is_literal = Vec::new();
    for (index, (token, range)) in tag.code.iter().enumerate() {
        match token {
            Token::BracketOpen | Token::BraceOpen => {
                let opens_literal = index == 0 || !ends_operand(tag, index - 1);
                is_literal.push(opens_literal);
                if opens_literal {
                    edits.insert(range.start, if matches!(token, Token::BracketOpen) { " _list(" } else { " _map(" });
                }
            }
            Token::BracketClose | Token::BraceClose if is_literal.pop() == Some(true) => edits.insert(range.end, ")"),
            _ => {}
        }
    }
}

fn ends_operand(tag: &Tag<'_>, index: usize) -> bool {
    match tag.token(index) {
        Some(Token::Ident(word)) => {
            !KEYWORDS.contains(word) || matches!(index.checked_sub(1).and_then(|dot| tag.token(dot)), Some(Token::Dot))
        }
        Some(token) => is_closing(token) || is_text(token) || matches!(token, Token::Int(_)),
        None => false,
    }
}

fn is_text(token: &Token<'_>) -> bool {
    matches!(token, Token::Str(_) | Token::String(_))
}

fn is_opening(token: &Token<'_>) -> bool {
    matches!(token, Token::ParenOpen | Token::BracketOpen | Token::BraceOpen)
}

fn is_closing(token: &Token<'_>) -> bool {
    matches!(token, Token::ParenClose | Token::BracketClose | Token::BraceClose)
}

/// Inserts `| _given` after a concatenated or filtered parameter, where a missing one could render as blank text,
/// and `| _tracked` after one that is assigned or passed as an argument.
fn rewrite_parameters(tag: &Tag<'_>, edits: &mut Edits) {
    for start in (0..tag.code.len()).filter(|&index| tag.word(index) == Some("parameters")) {
        let mut end = start + 1;
        loop {
            end += match [0, 1, 2].map(|ahead| tag.token(end + ahead)) {
                [Some(Token::Dot), Some(Token::Ident(_)), next] if !matches!(next, Some(Token::ParenOpen)) => 2,
                [Some(Token::BracketOpen), Some(_), Some(Token::BracketClose)] => 3,
                _ => break,
            };
        }
        let is_join = |token| matches!(token, Some(&Token::Tilde | &Token::Plus));
        let is_used = match tag.token(end) {
            Some(Token::Pipe) => !matches!(tag.word(end + 1), Some("default" | "d")),
            Some(Token::Dot | Token::BracketOpen | Token::Ident("is")) => false,
            next => is_join(next) || is_join(start.checked_sub(1).and_then(|before| tag.token(before))),
        };
        if is_used {
            edits.insert(tag.code[end - 1].1.end, " | _given");
        } else if end > start + 1 && is_stored(tag, start..end) {
            edits.insert(tag.code[end - 1].1.end, " | _tracked");
        }
    }
}

/// Returns `true` if the tokens in `range` are a whole assigned value, argument or item, or one alternative of it.
fn is_stored(tag: &Tag<'_>, range: Range<usize>) -> bool {
    let starts_value = |token: &Token<'_>| {
        is_opening(token) || matches!(token, Token::Assign | Token::Comma | Token::Colon | Token::Ident("else" | "or"))
    };
    let ends_value = |token: &Token<'_>| is_closing(token) || matches!(token, Token::Comma | Token::Ident("if"));
    let previous = range.start.checked_sub(1).and_then(|index| tag.token(index));
    previous.is_some_and(starts_value) && tag.token(range.end).is_none_or(ends_value)
}

/// Rewrites `'%s' % x` as `'%s' | _format(x)`.
fn rewrite_formats(tag: &Tag<'_>, edits: &mut Edits) {
    // The nesting depth of each `%` whose right operand has not ended yet.
    let (mut open, mut depth) = (Vec::new(), 0_usize);
    for (index, (token, range)) in tag.code.iter().enumerate() {
        depth = (depth + usize::from(is_opening(token))).saturating_sub(usize::from(is_closing(token)));
        if matches!(token, Token::Mod) && index.checked_sub(1).and_then(|left| tag.token(left)).is_some_and(is_text) {
            edits.replace(range.clone(), "| _format(");
            open.push(depth);
            continue;
        }
        let operand_continues = matches!(token, Token::Dot | Token::Pipe | Token::Minus)
            || tag.token(index + 1).is_some_and(|next| is_opening(next) || matches!(next, Token::Dot | Token::Pipe));
        if !operand_continues && open.pop_if(|start| *start == depth).is_some() {
            edits.insert(range.end, ")");
        }
    }
}

/// Adds parameters to each macro that reads `varargs`, and collects those that a call passes.
fn rewrite_varargs(tags: &[Tag<'_>], edits: &mut Edits) {
    let mut open = Vec::new();
    for tag in tags {
        let reads_varargs = tag.code.iter().any(|(token, _)| matches!(token, Token::Ident("varargs")));
        match tag.keyword() {
            // A parameter named `varargs` is an ordinary parameter.
            "macro" => open.push((!reads_varargs).then_some(tag)),
            "endmacro" => _ = open.pop(),
            _ if reads_varargs => {
                let head = open.last_mut().and_then(Option::take).map_or(&[][..], |head| &head.code);
                let [.., (last, _), (Token::ParenClose, close)] = head else { continue };
                let comma = if matches!(last, Token::ParenOpen | Token::Comma) { "" } else { "," };
                let list = |default| (0..MAX_VARARGS).map(|n| format!("_v{n}{default},")).collect::<String>();
                let (parameters, names) = (list("=_absent"), list(""));
                edits.insert(
                    close.start,
                    format!("{comma}{parameters}) %}}{{% set varargs = _list([{names}] | select('defined')"),
                );
            }
            _ => {}
        }
    }
}
