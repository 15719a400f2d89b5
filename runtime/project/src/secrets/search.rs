//! Finds secrets in text that may have truncated them, split them or changed their case.
//!
//! A long or random-looking match is a secret wherever it occurs. A short one may be a count or an English word, so
//! it is a secret only where the surrounding characters show that the text quotes a value.

use std::collections::HashMap;
use std::ops::Range;

/// The length of the shortest part of a secret that is searched for.
const MIN_FRAGMENT_LENGTH: usize = 4;
/// A shorter value matches only between quotes.
const MIN_OPERAND_LENGTH: usize = 3;
/// A shorter value matches only in a quotation, after one of [`OPERAND_PREFIXES`], or beside an ellipsis.
const MIN_UNQUOTED_LENGTH: usize = 8;
/// Text of this length does not occur by coincidence.
const MIN_DISTINCTIVE_LENGTH: usize = 12;
/// The distinctive length for text with both letters and digits.
const MIN_DISTINCTIVE_MIXED_LENGTH: usize = 6;

const QUOTES: [char; 3] = ['\'', '"', '`'];
const OPERAND_PREFIXES: [&str; 11] = ["'", "\"", "`", "(", "[", ",", "=", "<", ">", "found", "found:"];
/// The starts of the quotations in which a message recommends a command line.
const COMMAND_PREFIXES: [&str; 2] = ["nodetype ", "--"];
/// How many bytes before a match are searched for an opening quote.
const MAX_QUOTATION_LENGTH: usize = 1024;
const ELLIPSIS: &str = "...";

/// The category of a text, which determines how strict matching is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextKind {
    /// Names, paths and generated SQL: only a complete value that cannot occur by coincidence matches.
    Structured,
    /// A message that may quote SQL or data: parts of a value and quoted short values match too.
    Message,
    /// The output of a template that read a secret: a short value matches as any whole word.
    Rendered,
}

/// The searchable forms of all secrets.
#[derive(Default)]
pub(super) struct Index {
    patterns: Vec<Pattern>,
    /// The pattern index and byte offset of each [`MIN_FRAGMENT_LENGTH`]-byte substring, and of each shorter pattern.
    offsets: HashMap<Vec<u8>, Vec<(usize, usize)>>,
}

struct Pattern {
    /// In ASCII lower case.
    bytes: Vec<u8>,
    secret_index: usize,
}

impl Index {
    pub fn insert(&mut self, value: &str, secret_index: usize) {
        let value = value.trim();
        let case_variants = [value.to_lowercase(), value.to_uppercase()].into_iter().filter(|_| !value.is_ascii());
        for variant in [value.to_owned()].into_iter().chain(case_variants).filter(|variant| !variant.is_empty()) {
            let bytes = variant.into_bytes().to_ascii_lowercase();
            for (offset, key) in bytes.windows(MIN_FRAGMENT_LENGTH.min(bytes.len())).enumerate() {
                self.offsets.entry(key.to_vec()).or_default().push((self.patterns.len(), offset));
            }
            self.patterns.push(Pattern { bytes, secret_index });
        }
    }

    /// Returns the range and secret index of each leftmost longest match, except in a word for which `is_public` is
    /// true.
    pub fn find_matches(
        &self,
        text: &str,
        kind: TextKind,
        is_public: impl Fn(&str) -> bool,
    ) -> Vec<(Range<usize>, usize)> {
        let mut matches: Vec<(Range<usize>, usize)> = Vec::new();
        if self.patterns.is_empty() {
            return matches;
        }
        let lowercase = text.as_bytes().to_ascii_lowercase();
        for (start, _) in text.char_indices() {
            if matches.last().is_some_and(|(previous, _)| start < previous.end) {
                continue;
            }
            let keys = (1..=MIN_FRAGMENT_LENGTH).filter_map(|length| lowercase.get(start..start + length));
            let candidates = keys.filter_map(|key| self.offsets.get(key)).flatten().filter_map(|&(index, offset)| {
                let Pattern { bytes, secret_index } = &self.patterns[index];
                let pairs = bytes[offset..].iter().zip(&lowercase[start..]);
                let end = text.floor_char_boundary(start + pairs.take_while(|(left, right)| left == right).count());
                let (is_prefix, is_suffix) = (offset == 0, offset + end - start == bytes.len());
                let candidate = Candidate { text, range: start..end, is_prefix, is_suffix };
                let is_match = end > start && candidate.is_secret(kind) && !is_public(candidate.get_enclosing_word());
                is_match.then_some((start..end, *secret_index))
            });
            let longest = candidates.min_by_key(|(range, _)| std::cmp::Reverse(range.end));
            matches.extend(longest);
        }
        matches
    }
}

/// A range of `text` that equals a part of a secret.
struct Candidate<'t> {
    text: &'t str,
    range: Range<usize>,
    /// The part starts where the secret starts.
    is_prefix: bool,
    /// The part ends where the secret ends.
    is_suffix: bool,
}

impl Candidate<'_> {
    fn is_secret(&self, kind: TextKind) -> bool {
        let (matched, before, after) = self.split_text();
        let is_complete = self.is_prefix && self.is_suffix;
        let has_letter = matched.contains(char::is_alphabetic);
        let is_mixed = has_letter && matched.contains(char::is_numeric);
        // Dates and timestamps share long runs of digits, so a fragment needs a letter.
        let is_distinctive = (has_letter || is_complete)
            && matched.len() >= if is_mixed { MIN_DISTINCTIVE_MIXED_LENGTH } else { MIN_DISTINCTIVE_LENGTH };
        match kind {
            TextKind::Structured => is_complete && is_distinctive,
            TextKind::Rendered => {
                is_distinctive || is_complete && !before.ends_with(is_word) && !after.starts_with(is_word)
            }
            TextKind::Message => {
                let is_long_word = is_complete && has_letter && matched.len() >= MIN_UNQUOTED_LENGTH;
                let is_user_word = is_complete && matched.len() >= MIN_OPERAND_LENGTH && self.is_word_of_user_text();
                is_distinctive || is_long_word || is_user_word || self.is_delimited() && self.is_operand()
            }
        }
    }

    /// Returns `true` if each side is the secret's own end at a word boundary, or a position where messages truncate.
    fn is_delimited(&self) -> bool {
        let (_, before, after) = self.split_text();
        let is_cut_before = before.ends_with(QUOTES) || before.ends_with(ELLIPSIS);
        let is_cut_after = after.is_empty() || after.starts_with(QUOTES) || after.starts_with(ELLIPSIS);
        (is_cut_before || self.is_prefix && !before.ends_with(is_word))
            && (is_cut_after || self.is_suffix && !after.starts_with(is_word))
    }

    /// Returns `true` unless the match may be a count or a word of the message itself.
    fn is_operand(&self) -> bool {
        let (matched, before, after) = self.split_text();
        let precedes_noun = after.strip_prefix(' ').is_some_and(|rest| rest.starts_with(char::is_lowercase));
        let is_count = precedes_noun && matched.bytes().all(|byte| byte.is_ascii_digit());
        let follows_symbol = OPERAND_PREFIXES.iter().any(|prefix| before.trim_end_matches(' ').ends_with(prefix));
        let is_truncated = before.ends_with(ELLIPSIS) || after.starts_with(ELLIPSIS);
        match matched.len() {
            MIN_UNQUOTED_LENGTH.. => !is_count,
            MIN_OPERAND_LENGTH.. => !is_count && (follows_symbol || is_truncated),
            _ => before.ends_with(QUOTES) && after.starts_with(QUOTES),
        }
    }

    /// Returns `true` if the match is a word of quoted SQL or data, or part of an upper-case name between underscores.
    fn is_word_of_user_text(&self) -> bool {
        let (matched, before, after) = self.split_text();
        let word = self.get_enclosing_word();
        let is_bounded = !before.ends_with(char::is_alphanumeric) && !after.starts_with(char::is_alphanumeric);
        is_bounded && if word == matched { self.is_in_quotation() } else { !word.contains(char::is_lowercase) }
    }

    /// Returns `true` if the match follows an unclosed quote, or lies in a row that is printed as `NAME = value`.
    fn is_in_quotation(&self) -> bool {
        let (_, before, _) = self.split_text();
        let context = &before[before.ceil_char_boundary(before.len().saturating_sub(MAX_QUOTATION_LENGTH))..];
        let is_open = |quote: char| {
            // An apostrophe follows a letter, which an opening quote does not.
            let toggle = |start: Option<usize>, (index, _)| {
                (start.is_none() && !context[..index].ends_with(char::is_alphabetic)).then_some(index + 1)
            };
            let start = context.match_indices(quote).fold(None, toggle);
            start.is_some_and(|start| !COMMAND_PREFIXES.iter().any(|prefix| context[start..].starts_with(prefix)))
        };
        let is_in_row = context.rsplit_once(" = ").is_some_and(|(_, value)| !value.contains('\n'));
        is_in_row || QUOTES.into_iter().any(is_open)
    }

    /// Returns the matched text, the text before it and the text after it.
    fn split_text(&self) -> (&str, &str, &str) {
        (&self.text[self.range.clone()], &self.text[..self.range.start], &self.text[self.range.end..])
    }

    fn get_enclosing_word(&self) -> &str {
        let (_, before, after) = self.split_text();
        &self.text[before.trim_end_matches(is_word).len()..self.text.len() - after.trim_start_matches(is_word).len()]
    }
}

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

#[cfg(test)]
mod tests {
    use super::TextKind;
    use crate::Secrets;

    #[track_caller]
    fn assert_redacts(value: &str, message: &str, expected: &str) {
        let secrets = Secrets::default();
        secrets.insert(value, "X");
        assert_eq!(secrets.redact_text(message, TextKind::Message), expected);
    }

    #[test]
    fn truncated_split_and_case_folded_values_are_redacted() {
        assert_redacts("swordfish", "unknown column `A_SWORDFISH`", "unknown column `A_X`");
        assert_redacts("swordfish", "cannot run `CALL F('swor`", "cannot run `CALL F('X`");
        assert_redacts("swordfish", "near ...rdfish')", "near ...X')");
        assert_redacts("open-sesame", "unknown column `SESAME`", "unknown column `X`");
        assert_redacts("pässwörd", "\"PÄSSWÖRD\"", "\"X\"");
        assert_redacts("4711", "cannot run `CALL F(4711)`", "cannot run `CALL F(X)`");
    }

    #[test]
    fn short_values_are_redacted_anywhere_in_quoted_sql_or_data() {
        assert_redacts("otter", "cannot run `CALL F(1 + otter + 2)`", "cannot run `CALL F(1 + X + 2)`");
        assert_redacts("4711", "Date 'a 4711 b' is not recognized", "Date 'a X b' is not recognized");
        assert_redacts("otter", "no table S.T_OTTER", "no table S.T_X");
        assert_redacts("key", "NOTE = a key\nthe key of `business_key`", "NOTE = a X\nthe key of `business_key`");
        assert_redacts("otter", "expected the end, found otter", "expected the end, found X");
        assert_redacts(
            "full",
            "the node's full load needs `--full-refresh`",
            "the node's full load needs `--full-refresh`",
        );
    }

    #[test]
    fn short_values_are_redacted_only_as_operands() {
        assert_redacts("1", "1 row has '1', as in ID = 1, at a.yml:1", "1 row has 'X', as in ID = 1, at a.yml:1");
        assert_redacts("EU", "cannot convert 'EU' in EUROPE or EU", "cannot convert 'X' in EUROPE or EU");
        assert_redacts("100", "3 inserted, 100 updated", "3 inserted, 100 updated");
        assert_redacts("table", "T: table `table` not found", "T: table `X` not found");
        assert_redacts("2024-01-01 00:00:00", "'1900-01-01 00:00:00'", "'1900-01-01 00:00:00'");
    }
}
