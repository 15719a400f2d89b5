//! Translated functions against independent implementations, on generated input.

use nodetype::sql;
use nodetype_sql::{parse_ddl, translate_statement};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use sha2::{Digest, Sha224, Sha384, Sha512};

use crate::database::Database;

thread_local! {
    static DATABASE: Database = Database::new().unwrap();
}

fn run(query: &str) -> String {
    DATABASE.with(|database| database.run(query).unwrap())
}

fn config(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

/// Formats `unscaled / 10^scale` as a decimal.
fn format_decimal(unscaled: i128, scale: usize) -> String {
    let digits = format!("{:01$}", unscaled.abs(), scale + 1);
    let (whole, fraction) = digits.split_at(digits.len() - scale);
    format!("{}{whole}{}{fraction}", if unscaled < 0 { "-" } else { "" }, if scale > 0 { "." } else { "" })
}

fn encode_hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Generates divisors. Products of twos and fives produce quotients that are exact rounding ties.
fn divisor() -> impl Strategy<Value = i128> {
    prop_oneof![1..1_000_000_i128, (0..12_u32, 0..9_u32).prop_map(|(twos, fives)| 2_i128.pow(twos) * 5_i128.pow(fives))]
}

proptest! {
    #![proptest_config(config(100))]

    #[test]
    fn division_is_exact(dividend: i64, shift in 0..60_u32, divisor in divisor(), left in 0..5_usize, right in 0..5_usize) {
        let (dividend, scale) = (i128::from(dividend >> shift), left + 6);
        let scaled = dividend.abs() * 10_i128.pow(u32::try_from(6 + right).unwrap());
        let quotient = dividend.signum() * ((2 * scaled + divisor) / (2 * divisor));
        let query = format!("SELECT {} / {}", format_decimal(dividend, left), format_decimal(divisor, right));
        prop_assert_eq!(run(&query), format_decimal(quotient, scale));
    }

    /// Trailing zeros increase the scale without changing the value.
    #[test]
    fn many_decimals_do_not_overflow(left: i32, right: i32, left_scale in 12..28_usize, right_scale in 12..28_usize) {
        prop_assume!(right.unsigned_abs() > 1000);
        let (left, right) = (i128::from(left), i128::from(right));
        let power = |exponent: usize| 10_i128.pow(u32::try_from(exponent).unwrap());
        let rounded = |numerator: i128, denominator: i128| (2 * numerator + numerator.signum() * denominator.abs()) / (2 * denominator);
        let (one, two) = (format_decimal(left * power(left_scale - 3), left_scale), format_decimal(right * power(right_scale - 9), right_scale));
        let (scale, quotient) = (left_scale.max(right_scale), rounded(left * power(left_scale), right));
        let expected = [format_decimal(left * right * power(scale - 12), scale), format_decimal(quotient, left_scale)];
        prop_assert_eq!(run(&format!("SELECT {one} * {two}, {one} / ({two} * 1000000)")), expected.join("|"));
    }

    #[test]
    fn string_literals_round_trip(text in "[a$1'\"\\\\%{}@\n\u{0}é😀 ]{0,8}") {
        let query = sql!("SELECT HEX_ENCODE(GET(OBJECT_CONSTRUCT('k', NULLIF({text}, 'no')), 'k')::VARCHAR(8), 0)");
        prop_assert_eq!(run(query.as_str()), encode_hex(text.as_bytes()));
    }

    /// Mutates real statements by deleting or repeating a token range.
    #[test]
    fn no_statement_panics(lines in prop::collection::vec(any::<[prop::sample::Index; 3]>(), 30)) {
        let statements: Vec<_> = [include_str!("cases/ddl.txt"), include_str!("cases/text.sql"), include_str!("cases/variants.sql")]
            .iter().flat_map(|file| file.lines()).filter_map(|line| Some(line.split_once(" ==>")?.0)).collect();
        for [line, end, start] in lines {
            let tokens: Vec<_> = sql::tokenize(statements[line.index(statements.len())]).map(|token| token.text).collect();
            let broken = [&tokens[..end.index(tokens.len())], &tokens[start.index(tokens.len())..]].concat().concat();
            DATABASE.with(|database| drop((parse_ddl(&broken), translate_statement(&broken, database))));
        }
    }
}

#[test]
fn long_digests_agree_with_a_library_across_block_sizes() {
    let texts = || [0, 55, 56, 111, 112, 300].map(|length| "x".repeat(length)).into_iter();
    let rows = sql::list(texts().map(|text| sql!("({text})")));
    let digests = |text: String| {
        [encode_hex(&Sha224::digest(&text)), encode_hex(&Sha384::digest(&text)), encode_hex(&Sha512::digest(&text))]
            .join("|")
    };
    let query = sql!("SELECT SHA2($1, 224), SHA2($1, 384), SHA2($1, 512) FROM VALUES {rows} ORDER BY LENGTH($1)");
    assert_eq!(run(query.as_str()), texts().map(digests).collect::<Vec<_>>().join(";"));
}
