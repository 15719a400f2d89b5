//! `#[node(...)]`, `#[stage(...)]` and `#[coalesce(...)]`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Attribute, DeriveInput, Expr, Ident, LitStr};

use super::{Arguments, constant_fields, docs, named, title_case};
use crate::errors::{Errors, unknown};
use crate::placeholder::Placeholders;
use crate::rule::Rule;
use crate::template::Template;

const OBJECT_KINDS: [&str; 3] = ["table", "transient_table", "view"];

pub struct Node {
    pub name: String,
    pub title: String,
    pub noun: String,
    pub description: String,
    /// Variants of `CreateAs`.
    pub create_as: Vec<Ident>,
    pub is_source: bool,
    pub view: Option<Expr>,
    pub stages: Vec<Stage>,
    /// Each as a `CoalesceType` expression.
    pub coalesce: Vec<TokenStream>,
}

pub struct Stage {
    pub name: LitStr,
    pub when: Option<Rule>,
    pub emitter: Emitter,
}

pub enum Emitter {
    /// An expression that builds the statement.
    Sql(TokenStream),
    Function(Expr),
}

impl Node {
    pub fn parse(
        input: &DeriveInput,
        fields: &[String],
        placeholders: &Placeholders,
        arguments: &mut Arguments<'_>,
    ) -> Self {
        let name = arguments.required_text("name", &input.ident, "a node type needs `#[node(name = \"...\")]`");
        let name = name.and_then(|name| arguments.errors.keep(parse_type_name(&name))).unwrap_or_default();
        let title = arguments.text("title").map_or_else(|| title_case(&name), |title| title.value());
        let noun = arguments.text("noun").map_or_else(|| title.clone(), |noun| noun.value());
        let (create_as, is_source, view) = (create_as(arguments), arguments.flag("source"), arguments.expr("view"));
        let errors = &mut *arguments.errors;
        if let Some(view) = view.as_ref().filter(|_| !create_as.iter().any(|kind| kind == "View")) {
            errors.add(view, "the type is never a view; add `view` to `create_as(...)`, or remove this");
        }
        if let Some(stage) = named(&input.attrs, "stage").next().filter(|_| is_source || create_as == ["View"]) {
            errors.add(stage, "only tables are loaded, and this type creates none; remove its stages");
        }
        Self {
            description: docs(&input.attrs, &input.ident, errors),
            stages: named(&input.attrs, "stage")
                .filter_map(|attribute| stage(attribute, fields, placeholders, errors))
                .collect(),
            coalesce: named(&input.attrs, "coalesce").map(|attribute| coalesce(attribute, errors)).collect(),
            name,
            title,
            noun,
            create_as,
            is_source,
            view,
        }
    }
}

/// Validates the type name `written`. Lookups use one canonical spelling, which also becomes a file name.
fn parse_type_name(written: &LitStr) -> syn::Result<String> {
    let (name, lower) = (written.value(), written.value().to_lowercase());
    let words: Vec<&str> =
        lower.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    match words.join("-") {
        usual if usual.is_empty() => {
            Err(syn::Error::new(written.span(), "a type's name is a word such as `dimension`"))
        }
        usual if usual == name => Ok(name),
        usual => Err(syn::Error::new(
            written.span(),
            format!("a type's name is in lower case, with hyphens; write `{usual}`"),
        )),
    }
}

fn create_as(arguments: &mut Arguments<'_>) -> Vec<Ident> {
    let mut kinds = Vec::new();
    for kind in Arguments::within(arguments.lists("create_as"), arguments.errors).names() {
        match kind.to_string() {
            known if OBJECT_KINDS.contains(&known.as_str()) => kinds.push(known),
            other => arguments.errors.add(kind, unknown("kind of object", &other, &OBJECT_KINDS)),
        }
    }
    if kinds.is_empty() {
        kinds = OBJECT_KINDS.map(str::to_owned).into();
    }
    kinds.iter().map(|kind| format_ident!("{}", title_case(kind).replace(' ', ""))).collect()
}

fn stage(attribute: &Attribute, fields: &[String], placeholders: &Placeholders, errors: &mut Errors) -> Option<Stage> {
    let mut arguments = Arguments::of([attribute], errors);
    let name = arguments.required_text("name", attribute, "a stage needs a name; write `#[stage(\"Insert\", ...)]`");
    if !arguments.has("emit") {
        arguments.require("sql", attribute, "a stage needs `sql = \"...\"` or `emit = function`");
    }
    let (when, sql, emit) = (arguments.expr("when"), arguments.text("sql"), arguments.expr("emit"));
    arguments.finish();
    let when = when.and_then(|when| Rule::parse(&when, fields, errors));
    let emitter = match (sql, emit) {
        (Some(sql), None) => Emitter::Sql(placeholders.statement(&errors.keep(Template::parse(&sql))?, errors)?),
        (None, function) => Emitter::Function(function?),
        (Some(_), Some(function)) => {
            errors.add(function, "`emit` takes the place of `sql`; remove one");
            return None;
        }
    };
    Some(Stage { name: name?, when, emitter })
}

fn coalesce(attribute: &Attribute, errors: &mut Errors) -> TokenStream {
    let texts = ["package", "id", "name", "table", "create_template", "run_template"];
    let fields = constant_fields(Arguments::of([attribute], errors), &texts, &["view", "hashes"]);
    quote!(::nodetype::coalesce::CoalesceType { #fields ..::nodetype::coalesce::CoalesceType::DEFAULT })
}
