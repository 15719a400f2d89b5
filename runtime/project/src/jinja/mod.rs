//! Jinja in users' SQL. Rendering has no file or network access, and is bounded in time and output.

mod file;
mod filters;
mod macros;
mod masking;
mod parameters;
mod python;
mod rewrite;
mod scope;
mod stack;
mod tags;
mod text;
mod top_level;

use std::error::Error as _;
use std::io;
use std::sync::{Arc, OnceLock};

pub use file::JinjaFile;
pub use macros::Macros;
use minijinja::value::{Kwargs, Serde};
use minijinja::{AutoEscape, Environment, Error, ErrorKind, UndefinedBehavior, Value};
use nodetype::{Extensions, NodeKey, Problem, Registry};
pub use scope::Scope;

use crate::names::Names;
use crate::parameters::Parameters;
use crate::project_config::ProjectConfig;
use crate::report::LineError;
use crate::secrets::Secrets;
use crate::undeclared::UndeclaredParameters;
use crate::variables;

/// The instruction limit for one template. Every 64 bytes that it produces also count as one instruction.
const MAX_STEPS: u64 = 5_000_000;
/// The maximum output of one template, in bytes.
const MAX_OUTPUT: usize = 16 << 20;
/// The maximum macro call depth, which fits in a worker thread's stack.
const MAX_RECURSION: usize = 200;

/// The maximum number of rendering passes in the Coalesce dialect.
const MAX_PASSES: usize = 4;

/// The template name of the text being rendered, as shown in errors.
const OWN_NAME: &str = "<sql>";

/// Returns `true` if `text` contains a Jinja tag.
pub fn has_jinja(text: &str) -> bool {
    find_first_tag(text).is_some()
}

fn find_first_tag(text: &str) -> Option<usize> {
    text.match_indices('{').map(|(at, _)| at).find(|at| matches!(text.as_bytes().get(at + 1), Some(b'{' | b'%' | b'#')))
}

/// The rules that a project's Jinja follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// Any use of an undefined value is an error, and names fold as in SQL.
    Native,
    /// An undefined value is false, names are exact, and output that contains Jinja is rendered again.
    Coalesce,
}

/// Renders the SQL of one project.
#[derive(Clone, Debug)]
pub struct Jinja {
    pub dialect: Dialect,
    /// One engine for each `Undefined` mode, cloned from `engine` on first use.
    engines: [OnceLock<Environment<'static>>; 3],
    engine: Environment<'static>,
    macros: Arc<Macros>,
    longest_included_tag: usize,
    names: Arc<Names>,
    parameters: Value,
    /// `parameters`, with a placeholder for each secret.
    masked_parameters: Value,
    secrets: Secrets,
    undeclared_parameters: Option<Arc<UndeclaredParameters>>,
}

/// The output of a node type's template.
pub struct TemplateOutput {
    pub text: String,
    /// The nodes that the template links to.
    pub links: Vec<NodeKey>,
    /// Whether the template read a parameter or an environment variable.
    pub varies: bool,
}

impl Jinja {
    pub fn new(dialect: Dialect, names: Names, parameters: &Parameters, macros: Macros) -> Self {
        let macros = Arc::new(macros);
        let mut engine = Environment::new();
        engine.set_auto_escape_callback(|_| AutoEscape::None);
        engine.set_fuel(Some(MAX_STEPS));
        engine.set_recursion_limit(MAX_RECURSION);
        engine.set_debug(true);
        let longest_included_tag = macros.texts().filter_map(|text| stack::longest_tag(text).ok()).max().unwrap_or(0);
        let loadable = macros.clone();
        engine.set_loader(move |name| {
            let prepared =
                |text: String| stack::longest_tag(&text).map(|_| rewrite::rewrite_template(&text).into_owned());
            loadable.source(name).map(prepared).transpose()
        });
        python::add_to(&mut engine);
        filters::add_filters(&mut engine);
        parameters::add_functions(&mut engine);
        scope::add_functions(&mut engine);
        top_level::add_functions(&mut engine);
        crate::context::add_functions(&mut engine);
        Self {
            dialect,
            engines: Default::default(),
            engine,
            macros,
            longest_included_tag,
            names: Arc::new(names),
            parameters: Value::from(Serde(parameters)),
            masked_parameters: Value::from(Serde(parameters)),
            secrets: Secrets::default(),
            undeclared_parameters: None,
        }
    }

    /// Records the secrets and the undeclared parameters that templates read, in those of `project_config`.
    pub fn with_tracking(mut self, project_config: &ProjectConfig) -> Self {
        self.secrets = project_config.secrets.clone();
        self.secrets.set_node_names(self.names.clone());
        self.masked_parameters = masking::mask_parameters(&project_config.parameters, &self.secrets);
        let secrets = self.secrets.clone();
        self.engine.add_function("env_var", move |name: &str, default: Option<String>| {
            variables::register_secret(name, &secrets);
            variables::env_var(name, default).map_err(raise)
        });
        self.undeclared_parameters.clone_from(&project_config.undeclared_parameters);
        if let Some(undeclared) = &self.undeclared_parameters {
            self.macros.texts().for_each(|text| undeclared.record_mentions(text));
        }
        self
    }

    /// Rejects a `--param` that the project does not declare, and that no template has read so far.
    pub fn check_parameters(&self) -> Result<(), Problem> {
        self.undeclared_parameters.as_ref().map_or(Ok(()), |undeclared| undeclared.check())
    }

    pub fn secrets(&self) -> &Secrets {
        &self.secrets
    }

    /// Returns the same names, macros and parameters, under a native project's rules.
    pub fn as_native(&self) -> Self {
        Self { dialect: Dialect::Native, ..self.clone() }
    }

    /// Registers a function for each family, through which its macros read its `settings`.
    pub fn with_families(mut self, registry: &Registry, settings: &Extensions) -> Self {
        for family in registry.families().iter().cloned() {
            let settings = settings.clone();
            self.engine.add_function(family.field.name, move |arguments: Kwargs| {
                let arguments = serde_json::to_value(Value::from(arguments)).unwrap_or_default();
                family.call_function(&settings, arguments).map(|result| Value::from(Serde(result))).map_err(raise)
            });
        }
        self
    }

    pub fn names(&self) -> &Names {
        &self.names
    }

    /// Returns whether the text may use one of the project's macros.
    pub fn may_use_macro(&self, text: &str) -> bool {
        self.macros.prepend_macros(text).is_ok_and(|source| source.len() > text.len())
    }

    /// Returns the source of each macro and top-level variable that `text` can reach.
    pub fn find_definitions(&self, text: &str) -> Vec<String> {
        self.macros.find_definitions(text)
    }

    /// Returns the scope for the SQL of node `this`, or for SQL outside any node.
    pub fn scope(&self, this: Option<&NodeKey>) -> Scope {
        let scope = Scope::new(self.dialect, self.names.clone(), self.parameters.clone(), this.cloned());
        scope.misses.lock().undeclared.clone_from(&self.undeclared_parameters);
        scope
    }

    /// Renders `text`. An error's line is 0-based.
    pub fn render(&self, text: &str, scope: &Arc<Scope>) -> Result<String, LineError> {
        self.undeclared_parameters.iter().for_each(|undeclared| undeclared.record_mentions(text));
        let output = self.render_passes(text, scope)?;
        let may_contain_secret = scope.varies() && !self.secrets.is_empty();
        Ok(if may_contain_secret { self.track_secrets(text, scope, output) } else { output })
    }

    fn render_passes(&self, text: &str, scope: &Arc<Scope>) -> Result<String, LineError> {
        let mut rendered = self.render_once(text, scope)?;
        for _ in 1..MAX_PASSES {
            if scope.dialect == Dialect::Native || !has_jinja(&rendered) || text.contains("endraw") {
                break;
            }
            rendered = self.render_once(&rendered, scope).map_err(|line_error| LineError { line: 0, ..line_error })?;
        }
        Ok(rendered)
    }

    /// Returns the nodes that a text links to, as far as it can be rendered without a context.
    pub fn find_links(&self, text: &str, node: &NodeKey) -> Vec<NodeKey> {
        let scope = Arc::new(self.scope(Some(node)));
        _ = self.render(text, &scope);
        scope.take_links()
    }

    /// Renders a node type's template, which is always in Coalesce's dialect.
    pub fn run(
        &self,
        template: &JinjaFile,
        package: Option<&str>,
        node: &NodeKey,
        context: &Value,
    ) -> Result<TemplateOutput, Problem> {
        let include = |name: &str| format!("{{% include {} ignore missing %}}", serde_json::Value::from(name));
        let package = package.map(|alias| format!("{{% set _ %}}{}{{% endset %}}", include(alias))).unwrap_or_default();
        let text = [&package, macros::INCLUDE_ALL, &include(&template.file_position.to_string())].concat();
        let mut scope = self.scope(Some(node)).with_context(context.clone());
        (scope.dialect, scope.is_type_template) = (Dialect::Coalesce, true);
        let scope = Arc::new(scope);
        let text = self.render(&text, &scope).map_err(|line_error| line_error.problem)?;
        Ok(TemplateOutput { text, links: scope.take_links(), varies: scope.take_varies() })
    }

    fn render_once(&self, text: &str, scope: &Arc<Scope>) -> Result<String, LineError> {
        let mut source = self.macros.prepend_macros(text).map_err(|problem| LineError::new(0, problem))?;
        if rewrite::is_needed(text) {
            source = rewrite::rewrite_template(&source).into_owned().into();
        }
        let rendered = loop {
            let error = match self.evaluate_in_dialect(&source, scope) {
                Ok(rendered) => break rendered,
                Err(error) => error,
            };
            let line_error = self.explain(&error, scope);
            if is_out_of_fuel(&error) || !scope.top_level.lock().skip_failed_statement(&line_error.problem) {
                return Err(line_error);
            }
        };
        if scope.dialect == Dialect::Coalesce {
            let checked =
                scope::reject_editor_tokens(&rendered).and_then(|()| scope.misses.lock().check_output(&rendered));
            checked.map_err(|problem| LineError::new(0, problem))?;
        }
        Ok(rendered)
    }

    fn evaluate_in_dialect(&self, source: &str, scope: &Arc<Scope>) -> Result<String, Error> {
        match scope.dialect {
            Dialect::Native => self.evaluate(source, scope, Undefined::Rejected),
            // Parameters are not in git, so a missing one is an error. Templates rely on other undefined values.
            Dialect::Coalesce => self.evaluate(source, scope, Undefined::False).or_else(|error| {
                let lacks_parameter =
                    iterate_causes(&error).any(|cause| find_missing_parameter(cause, scope).is_some());
                if lacks_parameter || is_out_of_fuel(&error) {
                    Err(error)
                } else {
                    self.evaluate(source, scope, Undefined::Blank)
                }
            }),
        }
    }

    fn evaluate(&self, source: &str, scope: &Arc<Scope>, undefined: Undefined) -> Result<String, Error> {
        let engine = self.engines[undefined as usize].get_or_init(|| undefined.configure(self.engine.clone()));
        scope.top_level.lock().restart();
        let mut output = Bounded(Vec::with_capacity(2 * source.len()));
        stack::run_with_stack(stack::longest_tag(source)?.max(self.longest_included_tag), || {
            let template = engine.template_from_named_str(OWN_NAME, source)?;
            template.render_captured_to(Value::from_dyn_object(scope.clone()), &mut output).map(drop)
        })?;
        Ok(String::from_utf8_lossy_owned(output.0))
    }

    fn explain(&self, error: &Error, scope: &Scope) -> LineError {
        let chain: Vec<&Error> = iterate_causes(error).collect();
        let own = chain.iter().find(|error| error.name() == Some(OWN_NAME));
        let line = own.and_then(|error| error.line()).map_or(0, |line| line.saturating_sub(1) as u32);
        let cause = chain.last().copied().unwrap_or(error);
        let mut problem = match cause.source().and_then(|source| source.downcast_ref::<Problem>()) {
            Some(problem) => problem.clone(),
            None => self.describe(cause, scope),
        };
        let file_position =
            cause.name().zip(cause.line()).and_then(|(name, line)| self.macros.file_position(name, line));
        // The error of a top-level statement in a macro file already includes its file position.
        if let Some(file_position) = file_position.filter(|_| !problem.message.contains(" (at ")) {
            problem.message = format!("{} (at {file_position})", problem.message);
        }
        LineError::new(line, problem)
    }

    fn describe(&self, error: &Error, scope: &Scope) -> Problem {
        let written = get_failed_code(error);
        let detail = error.detail().map_or_else(|| error.kind().to_string(), str::to_owned);
        let known = || self.macros.names().chain(scope::NAMES.iter().copied());
        let unexplained = || {
            let missing = scope.misses.lock().find_rejected(&detail);
            missing.unwrap_or_else(|| Problem::new(format!("Jinja cannot evaluate `{written:.80}`: {detail}")))
        };
        match error.kind() {
            ErrorKind::UndefinedError => find_missing_parameter(error, scope).unwrap_or_else(|| {
                let problem = Problem::new(format!("Jinja found an undefined value in `{written:.80}`"));
                problem.with_suggestion(written, known(), "define it, or test it with `is defined`")
            }),
            ErrorKind::UnknownMethod if detail.starts_with("undefined") => {
                find_missing_parameter(error, scope).unwrap_or_else(unexplained)
            }
            ErrorKind::UnknownFunction => {
                let called = detail.split(' ').next().unwrap_or_default();
                Problem::new(format!("unknown macro `{called}`")).with_suggestion(
                    called,
                    known(),
                    "define it in `macros/`",
                )
            }
            ErrorKind::SyntaxError => syntax_error(error),
            ErrorKind::OutOfFuel => {
                Problem::new(format!("the Jinja runs for more than {MAX_STEPS} steps")).help("make its loops smaller")
            }
            ErrorKind::WriteFailure => Problem::new(format!("the Jinja writes more than {} MB", MAX_OUTPUT >> 20))
                .help("make its loops smaller"),
            _ => unexplained(),
        }
    }
}

/// How an undefined value is treated.
#[derive(Clone, Copy)]
enum Undefined {
    Rejected,
    /// False in a condition, and rejected elsewhere.
    False,
    /// False, empty and blank, unless it is a parameter that is printed.
    Blank,
}

impl Undefined {
    fn configure(self, mut engine: Environment<'static>) -> Environment<'static> {
        engine.set_undefined_behavior(match self {
            Self::Rejected => UndefinedBehavior::Strict,
            Self::False => UndefinedBehavior::SemiStrict,
            Self::Blank => UndefinedBehavior::Chainable,
        });
        engine.set_formatter(|output, state, value| {
            parameters::require(state, value)?;
            minijinja::escape_formatter(output, state, value)
        });
        engine
    }
}

/// Returns `error` and its chain of causes, such as a failure in a macro or an included template.
fn iterate_causes(error: &Error) -> impl Iterator<Item = &Error> {
    std::iter::successors(Some(error), |&error| error.source()?.downcast_ref())
}

fn is_out_of_fuel(error: &Error) -> bool {
    iterate_causes(error).any(|cause| cause.kind() == ErrorKind::OutOfFuel)
}

/// Returns the code that failed.
fn get_failed_code(error: &Error) -> &str {
    error.template_source().zip(error.range()).and_then(|(source, range)| source.get(range)).unwrap_or_default()
}

fn find_missing_parameter(error: &Error, scope: &Scope) -> Option<Problem> {
    scope.misses.lock().find_mentioned(&[get_failed_code(error), error.detail().unwrap_or_default()].join(" "))
}

fn syntax_error(error: &Error) -> Problem {
    Problem::new(format!("this is not valid Jinja: {}", error.detail().unwrap_or("syntax error")))
        .help("correct it, or put text that only looks like Jinja between `{% raw %}` and `{% endraw %}`")
}

/// Wraps `problem` in an engine error.
pub fn raise(problem: Problem) -> Error {
    Error::new(ErrorKind::InvalidOperation, problem.message.clone()).with_source(problem)
}

/// An output buffer limited to [`MAX_OUTPUT`] bytes.
struct Bounded(Vec<u8>);

impl io::Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > MAX_OUTPUT {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
