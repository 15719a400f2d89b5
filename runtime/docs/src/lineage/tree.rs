//! A trace as indented text.

use std::collections::VecDeque;
use std::io::{self, Write};

use super::trace::Side;
use super::{Direction, Point, Trace};

/// The maximum depth of a tree. A deeper branch continues as a new tree, so lines stay short and the output linear.
const MAX_LEVELS: usize = 16;
/// The maximum number of characters of an expression that a line shows.
const MAX_CHARACTERS: usize = 80;

impl Trace<'_> {
    /// Writes a tree for each direction. A point that several paths reach is expanded only once.
    pub fn write_tree(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{}", format_label(self.start))?;
        self.sides.iter().try_for_each(|side| side.write_trees(out))
    }
}

impl Side<'_> {
    fn write_trees(&self, out: &mut dyn Write) -> io::Result<()> {
        let title = match self.direction {
            Direction::Upstream => "Upstream",
            Direction::Downstream => "Downstream",
        };
        if self.reached().next().is_none() {
            return writeln!(out, "\n{title}: none");
        }
        let mut roots = VecDeque::from([0]);
        while let Some(root) = roots.pop_front() {
            match root {
                0 => writeln!(out, "\n{title}")?,
                _ => writeln!(out, "\n{title} of {}", self.stops[root].point)?,
            }
            self.write_branches(root, "", &mut roots, out)?;
        }
        Ok(())
    }

    fn write_branches(
        &self,
        from: usize,
        indent: &str,
        roots: &mut VecDeque<usize>,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let mut branches = self.stops[from].next.iter().peekable();
        while let Some(&position) = branches.next() {
            let stop = &self.stops[position];
            let (connector, child_indent) =
                if branches.peek().is_some() { ("├─ ", "│  ") } else { ("└─ ", "   ") };
            write!(out, "{indent}{connector}{}", format_label(stop.point))?;
            if stop.next.is_empty() {
                writeln!(out)?;
            } else if stop.reached_from != from {
                writeln!(out, "  (expanded elsewhere)")?;
            } else if stop.depth.is_multiple_of(MAX_LEVELS) {
                writeln!(out, "  (continued below)")?;
                roots.push_back(position);
            } else {
                writeln!(out)?;
                self.write_branches(position, &format!("{indent}{child_indent}"), roots, out)?;
            }
        }
        Ok(())
    }
}

fn format_label(point: Point<'_>) -> String {
    if point.position.is_none() {
        return format!("{point} ({})", point.node.kind.name());
    }
    let expressions = point.expressions().join(" | ");
    let mut characters = expressions.split_whitespace().flat_map(|word| " ".chars().chain(word.chars()));
    let shown: String = characters.by_ref().take(MAX_CHARACTERS).collect();
    match characters.next() {
        _ if shown.is_empty() => point.to_string(),
        None => format!("{point} ={shown}"),
        Some(_) => format!("{point} ={shown}…"),
    }
}
