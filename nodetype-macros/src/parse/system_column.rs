//! `#[system_column(...)]`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Attribute, LitStr};

use super::{Arguments, constant_fields, named};
use crate::errors::Errors;
use crate::snowflake;

pub struct SystemColumn {
    name: LitStr,
    pub role: LitStr,
    /// The other fields of its struct literal.
    rest: TokenStream,
}

impl SystemColumn {
    pub fn parse_all(attributes: &[Attribute], errors: &mut Errors) -> Vec<Self> {
        let mut columns: Vec<Self> = Vec::new();
        for attribute in named(attributes, "system_column") {
            let Some(column) = Self::parse(attribute, errors) else { continue };
            let (name, role) = (column.name.value(), column.role.value());
            if columns.iter().any(|earlier| earlier.name.value().eq_ignore_ascii_case(&name)) {
                errors.add(&column.name, format!("there is a system column `{name}` already; rename one"));
            } else if columns.iter().any(|earlier| earlier.role.value() == role) {
                errors.add(&column.role, format!("another system column has the role `{role}`; change one"));
            }
            columns.push(column);
        }
        columns
    }

    fn parse(attribute: &Attribute, errors: &mut Errors) -> Option<Self> {
        let mut arguments = Arguments::of([attribute], errors);
        let name = arguments.required_text("name", attribute, "a system column needs `name = \"...\"`");
        let role = arguments.text("role");
        let sql_type =
            arguments.text("sql_type").filter(|text| arguments.errors.keep(snowflake::check_type(text)).is_some());
        let value =
            arguments.text("value").filter(|text| arguments.errors.keep(snowflake::check_value(text)).is_some());
        let (sql_type, value) = (sql_type.iter(), value.iter());
        let plain = constant_fields(
            arguments,
            &["description", "coalesce", "replaces"],
            &["identity", "in_views", "inherited"],
        );
        let name = name?;
        let role = role.unwrap_or_else(|| LitStr::new(&name.value().to_lowercase(), name.span()));
        Some(Self { name, role, rest: quote!(#(sql_type: #sql_type,)* #(value: #value,)* #plain) })
    }
}

impl ToTokens for SystemColumn {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let Self { name, role, rest } = self;
        tokens.extend(
            quote!(::nodetype::SystemColumn { name: #name, role: #role, #rest ..::nodetype::SystemColumn::DEFAULT }),
        );
    }
}
