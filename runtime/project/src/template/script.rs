//! A template's output, as stages of statements, and what each statement would do.

use minijinja::value::{Kwargs, Rest, ValueOrKwargs, from_args};
use minijinja::{Error, Value};
use nodetype::sql::{Token, tokenize_code};
use nodetype::{Name, ObjectName, Sql, sql};

/// Delimits a stage's heading in the output. SQL does not use this character.
const MARK: char = '\u{1e}';

#[derive(Debug)]
pub struct Stage {
    pub name: String,
    pub role: Role,
    pub statements: Vec<Sql>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Statements,
    /// The stage's queries must return no rows.
    Test {
        halts: bool,
    },
}

/// Implements `stage(name, continue_on_failure, type, phase)`. A failed statement always fails its node.
pub fn stage(arguments: Rest<ValueOrKwargs>) -> Result<String, Error> {
    format_heading(arguments, |_| 'S')
}

/// Implements `test_stage(name, continue_on_failure)`.
pub fn test_stage(arguments: Rest<ValueOrKwargs>) -> Result<String, Error> {
    format_heading(arguments, |continues| if continues { 'T' } else { 'H' })
}

fn format_heading(arguments: Rest<ValueOrKwargs>, role: fn(bool) -> char) -> Result<String, Error> {
    let arguments = arguments.into_values();
    let (positional, named): (&[Value], Kwargs) = from_args(&arguments)?;
    let argument = |index: usize, key| positional.get(index).cloned().or_else(|| named.peek(key).ok());
    let name = argument(0, "name").unwrap_or_default().to_string().replace(MARK, "");
    let continues = argument(1, "continue_on_failure").is_none_or(|value| value.is_true());
    Ok(format!("{MARK}{}{name}{MARK}", role(continues)))
}

/// Splits `output` into stages, and omits those without statements.
pub fn parse_stages(output: &str) -> Vec<Stage> {
    let mut parts = ["SRun"].into_iter().chain(output.split(MARK));
    let stages = std::iter::from_fn(|| {
        let ((role, name), body) = (parts.next()?.split_at_checked(1)?, parts.next()?);
        let role = if role == "S" { Role::Statements } else { Role::Test { halts: role == "H" } };
        let statements = sql::split_statements(body);
        Some(Stage { name: name.trim().to_owned(), role, statements })
    });
    stages.filter(|stage| !stage.statements.is_empty()).collect()
}

/// The leading keywords of a statement, and the name of its target object.
#[derive(Debug)]
pub struct Head<'s> {
    text: &'s str,
    /// The words before the object's name, in upper case.
    words: Vec<String>,
    /// The parts of the object's name.
    name: Vec<Name>,
    name_range: std::ops::Range<usize>,
}

#[rustfmt::skip]
const LEADING_WORDS: [&str; 34] = [
    "OR", "REPLACE", "ALTER", "IF", "NOT", "EXISTS", "INTO", "FROM", "OVERWRITE", "TABLE", "VIEW", "SCHEMA", "DATABASE",
    "TRANSIENT", "TEMP", "TEMPORARY", "VOLATILE", "LOCAL", "GLOBAL", "SECURE", "RECURSIVE", "MATERIALIZED", "DYNAMIC",
    "EXTERNAL", "ICEBERG", "HYBRID", "EVENT", "STREAM", "TASK", "PIPE", "STAGE", "SEQUENCE", "PROCEDURE", "FUNCTION",
];

impl<'s> Head<'s> {
    pub fn of(statement: &'s Sql) -> Self {
        let text = statement.as_str();
        let mut tokens = tokenize_code(text).peekable();
        let mut words = Vec::from_iter(tokens.next().map(|verb| verb.text.to_ascii_uppercase()));
        let is_leading = |token: &Token<'_>| {
            LEADING_WORDS.iter().any(|word| token.is(word)) && !text[token.start + token.text.len()..].starts_with('.')
        };
        words.extend(std::iter::from_fn(|| tokens.next_if(is_leading)).map(|word| word.text.to_ascii_uppercase()));
        let start = tokens.peek().map_or(text.len(), |token| token.start);
        let (mut name, mut end) = (Vec::new(), start);
        while let Some(part) = tokens.next_if(|token| token.name().is_some()) {
            name.extend(part.name());
            end = part.end();
            if tokens.next_if(|token| token.is(".")).is_none() {
                break;
            }
        }
        Self { text, words, name, name_range: start..end }
    }

    pub fn verb(&self) -> &str {
        self.words.first().map_or("", String::as_str)
    }

    pub fn has(&self, word: &str) -> bool {
        self.words.iter().skip(1).any(|own| own == word)
    }

    /// Returns `true` if the statement targets `object`. A name part that either side omits is assumed to match.
    pub fn names(&self, object: &ObjectName) -> bool {
        let schema = object.schema.iter().flat_map(|schema| [Some(&schema.name), schema.database.as_ref()]).flatten();
        let parts = [&object.name].into_iter().chain(schema);
        !self.name.is_empty() && self.name.iter().rev().zip(parts).all(|(own, other)| own.matches(other))
    }

    /// Returns `true` if the target object stores rows or an offset into them, which cannot be recomputed.
    pub fn targets_stateful_object(&self) -> bool {
        let is_derived = ["TEMP", "TEMPORARY", "VOLATILE", "DYNAMIC", "EXTERNAL"].iter().any(|word| self.has(word));
        let has_state =
            ["TABLE", "SCHEMA", "DATABASE", "STREAM", "SEQUENCE", "STAGE", "PIPE"].iter().any(|word| self.has(word));
        has_state && !is_derived
    }

    /// Returns the text after the object's name.
    pub fn rest(&self) -> &'s str {
        &self.text[self.name_range.end..]
    }

    /// Returns `true` if the statement creates `object`.
    pub fn creates(&self, object: &ObjectName) -> bool {
        self.verb() == "CREATE" && (self.has("TABLE") || self.has("VIEW")) && self.names(object)
    }

    pub fn targets_plain_view(&self) -> bool {
        self.has("VIEW") && !self.has("MATERIALIZED")
    }

    /// Returns the statement as `CREATE ... IF NOT EXISTS`.
    pub fn if_not_exists(&self) -> Sql {
        Sql::from_user_text(&format!("CREATE {} IF NOT EXISTS {}", self.kind(), &self.text[self.name_range.start..]))
    }

    /// Returns the statement as `CREATE OR REPLACE`.
    pub fn or_replace(&self) -> Sql {
        Sql::from_user_text(&format!("CREATE OR REPLACE {} {}", self.kind(), &self.text[self.name_range.start..]))
    }

    fn kind(&self) -> String {
        let words = self.words.iter().skip(1).map(String::as_str);
        let kind: Vec<&str> =
            words.filter(|word| !["OR", "REPLACE", "ALTER", "IF", "NOT", "EXISTS"].contains(word)).collect();
        kind.join(" ")
    }
}
