//! The declared primary key.

use nodetype::coalesce::Stored;
use nodetype::ddl::PrimaryKey;
use nodetype::{Columns, Name, Node, Options};

/// The `primary_key` and `primary_key_name` options.
#[derive(Debug, Options)]
#[options(configure = Self::configure_node)]
pub struct PrimaryKeyOptions {
    /// The columns of the primary key. It informs tools and the optimizer; no warehouse enforces it.
    #[option(group = "Create", structural)]
    primary_key: Columns,
    /// The constraint's name. Defaults to `pk_` followed by the node's name.
    #[option(group = "Create", structural, visible_if = !primary_key.is_empty())]
    primary_key_name: Option<String>,
}

impl PrimaryKeyOptions {
    fn configure_node(&self, node: &mut Node) {
        if !self.primary_key.is_empty() {
            let name = self.primary_key_name.clone().unwrap_or_else(|| format!("pk_{}", node.key.name));
            node.settings.primary_key =
                Some(PrimaryKey { name: Name::parse(&name), columns: self.primary_key.names() });
        }
    }

    /// Reads the Coalesce options from `stored`.
    pub fn read_coalesce_options(&mut self, stored: &Stored<'_>) {
        if stored.get_bool("primary") {
            self.primary_key = stored.get_listed_columns("primaryKeyCol", "primaryKey");
            self.primary_key_name = stored.get_text("primaryKeyName");
        }
    }
}
