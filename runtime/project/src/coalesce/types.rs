//! Resolves a node's `sqlType` to a registered type, or to the workspace's templates.

use std::collections::HashMap;
use std::fmt::Write as _;
use std::sync::Arc;

use nodetype::coalesce::CoalesceType;
use nodetype::{Diagnostic, Kind, Problem, Registry, Severity};
use sha2::{Digest, Sha256};

use super::layout::Layout;
use super::stored::{RawNode, SOURCE_TYPE, SQL_FILE_TYPE};
use crate::jinja::JinjaFile;
use crate::template::{Definition, LateJinja, TemplateType};

/// The resolution of a `sqlType`.
#[derive(Clone, Debug)]
pub enum Resolved {
    Source,
    /// A registered type replaces the Coalesce type.
    Builtin(Kind, CoalesceType),
    /// The type runs its own templates.
    Template(Kind, Arc<TemplateType>),
    /// The type is unavailable, for this reason.
    Missing(Problem),
}

/// The types that a workspace's nodes use.
#[derive(Debug)]
pub struct Types {
    pub source: Option<Kind>,
    /// Each with its display name, if that is known.
    by_sql_type: HashMap<String, (Resolved, String)>,
}

impl Types {
    pub fn resolve(
        nodes: &[Arc<RawNode>],
        layout: &Layout,
        registry: &Registry,
        jinja: &LateJinja,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Self {
        let mut resolver = Resolver { layout, registry: registry.clone(), jinja, diagnostics };
        let mut by_sql_type = HashMap::new();
        for sql_type in nodes.iter().map(|node| &node.sql_type) {
            if !by_sql_type.contains_key(sql_type) {
                by_sql_type.insert(sql_type.clone(), resolver.resolve(sql_type));
            }
        }
        Self { source: registry.find_source_kind().cloned(), by_sql_type }
    }

    pub fn get(&self, sql_type: &str) -> &Resolved {
        self.by_sql_type.get(sql_type).map_or(&Resolved::Source, |(resolved, _)| resolved)
    }

    pub fn templates(&self) -> impl Iterator<Item = (Kind, Arc<TemplateType>)> {
        self.by_sql_type.values().filter_map(|(resolved, _)| match resolved {
            Resolved::Template(kind, template) => Some((kind.clone(), template.clone())),
            _ => None,
        })
    }

    /// Returns the names by which selectors can match `sql_type`.
    pub fn names(&self, sql_type: &str) -> Vec<String> {
        let display_name = self.by_sql_type.get(sql_type).map(|(_, name)| name.clone());
        [sql_type.to_owned()].into_iter().chain(display_name).collect()
    }
}

struct Resolver<'a> {
    layout: &'a Layout,
    /// Includes the template types resolved so far, so that their names are reserved.
    registry: Registry,
    jinja: &'a LateJinja,
    diagnostics: &'a mut Vec<Diagnostic>,
}

impl Resolver<'_> {
    fn resolve(&mut self, sql_type: &str) -> (Resolved, String) {
        let (resolved, definition) = match sql_type.split_once(":::") {
            _ if sql_type == SOURCE_TYPE => (Resolved::Source, None),
            _ if sql_type == SQL_FILE_TYPE => {
                let problem = Problem::new("nodes that are `.sql` files are not supported");
                (Resolved::Missing(problem.help("let Coalesce build it, or move it to a native project")), None)
            }
            Some((alias, id)) => (self.resolve_package_type(alias, id), None),
            None => {
                let definition = self.layout.types.iter().find(|definition| definition.has_id(sql_type));
                (self.resolve_local_type(sql_type, definition), definition)
            }
        };
        let name = match (&resolved, definition) {
            (_, Some(definition)) => &definition.name,
            (Resolved::Builtin(_, origin), None) => origin.name,
            (Resolved::Template(kind, _), None) => &kind.info().title,
            _ => sql_type,
        };
        let name = name.to_owned();
        (resolved, name)
    }

    fn builtin_type(&self, predicate: impl Fn(&CoalesceType) -> bool) -> Option<Resolved> {
        self.registry.kinds().iter().find_map(|kind| {
            let origin = kind.info().coalesce.iter().find(|origin| predicate(origin))?;
            Some(Resolved::Builtin(kind.clone(), *origin))
        })
    }

    fn resolve_package_type(&mut self, alias: &str, id: &str) -> Resolved {
        let layout = self.layout;
        let package = layout.packages.iter().find(|package| package.alias == alias);
        let name = package.map_or(alias, |package| &package.name);
        let cached = package.and_then(|package| package.types.iter().find(|definition| definition.has_id(id)));
        let builtin_type = self.builtin_type(|origin| !name.is_empty() && origin.package == name && origin.id == id);
        builtin_type.or_else(|| self.templates(cached?, Some(alias))).unwrap_or_else(|| {
            let problem =
                Problem::new(format!("the templates of its type, `{id}` of the package `{name}`, are not here"));
            Resolved::Missing(problem.help("to build it, fetch them into `.coa/` with `coa install`"))
        })
    }

    fn resolve_local_type(&mut self, id: &str, definition: Option<&Definition>) -> Resolved {
        let is_built_in = |origin: &CoalesceType| origin.package.is_empty() && origin.id == id;
        if let Some(builtin) =
            self.builtin_type(|origin| is_built_in(origin) && definition.is_none_or(|own| is_builtin(own, origin)))
        {
            return builtin;
        }
        let missing = |name: &str| {
            let problem = Problem::new(format!("the templates of its type, `{name}`, are not here"));
            Resolved::Missing(problem.help("to build it, restore the type's directory under `nodeTypes/`"))
        };
        let Some(definition) = definition else { return missing(id) };
        let is_edited_built_in = self.builtin_type(is_built_in).is_some();
        let copy = self.builtin_type(|origin| origin.id == id && is_copy(definition, origin));
        match copy.or_else(|| self.builtin_type(|origin| is_copy(definition, origin))).filter(|_| !is_edited_built_in) {
            Some(copy) => self.warn_about_replacement(definition, copy),
            None => self.templates(definition, None).unwrap_or_else(|| missing(&definition.name)),
        }
    }

    fn templates(&mut self, definition: &Definition, package: Option<&str>) -> Option<Resolved> {
        definition.templates().next()?;
        let template = TemplateType::new(definition, package, &self.layout.macros, self.jinja);
        let name = definition.type_name();
        let others = (1..).map(|number| format!("{name}-{number}").trim_start_matches('-').to_owned());
        let kind = template.kind(
            [name.clone()]
                .into_iter()
                .chain(others)
                .find(|name| !name.is_empty() && self.registry.find(name).is_err())?,
        );
        self.registry = self.registry.clone().with_kind(kind.clone());
        Some(Resolved::Template(kind, template))
    }

    fn warn_about_replacement(&mut self, definition: &Definition, resolved: Resolved) -> Resolved {
        if let Resolved::Builtin(kind, _) = &resolved {
            let problem =
                Problem::new(format!("the built-in `{}` replaces the local type `{}`", kind.name(), definition.name))
                    .help("if you have edited its templates, give it another name, and they run instead");
            let file_position = definition.file_position.clone();
            self.diagnostics.push(Diagnostic { severity: Severity::Warning, file_position, node: None, problem });
        }
        resolved
    }
}

/// Returns whether no template of a built-in type was edited.
fn is_builtin(definition: &Definition, origin: &CoalesceType) -> bool {
    let is_unedited =
        |template: &Option<JinjaFile>, builtin| template.as_ref().is_none_or(|own| fingerprint(&own.text) == builtin);
    is_unedited(&definition.create, origin.create_template) && is_unedited(&definition.run, origin.run_template)
}

/// Returns whether a local type is a copy of a built-in or of a package's type.
fn is_copy(definition: &Definition, origin: &CoalesceType) -> bool {
    let has_templates = definition.create.is_some() && definition.run.is_some();
    if origin.package.is_empty() {
        return has_templates && is_builtin(definition, origin);
    }
    let words = |name: &str| name.split_whitespace().map(str::to_lowercase).collect::<Vec<_>>();
    let name = words(&definition.name);
    // An unrelated local type may be named `Work`, so a short name is not sufficient.
    name == words(origin.name) && (name.len() > 2 || definition.has_id(origin.id) || definition.create.is_none())
}

fn fingerprint(template: &str) -> String {
    let compact_text: Vec<u8> = template.bytes().filter(|byte| !byte.is_ascii_whitespace()).collect();
    Sha256::digest(compact_text).iter().fold(String::new(), |mut hex, byte| {
        _ = write!(hex, "{byte:02x}");
        hex
    })
}
