//! The SHA-2 digests that DuckDB lacks, written out in SQL after FIPS 180-4. They are exact, and slow.

use crate::translate::value::list;

/// The first 64 bits after the point of the cube roots of the first 80 primes.
#[rustfmt::skip]
const ROUND_CONSTANTS: [u64; 80] = [
    0x428a2f98d728ae22, 0x7137449123ef65cd, 0xb5c0fbcfec4d3b2f, 0xe9b5dba58189dbbc, 0x3956c25bf348b538,
    0x59f111f1b605d019, 0x923f82a4af194f9b, 0xab1c5ed5da6d8118, 0xd807aa98a3030242, 0x12835b0145706fbe,
    0x243185be4ee4b28c, 0x550c7dc3d5ffb4e2, 0x72be5d74f27b896f, 0x80deb1fe3b1696b1, 0x9bdc06a725c71235,
    0xc19bf174cf692694, 0xe49b69c19ef14ad2, 0xefbe4786384f25e3, 0x0fc19dc68b8cd5b5, 0x240ca1cc77ac9c65,
    0x2de92c6f592b0275, 0x4a7484aa6ea6e483, 0x5cb0a9dcbd41fbd4, 0x76f988da831153b5, 0x983e5152ee66dfab,
    0xa831c66d2db43210, 0xb00327c898fb213f, 0xbf597fc7beef0ee4, 0xc6e00bf33da88fc2, 0xd5a79147930aa725,
    0x06ca6351e003826f, 0x142929670a0e6e70, 0x27b70a8546d22ffc, 0x2e1b21385c26c926, 0x4d2c6dfc5ac42aed,
    0x53380d139d95b3df, 0x650a73548baf63de, 0x766a0abb3c77b2a8, 0x81c2c92e47edaee6, 0x92722c851482353b,
    0xa2bfe8a14cf10364, 0xa81a664bbc423001, 0xc24b8b70d0f89791, 0xc76c51a30654be30, 0xd192e819d6ef5218,
    0xd69906245565a910, 0xf40e35855771202a, 0x106aa07032bbd1b8, 0x19a4c116b8d2d0c8, 0x1e376c085141ab53,
    0x2748774cdf8eeb99, 0x34b0bcb5e19b48a8, 0x391c0cb3c5c95a63, 0x4ed8aa4ae3418acb, 0x5b9cca4f7763e373,
    0x682e6ff3d6b2b8a3, 0x748f82ee5defb2fc, 0x78a5636f43172f60, 0x84c87814a1f0ab72, 0x8cc702081a6439ec,
    0x90befffa23631e28, 0xa4506cebde82bde9, 0xbef9a3f7b2c67915, 0xc67178f2e372532b, 0xca273eceea26619c,
    0xd186b8c721c0c207, 0xeada7dd6cde0eb1e, 0xf57d4f7fee6ed178, 0x06f067aa72176fba, 0x0a637dc5a2c898a6,
    0x113f9804bef90dae, 0x1b710b35131c471b, 0x28db77f523047d84, 0x32caab7b40c72493, 0x3c9ebe0a15c9bebc,
    0x431d67c49c100d4c, 0x4cc5d4becb3e42b6, 0x597f299cfc657e2a, 0x5fcb6fab3ad6faec, 0x6c44198c4a475817,
];

/// The first 64 fractional bits of the square roots of the first 16 primes.
#[rustfmt::skip]
const INITIAL_WORDS: [u64; 16] = [
    0x6a09e667f3bcc908, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b, 0xa54ff53a5f1d36f1, 0x510e527fade682d1,
    0x9b05688c2b3e6c1f, 0x1f83d9abfb41bd6b, 0x5be0cd19137e2179, 0xcbbb9d5dc1059ed8, 0x629a292a367cd507,
    0x9159015a3070dd17, 0x152fecd8f70e5939, 0x67332667ffc00b31, 0x8eb44a8768581511, 0xdb0c2e0d64f98fa7,
    0x47b5481dbefa4fa4,
];

pub struct Digest {
    bits: usize,
    word_bits: usize,
    rounds: usize,
    /// The index of the initial state in [`INITIAL_WORDS`].
    first_word: usize,
    /// The rotations and shifts of the functions σ0, σ1, Σ0 and Σ1.
    mixes: [[usize; 3]; 4],
}

pub const SHA224: Digest = Digest {
    bits: 224,
    word_bits: 32,
    rounds: 64,
    first_word: 8,
    mixes: [[7, 18, 3], [17, 19, 10], [2, 13, 22], [6, 11, 25]],
};
pub const SHA384: Digest = Digest { bits: 384, first_word: 8, ..SHA512 };
pub const SHA512: Digest = Digest {
    bits: 512,
    word_bits: 64,
    rounds: 80,
    first_word: 0,
    mixes: [[1, 8, 7], [19, 61, 6], [28, 34, 39], [14, 18, 41]],
};

impl Digest {
    /// Builds the template for the hex digest of `$1`. Words are 128 bits wide, so sums do not overflow before masking.
    pub fn template(&self) -> String {
        let Self { bits, word_bits, rounds, first_word, mixes: [small0, small1, big0, big1] } = *self;
        let (digits, mask) = (word_bits / 4, u64::MAX >> (64 - word_bits));
        let word = |sql: String| format!("(({sql}) & CAST({mask} AS UHUGEINT))");
        let rotate = |x: &str, by: usize| format!("(({x} >> {by}) | ({x} << {}))", word_bits - by);
        let mix = |x: &str, by: [usize; 3], last: String| {
            word(format!("xor(xor({}, {}), {last})", rotate(x, by[0]), rotate(x, by[1])))
        };
        let small = |x: &str, by: [usize; 3]| mix(x, by, format!("{x} >> {}", by[2]));
        let big = |x: &str, by: [usize; 3]| mix(x, by, rotate(x, by[2]));
        let words = |values: String| format!("CAST([{values}] AS UHUGEINT[])");
        let constants = words(list(ROUND_CONSTANTS.iter().take(rounds).map(|constant| constant >> (64 - word_bits))));
        let initial = words(list(INITIAL_WORDS.iter().skip(first_word).take(8).map(|initial| initial & mask)));

        let (block, length) = (16 * digits, 2 * digits);
        let padded = format!(
            "hex($1) || '80' || repeat('0', {block} - 1 - (length(hex($1)) + 1 + {length}) % {block}) \
             || lpad(hex(length(hex($1)) * 4), {length}, '0')"
        );
        let blocks = format!(
            "list_transform(regexp_extract_all({padded}, '.{{{block}}}'), lambda _b: list_transform(\
             regexp_extract_all(_b, '.{{{digits}}}'), lambda _x: CAST(CAST('0x' || _x AS UBIGINT) AS UHUGEINT)))"
        );
        let next = word(format!("_w[-16] + {} + _w[-7] + {}", small("_w[-15]", small0), small("_w[-2]", small1)));
        let schedule =
            format!("list_reduce(repeat([{}], {}), lambda _w, _u: _w || [{next}], _m)", words("0".into()), rounds - 16);
        let inputs = format!("list_transform(list_zip({schedule}, {constants}), lambda _p: [_p[1] + _p[2]])");
        let first = format!("_s[8] + {} + xor(_s[7], _s[5] & xor(_s[6], _s[7])) + _k[1]", big("_s[5]", big1));
        let second = format!("{} + ((_s[1] & _s[2]) | (_s[3] & (_s[1] | _s[2])))", big("_s[1]", big0));
        let (a, e) = (word(format!("{first} + {second}")), word(format!("_s[4] + {first}")));
        let compressed =
            format!("list_reduce({inputs}, lambda _s, _k: [{a}, _s[1], _s[2], _s[3], {e}, _s[5], _s[6], _s[7]], _h)");
        let added = format!("list_transform(list_zip(_h, {compressed}), lambda _q: {})", word("_q[1] + _q[2]".into()));
        format!(
            "left(lower(array_to_string(list_transform(list_reduce({blocks}, lambda _h, _m: {added}, {initial}), \
             lambda _y: lpad(hex(CAST(_y AS UBIGINT)), {digits}, '0')), '')), {})",
            bits / 4
        )
    }
}
