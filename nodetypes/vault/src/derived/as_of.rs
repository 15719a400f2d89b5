//! Joins from a list of timestamps to the versions that were valid then.

use nodetype::{Column, Name, Node, Sql, sql};

use crate::grain::{Grain, Key};
use crate::standard_column::StandardColumn;

/// A `FROM` clause with a row for each hub key and timestamp. Nodes are aliased by their own names.
#[derive(Debug)]
pub struct AsOf<'a> {
    /// The clause so far.
    pub from: Sql,
    /// A row's timestamp.
    pub timestamp: Sql,
    /// The node that supplies the timestamps.
    pub origin: &'a Node,
    /// The column of `origin` that the timestamps are named after.
    pub column: &'a Column,
}

impl<'a> AsOf<'a> {
    /// Creates the cross join of `hub` and the `column` of the query `timestamps`.
    pub fn new(hub: &Node, timestamps: &Sql, alias: &Name, (origin, column): (&'a Node, &'a Column)) -> Self {
        Self {
            from: sql!("{hub.object} AS {hub.key.name}\nCROSS JOIN (\n{timestamps}\n) AS {alias}"),
            timestamp: sql!("{alias}.{column}"),
            origin,
            column,
        }
    }

    /// Creates the cross join of `hub` and the active `snapshots`, plus those in the column `$KEPT` of the query
    /// `kept`. Returns `None` if `snapshots` has no snapshot column.
    pub fn from_snapshots(hub: &Node, snapshots: &'a Node, kept: Option<Sql>) -> Option<Self> {
        let timestamp = StandardColumn::Snapshot.find(snapshots)?;
        let mut query = sql!("SELECT S.* FROM {snapshots.object} AS S");
        query.push(&match (StandardColumn::IsActive.find(snapshots), kept) {
            (Some(active), Some(kept)) => {
                sql!("\nLEFT JOIN ({kept}) AS K ON K.\"$KEPT\" = S.{timestamp}\nWHERE S.{active} OR K.\"$KEPT\" IS NOT NULL")
            }
            (Some(active), None) => sql!(" WHERE S.{active}"),
            (None, _) => Sql::default(),
        });
        Some(Self::new(hub, &query, &snapshots.key.name, (snapshots, timestamp)))
    }

    /// Joins the version of `satellite` that was valid at each timestamp, if any, for the key in the row `owner`.
    ///
    /// Only one row of a group is joined: the others have an empty validity interval.
    pub fn join_satellite(&mut self, satellite: &Node, alias: &Name, owner: &Name, owner_key: &Key) {
        let Some(Grain { key, loaded, .. }) = Grain::from_declared_node(satellite) else { return };
        self.from.push(&sql!(
            "\nLEFT JOIN (\n\
             SELECT S.*, COALESCE(LEAD({loaded}) OVER (PARTITION BY {key} ORDER BY {loaded} NULLS LAST),\n  \
             CAST('9999-12-31' AS {loaded.data_type})) AS \"$UNTIL\"\n\
             FROM {satellite.object} AS S\n\
             ) AS {alias} ON {same_key}\n  AND {alias}.{loaded} <= {self.timestamp} AND {self.timestamp} < {alias}.\"$UNTIL\"",
            same_key = owner_key.same_as(&sql!("{owner}"), &key, &sql!("{alias}")),
        ));
    }
}
