//! SQL text with `{placeholders}`.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Ident, LitStr};

/// Capacity reserved for each placeholder, so that most statements are built without reallocation.
const BYTES_PER_PLACEHOLDER: usize = 32;

pub struct Template {
    pub literal: LitStr,
    pub pieces: Vec<Piece>,
}

pub enum Piece {
    Text(String),
    /// A name, and the fields to follow from it.
    Placeholder(Ident, Vec<Ident>),
}

impl Template {
    pub fn parse(literal: &LitStr) -> syn::Result<Self> {
        let fail = |message: String| syn::Error::new(literal.span(), message);
        let (source, mut pieces, mut text) = (literal.value(), Vec::new(), String::new());
        let mut rest = source.as_str();
        while let Some(at) = rest.find(['{', '}']) {
            text.push_str(&rest[..at]);
            rest = &rest[at..];
            if rest.starts_with("{{") || rest.starts_with("}}") {
                text.push_str(&rest[..1]);
                rest = &rest[2..];
                continue;
            }
            let Some((inner, after)) = rest.strip_prefix('{').and_then(|open| open.split_once('}')) else {
                return Err(fail("unmatched brace; write `{{` or `}}` for a literal one".to_owned()));
            };
            let ident = |part: &str| match syn::parse_str::<Ident>(part) {
                Err(_) if part == "self" => Ok(Ident::new(part, literal.span())),
                Ok(mut ident) => {
                    ident.set_span(literal.span());
                    Ok(ident)
                }
                Err(_) => Err(fail(format!("`{{{inner}}}` is not a placeholder; write a name, such as `{{key}}`"))),
            };
            let mut path = inner.split('.').map(ident).collect::<syn::Result<Vec<_>>>()?;
            pieces.extend([Piece::Text(std::mem::take(&mut text)), Piece::Placeholder(path.remove(0), path)]);
            rest = after;
        }
        pieces.push(Piece::Text(text + rest));
        Ok(Self { literal: literal.clone(), pieces })
    }

    pub fn names(&self) -> impl Iterator<Item = &Ident> {
        self.pieces.iter().filter_map(|piece| match piece {
            Piece::Placeholder(name, _) => Some(name),
            Piece::Text(_) => None,
        })
    }

    /// Returns an expression that builds the SQL. `value` returns the expression for a placeholder's name.
    pub fn expand(&self, value: impl Fn(&Ident) -> TokenStream) -> TokenStream {
        let out = Ident::new("out", proc_macro2::Span::mixed_site());
        let capacity = self.literal.value().len() + self.names().count() * BYTES_PER_PLACEHOLDER;
        let writes = self.pieces.iter().map(|piece| match piece {
            Piece::Text(text) if text.is_empty() => TokenStream::new(),
            Piece::Text(text) => quote!(#out.push_static(#text);),
            Piece::Placeholder(name, fields) => {
                let value = value(name);
                quote_spanned!(name.span()=> #out.push(&(#value #(.#fields)*));)
            }
        });
        quote!({
            let mut #out = ::nodetype::Sql::with_capacity(#capacity);
            #(#writes)*
            #out
        })
    }
}
