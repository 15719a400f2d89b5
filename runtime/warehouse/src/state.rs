//! The state table: one row for each deployed node of each project and environment that shares the state schema.

use std::collections::HashMap;

use nodetype::ddl::{ColumnDef, Ddl, IfExists, Table};
use nodetype::{DataType, Name, ObjectName, Problem, Sql, sql};
use nodetype_plan::{Catalog, Journal, State, StoredRecord};

use crate::insert::insert_rows;
use crate::{Cell, Environment, Result, Session};

const SLOTS_PER_DELETE: usize = 10_000;

impl Environment<'_> {
    fn state_table(&self) -> ObjectName {
        self.graph.state_schema.qualify_object(Name::exact("NODES"))
    }

    /// Returns the SQL condition that selects this environment's rows of a table in the state schema.
    pub(crate) fn build_ownership_filter(&self) -> Sql {
        let Self { project, name, .. } = self;
        sql!("(PROJECT = {project} AND ENVIRONMENT = {name})")
    }

    /// Returns `true` if the state table exists. `catalog` must cover the state schema.
    pub(crate) fn has_state_table(&self, catalog: &Catalog) -> bool {
        catalog.objects.contains_key(&self.state_table())
    }

    pub(crate) fn create_state_table(&self, session: &mut dyn Session) -> Result<()> {
        let text = |name| ColumnDef::new(Name::exact(name), DataType::TEXT);
        let number = |name| ColumnDef::new(Name::exact(name), DataType::Number { precision: 18, scale: 0 });
        let columns = [
            text("PROJECT"),
            text("ENVIRONMENT"),
            number("SLOT"),
            number("FORMAT"),
            text("NODE"),
            text("OBJECT_NAME"),
            text("RECORD"),
        ];
        let table = Table { name: self.state_table(), columns: columns.into(), ..Table::default() };
        session.define(&Ddl::CreateSchema(self.graph.state_schema.clone()))?;
        session.define(&Ddl::CreateTable { table, if_exists: IfExists::Keep })
    }

    /// Returns the owner of each of `objects` among all projects and environments. Names match case-insensitively.
    pub fn read_owners(&self, objects: &[&ObjectName]) -> Result<Vec<Option<String>>> {
        let mut owners = HashMap::new();
        if !objects.is_empty()
            && self.has_state_table(&self.warehouse.catalog(std::slice::from_ref(&self.graph.state_schema))?)
        {
            let query = sql!("SELECT OBJECT_NAME, NODE, ENVIRONMENT, PROJECT FROM {table}", table = self.state_table());
            for row in self.warehouse.session()?.query(&query, usize::MAX)?.rows {
                if let [object, node, environment, project] = row.as_slice() {
                    let owner = format!("{node} in the environment `{environment}` of the project `{project}`");
                    owners.insert(object.to_string().to_ascii_uppercase(), owner);
                }
            }
        }
        Ok(objects.iter().map(|object| owners.get(&object.to_string().to_ascii_uppercase()).cloned()).collect())
    }

    /// Returns the environment's state, which is empty if the state table does not exist.
    pub fn read_state_or_default(&self) -> Result<State> {
        self.read_state().or_else(|error| {
            let catalog = self.warehouse.catalog(std::slice::from_ref(&self.graph.state_schema))?;
            if self.has_state_table(&catalog) { Err(error) } else { Ok(State::default()) }
        })
    }

    /// Reads this environment's records, and the objects that other environments own. The table must exist.
    pub(crate) fn read_state(&self) -> Result<State> {
        let query = sql!(
            "SELECT SLOT, FORMAT, NODE, OBJECT_NAME, PROJECT, ENVIRONMENT, CASE WHEN {ownership_filter} THEN RECORD END AS OURS FROM {table}",
            ownership_filter = self.build_ownership_filter(),
            table = self.state_table(),
        );
        let (mut records, mut foreign) = (Vec::new(), Vec::new());
        for row in self.warehouse.session()?.query(&query, usize::MAX)?.rows {
            let mut cells = row
                .into_iter()
                .map(|cell| if let Cell::Text(text) | Cell::Number(text) = cell { text } else { String::new() });
            let [slot, format, node, object, project, environment, json] =
                std::array::from_fn(|_| cells.next().unwrap_or_default());
            if (project.as_str(), environment.as_str()) == (self.project, self.name) {
                let (slot, format) = (slot.parse().unwrap_or_default(), format.parse().unwrap_or_default());
                records.push(StoredRecord { slot, format, node, object, json });
            } else {
                foreign.push((object, format!("the environment `{environment}` of the project `{project}`")));
            }
        }
        let mut state = State::read(records)?;
        foreign.into_iter().for_each(|(object, owner)| state.add_foreign(&object, owner));
        Ok(state)
    }

    /// Atomically writes the unsaved records of `journal`.
    pub(crate) fn save_state(&self, session: &mut dyn Session, journal: &mut Journal) -> Result<()> {
        let (slots, records) =
            journal.take_unsaved().map_err(|cause| Problem::new(format!("the state cannot be written: {cause}")))?;
        if slots.is_empty() {
            return Ok(());
        }
        let (Self { project, name, .. }, table, ownership_filter) =
            (self, self.state_table(), self.build_ownership_filter());
        session.begin()?;
        for slots in slots.chunks(SLOTS_PER_DELETE) {
            session.write_uncounted(&sql!("DELETE FROM {table} WHERE {ownership_filter} AND SLOT IN ({slots})"))?;
        }
        let row = |StoredRecord { slot, format, node, object, json }: &StoredRecord| {
            sql!("({project}, {name}, {slot}, {format}, {node}, {object}, {json})")
        };
        insert_rows(session, &table, records.iter().map(row))?;
        session.commit()
    }
}
