//! The views that compute the end timestamp of each satellite version.

use nodetype::sql::{cast, lines};
use nodetype::{Column, Context, Node, Options, Sql, Validity, sql};

use crate::entity::{Entity, Role};
use crate::grain::{Grain, Key};
use crate::options::ViewOptions;
use crate::standard_column::StandardColumn;
use crate::standards::Standards;

/// The system columns and the common options of such a view.
#[derive(Debug, Options)]
#[system_column(
    name = "LEDTS",
    sql_type = "TIMESTAMP",
    description = "The last instant at which this version was valid.",
    coalesce = "is_system_ledts",
    replaces = "COALESCE(LEAD(*'1MICROSECOND')*end_of_all_times)}})"
)]
#[system_column(
    name = "IS_CURRENT",
    sql_type = "BOOLEAN",
    description = "Whether this is the latest version of its key.",
    coalesce = "is_system_current_col",
    replaces = "CASEWHENLEAD(*ldts_alias*ISNULLTHENTRUEELSEFALSEEND"
)]
pub struct EndDates {
    #[option(flatten)]
    view: ViewOptions,
}

impl EndDates {
    /// Declares the view's entity for downstream nodes. A view of a satellite that stores groups has that role too.
    pub fn configure_node(node: &mut Node, role: Role, key: Key) {
        let satellite =
            node.parents.iter().filter_map(|parent| Entity::from_node(parent)).find(|own| own.role != Role::Keys);
        let role = satellite.map(|own| own.role).filter(|own| *own == Role::Groups).unwrap_or(role);
        let hashdiff = satellite.and_then(|own| own.hashdiff.clone());
        let bounds = StandardColumn::LoadTimestamp.find(node).zip(StandardColumn::EndTimestamp.find(node));
        node.settings.validity = bounds.filter(|(_, end)| !end.is_selected()).map(|(start, end)| Validity {
            key: if role == Role::Groups { Vec::new() } else { key.columns.clone() },
            start: start.name.clone(),
            end: end.name.clone(),
            gap_microseconds: 1,
        });
        node.settings.extensions.insert(Entity { role, key, hashdiff });
    }

    /// Returns the query of a [configured](Self::configure_node) view. A version ends a microsecond before the next
    /// starts.
    pub fn build_query<T>(_: &T, context: &Context<'_>) -> Sql {
        let node = context.node;
        let declared = Entity::from_node(node).and_then(|own| Some((own.role, Grain::from_declared_node(node)?)));
        let Some((role, Grain { key, loaded, .. })) = declared else { return context.build_view_query() };
        let next = match role {
            // Only a group's last row is followed by another timestamp.
            Role::Groups => sql!("NULLIF(MAX(\"$NEXT\") OVER (PARTITION BY {key}, {loaded}), {loaded})"),
            _ => sql!("\"$NEXT\""),
        };
        let end_of_time = Standards::from_node(node).end_of_time;
        let item = |column: &Column| {
            let value = match column.is_selected() {
                true => return sql!("{column}"),
                false if StandardColumn::IsCurrent.is(column) => sql!("{next} IS NULL"),
                false => cast(sql!("COALESCE(DATEADD(MICROSECOND, -1, {next}), {end_of_time})"), &column.data_type),
            };
            sql!("{value} AS {column}")
        };
        sql!(
            "SELECT\n  {items}\nFROM (\n\
             SELECT S.*, LEAD({loaded}) OVER (PARTITION BY {key} ORDER BY {loaded} NULLS LAST) AS \"$NEXT\"\n\
             FROM (\n{source}\n) AS S\n) AS S",
            items = lines(node.columns.iter().map(item)),
            source = context.source(),
        )
    }
}
