//! The desired warehouse object of a node.

use super::{Clock, Context, Stage, Step};
use crate::column::Column;
use crate::ddl::{Ddl, IfExists, Lifetime, Table, View};
use crate::node::Node;
use crate::options::CreateAs;
use crate::sql;
use crate::sql::Sql;

/// A node's object.
#[derive(Clone, Debug, PartialEq)]
pub enum Object {
    /// A table.
    Table(Table),
    /// A generated view.
    View(View),
    /// A view that the user's own statements create.
    ScriptedView(Vec<Sql>),
}

impl Node {
    /// Returns the node's desired object; `None` if the object is external.
    pub fn build_desired_object(&self) -> Option<Object> {
        if self.settings.external {
            return None;
        }
        Some(match &self.settings.override_sql {
            _ if !self.is_view() => Object::Table(self.build_table()),
            Some(script) => Object::ScriptedView(sql::split_statements(script.as_str())),
            None => Object::View(View {
                name: self.object.clone(),
                columns: self.columns.iter().map(Column::to_definition).collect(),
                query: self.options.view(&Context { node: self, clock: Clock::Live }),
                comment: self.description.clone(),
            }),
        })
    }

    /// Returns the node as a table.
    pub fn build_table(&self) -> Table {
        Table {
            name: self.object.clone(),
            lifetime: match self.settings.create_as {
                CreateAs::TransientTable => Lifetime::Transient,
                CreateAs::Table | CreateAs::View => Lifetime::Permanent,
            },
            columns: self.columns.iter().map(Column::to_definition).collect(),
            primary_key: self.settings.primary_key.clone(),
            cluster_by: self.settings.cluster_by.clone(),
            comment: self.description.clone(),
        }
    }

    /// Returns the node's side tables, each with its purpose.
    pub fn side_tables(&self) -> impl Iterator<Item = (&'static str, Table)> {
        self.settings.side_tables.iter().map(|side| {
            let table =
                Table { name: self.side_table_name(side.purpose), columns: side.columns.clone(), ..Table::default() };
            (side.purpose, table)
        })
    }

    /// Returns the name of a stage that acts on the node's object, such as `Create Dimension Table`.
    pub fn stage_name(&self, verb: &str) -> String {
        let object = if self.is_view() { "View" } else { "Table" };
        match self.kind.info().noun.as_str() {
            "" => format!("{verb} {object}"),
            noun => format!("{verb} {noun} {object}"),
        }
    }

    /// Returns the stages that create the node's objects from scratch. They never replace a table.
    pub fn create_stages(&self) -> Vec<Stage> {
        let create_table = |table| Step::Ddl(Ddl::CreateTable { table, if_exists: IfExists::Keep });
        let mut steps = match (self.build_desired_object(), &self.settings.native) {
            (None, _) => Vec::new(),
            (_, Some(native)) => vec![Step::User(native.create.clone())],
            (Some(Object::Table(table)), _) => vec![create_table(table)],
            (Some(Object::View(view)), _) => vec![Step::Ddl(Ddl::CreateView { view, if_exists: IfExists::Replace })],
            (Some(Object::ScriptedView(script)), _) => script.into_iter().map(Step::User).collect(),
        };
        steps.extend(self.side_tables().filter(|_| !self.settings.external).map(|(_, table)| create_table(table)));
        // The load creates its watermark table, and only a deploy would have created that table's schema.
        steps.extend(self.settings.incremental.iter().map(|_| Step::Ddl(Ddl::CreateSchema(self.state_schema.clone()))));
        let own = self.settings.deploy_steps.iter().filter(|step| !step.implied_by_create);
        let own = own.map(|step| Stage::new(&step.stage, step.statements.iter().cloned().map(Step::User)));
        let grants = self.settings.grants.iter().map(|grant| Step::User(grant.to_grant_sql(&self.object)));
        std::iter::once(Stage { name: self.stage_name("Create"), steps })
            .chain(own)
            .chain([Stage::new("Grants", grants)])
            .filter(|stage| !stage.steps.is_empty())
            .collect()
    }
}
