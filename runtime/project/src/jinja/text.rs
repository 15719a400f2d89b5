//! Python's string methods and filters that the engine lacks.

use minijinja::value::from_args;
use minijinja::{Environment, Error, ErrorKind, State, Value};

use super::MAX_OUTPUT;
use super::python::{invalid, list};

pub(super) fn add_filters(engine: &mut Environment<'_>) {
    engine.add_filter("center", |state: &mut State<'_, '_>, text: &Value, width: Option<i64>| {
        pad_text(state, &text.to_string(), "center", width.unwrap_or(80), ' ')
    });
    engine.add_filter("_format", |state: &mut State<'_, '_>, format: Value, values: Value| {
        let values: Vec<Value> = if values.is_tuple() { values.try_iter()?.collect() } else { vec![values] };
        state.apply_filter("format", &[vec![format], values].concat())
    });
}

/// Calls `method` on `text`. Fails with [`ErrorKind::UnknownMethod`] if it is not implemented here.
pub(super) fn call_method(state: &mut State<'_, '_>, text: &str, method: &str, args: &[Value]) -> Result<Value, Error> {
    let other = || from_args::<(&str,)>(args).map(|(other,)| other);
    Ok(match method {
        "partition" => {
            let separator = other()?;
            Value::from_iter(
                text.split_once(separator).map_or([text, "", ""], |(left, right)| [left, separator, right]),
            )
        }
        "rpartition" => {
            let separator = other()?;
            Value::from_iter(
                text.rsplit_once(separator).map_or(["", "", text], |(left, right)| [left, separator, right]),
            )
        }
        "rsplit" => {
            let (separator, max_splits): (Option<&str>, Option<i64>) = from_args(args)?;
            list(&rsplit(
                text,
                separator,
                max_splits.and_then(|max_splits| usize::try_from(max_splits).ok()).unwrap_or(usize::MAX),
            ))?
        }
        "index" | "rindex" => {
            let found = if method == "index" { text.find(other()?) } else { text.rfind(other()?) };
            text[..found.ok_or_else(|| invalid("no such text"))?].chars().count().into()
        }
        "removeprefix" => text.strip_prefix(other()?).unwrap_or(text).into(),
        "removesuffix" => text.strip_suffix(other()?).unwrap_or(text).into(),
        "ljust" | "rjust" | "center" => {
            let (width, fill): (i64, Option<char>) = from_args(args)?;
            pad_text(state, text, method, width, fill.unwrap_or(' '))?.into()
        }
        "zfill" => {
            let (sign, digits) = text.split_at(usize::from(text.starts_with(['+', '-'])));
            let width = from_args::<(i64,)>(args)?.0.saturating_sub(sign.len() as i64);
            format!("{sign}{}", pad_text(state, digits, "rjust", width, '0')?).into()
        }
        _ => return Err(ErrorKind::UnknownMethod.into()),
    })
}

/// Splits `text` from the right. Without a `separator`, splits on runs of whitespace.
fn rsplit(text: &str, separator: Option<&str>, max_splits: usize) -> Value {
    let mut parts = Vec::new();
    if let Some(separator) = separator {
        parts.extend(text.rsplitn(max_splits.saturating_add(1), separator));
    } else {
        let mut rest = text.trim_end();
        while !rest.is_empty() {
            let (left, word) =
                rest.rsplit_once(char::is_whitespace).filter(|_| parts.len() < max_splits).unwrap_or(("", rest));
            parts.push(word);
            rest = left.trim_end();
        }
    }
    parts.into_iter().rev().collect()
}

fn pad_text(state: &mut State<'_, '_>, text: &str, method: &str, width: i64, fill: char) -> Result<String, Error> {
    let width = usize::try_from(width).unwrap_or(0);
    let padding = width.saturating_sub(text.chars().count());
    if padding > MAX_OUTPUT {
        return Err(invalid("the text is too long"));
    }
    state.consume_fuel(padding as u64 / 64)?;
    let left = match method {
        "ljust" => 0,
        "rjust" => padding,
        _ => padding / 2 + (padding & width & 1),
    };
    Ok(std::iter::repeat_n(fill, left).chain(text.chars()).chain(std::iter::repeat_n(fill, padding - left)).collect())
}
