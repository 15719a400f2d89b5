//! The `key = value` arguments of an attribute. Each is consumed once, and any remaining argument is an error.

use std::fmt::Display;

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::parse::{Parse, ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Attribute, Expr, Ident, LitStr, Token};

use super::OptionPath;
use crate::errors::{Errors, is_near, unknown};

/// `key`, `key = value` or `key(...)`; a leading string is the argument `name`.
struct Argument {
    /// The groups before the key, as in `snowflake.grants`.
    within: Vec<Ident>,
    key: Ident,
    value: Option<Expr>,
    list: Option<TokenStream>,
}

impl Parse for Argument {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        if input.peek(LitStr) {
            let key = Ident::new("name", input.span());
            return Ok(Self { within: Vec::new(), key, value: Some(input.parse()?), list: None });
        }
        let mut argument = Self { within: Vec::new(), key: input.parse()?, value: None, list: None };
        while input.parse::<Option<Token![.]>>()?.is_some() {
            argument.within.push(std::mem::replace(&mut argument.key, input.parse()?));
        }
        if input.parse::<Option<Token![=]>>()?.is_some() {
            argument.value = Some(input.parse()?);
        } else if input.peek(syn::token::Paren) {
            let content;
            syn::parenthesized!(content in input);
            argument.list = Some(content.parse()?);
        }
        Ok(argument)
    }
}

impl Argument {
    fn into_name(self, errors: &mut Errors) -> Ident {
        let Self { key, value, list, .. } = self;
        if value.is_some() || list.is_some() {
            errors.add(&key, format!("`{key}` takes no value; write just `{key}`"));
        }
        key
    }

    fn into_assignment(self, errors: &mut Errors) -> Option<(Ident, Expr)> {
        let Self { key, value, .. } = self;
        if value.is_none() {
            errors.add(&key, format!("`{key}` needs a value; write `{key} = ...`"));
        }
        Some((key, value?))
    }
}

fn repeated(key: impl Display) -> String {
    format!("`{key}` is given twice; remove one")
}

pub struct Arguments<'e> {
    given: Vec<Argument>,
    known: Vec<&'static str>,
    /// A list did not parse, so any key may be in it.
    is_partial: bool,
    pub errors: &'e mut Errors,
}

impl<'e> Arguments<'e> {
    /// Parses the combined arguments of `attributes`.
    pub fn of<'a>(attributes: impl IntoIterator<Item = &'a Attribute>, errors: &'e mut Errors) -> Self {
        let lists: Vec<_> =
            attributes.into_iter().filter_map(|attribute| errors.keep(attribute.meta.require_list())).collect();
        Self::within(lists.into_iter().map(|list| list.tokens.clone()), errors)
    }

    /// Parses the combined arguments of `lists`.
    pub fn within(lists: impl IntoIterator<Item = TokenStream>, errors: &'e mut Errors) -> Self {
        let parse = |tokens| errors.keep(Punctuated::<Argument, Token![,]>::parse_terminated.parse2(tokens));
        let parsed: Vec<_> = lists.into_iter().map(parse).collect();
        let is_partial = parsed.iter().any(Option::is_none);
        Self { given: parsed.into_iter().flatten().flatten().collect(), known: Vec::new(), is_partial, errors }
    }

    fn take_all(&mut self, key: &'static str) -> Vec<Argument> {
        self.known.push(key);
        self.given.extract_if(.., |argument| argument.key == key && argument.within.is_empty()).collect()
    }

    fn take(&mut self, key: &'static str) -> Option<Argument> {
        let mut found = self.take_all(key).into_iter();
        let first = found.next();
        found.for_each(|repeat| self.errors.add(repeat.key, repeated(key)));
        first
    }

    pub fn flag(&mut self, key: &'static str) -> bool {
        self.take(key).map(|argument| argument.into_name(self.errors)).is_some()
    }

    pub fn expr(&mut self, key: &'static str) -> Option<Expr> {
        self.take(key)?.into_assignment(self.errors).map(|(_, value)| value)
    }

    pub fn text(&mut self, key: &'static str) -> Option<LitStr> {
        let value = self.expr(key)?;
        let text = syn::parse2(value.to_token_stream());
        self.errors
            .keep(text.map_err(|_| syn::Error::new_spanned(value, format!("write `{key} = \"...\"`, in quotes"))))
    }

    /// Returns whether `key` is present and not yet consumed.
    pub fn has(&self, key: &str) -> bool {
        self.given.iter().any(|argument| argument.key == key)
    }

    /// Reports `message` if `key` is missing, unless a misspelling of it will be reported.
    pub fn require(&mut self, key: &str, at: impl ToTokens, message: &str) {
        if !self.is_partial && !self.given.iter().any(|argument| is_near(&argument.key.to_string(), key)) {
            self.errors.add(at, message);
        }
    }

    pub fn required_text(&mut self, key: &'static str, at: impl ToTokens, message: &str) -> Option<LitStr> {
        self.require(key, at, message);
        self.text(key)
    }

    /// Returns the tokens inside the parentheses of each `key(...)`.
    pub fn lists(&mut self, key: &'static str) -> Vec<TokenStream> {
        let found = self.take_all(key);
        for argument in found.iter().filter(|argument| argument.list.is_none()) {
            self.errors.add(&argument.key, format!("`{key}` needs a list; write `{key}(...)`"));
        }
        found.into_iter().filter_map(|argument| argument.list).collect()
    }

    /// Consumes the remaining arguments, whose keys are user-defined names.
    fn rest(&mut self) -> Vec<Argument> {
        let mut distinct: Vec<Argument> = Vec::new();
        for argument in std::mem::take(&mut self.given) {
            match distinct.iter().any(|earlier| earlier.key == argument.key) {
                true => self.errors.add(&argument.key, repeated(&argument.key)),
                false => distinct.push(argument),
            }
        }
        distinct
    }

    /// Returns the remaining arguments as bare names.
    pub fn names(mut self) -> Vec<Ident> {
        self.rest().into_iter().map(|argument| argument.into_name(self.errors)).collect()
    }

    /// Returns the remaining arguments as paths to a group's options.
    pub fn paths(mut self) -> Vec<OptionPath> {
        let arguments = self.rest().into_iter();
        arguments
            .map(|argument| OptionPath { within: argument.within.clone(), name: argument.into_name(self.errors) })
            .collect()
    }

    /// Returns the remaining arguments as `name = value` pairs.
    pub fn assignments(mut self) -> Vec<(Ident, Expr)> {
        self.rest().into_iter().filter_map(|argument| argument.into_assignment(self.errors)).collect()
    }

    pub fn finish(self) {
        for argument in self.given {
            self.errors.add(&argument.key, unknown("argument", &argument.key.to_string(), &self.known));
        }
    }
}
