//! `#[option(...)]`.

use syn::ext::IdentExt;
use syn::{Expr, Ident, Type};

use super::{Arguments, docs, named, title_case};
use crate::errors::Errors;
use crate::rule::Rule;

pub struct Field {
    pub name: Ident,
    pub ty: Type,
    pub group: String,
    pub visible_if: Option<Rule>,
    pub role: Role,
}

pub enum Role {
    Option {
        title: String,
        description: String,
        default: Option<Expr>,
        required: bool,
        structural: bool,
    },
    Flatten {
        /// Defaults that differ from the group's own.
        defaults: Vec<(Ident, Expr)>,
        /// Further rules for some of the group's options.
        restrictions: Vec<(Vec<OptionPath>, Rule)>,
        /// Options of the group that users cannot set.
        omitted: Vec<OptionPath>,
    },
}

/// An option of a flattened group, or of a group within that.
pub struct OptionPath {
    pub within: Vec<Ident>,
    pub name: Ident,
}

impl Field {
    pub fn parse(field: &syn::Field, fields: &[String], errors: &mut Errors) -> Option<Self> {
        let name = field.ident.clone()?;
        let mut arguments = Arguments::of(named(&field.attrs, "option"), errors);
        let group = arguments.text("group").map(|group| group.value()).unwrap_or_default();
        let visible_if = visible_if(&mut arguments, fields);
        let role = if arguments.flag("flatten") {
            flatten(&mut arguments, fields)
        } else {
            option(field, &name, &mut arguments)
        };
        arguments.finish();
        Some(Self { name, ty: field.ty.clone(), group, visible_if, role })
    }

    /// Returns the option's key in `config`.
    pub fn key(&self) -> String {
        self.name.unraw().to_string()
    }
}

fn visible_if(arguments: &mut Arguments<'_>, fields: &[String]) -> Option<Rule> {
    Rule::parse(&arguments.expr("visible_if")?, fields, arguments.errors)
}

fn option(field: &syn::Field, name: &Ident, arguments: &mut Arguments<'_>) -> Role {
    let title = arguments.text("title").map_or_else(|| title_case(&name.unraw().to_string()), |title| title.value());
    let (default, required) = (arguments.expr("default"), arguments.flag("required"));
    if let Some(default) = default.as_ref().filter(|_| required) {
        arguments.errors.add(default, "a `required` option has no default; remove one of the two");
    }
    let description = docs(&field.attrs, name, arguments.errors);
    Role::Option { title, description, default, required, structural: arguments.flag("structural") }
}

fn flatten(arguments: &mut Arguments<'_>, fields: &[String]) -> Role {
    let defaults = Arguments::within(arguments.lists("default"), arguments.errors).assignments();
    let omitted = Arguments::within(arguments.lists("omit"), arguments.errors).paths();
    let mut restrictions = Vec::new();
    for list in arguments.lists("restrict") {
        let mut inner = Arguments::within([list.clone()], arguments.errors);
        if !inner.has("visible_if") {
            inner.errors.add(list, "`restrict` needs a rule; add `visible_if = ...`");
            continue;
        }
        let rule = visible_if(&mut inner, fields);
        restrictions.extend(Some(inner.paths()).zip(rule));
    }
    Role::Flatten { defaults, restrictions, omitted }
}
