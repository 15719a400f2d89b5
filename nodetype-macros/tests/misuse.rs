//! Each file in `ui/` misuses a macro, and its `.stderr` file contains the expected compiler output.
//!
//! After a change of wording or of compiler, `TRYBUILD=overwrite` regenerates the `.stderr` files for review.

#[test]
fn misuse_is_a_compile_error() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
