//! The top-level statements of a macro file. A failing statement invalidates only the names that it sets.

use std::collections::HashMap;

use minijinja::machinery::Token;
use minijinja::{Environment, Error, State, Value};
use nodetype::Problem;

use super::python::MUTATORS;
use super::tags::{Edits, Tag, tags};
use super::{Scope, raise};

/// The tags that open a block closed by `end...`, in addition to a `set` without a value.
const BLOCKS: [&str; 8] = ["if", "for", "macro", "call", "filter", "with", "block", "autoescape"];
/// The maximum number of skipped statements. Each failure restarts the rendering.
const MAX_FAILURES: usize = 64;

/// A template's name, and the index of a statement in it.
type Statement = (String, usize);

/// The execution state of the top-level statements for one node.
#[derive(Debug, Default)]
pub(super) struct Progress {
    /// The stack of running statements. An import runs nested statements.
    running: Vec<Statement>,
    failed: HashMap<Statement, Problem>,
}

impl Progress {
    pub fn restart(&mut self) {
        self.running.clear();
    }

    /// Marks the running statement to be skipped from now on. Returns `false` if no statement can be skipped.
    pub fn skip_failed_statement(&mut self, problem: &Problem) -> bool {
        let failed_statement = self.running.pop().filter(|_| self.failed.len() < MAX_FAILURES);
        failed_statement.is_some_and(|failed_statement| self.failed.insert(failed_statement, problem.clone()).is_none())
    }
}

pub(super) fn add_functions(engine: &mut Environment<'_>) {
    engine.add_function("_begin", |state: &State<'_, '_>, number: usize| {
        let (scope, statement) = (Scope::of(state)?, (state.name().to_owned(), number));
        let mut progress = scope.top_level.lock();
        let is_valid = !progress.failed.contains_key(&statement);
        progress.running.extend(is_valid.then_some(statement));
        Ok::<_, Error>(is_valid)
    });
    engine.add_function("_end", |state: &State<'_, '_>| {
        Scope::of(state).map(|scope| scope.top_level.lock().running.pop().is_some())
    });
    // The engine raises the error in this value only when a variable that contains it is read.
    engine.add_function("_failure", |state: &State<'_, '_>, number: usize| {
        let problem = Scope::of(state)?.top_level.lock().failed.get(&(state.name().to_owned(), number)).cloned();
        Ok::<_, Error>(problem.map(raise).map(Value::from).unwrap_or_default())
    });
}

/// Returns `file` with each top-level statement wrapped so that it can be skipped.
pub(super) fn guard_statements(file: &str) -> String {
    let (tags, mut edits) = (tags(file), Edits::default());
    for (index, statement) in split_statements(&tags).enumerate() {
        if let Some((head, tail)) = statement.first().filter(|head| head.keyword() != "macro").zip(statement.last()) {
            let invalidate = |name| format!("{{% set {name} = _failure({index}) %}}");
            let invalidations: String =
                filter_outside_macros(statement).flat_map(find_changed_names).map(invalidate).collect();
            edits.insert(head.range.start, format!("{{% if _begin({index}) %}}"));
            edits.insert(tail.range.end, format!("{{% do _end() %}}{{% else %}}{invalidations}{{% endif %}}"));
        }
    }
    edits.apply(file)
}

/// Returns each name that a top-level statement of `file` defines or changes, with the source of that statement.
pub(super) fn list_definitions(file: &str) -> Vec<(&str, &str)> {
    let mut definitions = Vec::new();
    for statement in split_statements(&tags(file)) {
        let Some((head, tail)) = statement.first().zip(statement.last()) else { continue };
        let source = &file[head.range.start..tail.range.end];
        definitions.extend(filter_outside_macros(statement).flat_map(find_changed_names).map(|name| (name, source)));
    }
    definitions
}

/// Groups `tags` into top-level statements: a single tag, or a block with its contents.
fn split_statements<'a, 't>(tags: &'a [Tag<'t>]) -> impl Iterator<Item = &'a [Tag<'t>]> {
    let (mut depth, mut start) = (0_usize, 0);
    tags.iter().enumerate().filter_map(move |(index, tag)| {
        depth = (depth + usize::from(opens_block(tag))).saturating_sub(usize::from(tag.keyword().starts_with("end")));
        (depth == 0).then(|| &tags[std::mem::replace(&mut start, index + 1)..=index])
    })
}

fn opens_block(tag: &Tag<'_>) -> bool {
    let operator = || tag.code.iter().find(|(token, _)| matches!(token, Token::Assign | Token::Pipe));
    BLOCKS.contains(&tag.keyword()) || tag.keyword() == "set" && !matches!(operator(), Some((Token::Assign, _)))
}

fn filter_outside_macros<'a, 't>(tags: &'a [Tag<'t>]) -> impl Iterator<Item = &'a Tag<'t>> {
    let mut depth = 0_i64;
    tags.iter().filter(move |tag| {
        let is_outside = depth == 0;
        depth += i64::from(tag.keyword() == "macro") - i64::from(tag.keyword() == "endmacro");
        is_outside
    })
}

/// Returns the variables that a tag sets, or whose lists and maps it may change.
fn find_changed_names<'t>(tag: &Tag<'t>) -> Vec<&'t str> {
    const NO_NAMES: [&str; 21] = [
        "as", "with", "without", "context", "import", "if", "else", "and", "or", "not", "in", "is", "do", "true",
        "false", "none", "True", "False", "None", "loop", "self",
    ];
    let position = |predicate: fn(&Token<'_>) -> bool| tag.code.iter().position(|(token, _)| predicate(token));
    let end = tag.code.len();
    let targets = match tag.keyword() {
        "macro" => 1..2,
        "set" => 1..position(|token| matches!(token, Token::Assign | Token::Pipe)).unwrap_or(end),
        "import" => position(|token| matches!(token, Token::Ident("as"))).unwrap_or(end)..end,
        "from" => position(|token| matches!(token, Token::Ident("import"))).unwrap_or(end)..end,
        _ => 0..0,
    };
    let (mut names, mut root, mut depth) = (Vec::new(), None, 0_i64);
    for (index, (token, _)) in tag.code.iter().enumerate() {
        depth += i64::from(matches!(token, Token::BracketOpen)) - i64::from(matches!(token, Token::BracketClose));
        let Token::Ident(word) = *token else { continue };
        if matches!(index.checked_sub(1).and_then(|dot| tag.token(dot)), Some(Token::Dot)) {
            names.extend(root.filter(|_| MUTATORS.contains(&word)));
        } else if depth == 0 && !NO_NAMES.contains(&word) {
            root = Some(word);
            names.extend(targets.contains(&index).then_some(word));
        }
    }
    names
}
