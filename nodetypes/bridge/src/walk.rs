//! Builds a join and its columns from a path of links.

use std::collections::HashSet;
use std::sync::Arc;

use nodetype::sql::all;
use nodetype::{Column, Name, Node, NodeRef, Problem, Sql, sql};
use nodetype_vault::{AsOf, Entity, Grain, Output, Role, StandardColumn};

use crate::{Bridge, Step};

/// The state of a partial path traversal.
pub(crate) struct Walk<'a> {
    rows: AsOf<'a>,
    /// The last key column reached, and its value.
    reached: (&'a Column, Sql),
    /// The bridge's columns: the origin and the value of each.
    columns: Vec<(&'a Node, &'a Column, Sql)>,
    /// The conditions under which every link is in effect.
    conditions: Vec<Sql>,
}

impl Bridge {
    /// Traverses `path`, or returns the invalid option and its error.
    pub(crate) fn traverse_path<'a>(&self, parents: &'a [Arc<Node>]) -> Result<Walk<'a>, (&'static str, Problem)> {
        let (hub, key) = find_keyed_parent(parents, &self.hub, "a hub").map_err(|problem| ("hub", problem))?;
        let rows = require_parent(parents, &self.snapshots, Role::Snapshots, "a snapshot node")
            .and_then(|snapshots| {
                AsOf::from_snapshots(hub.node, snapshots, None)
                    .ok_or(Problem::new("the snapshot node lists no snapshots"))
            })
            .map_err(|problem| ("snapshots", problem))?;
        let start = sql!("{hub.node.key.name}.{key}");
        let columns = vec![(rows.origin, rows.column, rows.timestamp.clone()), (hub.node, key, start.clone())];
        let mut walk = Walk { rows, reached: (key, start), columns, conditions: Vec::new() };
        for (number, step) in (1..).zip(&self.path) {
            walk.join_step(parents, step, number).map_err(|problem| ("path", problem))?;
        }
        Ok(walk)
    }
}

impl<'a> Walk<'a> {
    fn join_step(&mut self, parents: &'a [Arc<Node>], step: &Step, number: usize) -> Result<(), Problem> {
        let (link, key) = find_keyed_parent(parents, &step.link, "a link")?;
        let from = require_column(
            link.node,
            &step.from.as_deref().map_or_else(|| self.reached.0.name.clone(), Name::parse),
            "from",
        )?;
        let to = match &step.to {
            Some(written) => require_column(link.node, &Name::parse(written), "to")?,
            None => find_only_other_key(&link, from)?,
        };
        let alias = Name::exact(format!("$LINK{number}"));
        self.rows.from.push(&sql!(
            "\nJOIN {link.node.object} AS {alias} ON {alias}.{from} = {reached}",
            reached = self.reached.1
        ));
        self.conditions.push(match &step.effectivity {
            None => sql!("{alias}.{link.loaded} <= {self.rows.timestamp}"),
            Some(named) => {
                let what = "an effectivity satellite";
                let satellite = require_parent(parents, named, Role::Versions, what)?;
                let is_active =
                    StandardColumn::IsActive.find(satellite).ok_or_else(|| describe_type_mismatch(satellite, what))?;
                let state = Name::exact(format!("$STATE{number}"));
                self.rows.join_satellite(satellite, &state, &alias, &link.key);
                sql!("{state}.{is_active}")
            }
        });
        self.columns.extend([key, to].map(|column| (link.node, column, sql!("{alias}.{column}"))));
        self.reached = (to, sql!("{alias}.{to}"));
        Ok(())
    }

    /// Sets the columns and the source of `node`. A repeated name, as in a hierarchy, gets a numeric suffix.
    pub fn apply(self, node: &mut Node) {
        let (mut output, mut taken) = (Output::from_node(node), HashSet::new());
        let mut add = |(input, column, value): &(&Node, &Column, Sql)| {
            let numbered = (2..=taken.len() + 1).map(|number| Name::exact(format!("{}_{number}", column.name)));
            let name = [column.name.clone()].into_iter().chain(numbered).find(|name| taken.insert(name.to_folded()));
            output.require_column(&name.unwrap_or_default(), input, column, value)
        };
        let grain: Vec<Name> = self.columns.iter().map(&mut add).collect();
        // The hub's key follows the snapshot column.
        output.declare_real_rows(grain.get(1..).unwrap_or_default(), false);
        output.finish(sql!("{self.rows.from}\nWHERE {in_effect}", in_effect = all(self.conditions.clone())), grain);
    }
}

fn require_parent<'a>(parents: &'a [Arc<Node>], named: &NodeRef, role: Role, what: &str) -> Result<&'a Node, Problem> {
    let found = parents.iter().find(|parent| NodeRef::from(&parent.key) == *named);
    let found = found.ok_or_else(|| Problem::new(format!("{what} is missing")).help("name one"))?;
    Entity::from_node(found)
        .filter(|entity| entity.role == role)
        .map(|_| &**found)
        .ok_or_else(|| describe_type_mismatch(found, what))
}

/// Returns the parent `named` and its single key column.
fn find_keyed_parent<'a>(
    parents: &'a [Arc<Node>],
    named: &NodeRef,
    what: &str,
) -> Result<(Grain<'a>, &'a Column), Problem> {
    let node = require_parent(parents, named, Role::Keys, what)?;
    let grain = Grain::from_declared_node(node)
        .filter(|grain| !grain.key.is_natural)
        .ok_or_else(|| describe_type_mismatch(node, what))?;
    let key = grain.key_columns().next().ok_or_else(|| describe_type_mismatch(node, what))?;
    Ok((grain, key))
}

fn describe_type_mismatch(node: &Node, what: &str) -> Problem {
    Problem::new(format!("`{}` is a `{}` node", node.key, node.kind.name())).help(format!("name {what}"))
}

fn require_column<'a>(link: &'a Node, name: &Name, option: &str) -> Result<&'a Column, Problem> {
    link.find_column(name).ok_or_else(|| {
        let (problem, columns) = (Problem::new(format!("`{}` has no column `{name}`", link.key)), link.columns.iter());
        problem.with_suggestion(
            name.as_str(),
            columns.map(|column| &column.name),
            format!("name one in the step's `{option}`"),
        )
    })
}

fn find_only_other_key<'a>(link: &Grain<'a>, from: &Column) -> Result<&'a Column, Problem> {
    let is_other =
        |column: &&Column| !column.recipes.is_empty() && !link.includes_column(column) && column.name != from.name;
    match *link.node.columns.iter().filter(is_other).collect::<Vec<_>>() {
        [only] => Ok(only),
        _ => Err(Problem::new(format!("the next hub after `{}` is ambiguous", link.node.key))
            .help("name the next hub's key in the step's `to`")),
    }
}
