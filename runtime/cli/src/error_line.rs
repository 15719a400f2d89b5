//! Finds the line of the user's SQL that most likely caused a warehouse error.

use std::cmp::Reverse;
use std::collections::HashSet;

use nodetype::sql::{Token, tokenize_code};
use nodetype::{Column, Node, Snippet, Stage};

/// Text in an error message, and the tokens of the SQL that can cause that error.
#[rustfmt::skip]
const CAUSES: [(&str, &[&str]); 9] = [
    ("decimal", &["TO_NUMBER", "TO_DECIMAL", "TO_NUMERIC", "NUMBER", "DECIMAL", "NUMERIC", "INT", "INTEGER", "BIGINT"]),
    ("numeric value", &["TO_NUMBER", "TO_DECIMAL", "TO_NUMERIC", "TO_DOUBLE", "NUMBER", "INT", "INTEGER", "FLOAT"]),
    ("double", &["TO_DOUBLE", "DOUBLE", "FLOAT", "REAL"]),
    ("date '", &["TO_DATE", "DATE"]),
    ("timestamp '", &["TO_TIMESTAMP", "TO_TIMESTAMP_NTZ", "TIMESTAMP", "TIMESTAMP_NTZ", "TIMESTAMP_TZ", "DATETIME"]),
    ("boolean", &["TO_BOOLEAN", "BOOLEAN"]),
    ("json", &["PARSE_JSON"]),
    ("division by zero", &["/", "%", "MOD"]),
    ("square root", &["SQRT"]),
];

/// Returns the line of the test or hook that failed, or of the column or SQL that `message` describes, or the node's.
pub fn find_error_line(node: &Node, stage: &str, message: &str) -> u32 {
    let test = node.tests.iter().find(|test| test.name == stage).map(|test| test.query.line);
    let hook = [(Stage::PRE_SQL, "pre_sql"), (Stage::POST_SQL, "post_sql")].into_iter().find(|hook| hook.0 == stage);
    let line = match hook {
        Some((_, option)) => node.option_lines.iter().find(|(name, _)| *name == option).map(|(_, line)| *line),
        None => test.or_else(|| find_described_line(node, message)),
    };
    line.unwrap_or(node.file_position.line)
}

fn find_described_line(node: &Node, message: &str) -> Option<u32> {
    let words: HashSet<&str> = message.split(|next: char| !next.is_alphanumeric() && next != '_').collect();
    let is_named = |token: &Token<'_>| token.name().is_some_and(|name| words.contains(name.as_str()));
    let lowercase_message = message.to_lowercase();
    let causes = CAUSES.iter().filter(|(text, _)| lowercase_message.contains(text));
    let causing_tokens: Vec<&str> = causes.flat_map(|(_, tokens)| *tokens).copied().collect();
    let score_line = |tokens: &[Token<'_>]| {
        let is_only_names = tokens.iter().all(|token| token.name().is_some() || token.is(".") || token.is(","));
        let has_cause = tokens.iter().any(|token| causing_tokens.iter().any(|cause| token.is(cause)));
        if is_only_names { 0 } else { usize::from(has_cause) + usize::from(tokens.iter().any(is_named)) }
    };
    let exprs = node.data_columns().flat_map(|column| &column.exprs);
    let snippets = exprs.chain(node.sources.iter().map(|source| &source.from));
    let scores = snippets.flat_map(|snippet| {
        let written_lines = split_lines(snippet).into_iter().map(|(line, tokens)| (score_line(&tokens), line));
        // The cause may be in a macro's output, which has no line of its own.
        let rendered: Vec<Token<'_>> = tokenize_code(snippet.sql.as_str()).collect();
        let calls_macro = snippet.written().contains("{{") && !snippet.written().contains('\n');
        written_lines.chain(calls_macro.then(|| (score_line(&rendered), snippet.line))).collect::<Vec<_>>()
    });
    let best_line =
        scores.filter(|(score, _)| *score > 0).min_by_key(|(score, _)| Reverse(*score)).map(|(_, line)| line);
    let mut named_columns = node.data_columns().filter(|column| words.contains(column.name.as_str()));
    let cast_column = named_columns.clone().find(|column| column.source_type != column.data_type);
    let find_line = |column| find_column_line(node, column);
    let query_line = || node.query_file.as_ref().and(node.sources.first()).map(|source| source.from.line);
    cast_column.map(find_line).or(best_line).or_else(|| named_columns.next().map(find_line)).or_else(query_line)
}

/// Returns the first line of the query that names an unlisted `column`, or else `column.line`.
fn find_column_line(node: &Node, column: &Column) -> u32 {
    let queries = node.sources.iter().map(|source| &source.from).filter(|from| from.line == column.line);
    let is_named = |token: &Token<'_>| token.name().is_some_and(|name| name == column.name);
    queries.flat_map(split_lines).find(|(_, tokens)| tokens.iter().any(is_named)).map_or(column.line, |(line, _)| line)
}

/// Returns the number and the code tokens of each line of `snippet`, as the user wrote it.
fn split_lines(snippet: &Snippet) -> Vec<(u32, Vec<Token<'_>>)> {
    let text = snippet.written();
    let (mut lines, mut line, mut offset) = (Vec::<(u32, Vec<Token<'_>>)>::new(), snippet.line, 0);
    for token in tokenize_code(text) {
        line += text[std::mem::replace(&mut offset, token.start)..token.start].matches('\n').count() as u32;
        match lines.last_mut() {
            Some((number, tokens)) if *number == line => tokens.push(token),
            _ => lines.push((line, vec![token])),
        }
    }
    lines
}
