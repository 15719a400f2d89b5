//! What several node types share across a whole project: settings, and macros.

use std::any::Any;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::diagnostic::Problem;
use crate::node::Node;
use crate::options::{Field, OptionValue};
use crate::sql::Sql;

/// The project-wide settings of a family of node types. Each node has them in its [`families`](crate::Node::families).
///
/// ```
/// use nodetype::{Extensions, Family, Registry};
///
/// #[derive(Default, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
/// struct Finance {
///     currency: String,
/// }
///
/// impl Family for Finance {
///     const NAME: &str = "finance";
///     const DESCRIPTION: &str = "What all ledgers share.";
/// }
///
/// let (registry, mut extensions) = (Registry::default().with_family::<Finance>(), Extensions::default());
/// registry.families()[0].read(serde_json::json!({ "currency": "NOK" }), &mut extensions)?;
/// assert_eq!(extensions.get::<Finance>().unwrap().currency, "NOK");
/// # Ok::<(), nodetype::Problem>(())
/// ```
pub trait Family: Any + Send + Sync + Default + Serialize + DeserializeOwned + JsonSchema {
    /// The key under `settings` in the project file, and the name of the Jinja function that invokes
    /// [`call`](Self::call).
    const NAME: &'static str;
    /// What the settings are for.
    const DESCRIPTION: &'static str;
    /// Jinja that defines the family's macros. A project's own macros shadow those of the same name.
    const MACROS: &'static str = "";
    /// The Jinja variable that contains the settings in a Coalesce workspace, such as `package.config`.
    const COALESCE_VARIABLE: &'static str = "";
    /// The SQL comment that a macro writes where its output needs [`complete_sql`](Self::complete_sql).
    const COMPLETION_MARKER: &'static str = "";

    /// Builds the settings from a Coalesce workspace's variable, which is null if undefined, and its parameters.
    fn from_coalesce(_variable: &Value, _parameters: &Map<String, Value>) -> Result<Self, Problem> {
        Ok(Self::default())
    }

    /// Evaluates a call from one of the [`MACROS`](Self::MACROS) with the given keyword arguments.
    fn call(&self, _arguments: Value) -> Result<Value, Problem> {
        Ok(Value::Null)
    }

    /// Rewrites the macros' output in `text`, which contains the [`COMPLETION_MARKER`](Self::COMPLETION_MARKER).
    ///
    /// Macros run before any node is checked. This runs when `nodes`, which `text` may read, have their columns.
    fn complete_sql(text: &str, _nodes: &[Arc<Node>]) -> Sql {
        Sql::from_user_text(text)
    }
}

/// A family's [`Family::complete_sql`].
#[derive(Clone, Copy, Debug)]
struct SqlCompleter {
    marker: &'static str,
    complete: fn(&str, &[Arc<Node>]) -> Sql,
}

impl SqlCompleter {
    fn from_family<F: Family>() -> Self {
        Self { marker: F::COMPLETION_MARKER, complete: F::complete_sql }
    }

    fn applies_to(self, sql: &Sql) -> bool {
        !self.marker.is_empty() && sql.as_str().contains(self.marker)
    }
}

/// A map with at most one value per Rust type. Node types exchange data through it that the runtime ignores.
#[derive(Clone, Debug, Default)]
pub struct Extensions(Vec<Arc<dyn Any + Send + Sync>>);

impl Extensions {
    /// Returns the value of this type.
    pub fn get<T: Any>(&self) -> Option<&T> {
        self.0.iter().find_map(|extension| extension.downcast_ref())
    }

    /// Adds a value, in place of any other of its type.
    pub fn insert<T: Any + Send + Sync>(&mut self, extension: T) {
        self.0.retain(|known| !known.is::<T>());
        self.0.push(Arc::new(extension));
    }

    /// Applies [`Family::complete_sql`] to `sql`, for each family whose settings are among these values.
    pub fn complete_sql(&self, sql: &mut Sql, nodes: &[Arc<Node>]) {
        for completer in self.get::<Vec<SqlCompleter>>().into_iter().flatten() {
            if completer.applies_to(sql) {
                *sql = (completer.complete)(sql.as_str(), nodes);
            }
        }
    }
}

/// A registered [`Family`], as readers use it.
#[derive(Clone, Debug)]
pub struct FamilyKind {
    /// The family's name, and the schema of its settings.
    pub field: Field,
    /// See [`Family::MACROS`].
    pub macros: &'static str,
    /// See [`Family::COALESCE_VARIABLE`].
    pub coalesce_variable: &'static str,
    completer: SqlCompleter,
    parse: fn(Value, &mut Extensions) -> Result<(), serde_json::Error>,
    read_coalesce: fn(&Value, &Map<String, Value>) -> Result<Value, Problem>,
    write: fn(&Extensions) -> Option<Value>,
    call: fn(&Extensions, Value) -> Option<Result<Value, Problem>>,
}

impl FamilyKind {
    pub(crate) fn of<F: Family>() -> Self {
        Self {
            field: Field { default: F::default().to_json(), ..Field::new::<F>(F::NAME, F::NAME, F::DESCRIPTION) },
            macros: F::MACROS,
            coalesce_variable: F::COALESCE_VARIABLE,
            completer: SqlCompleter::from_family::<F>(),
            parse: |written, extensions| {
                extensions.insert(serde_json::from_value::<Option<F>>(written)?.unwrap_or_default());
                let mut completers = extensions.get::<Vec<SqlCompleter>>().cloned().unwrap_or_default();
                completers.push(SqlCompleter::from_family::<F>());
                extensions.insert(completers);
                Ok(())
            },
            read_coalesce: |variable, parameters| {
                F::from_coalesce(variable, parameters).map(|settings| settings.to_json())
            },
            write: |extensions| extensions.get::<F>().map(OptionValue::to_json),
            call: |extensions, arguments| extensions.get::<F>().map(|settings| settings.call(arguments)),
        }
    }

    /// Returns whether `sql` contains output of the family's macros that [`Extensions::complete_sql`] would rewrite.
    pub fn needs_completion(&self, sql: &Sql) -> bool {
        self.completer.applies_to(sql)
    }

    /// Parses the settings `written` and adds them to `extensions`. Null selects the defaults.
    pub fn read(&self, mut written: Value, extensions: &mut Extensions) -> Result<(), Problem> {
        self.field.check_shape(&written)?;
        self.field.normalize_choices(&mut written);
        (self.parse)(written, extensions)
            .map_err(|cause| Problem::new(format!("the settings of `{}` are wrong: {cause}", self.field.name)))
    }

    /// Adds the settings of a Coalesce workspace to `extensions`: see [`Family::from_coalesce`].
    pub fn read_coalesce(
        &self,
        variable: &Value,
        parameters: &Map<String, Value>,
        extensions: &mut Extensions,
    ) -> Result<(), Problem> {
        self.read((self.read_coalesce)(variable, parameters)?, extensions)
    }

    /// Returns the family's settings in `extensions`, in the format of a project file.
    pub fn to_json(&self, extensions: &Extensions) -> Option<Value> {
        (self.write)(extensions)
    }

    /// See [`Family::call`].
    pub fn call_function(&self, extensions: &Extensions, arguments: Value) -> Result<Value, Problem> {
        (self.call)(extensions, arguments).unwrap_or_else(|| {
            Err(Problem::new(format!("the settings of `{}` could not be read", self.field.name)).help("correct them"))
        })
    }
}
