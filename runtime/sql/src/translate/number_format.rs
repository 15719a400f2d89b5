//! Format models for numbers, such as `$9,999.00`.

use super::convert::{self, OnFailure, convert_or};
use super::types::Type;
use super::value::{Value, build};
use crate::{Error, Result};

#[derive(Clone, Copy, PartialEq)]
enum Sign {
    /// A minus before the first digit.
    Minus,
    /// `S`: a minus or a plus before the first digit.
    Always,
    /// `MI` at the end: a minus or a space after the last digit.
    Trailing,
    /// `MI` at the start.
    Leading,
}

struct Model {
    /// `FM`: no padding with spaces.
    compact: bool,
    sign: Sign,
    currency: &'static str,
    whole: String,
    fraction: Option<String>,
}

impl Model {
    fn read(model: &str) -> Result<Self> {
        let upper = model.to_uppercase().replace('G', ",").replace('D', ".");
        let mut rest = upper.as_str();
        let mut take = |prefix| rest.strip_prefix(prefix).map(|after| rest = after).is_some();
        let (compact, signed, leading) = (take("FM"), take("S"), take("MI"));
        let currency = if take("$") { "$" } else { "" };
        let (digits, sign) = match rest.strip_suffix("MI") {
            Some(digits) => (digits, Sign::Trailing),
            None if leading => (rest, Sign::Leading),
            None => (rest, if signed { Sign::Always } else { Sign::Minus }),
        };
        let (whole, fraction) = digits.split_once('.').map_or((digits, None), |(whole, rest)| (whole, Some(rest)));
        let is_digit = |c| matches!(c, '0' | '9');
        let in_thousands = |(index, c): (usize, char)| if index % 4 == 3 { c == ',' } else { is_digit(c) };
        let is_known = (whole.chars().all(is_digit) || whole.chars().rev().enumerate().all(in_thousands))
            && fraction.unwrap_or_default().chars().all(is_digit)
            && fraction.unwrap_or_default().len() < 38
            && digits.contains(is_digit);
        is_known
            .then(|| Self { compact, sign, currency, whole: whole.into(), fraction: fraction.map(Into::into) })
            .ok_or_else(|| unsupported(model))
    }

    fn whole_digits(&self) -> usize {
        self.whole.matches(['0', '9']).count()
    }
}

fn unsupported(model: &str) -> Error {
    Error::unsupported(format!("the number format '{model}'"))
}

/// Formats `value` with the format model `written`. On overflow, each digit is `#`.
pub fn format(value: &Value, written: &str) -> Result<Value> {
    if written.eq_ignore_ascii_case("TM9") && value.ty != Type::Float {
        return Ok(
            convert::text(value.clone())?.apply(Type::TEXT, r"regexp_replace($1, '\.0*$|(\.\d*[1-9])0*$', '\1')")
        );
    }
    let model = Model::read(written)?;
    let fraction = model.fraction.as_deref().unwrap_or_default();
    let rounded = value.apply(Type::Other, &format!("CAST($1 AS DECIMAL(38,{}))", fraction.len()));
    let part = |index| format!("split_part(CAST(abs($1) AS VARCHAR), '.', {index})");

    let zeros = model.whole.trim_start_matches(['9', ',']).matches(['0', '9']).count();
    let mut digits = format!("printf('%0{}d', CAST(trunc(abs($1)) AS HUGEINT))", zeros.max(1));
    if model.whole.contains(',') {
        digits = format!("reverse(regexp_replace(reverse({digits}), '(\\d{{3}})\\B', '\\1,', 'g'))");
    }
    if model.fraction.is_some() {
        let kept = fraction.trim_end_matches('9').len();
        let mut decimals = format!("regexp_replace({}, '^(\\d{{{kept}}}\\d*?)0*$', '\\1')", part(2));
        if !model.compact {
            decimals = format!("rpad({decimals}, {}, ' ')", fraction.len());
        }
        digits = format!("{digits} || '.' || {decimals}");
    }
    let pattern = [Some(model.whole.as_str()), model.fraction.as_deref()].into_iter().flatten();
    let overflow = pattern.collect::<Vec<_>>().join(".").replace(['0', '9'], "#");
    let width = overflow.len() + model.currency.len() + 1;
    let body =
        format!("$2 || CASE WHEN length({}) > {} THEN '{overflow}' ELSE {digits} END", part(1), model.whole_digits());
    let signed = match model.sign {
        // Snowflake's padding for these models is unverified.
        _ if model.whole.is_empty() => return Err(unsupported(written)),
        Sign::Leading => return Err(unsupported(written)),
        Sign::Minus => format!("(if($1 < 0, '-', '') || {body})"),
        Sign::Always => format!("(if($1 < 0, '-', '+') || {body})"),
        Sign::Trailing => format!("({body} || if($1 < 0, '-', '{}'))", if model.compact { "" } else { " " }),
    };
    let template = if model.compact { signed } else { format!("lpad({signed}, {width}, ' ')") };
    Ok(build(Type::TEXT, &template, &[&rounded, &Value::text(model.currency)]))
}

/// Parses `text` with the format `model`.
pub fn parse(text: &Value, model: &str, to: &Type, failure: OnFailure) -> Result<Value> {
    const DECIMAL: &str = "if(contains($1, '-'), '-', '') || regexp_replace($1, '[^0-9.]', '', 'g')";
    let (pattern, number) = match model.len() {
        _ if model.eq_ignore_ascii_case("TM9") => (r"[+-]?\d*\.?\d*".into(), DECIMAL),
        digits @ 1..=16 if model.chars().all(|c| matches!(c, 'X' | 'x')) => {
            (format!("[[:xdigit:]]{{1,{digits}}}"), "CAST(TRY_CAST('0x' || trim($1) AS UBIGINT) AS VARCHAR)")
        }
        _ => (build_pattern(Model::read(model)?), DECIMAL),
    };
    let fail = failure.unrecognized("Numeric value");
    let template = format!("CASE WHEN regexp_full_match($1, ' *{pattern} *') THEN {number} ELSE {fail} END");
    convert_or(text.apply(Type::TEXT, &template), to, failure)
}

/// Returns the regular expression for text that matches `model`.
fn build_pattern(model: Model) -> String {
    let whole = match model.whole.contains(',') {
        true => format!(",?(\\d,?){{0,{}}}", model.whole_digits()),
        false => format!("\\d{{0,{}}}", model.whole_digits()),
    };
    let fraction = model.fraction.map(|digits| format!("(\\.\\d{{0,{}}})?", digits.len())).unwrap_or_default();
    let currency = if model.currency.is_empty() { "" } else { "[$]" };
    let (before, after) = if model.sign == Sign::Trailing { ("", "-?") } else { ("[+-]?", "") };
    format!("{before}{currency}{whole}{fraction}{after}")
}
