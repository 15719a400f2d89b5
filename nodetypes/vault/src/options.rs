//! The options that vault types share.

use nodetype::coalesce::Stored;
use nodetype::{ColumnRef, CreateAs, LoadOptions, Node, Options, Problems};

use crate::entity::{Entity, Role};
use crate::ghost_conversion::convert_ghost_values;
use crate::grain::Grain;
use crate::standard_column::StandardColumn;
use crate::standards::Standards;

/// The common options of a vault type that is a table by default.
#[derive(Debug, Options)]
#[options(configure = Self::configure_node, check = Self::check_entity, coalesce = Self::read_coalesce_options)]
pub struct TableOptions {
    /// The options of every node type.
    #[option(flatten)]
    pub load: LoadOptions,
}

impl TableOptions {
    fn configure_node(&self, node: &mut Node) {
        StandardColumn::rename_all(node);
        let load_timestamp = StandardColumn::LoadTimestamp.find(node);
        node.settings.real_rows =
            load_timestamp.map(|column| Standards::from_node(node).is_real_timestamp(column, &column.data_type));
        node.settings.identified_by =
            StandardColumn::LoadTimestamp.find(node).map(|column| column.name.clone()).into_iter().collect();
        convert_ghost_values(node);
    }

    fn check_entity(&self, node: &Node, problems: &mut Problems) {
        Standards::require(node, problems);
        if let Some(entity) = Entity::from_node(node).filter(|entity| entity.role != Role::Snapshots) {
            StandardColumn::LoadTimestamp.require_column(node, problems);
            Grain::check(node, &entity.key, problems);
        }
    }

    /// Resets two options that no Coalesce vault type offers: stored values are left from the node's previous type.
    fn read_coalesce_options(&mut self, _: &Stored<'_>) {
        self.load.truncate_before = false;
        self.load.group_by_all = false;
    }
}

/// The common options of a vault type that is a view by default.
#[derive(Debug, Options)]
pub struct ViewOptions {
    /// The same options as for a table.
    #[option(flatten, default(load = LoadOptions { create_as: CreateAs::View, ..LoadOptions::default() }))]
    pub common: TableOptions,
}

/// The common options of a vault table that is loaded from a stage.
#[derive(Debug, Options)]
pub struct LoaderOptions {
    /// Read only the rows of each source that are later than its latest stored row. Late rows are never loaded.
    #[option(group = "Load", title = "High-Water Mark")]
    pub high_water_mark: bool,
    #[option(flatten)]
    common: TableOptions,
}

/// Returns the column that a Coalesce node marks with `flag`, or in older releases selects in a dropdown.
pub fn read_stored_column(stored: &Stored<'_>, flag: &str) -> ColumnRef {
    stored.get_flagged_columns(flag).first().cloned().or_else(|| stored.get_column(flag)).unwrap_or_default()
}
