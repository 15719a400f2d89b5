//! A trace as a Mermaid flowchart.

use std::io::{self, Write};

use super::{Point, Trace};

impl Trace<'_> {
    /// Writes a flowchart in which data flows from left to right.
    pub fn write_mermaid(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "flowchart LR")?;
        let reached = self.sides.iter().flat_map(|side| side.reached().map(|stop| stop.point));
        for point in std::iter::once(self.start).chain(reached) {
            writeln!(out, "  {}[\"{}\"]", format_id(point), escape_label(&point.to_string()))?;
        }
        for (from, to) in self.edges() {
            writeln!(out, "  {} --> {}", format_id(from), format_id(to))?;
        }
        writeln!(out, "  style {} stroke-width:3px", format_id(self.start))
    }
}

fn format_id(point: Point<'_>) -> String {
    match point.identity() {
        (node, None) => format!("n{node}"),
        (node, Some(column)) => format!("n{node}c{column}"),
    }
}

/// Escapes `label`. Mermaid parses HTML and Markdown in labels, so punctuation except `.` and `_` becomes an entity.
fn escape_label(label: &str) -> String {
    let escape = |character: char| match character.is_alphanumeric() || "._ ".contains(character) {
        true => character.to_string(),
        false => format!("#{};", u32::from(character)),
    };
    label.chars().map(escape).collect()
}
