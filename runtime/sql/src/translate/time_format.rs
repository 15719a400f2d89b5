//! Format models for dates and times, such as `YYYY-MM-DD HH24:MI`.

use super::convert::{OnFailure, convert};
use super::types::Type;
use super::value::{Value, build};
use super::zone::{self, Zone};
use crate::{Error, Result};

#[derive(Clone, Copy, PartialEq)]
enum Element {
    /// An element with a `strftime` code.
    Code(&'static str),
    /// Fractional seconds, with the digit count.
    Fraction(u8),
    OffsetHours,
    OffsetMinutes,
    Literal(char),
}
use Element::*;

/// Longer names come before their prefixes.
const ELEMENTS: &[(&str, Element)] = &[
    ("YYYY", Code("%Y")),
    ("UUUU", Code("%Y")),
    ("YY", Code("%y")),
    ("MMMM", Code("%B")),
    ("MON", Code("%b")),
    ("MM", Code("%m")),
    ("DD", Code("%d")),
    ("DY", Code("%a")),
    ("HH24", Code("%H")),
    ("HH12", Code("%I")),
    ("HH", Code("%H")),
    ("AM", Code("%p")),
    ("PM", Code("%p")),
    ("MI", Code("%M")),
    ("SS", Code("%S")),
    ("FF", Fraction(9)),
    ("TZH", OffsetHours),
    ("TZM", OffsetMinutes),
];

fn parse_elements(model: &str) -> Result<Vec<Element>> {
    let mut found = Vec::new();
    let mut rest = model;
    while let Some(next) = rest.chars().next() {
        let starts_with = |name: &str| rest.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name));
        if let Some((literal, after)) = rest.strip_prefix('"').and_then(|quoted| quoted.split_once('"')) {
            found.extend(literal.chars().map(Literal));
            rest = after;
        } else if starts_with("TZD") {
            return Err(Error::unsupported("the format element TZD"));
        } else if let Some(&(name, element)) = ELEMENTS.iter().find(|(name, _)| starts_with(name)) {
            rest = &rest[name.len()..];
            match (element, rest.bytes().next()) {
                (Fraction(_), Some(digit @ b'0'..=b'9')) => {
                    found.push(Fraction(digit - b'0'));
                    rest = &rest[1..];
                }
                _ => found.push(element),
            }
        } else {
            found.push(Literal(next));
            rest = &rest[next.len_utf8()..];
        }
    }
    Ok(found)
}

fn push_literal(codes: &mut String, literal: char) {
    codes.push(literal);
    if literal == '%' {
        codes.push('%');
    }
}

/// Formats the date, time or timestamp `value` with `model`.
pub fn format(value: Value, model: &str) -> Result<Value> {
    let is_utc = !matches!(&value.ty, Type::TimestampTz(zone) if *zone != Zone::Utc);
    let offset = zone::offset(&value)?;
    let local = match value.ty {
        Type::Time => value.apply(Type::Timestamp, "(DATE '1970-01-01' + $1)"),
        _ => zone::to_local_time(value)?,
    };
    // An element without a code is marked with a private-use character, which is replaced in the result.
    let mut codes = String::new();
    let mut template = "strftime($1, $2)".to_owned();
    let mut computed = |codes: &mut String, mark: char, sql: &str| {
        codes.push(mark);
        template = format!("replace({template}, '{mark}', {sql})");
    };
    for element in parse_elements(model)? {
        match element {
            Code(code) => codes.push_str(code),
            Literal(literal) => push_literal(&mut codes, literal),
            Fraction(3) => codes.push_str("%g"),
            Fraction(6) => codes.push_str("%f"),
            Fraction(9) => codes.push_str("%f000"),
            Fraction(digits) => {
                let mark = char::from_u32(0xE000 + u32::from(digits)).unwrap_or_default();
                computed(&mut codes, mark, &format!("left(strftime($1, '%f000'), {digits})"));
            }
            OffsetHours if is_utc => codes.push_str("+00"),
            OffsetMinutes if is_utc => codes.push_str("00"),
            OffsetHours => computed(&mut codes, '\u{E010}', "printf('%+03d', hour($3))"),
            OffsetMinutes => computed(&mut codes, '\u{E011}', "printf('%02d', abs(minute($3)))"),
        }
    }
    Ok(build(Type::TEXT, &template, &[&local, &Value::text(&codes), &offset]))
}

/// Parses `text` with the format `model`.
pub fn parse(text: &Value, model: &str, to: &Type, failure: OnFailure) -> Result<Value> {
    let elements = parse_elements(model)?;
    let offset_at = elements.iter().position(|element| *element == OffsetHours).unwrap_or(elements.len());
    let (clock, offset) = elements.split_at(offset_at);
    if !offset.iter().all(|element| matches!(element, OffsetHours | OffsetMinutes | Literal(':'))) {
        return Err(Error::unsupported(format!("reading an offset that does not end the format '{model}'")));
    }
    let mut codes = String::new();
    // DuckDB reads the words `epoch` and `infinity` whatever the format.
    let mut input = "CASE WHEN NOT regexp_matches($1, '(?i)epoch|infinity') THEN $1 END".to_owned();
    for element in clock {
        match element {
            Code(code) => codes.push_str(code),
            Literal(literal) => push_literal(&mut codes, *literal),
            Fraction(_) => {
                codes.push_str("%f");
                input = format!("regexp_replace({input}, '(\\.\\d{{6}})\\d+', '\\1')");
            }
            OffsetHours | OffsetMinutes => return Err(Error::invalid(format!("'{model}' has TZM without TZH"))),
        }
    }
    // DuckDB's default year is 1900.
    if !clock.iter().any(|element| matches!(element, Code("%Y" | "%y"))) {
        (codes, input) = (format!("%Y {codes}"), format!("('1970 ' || {input})"));
    }
    let read = |input: &str, codes: &str, ty| {
        // A month name may be full or abbreviated, and fractional seconds may be omitted.
        let spellings = [codes.replace("%B", "%b"), codes.replace("%b", "%B"), codes.replace(".%f", "")];
        let [first, second, third] = spellings.map(|codes| Value::text(&codes));
        let fail = failure.unrecognized(&to.to_string());
        build(ty, &format!("coalesce(try_strptime({input}, [$2, $3, $4]), {fail})"), &[text, &first, &second, &third])
    };
    if offset.is_empty() {
        return convert(read(&input, &codes, Type::Timestamp), to);
    }
    let without_offset = format!("regexp_replace({input}, ' *(Z|[+-]\\d\\d(:?\\d\\d)?)$', '')");
    let local = read(&without_offset, codes.trim_end(), Type::Timestamp);
    match to {
        Type::TimestampTz(_) => {
            let timestamp = read(&format!("regexp_replace({input}, 'Z$', '+00')"), &format!("{codes}%z"), Type::UTC);
            Ok(zone::with_local_time(timestamp, &local, text.is_literal()))
        }
        _ => convert(local, to),
    }
}
