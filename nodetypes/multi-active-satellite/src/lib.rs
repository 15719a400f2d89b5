//! The `multi-active-satellite` node type.

mod carry_forward;

use carry_forward::ChangeFeed;
use nodetype::coalesce::Stored;
use nodetype::{ColumnRef, Columns, DataType, Load, Node, NodeType, Problem, Problems, Sql, sql};
use nodetype_vault::{EmptySourceOptions, Grain, Key, Role, SatelliteOptions, State, Timeline, read_stored_column};

/// The history of attributes that a key has several sets of at once, such as a customer's addresses.
///
/// A version is the whole group of rows that share a hash key and a load timestamp. When any member is added, changed
/// or removed, all members are stored again.
#[derive(Debug, NodeType)]
#[node(
    name = "multi-active-satellite",
    title = "Multi-Active Satellite",
    create_as(table, transient_table),
    configure = Self::configure_node,
    check = Self::check_members,
    coalesce = Self::read_coalesce_options
)]
#[stage("Load", emit = Self::load_groups)]
#[coalesce(package = "data-vault-by-scalefree", id = "18", name = "Datavault by Scalefree: Multi-active Satellite V0")]
pub struct MultiActiveSatellite {
    /// The hash key of the hub or link that the satellite describes.
    #[option(group = "Data Vault", required)]
    hash_key: ColumnRef,
    /// The columns that distinguish the members of a group.
    #[option(group = "Data Vault", title = "Multi-Active Keys", required)]
    multi_active_keys: Columns,
    /// A BOOLEAN column that marks a removed member. With it, the source delivers only the members that changed, and
    /// the others are carried forward.
    #[option(group = "Data Vault")]
    deleted_indicator: Option<ColumnRef>,
    #[option(flatten, visible_if = deleted_indicator.is_none())]
    empty_source: EmptySourceOptions,
    #[option(flatten)]
    satellite: SatelliteOptions,
}

impl MultiActiveSatellite {
    fn configure_node(&self, node: &mut Node) {
        self.satellite.configure_node(node, Role::Groups, Key::from_hash_key(&self.hash_key));
        if self.deleted_indicator.is_none() {
            Grain::declare_whole_deliveries(node);
        }
    }

    fn load_groups(&self, load: &mut Load<'_>) {
        let Some((grain, hashdiff, mut batch)) = self.satellite.stage_source(load) else { return };
        let members = Key::from_natural_key(&self.multi_active_keys);
        let deleted = self.deleted_indicator.as_ref().and_then(|name| load.node.find_column(name));
        if let Some(deleted) = deleted {
            batch =
                ChangeFeed { grain: &grain, members: &members, hashdiff, deleted }.build_complete_groups(load, &batch);
        }
        let state = State::Group { members: members.clone(), hashdiff, deleted };
        let new_groups =
            Timeline { grain: grain.clone(), state, options: &self.satellite.timeline }.emit_load(load, &batch);
        if let Some(has_empty_source) = grain.has_empty_source(load).filter(|_| deleted.is_none()) {
            let removed = select_removed_members(&grain, &members, &new_groups);
            let query = sql!("SELECT * FROM (\n{removed}\n) AS R WHERE {has_empty_source}");
            self.empty_source.emit_guard(
                load,
                query,
                "one of the sources is empty, so its members would leave their groups",
            );
        }
    }

    fn check_members(&self, node: &Node, problems: &mut Problems) {
        let mut member_columns = self.multi_active_keys.names();
        member_columns.extend(self.deleted_indicator.as_deref().cloned());
        self.satellite.check_hashdiff(node, &member_columns, problems);
        for member in self.multi_active_keys.iter().filter_map(|name| node.find_column(name)) {
            if member.name == *self.hash_key || member.data_type.is_spatial() {
                let problem = Problem::new(format!("`{}` cannot tell the members of a group apart", member.name));
                problems.option("multi_active_keys", problem.help("name a column such as an address's id"));
            }
        }
        let indicator = self.deleted_indicator.as_ref().and_then(|name| node.find_column(name));
        if let Some(column) = indicator.filter(|column| column.data_type != DataType::Boolean) {
            let problem = Problem::new(format!("`{}` is a {} column", column.name, column.data_type));
            problems.option("deleted_indicator", problem.help("make it a BOOLEAN, with an `expr` such as `OP = 'D'`"));
        }
    }

    fn read_coalesce_options(&mut self, stored: &Stored<'_>) {
        self.hash_key = read_stored_column(stored, "is_hk");
        self.multi_active_keys = stored.get_flagged_columns("is_ma_key");
    }
}

/// Returns the members of each previous group that are absent from the already stored `new_groups`.
fn select_removed_members(Grain { node, key, loaded, .. }: &Grain<'_>, members: &Key, new_groups: &Sql) -> Sql {
    let (group, stored) = (sql!("G"), sql!("T"));
    let (group_key, same_key) = (key.qualify_columns(&group), key.build_equality(&group, &stored));
    let select_members = |at: Sql| {
        sql!(
            "SELECT {group_key}, G.{loaded}, {members} FROM \"$GROUPS\" AS G\n\
             JOIN {node.object} AS T ON {same_key} AND T.{loaded} = G.{at}",
            members = members.qualify_columns(&stored),
        )
    };
    sql!(
        "WITH \"$GROUPS\" AS (\n\
         SELECT {group_key}, G.{loaded}, MAX(T.{loaded}) AS \"$PREVIOUS\" FROM (\n{new_groups}\n) AS G\n\
         JOIN {node.object} AS T ON {same_key} AND T.{loaded} < G.{loaded} GROUP BY {group_key}, G.{loaded}\n)\n\
         {previous}\nEXCEPT\n{new}",
        previous = select_members(sql!("\"$PREVIOUS\"")),
        new = select_members(sql!("{loaded}")),
    )
}
