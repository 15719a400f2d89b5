//! The standard columns, which a project may rename.

use nodetype::{Column, Name, Node, Problem, Problems};

use crate::lineage::trace_ancestry;
use crate::standards::Standards;

/// A column with one meaning throughout a vault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StandardColumn {
    /// When a row reached the warehouse.
    LoadTimestamp,
    /// Where a row came from.
    RecordSource,
    /// The last timestamp at which a version is valid.
    EndTimestamp,
    /// Whether a version is its key's latest.
    IsCurrent,
    /// The timestamp of a snapshot.
    Snapshot,
    /// The node that delivered a row.
    Stage,
    /// Whether a key, or a snapshot, is in effect.
    IsActive,
}

impl StandardColumn {
    const ALL: [Self; 7] = [
        Self::LoadTimestamp,
        Self::RecordSource,
        Self::EndTimestamp,
        Self::IsCurrent,
        Self::Snapshot,
        Self::Stage,
        Self::IsActive,
    ];

    /// Returns the default column name. The system column's role is this name in lower case.
    fn default_name(self) -> &'static str {
        match self {
            Self::LoadTimestamp => "LDTS",
            Self::RecordSource => "RSRC",
            Self::EndTimestamp => "LEDTS",
            Self::IsCurrent => "IS_CURRENT",
            Self::Snapshot => "SDTS",
            Self::Stage => "STG",
            Self::IsActive => "IS_ACTIVE",
        }
    }

    /// Returns the column name that `standards` configures, or else the default.
    pub fn name(self, standards: &Standards) -> Name {
        let names = &standards.names;
        let own = match self {
            Self::LoadTimestamp => &names.load_timestamp,
            Self::RecordSource => &names.record_source,
            Self::EndTimestamp => &names.end_timestamp,
            Self::IsCurrent => &names.is_current,
            Self::Snapshot => &names.snapshot,
            Self::Stage => &names.stage,
            Self::IsActive => &names.is_active,
        };
        own.clone().unwrap_or_else(|| Name::exact(self.default_name()))
    }

    /// Returns `true` if `column` is the system column for this standard column.
    pub fn is(self, column: &Column) -> bool {
        column.role().is_some_and(|role| role.eq_ignore_ascii_case(self.default_name()))
    }

    /// Returns the matching system column of `node`, or else the column with the configured name, or else a copy of an
    /// upstream system column.
    pub fn find(self, node: &Node) -> Option<&Column> {
        let own = node.columns.iter().find(|column| self.is(column));
        own.or_else(|| node.find_column(&self.name(Standards::from_node(node)))).or_else(|| {
            node.columns.iter().find(|column| trace_ancestry(node, column).any(|(_, copied)| self.is(copied)))
        })
    }

    /// Like [`find`](Self::find), but reports an error if `node` has no such column.
    pub fn require_column<'a>(self, node: &'a Node, problems: &mut Problems) -> Option<&'a Column> {
        let found = self.find(node);
        if found.is_none() {
            let (kind, name) = (node.kind.name(), self.name(Standards::from_node(node)));
            problems
                .node(Problem::new(format!("a `{kind}` node needs the column `{name}`")).help("add it to `columns`"));
        }
        found
    }

    /// Renames the system columns of `node` to the project's names, unless the node overrides them.
    pub(crate) fn rename_all(node: &mut Node) {
        for standard_column in Self::ALL.into_iter().filter(|_| !node.from_coalesce) {
            let name = standard_column.name(Standards::from_node(node));
            let is_unnamed = |column: &&mut Column| {
                standard_column.is(column) && column.name.as_str() == standard_column.default_name()
            };
            if let Some(column) = node.columns.iter_mut().find(is_unnamed) {
                column.name = name;
            }
        }
    }
}
