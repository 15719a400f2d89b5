//! Templates for the exact quotient and product of the NUMBERs `$1` and `$2`.
//!
//! DuckDB limits an unrounded result to 38 digits, and a large scale leaves few for the integer part. Values that need
//! more digits are computed in parts, which is slower.

/// A number's digits before and after the point.
pub type Digits = (u8, u8);

/// If this many integer digits are available, a template omits the fallback for longer values.
const SUFFICIENT_INTEGER_DIGITS: i16 = 18;

/// Builds the template for `$1 / $2` with `scale` decimals, rounded half away from zero.
pub fn quotient((whole, left_scale): Digits, right_scale: u8, scale: u8) -> String {
    let (dividend, divisor) = (build_unscaled_integer("$1", left_scale), build_unscaled_integer("$2", right_scale));
    let shift = scale - left_scale + right_scale;
    // One digit more than is kept, for the cast to round.
    let direct =
        build_scaled_decimal(&format!("{dividend} * {} // {divisor}", format_power_of_ten(shift + 1)), scale + 1);
    // Long division. Its state is the quotient so far, the remainder and the divisor.
    let long = format!(
        "invoke(lambda _s: _s[1] + _s[2] * 2 // _s[3], list_reduce(repeat([[CAST(0 AS HUGEINT)]], {shift}), \
         lambda _s, _u: [_s[1] * 10 + _s[2] * 10 // _s[3], _s[2] * 10 % _s[3], _s[3]], \
         [{dividend} // {divisor}, {dividend} % {divisor}, {divisor}]))"
    );
    let available_digits = 37 - i16::from(scale) - i16::from(right_scale);
    select_by_magnitude(
        available_digits,
        whole,
        "CAST($1 AS DOUBLE)",
        scale,
        &direct,
        &build_scaled_decimal(&long, scale),
    )
}

/// Builds the template for `$1 * $2` rounded to `scale`, which is less than the sum of the operands' scales.
pub fn product((left_whole, left_scale): Digits, (right_whole, right_scale): Digits, scale: u8) -> String {
    let dropped = left_scale + right_scale - scale;
    let unit = format_power_of_ten(dropped);
    let rounded = |sql: &str, digits: u8| {
        format!("({sql} + {} // 2) // {}", format_power_of_ten(digits), format_power_of_ten(digits))
    };
    // The product of the digits that each side has below `unit`, in halves if even that is too long.
    let (x, y, half) = (format!("(_a % {unit})"), format!("(_b % {unit})"), format_power_of_ten(19));
    let low = match dropped {
        ..=19 => rounded(&format!("{x} * {y}"), dropped),
        _ => {
            let [x1, x0, y1, y0] =
                [(&x, "//"), (&x, "%"), (&y, "//"), (&y, "%")].map(|(n, op)| format!("({n} {op} {half})"));
            let middle = rounded(&format!("{x1} * {y0} + {x0} * {y1} + {x0} * {y0} // {half}"), dropped - 19);
            format!("{x1} * {y1} * {} + {middle}", format_power_of_ten(38_u8.saturating_sub(dropped)))
        }
    };
    let long = format!(
        "invoke(lambda _a, _b: _a // {unit} * _b + {x} * (_b // {unit}) + {low}, abs({}), abs({})) * sign($1) * sign($2)",
        build_unscaled_integer("$1", left_scale),
        build_unscaled_integer("$2", right_scale)
    );
    let available_digits = 38 - i16::from(left_scale) - i16::from(right_scale);
    let direct = format!("CAST($1 AS DECIMAL(38,{left_scale})) * $2");
    select_by_magnitude(
        available_digits,
        left_whole + right_whole,
        "CAST($1 AS DOUBLE) * $2",
        scale,
        &direct,
        &build_scaled_decimal(&long, scale),
    )
}

/// Selects `direct` if `size`, which has up to `whole` integer digits, fits in `available_digits`, or else `long`.
fn select_by_magnitude(available_digits: i16, whole: u8, size: &str, scale: u8, direct: &str, long: &str) -> String {
    let direct = format!("CAST({direct} AS DECIMAL(38,{scale}))");
    match available_digits {
        ..=0 => long.into(),
        _ if available_digits >= SUFFICIENT_INTEGER_DIGITS.min(whole.into()) => direct,
        _ => format!("CASE WHEN abs({size}) < 0.9e{available_digits} THEN {direct} ELSE {long} END"),
    }
}

fn format_power_of_ten(exponent: u8) -> String {
    format!("1{}", "0".repeat(exponent.into()))
}

/// Builds the SQL for the unscaled integer value of `slot`.
fn build_unscaled_integer(slot: &str, scale: u8) -> String {
    match scale {
        0 => format!("CAST({slot} AS HUGEINT)"),
        1..=10 => format!("CAST(CAST({slot} AS DECIMAL(38,{scale})) * {} AS HUGEINT)", format_power_of_ten(scale)),
        // The multiplication above needs `scale` additional digits.
        _ => format!("CAST(replace(CAST(CAST({slot} AS DECIMAL(38,{scale})) AS VARCHAR), '.', '') AS HUGEINT)"),
    }
}

/// Builds the SQL for `integer / 10^scale` as a decimal.
fn build_scaled_decimal(integer: &str, scale: u8) -> String {
    format!("(CAST({integer} AS DECIMAL(38,0)) * 0.{:0>1$})", 1, usize::from(scale))
}
