//! Digests of text that is compared later but must not be stored, as a rendered template may contain a secret.

use nodetype::Sql;
use nodetype::sql::{TokenKind, tokenize_code};
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

/// The first 128 bits of a SHA-256, in hex.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Digest(String);

impl Digest {
    pub fn of<T: AsRef<[u8]>>(parts: impl IntoIterator<Item = T>) -> Self {
        let mut hasher = Sha256::new();
        for part in parts {
            hasher.update((part.as_ref().len() as u64).to_le_bytes());
            hasher.update(part);
        }
        let bits = hasher.finalize().iter().take(16).fold(0_u128, |bits, byte| bits << 8 | u128::from(*byte));
        Self(format!("{bits:032x}"))
    }

    pub fn from_statements<'a>(statements: impl IntoIterator<Item = &'a Sql>) -> Self {
        Self::of(statements.into_iter().map(Sql::as_str))
    }

    /// Returns a digest of `expressions` that ignores formatting and the spelling of names and keywords.
    pub fn from_expressions<'a>(expressions: impl IntoIterator<Item = &'a Sql>) -> Self {
        let tokens = expressions.into_iter().flat_map(|expression| tokenize_code(expression.as_str()));
        Self::of(tokens.filter(|token| !token.is(",")).map(|token| match token.kind {
            TokenKind::Word => token.text.to_ascii_uppercase(),
            TokenKind::QuotedName => token.text.trim_matches('"').to_owned(),
            _ => token.text.to_owned(),
        }))
    }
}

impl AsRef<[u8]> for Digest {
    fn as_ref(&self) -> &[u8] {
        self.0.as_bytes()
    }
}
