//! The `parameters` object for templates. It records each missing parameter, at any depth, so an error can name it.

use std::fmt;
use std::sync::Arc;

use minijinja::value::{Enumerator, Object, ObjectRepr, Rest, ValueKind};
use minijinja::{Environment, Error, State, Value};
use nodetype::Problem;
use parking_lot::Mutex;

use super::{Dialect, Scope, raise};
use crate::undeclared::UndeclaredParameters;

/// Delimits the index of a [`MissingParameter`] that was converted to text. SQL has no use for this character.
const INDEX_DELIMITER: char = '\u{e002}';

/// The parameters that one node's templates looked up and that have no value.
#[derive(Debug, Default)]
pub(super) struct Misses {
    all: Vec<Miss>,
    /// The latest lookup produced the last entry of `all`.
    pub is_fresh: bool,
    /// The index of the latest entry that became a [`MissingParameter`].
    latest_tracked_index: Option<usize>,
    /// Is notified of every lookup.
    pub undeclared: Option<Arc<UndeclaredParameters>>,
}

#[derive(Debug)]
struct Miss {
    /// The path of the map that lacks the parameter, with a dot after each key.
    prefix: String,
    name: String,
    map: Value,
}

impl Misses {
    /// Returns the problem of the missing parameter that `text`, which is code or an error detail, mentions.
    pub fn find_mentioned(&self, text: &str) -> Option<Problem> {
        // A variable may refer to a nested map of parameters.
        let mentions_parameters = text.contains("parameters");
        let mut candidates = self.all.iter().filter(|miss| mentions_parameters || !miss.prefix.is_empty());
        let is_word = |next: char| next.is_alphanumeric() || next == '_';
        let is_whole =
            |(at, name): (usize, &str)| !text[..at].ends_with(is_word) && !text[at + name.len()..].starts_with(is_word);
        candidates.rfind(|miss| text.match_indices(&miss.name).any(is_whole)).map(Miss::problem)
    }

    /// Rejects `output` if it contains a [`MissingParameter`] that was concatenated or filtered.
    pub fn check_output(&self, output: &str) -> Result<(), Problem> {
        let Some(latest_index) = self.latest_tracked_index else { return Ok(()) };
        let index = output.split(INDEX_DELIMITER).nth(1).map(|index| index.parse().unwrap_or(latest_index));
        index.and_then(|index| self.all.get(index)).map_or(Ok(()), |miss| Err(miss.problem()))
    }

    /// Returns the problem of a [`MissingParameter`], if the engine's `error_detail` rejects a value of its kind.
    pub fn find_rejected(&self, error_detail: &str) -> Option<Problem> {
        let index = self.latest_tracked_index.filter(|_| error_detail.contains(&ValueKind::Plain.to_string()))?;
        self.all.get(index).map(Miss::problem)
    }

    /// Returns the problem of the latest lookup if it missed, and resets `is_fresh`.
    fn take_fresh(&mut self) -> Option<Problem> {
        let is_fresh = std::mem::take(&mut self.is_fresh);
        self.all.last().filter(|_| is_fresh).map(Miss::problem)
    }
}

impl Miss {
    fn problem(&self) -> Problem {
        let Self { prefix, name, map } = self;
        let keys = map.try_iter().into_iter().flatten().filter(|_| map.kind() == ValueKind::Map);
        let general = format!("give it one under `parameters`, or with `--param {prefix}{name}=...`");
        let problem = Problem::new(format!("the parameter `{prefix}{name}` has no value"));
        problem.with_suggestion(name, keys.map(|known| known.to_string()), general)
    }
}

/// A parameter without a value, in a variable or a macro argument. Coalesce's dialect would print an undefined value
/// as blank; this one is false and undefined in tests, and an error anywhere else.
#[derive(Debug)]
struct MissingParameter {
    /// The index in [`Misses::all`].
    index: usize,
    problem: Problem,
}

impl Object for MissingParameter {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn is_true(self: &Arc<Self>) -> bool {
        false
    }

    fn get_value(self: &Arc<Self>, _: &Value) -> Option<Value> {
        Some(Value::from_dyn_object(self.clone()))
    }

    fn call_method(self: &Arc<Self>, _: &mut State<'_, '_>, _: &str, _: &[Value]) -> Result<Value, Error> {
        Err(raise(self.problem.clone()))
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{INDEX_DELIMITER}{}{INDEX_DELIMITER}", self.index)
    }
}

pub(super) fn add_functions(engine: &mut Environment<'_>) {
    engine.add_filter("_given", |state: &State<'_, '_>, value: &Value| require(state, value).map(|()| value.clone()));
    engine.add_filter("_tracked", track_missing);
    engine.add_test("undefined", is_undefined);
    engine.add_test("defined", |value: &Value| !is_undefined(value));
}

fn is_undefined(value: &Value) -> bool {
    value.is_undefined() || value.downcast_object_ref::<MissingParameter>().is_some()
}

/// Returns the `default` filter, which also replaces a [`MissingParameter`].
pub(super) fn apply_default(state: &State<'_, '_>, value: &Value, arguments: Rest<Value>) -> Result<Value, Error> {
    minijinja::filters::default(state, if is_undefined(value) { &Value::UNDEFINED } else { value }, arguments)
}

/// Returns a [`MissingParameter`] if `value` is undefined because the latest lookup missed a parameter.
fn track_missing(state: &State<'_, '_>, value: &Value) -> Value {
    let track = || {
        let scope = Scope::of(state).ok().filter(|scope| scope.dialect == Dialect::Coalesce)?;
        let mut misses = scope.misses.lock();
        let (problem, index) = (misses.take_fresh()?, misses.all.len() - 1);
        misses.latest_tracked_index = Some(index);
        Some(Value::from_object(MissingParameter { index, problem }))
    };
    value.is_undefined().then(track).flatten().unwrap_or_else(|| value.clone())
}

/// Rejects a [`MissingParameter`], and a value that is undefined because the latest lookup missed a parameter.
pub(super) fn require(state: &State<'_, '_>, value: &Value) -> Result<(), Error> {
    if let Some(missing) = value.downcast_object_ref::<MissingParameter>() {
        return Err(raise(missing.problem.clone()));
    }
    let missing = value.is_undefined().then(|| Scope::of(state).ok()?.misses.lock().take_fresh()).flatten();
    missing.map_or(Ok(()), |problem| Err(raise(problem)))
}

pub(super) fn watched(value: Value, prefix: String, misses: &Arc<Mutex<Misses>>) -> Value {
    match value.kind() {
        ValueKind::Map | ValueKind::Seq => Value::from_object(Watched { value, prefix, misses: misses.clone() }),
        _ => value,
    }
}

#[derive(Debug)]
struct Watched {
    value: Value,
    prefix: String,
    misses: Arc<Mutex<Misses>>,
}

impl Object for Watched {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        if self.value.kind() == ValueKind::Seq { ObjectRepr::Seq } else { ObjectRepr::Map }
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let value = self.value.get_item(key).ok().filter(|value| !value.is_undefined());
        let miss = || Miss { prefix: self.prefix.clone(), name: key.to_string(), map: self.value.clone() };
        let mut misses = self.misses.lock();
        if let Some(undeclared) = &misses.undeclared {
            undeclared.record_lookup(format!("{}{key}", self.prefix), value.is_some());
        }
        misses.is_fresh = value.is_none();
        misses.all.extend(value.is_none().then(miss));
        value.map(|value| watched(value, format!("{}{key}.", self.prefix), &self.misses))
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        self.misses.lock().undeclared.iter().for_each(|undeclared| undeclared.record_prefix(&self.prefix));
        match self.repr() {
            ObjectRepr::Seq => Enumerator::Seq(self.value.len().unwrap_or(0)),
            _ => Enumerator::Values(self.value.try_iter().into_iter().flatten().collect()),
        }
    }
}
