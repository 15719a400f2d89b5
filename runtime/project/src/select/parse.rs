//! The syntax of selectors: dbt's `+tag:daily+` and Coalesce's `+{ location: DW name: FCT_* }+`.

use nodetype::Problem;

/// A union of groups. A node matches a group if it matches all of the group's terms.
pub type Selector<'a> = Vec<Vec<Term<'a>>>;

/// Conditions on a node, and the depth of ancestors and descendants to include.
#[derive(Debug)]
pub struct Term<'a> {
    /// The term as it is written.
    pub text: &'a str,
    /// All of these must be true.
    pub conditions: Vec<(Attribute, &'a str)>,
    /// The number of generations of ancestors to include.
    pub up: usize,
    /// The number of generations of descendants to include.
    pub down: usize,
}

/// The node attribute that a condition tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Attribute {
    Name,
    /// A name with a dot in it, which is most likely `LOCATION.NAME`.
    Key,
    Location,
    Type,
    Tag,
    Path,
    Id,
    /// `modified`, if a deploy would change the node.
    State,
}

const ATTRIBUTES: [(&str, Attribute); 9] = [
    ("name", Attribute::Name),
    ("location", Attribute::Location),
    ("type", Attribute::Type),
    ("tag", Attribute::Tag),
    ("path", Attribute::Path),
    ("state", Attribute::State),
    ("nodeType", Attribute::Type),
    ("subgraph", Attribute::Tag),
    ("nodeID", Attribute::Id),
];

impl Term<'_> {
    /// Returns `true` if the term depends on deployed state. It may then match no node, if nothing has changed.
    pub fn asks_for_state(&self) -> bool {
        self.conditions.iter().any(|(attribute, _)| *attribute == Attribute::State)
    }

    /// Returns `true` for a single literal name. Two such terms are disjoint, so a comma between them means union.
    fn is_one_name(&self) -> bool {
        matches!(self.conditions[..], [(Attribute::Name | Attribute::Key, name)] if !name.contains(['*', '?']))
            && self.up + self.down == 0
    }
}

pub fn parse(text: &str) -> Result<Selector<'_>, Problem> {
    Cursor(text.trim())
        .selector()
        .map_err(|problem| Problem { message: format!("the selector `{text:.200}` {}", problem.message), ..problem })
}

fn create_syntax_error(cause: &str) -> Problem {
    Problem::new(cause).help("write one like `+FCT_*`, `tag:daily` or `{ location: DW }`")
}

/// The remaining unparsed text.
struct Cursor<'a>(&'a str);

impl<'a> Cursor<'a> {
    fn eat(&mut self, prefix: &str) -> bool {
        self.0.strip_prefix(prefix).map(|rest| self.0 = rest).is_some()
    }

    fn take_while(&mut self, mut belongs: impl FnMut(char) -> bool) -> &'a str {
        let taken;
        (taken, self.0) = self.0.split_at(self.0.find(|next| !belongs(next)).unwrap_or(self.0.len()));
        taken
    }

    fn skip_space(&mut self) {
        self.0 = self.0.trim_start();
    }

    fn eat_word(&mut self, word: &str) -> bool {
        let mut ahead = Cursor(self.0);
        let is_word = ahead.take_while(char::is_alphabetic).eq_ignore_ascii_case(word)
            && ahead.0.starts_with(|next: char| next.is_whitespace() || next == '{');
        is_word && self.eat(&self.0[..word.len()])
    }

    fn selector(&mut self) -> Result<Selector<'a>, Problem> {
        let (mut groups, mut group) = (Vec::new(), vec![self.term()?]);
        loop {
            self.skip_space();
            if self.0.is_empty() {
                groups.push(group);
                return Ok(groups);
            }
            let (has_comma, has_and) = (self.eat(","), self.eat("&&") || self.eat_word("AND"));
            _ = self.eat("||") || self.eat_word("OR");
            self.skip_space();
            let term = self.term()?;
            // A comma means intersection in dbt, and union in Coalesce.
            let is_list = term.text.contains('{') || term.is_one_name() && group.iter().all(Term::is_one_name);
            if !has_and && (!has_comma || is_list) {
                groups.push(std::mem::take(&mut group));
            }
            group.push(term);
        }
    }

    fn term(&mut self) -> Result<Term<'a>, Problem> {
        let start = self.0;
        let generations = |digits: &str| digits.parse().unwrap_or(usize::MAX);
        let mut ahead = Cursor(self.0);
        let digits = ahead.take_while(|next| next.is_ascii_digit());
        let up = if ahead.eat("+") { generations(digits) } else { 0 };
        if ahead.0.len() + digits.len() < start.len() {
            self.0 = ahead.0;
        }
        let conditions = if self.eat("{") { self.braced()? } else { vec![self.condition(false)?] };
        let down = if self.eat("+") { generations(self.take_while(|next| next.is_ascii_digit())) } else { 0 };
        Ok(Term { text: &start[..start.len() - self.0.len()], conditions, up, down })
    }

    fn braced(&mut self) -> Result<Vec<(Attribute, &'a str)>, Problem> {
        let mut conditions = Vec::new();
        loop {
            self.take_while(|next| next.is_whitespace() || next == ',');
            if self.0.is_empty() {
                return Err(create_syntax_error("has a `{` that is not closed"));
            }
            if !conditions.is_empty() && self.eat("}") {
                return Ok(conditions);
            }
            if !self.eat_word("AND") {
                conditions.push(self.condition(true)?);
            }
        }
    }

    fn condition(&mut self, in_braces: bool) -> Result<(Attribute, &'a str), Problem> {
        let mut ahead = Cursor(self.0);
        let key = ahead.take_while(|next| next.is_ascii_alphabetic());
        if in_braces {
            ahead.skip_space();
        }
        if !ahead.eat(":") {
            let name = self.value()?;
            return Ok((if name.contains('.') { Attribute::Key } else { Attribute::Name }, name));
        }
        let known = ATTRIBUTES.iter().find(|(name, _)| name.eq_ignore_ascii_case(key)).ok_or_else(|| {
            let names = ATTRIBUTES.map(|(name, _)| name);
            Problem::new(format!("has the unknown `{key}:`")).with_suggestion(
                key,
                names,
                format!("use {}", names.join(", ")),
            )
        })?;
        self.0 = ahead.0.trim_start();
        Ok((known.1, self.value()?))
    }

    fn value(&mut self) -> Result<&'a str, Problem> {
        let start = self.0;
        if let Some(quote) = ['"', '\''].into_iter().find(|quote| start.starts_with(*quote)) {
            let unclosed = || create_syntax_error("has a quote that is not closed");
            let (value, rest) = start[1..].split_once(quote).ok_or_else(unclosed)?;
            if !rest.starts_with('.') {
                self.0 = rest;
                return Ok(value);
            }
        }
        // Each part of `LOCATION.NAME` may have quotes of its own.
        let mut is_quoted = false;
        let belongs = |next: char| {
            is_quoted ^= next == '"';
            is_quoted || !next.is_whitespace() && !"{}+,|&".contains(next)
        };
        match self.take_while(belongs) {
            "" => Err(create_syntax_error("lacks a name")),
            value => Ok(value),
        }
    }
}
