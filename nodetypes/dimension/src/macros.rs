//! The macro that joins a fact to the version of a dimension that was valid at its time.

use std::sync::Arc;

use nodetype::{Family, Node, Sql};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::as_of_join::{MARKER, complete_joins};

/// Provides the `as_of_join` macro to a project's SQL. Has no settings.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DimensionMacros {}

impl Family for DimensionMacros {
    const NAME: &'static str = "dimensions";
    const DESCRIPTION: &'static str = "Brings the `as_of_join` macro. It has no settings.";
    // The state stores a digest of this output's tokens, so changing them gives every caller a plan step.
    // A `set` tag would make any SQL that contains its name a caller.
    const MACROS: &'static str = "\
{% macro as_of_join(node, alias, on, at, valid_from='SYSTEM_START_DATE', valid_to='SYSTEM_END_DATE') -%}
/*as_of_join*/ LEFT JOIN {{ ref(node) }} AS {{ alias }} ON ({{ on }}{{ '\\n' if '--' in on or '//' in on else '' }}) \
AND ({{ at }}{{ '\\n' if '--' in at or '//' in at else '' }}) >= {{ alias }}.{{ valid_from }} \
AND ({{ at }}{{ '\\n' if '--' in at or '//' in at else '' }}) < DATEADD(millisecond, 1, {{ alias }}.{{ valid_to }})
{%- endmacro %}";
    const COMPLETION_MARKER: &'static str = MARKER;

    fn complete_sql(text: &str, nodes: &[Arc<Node>]) -> Sql {
        complete_joins(text, nodes)
    }
}
