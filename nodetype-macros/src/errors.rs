//! Collects errors, so that one compile shows them all.

use std::fmt::Display;

use proc_macro2::TokenStream;
use quote::ToTokens;

#[derive(Default)]
pub struct Errors(Option<syn::Error>);

impl Errors {
    pub fn add(&mut self, at: impl ToTokens, message: impl Display) {
        self.keep::<()>(Err(syn::Error::new_spanned(at, message)));
    }

    /// Returns the value of `result`, or records its error and returns `None`.
    pub fn keep<T>(&mut self, result: syn::Result<T>) -> Option<T> {
        result
            .map_err(|error| match &mut self.0 {
                Some(earlier) => earlier.combine(error),
                none => *none = Some(error),
            })
            .ok()
    }

    pub fn into_compile_errors(self) -> TokenStream {
        self.0.map(syn::Error::into_compile_error).unwrap_or_default()
    }
}

/// Returns whether `written` equals `meant` or is a likely typo of it.
pub fn is_near(written: &str, meant: &str) -> bool {
    strsim::osa_distance(written, meant) <= written.len().div_ceil(3)
}

/// Returns the error message for `written`, with the closest of the `known` names or else all of them.
pub fn unknown<S: AsRef<str>>(what: &str, written: &str, known: &[S]) -> String {
    let distance = |candidate: &&str| strsim::osa_distance(written, candidate);
    let known: Vec<&str> = known.iter().map(AsRef::as_ref).collect();
    match known.iter().copied().min_by_key(distance) {
        Some(nearest) if is_near(written, nearest) => {
            format!("unknown {what} `{written}`; did you mean `{nearest}`?")
        }
        Some(_) => format!("unknown {what} `{written}`; expected one of `{}`", known.join("`, `")),
        None => format!("unknown {what} `{written}`"),
    }
}
