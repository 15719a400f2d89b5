//! Parses an annotated struct into the derives' syntax tree.

mod arguments;
mod field;
mod node;
mod system_column;

use arguments::Arguments;
pub use field::{Field, OptionPath, Role};
pub use node::{Emitter, Node};
use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::{Attribute, Data, DeriveInput, Expr, Fields, Ident};
pub use system_column::SystemColumn;

use crate::errors::Errors;
use crate::placeholder::Placeholders;

/// The attributes that belong on the struct.
const OUTER: [&str; 5] = ["node", "options", "stage", "system_column", "coalesce"];

#[derive(Clone, Copy, PartialEq)]
pub enum Derive {
    NodeType,
    Options,
}

pub struct Input {
    pub name: Ident,
    pub fields: Vec<Field>,
    pub system_columns: Vec<SystemColumn>,
    pub hooks: Hooks,
    pub node: Option<Node>,
}

/// Paths to the struct's own functions.
pub struct Hooks {
    pub coalesce: Option<Expr>,
    pub prepare: Option<Expr>,
    pub configure: Option<Expr>,
    pub check: Option<Expr>,
}

impl Input {
    /// Parses the valid parts of `input`. Returns `None` if the item cannot contain options.
    pub fn parse(input: &DeriveInput, derive: Derive, errors: &mut Errors) -> Option<Self> {
        let declared = errors.keep(named_fields(input))?;
        reject_misplaced(input, declared, errors);
        let names: Vec<String> =
            declared.iter().filter_map(|field| field.ident.as_ref()).map(Ident::to_string).collect();
        let fields: Vec<Field> = declared.iter().filter_map(|field| Field::parse(field, &names, errors)).collect();
        let system_columns = SystemColumn::parse_all(&input.attrs, errors);

        let mut arguments =
            Arguments::of(named(&input.attrs, if derive == Derive::NodeType { "node" } else { "options" }), errors);
        let [coalesce, prepare, configure, check] =
            ["coalesce", "prepare", "configure", "check"].map(|hook| arguments.expr(hook));
        let node = (derive == Derive::NodeType)
            .then(|| Node::parse(input, &names, &Placeholders::new(&fields, &system_columns), &mut arguments));
        arguments.finish();
        let hooks = Hooks { coalesce, prepare, configure, check };
        Some(Self { name: input.ident.clone(), fields, system_columns, hooks, node })
    }
}

fn named_fields(input: &DeriveInput) -> syn::Result<&Fields> {
    match &input.data {
        _ if !input.generics.params.is_empty() => Err(syn::Error::new_spanned(
            &input.generics,
            "a struct of options cannot be generic; name each field's type",
        )),
        Data::Struct(data) if !matches!(data.fields, Fields::Unnamed(_)) => Ok(&data.fields),
        _ => {
            let message = format!("options are named fields; write `struct {} {{ ... }}`", input.ident);
            Err(syn::Error::new_spanned(&input.ident, message))
        }
    }
}

/// Reports misplaced attributes, because the compiler accepts a derive's attributes anywhere in the item.
fn reject_misplaced(input: &DeriveInput, fields: &Fields, errors: &mut Errors) {
    for attribute in named(&input.attrs, "option") {
        errors.add(attribute, "`#[option]` describes a field; move it to one");
    }
    for (field, name) in fields.iter().flat_map(|field| OUTER.map(|name| (field, name))) {
        for attribute in named(&field.attrs, name) {
            errors.add(attribute, format!("`#[{name}]` describes the struct; on a field write `#[option]`"));
        }
    }
}

fn named<'a>(attributes: &'a [Attribute], name: &'a str) -> impl Iterator<Item = &'a Attribute> {
    attributes.iter().filter(move |attribute| attribute.path().is_ident(name))
}

/// Returns the given arguments as the fields of a struct literal.
fn constant_fields(mut arguments: Arguments<'_>, texts: &[&'static str], flags: &[&'static str]) -> TokenStream {
    let mut fields = TokenStream::new();
    for key in texts {
        let field = Ident::new(key, Span::call_site());
        fields.extend(arguments.text(key).map(|text| quote!(#field: #text,)));
    }
    for key in flags {
        let field = Ident::new(key, Span::call_site());
        fields.extend(arguments.flag(key).then(|| quote!(#field: true,)));
    }
    arguments.finish();
    fields
}

/// Returns the doc comment up to its first heading or example, with each paragraph on one line.
fn docs(attributes: &[Attribute], owner: &Ident, errors: &mut Errors) -> String {
    let line = |attribute: &Attribute| match &attribute.meta.require_name_value().ok()?.value {
        Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(text), .. }) => Some(text.value().trim().to_owned()),
        _ => None,
    };
    let is_prose = |line: &String| !line.starts_with("# ") && !line.starts_with("```");
    let lines: Vec<String> = named(attributes, "doc").filter_map(line).take_while(is_prose).collect();
    let paragraphs: Vec<String> = lines.split(String::is_empty).map(|paragraph| paragraph.join(" ")).collect();
    let text = paragraphs.join("\n\n").trim().to_owned();
    if text.is_empty() {
        errors.add(owner, format!("`{owner}` needs a doc comment: users read it in forms and in the manual"));
    }
    text
}

/// Converts `name` to title case: `business_key` becomes `Business Key`.
fn title_case(name: &str) -> String {
    let capitalized =
        |word: &str| word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect();
    name.split(['_', '-']).map(capitalized).collect::<Vec<String>>().join(" ")
}
