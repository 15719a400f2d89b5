//! From the changes of single members to whole groups.

use nodetype::ddl::ColumnDef;
use nodetype::sql::list;
use nodetype::{Column, Load, ObjectName, Problem, Sql, sql};
use nodetype_vault::{Grain, Key};

/// A source that delivers only the members that were added, changed or removed.
pub(crate) struct ChangeFeed<'a> {
    pub grain: &'a Grain<'a>,
    pub members: &'a Key,
    pub hashdiff: &'a Column,
    pub deleted: &'a Column,
}

impl ChangeFeed<'_> {
    /// Fills a scratch table with the whole group at each staged timestamp: the stored group plus the later `changes`.
    ///
    /// A group cannot be empty, so one that loses its last members keeps their rows, marked as deleted.
    pub fn build_complete_groups(&self, load: &mut Load<'_>, changes: &ObjectName) -> ObjectName {
        let Self { grain: Grain { node, key, loaded, .. }, members, hashdiff, deleted } = self;
        load.add_guard(
            sql!(
                "SELECT {key}, {members}, {loaded} FROM {changes} GROUP BY {key}, {members}, {loaded}\n\
                 HAVING COUNT(DISTINCT IFF({deleted}, NULL, {hashdiff})) + MAX(IFF({deleted}, 1, 0)) > 1"
            ),
            Problem::new(format!("the source has two changes of one member at the same {}", loaded.name))
                .help("map a finer load timestamp"),
        );
        let groups = load.create_scratch_table("GROUPS", ColumnDef::holding(&node.columns));
        let (this, same_key) = (load.this(), key.build_equality(&sql!("S"), &sql!("I")));
        load.stage("Carry Members Forward").prepare(sql!(
            "INSERT INTO {groups}\n\
             WITH \"$INSTANTS\" AS (\n\
             SELECT {timestamp}, I.{loaded}, MAX(S.{loaded}) AS \"$BASE\"\n\
             FROM (SELECT DISTINCT {key}, {loaded} FROM {changes}) AS I\n\
             LEFT JOIN {this} AS S ON {same_key} AND S.{loaded} <= I.{loaded}\n\
             GROUP BY {timestamp}, I.{loaded}\n),\n\
             \"$CANDIDATES\" AS (\n\
             SELECT {values}, CAST(NULL AS {loaded.data_type}) AS \"$CHANGED\"\n\
             FROM \"$INSTANTS\" AS I JOIN {this} AS S ON {same_key} AND S.{loaded} = I.\"$BASE\"\n\
             UNION ALL\n\
             SELECT {values}, S.{loaded}\n\
             FROM \"$INSTANTS\" AS I JOIN {changes} AS S ON {same_key} AND S.{loaded} <= I.{loaded}\n\
             WHERE I.\"$BASE\" IS NULL OR S.{loaded} >= I.\"$BASE\"\n),\n\
             \"$MEMBERS\" AS (\n\
             SELECT {columns} FROM \"$CANDIDATES\" AS S\n\
             QUALIFY ROW_NUMBER() OVER (\n  \
             PARTITION BY {key}, {loaded}, {members} ORDER BY \"$CHANGED\" DESC NULLS LAST, {tie_break}) = 1\n)\n\
             SELECT {columns} FROM \"$MEMBERS\"\n\
             QUALIFY NOT {deleted} OR MIN(IFF({deleted}, 1, 0)) OVER (PARTITION BY {key}, {loaded}) = 1",
            timestamp = key.qualify_columns(&sql!("I")),
            values = self.build_member_values(),
            columns = list(&node.columns),
            tie_break = self.grain.build_tie_breaker(&sql!("S")),
        ));
        groups
    }

    /// Returns the values of the member `S` as a row of the group at the timestamp `I`.
    fn build_member_values(&self) -> Sql {
        list(self.grain.node.columns.iter().map(|column| match &column.name {
            name if *name == self.grain.loaded.name => sql!("I.{name}"),
            name if *name == self.deleted.name => sql!("COALESCE(S.{name}, FALSE) AS {name}"),
            name => sql!("S.{name}"),
        }))
    }
}
