//! The `sightings` node type.

use nodetype::{LoadOptions, NodeType};

/// Records each row that a run sees, with the run's instant.
#[derive(Debug, NodeType)]
#[node(name = "sightings", create_as(table, transient_table))]
#[system_column(name = "SEEN_AT", sql_type = "TIMESTAMP", value = "{now}", description = "When the row was seen.")]
#[stage("Insert", sql = "INSERT INTO {this} ({targets}) SELECT DISTINCT {values} FROM {source}")]
#[stage("Prune", when = prune, sql = "DELETE FROM {this} WHERE {seen_at} <= DATEADD(DAY, -{keep_days}, {now})")]
pub struct Sightings {
    /// Forget old rows.
    #[option(group = "Retention")]
    prune: bool,
    /// How many days a row is kept.
    #[option(group = "Retention", default = 90, visible_if = prune)]
    keep_days: u32,
    #[option(flatten, omit(order_by, truncate_before))]
    load: LoadOptions,
}

#[cfg(test)]
mod tests;
