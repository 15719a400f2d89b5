//! A `visible_if` expression as data, for messages and schemas.

use std::fmt;

use serde_json::Value;

/// When an option is shown.
///
/// ```
/// # use nodetype::options::Rule;
/// let is_view = Rule::Is("create_as", "view".into());
/// let rule = (!is_view.clone()).and(Rule::IsSet("key"));
/// assert_eq!(rule.to_string(), "`create_as` is not `view` and `key` is set");
/// assert_eq!(rule.given(&|test, _| (*test == is_view).then_some(false)), Rule::IsSet("key"));
/// ```
#[derive(Clone, Debug, PartialEq)]
pub enum Rule {
    /// The option has this value.
    Is(&'static str, Value),
    /// The option is neither null nor empty.
    IsSet(&'static str),
    /// A description of a condition on the node that its config does not determine.
    Fact(&'static str),
    /// The inner rule is false.
    Not(Box<Rule>),
    /// Every rule is true.
    All(Vec<Rule>),
    /// At least one rule is true.
    Any(Vec<Rule>),
}

impl Rule {
    /// True for every node.
    pub const ALWAYS: Self = Self::All(Vec::new());
    /// False for every node.
    pub const NEVER: Self = Self::Any(Vec::new());

    /// Returns the conjunction of `self` and `other`.
    pub fn and(self, other: Self) -> Self {
        let parts = |rule| if let Self::All(parts) = rule { parts } else { vec![rule] };
        Self::combine([self, other].into_iter().flat_map(parts), Self::All, Self::NEVER)
    }

    /// Returns the disjunction of `self` and `other`.
    pub fn or(self, other: Self) -> Self {
        let parts = |rule| if let Self::Any(parts) = rule { parts } else { vec![rule] };
        Self::combine([self, other].into_iter().flat_map(parts), Self::Any, Self::ALWAYS)
    }

    /// Joins the distinct parts, unless one of them is `decisive`.
    fn combine(parts: impl Iterator<Item = Self>, join: fn(Vec<Self>) -> Self, decisive: Self) -> Self {
        let mut distinct = Vec::new();
        for part in parts {
            if part == decisive {
                return decisive;
            } else if !distinct.contains(&part) {
                distinct.push(part);
            }
        }
        <[Self; 1]>::try_from(distinct).map_or_else(join, |[only]| only)
    }

    /// Simplifies the rule with the test results from `known`, which also receives whether the test is negated.
    pub fn given(&self, known: &dyn Fn(&Self, bool) -> Option<bool>) -> Self {
        match self {
            Self::Not(rule) => !rule.given(&|test, is_negated| known(test, !is_negated)),
            Self::All(rules) => rules.iter().map(|rule| rule.given(known)).fold(Self::ALWAYS, Self::and),
            Self::Any(rules) => rules.iter().map(|rule| rule.given(known)).fold(Self::NEVER, Self::or),
            test => match known(test, false) {
                Some(true) => Self::ALWAYS,
                Some(false) => Self::NEVER,
                None => test.clone(),
            },
        }
    }

    fn write_joined(f: &mut fmt::Formatter<'_>, rules: &[Self], word: &str) -> fmt::Result {
        for (index, rule) in rules.iter().enumerate() {
            f.write_str(if index > 0 { word } else { "" })?;
            match rule {
                Self::All(_) | Self::Any(_) => write!(f, "({rule})")?,
                _ => write!(f, "{rule}")?,
            }
        }
        Ok(())
    }
}

impl std::ops::Not for Rule {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::Not(rule) => *rule,
            always if always == Self::ALWAYS => Self::NEVER,
            never if never == Self::NEVER => Self::ALWAYS,
            Self::Is(option, Value::Bool(value)) => Self::Is(option, Value::Bool(!value)),
            rule => Self::Not(Box::new(rule)),
        }
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        match self {
            Self::Is(option, value) => write!(f, "`{option}` is `{}`", plain(value)),
            Self::IsSet(option) => write!(f, "`{option}` is set"),
            Self::Fact(words) => f.write_str(words),
            Self::Not(rule) => match &**rule {
                Self::Is(option, value) => write!(f, "`{option}` is not `{}`", plain(value)),
                Self::IsSet(option) => write!(f, "`{option}` is not set"),
                other => write!(f, "not ({other})"),
            },
            Self::All(rules) => Self::write_joined(f, rules, " and "),
            Self::Any(rules) => Self::write_joined(f, rules, " or "),
        }
    }
}
