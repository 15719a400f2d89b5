//! Each test uses its own database file, and compares rows.

mod changes;
mod definitions;
mod records;
mod sessions;
mod sources;

use std::path::PathBuf;

use nodetype::ddl::{Change, ColumnDef, Ddl, IfExists, Table};
use nodetype::{Name, ObjectName, SchemaName, Sql, sql};
use nodetype_plan::Existing;
use tempfile::TempDir;

use super::DuckDb;
use crate::{Result, Rows, Session, Warehouse};

struct Fixture {
    database: DuckDb,
    directory: TempDir,
}

impl Fixture {
    /// Creates `raw.duckdb` with the schemas `RAW` and `DW`, so that the file shares its name with a schema.
    fn new() -> Self {
        let directory = TempDir::new().unwrap();
        let fixture = Self { database: DuckDb::open(&directory.path().join("raw.duckdb")).unwrap(), directory };
        fixture.session().define_all(&["RAW", "DW"].map(|name| Ddl::CreateSchema(schema(name)))).unwrap();
        fixture
    }

    fn path(&self) -> PathBuf {
        self.directory.path().join("raw.duckdb")
    }

    /// Closes the file, lets a plain DuckDB client run `script` on it, and opens it again.
    fn reopen_after(self, script: &str) -> Self {
        self.try_reopen_after(script).unwrap()
    }

    fn try_reopen_after(self, script: &str) -> Result<Self> {
        let (path, Self { database, directory }) = (self.path(), self);
        drop(database);
        let client = duckdb::Connection::open_in_memory().unwrap();
        client.execute_batch(&format!("ATTACH '{}' AS f; USE f; {script}", path.display())).unwrap();
        drop(client);
        Ok(Self { database: DuckDb::open(&path)?, directory })
    }

    fn session(&self) -> Box<dyn Session + '_> {
        self.database.session().unwrap()
    }

    fn create(&self, table: &Table) {
        self.session().define(&Ddl::CreateTable { table: table.clone(), if_exists: IfExists::Fail }).unwrap();
    }

    fn alter(&self, change: Change) -> Result<()> {
        self.session().define(&Ddl::AlterTable { name: object("DW.T"), change })
    }

    #[track_caller]
    fn run(&self, script: &str) -> Vec<String> {
        run(&mut *self.session(), script).unwrap()
    }

    #[track_caller]
    fn error(&self, script: &str) -> String {
        run(&mut *self.session(), script).unwrap_err().to_string()
    }

    fn find(&self, name: &str) -> Option<Existing> {
        let name = object(name);
        self.database.catalog(&[name.schema.clone()?]).unwrap().objects.remove(&name)
    }

    #[track_caller]
    fn table(&self, name: &str) -> Table {
        match self.find(name) {
            Some(Existing::Table(table)) => table,
            other => panic!("{name} is {other:?}"),
        }
    }
}

/// Runs `script`, and returns the rows of its last statement, each as one line.
fn run(session: &mut dyn Session, script: &str) -> Result<Vec<String>> {
    let last =
        sql::split_statements(script).iter().try_fold(Rows::default(), |_, statement| session.run_user(statement))?;
    Ok(last.rows.iter().map(|row| row.iter().map(ToString::to_string).collect::<Vec<_>>().join("|")).collect())
}

fn schema(name: &str) -> SchemaName {
    SchemaName { database: None, name: Name::parse(name) }
}

fn object(name: &str) -> ObjectName {
    let (own, name) = name.split_once('.').unwrap();
    schema(own).qualify_object(Name::parse(name))
}

fn column(name: &str, data_type: &str) -> ColumnDef {
    ColumnDef::new(Name::parse(name), data_type.parse().unwrap())
}

fn with_default(column: ColumnDef, value: &str) -> ColumnDef {
    ColumnDef { default: Some(Sql::from_user_text(value)), ..column }
}

fn table(name: &str, columns: impl IntoIterator<Item = ColumnDef>) -> Table {
    Table { name: object(name), columns: columns.into_iter().collect(), ..Table::default() }
}

fn types(columns: &[ColumnDef]) -> Vec<String> {
    columns.iter().map(|column| format!("{} {}", column.name, column.data_type)).collect()
}
