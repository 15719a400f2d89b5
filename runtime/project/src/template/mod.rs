//! Node types that a project defines with Jinja templates, as Coalesce does.
//!
//! Such a type is a [`Kind`] like any other. Its templates run once a node's columns are resolved. What `create.sql.j2`
//! would create becomes the node's definition, so that the planner, and not the template, decides what a deploy runs.

mod context;
mod create;
mod definition;
mod dynamic;
mod load;
mod options;
mod removals;
mod script;

use std::sync::{Arc, OnceLock};

pub use definition::{CREATE_FILE, DEFINITION_FILE, DIRECTORY, Definition, RUN_FILE};
use nodetype::options::{Form, OptionValue};
use nodetype::{
    Column, CreateAs, Fingerprint, Kind, Load, Node, NodeType, Options, Problem, Problems, Severity, Snippet, TypeInfo,
    sql,
};
pub use options::{
    COLUMN_ATTRIBUTES, ENABLE_TESTS, EXACT_COLUMNS, MATERIALIZATION, OVERRIDE_SQL, OptionList, RAW_CONFIG,
    TRANSFORM_IN, Widget,
};
use serde_json::Value;

use self::options::SystemColumn;
use self::script::Stage;
use crate::jinja::{Jinja, JinjaFile};

/// The project's Jinja, initialized only once every node name is known, and therefore after the types.
pub type LateJinja = Arc<OnceLock<Arc<Jinja>>>;

/// What all nodes of a template type share.
#[derive(Debug)]
pub struct TemplateType {
    pub definition: Definition,
    pub options: OptionList,
    /// The alias of the package whose macros its templates can call.
    pub package: Option<String>,
    jinja: LateJinja,
    run_source: OnceLock<String>,
}

impl TemplateType {
    /// Creates the type for `definition`. `macros` may read options that `definition` does not list.
    pub fn new(definition: &Definition, package: Option<&str>, macros: &[JinjaFile], jinja: &LateJinja) -> Arc<Self> {
        let options = OptionList::read(definition, macros);
        Arc::new(Self {
            definition: definition.clone(),
            options,
            package: package.map(Into::into),
            jinja: jinja.clone(),
            run_source: OnceLock::new(),
        })
    }

    /// Returns a fingerprint of the run template and of the macros that it can reach.
    fn fingerprint_run_source(&self, jinja: &Jinja) -> &str {
        self.run_source.get_or_init(|| {
            let template = self.definition.run.as_ref().map_or("", |file| &file.text);
            let definitions = jinja.find_definitions(template);
            let lines = definitions.iter().flat_map(|definition| definition.lines()).chain(template.lines());
            lines.fold(Fingerprint::EMPTY, Fingerprint::and).to_string()
        })
    }

    /// Returns the type as a `Kind` with the user-facing `name`.
    pub fn kind(self: &Arc<Self>, name: String) -> Kind {
        let info = TypeInfo { name, title: self.definition.name.clone(), ..TemplateNode::info() };
        let (form, shared) = (Form { fields: self.options.fields.clone(), ..Form::default() }, self.clone());
        Kind::new(info, form, move || {
            let values = vec![Value::Null; shared.options.fields.len()];
            Box::new(TemplateNode { shared: shared.clone(), values, rendered: OnceLock::new() })
        })
    }
}

/// One node of a template type.
struct TemplateNode {
    shared: Arc<TemplateType>,
    /// One for each of the type's fields.
    values: Vec<Value>,
    rendered: OnceLock<Rendered>,
}

#[derive(Default)]
struct Rendered {
    load: Vec<Stage>,
    problems: Vec<(Severity, Problem)>,
}

impl TemplateNode {
    fn value(&self, name: &str) -> &Value {
        let index = self.shared.options.position(name);
        index.and_then(|index| self.values.get(index)).unwrap_or(&Value::Null)
    }

    /// Returns the definition's system columns that apply to `node`. In a workspace, the editor has added them already.
    fn get_system_columns(&self, node: &Node) -> &[SystemColumn] {
        let is_exact = node.from_coalesce || *self.value(EXACT_COLUMNS) == true;
        if is_exact { &[] } else { &self.shared.options.system_columns }
    }

    fn render(&self, node: &mut Node) -> Result<Rendered, Problem> {
        let TemplateType { definition, package, jinja, .. } = &*self.shared;
        let jinja = jinja.get().ok_or_else(|| Problem::new("the project has not been read to its end"))?;
        let context = context::build_context(self, node, jinja);
        let mut stages = |template: &Option<JinjaFile>| {
            let Some(template) = template else { return Ok(Vec::new()) };
            let output = jinja.run(template, package.as_deref(), &node.key, &context)?;
            node.settings.reads.extend(output.links);
            if output.varies {
                node.template_use.add_varying_output(&output.text);
            }
            Ok::<_, Problem>(script::parse_stages(&output.text))
        };
        let (create, mut run) = (stages(&definition.create)?, stages(&definition.run)?);
        node.template_use.add_source(self.shared.fingerprint_run_source(jinja));
        for statement in run.iter_mut().flat_map(|stage| &mut stage.statements) {
            node.families.complete_sql(statement, &node.parents);
        }
        let mut problems = Vec::new();
        load::drop_own_tests(&mut run, node);
        create::apply(create, &mut run, node, &mut problems);
        Ok(Rendered { load: load::prepare(run, node, &mut problems), problems })
    }
}

impl Options for TemplateNode {
    fn describe(_: &mut Form) {}

    fn value_mut(&mut self, name: &str) -> Option<&mut dyn OptionValue> {
        Some(self.values.get_mut(self.shared.options.position(name)?)?)
    }

    fn configure(&self, node: &mut Node) {
        context::add_system_columns(self, node);
        node.settings.skip_tests = *self.value(ENABLE_TESTS) == false;
        let rendered = self.render(node).unwrap_or_else(|problem| {
            // The template's error is sufficient: marking the object as external skips further checks.
            node.settings.external = true;
            Rendered { problems: vec![(Severity::Error, problem)], ..Rendered::default() }
        });
        // The template populates the columns itself, so none is reported as unmapped.
        let null = vec![Snippet::from_sql(sql!("NULL"), node.file_position.line); node.sources.len().max(1)];
        let is_open = |column: &&mut Column| !column.is_selected() && !column.is_identity();
        node.columns.iter_mut().filter(is_open).for_each(|column| column.exprs.clone_from(&null));
        _ = self.rendered.set(rendered);
    }

    fn check(&self, node: &Node, problems: &mut Problems) {
        for (severity, problem) in self.rendered.get().into_iter().flat_map(|rendered| &rendered.problems) {
            problems.report(*severity, node.file_position.line, problem.clone());
        }
    }
}

impl NodeType for TemplateNode {
    fn info() -> TypeInfo {
        let create_as = vec![CreateAs::Table, CreateAs::TransientTable, CreateAs::View];
        TypeInfo {
            description: "Defined by the project's templates.".to_owned(),
            create_as,
            is_template: true,
            ..TypeInfo::default()
        }
    }

    fn load(&self, load: &mut Load<'_>) {
        load::emit(self.rendered.get().map_or(&[], |rendered| &rendered.load), load);
    }
}
