//! Changes in what a node type generates, which must not reach a node that an earlier release deployed.
//!
//! The type generates the revised form, and declares what the earlier form left in the state. A command that finds
//! that in the state checks the project again, with the revision among the node's [`RetainedRevisions`].

use std::collections::BTreeSet;

use crate::diagnostic::Problem;
use crate::node::Node;

/// One change in what a node type generates.
#[derive(Clone, Debug)]
pub struct Revision {
    /// Distinguishes it from the type's other revisions.
    pub name: &'static str,
    /// The earlier form is retained where the state has any of these.
    pub superseded: Vec<Superseded>,
    /// Reported where the earlier form is retained.
    pub warning: Option<Problem>,
}

/// What the state has for a node that was deployed before a [`Revision`].
#[derive(Clone, Debug)]
pub enum Superseded {
    /// The node's system column with this `role` has an expression that is [written](crate::Snippet::written) so.
    Expression {
        /// The column's role.
        role: &'static str,
        /// The expression's text.
        written: String,
    },
    /// A column of any node has this [recipe](crate::Column::recipes). Keys must match across nodes, so every node
    /// that declares the revision then retains its earlier form.
    Recipe(String),
    /// The node's table has no side table.
    NoSideTables,
    /// Any node stored a [key](Node::find_offset_key) from a cast that dropped UTC offsets. Every node that declares
    /// the revision then retains its earlier form.
    UnconvertedKey,
}

/// The names of the revisions whose earlier form a node retains. It is among the node's [`families`](Node::families).
#[derive(Clone, Debug, Default)]
pub struct RetainedRevisions(pub BTreeSet<&'static str>);

impl Revision {
    /// Returns a revision without a warning.
    pub fn new(name: &'static str, superseded: Vec<Superseded>) -> Self {
        Self { name, superseded, warning: None }
    }
}

impl Node {
    /// Declares that `revision` changes this node. Returns `false` if the node retains the earlier form.
    pub fn apply_revision(&mut self, revision: Revision) -> bool {
        let is_retained = self.retains_revision(revision.name);
        self.settings.revisions.push(revision);
        !is_retained
    }

    /// Returns whether the node retains the form that it had before the revision `name`.
    pub fn retains_revision(&self, name: &str) -> bool {
        self.families.get::<RetainedRevisions>().is_some_and(|retained| retained.0.contains(name))
    }
}
