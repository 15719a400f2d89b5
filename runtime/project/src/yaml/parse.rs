//! Builds the tree from parser events, and resolves aliases and merge keys. No other module depends on the parser.

use std::collections::{HashMap, HashSet};

use granit_parser::{Event, Parser, ScalarStyle, Span, StrInput};
use nodetype::Problem;

use super::{Entry, Yaml, YamlKind};
use crate::report::LineError;

/// The maximum nesting depth of lists and maps.
const MAX_DEPTH: usize = 64;
/// The limit on data that anchors and aliases copy in one file. A text byte counts 1, and a value [`VALUE_WEIGHT`].
const MAX_COPIED: usize = 64 << 20;
const VALUE_WEIGHT: usize = 64;
/// Up to this many keys, comparing each pair is faster than hashing.
const MAX_PAIRWISE_KEYS: usize = 24;

const QUOTE_JINJA: &str = "YAML takes a value that starts with `{` for a map: put the whole value in double quotes";

/// Returns the documents of a file, without the empty ones.
pub fn documents(text: &str) -> Result<Vec<Yaml<'_>>, LineError> {
    let mut builder = Builder { text, parser: Parser::new_from_str(text), anchors: HashMap::new(), copied: 0 };
    let mut documents = Vec::new();
    while let Some((event, span)) = builder.next()? {
        if event.is_node() {
            documents.extend(Some(builder.value(event, span, 0)?).filter(|document| !document.is_null()));
        }
    }
    Ok(documents)
}

struct Builder<'a> {
    text: &'a str,
    parser: Parser<'a, StrInput<'a>>,
    anchors: HashMap<usize, Yaml<'a>>,
    copied: usize,
}

impl<'a> Builder<'a> {
    fn next(&mut self) -> Result<Option<(Event<'a>, Span)>, LineError> {
        self.parser.next().transpose().map_err(|cause| {
            let line = cause.marker().line();
            let help = suggest_syntax_fix(self.text, line, &cause.info());
            LineError::new(line as u32, Problem::new(format!("this is not valid YAML: {}", cause.info())).help(help))
        })
    }

    /// Returns the next value of the open list or map, if it has one.
    fn child(&mut self, depth: usize) -> Result<Option<Yaml<'a>>, LineError> {
        match self.next()? {
            Some((event, span)) if event.is_node() => self.value(event, span, depth + 1).map(Some),
            _ => Ok(None),
        }
    }

    fn value(&mut self, event: Event<'a>, span: Span, depth: usize) -> Result<Yaml<'a>, LineError> {
        let (line, anchor) = (span.start.line() as u32, event.anchor_id());
        if depth > MAX_DEPTH {
            return Err(create_depth_error(line));
        }
        if let Some(tag) = event.tag().filter(|tag| !tag.is_yaml_core_schema()) {
            let problem = Problem::new(format!("the YAML tag `{tag}` has no meaning here"));
            return Err(LineError::new(line, problem.help("put quotes around text that starts with `!`")));
        }
        let kind = match event {
            Event::Scalar { value, style: ScalarStyle::Plain { .. }, tag: None, .. } => YamlKind::Plain(value),
            Event::Scalar { value, .. } => YamlKind::Quoted(value),
            Event::SequenceStart { .. } => {
                YamlKind::List(std::iter::from_fn(|| self.child(depth).transpose()).collect::<Result<_, _>>()?)
            }
            Event::MappingStart { .. } => YamlKind::Map(self.entries(depth)?),
            alias => return self.alias(alias.alias_id(), line, depth),
        };
        let value = Yaml { line, kind };
        if let Some(anchor) = anchor {
            check_copy_limits(&value, depth, &mut self.copied)?;
            self.anchors.insert(anchor, value.clone());
        }
        Ok(value)
    }

    fn alias(&mut self, anchor: Option<usize>, line: u32, depth: usize) -> Result<Yaml<'a>, LineError> {
        let Some(value) = anchor.and_then(|anchor| self.anchors.get(&anchor)) else {
            return Err(LineError::new(line, Problem::new("an alias stands inside its own anchor").help("remove it")));
        };
        check_copy_limits(value, depth, &mut self.copied).map_err(|line_error| LineError { line, ..line_error })?;
        Ok(value.clone())
    }

    fn entries(&mut self, depth: usize) -> Result<Vec<Entry<'a>>, LineError> {
        let (mut entries, mut merged) = (Vec::new(), Vec::new());
        while let Some(Yaml { line, kind }) = self.child(depth)? {
            let Some(value) = self.child(depth)? else { break };
            match kind {
                YamlKind::Plain(key) if key == "<<" => merge(value, &mut merged)?,
                YamlKind::Plain(key) | YamlKind::Quoted(key) => entries.push(Entry { key, line, value }),
                _ => return Err(LineError::new(line, Problem::new("a key must be text").help(QUOTE_JINJA))),
            }
        }
        if let Some(repeat) = find_duplicate_key(&entries) {
            let problem = Problem::new(format!("the key `{}` is given twice", repeat.key));
            return Err(LineError::new(repeat.line, problem.help("remove one, or put `---` between two nodes")));
        }
        if !merged.is_empty() {
            let mut taken: HashSet<_> = entries.iter().map(|entry| entry.key.clone()).collect();
            entries.extend(merged.into_iter().filter(|entry| taken.insert(entry.key.clone())));
        }
        Ok(entries)
    }
}

/// Returns the likely fix for a syntax error. The parser often reports one a line before or after its cause.
fn suggest_syntax_fix(text: &str, line: usize, message: &str) -> &'static str {
    let nearby = || text.lines().skip(line.saturating_sub(2)).take(3);
    if text.lines().any(|line| line.starts_with("```")) {
        "remove the ``` lines, which belong to Markdown"
    } else if message.contains("tab") || nearby().any(|line| line.trim_start_matches(' ').starts_with('\t')) {
        "indent with spaces, not tabs"
    } else if nearby().any(|line| line.contains('\u{a0}')) {
        "a no-break space, as from a web page, stands here: replace it by a plain space"
    } else if nearby().any(|line| line.contains(": {{") || line.contains(": {%")) {
        QUOTE_JINJA
    } else {
        "check the indentation and brackets here, and put quotes around text that contains `: `"
    }
}

fn merge<'a>(value: Yaml<'a>, merged: &mut Vec<Entry<'a>>) -> Result<(), LineError> {
    match value.kind {
        YamlKind::Map(entries) => merged.extend(entries),
        YamlKind::List(maps) => maps.into_iter().try_for_each(|map| merge(map, merged))?,
        _ => return Err(LineError::new(value.line, Problem::new("`<<` merges only maps").help("write `<<: *anchor`"))),
    }
    Ok(())
}

fn find_duplicate_key<'e, 'a>(entries: &'e [Entry<'a>]) -> Option<&'e Entry<'a>> {
    if entries.len() > MAX_PAIRWISE_KEYS {
        let mut seen = HashSet::with_capacity(entries.len());
        return entries.iter().find(|entry| !seen.insert(&entry.key));
    }
    let is_repeat = |(index, entry): &(usize, &Entry<'_>)| entries[..*index].iter().any(|other| other.key == entry.key);
    entries.iter().enumerate().find(is_repeat).map(|(_, entry)| entry)
}

/// Adds the size of `value` to `copied`, and checks the size and depth limits for a copy at `depth`.
fn check_copy_limits(value: &Yaml<'_>, depth: usize, copied: &mut usize) -> Result<(), LineError> {
    *copied += VALUE_WEIGHT + value.scalar().map_or(0, str::len);
    if depth > MAX_DEPTH {
        return Err(create_depth_error(value.line));
    }
    if *copied > MAX_COPIED {
        let problem = Problem::new(format!("aliases expand the file by more than {} MB", MAX_COPIED >> 20));
        return Err(LineError::new(value.line, problem.help("use fewer aliases inside anchors")));
    }
    *copied += value.entries().iter().map(|entry| entry.key.len()).sum::<usize>();
    let mut children = value.items().iter().chain(value.entries().iter().map(|entry| &entry.value));
    children.try_for_each(|child| check_copy_limits(child, depth + 1, copied))
}

fn create_depth_error(line: u32) -> LineError {
    LineError::new(line, Problem::new(format!("lists and maps nest more than {MAX_DEPTH} deep")).help("flatten them"))
}
