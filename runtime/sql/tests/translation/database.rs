//! An in-memory DuckDB that takes Snowflake SQL.

use duckdb::Connection;
use nodetype::ddl::{ColumnDef, Ddl};
use nodetype::{ObjectName, sql};
use nodetype_sql::{
    Catalog, SESSION_SETTINGS, StatementKind, Table, parse_ddl, to_duckdb_type, translate_expression,
    translate_statement,
};

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

pub struct Database(Connection);

impl Database {
    pub fn new() -> Result<Self> {
        let config = duckdb::Config::default().threads(1)?.with("autoinstall_known_extensions", "false")?;
        let connection = Connection::open_in_memory_with_flags(config)?;
        connection.execute_batch(SESSION_SETTINGS)?;
        Ok(Self(connection))
    }

    /// Runs a script and gives the last statement's rows: `;` between rows, `|` between values and `~` for NULL.
    pub fn run(&self, script: &str) -> Result<String> {
        sql::split_statements(script).iter().try_fold(String::new(), |_, statement| self.statement(statement.as_str()))
    }

    pub fn column_names(&self, query: &str) -> Result<Vec<String>> {
        Ok(self
            .describe(&translate_statement(query, self)?.statements.concat())?
            .into_iter()
            .map(|(name, _)| name)
            .collect())
    }

    fn statement(&self, statement: &str) -> Result<String> {
        if let Some(statements) = parse_ddl(statement)? {
            return statements.iter().try_for_each(|ddl| self.define(ddl)).map(|()| String::new());
        }
        let translated = translate_statement(statement, self)?;
        if let (StatementKind::Query, [query]) = (&translated.kind, translated.statements.as_slice()) {
            return self.rows(query);
        }
        translated.check.iter().try_for_each(|check| self.rows(check).map(drop))?;
        translated.statements.iter().try_for_each(|statement| self.0.execute_batch(statement))?;
        Ok(String::new())
    }

    fn rows(&self, query: &str) -> Result<String> {
        let mut statement =
            self.0.prepare(&format!("SELECT coalesce(CAST(COLUMNS(*) AS VARCHAR), '~') FROM ({query})"))?;
        let rows = statement.query_map([], |row| {
            let values = (0..row.as_ref().column_count()).map(|index| row.get(index));
            Ok(values.collect::<duckdb::Result<Vec<String>>>()?.join("|"))
        })?;
        Ok(rows.collect::<duckdb::Result<Vec<_>>>()?.join(";"))
    }

    fn define(&self, ddl: &Ddl) -> Result<()> {
        let column = |column: &ColumnDef| {
            let default = column.default.as_ref().map(|default| translate_expression(default.as_str())).transpose()?;
            let default = default.map(|default| format!("DEFAULT {default}")).unwrap_or_default();
            Ok(format!("\"{}\" {} {default}", column.name, to_duckdb_type(&column.data_type)?))
        };
        let statement = match ddl {
            Ddl::CreateSchema(schema) => format!("CREATE SCHEMA {}", schema.name),
            Ddl::CreateTable { table, .. } => {
                let columns = table.columns.iter().map(column).collect::<Result<Vec<_>>>()?;
                format!("CREATE OR REPLACE TABLE {} ({})", path(&table.name), columns.join(", "))
            }
            Ddl::CreateView { view, .. } => {
                let query = translate_statement(view.query.as_str(), self)?.statements.concat();
                format!("CREATE OR REPLACE VIEW {} AS {query}", path(&view.name))
            }
            other => return Err(format!("the tests have no use for {other:?}").into()),
        };
        Ok(self.0.execute_batch(&statement)?)
    }

    fn describe(&self, subject: &str) -> duckdb::Result<Vec<(String, String)>> {
        self.0.prepare(&format!("DESCRIBE {subject}"))?.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?.collect()
    }
}

fn path(name: &ObjectName) -> String {
    format!("\"{}\".\"{}\"", name.schema.as_ref().map_or("main", |schema| schema.name.as_str()), name.name)
}

impl Catalog for Database {
    fn table(&self, name: &ObjectName) -> std::result::Result<Option<Table>, String> {
        Ok(self.describe(&path(name)).ok().map(|columns| Table::new(&path(name), columns)))
    }
}
