//! Impls for an item that cannot contain options, so that its error is not followed by one for each use of it.

use proc_macro2::TokenStream;
use quote::quote;
use syn::DeriveInput;

use crate::parse::Derive;

pub fn impls(input: &DeriveInput, derive: Derive) -> TokenStream {
    let (name, (parameters, arguments, _)) = (&input.ident, input.generics.split_for_impl());
    let bounds = input.generics.where_clause.iter().flat_map(|clause| &clause.predicates);
    let this = quote!(#name #arguments where Self: 'static + ::core::marker::Send + ::core::marker::Sync, #(#bounds,)*);
    let never = quote!({ ::core::unreachable!() });
    let node_type = (derive == Derive::NodeType)
        .then(|| quote!(impl #parameters ::nodetype::NodeType for #this { fn info() -> ::nodetype::TypeInfo #never }));
    quote! {
        impl #parameters ::core::default::Default for #this {
            fn default() -> Self #never
        }
        impl #parameters ::nodetype::Options for #this {
            fn describe(_: &mut ::nodetype::options::Form) {}
            fn value_mut(&mut self, _: &str) -> ::core::option::Option<&mut dyn ::nodetype::options::OptionValue> #never
        }
        #node_type
    }
}
