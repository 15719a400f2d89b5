//! Writes the impls.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{DeriveInput, Expr, ExprLit, Ident, Lit};

use crate::errors::Errors;
use crate::fallback;
use crate::parse::{Derive, Emitter, Field, Input, Node, OptionPath, Role};
use crate::rule::{Rule, from_text};

/// Generates the impls from the valid parts of `input`, even if there are errors. The compiler then also reports its
/// own errors in those parts, and no missing trait.
pub fn derive(input: &DeriveInput, derive: Derive) -> TokenStream {
    let mut errors = Errors::default();
    let impls = match Input::parse(input, derive, &mut errors) {
        Some(parsed) => {
            let node_type = parsed.node.as_ref().map(|node| node_type(&parsed.name, node));
            [default(&parsed), options(&parsed)].into_iter().chain(node_type).collect()
        }
        None => fallback::impls(input, derive),
    };
    let errors = errors.into_compile_errors();
    quote!(#errors const _: () = { #impls };)
}

fn default(input: &Input) -> TokenStream {
    let name = &input.name;
    let fields = input.fields.iter().map(|Field { name, ty, role, .. }| {
        let plain = quote_spanned!(ty.span()=> <#ty as ::core::default::Default>::default());
        match role {
            Role::Option { default: Some(Expr::Lit(ExprLit { lit: Lit::Str(text), .. })), .. } => {
                let value = from_text(text);
                quote!(#name: #value)
            }
            Role::Option { default: Some(value), .. } => quote!(#name: #value),
            Role::Flatten { defaults, .. } if !defaults.is_empty() => {
                let (options, values): (Vec<_>, Vec<_>) = defaults.iter().cloned().unzip();
                quote!(#name: #ty { #(#options: #values,)* ..#plain })
            }
            _ => quote!(#name: #plain),
        }
    });
    quote! {
        #[automatically_derived]
        #[allow(clippy::needless_update, reason = "a type may give every option of a group another default")]
        impl ::core::default::Default for #name {
            fn default() -> Self {
                Self { #(#fields),* }
            }
        }
    }
}

fn options(input: &Input) -> TokenStream {
    let Input { name, fields, system_columns, hooks, .. } = input;
    let is_group = |field: &&Field| matches!(field.role, Role::Flatten { .. });
    let groups: Vec<&Ident> = fields.iter().filter(is_group).map(|field| &field.name).collect();
    let own = fields.iter().filter(|field| !is_group(field)).map(|field| {
        let (name, key) = (&field.name, field.key());
        let this = Ident::new("self", Span::call_site().located_at(field.ty.span()));
        quote_spanned!(field.ty.span()=> #key => ::core::option::Option::Some(&mut #this.#name))
    });
    let (described, hidden) = (fields.iter().map(describe), fields.iter().map(hide));
    let coalesce =
        call(hooks.coalesce.as_ref(), &quote!(fn(&mut Self, &::nodetype::coalesce::Stored<'_>)), &quote!(self, stored));
    let [prepare, configure] = [&hooks.prepare, &hooks.configure]
        .map(|hook| call(hook.as_ref(), &quote!(fn(&Self, &mut ::nodetype::Node)), &quote!(self, node)));
    let check = call(
        hooks.check.as_ref(),
        &quote!(fn(&Self, &::nodetype::Node, &mut ::nodetype::Problems)),
        &quote!(self, node, problems),
    );
    quote! {
        #[automatically_derived]
        impl ::nodetype::Options for #name {
            fn describe(form: &mut ::nodetype::options::Form) {
                #(#described)*
                #(form.system_columns.push(#system_columns);)*
            }

            fn value_mut(&mut self, name: &str) -> ::core::option::Option<&mut dyn ::nodetype::options::OptionValue> {
                match name {
                    #(#own,)*
                    _ => ::core::option::Option::None #(.or(::nodetype::Options::value_mut(&mut self.#groups, name)))*,
                }
            }

            fn hidden(&self, node: &::nodetype::Node, shown: bool, hidden: &mut ::std::vec::Vec<&'static str>) {
                #(#hidden)*
            }

            fn read_coalesce(&mut self, stored: &::nodetype::coalesce::Stored<'_>) {
                #(::nodetype::Options::read_coalesce(&mut self.#groups, stored);)*
                #coalesce
            }

            fn prepare(&self, node: &mut ::nodetype::Node) {
                #(::nodetype::Options::prepare(&self.#groups, node);)*
                #prepare
            }

            fn configure(&self, node: &mut ::nodetype::Node) {
                #(::nodetype::Options::configure(&self.#groups, node);)*
                #configure
            }

            fn check(&self, node: &::nodetype::Node, problems: &mut ::nodetype::Problems) {
                #(::nodetype::Options::check(&self.#groups, node, problems);)*
                #check
            }
        }
    }
}

/// Calls the author's function through a pointer, so that a wrong signature is shown beside the right one.
fn call(function: Option<&Expr>, signature: &TokenStream, arguments: &TokenStream) -> Option<TokenStream> {
    function.map(|function| quote!({ let function: #signature = #function; function(#arguments) }))
}

fn describe(field: &Field) -> TokenStream {
    let Field { ty, group, visible_if, role, .. } = field;
    let rule = match visible_if {
        Some(Rule { data, .. }) => quote!(::core::option::Option::Some(#data)),
        None => quote!(::core::option::Option::None),
    };
    match role {
        Role::Option { title, description, required, structural, .. } => {
            let name = field.key();
            quote! {
                form.fields.push(::nodetype::options::Field {
                    group: #group,
                    required: #required,
                    structural: #structural,
                    visible_if: #rule,
                    ..::nodetype::options::Field::new::<#ty>(#name, #title, #description)
                });
            }
        }
        Role::Flatten { restrictions, omitted, .. } => {
            let restrictions = restrictions.iter().map(|(options, Rule { data, .. })| {
                let options = keys(options);
                quote!(form.restrict(&#options, &#data);)
            });
            let omitted = keys(omitted);
            quote!(form.flatten::<#ty>(#group, #rule.as_ref(), &#omitted); #(#restrictions)*)
        }
    }
}

fn keys(options: &[OptionPath]) -> TokenStream {
    let keys = options.iter().map(|option| option.name.unraw().to_string());
    quote!([#(#keys),*])
}

fn hide(field: &Field) -> TokenStream {
    let name = &field.name;
    let shown = match &field.visible_if {
        Some(Rule { predicate, .. }) => quote!((shown && { #predicate })),
        None => quote!(shown),
    };
    let Role::Flatten { restrictions, omitted, .. } = &field.role else {
        let key = field.key();
        return quote!(if !#shown { hidden.push(#key); });
    };
    // Naming the fields makes the compiler check that the group has them.
    let named = restrictions.iter().flat_map(|(options, _)| options).chain(omitted);
    let named = named.map(|OptionPath { within, name }| quote!(#(#within.)* #name));
    let restrictions = restrictions.iter().map(|(options, Rule { predicate, .. })| {
        let keys = keys(options);
        quote!(if !(#predicate) { hidden.extend(#keys); })
    });
    // The type may have an option of its own under an omitted name.
    let omitted = keys(omitted);
    quote! {
        #(let _ = &self.#name.#named;)*
        let first = hidden.len();
        ::nodetype::Options::hidden(&self.#name, node, #shown, hidden);
        hidden.extract_if(first.., |key| #omitted.contains(key)).for_each(::core::mem::drop);
        #(#restrictions)*
    }
}

fn node_type(ident: &Ident, node: &Node) -> TokenStream {
    let Node { name, title, noun, description, create_as, is_source, view, stages, coalesce } = node;
    let signature = quote!(fn(&Self, &::nodetype::Context<'_>) -> ::nodetype::Sql);
    let view = call(view.as_ref(), &signature, &quote!(self, context)).into_iter();
    let stages = stages.iter().map(|stage| {
        let (name, when) = (&stage.name, stage.when.as_ref().map_or(quote!(true), |rule| rule.predicate.clone()));
        let body = match &stage.emitter {
            Emitter::Function(function) => {
                call(Some(function), &quote!(fn(&Self, &mut ::nodetype::Load<'_>)), &quote!(self, load))
            }
            Emitter::Sql(statement) => Some(quote!(let statement = #statement; load.write(statement);)),
        };
        quote!(if #when { load.stage(#name); #body })
    });
    quote! {
        #[automatically_derived]
        impl ::nodetype::NodeType for #ident {
            fn info() -> ::nodetype::TypeInfo {
                ::nodetype::TypeInfo {
                    name: #name.into(),
                    title: #title.into(),
                    noun: #noun.into(),
                    version: ::core::option_env!("CARGO_PKG_VERSION").unwrap_or_default().into(),
                    description: #description.into(),
                    create_as: ::std::vec![#(::nodetype::CreateAs::#create_as),*],
                    is_source: #is_source,
                    is_template: false,
                    coalesce: ::std::vec![#(#coalesce),*],
                }
            }

            #(fn view(&self, context: &::nodetype::Context<'_>) -> ::nodetype::Sql #view)*

            fn load(&self, load: &mut ::nodetype::Load<'_>) {
                let node = load.node;
                #(#stages)*
            }
        }
    }
}
