//! The values of the placeholders of a `#[stage]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Ident, Type};

use crate::errors::{Errors, unknown};
use crate::parse::{Field, Role, SystemColumn};
use crate::snowflake;
use crate::template::Template;

const INTEGERS: [&str; 10] = ["u8", "u16", "u32", "u64", "usize", "i8", "i16", "i32", "i64", "i128"];

struct Placeholder {
    name: String,
    /// An expression over `self`, `load` and `node`.
    value: TokenStream,
    /// SQL of the same form, for the parser.
    stand_in: String,
}

/// The placeholders of a type's stages. An option shadows a system column, which shadows a built-in name.
pub struct Placeholders(Vec<Placeholder>);

impl Placeholders {
    pub fn new(fields: &[Field], system_columns: &[SystemColumn]) -> Self {
        let named = |name: &str, value| Placeholder { name: name.to_owned(), value, stand_in: format!("\"{name}\"") };
        let options = fields.iter().map(|field| {
            let name = &field.name;
            let option = named(&field.key(), quote!(self.#name));
            Placeholder { stand_in: get_sample_literal(field).map_or(option.stand_in, str::to_owned), ..option }
        });
        let roles = system_columns
            .iter()
            .map(|SystemColumn { role, .. }| named(&role.value(), quote!(node.find_system_column(#role))));
        let source = named("source", quote!(::nodetype::sql!("(\n{query}\n)", query = load.source())));
        let built_in = [
            named("this", quote!(load.this())),
            named("now", quote!(load.now())),
            Placeholder { stand_in: "(SELECT 1)".to_owned(), ..source },
            named("columns", quote!(::nodetype::sql::list(node.selected_columns()))),
            named("targets", quote!(load.targets())),
            named("values", quote!(load.values())),
        ];
        Self(options.chain(roles).chain(built_in).collect())
    }

    fn find(&self, name: &Ident) -> Option<&Placeholder> {
        self.0.iter().find(|known| name == &known.name)
    }

    /// Returns an expression that builds the statement, if `template` is valid.
    pub fn statement(&self, template: &Template, errors: &mut Errors) -> Option<TokenStream> {
        let known: Vec<&str> = self.0.iter().map(|known| known.name.as_str()).collect();
        let mut unknown_names: Vec<&Ident> = template.names().filter(|name| self.find(name).is_none()).collect();
        unknown_names.sort();
        unknown_names.dedup();
        for name in &unknown_names {
            errors.add(&template.literal, unknown("placeholder", &name.to_string(), &known));
        }
        let stand_in =
            |name: &Ident| self.find(name).map_or_else(|| format!("\"{name}\""), |known| known.stand_in.clone());
        errors.keep(snowflake::check_statement(template, stand_in))?;
        unknown_names
            .is_empty()
            .then(|| template.expand(|name| self.find(name).map(|known| known.value.clone()).unwrap_or_default()))
    }
}

/// Returns a sample literal for `field`, because clauses such as `LIMIT` and `INTERVAL` accept only literals.
fn get_sample_literal(field: &Field) -> Option<&'static str> {
    let (Role::Option { .. }, Type::Path(ty)) = (&field.role, &field.ty) else { return None };
    match ty.path.segments.last()?.ident.to_string().as_str() {
        "String" => Some("'text'"),
        name => INTEGERS.contains(&name).then_some("1"),
    }
}
