//! Parsing and formatting of durations.

use crate::diagnostic::format_count;

/// Unit names, each with its length as a multiple of the last unit.
///
/// ```
/// let units = nodetype::options::Units(&[("hour", 60), ("minute", 1)]);
/// assert_eq!(units.read("120 Minutes").map(|length| units.format_quantity(length)).as_deref(), Some("2 hours"));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Units(pub &'static [(&'static str, u64)]);

impl Units {
    /// Parses `written`, a count below a million and a unit, into a multiple of the last unit.
    pub fn read(self, written: &str) -> Option<u64> {
        let lower = written.trim().to_ascii_lowercase();
        self.0.iter().find_map(|(unit, length)| {
            let count = lower.trim_suffix('s').strip_suffix(unit)?.trim_end();
            Some(u64::from(count.parse::<u32>().ok().filter(|count| *count < 1_000_000)?) * length)
        })
    }

    /// Formats `length` in the largest unit that divides it.
    pub fn format_quantity(self, length: u64) -> String {
        let unit = self.0.iter().find(|(_, unit)| length.is_multiple_of(*unit));
        unit.map(|(name, unit)| format_count(length / unit, name)).unwrap_or_default()
    }
}
