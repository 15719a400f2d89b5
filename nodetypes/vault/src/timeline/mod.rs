//! The loader of satellites.
//!
//! Invariant: for every row ever delivered, the version that is valid at that row's load timestamp has that row's
//! state, in whatever order the rows arrived. Stored rows never change.
//!
//! For each staged key, the loader merges the stored, the staged and the earlier sighted states into one list by time,
//! and inserts each entry that differs from the previous one. A sighting records a delivery that was not stored because
//! nothing had changed. The sighting becomes a version when a late row is inserted before it.

mod changes;
mod guards;
mod load_order;
mod rehashed;
mod satellite;
mod states;
mod write;

use nodetype::{Column, Load, ObjectName, Sql};
pub use satellite::SatelliteOptions;

use crate::conflict::StateOptions;
use crate::grain::{Grain, Key};
use crate::payload::Payload;

const SIGHTINGS: &str = "SIGHTINGS";
/// The side table that stores the latest load timestamp of each load, where `sightings` is off.
const LOADS: &str = "LOADS";
/// In a sighting, the load timestamp of a stored version with the same state.
const VERSION: &str = "$VERSION";

/// The value that distinguishes the states of a key.
#[derive(Clone, Debug)]
pub enum State<'a> {
    /// A row's hashdiff.
    Hashdiff(&'a Column),
    /// A group's set of members, each with its hashdiff.
    Group {
        /// The columns that distinguish members.
        members: Key,
        /// A hash of the member, or of the whole group.
        hashdiff: &'a Column,
        /// Where groups are built from their predecessors, the flag that marks a removed member.
        deleted: Option<&'a Column>,
    },
    /// A flag. The batch must contain every entry that a late delivery affects, as no sightings are kept.
    Flag(&'a Column),
}

/// The load of one satellite.
#[derive(Debug)]
pub struct Timeline<'a> {
    /// The satellite's key and load timestamp.
    pub grain: Grain<'a>,
    /// The value that distinguishes versions.
    pub state: State<'a>,
    /// The satellite's options.
    pub options: &'a StateOptions,
}

impl<'a> Timeline<'a> {
    /// Adds the stages that merge `batch`, which has all the node's columns, into the table.
    ///
    /// Returns a query for the key and the load timestamp of each staged change that was inserted.
    pub fn emit_load(&self, load: &mut Load<'_>, batch: &ObjectName) -> Sql {
        let payload = self.get_hashdiff().map(|hashdiff| Payload::from_hashdiff(&self.grain, hashdiff));
        let changes = self.find_changes(load, batch, payload.as_ref());
        self.add_guards(load, batch, &changes, payload.as_ref());
        self.enforce_load_order(load, batch, &changes);
        self.write_changes(load, batch, &changes);
        self.select_new_versions(&changes)
    }

    fn get_hashdiff(&self) -> Option<&'a Column> {
        match self.state {
            State::Hashdiff(hashdiff) | State::Group { hashdiff, .. } => Some(hashdiff),
            State::Flag(_) => None,
        }
    }

    /// Returns the columns that pair the rows of two groups; none if a state is one row.
    fn list_member_columns(&self) -> Vec<&'a Column> {
        let State::Group { members, deleted, .. } = &self.state else { return Vec::new() };
        members.columns.iter().filter_map(|name| self.grain.node.find_column(name)).chain(*deleted).collect()
    }

    fn find_sightings_table(&self) -> Option<ObjectName> {
        self.find_side_table(SIGHTINGS)
    }

    fn find_side_table(&self, purpose: &str) -> Option<ObjectName> {
        let node = self.grain.node;
        node.settings.side_tables.iter().any(|side| side.purpose == purpose).then(|| node.side_table_name(purpose))
    }
}
