//! The scope of a node's SQL: `this`, `parameters`, and other nodes through `ref`.

use std::sync::Arc;

use minijinja::value::{Object, Rest, ValueOrKwargs};
use minijinja::{Environment, Error, State, Value};
use nodetype::{Name, NodeKey, Problem, sql};
use parking_lot::{Mutex, MutexGuard};

use super::parameters::{self, Misses};
use super::top_level::Progress;
use super::{Dialect, raise};
use crate::names::{Names, Reference};
use crate::variables::env_var;

/// The names that all SQL can use.
pub const NAMES: &[&str] = &["ref", "ref_link", "ref_no_link", "this", "parameters", "env_var"];

/// The key under which functions look up the scope. It is not a valid Jinja identifier.
const SCOPE: &str = "$scope";

/// The context of one node's templates, which records what they use.
#[derive(Debug)]
pub struct Scope {
    pub(super) dialect: Dialect,
    /// A node type's template is rendered, which may pass the name of any object to `ref`.
    pub(super) is_type_template: bool,
    names: Arc<Names>,
    parameters: Value,
    this: Option<NodeKey>,
    /// A map of additional variables.
    context: Value,
    /// Replaces the engine's `env_var` function.
    env_var: Option<Value>,
    used: Mutex<Used>,
    pub(super) misses: Arc<Mutex<Misses>>,
    pub(super) top_level: Mutex<Progress>,
}

#[derive(Debug, Default)]
struct Used {
    links: Vec<NodeKey>,
    /// A parameter or an environment variable was read.
    varies: bool,
    /// The current text is a test's query.
    is_test: bool,
}

impl Scope {
    pub(super) fn new(dialect: Dialect, names: Arc<Names>, parameters: Value, this: Option<NodeKey>) -> Self {
        let (used, misses, top_level) = Default::default();
        let (is_type_template, context, env_var) = (false, Value::UNDEFINED, None);
        Self { dialect, is_type_template, names, parameters, this, context, env_var, used, misses, top_level }
    }

    /// Returns a scope for the same node and context, with other `parameters` and `env_var`. It shares no state.
    pub(super) fn with_inputs(&self, parameters: Value, env_var: Value) -> Self {
        Self {
            is_type_template: self.is_type_template,
            context: self.context.clone(),
            env_var: Some(env_var),
            used: Used { is_test: self.used().is_test, ..Used::default() }.into(),
            ..Self::new(self.dialect, self.names.clone(), parameters, self.this.clone())
        }
    }

    pub fn with_context(self, context: Value) -> Self {
        Self { context, ..self }
    }

    pub fn this(&self) -> Option<&NodeKey> {
        self.this.as_ref()
    }

    /// Returns the nodes that templates have linked to since the last call.
    pub fn take_links(&self) -> Vec<NodeKey> {
        std::mem::take(&mut self.used().links)
    }

    /// Returns whether templates have read a parameter or an environment variable since the last call.
    pub fn take_varies(&self) -> bool {
        std::mem::take(&mut self.used().varies)
    }

    /// Like [`take_varies`](Self::take_varies), without resetting the flag.
    pub(super) fn varies(&self) -> bool {
        self.used().varies
    }

    /// Sets whether subsequently rendered text is a test's query.
    pub fn set_is_test(&self, is_test: bool) {
        self.used().is_test = is_test;
    }

    fn used(&self) -> MutexGuard<'_, Used> {
        self.used.lock()
    }

    pub(super) fn of(state: &State<'_, '_>) -> Result<Arc<Self>, Error> {
        let scope = state.lookup(SCOPE).and_then(|scope| scope.downcast_object());
        scope.ok_or_else(|| raise(Problem::new("nodes cannot be named here")))
    }

    fn object(&self, key: &NodeKey) -> String {
        sql!("{object}", object = self.names.locations.object(key)).to_string()
    }

    /// Parses the arguments of a `ref`: a name, or a location and a name.
    fn reference(&self, first: &str, second: Option<&str>) -> Reference {
        let name = |text| if self.dialect == Dialect::Coalesce { Name::exact(text) } else { Name::parse(text) };
        second.map_or_else(
            || Reference::of(first),
            |second| Reference { location: Some(name(first)), name: name(second) },
        )
    }

    fn link(&self, reference: &Reference) -> Result<NodeKey, Error> {
        let key = match self.names.find(reference, None) {
            Err(_) if self.is_type_template => return self.unlinked(reference).map_err(raise),
            found => found.map_err(raise)?,
        };
        self.used().links.push(key.clone());
        Ok(key.clone())
    }

    /// Resolves `reference` without linking. If it has a location, the object need not be a node.
    fn unlinked(&self, reference: &Reference) -> Result<NodeKey, Problem> {
        match &reference.location {
            Some(location) if self.names.matching(reference).next().is_none() => {
                Ok(NodeKey { location: self.names.locations.find(location)?.clone(), name: reference.name.clone() })
            }
            _ => self.names.find(reference, None).cloned(),
        }
    }
}

/// Tokens that Coalesce's editor replaces before it stores a transform. Their meaning in a stored one is unknown.
const EDITOR_TOKENS: [&str; 6] = ["SRC", "SRC_COL", "SRC_NODE", "TGT", "TGT_COL", "TGT_NODE"];

fn format_editor_token(token: &str) -> String {
    format!("{{{{{token}}}}}")
}

/// Rejects `output` if it contains an editor token.
pub(super) fn reject_editor_tokens(output: &str) -> Result<(), Problem> {
    let Some(token) =
        EDITOR_TOKENS.iter().find(|token| output.contains("{{") && output.contains(&format_editor_token(token)))
    else {
        return Ok(());
    };
    Err(Problem::new(format!("`{token}` has a value only in Coalesce's editor"))
        .help("write the name that it represents"))
}

impl Object for Scope {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.get_value_by_str(key.as_str()?)
    }

    fn get_value_by_str(self: &Arc<Self>, key: &str) -> Option<Value> {
        if key != SCOPE {
            self.misses.lock().is_fresh = false;
            self.used().varies |= matches!(key, "parameters" | "env_var");
        }
        match key {
            SCOPE => Some(Value::from_dyn_object(self.clone())),
            "this" => self.this.as_ref().map(|this| self.object(this).into()),
            "env_var" => self.env_var.clone(),
            "parameters" => Some(parameters::watched(self.parameters.clone(), String::new(), &self.misses)),
            _ if self.dialect == Dialect::Coalesce && EDITOR_TOKENS.contains(&key) => {
                Some(format_editor_token(key).into())
            }
            _ => self.context.get_attr(key).ok().filter(|value| !value.is_undefined()),
        }
    }
}

pub(super) fn add_functions(engine: &mut Environment<'_>) {
    engine.add_function("env_var", |name: &str, default: Option<String>| env_var(name, default).map_err(raise));
    // Outside a type's templates a stage only starts a statement.
    engine.add_function("stage", |state: &State<'_, '_>, _: Rest<ValueOrKwargs>| {
        Scope::of(state).map(|scope| if scope.used().is_test { "" } else { "\n;\n" })
    });
    engine.add_function("test_stage", |state: &State<'_, '_>, _: Rest<ValueOrKwargs>| {
        let problem =
            || Problem::new("nothing would check this `test_stage`").help("make its query a test of the node");
        Scope::of(state).and_then(|scope| scope.used().is_test.then_some("").ok_or_else(|| raise(problem())))
    });
    engine.add_function("ref", |state: &State<'_, '_>, first: &str, second: Option<&str>| {
        let scope = Scope::of(state)?;
        scope.link(&scope.reference(first, second)).map(|key| scope.object(&key))
    });
    engine.add_function("ref_link", |state: &State<'_, '_>, first: &str, second: Option<&str>| {
        let scope = Scope::of(state)?;
        scope.link(&scope.reference(first, second)).map(|_| String::new())
    });
    engine.add_function("ref_no_link", |state: &State<'_, '_>, first: &str, second: Option<&str>| {
        let scope = Scope::of(state)?;
        scope.unlinked(&scope.reference(first, second)).map(|key| scope.object(&key)).map_err(raise)
    });
}
