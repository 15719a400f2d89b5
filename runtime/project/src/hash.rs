//! An approximation of Coalesce's hash function.

use nodetype::{Problem, Sql, sql};

/// Returns the hash of `inputs`. Coalesce does not publish its formula: this is the most likely one, and is unverified.
pub fn build_hash(algorithm: &str, inputs: impl IntoIterator<Item = Sql>) -> Result<Sql, Problem> {
    let parts = inputs.into_iter().map(|input| sql!("NVL(CAST({input} AS VARCHAR), 'null')"));
    let text = Some(sql::join(" || '||' || ", parts)).filter(|text| !text.is_empty()).unwrap_or_else(|| sql!("NULL"));
    match algorithm.to_ascii_uppercase().as_str() {
        "MD5" => Ok(sql!("MD5({text})")),
        "SHA1" | "" => Ok(sql!("SHA1({text})")),
        "SHA256" | "SHA2" => Ok(sql!("SHA2({text}, 256)")),
        other => Err(Problem::new(format!("unknown hash algorithm `{other}`")).help("choose MD5, SHA1 or SHA256")),
    }
}
