//! A `visible_if` or `when` expression, as a Rust predicate and as a `Rule`.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{BinOp, Expr, ExprField, ExprLit, ExprMethodCall, Ident, Lit, LitStr, Member, UnOp};

use crate::errors::{Errors, unknown};

const GRAMMAR: &str = "a rule is made of `&&`, `||` and `!` over `flag`, `option == Value`, `option != Value`, \
    `option.is_some()`, `option.is_none()`, `option.is_empty()`, `node.has_several_sources()` and `node.is_time(option)`";

pub struct Rule {
    /// A `bool` expression over `self` and `node`.
    pub predicate: TokenStream,
    /// The same as a `nodetype::options::Rule`.
    pub data: TokenStream,
}

impl Rule {
    pub fn parse(expr: &Expr, fields: &[String], errors: &mut Errors) -> Option<Self> {
        let (predicate, data) = match expr {
            Expr::Paren(inner) => {
                let Self { predicate, data } = Self::parse(&inner.expr, fields, errors)?;
                (quote!((#predicate)), data)
            }
            Expr::Unary(unary) if matches!(unary.op, UnOp::Not(_)) => {
                let Self { predicate, data } = Self::parse(&unary.expr, fields, errors)?;
                (quote!(!#predicate), quote!((!#data)))
            }
            Expr::Binary(binary) if matches!(binary.op, BinOp::And(_) | BinOp::Or(_)) => {
                let [left, right] = [&binary.left, &binary.right].map(|side| Self::parse(side, fields, errors));
                let (left, op, right) = (left?, binary.op, right?);
                let combine = if matches!(op, BinOp::And(_)) { quote!(and) } else { quote!(or) };
                let [one, two, first, second] = [left.predicate, right.predicate, left.data, right.data];
                (quote!(#one #op #two), quote!(::nodetype::options::Rule::#combine(#first, #second)))
            }
            test => return errors.keep(Self::test(test, fields)),
        };
        Some(Self { predicate, data })
    }

    /// Parses a test of one option, or of the node.
    fn test(expr: &Expr, fields: &[String]) -> syn::Result<Self> {
        let rule = quote!(::nodetype::options::Rule);
        let (predicate, data) = match expr {
            Expr::Binary(binary) if matches!(binary.op, BinOp::Eq(_) | BinOp::Ne(_)) => {
                let ((option, name), op, value) = (option(&binary.left, fields)?, binary.op, &binary.right);
                if self::option(value, fields).is_ok() {
                    return Err(syn::Error::new_spanned(
                        value,
                        "a rule compares an option with a value, not with another",
                    ));
                }
                let (typed, json) = match &**value {
                    Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => (from_text(text), quote!(#text.into())),
                    _ => (quote!(#value), quote!(::nodetype::options::OptionValue::to_json(&#value))),
                };
                // As items of one array, mismatched types cause one compile error, where `==` would cause two.
                let typed = quote_spanned!(value.span()=> &#typed);
                let predicate = quote!(({ let [option, value] = [&#option, #typed]; option #op value }));
                let is = quote!(#rule::Is(#name, #json));
                (predicate, if matches!(op, BinOp::Eq(_)) { is } else { quote!((!#is)) })
            }
            Expr::MethodCall(call) if is_name(&call.receiver, "node") => return parse_node_predicate(call, fields),
            Expr::MethodCall(call) if call.args.is_empty() => {
                let ((option, name), method) = (option(&call.receiver, fields)?, &call.method);
                let data = match method.to_string().as_str() {
                    "is_some" => quote!(#rule::IsSet(#name)),
                    "is_none" | "is_empty" => quote!((!#rule::IsSet(#name))),
                    _ => return Err(syn::Error::new_spanned(method, GRAMMAR)),
                };
                (quote!(#option.#method()), data)
            }
            flag => {
                let (option, name) = option(flag, fields)?;
                // The type annotation makes the compiler report an option that is not a `bool`, also after `!`.
                let flag = quote!(({ let toggle: bool = #option; toggle }));
                (flag, quote!(#rule::Is(#name, ::nodetype::options::Value::Bool(true))))
            }
        };
        Ok(Self { predicate, data })
    }
}

/// Returns an expression that converts the string literal `text` to the option's type.
pub fn from_text(text: &LitStr) -> TokenStream {
    quote_spanned!(text.span()=> ::nodetype::options::FromText::from_text(#text))
}

fn is_name(expr: &Expr, name: &str) -> bool {
    matches!(expr, Expr::Path(path) if path.path.is_ident(name))
}

/// Parses a predicate on the node, which a schema can describe but not evaluate.
fn parse_node_predicate(call: &ExprMethodCall, fields: &[String]) -> syn::Result<Rule> {
    let (method, rule) = (&call.method, quote!(::nodetype::options::Rule));
    let (arguments, data) = match (method.to_string().as_str(), call.args.first(), call.args.len()) {
        ("has_several_sources", None, _) => (TokenStream::new(), quote!(#rule::Fact("the node has several sources"))),
        ("is_time", Some(column), 1) => {
            let (option, name) = option(column, fields)?;
            (quote!(&#option), quote!(#rule::IsSet(#name).and(#rule::Fact("is a date or timestamp column"))))
        }
        _ => return Err(syn::Error::new_spanned(call, GRAMMAR)),
    };
    Ok(Rule { predicate: quote!(node.#method(#arguments)), data })
}

/// Returns the field that a path such as `load.create_as` names, and the option's key.
fn option(expr: &Expr, fields: &[String]) -> syn::Result<(TokenStream, String)> {
    match expr {
        Expr::Path(path) => {
            let name: &Ident = path.path.get_ident().ok_or_else(|| syn::Error::new_spanned(expr, GRAMMAR))?;
            if !fields.contains(&name.to_string()) {
                return Err(syn::Error::new_spanned(name, unknown("field", &name.to_string(), fields)));
            }
            // Errors then point at the field, while `self` still means the generated function's.
            let this = Ident::new("self", Span::call_site().located_at(name.span()));
            Ok((quote_spanned!(expr.span()=> #this.#name), name.unraw().to_string()))
        }
        Expr::Field(ExprField { base, member: Member::Named(member), .. }) => {
            let (group, _) = option(base, fields)?;
            Ok((quote!(#group.#member), member.unraw().to_string()))
        }
        _ => Err(syn::Error::new_spanned(expr, GRAMMAR)),
    }
}
