//! Writes readable YAML: short lists on one line, SQL in block scalars, and quotes only where they are needed.

use std::fmt::Write as _;

use serde_json::Value;

/// A list or map of scalars that is no longer than this stays on one line, unless it is a section of the document.
const INLINE_WIDTH: usize = 100;

/// Serializes `document` as YAML.
pub fn write(document: &Value) -> String {
    let mut out = String::new();
    write_block(document, 0, &mut out);
    out
}

/// Writes a non-empty list or map. `out` already contains the first line's indentation.
fn write_block(collection: &Value, indent: usize, out: &mut String) {
    let items = collection.as_array().into_iter().flatten().map(|item| (None, item));
    let entries = collection.as_object().into_iter().flatten().map(|(key, value)| (Some(key), value));
    for (index, (key, value)) in items.chain(entries).enumerate() {
        let lead = key.map_or_else(|| "-".to_owned(), |key| format!("{}:", format_scalar(key, false)));
        _ = write!(out, "{:1$}{lead}", "", if index == 0 { 0 } else { indent });
        match (value, format_inline(value, false)) {
            (Value::String(text), _) if is_block_scalar(text) => {
                out.push_str(if text.ends_with('\n') { " |\n" } else { " |-\n" });
                for line in text.lines() {
                    _ = writeln!(out, "{:1$}{line}", "", if line.is_empty() { 0 } else { indent + 2 });
                }
            }
            (_, Some(line))
                if is_scalar_or_empty(value)
                    || line.len() <= INLINE_WIDTH && !(key.is_some() && indent == 0 && value.is_object()) =>
            {
                _ = writeln!(out, " {line}");
            }
            _ => {
                _ = if key.is_some() { write!(out, "\n{:1$}", "", indent + 2) } else { write!(out, " ") };
                write_block(value, indent + 2, out);
            }
        }
    }
}

/// Returns `true` if `value` is a scalar or an empty collection.
fn is_scalar_or_empty(value: &Value) -> bool {
    value.as_array().is_none_or(Vec::is_empty) && value.as_object().is_none_or(serde_json::Map::is_empty)
}

/// Formats `value` on one line. Returns `None` if it contains a nested map or multi-line text.
fn format_inline(value: &Value, is_nested: bool) -> Option<String> {
    Some(match value {
        Value::String(text) if is_nested && text.contains('\n') => return None,
        Value::String(text) => format_scalar(text, is_nested),
        Value::Object(_) if is_nested => return None,
        Value::Array(items) => {
            format!("[{}]", items.iter().map(|item| format_inline(item, true)).collect::<Option<Vec<_>>>()?.join(", "))
        }
        Value::Object(entries) => {
            let entry = |(key, value): (&String, _)| {
                Some(format!("{}: {}", format_scalar(key, true), format_inline(value, true)?))
            };
            format!("{{{}}}", entries.iter().map(entry).collect::<Option<Vec<_>>>()?.join(", "))
        }
        other => other.to_string(),
    })
}

fn is_printable(character: char) -> bool {
    !character.is_control() && !matches!(character, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

fn is_block_scalar(text: &str) -> bool {
    let body = text.trim_suffix('\n');
    body.contains('\n')
        && body.trim() == body
        && body.chars().all(|next| is_printable(next) || matches!(next, '\n' | '\t'))
}

fn format_scalar(text: &str, is_nested: bool) -> String {
    const NOT_TEXT: [&str; 9] = ["null", "true", "false", "yes", "no", "on", "off", "y", "n"];
    let is_plain = text.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && text.trim_end() == text
        && !text.contains([':', '#'])
        && !(is_nested && text.contains([',', '[', ']', '{', '}', '?']))
        && !NOT_TEXT.iter().any(|word| word.eq_ignore_ascii_case(text));
    match text.chars().all(is_printable) {
        true if is_plain => text.to_owned(),
        true if text.contains(['"', '\\']) => format!("'{}'", text.replace('\'', "''")),
        _ => format!("\"{}\"", text.chars().map(escape_character).collect::<String>()),
    }
}

fn escape_character(character: char) -> String {
    match character {
        '"' | '\\' | '\n' | '\t' => character.escape_default().to_string(),
        _ if is_printable(character) => character.to_string(),
        _ => format!("\\u{:04x}", u32::from(character)),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn values() -> impl Strategy<Value = Value> {
        let text =
            || prop_oneof!["[aZ1 \n\t:#,'\"\\\\{}\\[\\]<?&*!|%é\r\u{85}-]{0,9}", "null|No|010|<<|~", "[a \n]{0,200}"];
        let leaf = prop_oneof![text().prop_map(Value::from), any::<i32>().prop_map(Value::from), Just(true.into())];
        leaf.prop_recursive(3, 20, 4, move |inner| {
            let map = prop::collection::vec((text(), inner.clone()), 0..4).prop_map(Value::from_iter);
            prop_oneof![prop::collection::vec(inner, 0..4).prop_map(Value::from), map]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn written_yaml_round_trips(value in values()) {
            let document = serde_json::json!({"key": value});
            let text = write(&document);
            prop_assert_eq!(crate::yaml::documents(&text).unwrap()[0].to_json(), document, "{}", text);
        }
    }
}
