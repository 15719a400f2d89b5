//! `sql!("...", name = value)`.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::parse::{Parse, ParseStream};
use syn::{Expr, Ident, Token};

use crate::template::Template;

pub struct Call {
    template: Template,
    arguments: Vec<(Ident, Expr)>,
}

impl Parse for Call {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let template = Template::parse(&input.parse()?)?;
        let mut arguments = Vec::new();
        while input.parse::<Option<Token![,]>>()?.is_some() && !input.is_empty() {
            let name = input.parse()?;
            input.parse::<Token![=]>()?;
            arguments.push((name, input.parse()?));
        }
        Ok(Self { template, arguments })
    }
}

impl Call {
    pub fn expand(&self) -> syn::Result<TokenStream> {
        let Self { template, arguments } = self;
        if let Some((unused, _)) = arguments.iter().find(|(name, _)| template.names().all(|used| used != name)) {
            return Err(syn::Error::new(unused.span(), format!("the SQL has no placeholder `{{{unused}}}`")));
        }
        // Arguments get names of their own, so that each is evaluated once and none hides a variable from the next.
        let binding = |name: &Ident| format_ident!("argument_{name}", span = Span::mixed_site());
        let (bindings, values): (Vec<_>, Vec<_>) = arguments.iter().map(|(name, value)| (binding(name), value)).unzip();
        let body = template.expand(|name| {
            let name = if arguments.iter().any(|(given, _)| given == name) { &binding(name) } else { name };
            quote!(#name)
        });
        Ok(if arguments.is_empty() { body } else { quote!(match (#(&#values,)*) { (#(#bindings,)*) => #body }) })
    }
}
